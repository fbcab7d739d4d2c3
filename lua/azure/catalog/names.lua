-- Reads data/classes.txt, which gives the ARM type of each of Pulumi's classes. After the line with its
-- format come lines of up to five words:
--
--   module.Class  type  path arguments, `/` between, `=name` for a fixed name  scope or `-`  argument=role,...
--
-- A class alone on its line has no known type; it is listed so that the naming rule leaves its name alone.
local core = require "azure.core"
local paths = require "azure.paths"

---What a constructor stands for.
---@class azure.ClassDescriptor
---@field name string # "network.Subnet"
---@field type string
---@field arguments string[] # one for each segment of the type, outermost first; "" where the name is fixed
---@field fixedNames? string[] # likewise: the name where it is fixed, else ""
---@field scope? azure.Scope # if the class is for one scope of several
---@field scopeArguments? table<string, "scope"|"managementGroup"|"subscription"|"group">

local names = {}

names.HEADER = "azlua-classes 1\n"

local text

-- Searching the text as it is costs far less at start-up than making tables of 2,300 lines.
local function contents()
  if not text then
    local path = paths.data "classes.txt"
    local file <close>, problem = io.open(path, "rb")
    local read = file and file:read "a"
    if not read or read:sub(1, #names.HEADER) ~= names.HEADER then
      error(core.failure { kind = "catalog", message = problem or path .. " is damaged; install lua-azure again" })
    end
    text = read
  end
  return text
end

---@return azure.ClassDescriptor?
local function parse(line)
  local name, typeName, path, scope, roles = line:match "^(%S+) (%S+) (%S+) ?(%S*) ?(%S*)$"
  if not name then
    return nil
  end
  local descriptor, fixedNames = { name = name, type = typeName, arguments = {} }, {}
  for word in path:gmatch "[^/]+" do
    local fixed = word:match "^=(.+)"
    table.insert(descriptor.arguments, fixed and "" or word)
    table.insert(fixedNames, fixed or "")
    descriptor.fixedNames = fixed and fixedNames or descriptor.fixedNames
  end
  descriptor.scope = scope:match "%a+"
  for argument, role in roles:gmatch "([^,=]+)=(%a+)" do
    descriptor.scopeArguments = descriptor.scopeArguments or {}
    descriptor.scopeArguments[argument] = role
  end
  return descriptor
end

---@param name string # "module.Class"
---@return azure.ClassDescriptor? descriptor
---@return boolean listed
function names.get(name)
  if name:find "%s" then
    return nil, false
  end
  local start = contents():find("\n" .. name .. " ", 1, true) or contents():find("\n" .. name .. "\n", 1, true)
  return start and parse(contents():match("[^\n]+", start)), start ~= nil
end

---@param module string
---@return boolean
function names.hasModule(module)
  return not module:find "[^%w]" and contents():find("\n" .. module .. ".", 1, true) ~= nil
end

local all

---The classes that have a type, in the order of their names.
---@return azure.ClassDescriptor[]
function names.all()
  if not all then
    local descriptors = {}
    for line in contents():gmatch "\n([^\n]+)" do
      descriptors[#descriptors + 1] = parse(line)
    end
    all = descriptors
  end
  return all
end

return names
