-- Which ids each stack has a right to, judged from what was shown and sent, apart from the state's own opinion.
--
-- An entry means that the stack may hold the id. `sure` means that it must, and `protect` and `retainOnDelete`
-- that it has been promised that safeguard. `recovered` means that it was declared, and came back with its vault;
-- it is the logical name if that run may never have learnt the id.
-- `orphanOf` is the deployment stack that managed it until someone deleted that, and `namedBy` the last one whose
-- template was sent with it.
local model = require "spec.simulation.model"

local ledger = { SAFEGUARDS = { "protect", "retainOnDelete" } }

local Ledger = {}
Ledger.__index = Ledger

function ledger.new()
  return setmetatable({ blue = {}, green = {} }, Ledger)
end

function Ledger:claim(stack, id)
  self[stack][id] = self[stack][id] or {}
  return self[stack][id]
end

-- Promises end with the resource, although a state may go on holding its id.
function Ledger:noteGone(id)
  for _, stack in ipairs(model.STACKS) do
    self[stack][id] = self[stack][id] and {}
  end
end

function Ledger:noteMissing(azure)
  for _, stack in ipairs(model.STACKS) do
    for id in pairs(self[stack]) do
      if not azure[id] then
        self[stack][id] = {}
      end
    end
  end
end

-- What a deployment stack managed need not be held once someone has deleted that stack, unless it has a record.
function Ledger:noteOrphans(deployment, managed, records)
  for _, stack in ipairs(model.STACKS) do
    for id in pairs(managed) do
      self[stack][id] = self[stack][id]
        and (records[stack][id] and self[stack][id] or { orphanOf = deployment })
    end
  end
end

-- Whether a deployment stack in the state manages it, or the state cannot know better: the write that named it was
-- cut short, or that stack has been deleted unseen.
local function mayBeManaged(id, entry, records, view)
  for deployment, managed in pairs(view.manages) do
    local isCutShort = deployment == entry.namedBy and (records[deployment] or {}).status ~= "ready"
    if records[deployment] and (managed[id] or isCutShort) then
      return true
    end
  end
  return records[entry.orphanOf] and not view.manages[entry.orphanOf]
end

-- The members of its lists and the resources of its template leave with it, unless they have records of their own.
function Ledger:release(stack, released, records, view)
  local managed = view.manages[released] or {}
  self:claim(stack, released)
  for id, entry in pairs(self[stack]) do
    if id == released or ((model.holderOf(id) == released or managed[id]) and not records[id]) then
      self[stack][id] = mayBeManaged(id, entry, records, view)
          and { orphanOf = entry.orphanOf, namedBy = entry.namedBy }
        or nil
    elseif model.within(id, released) then
      entry.recovered = nil
    end
  end
end

function Ledger:transfer(from, to, container, view, recordsLeft)
  for id, entry in pairs(self[from]) do
    local isManaged = (view.manages[container] or {})[id] or entry.orphanOf == container
    if isManaged and recordsLeft[id] then
      self:claim(to, id)
    elseif isManaged or model.within(id, container) then
      self[from][id], self[to][id] = nil, entry
    end
  end
end

local function hadLateIds(run)
  local source = run.declarations.source
  return source and (run.recordsBefore[source] or {}).status ~= "ready"
end

function Ledger:noteWrites(run)
  for id in pairs(run.removed) do
    self:noteGone(id)
  end
  for id in pairs(run.written) do
    self:claim(run.stack, id)
  end
  for _, request in ipairs(run.requests) do
    for id in pairs(request.deploys or {}) do
      self:claim(run.stack, id).namedBy = request.id
    end
  end
  for id in pairs(run.after) do
    local declaration = run.declarations.byId[id]
    -- What is still there after a delete, with no write to bring it back, has only outlived a failed operation.
    local isBack = run.removed[id] and (run.written[id] or run.written[model.above(id)])
    if run.isMade(id) then
      self:claim(run.stack, id).sure = true
    elseif (not run.before[id] or isBack) and declaration and declaration.form ~= "read" then
      self:claim(run.stack, id).recovered = not run.result and hadLateIds(run) and declaration.logical or true
    end
  end
end

local function isHeldByAnother(run, id)
  local form = (run.declarations.byId[id] or {}).form
  return form == "inline" or (form == "managed" and run.isHeld(id))
end

-- What a deployment stack has detached is nobody's, unless something else of the stack's has it now. After
-- a change that was cut short, the state cannot know that yet.
function Ledger:noteDetached(run)
  for deployment, managed in pairs(run.viewBefore.manages) do
    local isCutShort = run.recordsAfter[deployment] and run.recordsAfter[deployment].status ~= "ready"
    for id in pairs(run.recordsBefore[deployment] and managed or {}) do
      if run.after[id] and not run.isHeld(id) then
        local entry = self:claim(run.stack, id)
        local mayBeOurs = isCutShort or mayBeManaged(id, entry, run.recordsAfter, run.viewAfter)
        self[run.stack][id] = mayBeOurs and { namedBy = entry.namedBy } or nil
      end
    end
  end
end

function Ledger:noteRecords(run)
  for id in pairs(run.recordsBefore) do
    local inline = isHeldByAnother(run, id)
    local hasComeBack = run.removed[id] and (self[run.stack][id] or {}).recovered
    if not run.recordsAfter[id] and run.after[id] and not inline and not hasComeBack then
      self:release(run.stack, id, run.recordsAfter, run.viewAfter)
    elseif inline and not run.recordsAfter[id] and self[run.stack][id] then
      self[run.stack][id].retainOnDelete = nil
    elseif not (inline or run.recordsAfter[id] or run.after[id]) then
      self[run.stack][id] = nil
    end
  end
  for id, record in pairs(run.recordsAfter) do
    local entry = self:claim(run.stack, id)
    entry.sure = entry.sure or (record.status == "ready" and run.after[id] ~= nil)
    for managed in pairs(run.viewAfter.manages[id] or {}) do
      self:claim(run.stack, managed)
    end
  end
end

function Ledger:noteLiftedSafeguards(run)
  for _, step in ipairs(run.shown.steps) do
    for _, change in ipairs(step.safeguards or {}) do
      for _, id in pairs { step.id, step.previousId } do
        local entry = self[run.stack][id]
        if entry and not change.after then
          entry[change.name] = nil
        end
      end
    end
  end
end

-- Of several records of one name, only the id tells which is meant.
local function hadNamesakes(run, logical)
  local count = 0
  for _, record in pairs(run.recordsBefore) do
    count = count + (record.name == logical and 1 or 0)
  end
  return count > 1
end

-- A run that is cut short may never learn a late id. A refusal of the step itself shows that it has.
local function mayHaveLearnt(run, declaration)
  local record = run.recordsAfter[declaration.id]
  local isRefused = run.err and run.err.message:find(declaration.logical .. ": turns out", 1, true)
  -- A module names a resource after its name in Azure, or else by its place in the template.
  local hasItsName = record.name == declaration.logical and not (record.inModule or declaration.item.inModule)
  local isKnownByName = hasItsName and not hadNamesakes(run, declaration.logical)
  return run.result or isRefused or not hadLateIds(run) or isKnownByName
end

function Ledger:noteDeclarations(run)
  -- The state may have known it only by its logical name.
  for id, entry in pairs(self[run.stack]) do
    local declaration = run.declarations.byId[id]
    if not declaration or (entry.recovered ~= true and entry.recovered ~= declaration.logical) then
      entry.recovered = nil
    end
  end

  -- A process that is killed before its first write may have had no time to note anything.
  local hadTime = not run.killed or #run.requests > 0
  for id, declaration in pairs(run.declarations.byId) do
    if isHeldByAnother(run, id) then
      local entry = self:claim(run.stack, id)
      entry.sure = entry.sure or (run.complete and run.after[id] ~= nil)
    end

    local covered = not run.options.target or run.options.target == declaration.logical
    local entry = run.recordsAfter[id] and run.after[id] and self[run.stack][id]
    if
      declaration.form == "declared"
      and covered
      and hadTime
      and entry
      and mayHaveLearnt(run, declaration)
    then
      for _, name in ipairs(ledger.SAFEGUARDS) do
        entry[name] = entry[name] or declaration.item[name]
      end
    end
  end
end

-- Takes in a run that has passed its checks.
function Ledger:note(run)
  self:noteWrites(run)
  self:noteRecords(run)
  self:noteDetached(run)
  if run.shown and run.operation == "up" then
    self:noteLiftedSafeguards(run)
    self:noteDeclarations(run)
  end
end

return ledger
