-- Lua files that users write: programs and azlua.lua.
local core = require "azure.core"
local globals = require "azure.program.globals"
local modules = require "azure.program.modules"

local programFile = {}

local ENOENT = 2
local SAMPLE_SIZE = 4096

local function failure(message, code)
  return nil, core.failure { kind = "program", message = message, code = code }
end

---Why a file that starts with these bytes cannot be a program, if it cannot.
local function faultOf(start)
  local isWide = start:find "^\xFF\xFE" or start:find "^\xFE\xFF" or start:find "^.\0" or start:find "^\0."
  if isWide then
    return "is saved as UTF-16 or UTF-32; save it as UTF-8"
  elseif #start < SAMPLE_SIZE and not start:gsub("^\u{FEFF}", ""):find "%S" then
    return "is empty"
  end
end

---@param path string
---@return function? chunk
---@return azure.Error? err # its `code` is "NotFound" if there is no such file
function programFile.compile(path)
  -- A pipe can be read only once, so only a plain file is looked at first.
  if require("lfs").attributes(path, "mode") == "file" then
    local file <close> = io.open(path, "rb")
    local fault = file and faultOf(file:read(SAMPLE_SIZE) or "")
    if fault then
      return failure(path .. " " .. fault)
    end
  end

  local chunk, problem = loadfile(path, "t", globals.strict)
  if not chunk then
    local _, _, code = require("lfs").attributes(path, "mode")
    return failure(problem, code == ENOENT and "NotFound" or nil)
  end
  return chunk
end

---A file may also return the program, as one that is shared with a host or a spec does.
---@param chunk function
---@param config table
---@return any outputs
---@return any failure
function programFile.run(chunk, config)
  local outputs, err = chunk(config)
  if type(outputs) == "function" then
    return outputs(config)
  end
  return outputs, err
end

---What to put before `package.path` so that `require` finds the files in a directory.
---@param directory string # with a final slash
---@return string
function programFile.searchPath(directory)
  return ("%s?.lua;%s?/init.lua;"):format(directory, directory)
end

local function absolute(path)
  return ((path:find "^/" and path or require("lfs").currentdir() .. "/" .. path):gsub("/%./", "/"))
end

---The file that `package.path` leads to, if that lies below a folder of `path`, and not in a tree of rocks there.
local function ownFileOnPackagePath(name, path)
  local file = package.searchpath(name, package.path)
  if not file or file:find "share/lua/%d" or file:find("../", 1, true) then
    return nil
  end
  for directory in path:gmatch "([^;]*)%?%.lua;" do
    if absolute(file):find(absolute(directory), 1, true) == 1 then
      return file
    end
  end
end

---Finds files as Lua's own searcher does, and gives them the strict globals. Rocks are left to that one.
local function searcherOf(path)
  return function(name)
    local file = package.searchpath(name, path)
      or not name:find "^azure%f[%.\0]" and ownFileOnPackagePath(name, path)
    if not file then
      return nil
    end
    local chunk, problem = loadfile(file, "bt", globals.strict)
    return chunk or error(("error loading module '%s' from file '%s':\n\t%s"):format(name, file, problem), 0),
      file
  end
end

---Until what this gives is closed, `require` finds the files on `path`. They are then forgotten, so that
---projects whose modules have the same names can share a Lua state.
---@param path string
---@return table
function programFile.searching(path)
  return modules.scope(function(name)
    return package.searchpath(name, path)
  end, path, searcherOf(path))
end

return programFile
