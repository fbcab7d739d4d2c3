-- Checks on the arguments of the built-in providers, made when a resource is declared.
local core = require "azure.core"
local options = require "azure.program.options"

local arguments = {}

---By a table of kinds, its names in order: a site declares thousands of blobs.
---@type table<table, string[]>
local sortedNames = setmetatable({}, { __mode = "k" })

---@param value any
---@return boolean # whether it is only known later
function arguments.isLate(value)
  local kind = getmetatable(value)
  return kind == "azure.Output" or kind == "azure.Resource"
end

---A plain copy of the arguments. `kinds` gives the Lua type of each, with "?" after an optional one; an Output or a
---secret passes for any.
---@param given any
---@param what string
---@param kinds table<string, string>
---@return table
function arguments.check(given, what, kinds)
  local names = sortedNames[kinds] or options.sortedKeys(kinds)
  sortedNames[kinds] = names
  local args = options.check(given, what, names)
  for _, name in ipairs(names) do
    local value, kind = args[name], kinds[name]
    if value == nil and kind:sub(-1) ~= "?" then
      core.raise(("%s: %s is required"):format(what, name))
    elseif value ~= nil and type(value) ~= "userdata" and not kind:find "^any" then
      options.optional(value, what .. ": " .. name, kind:match "^%a+")
    end
  end
  return args
end

---Gives a name that is to be one segment of an id. Raises for one that would be more, or less.
---@param inputs table
---@param name string
---@return string
function arguments.segment(inputs, name)
  local value = inputs[name]
  if type(value) ~= "string" or value:find "[/%c]" or value:find "^%.?%.?$" then
    error(("%s: expected a name, with no '/' in it"):format(name), 0)
  end
  return value
end

return arguments
