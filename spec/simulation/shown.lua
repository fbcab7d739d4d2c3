-- Questions about the plan that a run showed. Its steps have their ids in the model's spelling.
local azure = require "azure"
local model = require "spec.simulation.model"

local shown = {}

local WRITES = { create = true, update = true, replace = true }

function shown.step(run, accepts)
  for _, step in ipairs(run.shown and run.shown.steps or {}) do
    if accepts(step) then
      return step
    end
  end
end

-- Of a resource with an automatic name in a container that is known late, only the container and type are known.
local function isAbout(step, id)
  return step.id == id or (not step.id and step.stem == id:match "^.*/")
end

function shown.write(run, id)
  local function writes(step)
    local isWritten = isAbout(step, id) and WRITES[step.op]
    return isWritten or (step.reset and (step.previousId or step.id) == id)
  end
  return shown.step(run, function(step)
    return step.id and writes(step)
  end) or shown.step(run, writes)
end

-- The id that a step deletes, if any.
function shown.goneBy(step)
  local deletes = (step.op == "delete" or step.op == "replace") and not step.retained and not step.reset
  return deletes and (step.previousId or step.id) or nil
end

-- Whether the step may leave its resource in Azure: what is retained goes only if its container really does.
function shown.mayLetGo(step)
  return step.retained or (step.note or ""):find "it has retainOnDelete" ~= nil
end

function shown.delete(run, id)
  return shown.step(run, function(step)
    local gone = shown.goneBy(step)
    return step.takes[id] or gone == id or (gone and step.unknown.contents and model.within(id, gone))
  end)
end

-- What the id lies in that `force` takes whole: something that is not the stack's, or is retained.
function shown.forcedContainer(run, id)
  for _, step in ipairs(run.options.force and run.shown and run.shown.steps or {}) do
    for taken in pairs(step.takes) do
      local record = run.recordsBefore[taken]
      if taken ~= id and model.within(id, taken) and (not record or record.retain) then
        return taken
      end
    end
  end
end

-- The changes to the member of a list that has this id, in the step of its parent, each as one text.
function shown.memberChanges(run, id)
  local step, texts = model.holderOf(id) and shown.write(run, model.holderOf(id)), {}
  for _, change in ipairs(step and step.changes or {}) do
    local text = azure.json.encode(change)
    texts[#texts + 1] = text:find(id:match "[^/]*$", 1, true) and text or nil
  end
  return texts
end

local function startsWith(path, start)
  return path == start or (path:sub(1, #start) == start and path:find("^[.[]", #start + 1))
end

-- The first of these changes that is at the path, above it or below it.
function shown.change(changes, path)
  for _, change in ipairs(changes or {}) do
    if startsWith(path, change.path) or startsWith(change.path, path) then
      return change
    end
  end
end

-- What the step of a deployment stack says that it does to this id: `op`.
function shown.inside(run, id, op)
  for _, step in ipairs(run.shown and run.shown.steps or {}) do
    for _, inner in ipairs(step.inside or {}) do
      if inner.op == op and inner.id and model.fold(inner.id) == id then
        return inner
      end
    end
  end
end

return shown
