local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local ACCOUNT = "Microsoft.DocumentDB/databaseAccounts"
local NAME_IN_BODY = "properties.resource.id"
local BUILT_IN_ROLES = { named = { "00000000-0000-0000-0000-*" } }

---@type table<string, azure.Rules>
local rules = {
  [ACCOUNT] = {
    source = "Microsoft's types; azurerm's docs; MicrosoftDocs/azure-docs#93565",
    globalName = true,
    nameRule = { min = 3, max = 50, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" },
    turn = "self",
    createOnly = { "kind" },
    likelyCreateOnly = { "properties.enableFreeTier", "properties.restoreParameters" },
    implied = { kind = "GlobalDocumentDB", ["properties.enableFreeTier"] = false },
    withheld = { "properties.createMode" },
  },
  [ACCOUNT .. "/mongodbRoleDefinitions"] = { source = "azurerm's locks", turn = "parent" },
  [ACCOUNT .. "/mongodbUserDefinitions"] = { source = "azurerm's locks", turn = "parent" },
  [ACCOUNT .. "/sqlRoleAssignments"] = {
    source = "the refusals in pulumi/pulumi-azure-native#2253 and #3711; azurerm's locks",
    guidName = true,
    turn = "parent",
    createOnly = { "properties.principalId", "properties.scope" },
  },
  [ACCOUNT .. "/sqlRoleDefinitions"] = {
    source = "azurerm's locks",
    guidName = true,
    turn = "parent",
    madeByAzure = BUILT_IN_ROLES,
  },
  [ACCOUNT .. "/chaosFaults"] = madeByAzure "unconfirmed: that every account has these",
}

for _, api in ipairs { "cassandra", "gremlin", "mongoMI", "table" } do
  rules[("%s/%sRoleDefinitions"):format(ACCOUNT, api)] =
    madeByAzure("unconfirmed: that they are named as SQL's are", BUILT_IN_ROLES)
end

-- These live in all the regions of their account, although the published types give them a location.
local function addData(path)
  local rule = {
    source = "recordings; azurerm's docs",
    inheritLocation = false,
    nameFrom = NAME_IN_BODY,
    withheld = { "properties.options" },
  }
  rules[ACCOUNT .. "/" .. path] = rule
  rules[ACCOUNT .. "/" .. path .. "/throughputSettings"] =
    { source = "Microsoft's types", inheritLocation = false, builtIn = true }
  return rule
end

local function addDatabase(path, holds)
  addData(path)
  return addData(path .. "/" .. holds)
end

-- Microsoft's overview of partitioning says that a key cannot change in place.
local PARTITION_KEY = { "properties.resource.partitionKey.paths" }
local POLICIES = { "properties.resource.conflictResolutionPolicy", "properties.resource.uniqueKeyPolicy" }

local container = addDatabase("sqlDatabases", "containers")
container.createOnly, container.ordered, container.likelyCreateOnly = PARTITION_KEY, PARTITION_KEY, POLICIES

local graph = addDatabase("gremlinDatabases", "graphs")
graph.createOnly, graph.ordered, graph.likelyCreateOnly = PARTITION_KEY, PARTITION_KEY, POLICIES

addDatabase("mongodbDatabases", "collections").likelyCreateOnly = { "properties.resource.shardKey" }
addDatabase("cassandraKeyspaces", "tables")
addData "tables"

for _, script in ipairs { "storedProcedures", "triggers", "userDefinedFunctions" } do
  rules[ACCOUNT .. "/sqlDatabases/containers/" .. script] =
    { source = "Microsoft's types", inheritLocation = false, nameFrom = NAME_IN_BODY }
end

return rules
