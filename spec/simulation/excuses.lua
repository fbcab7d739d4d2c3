-- Every way in which a run may do something that its plan did not spell out, and still pass. Each has a name, under
-- which the summary counts the runs that needed it and docs/simulation.md gives its reason. None is tried before the
-- plan has been searched.
local disturbances = require "spec.simulation.disturbances"
local kinds = require "spec.simulation.kinds"
local model = require "spec.simulation.model"
local shown = require "spec.simulation.shown"

local excuses = { NAMES = {} }

-- Makes a function that tries each of the list, notes in the run the first that applies, and gives whether one does.
local function oneOf(list)
  for _, excuse in ipairs(list) do
    table.insert(excuses.NAMES, excuse.name)
  end
  return function(run, ...)
    for _, excuse in ipairs(list) do
      if excuse.applies(run, ...) then
        run.excuses[excuse.name] = true
        return true
      end
    end
    return false
  end
end

-- For what goes, unnamed, with a container whose delete was shown. `entry` is the ledger's, if it is ours.
excuses.goesAlong = oneOf {
  {
    name = "part",
    applies = function(run, id, entry)
      local isOurPart = entry and model.holderOf(id) and not run.recordsBefore[id]
      return isOurPart or model.isSetting(id)
    end,
  },
  {
    name = "data",
    applies = function(_, id, entry)
      return model.isData(id) and not entry
    end,
  },
  { name = "inside the forced", applies = shown.forcedContainer },
}

local function isMadeBy(step, kind)
  return step and (step.op == "create" or step.op == "replace") and (not kind or step.type == kind)
end

-- The model learns an automatic name only from a record that is ready.
local function declarationOf(run, id)
  return run.declarations.byId[id] or run.declarations.byName[(run.recordsAfter[id] or {}).name]
end

-- Whether the value ends as the program has it, at a path that is never other people's.
local function endsAsDeclared(run, change)
  local declaration = declarationOf(run, change.id)
  local declared = declaration and declaration.facts[change.path]
  local isOurTag = change.path == "tags.uses" or change.path == "tags.key" or change.path == "tags.edition"
  return declaration and (declared and change.after == declared or not declared and isOurTag)
end

-- For a value that changes. A change has `id`, `path`, `before`, `after`, and the `step` that writes the id, if any.
excuses.changesUnshown = oneOf {
  {
    name = "withheld",
    applies = function(_, change)
      return change.path == "properties.administratorLoginPassword" and not change.after
    end,
  },
  {
    name = "deployed",
    applies = function(run, change)
      return run.isDeployed(change.id)
    end,
  },
  {
    name = "reset",
    applies = function(_, change)
      return change.step and change.step.reset and (not change.after or change.step.op == "replace")
    end,
  },
  {
    name = "came with its parent",
    applies = function(run, change)
      local isRecovered = isMadeBy(change.step) and (change.step.note or ""):find "came back with its parent"
      return (isRecovered or isMadeBy(change.step, kinds.auditing.type)) and endsAsDeclared(run, change)
    end,
  },
  {
    name = "overwriting create",
    applies = function(run, change)
      return isMadeBy(change.step, kinds.note.provider) and endsAsDeclared(run, change)
    end,
  },
  {
    name = "late id",
    applies = function(run, change)
      local declaration, holder = run.declarations.byId[change.id], model.holderOf(change.id)
      local step = change.step or holder and shown.write(run, holder)
      local item = declaration and declaration.item or {}
      local isLateMember = step and item.lateName and declaration.form == "inline"
      local isLate = isLateMember or step and step.unknown.id and (isMadeBy(step) or item.import)
      return isLate and endsAsDeclared(run, change)
    end,
  },
  {
    name = "unread",
    applies = function(run, change)
      local isDrift = change.before == disturbances.DRIFTED or change.path == "tags.uses"
      return run.options.refresh == false and isDrift and endsAsDeclared(run, change)
    end,
  },
}

-- For what is declared, and is deleted although no replacement of it or its container was shown.
excuses.makesWay = oneOf {
  {
    name = "freed name",
    applies = function(run, id)
      local record = run.recordsBefore[id]
      return record and record.keptAs and shown.delete(run, id)
    end,
  },
  {
    name = "deleted first",
    applies = function(run, id)
      local own = shown.write(run, id)
      return own
        and own.unknown.id
        and shown.step(run, function(step)
          return step.op == "replace" and step.deleteFirst and model.within(id, step.previousId)
        end)
    end,
  },
}

-- For what differs from its declaration after an up that succeeds.
excuses.staysDrifted = oneOf {
  {
    name = "drift in a deployment",
    applies = function(run, declaration)
      local held = run.after[declaration.id]
      local isDisturbed = not held or held["tags.edition"] == disturbances.DRIFTED
      return declaration.form == "managed" and isDisturbed and not run.isDeployed(declaration.id)
    end,
  },
}

-- For a run that succeeds and leaves work undone.
excuses.leavesWork = oneOf {
  {
    name = "next up",
    applies = function(run)
      local warnings = table.concat(run.result.warnings, "\n")
      return warnings:find "the next up" or warnings:find "run up again"
    end,
  },
}

return excuses
