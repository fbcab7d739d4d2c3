-- The methods of a stack. Each prepares the stack, opens a session of the core, and does the waiting for it.
local core = require "azure.core"
local operation = require "azure.loop.operation"
local run = require "azure.loop.run"
local runs = require "azure.stack.runs"
local sessions = require "azure.stack.session"
local setup = require "azure.stack.setup"

local methods = {}

local GOALS = { preview = true, up = true, refresh = true, destroy = true }

function methods.start(stack, goal, options)
  local own = core.ownOptions(stack)
  if not GOALS[goal] then
    local got = type(goal) == "string" and ("'%s'"):format(goal) or core.typeName(goal)
    core.raise('stack:start: expected the goal "preview", "up", "refresh" or "destroy", got ' .. got)
  end
  local session = core.session(own)
  local opening = session:order(goal, options)
  opening.sharesLoop = true
  return operation.of(runs.start(stack, session, goal, opening))
end

for goal in pairs(GOALS) do
  methods[goal] = function(stack, options)
    local session <close> = core.session(core.ownOptions(stack))
    return operation.finish(runs.start(stack, session, goal, session:order(goal, options)))
  end
end

function methods.drift(stack, options)
  local drift = require "azure.stack.drift"
  local own = core.ownOptions(stack)
  local session <close> = core.session(own)
  local opening, isManaged = session:order("drift", options), drift.managedBySiblings(own)
  local given = session:callOptions()
  local confirm = given.confirm
  given.confirm = confirm
    and function(plan)
      local found = drift.of(plan, own, isManaged)
      return not found[1] or confirm(found)
    end

  local plan, err = operation.finish(runs.start(stack, session, "drift", opening))
  if not plan then
    return nil, err
  end
  return drift.of(plan, own, isManaged), nil, plan.warnings
end

---Calls `work` with an open session of the stack.
local function using(stack, method, opening, work, ...)
  local own = core.ownOptions(stack)
  local ready, unready = setup.before(own, method)
  if not ready then
    return nil, unready
  end

  local session <close> = core.session(own)
  return sessions.using(session, opening, work, ...)
end

function methods.outputs(stack, options)
  local session <close> = core.session(core.ownOptions(stack))
  local opening = session:order("outputs", options)
  if opening.client then
    return operation.finish(runs.start(stack, session, "outputs", opening))
  end
  return using(stack, "outputs", opening, sessions.call, "outputs")
end

function methods.resources(stack, target)
  core.ownOptions(stack)
  target = target ~= nil and core.text(target, "stack:resources") or nil
  return using(stack, "resources", {}, sessions.call, "resources", target)
end

function methods.history(stack)
  return using(stack, "resources", { unread = true }, require("azure.stack.history").read)
end

function methods.forget(stack, target)
  core.ownOptions(stack)
  core.text(target, "stack:forget")
  return using(stack, "forget", { lock = "state remove" }, sessions.edit, "forget", target)
end

---Calls the session's method of that name with a session of the other stack, both of them locked.
local function withOther(stack, other, method, name, target)
  local opening = { lock = "state " .. method }
  core.ownOptions(other)
  return using(stack, method, opening, function(from)
    return using(other, method, opening, function(to)
      return sessions.edit(from, name, to, target)
    end)
  end)
end

function methods.move(stack, target, destination)
  core.ownOptions(stack)
  core.text(target, "stack:move")
  if type(destination) == "userdata" then
    return withOther(stack, destination, "move", "handOver", target)
  elseif core.text(destination, "stack:move: the new name") == "" then
    core.raise "stack:move: the new name is empty"
  end
  return using(stack, "move", { lock = "state move" }, sessions.edit, "rename", target, destination)
end

function methods.copy(stack, other)
  return withOther(stack, other, "copy", "copy")
end

function methods.unlock(stack)
  return using(stack, "unlock", { unread = true }, sessions.call, "breakLock")
end

local function afterProgram(session, name, ...)
  local ran, err = session:runProgram(name == "template")
  if not ran then
    return nil, err
  end
  return session[name](session, ...)
end

function methods.template(stack)
  core.ownOptions(stack)
  return operation.call(using, stack, "template", { client = "ifGiven" }, afterProgram, "template")
end

---The export behind azure.template. Inside a program, the stack takes the running one's names, and may use its
---resources.
---@param stack azure.Stack
---@param scope? string
---@return any ... # the text, then its parameters and what it uses as Outputs; or nil and an error
function methods.export(stack, scope)
  return operation.call(function()
    local session <close> = core.session(core.ownOptions(stack))
    return sessions.using(session, { stateless = true }, afterProgram, "export", scope)
  end)
end

function methods.secrets(stack)
  return (require("azure.stack.secrets").of(stack))
end

---Ends the stack's runs. One that is itself closing the stack can only be asked to stop.
function methods.afterClosing(stack)
  for _, holder in ipairs(run.holding(stack)) do
    if holder.isAdvancing then
      holder:cancel()
    else
      holder:abort "the stack was closed"
    end
  end
end

return methods
