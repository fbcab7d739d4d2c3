-- The ids that plans and the state know Entra ID's objects by, and automatic names. Both are stored formats.
local core = require "azure.core"

local names = {}

local MOST_BYTES = 80

---@param collection string
---@param ... string # the values that tell it from the others in that
---@return string
function names.join(collection, ...)
  local parts = { ... }
  for index, part in ipairs(parts) do
    parts[index] = core.content.escape(part)
  end
  return ("/providers/Microsoft.Graph/%s/%s"):format(collection, table.concat(parts, "+"))
end

---@param kind azure.EntraKind
---@param key table
---@return string
function names.id(kind, key)
  local parts = {}
  for index, name in ipairs(kind.keys) do
    local value = key[name] ~= core.null and key[name] or nil
    local isOptional = not kind.fields[name]:find "!$" and name ~= kind.automatic
    if not (value == nil and isOptional) and (type(value) ~= "string" or value:find "^%.?%.?$") then
      error(name .. ": expected text that is not empty, and not secret", 0)
    end
    parts[index] = value or ""
  end
  return names.join(kind.collection, table.unpack(parts))
end

---One that has no uniqueName goes by its object id.
---@param kind azure.EntraKind
---@param object table # as Graph shows it, with all of its keys
---@return string
function names.idOfFound(kind, object)
  local isNameless = kind.automatic and not object[kind.automatic]
  return isNameless and names.join(kind.collection, object.id) or names.id(kind, object)
end

---@param kind azure.EntraKind
---@param id string
---@return boolean # whether the id has the form of that kind's
function names.isOf(kind, id)
  local start, key = id:match "^(.*/)([^/]+)$"
  return start ~= nil
    and start:lower() == names.join(kind.collection):lower()
    and select(2, key:gsub("%+", "")) == #kind.keys - 1
    and not key:find "^%+"
end

---@param kind azure.EntraKind
---@param id string
---@return table
function names.keyOf(kind, id)
  local key, nextPart = {}, (id:match "[^/]*$" .. "+"):gmatch "([^+]*)%+"
  for _, name in ipairs(kind.keys) do
    key[name] = nextPart()
      :gsub("%%(%x%x)", function(hex)
        return string.char(tonumber(hex, 16))
      end)
      :match ".+"
  end
  return key
end

---A text that stands for those values in the running stack, and in no other.
---@param ... string
---@return string
function names.digest(...)
  local own = core.running().options or {}
  return (core.templateCall("uniqueString", own.project or "", own.name or "", ...)) --[[@as string]]
end

local function automatic(logicalName, count)
  local stem = logicalName:gsub("[^%w_-]+", "-"):gsub("^[_-]+", ""):sub(1, MOST_BYTES)
  return (stem == "" and "" or stem .. "-") .. names.digest(logicalName, tostring(count))
end

---@param name string
---@param logicalName string
---@return boolean
function names.isAutomatic(name, logicalName)
  return name == automatic(logicalName, 1)
end

---The names that the state holds for the kind: by logical name, and the holders by name.
local function recorded(kind)
  local running = core.running()
  running.entraNames = running.entraNames or {}
  if not running.entraNames[kind] then
    local known = { of = {}, holders = {} }
    for _, record in ipairs(running.options and core.records() or {}) do
      if record.type == kind.type then
        local name = names.keyOf(kind, record.id)[kind.automatic]
        known.of[record.name], known.holders[name] = name, record.name
      end
    end
    running.entraNames[kind] = known
  end
  return running.entraNames[kind]
end

---A resource keeps the name that the state has for it, or for one of its aliases.
---@param kind azure.EntraKind
---@param logicalName string
---@param aliases? string|string[]
---@return string
function names.choose(kind, logicalName, aliases)
  local known = recorded(kind)
  local kept = known.of[logicalName]
  for _, alias in ipairs(type(aliases) == "table" and aliases or { aliases }) do
    kept = kept or known.of[alias]
  end

  local count = 1
  while not kept and known.holders[automatic(logicalName, count)] do
    count = count + 1
  end
  return kept or automatic(logicalName, count)
end

return names
