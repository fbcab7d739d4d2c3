-- Checks on the arguments of the built-in providers, made when a resource is declared.
local core = require "azure.core"
local options = require "azure.program.options"

local arguments = {}

---A table of kinds, parsed once: a site declares thousands of blobs.
---@type table<table, { names: string[], types: table<string, string>, required: table<string, boolean> }>
local parsed = setmetatable({}, { __mode = "k" })

local function parse(kinds)
  local rules = { names = options.sortedKeys(kinds), types = {}, required = {} }
  for name, kind in pairs(kinds) do
    rules.types[name], rules.required[name] = kind:match "^%a+", kind:sub(-1) ~= "?"
  end
  parsed[kinds] = rules
  return rules
end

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
  local rules = parsed[kinds] or parse(kinds)
  local args = options.check(given, what, rules.names)
  for _, name in ipairs(rules.names) do
    local value, expected = args[name], rules.types[name]
    if value == nil and rules.required[name] then
      core.raise(("%s: %s is required"):format(what, name))
    elseif value ~= nil and type(value) ~= expected and type(value) ~= "userdata" and expected ~= "any" then
      options.optional(value, what .. ": " .. name, expected)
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
