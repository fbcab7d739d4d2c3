-- One up, destroy or refresh, carried out and written down for the invariants.
--
-- An order has `stack`, `operation` and `options`, and may have:
--   fault        for the emulator
--   decline      the plan is not confirmed
--   saved        the plan goes through a file
--   meanwhile    a function that changes something between the plan and its first write; it gives whether it did
--   killAt       the request or event at which the process dies; `reallyKill` uses a process and SIGKILL
--   interruptAt  the request or event at which it is asked to stop
local azure = require "azure"
local kinds = require "spec.simulation.kinds"
local model = require "spec.simulation.model"
local program = require "spec.simulation.program"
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
    local declaration = step.op ~= "delete" and run.declarations.byName[step.name]
    local isNewNote = step.type == kinds.note.hosted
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
      local id = recordedId(run, step.name)
      steps[index].id = id and id:match "^.*/" == steps[index].stem and id or nil
    end
  end
  return steps
end

-- What hangs on an id that the plan did not know may be left to the next run, but only with a warning.
local function defersWork(result)
  for _, warning in ipairs(result.warnings) do
    if warning:find "the next up" then
      return true
    end
  end
  return false
end

local function show(run, plan)
  hear(run, plan)
  run.shown = { steps = foldedSteps(run, plan), text = run.heard[#run.heard] }
end

local function interfere(world, run)
  if run.order.meanwhile and run.order.meanwhile() then
    run.disturbed, run.before = true, world.azure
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

-- A kill that costs no process: from that moment Azure hears nothing, and afterwards the state's files are put
-- back as they were then.
local function runHere(world, run)
  local order, moments, frozen = run.order, 0, nil
  local function passMoment()
    moments = moments + 1
    if moments == order.killAt then
      frozen = world:files(run.stack)
      world.emulator:clearFaults()
      world.emulator:inject { status = 400, times = math.huge }
    end
  end

  local options = askingOptions(world, run)
  if order.saved then
    options = savePlan(world, run)
    if not options then
      return
    end
  end
  options.interrupt = function()
    return moments >= (order.killAt or order.interruptAt or math.huge)
  end

  if order.fault then
    world.emulator:inject(order.fault)
  end
  local stack <close> = world:stack(run.stack, programOf(world, run), function(event)
    run.heard[#run.heard + 1] = event.message
    passMoment()
  end)
  world.onRequest = passMoment
  run.result, run.err = stack[order.saved and "up" or run.operation](stack, options)
  world.onRequest = nil

  if frozen then
    world:restore(run.stack, frozen)
    run.killed, run.result, run.err = true, nil, nil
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

  run.killed = true
  run.heard[#run.heard + 1] = ended.stdout
  if ended.stdout ~= "" then
    show(run, azure.json.decode(ended.stdout))
  end
  -- Answered only after what the dead process had already sent.
  world.client:get(model.home(world.estate, run.stack)):wait()
end

local function unescape(path)
  return (path:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

-- The requests that can change something, as { method, id, action, body, status }.
local function changingRequests(emulator)
  local requests = {}
  for _, request in ipairs(emulator:requests()) do
    if request.method ~= "GET" then
      request.id = model.fold(unescape(request.path))
      if request.method == "POST" then
        request.id, request.action = request.id:match "^(.*)/([^/]*)$"
      end
      requests[#requests + 1] = not (request.action or ""):find "^list" and request or nil
    end
  end
  return requests
end

-- The ids that a request asks Azure to do away with, out of those that are `live`.
local function victimsOf(request, live)
  local victims, kept = {}, {}
  for _, subnet in ipairs(request.method == "PUT" and (request.body.properties or {}).subnets or {}) do
    kept[request.id .. "/subnets/" .. subnet.name:lower()] = true
  end
  for id in pairs(live) do
    local omitted = request.method == "PUT" and model.networkOf(id) == request.id and not kept[id]
    if omitted or (request.method == "DELETE" and model.within(id, request.id)) then
      victims[#victims + 1] = id
    end
  end
  table.sort(victims)
  return victims, kept
end

-- Follows the log, so that what was deleted and made again, or made and deleted, is seen too.
local function trace(run)
  local live = with(run.before, {})
  run.written, run.removed = {}, {}
  for _, request in ipairs(run.requests) do
    local victims, members = victimsOf(request, live)
    local mayHaveTakenEffect = request.status < 300
    request.victims = request.status ~= 412 and victims or {}
    for _, id in ipairs(mayHaveTakenEffect and victims or {}) do
      live[id], run.removed[id] = nil, true
    end

    if request.method == "PUT" then
      run.written[request.id] = true
      for id in
        pairs(request.status > 0 and mayHaveTakenEffect and with(members, { [request.id] = true }) or {})
      do
        live[id] = true
      end
    end
  end
end

return function(world, order)
  local run = {
    order = order,
    stack = order.stack,
    operation = order.operation,
    options = order.options,
    declarations = model.declarations(world.estate, order.stack),
    before = world.azure,
    recordsBefore = world.records[order.stack],
    heard = {},
  }

  world.emulator:clearRequests()
  if order.reallyKill then
    runInProcess(world, run)
  else
    runHere(world, run)
  end
  world.emulator:clearFaults()

  if run.result and not run.shown and run.operation ~= "refresh" then
    run.unasked = true
    show(run, run.result)
  elseif run.result or run.err then
    hear(run, run.result or run.err)
  end
  if order.saved and run.err and not run.err.steps then
    run.shown = nil
  end
  run.complete = run.result ~= nil and not run.options.target
  run.final = run.complete and not defersWork(run.result)

  run.requests = changingRequests(world.emulator)
  trace(run)
  if #run.requests > 0 then
    world:lookAtAzure(run.written)
  end
  world:lookAtState(run.stack)
  run.after, run.recordsAfter, run.files = world.azure, world.records[run.stack], world:files(run.stack)
  return run
end
