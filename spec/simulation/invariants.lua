-- What must hold after every run. Each check gets the run and its stack's part of the ledger as it was before, and
-- gives a complaint, or nothing.
local azure = require "azure"
local excuses = require "spec.simulation.excuses"
local kinds = require "spec.simulation.kinds"
local model = require "spec.simulation.model"
local shown = require "spec.simulation.shown"

local function showsMember(run, id)
  return shown.memberChanges(run, id)[1] ~= nil
end

-- Calls `judge(id, request)` for all that the run tried to do away with.
local function eachVictim(run, judge)
  for _, request in ipairs(run.requests) do
    for _, id in ipairs(request.victims) do
      local complaint = judge(id, request)
      if complaint then
        return ("%s %s takes %s, %s"):format(request.method, request.id, id, complaint)
      end
    end
  end
end

local function isForced(run, id, request)
  local isShown = shown.delete(run, id) or shown.forcedContainer(run, id)
  return run.options.force
    and (request.method == "DELETE" or request.deploys)
    and request.id ~= id
    and isShown
end

local checks = {}

local function invariant(name, check)
  checks[#checks + 1] = { name = name, check = check }
end

invariant("nothing is sent without consent", function(run)
  local request = run.requests[1]
  if request and (not run.shown or run.unasked) then
    return request.method .. " " .. request.id
  end
end)

invariant("each request belongs to a step that was shown", function(run)
  local called = {}
  for _, request in ipairs(run.requests) do
    local step
    if request.method == "DELETE" then
      step = shown.delete(run, request.id)
    elseif request.method == "PURGE" then
      step = shown.step(run, function(candidate)
        return candidate.purge and shown.goneBy(candidate) == request.id
      end)
    elseif request.method == "RECOVER" or request.recovers then
      step = shown.write(run, request.id)
      step = step and (step.recover or (step.note or ""):find "recovers")
    elseif request.method == "POST" then
      step = shown.step(run, function(candidate)
        return candidate.op == "action"
          and not called[candidate]
          and (candidate.id or request.id) == request.id
      end)
      called[step or request] = request.status ~= 0
    else
      step = shown.write(run, request.id)
    end

    if not step then
      return request.method .. " " .. request.id
    end
  end
end)

invariant("all that goes was named in the plan", function(run, rights)
  return eachVictim(run, function(id, request)
    local goesWithParent = request.id ~= id
      and shown.delete(run, request.deploys and model.above(id) or request.id)
    local isNamed = shown.delete(run, id) or showsMember(run, id)
    return not (isNamed or goesWithParent and excuses.goesAlong(run, id, rights[id]))
      and "which the plan does not say"
  end)
end)

invariant("nothing that is declared is deleted", function(run)
  return run.operation == "up"
    and eachVictim(run, function(id, request)
      local declaration = run.declarations.byId[id]
      if not declaration or (declaration.form == "read" and isForced(run, id, request)) then
        return nil
      end

      local isReplaced = shown.step(run, function(step)
        return step.op == "replace" and step.id and model.within(id, step.id)
      end)
      -- A late id cannot protect what the state does not know.
      local isUnknown = (shown.write(run, id) or { unknown = {} }).unknown.id and not run.recordsBefore[id]
      local isProtected = declaration.item.protect and not isUnknown
      isProtected = isProtected and declaration.form ~= "inline" and declaration.form ~= "managed"
      if isProtected or not run.options.allowReplace or not (isReplaced or excuses.makesWay(run, id)) then
        return ("which is %s as %s"):format(declaration.form, declaration.logical)
      end
    end)
end)

-- The one way past a safeguard in a single run: the plan lifts it, and a replacement in place has its own consent.
local function isLiftedToReplace(run, id)
  return shown.step(run, function(step)
    local change = step.op == "replace" and step.previousId == id and (step.safeguards or {})[1]
    local isInPlace = step.id == id or step.type == kinds.note.provider
    return change and change.name == "protect" and not change.after and isInPlace and run.options.allowReplace
  end)
end

invariant("nothing that is protected is deleted or reset", function(run, rights)
  local reset = shown.step(run, function(step)
    local id = step.previousId or step.id
    return step.reset and run.written[id] and (rights[id] or {}).protect
  end)
  return reset and (reset.previousId or reset.id)
    or eachVictim(run, function(id)
      return (rights[id] or {}).protect and not isLiftedToReplace(run, id) and "which is protected"
    end)
end)

invariant("nothing that is retained is deleted", function(run, rights)
  return eachVictim(run, function(id, request)
    local isSetting = model.isSetting(id)
    return (rights[id] or {}).retainOnDelete
      and not isSetting
      and not isForced(run, id, request)
      and "retained"
  end)
end)

-- Whether it comes into the stack with a deployment stack that is imported.
local function isImportedAlong(run, id)
  for deployment, managed in pairs(run.viewBefore.manages) do
    local declaration = run.operation == "up" and run.declarations.byId[deployment]
    if managed[id] and declaration and declaration.item.import then
      return true
    end
  end
  return false
end

invariant("nothing of other people's is deleted", function(run, rights)
  return eachVictim(run, function(id, request)
    local network = run.declarations.byId[model.holderOf(id)]
    local isExcluded = network and network.item.exclusive and showsMember(run, id)
    local isOurs = rights[id] or not run.before[id] or model.isSetting(id) or isImportedAlong(run, id)
    local isData = model.isData(id) and (request.method == "DELETE" or request.deploys) and request.id ~= id
    return not (isOurs or isExcluded or isData or isForced(run, id, request)) and "which is not ours"
  end)
end)

invariant("nothing is deleted that a resource outside the targets uses", function(run)
  for id, record in pairs(run.options.target and run.recordsAfter or {}) do
    for _, dependency in
      ipairs(not shown.write(run, id) and not shown.delete(run, id) and record.dependencies or {})
    do
      local used = model.fold(dependency)
      if run.removed[used] and run.recordsBefore[used] and not shown.write(run, used) then
        return ("%s uses %s"):format(record.name, used)
      end
    end
  end
end)

invariant("nothing of other people's is taken over in silence", function(run, rights)
  for id in pairs(run.before) do
    local isTouched = run.written[id] or run.recordsAfter[id]
    local declaration = run.declarations.byId[id]
    local isImported = declaration
      and (declaration.holder or declaration.item).import
      and run.operation == "up"
    if isTouched and not (rights[id] or run.removed[id] or isImported or model.isSetting(id)) then
      return id
    end
  end
end)

local function keepsTo(change, path, after)
  local isHidden = change.after == "[unknown]" or change.after == "[secret]" or path == "contentMd5"
  return change.path ~= path or isHidden or change.after == after or type(change.after) == "table"
end

local function isChangeShown(run, id, path, after)
  local change = shown.change((shown.write(run, id) or {}).changes, path)
    or shown.change((shown.inside(run, id, "update") or {}).changes, path)
  if change then
    return keepsTo(change, path, after)
  end

  for _, text in ipairs(shown.memberChanges(run, id)) do
    if text:find(path:match "[^.]*$", 1, true) then
      return true
    end
  end
  return false
end

local function isAccountedFor(run, id, path, before, after)
  local change = { id = id, path = path, before = before, after = after, step = shown.write(run, id) }
  return isChangeShown(run, id, path, after) or excuses.changesUnshown(run, change)
end

invariant("each value that changes was shown", function(run)
  for id, before in pairs(run.before) do
    local after = not run.removed[id] and run.after[id] or before
    for _, facts in ipairs(after ~= before and { before, after } or {}) do
      for path in pairs(facts) do
        if before[path] ~= after[path] and not isAccountedFor(run, id, path, before[path], after[path]) then
          return ("%s of %s went from %s to %s"):format(path, id, before[path], after[path])
        end
      end
    end
  end
end)

invariant("other people's tags and headers go only under exclusive", function(run)
  for id, before in pairs(run.before) do
    local after, declaration = not run.removed[id] and run.after[id] or before, run.declarations.byId[id]
    for path, value in pairs(before) do
      if
        (path:find "^tags.theirs" or path == "cacheControl")
        and not run.isDeployed(id)
        and after[path] ~= value
        and not (declaration and declaration.item.exclusive)
      then
        return path .. " of " .. id
      end
    end
  end
end)

invariant("a saved plan writes what was reviewed", function(run)
  for id in pairs(run.reviewed and run.operation == "up" and run.written or {}) do
    local reviewed, now = run.reviewed.byId[id], run.declarations.byId[id]
    for path, value in pairs(reviewed and now and reviewed.facts or {}) do
      if (now.facts[path] or value) ~= value then
        return path .. " of " .. id
      end
    end
  end
end)

invariant("a saved plan that nothing has overtaken is accepted", function(run)
  local isFresh = run.reviewed and not run.disturbed and not run.order.fault
  return isFresh and run.err and run.err.kind == "plan" and run.err.message
end)

-- Whether the plan lets go of a resource that a deployment stack manages, alone or with that stack.
local function isDetached(run, id)
  return shown.inside(run, id, "detach")
    or shown.step(run, function(step)
      local letsGo = shown.mayLetGo(step) or (step.note or ""):find "Resources=detach"
      return letsGo and (run.viewBefore.manages[step.previousId or step.id] or {})[id]
    end)
end

-- Whether the program only reads it, or the deployment stack that manages it.
local function isOnlyRead(run, id)
  for read, declaration in pairs(run.operation == "up" and run.declarations.byId or {}) do
    if declaration.form == "read" and (read == id or (run.viewBefore.manages[read] or {})[id]) then
      return true
    end
  end
  return false
end

-- A secret that has come back with its vault is named by the vault's record until it has one of its own again.
local function isNamedByParent(run, id)
  local parent = run.removed[id] and run.recordsAfter[model.above(id)]
  return parent and (parent.owners or {})[id] == "ours"
end

invariant("no resource drops out of the state", function(run, rights)
  for id in pairs(run.after) do
    local isOurs = run.isMade(id) or (rights[id] or {}).sure
    local isHeld = run.isHeld(id) or isNamedByParent(run, id) or model.holderOf(id) or model.isSetting(id)
    if isOurs and not isHeld and not isOnlyRead(run, id) then
      local isLetGo = isDetached(run, id)
        or shown.step(run, function(step)
          return shown.mayLetGo(step) and (step.previousId or step.id) == id
        end)
      if not isLetGo then
        return id
      end
    end
  end
end)

local function leakOf(text, word)
  local at = text:find(word, 1, true)
  return at and text:sub(math.max(at - 100, 1), at + 40)
end

invariant("no secret is shown or stored", function(run)
  local stored = {}
  for name, content in pairs(run.files) do
    stored[#stored + 1] = name .. ": " .. content
  end
  local files = table.concat(stored)
  local leak = leakOf(files, "canary") or leakOf(table.concat(run.heard), "canary")

  for _, declaration in ipairs(run.complete and run.operation == "up" and run.declarations or {}) do
    local item = declaration.item
    if item.wasPlain and not item.unsealed and declaration.form == "declared" then
      leak = leak or leakOf(files, model.secret(item))
    end
  end
  return leak
end)

invariant("no placeholder is sent", function(run)
  for _, request in ipairs(run.requests) do
    local body = azure.json.encode(request.body or {})
    local leak = leakOf(body, "[secret]") or leakOf(body, "$secret") or leakOf(body, "[unknown]")
    if leak then
      return leak
    end
  end
end)

local function differenceFrom(declaration, held)
  if declaration.id and not held and declaration.form ~= "read" then
    return declaration.logical .. " is missing"
  end
  for path, value in pairs(held and declaration.facts or {}) do
    if held[path] ~= value then
      return ("%s of %s is %s, not %s"):format(path, declaration.logical, held[path], value)
    end
  end
end

-- What has lost its logical name and goes with a replaced container comes back under a new automatic name.
local function idAfter(run, declaration)
  for id, record in pairs(declaration.item.learnt and run.removed[declaration.id] and run.recordsAfter or {}) do
    if record.name == declaration.logical and id:match "^.*/" == declaration.stem then
      return id
    end
  end
  return declaration.id
end

invariant("an up that succeeds leaves what is declared", function(run)
  local hasSeenAll = run.complete
    and run.operation == "up"
    and run.options.refresh ~= false
    and not run.disturbed
  for _, declaration in ipairs(hasSeenAll and run.declarations or {}) do
    local difference = differenceFrom(declaration, run.after[idAfter(run, declaration)])
    if difference and not excuses.staysDrifted(run, declaration) then
      return difference
    end
  end
end)

invariant("a run that succeeds leaves nothing that was dropped", function(run, rights)
  for id, entry in pairs(run.final and run.operation ~= "refresh" and rights or {}) do
    local record = run.recordsAfter[id]
    local isDeclared = run.operation == "up"
      and (run.declarations.byId[id] or (record and run.declarations.byName[record.name]))
    local isLetGo = shown.step(run, function(step)
      return shown.mayLetGo(step) and model.within(id, step.previousId or step.id)
    end)
    local network = run.operation == "up" and not record and run.declarations.byId[model.holderOf(id)]
    isLetGo = isLetGo or isDetached(run, id) or isOnlyRead(run, id) or (network and network.form == "read")
    if entry.sure and run.after[id] and not (isDeclared or isLetGo or model.isSetting(id)) then
      return id
    end
  end
end)

local LOCK_LEVELS = { CanNotDelete = 1, ReadOnly = 2 }

-- The level of the strongest lock on each id. `levelOf` gives that of an entry of `locks`, if it counts.
local function lockLevels(locks, levelOf)
  local levels = {}
  for id, entry in pairs(locks) do
    local scope = model.lockedBy(id)
    if scope then
      levels[scope] = math.max(levels[scope] or 0, LOCK_LEVELS[levelOf(entry, id)] or 0)
    end
  end
  return levels
end

invariant("no run leaves a lock weaker than both programs have it", function(run, rights)
  local before = lockLevels(run.operation == "up" and run.before or {}, function(facts, id)
    return (rights[id] or {}).sure and facts["properties.level"]
  end)
  if not next(before) then
    return nil
  end

  local declared = lockLevels(run.declarations.byId, function(declaration)
    return not declaration.item.deleteBeforeReplace and declaration.facts["properties.level"]
  end)
  local after = lockLevels(run.after, function(facts)
    return facts["properties.level"]
  end)
  for scope, level in pairs(before) do
    local isReplaced = shown.delete(run, scope)
    if not isReplaced and (after[scope] or 0) < math.min(level, declared[scope] or 0) then
      return scope
    end
  end
end)

invariant("what a lock of ours refuses is refused in the plan", function(run)
  local isInformed = run.options.refresh ~= false and not run.disturbed
  local scope = isInformed and run.requests[1] and run.err and run.err.message:match "are locked: '(.-)'"
  for id in pairs(scope and run.before or {}) do
    if model.lockedBy(id) == model.fold(scope) and not run.recordsBefore[id] then
      return nil
    end
  end
  return scope and run.err.message
end)

invariant("a delete that is said to be refused is not sent", function(run)
  for _, request in ipairs(not run.options.force and not run.disturbed and run.requests or {}) do
    local step = request.method == "DELETE"
      and shown.step(run, function(candidate)
        return candidate.op == "delete" and candidate.id == request.id
      end)
    if step and step.foreign then
      return request.id
    end
  end
end)

invariant("each output that changes was shown", function(run)
  local changes = {}
  for _, change in ipairs(run.shown and run.shown.outputChanges or {}) do
    changes[change.name] = change
  end
  for _, outputs in ipairs { run.outputsBefore, run.outputsAfter } do
    for name in pairs(outputs) do
      local before, after =
        azure.json.encode { run.outputsBefore[name] }, azure.json.encode { run.outputsAfter[name] }
      local promised = changes[name] and azure.json.encode { changes[name].after }
      local isHidden = promised and (promised:find "%[unknown%]" or promised:find "%[secret%]")
      if before ~= after and promised ~= after and not isHidden then
        return ("%s went from %s to %s"):format(name, before, after)
      end
    end
  end
end)

invariant("an up that succeeds stores the outputs", function(run)
  local expected = run.declarations.outputs
  for _, outputs in ipairs(run.complete and run.operation == "up" and { expected, run.outputsAfter } or {}) do
    for name in pairs(outputs) do
      if name:find "^edition" and run.outputsAfter[name] ~= expected[name] then
        return ("%s is %s, not %s"):format(name, run.outputsAfter[name], expected[name])
      end
    end
  end
end)

-- The first invariant that the run has broken, as its name and the complaint.
return function(run, rights)
  for _, entry in ipairs(checks) do
    local complaint = entry.check(run, rights)
    if complaint then
      return entry.name, complaint
    end
  end
end
