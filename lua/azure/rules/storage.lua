local SERVICE = { builtIn = { reset = { properties = {} } } }

local LOWER_CASE = { min = 3, max = 63, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Storage/storageAccounts"] = {
    children = {
      "blobServices/default/containers",
      "fileServices/default/shares",
      "queueServices/default/queues",
      "tableServices/default/tables",
    },
    guardsChildren = true,
    globalName = true,
    nameRule = { min = 3, max = 24, pattern = "^[a-z0-9]+$" },
    createOnly = { "properties.isHnsEnabled", "properties.isNfsV3Enabled" },
  },
  ["Microsoft.Storage/storageAccounts/blobServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/blobServices/containers"] = {
    nameRule = { min = 3, max = 63, pattern = "^(\\$[a-z]+|[a-z0-9]+(-[a-z0-9]+)*)$" },
  },
  ["Microsoft.Storage/storageAccounts/fileServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/fileServices/shares"] = { nameRule = LOWER_CASE },
  ["Microsoft.Storage/storageAccounts/inventoryPolicies"] = { optional = true },
  ["Microsoft.Storage/storageAccounts/managementPolicies"] = { optional = true },
  ["Microsoft.Storage/storageAccounts/queueServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/tableServices"] = SERVICE,
}
