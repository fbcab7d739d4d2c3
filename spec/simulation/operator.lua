-- What someone who runs the stacks does about a refusal that is right. Each repair rests on the ledger or on the
-- model, so a refusal that the engine has brought on itself stays, and the history does not converge.
local kinds = require "spec.simulation.kinds"
local model = require "spec.simulation.model"

local operator = {}

-- An import never replaces, and takes on trust a secret that is not shown.
local function agreeWithAzure(world, item, id)
  item.location = item.location and world.azure[id].location
  if item.kind == "policy" or item.kind == "blob" then
    return
  end

  local body = world.emulator:get(world.spelling[id])
  -- Nothing marks a secret that another item has left there.
  local key = (body.tags or {}).key
  if key and not key:find(("+%03d/"):format(item.key), 1, true) then
    body.tags.key = model.OLDER_SECRET
  end

  if kinds[item.kind].password then
    body.properties[kinds[item.kind].password] = model.password(item)
  elseif item.kind == "note" then
    -- Its `update` removes these if they are no inputs, which no plan of an import can know.
    body.tags.key = item.secret and (body.tags.key or model.OLDER_SECRET)
    body.tags.uses = model.used(world.estate, item) and body.tags.uses
  elseif key == (body.tags or {}).key then
    return
  end
  world.emulator:set(world.spelling[id], body)
  world:lookAtAzure { [id] = true }
end

-- A note whose create was cut short, so that the state lacks its id.
local function isUntraceable(record)
  return record and record.keptAs and not record.baseline
end

local function sortedIds(records, accepts)
  local ids = {}
  for id, record in pairs(records) do
    ids[#ids + 1] = accepts(record) and id or nil
  end
  table.sort(ids)
  return ids
end

function operator.forgetUntraceable(world, stack)
  while true do
    local id = sortedIds(world.records[stack], isUntraceable)[1]
    if not id then
      return
    end
    world:say("the operator forgets %s", world.records[stack][id].name)
    world:forget(stack, id)
  end
end

-- Gives `import` to what exists and is not surely the stack's or leaves a deployment stack, if `wanted`, and takes it from the rest.
-- A note always gets it: only its `create` could tell that it exists, and that overwrites.
function operator.setImports(world, stack, wanted)
  local records, adopting = world.records[stack], {}
  local function isCutShort(deployment)
    return records[deployment] and records[deployment].status ~= "ready"
  end

  for _, item in ipairs(world.estate.items) do
    if item.stack == stack then
      local id = item.name and item.kind ~= "auditing" and model.id(world.estate, item)
      local exists, form = id and world.azure[id], model.form(world.estate, item)
      local entry = world.ledger[stack][id] or {}
      local isTheirs = exists and not (entry.sure or entry.recovered)
      local isUntraced = exists and isUntraceable(records[id])
      local leaves = exists and not records[id] and world:isManaged(id)
      local isNeeded = (isTheirs or isUntraced or leaves) and form == "declared"
      item.import = isNeeded and (wanted or item.kind == "note") or nil
      if item.import and (isUntraced or not records[id]) then
        agreeWithAzure(world, item, id)
      end

      -- The state does not know what a deployment stack made in a write that was cut short.
      local isAdopted = form == "managed" and (isTheirs or world:isManaged(id, isCutShort))
      adopting[#adopting + 1] = wanted and exists and isAdopted and item or nil
    end
  end

  for _, item in ipairs(adopting) do
    model.holder(world.estate, item).import = true
    agreeWithAzure(world, item, model.id(world.estate, item))
  end
end

-- What has become a .get is forgotten by hand, in case its id or its container's is not known in time.
function operator.forgetWhatIsRead(world, stack)
  for _, item in ipairs(world.estate.items) do
    local id = item.stack == stack and item.form == "read" and model.id(world.estate, item)
    if id and world.records[stack][id] then
      world:say("the operator forgets %s", item.logical)
      world:forget(stack, id)
    end
  end
end

-- A resource that both stacks hold is forgotten by the stack that does not declare it.
function operator.forgetWhatIsShared(world, stack)
  local other = stack == "blue" and "green" or "blue"
  local own, theirs = model.declarations(world.estate, stack), model.declarations(world.estate, other)
  for _, declaration in ipairs(theirs) do
    local id = declaration.id
    local isTheirs = world.records[other][id]
      or world:isManaged(id, function(deployment)
        return world.records[other][deployment]
      end)
    if world.records[stack][id] and isTheirs and not own.byId[id] then
      world:say("the operator leaves %s to %s", declaration.logical, other)
      world:forget(stack, id)
    end
  end
end

-- What is to be imported or read cannot lie in a container that is replaced, so it is deleted by hand.
function operator.clearTheWay(world, stack)
  for _, item in ipairs(world.estate.items) do
    local id = item.stack == stack and (item.import or item.form == "read") and model.id(world.estate, item)
    if id and world.azure[id] and not world.records[stack][id] and item.parent then
      world:say("the operator deletes %s by hand", item.logical)
      world:remove(id)
    end
  end
end

function operator.addSuggestedAlias(world, message)
  local logical, alias =
    message:match [[If '(.-)' is that one under a new name, give it aliases = { "(.-)" }]]
  for _, item in ipairs(world.estate.items) do
    if item.logical == logical then
      world:say("the operator gives %s the alias %s", logical, alias)
      item.aliases = { alias }
    end
  end
end

-- Notes the ids that automatic names have got.
function operator.learnNames(world)
  for _, item in ipairs(world.estate.items) do
    local records = world.records[item.stack]
    if not (records[item.learnt] and world.azure[item.learnt]) then
      item.learnt = nil
    end
    for id, record in pairs(not item.name and records or {}) do
      local isInPlace = id:match "^.*/" == model.stem(world.estate, item)
      if record.name == item.logical and record.status == "ready" and isInPlace and world.azure[id] then
        item.learnt = id
      end
    end
  end
end

-- Makes the programs possible: what has contents is declared, and so is what a .get would not find.
function operator.completePrograms(world)
  for _, item in ipairs(world.estate.items) do
    local isMissing = item.form == "read" and not world.azure[model.id(world.estate, item)]
    if isMissing or item.form == "absent" then
      world:say("the operator declares %s again", item.logical)
      item.form = nil
    end
  end
end

local function isFindable(world, stack, id)
  local declaration = model.declarations(world.estate, stack).byId[id]
  return declaration and declaration.item.name and declaration.item.kind ~= "grant"
end

local function isGuarded(record)
  return record.protect or record.retain
end

-- Takes away the safeguards that a program can contradict. What the state protects is forgotten, and then imported
-- again or deleted by hand.
function operator.liftSafeguards(world, stack)
  world:say("the operator lifts the safeguards of %s", stack)
  for _, item in ipairs(world.estate.items) do
    if item.stack == stack then
      item.protect, item.retainOnDelete, item.ignoring = nil, nil, nil
    end
  end

  while true do
    local id = sortedIds(world.records[stack], isGuarded)[1]
    if not id then
      return
    end
    world:forget(stack, id)
    if world.azure[id] and not isFindable(world, stack, id) then
      world:remove(id)
    end
  end
end

-- Azure moves no resource of a deployment stack's to another location.
function operator.keepLocations(world, stack)
  for _, item in ipairs(world.estate.items) do
    local held = item.stack == stack
      and model.holder(world.estate, item)
      and world.azure[model.id(world.estate, item)]
    if held and held.location ~= item.location then
      world:say("the operator leaves %s where it is", item.logical)
      item.location = held.location
    end
  end
end

-- A deployment stack has to detach what something else declares now.
function operator.detachWhatMoves(world, stack)
  local declarations = model.declarations(world.estate, stack)
  local others = model.declarations(world.estate, stack == "blue" and "green" or "blue")
  for _, declaration in ipairs(declarations) do
    for id in pairs(declaration.form == "declared" and world.view.manages[declaration.id] or {}) do
      local heir = declarations.byId[id] or others.byId[id]
      if heir and heir.holder ~= declaration.item then
        world:say("the operator has %s detach", declaration.logical)
        declaration.item.detaches = true
      end
    end
  end
end

-- Notes where each name that must be unique in Azure has been used.
function operator.learnTakenNames(world)
  for id, facts in pairs(world.azure or {}) do
    local name = facts.location and id:match "[^/]*$"
    if name then
      world.namesTaken[name] = world.namesTaken[name] or {}
      world.namesTaken[name][id .. " " .. facts.location] = true
    end
  end
end

-- What has moved under such a name may find it taken, by what it was or by a deleted vault.
function operator.avoidTakenNames(world, stack)
  for _, item in ipairs(world.estate.items) do
    local isGlobal = item.stack == stack and kinds[item.kind].global and item.form ~= "read"
    for place in pairs(isGlobal and world.namesTaken[item.name] or {}) do
      if place ~= model.id(world.estate, item) .. " " .. item.location then
        world:say("the operator finds a free name for %s", item.logical)
        item.name = item.name .. "x"
        break
      end
    end
  end
end

-- Takes the locks out of the programs, and deletes by hand those that the stack cannot lift by itself.
function operator.dropLocks(world, stack)
  for index = #world.estate.items, 1, -1 do
    if world.estate.items[index].kind == "lock" then
      world:say("the operator drops %s", table.remove(world.estate.items, index).logical)
    end
  end
  for id in pairs(world.azure) do
    if model.lockedBy(id) and not world.records[stack][id] then
      world:say("the operator deletes the lock %s by hand", id:match "[^/]*$")
      world:remove(id)
    end
  end
end

return operator
