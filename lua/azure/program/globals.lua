-- The globals of a user's own files. In Lua a misspelt variable is nil, and a nil argument is one left out: an
-- account would be made with no firewall. So in these files, reading a global that was never set is an error.
-- And a relative path in them starts at the project, so that a run from a subfolder reads no other file.
local core = require "azure.core"
local options = require "azure.program.options"
local requireYielding = require "azure.program.require"

local require = require

local globals = {}

---The names that the function at that level of the stack could have meant.
local function namesInSight(level)
  local names = {}
  for name in next, _G do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  for index = 1, math.maxinteger do
    local name = debug.getlocal(level + 1, index)
    if not name then
      return names
    end
    names[#names + 1] = name
  end
end

local function inProject(path)
  local isRelative = type(path) == "string" and not path:find "^/"
  return isRelative and ((core.currentOptions() or {}).root or "") .. path or path
end

local function loadStrict(path, mode, ...)
  return loadfile(inProject(path), mode, select("#", ...) == 0 and globals.strict or ...)
end

---A view of a library, in which the functions of those names find their paths in the project.
local function takingPaths(library, names)
  local view = {}
  for _, name in ipairs(names) do
    view[name] = function(path, ...)
      if name == "rename" then
        return library.rename(inProject(path), inProject(...))
      end
      return library[name](inProject(path), ...)
    end
  end
  return setmetatable(view, { __index = library, __newindex = library })
end

---What these files get in place of Lua's own, unless the host has put something else there.
local STAND_INS = {
  [require] = requireYielding,
  [loadfile] = loadStrict,
  [dofile] = function(path)
    local chunk, problem = loadStrict(path)
    return (chunk or error(problem, 2))()
  end,
  [io] = takingPaths(io, { "input", "lines", "open", "output" }),
  [os] = takingPaths(os, { "remove", "rename" }),
}

-- A global that a file has set to nil is known, whichever file reads it.
local assigned = {}

local Strict = {}

function Strict.__index(_, name)
  local value = _G[name]
  if value == nil and not assigned[name] then
    local hint = type(name) == "string" and options.didYouMean(name, namesInSight(2)) or ""
    error(("the variable '%s' is not defined%s"):format(name, hint), 2)
  end
  return STAND_INS[value] or value
end

function Strict.__newindex(_, name, value)
  _G[name], assigned[name] = value, true
end

function Strict.__pairs()
  return pairs(_G)
end

---The environment of the user's files. It holds nothing itself: the globals are those of the Lua state.
globals.strict = setmetatable({}, Strict)

return globals
