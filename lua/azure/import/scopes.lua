-- Finds what lies in a group, a subscription or a management group, and what a query names.
local Reader = require "azure.import.reader"
local core = require "azure.core"
local schema = require "azure.import.schema"

local GROUP = "Microsoft.Resources/resourceGroups"
local MANAGEMENT_GROUP = "Microsoft.Management/managementGroups"
local ROLE = "Microsoft.Authorization/roleDefinitions"

-- No list of resources has these. For each kind of scope where one is sought: the filter of its list, or true.
-- A list with no filter also has those of all that lies in the scope.
local GOVERNANCE = {
  { "locks", group = true, subscription = true },
  { "roleAssignments", group = true, subscription = true, management = "atScope()" },
  { "roleDefinitions", subscription = "type eq 'CustomRole'", management = "type eq 'CustomRole'" },
  { "policyDefinitions", subscription = "atExactScope()", management = "atExactScope()" },
  { "policySetDefinitions", subscription = "atExactScope()", management = "atExactScope()" },
  { "policyAssignments", group = true, subscription = true, management = "atScope()" },
  { "policyExemptions", group = true, subscription = true, management = "atScope()" },
}

local scopes = {}

---Azure gives a role an id in the scope that was asked, or in none. Its own scope is the first that it is assignable at.
---@return string? # nil for a role of Azure's or of another scope
local function roleIdIn(scope, role)
  local properties = type(role.properties) == "table" and role.properties or {}
  local home = type(properties.assignableScopes) == "table" and properties.assignableScopes[1] or ""
  if properties.type == "BuiltInRole" or not (core.parseId(home) and core.idWithin(home, scope)) then
    return nil
  end
  return core.idWithin(role.id, scope) and role.id
    or ("%s/providers/%s/%s"):format(scope, ROLE, role.id:match "[^/]*$")
end

---Starts the scope's lists of locks, roles and policies. What this gives waits for them, and adds the scope's own to
---`found`: Azure also lists those that it inherits.
---@param survey azure.import.Survey
---@param scope string
---@param kind "group"|"subscription"|"management"
---@return fun(found: azure.import.Found[])
local function startGovernance(survey, scope, kind)
  local lists = {}
  for _, row in ipairs(GOVERNANCE) do
    if row[kind] then
      local described = assert(survey.reader:type("Microsoft.Authorization/" .. row[1]))
      local filter = row[kind] ~= true and row[kind] or nil
      local wait = survey.reader:list(scope .. "/providers/" .. described.name, described.apiVersion, filter)
      lists[#lists + 1] = { wait = wait, isRoles = described.name == ROLE }
    end
  end

  return function(found)
    for _, list in ipairs(lists) do
      for _, item in ipairs(survey:await(list.wait)) do
        local id = core.parseId(item.id) and item.id
        id = id and list.isRoles and roleIdIn(scope, item) or not list.isRoles and id
        found[#found + 1] = id and core.idWithin(id, scope) and { id = id, listed = item } or nil
      end
    end
  end
end

---@param survey azure.import.Survey
---@param scope string
---@param kind "group"|"subscription"
---@return fun(found: azure.import.Found[])
local function startContents(survey, scope, kind)
  local resources = survey.reader:list(scope .. "/resources", Reader.RESOURCES_VERSION)
  local addGovernance = startGovernance(survey, scope, kind)
  return function(found)
    for _, item in ipairs(survey:await(resources)) do
      found[#found + 1] = { id = item.id }
    end
    addGovernance(found)
  end
end

---@param survey azure.import.Survey
---@param id string
---@return fun(found: azure.import.Found[])
function scopes.startGroup(survey, id)
  return startContents(survey, id, "group")
end

---A group that a service manages, such as that of a cluster's nodes, is left out with all that it holds.
---@param survey azure.import.Survey
---@param id string
---@param found azure.import.Found[]
---@return true?
---@return azure.Error? err
function scopes.addSubscription(survey, id, found)
  local groups, err =
    survey.reader:list(id .. "/resourceGroups", assert(survey.reader:type(GROUP)).apiVersion)()
  if not groups then
    return nil, err
  end

  local contents, managed = {}, {}
  startContents(survey, id, "subscription")(contents)
  for _, group in ipairs(groups) do
    if type(group.managedBy) == "string" and group.managedBy ~= "" and not survey.seen[group.id:lower()] then
      managed[group.id:lower()] = true
      survey:skip(group.id, ("%s manages it and what it holds"):format(group.managedBy))
    else
      found[#found + 1] = { id = group.id, listed = group }
    end
  end
  for _, one in ipairs(contents) do
    found[#found + 1] = not managed[core.idGroup(one.id:lower())] and one or nil
  end
  survey:skip(id, "its own settings, budgets, diagnostic settings and deployment stacks are not looked for")
  return true
end

---The management groups that the sign-in sees, by the lower-case id of their parent. Only a GET tells the parent.
---@param survey azure.import.Survey
---@return table<string, azure.import.Resource[]>
local function readHierarchy(survey)
  local reader, waiters, byParent = survey.reader, {}, {}
  local version = assert(reader:type(MANAGEMENT_GROUP)).apiVersion
  for _, item in ipairs(survey:await(reader:list("/providers/" .. MANAGEMENT_GROUP, version))) do
    local address = core.parseId(item.id)
    waiters[#waiters + 1] = address and reader:start(item.id, address)
  end

  for _, wait in ipairs(waiters) do
    local group = survey:await(wait)
    local holder = schema.holderOf(group.answer, "properties.details.parent.id")
    if type(holder.id) == "string" then
      byParent[holder.id:lower()] = byParent[holder.id:lower()] or {}
      table.insert(byParent[holder.id:lower()], group)
    end
  end
  return byParent
end

---These management groups and all below them, with their roles and policies.
---@param survey azure.import.Survey
---@param named azure.import.Resource[]
---@param found azure.import.Found[]
function scopes.addManagementGroups(survey, named, found)
  local byParent, groups, adders = readHierarchy(survey), table.move(named, 1, #named, 1, {}), {}
  for index, group in ipairs(groups) do -- the list grows meanwhile
    adders[index], found[#found + 1] = startGovernance(survey, group.id, "management"), { id = group.id }
    for _, child in ipairs(byParent[group.id:lower()] or {}) do
      groups[#groups + 1] = survey:hold(child) and child or nil
    end
  end
  for _, add in ipairs(adders) do
    add(found)
  end
end

---@param survey azure.import.Survey
---@param query string
---@param found azure.import.Found[]
---@return true?
---@return azure.Error? err
function scopes.addQuery(survey, query, found)
  local rows, err = survey.reader.client:queryAll(query):wait()
  if not rows then
    return nil, err
  end

  for _, row in ipairs(rows) do
    local address = type(row) == "table" and core.parseId(row.id)
    if not address then
      return nil,
        core.failure {
          kind = "validation",
          message = "each row of the query needs a column `id` with an ARM id",
        }
    elseif address.subscriptionId and not address.scope then
      survey:skip(row.id, "a subscription is imported only if it is named by its id")
    else
      found[#found + 1] = { id = row.id }
    end
  end
  return true
end

return scopes
