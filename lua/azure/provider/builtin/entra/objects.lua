-- Reading, creating, updating and deleting an object of any kind. What always holds:
-- - An object is found by the object id that the state has, or else by its own key; never by its display name.
-- - A write ends only once a read has shown it, and a read that contradicts a recent write is asked again.
-- - An object that turns out to be there already becomes ours only if a write of ours may have made it.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local deleted = require "azure.provider.builtin.entra.deleted"
local graph = require "azure.provider.builtin.entra.graph"
local lag = require "azure.provider.builtin.entra.lag"
local names = require "azure.provider.builtin.entra.names"

local objects = {}

---The output that says when and in which tenant the object was last written, and who made it. A stored format.
local WRITTEN = "@written"

local function refuse(format, ...)
  error(core.failure { kind = "conflict", message = format:format(...) }, 0)
end

local function tenantOf(context)
  return (context.client:identity() or {}).tenantId
end

local function callerOf(context)
  return ((context.client:identity() or {}).objectId or ""):lower()
end

---The object id of the sign-in that made the object. Until the state has that, it is taken to be the present one.
---@param context azure.ProviderContext
---@return string
function objects.creatorOf(context)
  local written = (context.recorded or {})[WRITTEN] or {}
  return written.creatorId or callerOf(context)
end

---A context in which nothing counts as declared, so that a read asks for no members or owners.
---@param context azure.ProviderContext
---@return azure.ProviderContext
function objects.undeclared(context)
  return setmetatable({ applied = {}, attempted = {} }, { __index = context })
end

---@param group table
---@return boolean # whether a rule chooses its members
function objects.isDynamic(group)
  for _, groupType in ipairs(group.groupTypes or {}) do
    if groupType:lower() == "dynamicmembership" then
      return true
    end
  end
  return false
end

---@param outputs table
---@param context azure.ProviderContext
---@return table
function objects.stamped(outputs, context)
  outputs[WRITTEN] =
    { time = os.time(), tenantId = tenantOf(context), creatorId = objects.creatorOf(context) }
  lag.noteNew(context, outputs)
  return outputs
end

---`wanted` names the relations to read as well.
local function look(kind, key, objectId, wanted, context)
  local found
  if objectId and kind.deletedAs then
    found = graph.object(context, kind.collection, objectId)
  else
    found = kind.find(key, context)
  end
  if not found then
    return nil
  end

  found = deleted.noteMark(graph.plain(found))
  for relation in pairs(kind.relations) do
    found[relation] = wanted[relation] and graph.related(context, kind.collection, found.id, relation) or nil
  end
  for name, value in pairs(kind.deletedAs and {} or key) do
    found[name] = found[name] or value
  end
  return found
end

---"Not found" from another tenant must not be taken for gone.
local function checkTenant(written, context)
  local tenant = written and written.tenantId and tenantOf(context)
  if tenant and tenant:lower() ~= written.tenantId:lower() then
    refuse("it is in the tenant %s, and the client is signed in to %s", written.tenantId, tenant)
  end
end

---@param kind azure.EntraKind
---@param id string
---@param recorded? table
---@param context azure.ProviderContext
---@return table?
function objects.read(kind, id, recorded, context)
  if (context.cache.foreignInGraph or {})[id] then
    return nil
  end

  recorded = recorded or {}
  local key, written = names.keyOf(kind, id), recorded[WRITTEN]
  local longest = lag.seconds(context, lag.DOUBT) + 1
  local doubt = math.min((written and written.time or context.since or 0) + 1 + longest - os.time(), longest)
  local objectId, wanted = recorded.id or context.importId, {}
  for relation in pairs(kind.relations) do
    wanted[relation] = context.importing
      or (context.applied or recorded)[relation]
      or next(changes.ownItems(context, relation))
  end
  local found = lag.read(context, doubt, function()
    return look(kind, key, objectId, wanted, context)
  end, function(seen)
    return seen and (not recorded.id or changes.isAsRecorded(kind, seen, recorded, context.applied or {}))
  end)

  if not found then
    return checkTenant(written, context)
  elseif key.uniqueName and (found.uniqueName or key.uniqueName):lower() ~= key.uniqueName:lower() then
    refuse("the object %s has the uniqueName '%s', which cannot change", found.id, found.uniqueName)
  elseif doubt > 0 then
    lag.noteNew(context, found)
  end

  if kind.relations.members then
    changes.membersOf(context, kind.path(key, found), (context.applied or {}).members)
  elseif key.memberId and context.importing then
    changes.membersOf(context, "groups/" .. key.groupId).imported[key.memberId:lower()] = true
  end
  found[WRITTEN] = written
  return found
end

---@param kind azure.EntraKind
---@param id string
---@param inputs table
---@param found table
---@param context azure.ProviderContext
---@return table
function objects.update(kind, id, inputs, found, context)
  context = deleted.owningMark(found, context)
  local key = names.keyOf(kind, id)
  local path, patch = kind.path(key, found), changes.patch(kind, inputs, found, context)
  local disabling = changes.disabling(patch, found)
  if disabling then
    lag.insist(context, "PATCH", path, disabling)
  end
  if next(patch) then
    lag.insist(context, "PATCH", path, patch)
  end

  local checks = {}
  if kind.relations.members then
    changes.membersOf(context, path, inputs.members or {})
  end
  for relation in pairs(kind.relations) do
    if inputs[relation] or next(changes.ownItems(context, relation)) then
      local live = found[relation] or graph.related(context, kind.collection, found.id, relation)
      checks[relation] = changes.relate(context, path, relation, inputs[relation], live)
    end
  end

  -- Graph may store a value in another form than it was sent, so any change to it counts.
  for name, value in pairs(patch) do
    checks[name] = function(live)
      local hasChanged = not (core.covers(live, found[name]) and core.covers(found[name], live))
      return core.covers(live, value) or not disabling and hasChanged
    end
  end
  if not next(checks) then
    return objects.stamped(found, context)
  end

  local after = lag.read(context, lag.seconds(context, lag.UNKNOWN), function()
    return look(kind, key, found.id, checks, context)
  end, function(seen)
    for name, check in pairs(seen and checks or {}) do
      if not check(seen[name]) then
        return false
      end
    end
    return seen
  end)
  return objects.stamped(after or error(lag.undecided "Microsoft Graph no longer shows it", 0), context)
end

---@param kind azure.EntraKind
---@param id string
---@param recorded? table
---@param context azure.ProviderContext
---@return table? # the deleted object that a create would restore
function objects.recoverable(kind, id, recorded, context)
  local object, isOurs = deleted.find(kind, names.keyOf(kind, id), recorded, context)
  if object and not isOurs then
    refuse(
      "the deleted object %s still has the uniqueName '%s', and this stack did not delete it. Restore and "
        .. "import it, delete it permanently, or choose another uniqueName",
      object.id,
      object.uniqueName
    )
  end
  return object
end

---Waits until Graph shows what a write has made, or may have.
---@param kind azure.EntraKind
---@param key table
---@param objectId? string
---@param context azure.ProviderContext
---@param cause? azure.Error
---@param test? fun(found: table): any
---@return table
function objects.await(kind, key, objectId, context, cause, test)
  local function isThere(seen)
    return seen and (not test or test(seen))
  end
  local ran, found = pcall(lag.read, context, lag.seconds(context, lag.NEW), function()
    return look(kind, key, objectId, {}, context)
  end, isThere)
  if not ran or not isThere(found) then
    error(lag.undecided(not ran and found or cause or "Microsoft Graph does not show it yet"), 0)
  end
  ---@cast found table
  lag.noteNew(context, found)
  return found
end

local function refuseDuplicate(kind, id, err, context)
  context.cache.foreignInGraph = context.cache.foreignInGraph or {}
  context.cache.foreignInGraph[id] = true
  if objects.recoverable(kind, id, context.recorded, context) then
    refuse "it was deleted, and the plan did not show that it would be restored; run again"
  end
  refuse("%s. That one is not in this stack's state; to take it over, use the option import", err.message)
end

local function insert(kind, id, inputs, context)
  local key, body = names.keyOf(kind, id), core.object {}
  for name, value in pairs(inputs) do
    if not kind.relations[name] and name ~= kind.container then
      body[name] = value
    end
  end
  -- Without an owner, a group that was made with the permission Group.Create could not be changed.
  if kind.collection == "groups" and (inputs.owners or {})[1] then
    body["owners@odata.bind"] = changes.references(context, inputs.owners, 1)
  end

  local made, err, wasRepeated = lag.post(context, kind.insertion(key, body, context))
  if err and not lag.isDuplicate(err) then
    error(err, 0)
  elseif err and not wasRepeated and not context.applied then
    refuseDuplicate(kind, id, err, context)
  end

  local found = objects.await(kind, key, type(made) == "table" and made.id or nil, context, err)
  local recordedId = kind.deletedAs and (context.recorded or {}).id
  if err and not wasRepeated and recordedId and recordedId ~= found.id then
    refuseDuplicate(kind, id, err, context)
  end
  return found, not err
end

---@param kind azure.EntraKind
---@param id string
---@param inputs table
---@param context azure.ProviderContext
---@return table
function objects.create(kind, id, inputs, context)
  local old = context.recovers ~= false and objects.recoverable(kind, id, context.recorded, context)
  if old then
    local doubt = deleted.restore(old, context)
    local found = objects.await(kind, names.keyOf(kind, id), old.id, context, doubt)
    return objects.update(kind, id, inputs, found, context)
  elseif context.recovers then
    refuse "the deleted object that the plan would have restored is gone; run again"
  end

  local found, isNew = insert(kind, id, inputs, context)
  local rest = not isNew and inputs or {}
  for relation in pairs(kind.relations) do
    rest[relation] = inputs[relation]
  end
  return objects.update(kind, id, rest, found, objects.undeclared(context))
end

---A restore brings back members and owners, and by then nothing tells that they were the stack's. The sign-in may
---need to stay an owner, and Graph refuses to remove a group's last one.
local function removeOwnRelations(kind, path, found, context)
  for relation in pairs(kind.relations) do
    if next(changes.ownItems(context, relation)) then
      local live, caller = {}, callerOf(context)
      for _, id in ipairs(graph.related(context, kind.collection, found.id, relation)) do
        live[#live + 1] = id:lower() ~= caller and id or nil
      end
      graph.unlessRefused(pcall(changes.relate, context, path, relation, {}, live))
    end
  end
end

---@param kind azure.EntraKind
---@param id string
---@param recorded table
---@param context azure.ProviderContext
---@return true
function objects.delete(kind, id, recorded, context)
  local key, unrelated = names.keyOf(kind, id), objects.undeclared(context)
  local hasMoved = key.memberId
    and changes.membersOf(context, "groups/" .. key.groupId).listed[key.memberId:lower()]
  local found = not hasMoved and objects.read(kind, id, recorded, unrelated)
  if not found then
    return true
  end

  if key.uniqueName then
    removeOwnRelations(kind, kind.path(key, found), found, context)
  end
  deleted.mark(kind, found, context)
  lag.remove(context, "DELETE", kind.path(key, found), nil, function()
    return not objects.read(kind, id, recorded, unrelated)
  end)

  -- The next run would otherwise find it, and take it for someone else's.
  lag.await(context, lag.seconds(context, lag.UNKNOWN), function()
    return not look(kind, key, found.id, {}, context)
  end)
  return true
end

return objects
