-- A seeded history: edits, other people's changes and runs, and at the end the demand that all converges.
local checkInvariants = require "spec.simulation.invariants"
local dice = require "spec.simulation.dice"
local disturbances = require "spec.simulation.disturbances"
local edits = require "spec.simulation.edits"
local model = require "spec.simulation.model"
local operator = require "spec.simulation.operator"
local perform = require "spec.simulation.run"
local program = require "spec.simulation.program"
local themeOf = require "spec.simulation.themes"

local history = {}

local OPENING, LENGTH, MOST_ITEMS, CROWD = 6, 70, 7, 6
-- A late id may take a run to learn, and each stack may wait for the other.
local ROUNDS_TO_CONVERGE = 6
local OPERATIONS = { { "up", weight = 17 }, { "destroy", weight = 2 }, { "refresh", weight = 1 } }

-- An edit that a saved plan can notice only by its fingerprints.
local ROTATION = {
  {
    name = "rotate every secret",
    weight = 1,
    apply = function(world)
      for _, item in ipairs(world.estate.items) do
        item.secret = item.secret and item.secret + 1
      end
    end,
  },
}

local function fail(invariant, complaint, run)
  error({ invariant = invariant, complaint = complaint, run = run }, 0)
end

local function takeStock(world)
  world.ledger:noteMissing(world.azure)
  operator.learnNames(world)
  operator.learnTakenNames(world)
end

local function ofTheme(world, choices)
  local fitting = {}
  for _, choice in ipairs(choices) do
    fitting[#fitting + 1] = (not choice.theme or world.theme.has[choice.theme]) and choice or nil
  end
  return fitting
end

-- Applies one of a list of edits or disturbances, and gives whether it did anything.
local function change(world, choices, roll, number)
  local choice = roll:weighted(ofTheme(world, choices))
  local item = choice.fits
    and roll:item(world.estate.items, function(candidate)
      return choice.fits(candidate, world)
    end)
  if choice.fits and not item then
    return false
  end

  local subject = item and " " .. item.logical or ""
  local detail = choice.apply(world, item, roll, number)
  if detail == false then
    return false
  end
  world:say("%s%s%s", choice.name, subject, detail and ": " .. detail or "")
  world:count(choice.name)
  if item and (choices == disturbances.changes or choices == disturbances.additions) then
    world:lookAtAzure { [model.id(world.estate, item)] = true }
    takeStock(world)
  end
  return true
end

local function describe(order)
  local words = {}
  for _, fields in ipairs { order.options, order, order.fault or {} } do
    for name, value in pairs(fields) do
      local isPlain = type(value) ~= "table" and type(value) ~= "function"
      if isPlain and name ~= "stack" and name ~= "operation" and name ~= "message" then
        words[#words + 1] = value == true and name or ("%s=%s"):format(name, value)
      end
    end
  end
  table.sort(words)
  return ("%s %s { %s }"):format(order.operation:upper(), order.stack, table.concat(words, ", "))
end

local function checkedRun(world, order)
  world:say("%s%s", describe(order), order.partner and ", and at once " .. describe(order.partner) or "")
  local runs = perform(world, order)
  world:count("runs", #runs)
  world:count("runs: two at once", order.partner and 2 or 0)

  for _, run in ipairs(runs) do
    local outcome = run.killed or run.err and run.err.kind or "ok"
    world:say("  -> %s%s", outcome, run.err and ": " .. run.err.message or "")
    world:count("runs: " .. outcome)
    world:count("changing requests", #run.requests)

    local invariant, complaint = checkInvariants(run, world.ledger[run.stack])
    if invariant then
      fail(invariant, complaint, run)
    end
    for name in pairs(run.excuses) do
      world:count("excused: " .. name)
      if name == world.refusedExcuse then
        fail("no run needs the excuse " .. name, "it is refused", run)
      end
    end
    world.ledger:note(run)
  end
  takeStock(world)
  return runs[1]
end

local function demandCleanPreview(world, name, refresh)
  local stack <close> = world:stack(name, program(world.estate, name))
  local plan, err = stack:preview { refresh = refresh, bodies = false }
  err = plan and next(plan.outputChanges or {}) and plan or err
  for _, step in ipairs(plan and plan.steps or {}) do
    if step.op ~= "same" or step.safeguards then
      err = plan
    end
  end
  if err then
    fail("a preview after a successful up is clean", ("with refresh = %s:\n%s"):format(refresh, err))
  end
end

local function previewText(world, name, listings)
  local stack <close> = world:stack(name, program(world.estate, name), nil, listings)
  local plan, err = stack:preview { bodies = false }
  if not plan then
    return "refused: " .. err.kind
  end

  -- Warnings come in the order of Azure's answers.
  table.sort(plan.warnings)
  return tostring(plan)
end

local function demandListingsAgree(world, name)
  world.emulator:clearRequests()
  local listed = previewText(world, name, true)
  local requests = #world.emulator:requests()
  world.emulator:clearRequests()
  local read = previewText(world, name, false)

  world:count(
    requests < #world.emulator:requests() and "previews: shortened by a listing" or "previews: no shorter"
  )
  if listed ~= read then
    fail("a listing changes no plan", ("with listings:\n%s\nwithout:\n%s"):format(listed, read))
  end
end

local function randomOptions(world, roll, stack, operation)
  if operation == "refresh" then
    return {}
  end

  local options = { force = roll:oneIn(3) or nil }
  if operation == "up" then
    options.allowReplace = not roll:oneIn(4) or nil
    if roll:oneIn(5) then
      options.refresh = false
    end
  end
  local target = roll:item(world.estate.items, function(item)
    return item.stack == stack and model.form(world.estate, item) == "declared"
  end)
  options.target = roll:oneIn(operation == "up" and 6 or 2) and target and target.logical or nil

  return options
end

local function addMishap(world, order, roll)
  local mishap, moment = roll:roll(20), roll:roll(30)
  if mishap <= 4 then
    local quoted = order.operation == "up" and model.declarations(world.estate, order.stack) or nil
    order.fault = disturbances.fault(roll, quoted)
  elseif mishap <= 7 then
    order.killAt, order.reallyKill = moment, not order.saved and roll:oneIn(25) or nil
  elseif mishap == 8 then
    order.interruptAt = moment
  elseif mishap == 9 and not order.saved then
    order.decline = true
  end
end

local function areApart(world)
  local green = world:territory "green"
  for territory in pairs(world:territory "blue") do
    if green[territory] then
      return false
    end
  end
  return true
end

local function addHost(world, order, roll)
  order.host = roll:pick { "loop", "loop", world.theme.cooperates and "coroutines" or "waitAll" }
  if order.host == "loop" and not (order.killAt or order.interruptAt) and roll:oneIn(4) then
    order.closeAt = roll:roll(30)
  end
  if order.saved or order.meanwhile or not areApart(world) then
    return
  end

  local stack, operation = order.stack == "blue" and "green" or "blue", roll:weighted(OPERATIONS)[1]
  order.partner =
    { stack = stack, operation = operation, options = randomOptions(world, roll, stack, operation) }
  operator.setImports(world, stack, true)
  -- Neither run knows the other's secrets.
  if order.fault then
    order.fault.message = nil
  end
end

local function randomRun(world, roll, number)
  local someone = roll:item(world.estate.items, function()
    return true
  end)
  local stack, operation = someone and someone.stack or "blue", roll:weighted(OPERATIONS)[1]
  local order =
    { stack = stack, operation = operation, saved = operation ~= "refresh" and roll:oneIn(6) or nil }
  order.options = randomOptions(world, dice.new(roll:roll()), stack, operation)
  order.options.unattended = operation == "destroy" and not order.saved and number % 2 == 0 or nil
  addMishap(world, order, dice.new(roll:roll()))
  operator.setImports(world, stack, not roll:oneIn(3))

  if roll:oneIn(order.saved and 2 or 6) and not order.reallyKill then
    -- A fault quotes the secrets as they are now, which a run that has others could not know.
    local choices = order.saved
        and (order.fault and disturbances.changes or roll:pick { edits, disturbances.changes, ROTATION })
      or disturbances.additions
    order.meanwhile = function()
      world:say "  after the plan:"
      return change(world, choices, roll, number)
    end
  end

  if world.theme.has.hosts and not order.reallyKill then
    addHost(world, order, dice.new(roll:roll()))
  end
  if world.mostItems > MOST_ITEMS and number % 4 == 0 then
    demandListingsAgree(world, stack)
  end

  local run = checkedRun(world, order)
  if run.final and operation == "up" and order.options.refresh ~= false and not run.disturbed then
    if roll:oneIn(3) then
      demandCleanPreview(world, stack, roll:oneIn(2))
    end
  elseif run.err and not run.shown and not order.fault and roll:oneIn(2) then
    operator.completePrograms(world)
    operator.forgetUntraceable(world, stack)
    if run.err.kind == "protected" then
      operator.liftSafeguards(world, stack)
    elseif run.err.message:find "lock" then
      operator.dropLocks(world, stack)
    end
    takeStock(world)
  end
end

local function stacksInUse(world)
  local used = next(world.records.green) ~= nil
  for _, item in ipairs(world.estate.items) do
    used = used or item.stack == "green"
  end
  return used and model.STACKS or { "blue" }
end

-- One up of each stack with every consent. Gives the last run that failed, or else wrote something.
local function settleOnce(world, stacks)
  local unsettled
  for _, stack in ipairs(stacks) do
    operator.completePrograms(world)
    operator.setImports(world, stack, true)
    local options = { allowReplace = true, force = true }
    local run = checkedRun(world, { stack = stack, operation = "up", options = options })
    if run.err then
      operator.dropLocks(world, stack)
      operator.keepLocations(world, stack)
      operator.detachWhatMoves(world, stack)
      operator.avoidTakenNames(world, stack)
    end
    if run.err and run.err.kind ~= "http" then
      operator.addSuggestedAlias(world, run.err.message)
      operator.forgetUntraceable(world, stack)
      operator.forgetWhatIsRead(world, stack)
      operator.forgetWhatIsShared(world, stack)
      operator.clearTheWay(world, stack)
      operator.liftSafeguards(world, stack)
    end
    takeStock(world)
    unsettled = run.err and run
      or unsettled
      or ((not run.final or (#stacks > 1 and run.requests[1])) and run)
      or nil
  end
  return unsettled
end

-- While an id is late the plan takes it to be the one on record, and may refuse what would be safe with the true one.
local function learnLateIds(world, stack)
  local source = model.source(world.estate, stack)
  local record = world.records[stack][model.declarations(world.estate, stack).source]
  if source and not (record and record.status == "ready") then
    world:count "the operator has to learn late ids first"
    local options = { target = { "home", source }, force = true }
    checkedRun(world, { stack = stack, operation = "up", options = options })
  end
end

local function converge(world)
  local stacks, unsettled = stacksInUse(world), nil
  for round = 1, ROUNDS_TO_CONVERGE do
    unsettled = settleOnce(world, stacks)
    if not unsettled then
      break
    end
    for _, stack in ipairs(round == ROUNDS_TO_CONVERGE // 2 and unsettled.err and stacks or {}) do
      learnLateIds(world, stack)
    end
  end
  if unsettled then
    fail("the stacks converge", unsettled.err and unsettled.err.message or "they keep writing", unsettled)
  end

  for _, stack in ipairs(stacks) do
    demandCleanPreview(world, stack, true)
  end
  for _, stack in ipairs(stacks) do
    operator.liftSafeguards(world, stack)
    operator.dropLocks(world, stack)
    takeStock(world)
    local run = checkedRun(world, { stack = stack, operation = "destroy", options = { force = true } })
    if run.err or next(run.recordsAfter) then
      fail("a stack can be destroyed", run.err and run.err.message or next(run.recordsAfter), run)
    end
  end
end

-- The edits that add something, and every edit by the kind that it adds or else by its name.
local additions, named = {}, {}
for _, edit in ipairs(edits) do
  additions[#additions + 1] = edit.kind and edit
  named[edit.kind or edit.name] = named[edit.kind or edit.name] or edit
end

-- Every fifth history has enough of one kind in a group for them to be read from a listing.
local function addCrowd(world, seed)
  local roll = dice.new(seed)
  local kind = roll:pick { "identity", "network", "server" }
  for number = LENGTH + 1, seed % 5 == 0 and LENGTH + CROWD or 0 do
    world.mostItems = world.mostItems + 1
    change(world, { named[kind] }, roll, number)
  end
end

local function happen(world, seed, number)
  local roll = dice.new(seed * 1000 + number)
  local choice = roll:roll(20)
  if number == 1 then
    change(world, { named.group }, roll, number)
    addCrowd(world, seed)
  elseif world.theme.opening[number - 1] then
    change(world, { named[world.theme.opening[number - 1]] }, roll, number)
  elseif number <= OPENING then
    -- A kind whose container is missing is passed over.
    for _ = 1, 3 do
      if change(world, additions, roll, number) then
        break
      end
    end
  elseif number == OPENING + 1 then
    checkedRun(world, { stack = "blue", operation = "up", options = {} })
  elseif choice <= 11 then
    change(world, edits, roll, number)
  elseif choice <= 13 then
    change(world, disturbances.changes, roll, number)
  else
    randomRun(world, roll, number)
  end
end

local function everyEvent()
  local numbers = {}
  for number = 1, LENGTH do
    numbers[number] = number
  end
  return numbers
end

-- Plays a history, or those of its events that `numbers` lists. Gives nothing, or the failure: `invariant`,
-- `complaint`, `story`, `numbers` and perhaps `run`.
function history.play(world, seed, numbers)
  numbers = numbers or everyEvent()
  world:reset(themeOf(seed), seed % 4 == 0 and 100 or 1)
  world.mostItems = MOST_ITEMS
  world:count "histories"
  world:count("histories: " .. world.theme.name)

  local played = {}
  local passed, failure = xpcall(function()
    for index, number in ipairs(numbers) do
      played[index] = number
      happen(world, seed, number)
    end
    converge(world)
  end, function(raised)
    local isFinding = type(raised) == "table" and raised.invariant
    return isFinding and raised
      or { invariant = "nothing raises", complaint = debug.traceback(tostring(raised)) }
  end)
  if passed then
    return nil
  end

  failure.seed, failure.numbers, failure.story = seed, played, world.story
  return failure
end

-- Leaves out one event after another, as long as the same invariant breaks.
function history.shorten(world, failure)
  local size = math.max(#failure.numbers // 4, 1)
  while true do
    local length = #failure.numbers
    for first = length - size + 1, 1, -size do
      local numbers = { table.unpack(failure.numbers, 1, math.min(first - 1, #failure.numbers)) }
      table.move(failure.numbers, first + size, #failure.numbers, #numbers + 1, numbers)
      local shorter = #numbers < #failure.numbers and history.play(world, failure.seed, numbers)
      if shorter and shorter.invariant == failure.invariant then
        failure = shorter
      end
    end

    if size == 1 and #failure.numbers == length then
      return failure
    end
    size = math.max(size // 2, 1)
  end
end

function history.report(failure)
  local lines = { ("Broken: %s\n  %s\n"):format(failure.invariant, failure.complaint) }
  table.move(failure.story, 1, #failure.story, 2, lines)

  local run = failure.run
  if run and run.shown then
    lines[#lines + 1] = "\nThe plan:\n" .. run.shown.text
  end
  for _, request in ipairs(run and run.requests or {}) do
    lines[#lines + 1] = ("%s %s: %d"):format(request.method, request.id, request.status)
  end
  lines[#lines + 1] = ("\nmake simulation FIRST=%d LAST=%d EVENTS=%s"):format(
    failure.seed,
    failure.seed,
    table.concat(failure.numbers, ",")
  )
  return (
    table
      .concat(lines, "\n")
      :gsub("/subscriptions/[%x-]+/resource[Gg]roups/", "")
      :gsub("/providers/[%w.]+", "")
  )
end

return history
