-- Functions that take plain values and Outputs alike: ARM's for addresses and names, value for value, and JSON's.
local core = require "azure.core"

local functions = {}

local function call(what, armName, values)
  local result, problem = core.templateCall(armName, table.unpack(values, 1, values.n))
  if result == nil then
    core.raise(("%s: %s"):format(what, problem))
  end
  return result
end

local function isLate(value, seen)
  if type(value) ~= "table" then
    return getmetatable(value) == "azure.Output" or getmetatable(value) == "azure.Resource"
  elseif not seen[value] then
    seen[value] = true
    for _, member in next, value do
      if isLate(member, seen) then
        return true
      end
    end
  end
  return false
end

local function bind(what, armName)
  return function(...)
    local values = table.pack(...)
    for index = 1, values.n do
      if values[index] == nil then
        core.raise(("%s: argument %d is nil"):format(what, index))
      end
    end

    if not isLate(values, {}) then
      return call(what, armName, values)
    end
    return core.all({ ... }):apply(function(known)
      known.n = values.n
      return call(what, armName, known)
    end)
  end
end

functions.subnet = bind("azure.cidr.subnet", "cidrSubnet")
functions.host = bind("azure.cidr.host", "cidrHost")
functions.guid = bind("azure.guid", "guid")
functions.uniqueString = bind("azure.uniqueString", "uniqueString")

function functions.encode(...)
  local isPlain, result = pcall(core.encode, ...)
  local value, options = ...
  if isPlain then
    return result
  elseif not isLate(value, {}) then
    error(result, 0)
  end

  core.encode(true, options) -- a bad option is reported at this call
  return core.all({ value }):apply(function(known)
    return core.encode(known[1], options)
  end)
end

return functions
