-- Saves what Azure has assigned at some scopes, for azure.policy.load: a file for each, which is one list in the
-- shapes of Azure's API. Requests of one kind go side by side.
local azure = require "azure"
local core = require "azure.core"
local options = require "azure.program.options"

local AUTHORIZATION = "/providers/Microsoft.Authorization/"
local POLICY_VERSION, EXEMPTION_VERSION = "2023-04-01", "2022-07-01-preview"
local PROVIDER_VERSION, SUBSCRIPTION_VERSION = "2021-04-01", "2022-12-01"
local ANCESTORS = "resourcecontainers | where type =~ 'microsoft.resources/subscriptions'"

---@param operation azure.Operation
---@return any # nil if there is no such thing. Any other failure is raised
local function await(operation)
  local answer, err = operation:wait()
  if answer == nil and err and err.status ~= 404 then
    error(err, 0)
  end
  return answer
end

---@param value any
---@return table
local function tableOf(value)
  return type(value) == "table" and value or {}
end

---@param version any # such as "1.2.0-preview"
---@return integer[]
local function numbersOf(version)
  local numbers = {}
  for digits in (type(version) == "string" and version:match "^[%d.]*" or ""):gmatch "%d+" do
    numbers[#numbers + 1] = tonumber(digits)
  end
  return numbers
end

---@param version any
---@param wanted any # such as "1.*.*"; anything but a text takes every version
---@return boolean
local function suits(version, wanted)
  local numbers = numbersOf(version)
  for index, number in ipairs(numbersOf(wanted)) do
    if numbers[index] and numbers[index] ~= number then
      return false
    end
  end
  return true
end

---@param definition table
---@param wanted any
---@return string? # the id of the version that is meant, unless that is the one at hand
local function earlierVersion(definition, wanted)
  local properties, best, bestRank = tableOf(definition.properties), nil, -1
  for _, version in ipairs(not suits(properties.version, wanted) and tableOf(properties.versions) or {}) do
    local numbers = numbersOf(version)
    local rank = (numbers[2] or 0) * 1e6 + (numbers[3] or 0)
    if suits(version, wanted) and rank > bestRank then
      best, bestRank = version, rank
    end
  end
  return best and ("%s/versions/%s"):format(definition.id, best:match "^[%d.]*")
end

---Reads the definitions and sets that `references` name, and all that those name. A reference to an earlier version
---is changed to name that version's id.
---@param client azure.Client
---@param references table[] # each has a `policyDefinitionId`
---@return table<string, table> # by id in lower case
local function readDefinitions(client, references)
  local found, asked = {}, {}
  while references[1] do
    for _, reference in ipairs(references) do
      local id = reference.policyDefinitionId
      asked[id:lower()] = asked[id:lower()] or client:get(id, { apiVersion = POLICY_VERSION })
    end

    local further = {}
    for _, reference in ipairs(references) do
      local key = reference.policyDefinitionId:lower()
      local definition = await(asked[key])
      local earlier = definition
        and not key:find "/versions/"
        and earlierVersion(definition, reference.definitionVersion)
      if earlier then
        reference.policyDefinitionId, further[#further + 1] = earlier, reference
      elseif definition and not found[key] then
        found[key], definition.name = definition, key:match "([^/]*)/versions/[^/]*$" or definition.name
        local members = tableOf(tableOf(definition.properties).policyDefinitions)
        table.move(members, 1, #members, #further + 1, further)
      end
    end
    references = further
  end
  return found
end

---@param definitions table<string, table>
---@return table<string, boolean> aliases
---@return table<string, boolean> namespaces # both in lower case
local function aliasesUsedBy(definitions)
  local aliases, namespaces = {}, {}
  for _, definition in pairs(definitions) do
    local rule = core.encode(tableOf(tableOf(definition.properties).policyRule)):lower()
    for _, pattern in ipairs {
      '"field":"(([%w.]+)/[^"]+)"',
      "field%('(([%w.]+)/[^']+)'",
      "current%('(([%w.]+)/[^']+)'",
    } do
      for alias, namespace in rule:gmatch(pattern) do
        aliases[alias], namespaces[namespace] = true, not namespace:find "^tags%." or nil
      end
    end
  end
  return aliases, namespaces
end

---A provider's whole table takes megabytes, so only what the definitions use is kept.
---@param provider table
---@param used table<string, boolean>
---@return table
local function trimmed(provider, used)
  local types = azure.array {}
  for _, entry in ipairs(tableOf(provider.resourceTypes)) do
    local kept = {}
    for _, alias in ipairs(tableOf(entry.aliases)) do
      kept[#kept + 1] = used[tostring(alias.name):lower()] and alias or nil
    end
    types[#types + 1] = kept[1] and { resourceType = entry.resourceType, aliases = kept }
  end
  return { namespace = provider.namespace, resourceTypes = types }
end

---@param client azure.Client
---@param subscription string # an id; empty to ask at the tenant
---@param definitions table<string, table>
---@return table[] providers
local function readAliases(client, subscription, definitions)
  local used, namespaces = aliasesUsedBy(definitions)
  local reads, providers = {}, {}
  for index, namespace in ipairs(options.sortedKeys(namespaces)) do
    reads[index] = client:get(
      subscription .. "/providers/" .. namespace,
      { apiVersion = PROVIDER_VERSION, query = { ["$expand"] = "resourceTypes/aliases" } }
    )
  end
  for _, read in ipairs(reads) do
    local provider = await(read)
    providers[#providers + 1] = provider and trimmed(provider, used)
  end
  return providers
end

---Without its management groups, a `notScopes` or an exemption that names one is reported as not known.
---@param client azure.Client
---@param id string
---@return table
local function readSubscription(client, id)
  local ancestry = client:queryAll(ANCESTORS, { subscriptions = { id:match "[^/]*$" } })
  local subscription = await(client:get(id, { apiVersion = SUBSCRIPTION_VERSION })) or {}
  local row = tableOf((ancestry:wait() or {})[1])
  return {
    id = id,
    displayName = subscription.displayName,
    tenantId = subscription.tenantId,
    tags = subscription.tags,
    properties = { managementGroupAncestorsChain = tableOf(row.properties).managementGroupAncestorsChain },
  }
end

---@param list table[]
---@return table[]
local function sortedById(list)
  table.sort(list, function(a, b)
    return a.id < b.id
  end)
  return list
end

---@param client azure.Client
---@param scope string
---@return table[] documents
---@return table<string, integer> counts
local function read(client, scope)
  -- A subscription's list has what is assigned above it and within it. A management group's must be filtered.
  local isSubscription = core.id(scope).subscriptionId ~= nil
  local query = not isSubscription and { ["$filter"] = "atScope()" } or nil
  local lists, err = azure.waitAll {
    client:listAll(
      scope .. AUTHORIZATION .. "policyAssignments",
      { apiVersion = POLICY_VERSION, query = query }
    ),
    client:listAll(
      scope .. AUTHORIZATION .. "policyExemptions",
      { apiVersion = EXEMPTION_VERSION, query = query }
    ),
  }
  if not lists then
    error(err, 0)
  end

  local assignments, exemptions, references = sortedById(lists[1]), sortedById(lists[2]), {}
  for index, assignment in ipairs(assignments) do
    references[index] = assignment.properties
  end
  local definitions, listed = readDefinitions(client, references), {}
  for index, key in ipairs(options.sortedKeys(definitions)) do
    listed[index] = definitions[key]
  end

  local documents = azure.array { isSubscription and readSubscription(client, scope) or nil }
  for _, part in ipairs {
    assignments,
    exemptions,
    listed,
    readAliases(client, isSubscription and scope or "", definitions),
  } do
    table.move(part, 1, #part, #documents + 1, documents)
  end
  return documents, { assignments = #assignments, exemptions = #exemptions, definitions = #listed }
end

---@alias azure.PulledPolicies { scope: string, path: string, assignments: integer, exemptions: integer, definitions: integer }

---Each file is replaced whole, or not at all.
---@param directory string
---@param client azure.Client
---@param scopes string[] # ids of subscriptions and management groups
---@return azure.PulledPolicies[]?
---@return azure.Error? err
return function(directory, client, scopes)
  local pulled = azure.array {}
  for index, scope in ipairs(scopes) do
    local ok, documents, summary = pcall(read, client, scope)
    if not ok then
      return nil, type(documents) == "table" and documents or error(documents, 0)
    end

    local path = ("%s/%s.json"):format(directory:gsub("/+$", ""), scope:match "[^/]*$")
    local saved, err = core.makeDirectory(directory)
    if saved then
      saved, err = core.replaceFile(path, core.encode({ value = documents }, { indent = 2 }) .. "\n")
    end
    if not saved then
      return nil, err
    end
    pulled[index] = { scope = scope, path = path }
    for name, count in pairs(summary) do
      pulled[index][name] = count
    end
  end
  return pulled
end
