-- What an application, a service principal or a group holds that is drift, and stops its delete: members, owners,
-- credentials and a service principal that the stack does not have. A delete is also stopped by what the stack has
-- retained or forgotten in it, and by a lookup that reads it. What could be a resource of its own is named by the id
-- that it would have as one, so the engine can tell whether it is the stack's. A plan also says what
-- an update or a restore leaves in the object.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local deleted = require "azure.provider.builtin.entra.deleted"
local graph = require "azure.provider.builtin.entra.graph"
local kinds = require "azure.provider.builtin.entra.kinds"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"
local options = require "azure.program.options"
local passwords = require "azure.provider.builtin.entra.passwords"
local schema = require "azure.provider.builtin.entra.schema"

local contents = {}

---Notes that the running program reads the object.
---@param found table
---@param running azure.Running
function contents.noteRead(found, running)
  running.entraReads = running.entraReads or {}
  running.entraReads[found.id:lower()] = found
  if type(found.appId) == "string" then
    running.entraReads[found.appId:lower()] = found
  end
end

local function exists(id, context)
  local collection = id:match "([^/]*)/[^/]*$"
  for _, kind in pairs(kinds) do
    if kind.collection == collection then
      return kind.find(names.keyOf(kind, id), setmetatable({ recorded = {} }, { __index = context }))
    end
  end
end

---The object's certificates, members and owners, by the name of their list.
local function listsOf(kind, found, context)
  local lists = { keyCredentials = found.keyCredentials }
  for relation in pairs(kind.relations) do
    local isByRule = relation == "members" and objects.isDynamic(found)
    lists[relation] = not isByRule and graph.related(context, kind.collection, found.id, relation) or nil
  end
  return lists
end

---The items of those lists that the object's own declaration does not have.
---@return { list: string, id: string, path: string }[]
local function unlisted(found, lists, context)
  local entries = core.array {}
  for _, name in ipairs(options.sortedKeys(lists)) do
    local own = changes.ownItems(context, name, lists[name])
    local declared = (context.declared or {})[name]
    for _, item in ipairs(type(declared) == "table" and declared or {}) do
      own[changes.identityOf(item)] = true
    end
    if name == "owners" then
      own[objects.creatorOf(context)] = true -- Graph makes it one unasked
    end

    for _, item in ipairs(type(lists[name]) == "table" and lists[name] or {}) do
      local identity = changes.identityOf(item)
      local id = names.join(name == "members" and kinds.GroupMember.collection or name, found.id, identity)
      local path = ("%s[%s]"):format(name, type(item) == "string" and item or identity)
      entries[#entries + 1] = not own[identity] and { list = name, id = id, path = path } or nil
    end
  end
  return entries
end

---What the program would say to keep it: a declaration of that type, or else arguments of the holder's.
local function keepOf(kind, object)
  return { type = kind.type, args = schema.writable(object, kind.fields, kind.derived) }
end

local function addUnlisted(ids, keeps, kind, found, context)
  local lists = listsOf(kind, found, context)
  for _, entry in ipairs(unlisted(found, lists, context)) do
    ids[entry.id] = true
    if entry.list == "members" then
      keeps[entry.id] = keepOf(kinds.GroupMember, names.keyOf(kinds.GroupMember, entry.id))
    elseif entry.list == "owners" then
      keeps[entry.id] = { args = { owners = lists.owners } }
    end
  end
end

local function addHeld(ids, keeps, kind, found, context)
  for _, password in ipairs(found.passwordCredentials or {}) do
    local name = passwords.tagOf(password) or password.keyId
    ids[names.join(kinds.ApplicationPassword.collection, found.id, name)] = true
  end
  for _, held in ipairs(kind.children and kind.children(found, context) or {}) do
    local id = names.id(held.kind, held.object)
    ids[id], keeps[id] = true, keepOf(held.kind, held.object)
  end
end

---Other people's items in the shared lists, which an update leaves there.
---@param kind azure.EntraKind
---@param found table # as it has just been read
---@param context azure.ProviderContext
---@return { id: string, foreign: table[] }
function contents.foreign(kind, _, found, context)
  local lists = listsOf(kind, found, context)
  lists.tags = found.tags
  return { id = found.id, foreign = unlisted(found, lists, deleted.owningMark(found, context)) }
end

---What a restore brings back, and the program does not declare. What the state knows that it once declared is set
---back. Graph does not show a deleted object's members and owners.
---@param kind azure.EntraKind
---@param id string
---@param recorded? table
---@param context azure.ProviderContext
---@return { id: string, foreign: table[] }? # nil if a create would restore nothing
function contents.recoverable(kind, id, recorded, context)
  local object = graph.plain(objects.recoverable(kind, id, recorded, context))
  if not object then
    return nil
  end

  local lists = { keyCredentials = object.keyCredentials, tags = object.tags }
  local foreign = unlisted(object, lists, deleted.owningMark(deleted.noteMark(object), context))
  for _, password in ipairs(object.passwordCredentials or {}) do
    foreign[#foreign + 1] = { path = ("passwordCredentials[%s]"):format(password.keyId) }
  end

  local paths, bodies = {}, { kind.shared, context.declared, table.unpack(changes.written(context)) }
  changes.addUndeclared(paths, schema.writable(object, kind.fields, kind.derived), bodies, "")
  table.sort(paths)
  for _, path in ipairs(paths) do
    foreign[#foreign + 1] = { path = path }
  end
  return { id = object.id, foreign = foreign }
end

---@param kind azure.EntraKind
---@param id string
---@param recorded? table
---@param context azure.ProviderContext
---@return { ids: string[], keeps: table<string, { type?: string, args: table }> }
function contents.list(kind, id, recorded, context)
  for _, name in ipairs(context.released and kind.handles or {}) do
    local read = (core.running().entraReads or {})[tostring((recorded or {})[name]):lower()]
    if read then
      local message = "its delete would take the object %s ('%s'), which a lookup still reads; to keep it, "
        .. "give this retainOnDelete, or run `azlua state remove %s`"
      message = message:format(read.id, read.displayName, context.name)
      error(core.failure { kind = "conflict", message = message }, 0)
    end
  end

  local ids, keeps = {}, core.object {}
  for _, released in ipairs(context.released or {}) do
    ids[released] = exists(released, context) and true or nil
  end
  local found = objects.read(kind, id, recorded, objects.undeclared(context))
  if found then
    addUnlisted(ids, keeps, kind, found, context)
    addHeld(ids, keeps, kind, found, context)
  end
  return { ids = core.array(options.sortedKeys(ids)), keeps = keeps }
end

return contents
