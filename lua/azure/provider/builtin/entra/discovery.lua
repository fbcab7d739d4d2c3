-- Finds existing objects for an import, and words each as the arguments that would declare it. An application brings
-- its service principal and federated credentials, and a service principal what it has been granted.
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local kinds = require "azure.provider.builtin.entra.kinds"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"
local schema = require "azure.provider.builtin.entra.schema"

local discovery = {}

local MOST_NAME_BYTES = 60

---An object of the directory itself may also be named by its object id, and an application by its appId.
local function find(kind, id, context)
  local key = names.keyOf(kind, id)
  local text = key[kind.keys[1]]
  ---@type table?
  local found = kind.deletedAs and schema.isGuid(text) and graph.object(context, kind.collection, text)
    or kind.find(key, context)
  if not found and kind == kinds.Application and schema.isGuid(text) then
    found = graph.get(context, ("applications(appId=%s)"):format(graph.literal(text)))
  end

  found = graph.plain(found)
  for name, value in pairs(found and not kind.deletedAs and key or {}) do
    found[name] = found[name] or value
  end
  return found
end

---Adds the members and owners, unless a rule or another directory chooses the members.
local function addRelations(discovered, kind, object, context)
  for relation in pairs(kind.relations) do
    local isChosen = relation == "members" and (objects.isDynamic(object) or object.onPremisesSyncEnabled)
    local ids = not isChosen and graph.related(context, kind.collection, object.id, relation) or {}
    discovered.args[relation] = ids[1] and ids
  end
  for _, member in ipairs(discovered.args.members or {}) do
    discovered.members[names.join(kinds.GroupMember.collection, object.id, member)] =
      { list = "members", item = member }
  end
end

local function nameOf(kind, object)
  local label = object.displayName or object.name or object.resourceDisplayName or ""
  local words = label:gsub("[^%w._]+", "-"):sub(1, MOST_NAME_BYTES):match "^%-*(.-)%-*$"
  local class = kind.type:match "%a+$":gsub("^.", string.lower)
  return words == "" and class or kind.automatic and words or words .. "-" .. class
end

---@param kind azure.EntraKind
---@return azure.Discovered
local function describe(kind, object, context)
  local isNameless = kind.automatic and not object[kind.automatic]
  ---@type azure.Discovered
  local discovered = {
    type = kind.type,
    id = names.idOfFound(kind, object),
    name = nameOf(kind, object),
    args = schema.writable(object, kind.fields, kind.derived),
    placing = kind.keys,
    import = isNameless and object.id or nil,
    handles = {},
    members = {},
    notes = { isNameless and "It has no uniqueName, so the first `up` gives it one, for good." or nil },
  }
  addRelations(discovered, kind, object, context)

  for _, name in ipairs(kind.handles or {}) do
    discovered.handles[name] = object[name]
  end
  if (object.passwordCredentials or {})[1] or (object.keyCredentials or {})[1] then
    table.insert(
      discovered.notes,
      "Its passwords and certificates cannot be read. They stay, as other people's do."
    )
  end
  return discovered
end

---What a service principal may do without a user's own consent.
---@return azure.EntraObject[]
local function grantsOf(principal, context)
  local grants, own = {}, "servicePrincipals/" .. core.content.escape(principal.id)
  for _, object in ipairs(graph.list(context, own .. "/appRoleAssignments") or {}) do
    grants[#grants + 1] = { kind = kinds.AppRoleAssignment, object = graph.plain(object) }
  end
  for _, object in ipairs(kinds.PermissionGrant.within(principal.id, context) or {}) do
    grants[#grants + 1] = object.consentType == "AllPrincipals"
        and { kind = kinds.PermissionGrant, object = graph.plain(object) }
      or nil
  end
  return grants
end

---@param kind azure.EntraKind
---@param id string
---@param context azure.ProviderContext
---@return azure.Discovered[]?
function discovery.discover(kind, id, context)
  if kind.isPassword then
    error(core.failure { kind = "validation", message = "nobody can read a password that exists" }, 0)
  end

  local object = find(kind, id, context)
  local all, discovered = { object and { kind = kind, object = object } }, {}
  for index, each in ipairs(all) do -- the list grows meanwhile
    discovered[index] = describe(each.kind, each.object, context)
    local listMore = each.kind == kinds.ServicePrincipal and grantsOf or each.kind.children
    local more = listMore and not context.takesOne and listMore(each.object, context) or {}
    table.move(more, 1, #more, #all + 1, all)
  end
  return discovered[1] and discovered
end

return discovery
