-- Tables of options, for the parts of the library that are written in Lua.
local core = require "azure.core"

local options = {}

local LONGEST_CHAIN = 100

---@param source any
---@return any # what it inherits from, even if its metatable is hidden
local function parentOf(source)
  local metatable = debug.getmetatable(source)
  return metatable and rawget(metatable, "__index")
end

---A class that serves as defaults has methods and metamethods, which are no options.
local function isMachinery(name, value, known)
  return not known[name] and (type(value) == "function" or type(name) == "string" and name:find "^__")
end

local function index(source, name)
  return source[name]
end

---Gives the value, ready for `next`. A stack reference holds an output only once that has been asked for.
---@generic T
---@param value T
---@return T
function options.whole(value)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  local fill = metatable and rawget(metatable, "__whole")
  if fill then
    fill(value)
  end
  return value
end

local NONE = {}

---The same few lists of names serve every declaration, and none changes.
---@type table<string[], table<string, true>>
local sets = setmetatable({}, { __mode = "k" })

local function setOf(names)
  if not sets[names] then
    local set = {}
    for _, name in ipairs(names) do
      set[name] = true
    end
    sets[names] = set
  end
  return sets[names]
end

---A plain copy of a table, with what it inherits through `__index`. A function there can only be asked for
---`names`; without them, the copy goes on asking it.
---@param given table
---@param names? string[]
---@return table
function options.flatten(given, names)
  local known, flat, source, depth = setOf(names or NONE), {}, given, 0
  while type(source) == "table" do
    depth = depth + 1
    if depth > LONGEST_CHAIN then
      core.raise(("options inherit through more than %d tables"):format(LONGEST_CHAIN))
    end
    for name, value in next, options.whole(source) do
      if flat[name] == nil and (depth == 1 or not isMachinery(name, value, known)) then
        flat[name] = value
      end
    end
    source = parentOf(source)
  end

  if source == nil then
    return flat
  end

  local function ask(_, name)
    local answered, value = pcall(index, given, name) -- a strict table raises for a key that it lacks
    if answered then
      return value
    end
  end
  if not names then
    return setmetatable(flat, { __index = ask })
  end
  for _, name in ipairs(names) do
    if flat[name] == nil then
      flat[name] = ask(flat, name)
    end
  end
  return flat
end

---@generic K
---@param map table<K, any>
---@return K[]
function options.sortedKeys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) == "number" and type(b) == "number" then
      return a < b
    end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---The text of an error that has just been caught, without the caller's line, for saying it in other words.
---@param raised any
---@return string
function options.withoutCaller(raised)
  local message, prefix = tostring(raised), core.caller() .. ": "
  return message:sub(1, #prefix) == prefix and message:sub(#prefix + 1) or message
end

---A copy of a list. `require` gives a module and then its path, so `{ require "policy" }` ends in a text, which
---is left out.
---@param list table
---@return table
function options.modules(list)
  local copy = {}
  for key, item in next, list do
    copy[key] = item
  end
  if #copy > 1 and type(copy[#copy]) == "string" then
    copy[#copy] = nil
  end
  return copy
end

---@param word string
---@param candidates string[]
---@return string # "; did you mean 'x'?", or nothing
function options.didYouMean(word, candidates)
  local near = core.suggest(word, candidates)
  return near and ("; did you mean '%s'?"):format(near) or ""
end

---A plain copy of a table of options, which may be nil. Raises for a key that is not among `names`.
---@param given any
---@param what string # whose options they are, for the message
---@param names string[]
---@return table
function options.check(given, what, names)
  if given ~= nil and type(given) ~= "table" then
    core.raise(("%s: expected a table of options, got %s"):format(what, type(given)))
  end

  local flat, known = options.flatten(given or NONE, names), setOf(names)
  for name in pairs(flat) do
    if type(name) ~= "string" then
      core.raise(what .. ": expected named options, got a list")
    elseif not known[name] and known.client and name:find "^providers?$" then
      core.raise(
        ("%s: unknown option '%s'; Pulumi's provider is `client = azure.client { ... }` here"):format(
          what,
          name
        )
      )
    elseif not known[name] then
      core.raise(("%s: unknown option '%s'%s"):format(what, name, options.didYouMean(name, names)))
    end
  end
  return flat
end

---Gives `value`. Raises unless it is nil or has that Lua type.
---@generic T
---@param value T
---@param what string
---@param expected type
---@return T
function options.optional(value, what, expected)
  if value ~= nil and type(value) ~= expected then
    core.raise(("%s: expected a %s, got %s"):format(what, expected, type(value)))
  end
  return value
end

---Gives `value`. Raises unless it is a text that is not empty.
---@param value any
---@param what string
---@return string
function options.text(value, what)
  if type(value) ~= "string" or value == "" then
    core.raise(("%s: expected a string, got %s"):format(what, value == "" and "an empty one" or type(value)))
  end
  return value
end

return options
