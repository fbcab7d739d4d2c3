-- One up, destroy or refresh, or one of each stack at once, carried out and written down for the invariants.
--
-- An order has `stack`, `operation` and `options`, and may have:
--   fault        for the emulator
--   decline      the plan is not confirmed
--   saved        the plan goes through a file
--   meanwhile    a function that changes something between the plan and its first write; it gives whether it did
--   killAt       the request or event at which the process dies; `reallyKill` uses a process and SIGKILL
--   interruptAt  the request or event at which it is asked to stop
--   closeAt      the one after which its stack is closed, in the host "loop"
--   host         how it is driven: a function of host.lua
--   partner      an order for the other stack, which runs in the same thread and meets the same faults and kill
local azure = require "azure"
local excuses = require "spec.simulation.excuses"
local host = require "spec.simulation.host"
local kinds = require "spec.simulation.kinds"
local model = require "spec.simulation.model"
local program = require "spec.simulation.program"
local requests = require "spec.simulation.requests"
local shell = require "spec.support.shell"

local function with(options, more)
  local merged = {}
  for _, source in ipairs { options, more } do
    for name, value in pairs(source) do
      merged[name] = value
    end
  end
  return merged
end

-- Keeps what a user could have read.
local function hear(run, value)
  run.heard[#run.heard + 1] = azure.json.encode(value)
  run.heard[#run.heard + 1] = tostring(value)
end

local function foldedSet(list)
  local set = {}
  for _, text in ipairs(list or {}) do
    set[model.fold(text)] = true
  end
  return set
end

-- The id in one spelling, or for a recorded note the one that it is kept under.
local function foldedId(run, id)
  for _, record in pairs(run.recordsBefore) do
    if record.keptAs and record.id == id then
      return record.keptAs
    end
  end
  return id and model.fold(id)
end

local function recordedId(run, name)
  for id, record in pairs(run.recordsBefore) do
    if record.name == name then
      return id
    end
  end
end

-- The steps with such ids. One that the plan cannot know yet is taken from the model.
local function foldedSteps(run, plan)
  local steps = {}
  for index, step in ipairs(plan.steps) do
    local declaration = step.op ~= "delete" and run.declarations.byName[model.logical(step.name)]
    local isNewNote = step.type == kinds.note.provider
      and (step.op == "create" or step.op == "replace" or step.import)
    local isForeseen = declaration and (declaration.item.name or step.op ~= "create")
    steps[index] = with(step, {
      id = not isNewNote and foldedId(run, step.id) or isForeseen and declaration.id or nil,
      stem = declaration and declaration.stem or nil,
      previousId = foldedId(run, step.previousId),
      takes = foldedSet(step.takes),
      unknown = foldedSet(step.unknown),
    })
    if not steps[index].id and step.op == "update" then
      local id = recordedId(run, model.logical(step.name))
      steps[index].id = id and id:match "^.*/" == steps[index].stem and id or nil
    end
  end
  return steps
end

local function show(run, plan)
  hear(run, plan)
  run.shown =
    { steps = foldedSteps(run, plan), outputChanges = plan.outputChanges or {}, text = run.heard[#run.heard] }
end

local function interfere(world, run)
  if run.order.meanwhile and run.order.meanwhile() then
    run.disturbed, run.before, run.viewBefore = true, world.azure, world.view
  end
end

local function programOf(world, run)
  return run.operation == "up" and program(world.estate, run.stack) or nil
end

-- Gives the options with which `up` applies the saved plan, or nil if there is no plan.
local function savePlan(world, run)
  local stack <close> = world:stack(run.stack, programOf(world, run))
  local plan, err = stack:preview(with(run.options, { destroy = run.operation == "destroy" or nil }))
  if not plan then
    run.err = err
    return nil
  end

  assert(plan:save(world.plan))
  run.heard[#run.heard + 1] = shell.read(world.plan)
  run.reviewed = run.declarations
  interfere(world, run)
  run.declarations = model.declarations(world.estate, run.stack)
  show(run, plan)
  return { plan = world.plan }
end

local function askingOptions(world, run)
  if run.operation == "refresh" then
    return {}
  end
  return with(run.options, {
    confirm = function(plan)
      if run.order.decline then
        hear(run, plan)
        return false
      end
      show(run, plan)
      interfere(world, run)
      return true
    end,
  })
end

-- Answered only after what a run that is gone had already sent.
local function awaitStragglers(world)
  for _ = 1, 2 do
    world.client:get(model.noteGroup(world.estate)):wait()
  end
end

-- A kill that costs no process: from that moment Azure hears nothing, and afterwards the state's files are put
-- back as they were then.
local function freeze(world, runs)
  for _, run in ipairs(runs) do
    run.frozen = world:files(run.stack)
  end
  world.emulator:clearFaults()
  -- A 400 would tell the run something: that a list of children is not served.
  world.emulator:inject { status = 418, times = math.huge }
end

local function runHere(world, runs)
  local order, moments, jobs = runs[1].order, 0, {}
  local function passMoment()
    moments = moments + 1
    if moments == order.killAt then
      freeze(world, runs)
    end
  end
  local isStopped = false
  local function stop()
    if not isStopped and moments >= (order.closeAt or order.interruptAt or math.huge) then
      isStopped = true
      return order.closeAt and "close" or "cancel"
    end
  end

  for index, run in ipairs(runs) do
    local options = askingOptions(world, run)
    if order.saved then
      options = savePlan(world, run)
      if not options then
        return
      end
    end
    local interruptAt = order.killAt or order.host ~= "loop" and run.order.interruptAt
    options.interrupt = interruptAt and function()
      return moments >= interruptAt
    end or nil

    local stack = world:stack(run.stack, programOf(world, run), function(event)
      run.heard[#run.heard + 1] = event.message
      passMoment()
    end)
    jobs[index] = { stack = stack, goal = order.saved and "up" or run.operation, options = options }
  end

  if order.fault then
    world.emulator:inject(order.fault)
  end
  world.onRequest = passMoment
  host[order.host or "blocking"](jobs, world.client, stop)
  world.onRequest = nil

  for index, run in ipairs(runs) do
    local job = jobs[index]
    job.stack:close()
    if run.frozen then
      world:restore(run.stack, run.frozen)
    elseif job.isClosed then
      world.emulator:clearFaults()
      awaitStragglers(world)
    else
      run.result, run.err = job.result, job.err
    end
    run.killed = run.frozen and "killed" or job.isClosed and "closed"
  end
end

local function runInProcess(world, run)
  local task = {
    estate = world.estate,
    stack = run.stack,
    operation = run.operation,
    options = run.options,
    state = world.dir,
    killAt = run.order.killAt,
    client = { parallel = world.parallel, retry = false, token = world.emulator.token },
  }
  local ended = shell.run(
    { "lua5.4", "spec/simulation/killed_run.lua" },
    { env = world.emulator:env(), stdin = azure.json.encode(task), sanitized = true }
  )
  assert(ended.status == 128 + 9, ended.stderr)

  run.killed = "SIGKILL"
  run.heard[#run.heard + 1] = ended.stdout
  if ended.stdout ~= "" then
    show(run, azure.json.decode(ended.stdout))
  end
  awaitStragglers(world)
end

local function begin(world, order)
  return {
    order = order,
    stack = order.stack,
    operation = order.operation,
    options = order.options,
    declarations = model.declarations(world.estate, order.stack),
    before = world.azure,
    viewBefore = world.view,
    recordsBefore = world.records[order.stack],
    outputsBefore = world.outputs[order.stack],
    heard = {},
    excuses = {},
  }
end

local function noteOutcome(run)
  if run.result and not run.shown and run.operation ~= "refresh" then
    run.unasked = true
    show(run, run.result)
  elseif run.result or run.err then
    hear(run, run.result or run.err)
  end
  if run.order.saved and run.err and not run.err.steps then
    run.shown = nil
  end
  run.complete = run.result ~= nil and not run.options.target
  run.final = run.complete and not excuses.leavesWork(run)
end

-- Of two runs at once, the second is judged by what happens in its territory, and the first by all else.
local function divide(runs, territory)
  for index, run in ipairs(runs) do
    local function isOwn(id)
      return (territory[model.territoryOf(id)] or false) == (index == 2)
    end
    for _, name in ipairs { "before", "after", "written", "removed" } do
      local own = {}
      for id, value in pairs(run[name]) do
        own[id] = isOwn(id) and value or nil
      end
      run[name] = own
    end

    local own = {}
    for _, request in ipairs(run.requests) do
      own[#own + 1] = isOwn(request.id) and request or nil
    end
    run.requests = own
  end
end

local function noteEffectOnAzure(world, runs)
  local known = {}
  for _, run in ipairs(runs) do
    table.move({ run.declarations.byId, run.recordsBefore, run.before }, 1, 3, #known + 1, known)
  end
  local sent = requests.changing(world.emulator, known)
  local written, removed, touched = requests.trace(sent, world.view)
  if sent[1] then
    world:lookAtAzure(touched)
  end

  for _, run in ipairs(runs) do
    run.requests, run.written, run.removed = sent, written, removed
    run.viewAfter, run.after = world.view, world.azure
  end
  if runs[2] then
    divide(runs, world:territory(runs[2].stack))
  end
end

local function noteEffectOnState(world, run)
  run.files = world:lookAtState(run.stack)
  run.recordsAfter, run.outputsAfter = world.records[run.stack], world.outputs[run.stack]

  -- Whether it is new, and has not merely come back with a recovered vault.
  function run.isMade(id)
    for _, request in ipairs(run.requests) do
      if request.recovers and request.id == model.above(id) then
        return false
      end
    end
    return not run.before[id]
  end

  -- Whether it is in the template of a deployment stack that was written.
  function run.isDeployed(id)
    for _, request in ipairs(run.requests) do
      if (request.deploys or {})[id] then
        return true
      end
    end
    return false
  end

  -- Whether the state has it, or a deployment stack that manages it.
  function run.isHeld(id)
    for deployment, managed in pairs(run.viewAfter.manages) do
      if managed[id] and run.recordsAfter[deployment] then
        return true
      end
    end
    return run.recordsAfter[id] ~= nil
  end
end

-- Gives a list of the run and its partner's.
return function(world, order)
  local runs = { begin(world, order), order.partner and begin(world, order.partner) }
  world.emulator:clearRequests()
  world.isRunning = true
  if order.reallyKill then
    runInProcess(world, runs[1])
  else
    runHere(world, runs)
  end
  world.isRunning = false
  world.emulator:clearFaults()

  noteEffectOnAzure(world, runs)
  for _, run in ipairs(runs) do
    noteOutcome(run)
    noteEffectOnState(world, run)
  end
  return runs
end
