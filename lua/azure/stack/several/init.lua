-- project:up and its like: checks the options, chooses the stacks, and hands them to a group.
local core = require "azure.core"
local newGroup = require "azure.stack.several.group"
local options = require "azure.program.options"

local several = {}

local RUN_OPTIONS = {
  preview = { "refresh", "force", "allowReplace", "destroy", "upgradeApi" },
  up = { "confirm", "plan", "refresh", "force", "allowReplace", "upgradeApi", "lockTimeout" },
  refresh = { "lockTimeout" },
  drift = {},
  destroy = { "confirm", "unattended", "force", "lockTimeout" },
}

local function failure(kind, message, ...)
  return nil, core.failure { kind = kind, message = message:format(...) }
end

local function append(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

local function pick(given, names)
  local picked = {}
  for _, name in ipairs(names) do
    picked[name] = given[name]
  end
  return picked
end

local function checkGlobs(stacks, what)
  local globs = type(stacks) == "string" and { stacks } or stacks
  if globs ~= nil and (type(globs) ~= "table" or #globs == 0) then
    core.raise(what .. ": stacks: expected a name, a glob, or a list of those")
  end
  for _, glob in ipairs(globs or {}) do
    options.text(glob, what .. ": stacks")
  end
  return globs
end

---The names of the stacks that the globs stand for, sorted. With no glob it is all that the file lists; and the
---short-lived ones too, unless the program would be deployed to them, since each is another branch's.
---@param project azure.Project
---@param globs? string[]
---@param deploys boolean
---@param overrides azure.StackOptions
---@return string[]?
---@return azure.Error? err
local function choose(project, globs, deploys, overrides)
  if not globs and deploys then
    return project.stacks
  end

  local chosen, existing, err = {}, nil, nil
  for _, glob in ipairs(globs or { "*" }) do
    local isGlob = glob:find "[*?]"
    if isGlob and not existing then
      existing, err = project:list(overrides)
    end
    if err then
      return nil, err
    end

    local matches = false
    for _, name in ipairs(isGlob and existing or { glob }) do
      if name == glob or core.globMatches(glob, name) then
        chosen[name], matches = true, true
      end
    end
    for _, pattern in ipairs(project.patterns) do
      matches = matches or core.globMatches(glob, pattern) or core.globMatches(pattern, glob) -- it has no stack just now
    end
    if not matches then
      return failure(
        "project",
        "no stack matches '%s'. There are: %s",
        glob,
        table.concat(existing or {}, ", ")
      )
    end
  end
  return options.sortedKeys(chosen)
end

---A saved plan says which stacks it is for, and the globs only have to agree.
local function loadPlans(path, globs)
  local plans, err = core.loadPlans(path)
  if not plans then
    return nil, err
  end

  local names = {}
  for index, plan in ipairs(plans) do
    local isChosen = not globs
    for _, glob in ipairs(globs or {}) do
      isChosen = isChosen or core.globMatches(glob, plan.stack)
    end
    if not isChosen then
      return failure("plan", "the saved plan is also for the stack %s; nothing was changed", plan.stack)
    end
    names[index] = plan.stack
  end
  return names, nil, plans
end

---Each event says whose it is, and the project's own `onEvent` goes on hearing of it.
local function forwardEvents(stack, onEvent)
  local own = core.ownOptions(stack)
  local ofProject = own.onEvent
  function own.onEvent(event)
    event.stack = own.name
    if onEvent then
      onEvent(event)
    end
    if ofProject then
      ofProject(event)
    end
  end
end

local function agree()
  return true
end

---@param project azure.Project
---@param method "preview"|"up"|"refresh"|"destroy"|"drift"
---@param given any
---@param stackOptionNames string[]
---@return any ... # what the project's method of that name gives
function several.run(project, method, given, stackOptionNames)
  local what, runOptionNames = "project:" .. method, append({ "bodies" }, RUN_OPTIONS[method])
  given =
    options.check(given, what, append(append({ "stacks", "interrupt" }, runOptionNames), stackOptionNames))
  for _, name in ipairs { "confirm", "interrupt", "onEvent" } do
    options.optional(given[name], what .. ": " .. name, "function")
  end
  local globs, overrides = checkGlobs(given.stacks, what), pick(given, stackOptionNames)
  overrides.onEvent = nil

  local names, err, plans
  if given.plan == nil then
    local deploys = method == "up" or method == "preview" and not given.destroy
    names, err = choose(project, globs, deploys, overrides)
  elseif given.refresh == false or given.upgradeApi then
    core.raise(what .. ": a saved plan has its own refresh and upgradeApi; give those to the preview")
  else
    names, err, plans = loadPlans(options.text(given.plan, what .. ": plan"), globs)
  end
  if not names then
    return nil, err
  end
  plans = plans or {}

  -- A run that has a `confirm` stores only the outputs that it showed, on which later stacks have been planned.
  local ofEach = pick(given, runOptionNames)
  ofEach.plan, ofEach.confirm = nil, (method == "up" or method == "destroy") and agree or nil
  if method == "destroy" and given.unattended == nil then
    ofEach.unattended = given.confirm == nil
  end
  local destroys = method == "destroy" or given.destroy == true or plans[1] ~= nil and plans[1].destroys
  local group <close> = newGroup {
    project = project.name,
    method = method,
    options = ofEach,
    confirm = given.confirm,
    interrupt = given.interrupt,
    deploys = not destroys and (method == "up" or method == "preview"),
    destroys = destroys,
    isSaved = given.plan ~= nil,
  }

  for index, name in ipairs(names) do
    local member = group:add(name, project:stack(name, overrides))
    member.saved = plans[index] and plans[index].contents
    if given.onEvent or core.ownOptions(member.stack).onEvent then
      forwardEvents(member.stack, given.onEvent)
    end
  end
  local whole, failed = group:run()
  if method == "drift" then
    return require("azure.stack.drift").ofSeveral(group.members, whole, failed)
  end
  return whole, failed
end

return several
