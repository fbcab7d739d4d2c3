-- azure.project: the stacks that an azlua.lua describes.
local core = require "azure.core"
local lfs = require "lfs"
local options = require "azure.program.options"
local programFile = require "azure.program.file"
local redirect = require "azure.stack.redirect"

local FILE, SECRETS_FILE, PROGRAM_FILE = "azlua.lua", "azlua.secrets.json", "infra.lua"
local DEFAULT_STACK = "dev"

local project = {}

---@class azure.Project
---@field name string
---@field path string # of azlua.lua
---@field directory string # that holds it, with a final slash; "" for the current one
---@field stacks string[] # the names that it lists, sorted
---@field patterns string[] # those of its short-lived stacks, such as "pr-*"
local Project = {}

---What a stack knows of its project's other stacks.
---@class azure.Listing
---@field stacks string[]
---@field patterns string[]
---@field entryOf fun(name: string): string? # the name or the pattern under which the file has that stack
---@field stateKeyOf fun(name: string): string?

---What each project's file says: `{ shared, stacks }`, both checked.
local contents = setmetatable({}, { __mode = "k" })

local function failure(message, ...)
  return nil, core.failure { kind = "project", message = message:format(...) }
end

local function isPattern(name)
  return name:find "[*?]" ~= nil
end

---A name that a stack can have, for one that may be a pattern.
local function specimen(name)
  return (name:gsub("[*?]", "_"))
end

local function stackOptionNames(...)
  local names = { ... }
  for _, name in ipairs(core.stackOptionNames()) do
    names[#names + 1] = name ~= "name" and name ~= "project" and name or nil
  end
  return names
end

---The nearest azlua.lua in a directory or above it, by a path that starts as `directory` does.
---@param directory? string
---@return string?
function project.find(directory)
  local prefix = directory and directory ~= "." and directory:gsub("/*$", "/", 1) or ""
  local below
  while not lfs.symlinkattributes(prefix .. FILE, "mode") do
    local here = lfs.attributes(prefix .. ".")
    if not here or below and here.ino == below.ino and here.dev == below.dev then
      return nil
    end
    prefix, below = prefix .. "../", here
  end
  return prefix .. FILE
end

local function inDirectory(directory, path)
  local staysAsItIs = type(path) ~= "string" or path == "" or path:find "^/" or path:find "^%a+://"
  if staysAsItIs then
    return path
  end
  return directory .. path
end

local function merged(outer, inner)
  local all = {}
  for _, layer in ipairs { outer, inner } do
    for name, value in pairs(options.flatten(layer)) do
      all[name] = value
    end
  end
  return all
end

local function joined(outer, inner)
  outer, inner = options.modules(outer), options.modules(inner)
  return table.move(inner, 1, #inner, #outer + 1, outer)
end

---These add up, so that a stack cannot lose the project's policies or tags by having some of its own.
local COMBINED = {
  clients = joined,
  config = merged,
  policies = joined,
  providers = joined,
  references = merged,
  tags = merged,
  transforms = joined,
}

local function overlay(outer, inner)
  local all = merged(outer, inner)
  for name, combine in pairs(COMBINED) do
    if type(outer[name]) == "table" and type(inner[name]) == "table" then
      all[name] = combine(outer[name], inner[name])
    end
  end
  return all
end

---Has azure.stack judge the options, so that a mistake in any stack shows at once, with the file's name.
local function checkLayer(given, what, names, identity)
  local layer = options.check(given, what, names)
  local trial = merged(layer, identity)
  trial.stacks = nil
  if type(layer.program) == "string" then
    trial.program = nil
  end

  local ok, problem = pcall(core.stack, trial)
  if not ok then
    error(what .. ": " .. options.withoutCaller(problem), 0)
  end
  return layer
end

local function checkContents(given, path)
  local topNames = stackOptionNames("name", "stacks")
  local top = options.check(given, path, topNames)
  local shared = checkLayer(top, path, topNames, { project = top.name, name = DEFAULT_STACK })
  shared.name, shared.stacks = nil, nil

  local stacks = {}
  for name, stack in
    pairs(options.optional(top.stacks, path .. ": stacks", "table") or { [DEFAULT_STACK] = {} })
  do
    if type(name) ~= "string" then
      error(path .. ": stacks: expected each stack under its name, as in { dev = {} }", 0)
    end
    stacks[name] =
      checkLayer(stack, ("%s: stacks.%s"):format(path, name), stackOptionNames(), { name = specimen(name) })
  end
  return { name = top.name or "default", shared = shared, stacks = stacks }
end

local function evaluate(path, directory)
  local chunk, err = programFile.compile(path)
  if not chunk then
    error(err, 0)
  end

  local _ <close> = programFile.searching(programFile.searchPath(directory))
  local given = chunk()
  if type(given) ~= "table" then
    error(path .. ' must return a table, such as { name = "shop", stacks = { dev = {} } }', 0)
  end
  return given
end

local metatable = { __name = "azure.Project", __metatable = "azure.Project", __index = Project }

---azure.project
---@param path? string # the file, or a directory in the project; by default the current one
---@return azure.Project?
---@return azure.Error? err
function project.open(path)
  options.optional(path, "azure.project", "string")
  local mode = lfs.attributes(path or ".", "mode")
  if not mode then
    return failure("there is no project at %s", path)
  end
  local file = mode ~= "directory" and path or project.find(path)
  if not file then
    return failure("there is no %s in %s or above it", FILE, path or "this directory")
  end

  local directory = file:match "^(.*/)" or ""
  local ran, given = pcall(evaluate, file, directory)
  if not ran then
    return failure("%s", given)
  end
  local valid, content = pcall(checkContents, given, file)
  if not valid then
    return failure("%s", options.withoutCaller(content))
  end

  local self = { name = content.name, path = file, directory = directory, stacks = {}, patterns = {} }
  for _, name in ipairs(options.sortedKeys(content.stacks)) do
    table.insert(isPattern(name) and self.patterns or self.stacks, name)
  end
  contents[self] = content
  setmetatable(self, metatable)
  return self
end

local function contentOf(self)
  return contents[self] or core.raise "expected a project; call its methods with a colon"
end

---The name itself if the file lists it, else the longest pattern that it matches.
local function entryOf(self, name)
  if contentOf(self).stacks[name] then
    return name
  end

  local found
  for _, pattern in ipairs(isPattern(name) and {} or self.patterns) do
    found = #pattern > #(found or "") and core.globMatches(pattern, name) and pattern or found
  end
  return found
end

local function chooseStack(self, name)
  local stacks = contentOf(self).stacks
  local function listing()
    return table.concat(options.sortedKeys(stacks), ", ")
  end
  name = options.optional(name, "project:stack: the name", "string")
  if name == nil and not stacks[DEFAULT_STACK] and #self.stacks ~= 1 then
    core.raise(("%s has no stack '%s'; name one of: %s"):format(self.path, DEFAULT_STACK, listing()))
  end

  name = name or stacks[DEFAULT_STACK] and DEFAULT_STACK or self.stacks[1]
  if not entryOf(self, name) then
    local near = options.didYouMean(name, self.stacks)
    core.raise(
      ("%s has no stack '%s'%s It lists: %s"):format(self.path, name, near == "" and "." or near, listing())
    )
  end
  return name
end

---What the file says of a stack, with its paths made to start from the current directory.
local function settingsOf(self, name)
  local content = contentOf(self)
  name = chooseStack(self, name)

  local settings = overlay(content.shared, content.stacks[entryOf(self, name)])
  settings.name, settings.project = name, content.name
  settings.state = inDirectory(self.directory, settings.state or ".azlua")
  settings.secrets = inDirectory(self.directory, settings.secrets or SECRETS_FILE)
  settings.program = inDirectory(self.directory, settings.program or PROGRAM_FILE)
  return settings
end

---The state that the file names for all its stacks.
---@param self azure.Project
---@return string?
function project.sharedState(self)
  return inDirectory(self.directory, contentOf(self).shared.state)
end

---The program is read for each run, and can require the files of the project and those beside it.
local function programOf(self, program)
  local path = programFile.searchPath(self.directory)
  if type(program) == "string" then
    path = programFile.searchPath(program:match "^(.*/)" or "") .. path
  end

  return function(config)
    local _ <close> = programFile.searching(path)
    if type(program) ~= "string" then
      return program(config)
    end

    local chunk, err = programFile.compile(program)
    if not chunk then
      return nil, err
    end
    return programFile.run(chunk, config)
  end
end

---One of the stacks that the file lists, or that match one of its patterns. A pattern itself has only `secrets`.
---@param name? string # default: "dev", or the only one
---@param given? azure.StackOptions # these win over the file's; `program` may be a path
---@return azure.Stack
function Project:stack(name, given)
  local settings = settingsOf(self, name)
  local overrides = options.check(given, "project:stack", stackOptionNames "project")
  local all = overlay(settings, overrides)
  local emulator = all.emulator or redirect.emulator()

  local function stateOf(other)
    local state = overrides.state or settingsOf(self, other).state
    return emulator and not overrides.state and redirect.directory(state, self.directory) .. "/state" or state
  end

  all.state, all.config = overrides.state ~= false and stateOf(all.name), overrides.config
  all.program = programOf(self, all.program)
  all.name = specimen(all.name)
  local stack = core.stack(all)

  local own = core.ownOptions(stack)
  own.root, own.projectConfig = self.directory, settings.config or {}
  local entry = entryOf(self, settings.name) --[[@as string]]
  own.pattern, own.isPattern = isPattern(entry) and entry or nil, isPattern(settings.name)
  own.isTest = all.emulator ~= nil
  function own.stateOf(other)
    return entryOf(self, other) and stateOf(other)
  end
  own.listing = {
    stacks = self.stacks,
    patterns = self.patterns,
    entryOf = function(other)
      return entryOf(self, other)
    end,
    stateKeyOf = function(other)
      return overrides.stateKey or settingsOf(self, other).stateKey
    end,
  }
  return stack
end

---The names of the stacks that the file lists, and of the short-lived ones that have a state; sorted.
---@param given? azure.StackOptions # as for `stack`
---@return string[]?
---@return azure.Error? err
function Project:list(given)
  if not next(contentOf(self).stacks) then
    return {}
  end
  local stack <close> = self:stack(self.patterns[1] or self.stacks[1], given)
  return require("azure.stack.siblings").names(core.ownOptions(stack))
end

local function runSeveral(self, method, given)
  contentOf(self)
  return require("azure.stack.several").run(self, method, given, stackOptionNames "project")
end

---One plan for several stacks, in the order of their references.
---@param given? azure.ProjectOptions
---@return azure.ProjectPlan?
---@return azure.Error? err
function Project:preview(given)
  return runSeveral(self, "preview", given)
end

---Plan them all, ask once, and apply each when those that it refers to have succeeded.
---@param given? azure.ProjectOptions
---@return azure.ProjectPlan?
---@return azure.Error? err
function Project:up(given)
  return runSeveral(self, "up", given)
end

---@param given? azure.ProjectOptions
---@return azure.ProjectPlan?
---@return azure.Error? err
function Project:refresh(given)
  return runSeveral(self, "refresh", given)
end

---Plan them all, ask once, and destroy each when those that refer to it are gone.
---@param given? azure.ProjectOptions
---@return azure.ProjectPlan?
---@return azure.Error? err
function Project:destroy(given)
  return runSeveral(self, "destroy", given)
end

---What `stack:drift` gives, for each stack by its name.
---@param given? azure.ProjectOptions
---@return table<string, table[]>?
---@return azure.Error? err
---@return table? more # the warnings; after a failure, the drift of the other stacks
function Project:drift(given)
  return runSeveral(self, "drift", given)
end

return project
