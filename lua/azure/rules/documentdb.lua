local ACCOUNT = "Microsoft.DocumentDB/databaseAccounts"

local NAME_IN_BODY = "properties.resource.id"

---@type table<string, azure.Rules>
local rules = {
  [ACCOUNT] = {
    children = { "sqlDatabases" },
    globalName = true,
    guardsChildren = true,
    nameRule = { min = 3, max = 50, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" },
  },
  [ACCOUNT .. "/sqlRoleAssignments"] = { guidName = true, turn = "parent" },
  [ACCOUNT .. "/sqlRoleDefinitions"] = { guidName = true, turn = "parent" },
}

-- These live in all the regions of their account, although the published types give them a location.
for _, child in ipairs {
  "cassandraKeyspaces",
  "cassandraKeyspaces/tables",
  "gremlinDatabases",
  "gremlinDatabases/graphs",
  "mongodbDatabases",
  "mongodbDatabases/collections",
  "sqlDatabases",
  "sqlDatabases/containers",
  "tables",
} do
  rules[ACCOUNT .. "/" .. child] = { inheritLocation = false, nameFrom = NAME_IN_BODY }
  rules[ACCOUNT .. "/" .. child .. "/throughputSettings"] = { inheritLocation = false, builtIn = true }
end
for _, script in ipairs { "storedProcedures", "triggers", "userDefinedFunctions" } do
  rules[ACCOUNT .. "/sqlDatabases/containers/" .. script] =
    { inheritLocation = false, nameFrom = NAME_IN_BODY }
end
rules[ACCOUNT .. "/sqlDatabases"].children = { "containers" }
rules[ACCOUNT .. "/sqlDatabases"].guardsChildren = true
rules[ACCOUNT .. "/sqlDatabases/containers"].createOnly = { "properties.resource.partitionKey.paths" }
rules[ACCOUNT .. "/sqlDatabases/containers"].ordered = { "properties.resource.partitionKey.paths" }

return rules
