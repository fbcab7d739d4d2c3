-- What an application, a service principal or a group holds that is drift, and stops its delete: members, owners,
-- credentials and a service principal that the stack does not have. A delete is also stopped by what the stack has
-- retained or forgotten in it, and by a lookup that reads it. What could be a resource of its own is named by the id
-- that it would have as one, so the engine can tell whether it is the stack's.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local kinds = require "azure.provider.builtin.entra.kinds"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"
local options = require "azure.program.options"
local passwords = require "azure.provider.builtin.entra.passwords"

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

---Adds the ids of the members, owners and certificates that the object's own declaration does not list.
local function addUnlisted(ids, kind, found, context)
  local lists = { keyCredentials = found.keyCredentials }
  for relation in pairs(kind.relations) do
    local isByRule = relation == "members" and objects.isDynamic(found)
    lists[relation] = not isByRule and graph.related(context, kind.collection, found.id, relation) or nil
  end

  for name, items in pairs(lists) do
    local own = changes.ownItems(context, name, items)
    if name == "owners" then
      own[objects.creatorOf(context)] = true -- Graph makes it one unasked
    end
    for _, item in ipairs(items) do
      local identity = changes.identityOf(item)
      local collection = name == "members" and kinds.GroupMember.collection or name
      ids[names.join(collection, found.id, identity)] = not own[identity] or nil
    end
  end
end

local function addHeld(ids, kind, found, context)
  for _, password in ipairs(found.passwordCredentials or {}) do
    local name = passwords.tagOf(password) or password.keyId
    ids[names.join(kinds.ApplicationPassword.collection, found.id, name)] = true
  end
  for _, held in ipairs(kind.children and kind.children(found, context) or {}) do
    ids[names.id(held.kind, held.object)] = true
  end
end

---@param kind azure.EntraKind
---@param id string
---@param recorded? table
---@param context azure.ProviderContext
---@return { ids: string[] }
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

  local ids = {}
  for _, released in ipairs(context.released or {}) do
    ids[released] = exists(released, context) and true or nil
  end
  local found = objects.read(kind, id, recorded, objects.undeclared(context))
  if found then
    addUnlisted(ids, kind, found, context)
    addHeld(ids, kind, found, context)
  end
  return { ids = core.array(options.sortedKeys(ids)) }
end

return contents
