-- What lies below a directory object: its members and owners, its credentials, and its role assignments.
local bodies = require "azure.emulator.entra.bodies"
local collections = require "azure.emulator.entra.collections"
local core = require "azure.core"
local directory = require "azure.emulator.entra.directory"
local host = require "azure.emulator.host"
local objects = require "azure.emulator.entra.objects"
local odata = require "azure.emulator.entra.odata"
local refuse = require "azure.emulator.refuse"
local value = require "azure.emulator.value"

local BAD = { 400, "Request_BadRequest" }
local MOST_FEDERATED, TWO_YEARS = 20, 2 * 365 * 24 * 60 * 60

local function indexOf(list, test)
  for index, item in ipairs(list) do
    if test(item) then
      return index
    end
  end
end

---Graph v1.0 leaves service principals out of a group's lists, unless they are asked for by type.
local function listRelated(request, entry, relation, cast)
  local found = {}
  for _, other in ipairs(objects.related(request.call, entry, relation)) do
    local typeName = collections[other.collection].type
    local isHidden = typeName == "servicePrincipal"
      and entry.collection == "groups"
      and request.base:find "v1%.0$"
    local isShown = cast == "microsoft.graph." .. typeName or not cast and not isHidden
    local body = objects.typed(other, request.query["$select"])
    found[#found + 1] = isShown and odata.test(request.query["$filter"])(other.body) and body or nil
  end
  return 200, odata.page(request, found)
end

local function serveRelation(request, entry, relation, name, last)
  if request.method == "GET" then
    return listRelated(request, entry, relation, name ~= "$ref" and name or nil)
  end

  entry = objects.forWriting(request.call, entry.body.id)
  if request.method == "POST" and name == "$ref" then
    objects.refer(request.call, entry, relation, request.body["@odata.id"])
  elseif request.method == "DELETE" and last == "$ref" then
    local list = entry.lists[relation] or {}
    table.remove(list, indexOf(list, function(id)
      return id == name:lower()
    end) or objects.refuseMissing(name))
  else
    return nil
  end
  directory.put(request.call, entry.body.id, entry)
  return 204
end

local function serveChildren(request, entry, collection, name)
  local call, method = request.call, request.method
  entry = method == "GET" and entry or objects.forWriting(call, entry.body.id)
  local list = entry.lists[collection] or {}
  local index = name
    and (
      indexOf(list, function(child)
        return child.id == name or child.name == name
      end) or objects.refuseMissing(name)
    )
  if method == "GET" then
    return 200, index and list[index] or odata.page(request, list)
  end

  local child = list[index]
  if method == "POST" and not index then
    child = bodies.new(collection, request.body, call)
    list[#list + 1] = child
  elseif method == "PATCH" and index then
    bodies.change(collection, child, request.body)
  elseif method == "DELETE" and index then
    table.remove(list, index)
  else
    return nil
  end

  for _, other in ipairs(method ~= "DELETE" and list or {}) do
    bodies.refuseTwin(collection, child, other)
  end
  if child.issuer and #list > MOST_FEDERATED then
    refuse(BAD, "An application has at most %d federated identity credentials.", MOST_FEDERATED)
  elseif method == "POST" and child.principalId and directory.latest(tostring(child.principalId)) then
    local principal = objects.require(call, child.principalId)
    child.principalDisplayName, child.resourceDisplayName = principal.body.displayName, entry.body.displayName
    child.principalType = collections[principal.collection].type:gsub("^.", string.upper)
  end

  entry.lists[collection] = list
  directory.put(call, entry.body.id, entry)
  return method == "POST" and 201 or 204, method == "POST" and child or nil
end

local function addPassword(request, entry)
  local call, given = request.call, value.table(request.body, "passwordCredential")
  local text = host.base64(host.unique()):sub(1, 40)
  local password = {
    customKeyIdentifier = core.null,
    displayName = given.displayName or core.null,
    startDateTime = given.startDateTime or value.timestamp(call.now),
    endDateTime = given.endDateTime or value.timestamp(call.now + TWO_YEARS),
    hint = text:sub(1, 3),
    keyId = host.unique(),
    secretText = core.null,
  }
  entry = objects.forWriting(call, entry.body.id)
  table.insert(entry.body.passwordCredentials, password)
  directory.put(call, entry.body.id, entry)

  local answer = odata.select(password)
  answer.secretText = text
  return 200, answer
end

local function removePassword(request, entry)
  entry = objects.forWriting(request.call, entry.body.id)
  local list, keyId = entry.body.passwordCredentials, request.body.keyId
  table.remove(list, indexOf(list, function(password)
    return password.keyId == keyId
  end) or refuse({ 400, "InvalidKeyId" }, "No password credential found with keyId as %s", tostring(keyId)))
  directory.put(request.call, entry.body.id, entry)
  return 204
end

local function listMemberships(request, entry)
  local groups = directory.select(request.call, function(group)
    return not directory.isDeleted(group)
      and indexOf(group.lists.members or {}, function(id)
        return id == entry.body.id
      end)
  end)
  return 200, odata.page(request, groups, objects.typed)
end

local function listAssignments(request, entry)
  local found = {}
  local resources = directory.select(request.call, function(other)
    return not directory.isDeleted(other) and other.lists.appRoleAssignedTo
  end)
  for _, resource in ipairs(resources) do
    for _, assignment in ipairs(resource.lists.appRoleAssignedTo) do
      found[#found + 1] = assignment.principalId:lower() == entry.body.id and assignment or nil
    end
  end
  return 200, odata.page(request, found)
end

local CHILDREN = { federatedIdentityCredentials = "applications", appRoleAssignedTo = "servicePrincipals" }

---@param request azure.emulator.GraphRequest
---@param entry azure.emulator.Entry
---@param part string
---@param ... string # the segments after it
---@return integer?, table?
return function(request, entry, part, ...)
  local changesPasswords = request.method == "POST" and entry.body.passwordCredentials
  if part == "owners" or part == "members" and entry.collection == "groups" then
    return serveRelation(request, entry, part, ...)
  elseif CHILDREN[part] == entry.collection then
    return serveChildren(request, entry, part, ...)
  elseif part == "memberOf" and request.method == "GET" then
    return listMemberships(request, entry)
  elseif part == "appRoleAssignments" and request.method == "GET" and not ... then
    return listAssignments(request, entry)
  elseif part == "addPassword" and changesPasswords then
    return addPassword(request, entry)
  elseif part == "removePassword" and changesPasswords then
    return removePassword(request, entry)
  end
end
