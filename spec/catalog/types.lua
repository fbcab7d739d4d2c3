-- Small type data in Microsoft's format, and catalogs compiled from it.
local compiler = require "azure.catalog.compiler"
local core = require "azure.core"
local shell = require "spec.support.shell"

local types = {}

types.STRING = { ["$type"] = "StringType" }

function types.literal(value)
  return { ["$type"] = "StringLiteralType", value = value }
end

-- `properties` maps a name to a node, or to { node, flags, description }.
function types.object(name, properties)
  local described = {}
  for key, given in pairs(properties) do
    described[key] = { type = given[1] or given, flags = given[2] or 0, description = given[3] }
  end
  return { ["$type"] = "ObjectType", name = name, properties = described }
end

-- Writable in a group, unless `scopes` has other fields.
function types.resource(name, properties, scopes)
  local body = types.object(name:match "^[^@]*", {
    name = { types.STRING, 9 },
    properties = types.object("Properties", properties or {}),
  })
  local node = scopes or { readableScopes = 8, writableScopes = 8 }
  node["$type"], node.name, node.body = "ResourceType", name, body
  return node
end

-- The text of a types.json in which nested nodes have become references.
function types.encode(roots)
  local nodes, numbers = {}, {}
  local function copy(value, isRoot)
    if type(value) ~= "table" then
      return value
    elseif value["$type"] and not isRoot then
      if not numbers[value] then
        nodes[#nodes + 1], numbers[value] = {}, #nodes
        nodes[numbers[value] + 1] = copy(value, true)
      end
      return { ["$ref"] = "#/" .. numbers[value] }
    end
    local result = {}
    for key, item in pairs(value) do
      result[key] = copy(item)
    end
    return result
  end
  copy(roots)
  return core.encode(nodes)
end

-- A directory like Microsoft's repository, with a file for each list of nodes, by its folder.
function types.directory(files)
  local directory = shell.scratch()
  for folder, roots in pairs(files) do
    local text = type(roots) == "string" and roots or types.encode(roots)
    shell.write(("%s/generated/%s/types.json"):format(directory, folder), text)
  end
  return directory
end

function types.compile(files, descriptions)
  local options = { source = { origin = "a spec" }, descriptions = descriptions }
  local compiled, problem = compiler.compile(types.directory(files), options)
  return compiled and compiler.pack(compiled), problem
end

function types.file(bytes)
  return shell.write(os.tmpname(), bytes)
end

function types.catalog(...)
  return assert(core.openCatalog { types.file(assert(types.compile { all = { ... } })) })
end

function types.property(schema, path)
  local found
  for name in path:gmatch "[^.]+" do
    found = nil
    for _, property in ipairs(schema.properties) do
      found = property.name == name and property or found
    end
    schema = found and found.schema or { properties = {} }
  end
  return found
end

return types
