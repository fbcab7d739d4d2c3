-- From Azure's answer to the arguments that someone would have written for it.
local azure = require "azure"
local core = require "azure.core"
local schema = require "azure.import.schema"
local source = require "azure.import.source"

local arguments = {}

---@class azure.import.Tidying
---@field type azure.catalog.Type
---@field id string # in lower case
---@field name string

local function isBlank(value, shape)
  if value == azure.null or value == "" then
    return true
  end
  -- Where the schema has no keys to offer, an empty object is a switch that is on.
  local switch = source.isObject(value) and not shape.item and not (shape.properties or {})[1]
  return type(value) == "table" and next(value) == nil and not (switch and shape.kind == "object")
end

---Whether the member only repeats what follows from the name of a part of this resource, such as a subnet.
local function isOwnAddress(tidying, object, key)
  local id = object.name and object.id
  local own = type(id) == "string" and id:lower():sub(1, #tidying.id + 1) == tidying.id .. "/"
  return own and (key == "id" or key == "type")
end

---Pulumi's list of ids, which can hold references, for Azure's object keyed by them.
local function identityList(identities)
  local ids = {}
  for id, details in pairs(identities) do
    if type(details) == "table" and next(details) then
      return identities
    end
    ids[#ids + 1] = id
  end
  table.sort(ids)
  return ids
end

local function isNamedLikeSecret(property)
  return property and property.schema.kind == "string" and core.isSecret("property", property.name)
end

---A URL that carries a signature may be kept back like any secret.
local function isUrl(property)
  return property.schema.kind == "string" and property.name:find "Ur[il]$" ~= nil
end

local function isListed(paths, path)
  for _, listed in ipairs(paths or {}) do
    if listed == path then
      return true
    end
  end
  return false
end

local function isWithheld(rules, property, path)
  if isListed(rules.secrets, path) or isListed(rules.withheld, path) then
    return true
  end
  return property.writeOnly or property.schema.sensitive or isNamedLikeSecret(property)
end

local tidy

local function tidyObject(tidying, view, object, masked, path)
  local kept = {}
  local exact = tidying.type.schemaVersion == tidying.type.apiVersion
  for key, member in pairs(object) do
    local property = view.properties[key:lower()]
    local value = tidy(tidying, schema.child(view, key), member, masked[key], path .. key .. ".")
    local clutter = property and not property.required and isBlank(value, property.schema)
      or not property and not view.open and (exact or value == azure.null)
      or isOwnAddress(tidying, object, key)
    if not clutter then
      local identities = key == "userAssignedIdentities" and property and source.isObject(value)
      kept[key] = identities and identityList(value)
        or value == "" and isNamedLikeSecret(property) and source.WITHHELD
        or value
    end
  end
  for _, property in pairs(view.properties) do
    local rules, where = tidying.type.rules, path .. property.name
    -- The types do not require a secret's own `value`, but a secret that exists has one.
    local needed = (property.required or property.name == "value" and not kept.keyVaultUrl)
      and (isWithheld(rules, property, where) or isUrl(property))
    if needed and not schema.key(kept, property.name) and path ~= "" then
      kept[property.name] = source.WITHHELD
    end
  end
  return kept
end

---@param tidying azure.import.Tidying
---@param shape? azure.catalog.Schema
---@param value any
---@param masked any # the same with secrets masked
---@param path string # as the rules write it, with a final dot
---@return any
function tidy(tidying, shape, value, masked, path)
  if value == masked or value == "" then
    return value
  elseif type(masked) ~= "table" then
    return source.WITHHELD
  end
  local view = schema.view(shape, value, path == "" and tidying.name or nil)
  if view then
    return tidyObject(tidying, view, value, masked, path)
  end
  local copy = source.isList(value) and azure.array {} or {}
  local item = shape and shape.kind == "array" and shape.item or nil
  for key, member in pairs(value) do
    copy[key] = tidy(tidying, item, member, masked[key], path .. "*.")
  end
  return copy
end

local function applyRules(body, rules)
  -- Left out, it would get the default, which Azure does not hold.
  for path in pairs(rules.defaults or {}) do
    local holder, key = schema.holderOf(body, path)
    holder[key] = holder[key] == nil and azure.null or holder[key]
  end
  for _, path in ipairs(rules.deprecated or {}) do
    local holder, key = schema.holderOf(body, path)
    if holder[key] == (rules.defaults or {})[path] then
      holder[key] = nil
    end
  end
  for _, path in ipairs(rules.assigned or {}) do
    local holder, key = schema.holderOf(body, path)
    -- An update must repeat what cannot be changed, and a part of a block cannot go alone.
    if holder == body.properties and not isListed(rules.createOnly, path) then
      holder[key] = nil
    end
  end
  -- Azure never returns the template, and would refuse an update without one.
  local properties = rules.carriesTemplate and body.properties
  if properties and not (properties.template or properties.templateLink) then
    properties.template = source.WITHHELD
  end
end

local function isContainer(key, rules)
  for _, name in ipairs(rules.flatten or {}) do
    if name == key then
      return true
    end
  end
  return key == "properties"
end

---Moves the members of the containers in `object` up into it, except where the name means something there.
local function hoist(object, view, rules, reserved)
  local hoisted = {}
  for key, inner in pairs(object) do
    local shape = schema.child(view, key)
    local innerView = isContainer(key, rules)
      and shape
      and shape.kind == "object"
      and schema.view(shape, inner)
    for name, value in pairs(innerView and inner or {}) do
      local lower = name:lower()
      local known = innerView and (innerView.properties[lower] or not innerView.open and rules.flatten)
      local taken = reserved[lower] or view.properties[lower] and reserved[lower] ~= false
      if known and not taken then
        hoisted[name], inner[name] = value, nil
      end
    end
    if innerView and next(inner) == nil and next(hoisted) then
      object[key] = nil
    end
  end
  for name, value in pairs(hoisted) do
    object[name] = value
  end
end

local function flatten(shape, value, rules, reserved, name)
  local view = schema.view(shape, value, name)
  for key, member in pairs(type(value) == "table" and shape and value or {}) do
    flatten(view and schema.child(view, key) or not view and shape.item or nil, member, rules, {})
  end
  if view and not view.open then
    hoist(value, view, rules, reserved)
  end
end

---The writable values of an answer, flat, with a placeholder for each secret.
---@param resource azure.import.Resource
---@param reserved table<string, boolean> # by lower-case name: true if it would be read as placing the resource, false if it is free although the body has it
---@return table
function arguments.of(resource, reserved)
  local type = resource.type
  local plain = assert(core.writable(type.name, type.apiVersion, resource.answer))
  -- The name tells what the `value` of a variable or a setting is.
  local ownName = plain.name
  plain.name = resource.address.name
  local masked = assert(core.maskSecrets(type.name, type.apiVersion, plain))
  plain.name = ownName
  local tidying = { type = type, id = resource.id:lower(), name = resource.address.name }
  local body = tidy(tidying, type.body, plain, masked, "")
  applyRules(body, type.rules)
  -- Left out, it would be filled in from the parent.
  local location = (schema.view(type.body, body, tidying.name) or { properties = {} }).properties.location
  if location and not location.readOnly and not schema.key(body, "location") then
    rawset(body, location.name, azure.null)
  end
  flatten(type.body, body, type.rules, reserved, tidying.name)
  return body
end

return arguments
