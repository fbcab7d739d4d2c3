-- Reads the nodes of one of Microsoft's `types.json` files as shapes: the catalog's simpler vocabulary.
local shapes = {}

---A schema whose references are other shapes. `kind` has the numbers of `enum az_schema_kind`.
---@class azure.catalog.Shape
---@field kind integer
---@field name? string
---@field sensitive? boolean
---@field open? boolean
---@field min? integer
---@field max? integer
---@field pattern? string
---@field discriminator? string
---@field item? azure.catalog.Shape
---@field properties? azure.catalog.Member[]
---@field choices? azure.catalog.Member[]

---@class azure.catalog.Member
---@field name string
---@field flags integer
---@field shape? azure.catalog.Shape
---@field description? string

---One type at one API version.
---@class azure.catalog.Definition
---@field name string
---@field version string
---@field readable integer
---@field writable integer
---@field body azure.catalog.Shape
---@field nameRule azure.catalog.Shape
---@field actions { name: string, output: azure.catalog.Shape, input?: azure.catalog.Shape }[]

local ANY, BOOLEAN, INTEGER, STRING, ENUM, ARRAY, OBJECT, VARIANTS, UNION = 0, 1, 2, 3, 4, 5, 6, 7, 8
local REQUIRED, READ_ONLY, WRITE_ONLY = 1, 2, 4
local ALL_SCOPES = 31

local sorted = require "azure.catalog.sorted"

---@return integer? # nil for a limit that no 64-bit value can pass
local function whole(number, round)
  return number and math.tointeger(round(number)) or nil
end

local function set_limits(shape, min, max)
  shape.min, shape.max = whole(min, math.floor), whole(max, math.ceil)
end

local Reader = {}
Reader.__index = Reader

function Reader:node(reference)
  local index = math.tointeger(tonumber(reference["$ref"]:match "^#/(%d+)$"))
  return index and self.nodes[index + 1]
    or error("the reference " .. reference["$ref"] .. " leads nowhere", 0)
end

function Reader:properties(published)
  local members = {}
  for name, property in sorted(published) do
    local flags = math.tointeger(property.flags) & (REQUIRED | READ_ONLY | WRITE_ONLY)
    members[#members + 1] = {
      name = name,
      flags = flags & READ_ONLY ~= 0 and flags & ~REQUIRED or flags,
      shape = self:shape(property.type),
      description = property.description,
    }
  end
  return members
end

---The nodes that a union allows, with inner unions spread out.
function Reader:alternatives(union, list, seen)
  for _, reference in ipairs(union.elements) do
    local node = self:node(reference)
    if not seen[node] then
      seen[node] = true
      if node["$type"] == "UnionType" then
        self:alternatives(node, list, seen)
      else
        list[#list + 1] = { node = node, reference = reference }
      end
    end
  end
  return list
end

local fill = {}

function fill.BooleanType(shape)
  shape.kind = BOOLEAN
end

function fill.IntegerType(shape, node)
  shape.kind = INTEGER
  set_limits(shape, node.minValue, node.maxValue)
end

function fill.StringType(shape, node)
  shape.kind, shape.pattern = STRING, node.pattern
  set_limits(shape, node.minLength, node.maxLength)
end

function fill.StringLiteralType(shape, node)
  shape.kind, shape.choices = ENUM, { { name = node.value, flags = 0 } }
end

function fill.ArrayType(shape, node, reader)
  shape.kind, shape.item = ARRAY, reader:shape(node.itemType)
  set_limits(shape, node.minLength, node.maxLength)
end

function fill.ObjectType(shape, node, reader)
  shape.kind = OBJECT
  shape.name = next(node.properties) and node.name -- without their names, most maps are one shape
  shape.properties = reader:properties(node.properties)
  shape.item = node.additionalProperties and reader:shape(node.additionalProperties)
end

function fill.DiscriminatedObjectType(shape, node, reader)
  shape.kind, shape.name, shape.discriminator = VARIANTS, node.name, node.discriminator
  shape.properties, shape.choices = reader:properties(node.baseProperties), {}
  for value, reference in sorted(node.elements) do
    local described = reader:node(reference)["$type"] == "ObjectType"
    local variant = described and reader:shape(reference) or { kind = OBJECT, item = { kind = ANY } }
    table.insert(shape.choices, { name = value, flags = 0, shape = variant })
  end
end

function fill.UnionType(shape, node, reader)
  local alternatives, values, strings = reader:alternatives(node, {}, { [node] = true }), {}, 0
  for _, alternative in ipairs(alternatives) do
    if alternative.node["$type"] == "StringLiteralType" then
      values[#values + 1] = { name = alternative.node.value, flags = 0 }
    elseif alternative.node["$type"] == "StringType" then
      strings = strings + 1
    end
  end
  if #values > 0 and #values + strings == #alternatives then
    shape.kind, shape.choices, shape.open = ENUM, values, strings > 0
  elseif #alternatives > 0 then
    shape.kind, shape.choices = UNION, {}
    for index, alternative in ipairs(alternatives) do
      shape.choices[index] = { name = "", flags = 0, shape = reader:shape(alternative.reference) }
    end
  end
end

---A kind of node that we do not know allows anything.
---@return azure.catalog.Shape
function Reader:shape(reference)
  local shape = self.shapes[reference["$ref"]]
  if not shape then
    local node = self:node(reference)
    shape = { kind = ANY, sensitive = node.sensitive == true }
    self.shapes[reference["$ref"]] = shape
    if fill[node["$type"]] then
      fill[node["$type"]](shape, node, self)
    end
  end
  return shape
end

---@return integer readable, integer writable
local function scopes_of(node)
  if node.readableScopes then
    return node.readableScopes & ALL_SCOPES, node.writableScopes & ALL_SCOPES
  end
  -- In the older form, no scope means any.
  local scopes = node.scopeType == 0 and ALL_SCOPES or node.scopeType & ALL_SCOPES
  local read_only = (node.readOnlyScopes or 0) & ALL_SCOPES
  return scopes | read_only, (node.flags or 0) & 1 == 1 and 0 or scopes & ~read_only
end

local function name_rule_of(body)
  if body.discriminator == "name" and #body.choices > 0 then
    local names = {}
    for index, variant in ipairs(body.choices) do
      names[index] = { name = variant.name, flags = 0 }
    end
    return { kind = ENUM, choices = names }
  end
  for _, property in ipairs(body.properties) do
    if property.name == "name" and (property.shape.kind == STRING or property.shape.kind == ENUM) then
      return property.shape
    end
  end
  return { kind = STRING }
end

---@return table<string, table<string, table>> # action nodes by lower-case "type@version", then by name
local function actions_of(nodes)
  local actions = {}
  for _, node in ipairs(nodes) do
    if node["$type"] == "ResourceFunctionType" then
      local key = (node.resourceType .. "@" .. node.apiVersion):lower()
      actions[key] = actions[key] or {}
      actions[key][node.name] = actions[key][node.name] or node
    end
  end
  return actions
end

---@return azure.catalog.Definition
function Reader:definition(node, actions)
  local name, version = node.name:match "^([%w_.-]+/[%w_./-]+)@(%d%d%d%d%-%d%d%-%d%d[%w.-]*)$"
  if not name then
    error(("%q is not a type with an API version"):format(node.name), 0)
  end
  local body = self:shape(node.body)
  if not body.properties then
    error("the body of " .. node.name .. " is not an object", 0)
  end
  local definition =
    { name = name, version = version, body = body, nameRule = name_rule_of(body), actions = {} }
  definition.readable, definition.writable = scopes_of(node)
  for action_name, action in sorted(actions[node.name:lower()] or {}) do
    local input = action.input and self:shape(action.input)
    table.insert(
      definition.actions,
      { name = action_name, output = self:shape(action.output), input = input }
    )
  end
  return definition
end

---Raises if the nodes are not what Microsoft's format allows.
---@param nodes table[] # a decoded `types.json`
---@return azure.catalog.Definition[]
function shapes.read(nodes)
  if type(nodes) ~= "table" or (next(nodes) and not nodes[1]) then
    error("it is not an array of nodes", 0)
  end
  local reader = setmetatable({ nodes = nodes, shapes = {} }, Reader)
  local actions, definitions = actions_of(nodes), {}
  for _, node in ipairs(nodes) do
    if node["$type"] == "ResourceType" then
      definitions[#definitions + 1] = reader:definition(node, actions)
    end
  end
  return definitions
end

return shapes
