-- The kinds of object in Entra ID: what each takes, what it is known by, and where Microsoft Graph keeps it.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local names = require "azure.provider.builtin.entra.names"
local passwords = require "azure.provider.builtin.entra.passwords"
local schema = require "azure.provider.builtin.entra.schema"

---@class azure.EntraKind
---@field type string
---@field collection string # in its id; for one with `deletedAs`, also Graph's
---@field fields table<string, string> # as in types.lua
---@field keys string[] # the arguments that it is known by
---@field automatic? string # the key that may be left out
---@field container? string # the key that goes into the URL, and not the body
---@field handles? string[] # the outputs by which other objects name it
---@field heldBy? string[] # the keys that name the objects whose delete takes it along
---@field permission string
---@field readPermission? string # for a lookup, which only an object of the directory itself has
---@field deletedAs? string # its type among the deleted items; only an object of the directory itself has one
---@field relations table<string, true> # lists of ids that have an address of their own
---@field shared table<string, true> # lists in which others may have items
---@field derived? table<string, true> # fields that an import leaves out: Graph fills them in, or withholds a part
---@field stable? string[] # outputs, besides its keys, that no update changes
---@field find fun(key: table, context: azure.ProviderContext): table?
---@field path fun(key: table, found?: table): string
---@field insertion? fun(key: table, body: table, context: azure.ProviderContext): string, table # what to POST
---@field children? fun(found: table, context: azure.ProviderContext): azure.EntraObject[] # those that stop its delete
---@field within? fun(id: string, context: azure.ProviderContext): table[]? # all whose first key is that object id
---@field prepare? fun(inputs: table, name: string)
---@field deletesFirst? boolean # Graph would refuse its successor while it exists
---@field grantsAccess? boolean
---@field isPassword? boolean

---@class azure.EntraObject
---@field kind azure.EntraKind
---@field object table # as Graph shows it, with all of its keys

local escape = core.content.escape

local APPLICATIONS = "Application.ReadWrite.OwnedBy (for what the caller owns) or Application.ReadWrite.All"

local function setOf(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

local DERIVED = "disabledByMicrosoftStatus keyCredentials tokenEncryptionKeyId verifiedPublisher "

local function same(a, b)
  return (a ~= core.null and a or ""):lower() == (b or ""):lower()
end

---The item of a list that agrees with the key in the fields named.
local function among(items, key, ...)
  for _, item in ipairs(items or {}) do
    local agrees = true
    for _, name in ipairs { ... } do
      agrees = agrees and same(item[name], key[name])
    end
    if agrees then
      return item
    end
  end
end

---A kind whose objects lie in the list that `listOf` gives for a key.
local function listed(listOf, kind)
  function kind.path(key, found)
    return listOf(key) .. "/" .. escape(found.id)
  end
  function kind.insertion(key, body)
    return listOf(key), body
  end
  return kind
end

local function directoryObject(kind)
  local name = kind.keys[1]
  function kind.find(key, context)
    return graph.get(context, ("%s(%s=%s)"):format(kind.collection, name, graph.literal(key[name])))
  end
  function kind.prepare(inputs)
    changes.nameCertificates(inputs)
  end
  return listed(function()
    return kind.collection
  end, kind)
end

local kinds = {}

kinds.Application = directoryObject {
  collection = "applications",
  deletedAs = "microsoft.graph.application",
  fields = schema.fields("applications", { owners = "guid[]", passwordCredentials = false, logo = false }),
  keys = { "uniqueName" },
  automatic = "uniqueName",
  permission = APPLICATIONS,
  readPermission = "Application.Read.All",
  relations = { owners = true },
  shared = { owners = true, keyCredentials = true, tags = true },
  derived = setOf(DERIVED .. "redirectUriSettings"),
  stable = { "appId" },
  handles = { "id", "appId" },
}

kinds.Group = directoryObject {
  collection = "groups",
  deletedAs = "microsoft.graph.group",
  fields = schema.fields("groups", { members = "guid[]", owners = "guid[]" }),
  keys = { "uniqueName" },
  automatic = "uniqueName",
  permission = "Group.ReadWrite.All (and RoleManagement.ReadWrite.Directory if it is assignable to roles)",
  readPermission = "Group.Read.All",
  relations = { members = true, owners = true },
  shared = { members = true, owners = true },
  derived = setOf "serviceProvisioningErrors",
  stable = { "securityIdentifier" },
  handles = { "id" },
}

kinds.ServicePrincipal = directoryObject {
  collection = "servicePrincipals",
  deletedAs = "microsoft.graph.servicePrincipal",
  fields = schema.fields(
    "servicePrincipals",
    { appId = "guid!", owners = "guid[]", passwordCredentials = false }
  ),
  keys = { "appId" },
  handles = { "id" },
  heldBy = { "appId" },
  permission = APPLICATIONS,
  readPermission = "Application.Read.All",
  relations = { owners = true },
  shared = { owners = true, keyCredentials = true, tags = true, servicePrincipalNames = true },
  derived = setOf(
    DERIVED
      .. "addIns appDescription appDisplayName appOwnerOrganizationId appRoles displayName homepage info "
      .. "logoutUrl oauth2PermissionScopes replyUrls servicePrincipalNames servicePrincipalType"
  ),
  stable = { "appOwnerOrganizationId" },
}

local function applicationOf(key)
  return "applications/" .. escape(key.applicationId)
end

local function credentialsOf(key)
  return applicationOf(key) .. "/federatedIdentityCredentials"
end

local function credentialsIn(applicationId, context)
  return graph.list(context, credentialsOf { applicationId = applicationId })
end

kinds.FederatedIdentityCredential = listed(credentialsOf, {
  collection = "federatedIdentityCredentials",
  fields = schema.fields("federatedIdentityCredentials", { applicationId = "guid!" }),
  keys = { "applicationId", "name" },
  heldBy = { "applicationId" },
  automatic = "name",
  container = "applicationId",
  permission = APPLICATIONS,
  deletesFirst = true,
  within = credentialsIn,
  find = function(key, context)
    return among(credentialsIn(key.applicationId, context), key, "name")
  end,
})

function kinds.Application.children(found, context)
  local children, principal = {}, kinds.ServicePrincipal.find(found, context)
  children[1] = principal and { kind = kinds.ServicePrincipal, object = graph.plain(principal) }
  for _, credential in ipairs(credentialsIn(found.id, context) or {}) do
    local object = graph.plain(credential)
    object.applicationId = found.id
    children[#children + 1] = { kind = kinds.FederatedIdentityCredential, object = object }
  end
  return children
end

local function assignmentsOf(key)
  return ("servicePrincipals/%s/appRoleAssignedTo"):format(escape(key.resourceId))
end

local function assignmentsIn(resourceId, context)
  return graph.list(context, assignmentsOf { resourceId = resourceId } .. "?$top=999")
end

kinds.AppRoleAssignment = listed(assignmentsOf, {
  collection = "appRoleAssignedTo",
  fields = schema.fields("appRoleAssignedTo", { resourceDisplayName = "string=" }),
  keys = { "resourceId", "principalId", "appRoleId" },
  heldBy = { "resourceId", "principalId" },
  permission = "AppRoleAssignment.ReadWrite.All, with Application.Read.All",
  within = assignmentsIn,
  find = function(key, context)
    return among(assignmentsIn(key.resourceId, context), key, "principalId", "appRoleId")
  end,
})

local function grants()
  return "oauth2PermissionGrants"
end

local function grantsOf(clientId, context)
  return graph.list(context, grants() .. "?$filter=clientId%20eq%20" .. graph.literal(clientId))
end

kinds.PermissionGrant = listed(grants, {
  collection = grants(),
  fields = schema.fields(grants(), { clientId = "guid!", resourceId = "guid!", principalId = "guid" }),
  keys = { "clientId", "resourceId", "consentType", "principalId" },
  heldBy = { "clientId", "resourceId" },
  permission = "DelegatedPermissionGrant.ReadWrite.All",
  within = grantsOf,
  find = function(key, context)
    return among(grantsOf(key.clientId, context), key, "resourceId", "consentType", "principalId")
  end,
})

kinds.GroupMember = {
  collection = "groupMembers",
  fields = { groupId = "guid!", memberId = "guid!" },
  keys = { "groupId", "memberId" },
  heldBy = { "groupId", "memberId" },
  permission = "GroupMember.ReadWrite.All (and Application.ReadWrite.All to add a service principal)",
  grantsAccess = true,
  within = function(groupId, context)
    local members = graph.object(context, "groups", groupId) and {}
    for index, id in ipairs(members and graph.related(context, "groups", groupId, "members") or {}) do
      members[index] = { id = id, memberId = id }
    end
    return members
  end,
  find = function(key, context)
    for _, id in ipairs(graph.related(context, "groups", escape(key.groupId), "members")) do
      if same(id, key.memberId) then
        return { id = id }
      end
    end
  end,
  -- Without "/$ref", a DELETE would delete the member itself.
  path = function(key)
    return ("groups/%s/members/%s/$ref"):format(escape(key.groupId), escape(key.memberId))
  end,
  insertion = function(key, _, context)
    local member = graph.url(context.client, "directoryObjects/" .. escape(key.memberId))
    return ("groups/%s/members/$ref"):format(escape(key.groupId)), { ["@odata.id"] = member }
  end,
}

kinds.ApplicationPassword = {
  collection = "passwordCredentials",
  fields = schema.fields(
    "PasswordCredential",
    { applicationId = "guid!", version = "any", keyId = "guid=", tag = "string=" }
  ),
  keys = { "applicationId", "tag" },
  heldBy = { "applicationId" },
  permission = APPLICATIONS,
  isPassword = true,
  find = passwords.find,
  path = applicationOf,
  prepare = function(inputs, name)
    local stack = names.digest(name)
    local function tagOf(version)
      return core.templateCall("uniqueString", stack, tostring(version))
    end
    local version = inputs.version or 1
    inputs.tag = type(version) == "userdata" and core.all({ version })[1]:apply(tagOf) or tagOf(version)
  end,
}

for name, kind in pairs(kinds) do
  kind.type, kind.relations, kind.shared = "entra." .. name, kind.relations or {}, kind.shared or {}
end

---@type table<string, azure.EntraKind>
return kinds
