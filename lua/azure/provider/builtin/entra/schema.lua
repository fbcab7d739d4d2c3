-- Checks and shapes arguments by Microsoft Graph's types.
local core = require "azure.core"
local options = require "azure.program.options"
local types = require "azure.provider.builtin.entra.types"

local schema = {}

local GUID = "^" .. ("%x"):rep(8) .. ("%-%x%x%x%x"):rep(4) .. ("%x"):rep(8) .. "$"

local SCALARS = {
  any = function()
    return true
  end,
  boolean = function(value)
    return type(value) == "boolean"
  end,
  guid = function(value)
    return type(value) == "string" and value:find(GUID) ~= nil
  end,
  integer = function(value)
    return math.type(value) and math.tointeger(value) ~= nil
  end,
  string = function(value)
    return type(value) == "string"
  end,
}

schema.isGuid = SCALARS.guid

---@param typeName string
---@param changes? table<string, string|false> # fields to add, or to take out
---@return table<string, string>
function schema.fields(typeName, changes)
  local fields = options.flatten(types[typeName] or {})
  for name, kind in pairs(changes or {}) do
    fields[name] = kind or nil
  end
  return fields
end

local shapeValue

---A copy in which each empty table is a list or an object, as its field is. Outputs and secrets pass for any kind.
---@param given table
---@param fields table<string, string>
---@param problems string[] # takes what is wrong
---@param prefix? string
---@return table
function schema.shape(given, fields, problems, prefix)
  local shaped, names = core.object {}, options.sortedKeys(fields)
  prefix = prefix or ""
  for _, name in ipairs(options.sortedKeys(given)) do
    local kind, path = fields[name], prefix .. tostring(name)
    if not kind and name ~= "@odata.type" then
      problems[#problems + 1] = ("unknown property '%s'%s"):format(
        path,
        options.didYouMean(tostring(name), names)
      )
    elseif kind and kind:find "=$" then
      problems[#problems + 1] = path .. " is read-only"
    end
    shaped[name] = shapeValue(given[name], (kind or "any"):match "^[^!=]*", problems, path)
  end
  shaped["@odata.type"] = nil -- Graph's examples have it, and each field has only one type

  for _, name in ipairs(names) do
    if fields[name]:find "!$" and (given[name] == nil or given[name] == core.null) then
      problems[#problems + 1] = prefix .. name .. " is required"
    end
  end
  return shaped
end

---As `shape`, but raises or warns of what is wrong.
---@param given table
---@param fields table<string, string>
---@param what string
---@param validate boolean|"warn"
---@return table
function schema.check(given, fields, what, validate)
  local problems = {}
  local shaped = schema.shape(given, fields, problems)
  if problems[1] and validate then
    local report = validate == "warn" and core.warn or core.raise
    report(("%s: %s"):format(what, table.concat(problems, "; ")))
  end
  return shaped
end

---What could be declared of an answer with no nulls. Empty values are left out, unless they are required.
---@param object table
---@param fields table<string, string>
---@param omitted? table<string, true> # names, at any depth outside lists
---@return table
function schema.writable(object, fields, omitted)
  local kept = {}
  for name, kind in pairs(fields) do
    local value, inner = object[name], types[kind:match "^%a*"]
    if inner and type(value) == "table" and kind:find "%[%]" then
      local items = {}
      for index, item in ipairs(value) do
        items[index] = schema.writable(item, inner)
      end
      value = items
    elseif inner and type(value) == "table" then
      value = schema.writable(value, inner, omitted)
    end

    local isEmpty = value == "" or type(value) == "table" and next(value) == nil
    if not (kind:find "=$" or (omitted or {})[name] or isEmpty and not kind:find "!$") then
      kept[name] = value
    end
  end
  return kept
end

function shapeValue(value, kind, problems, path)
  local item = kind:match "^(.*)%[%]$"
  local expected
  if type(value) == "userdata" then
    return value
  elseif SCALARS[kind] then
    expected = not SCALARS[kind](value) and (kind == "guid" and "a GUID" or kind) or nil
  elseif type(value) ~= "table" or item and #options.sortedKeys(value) ~= #value then
    expected = item and "a list" or "a table"
  elseif not item then
    return schema.shape(value, types[kind], problems, path .. ".")
  else
    local list = core.array {}
    for index, each in ipairs(value) do
      list[index] = shapeValue(each, item, problems, ("%s[%d]"):format(path, index))
      -- A list is written whole, so a null in an item only leaves that value to Graph.
      for name, member in pairs(type(list[index]) == "table" and not SCALARS[item] and list[index] or {}) do
        if member == core.null then
          list[index][name] = nil
        end
      end
    end
    return list
  end

  problems[#problems + 1] = expected and ("%s: expected %s"):format(path, expected) or nil
  return value
end

return schema
