local SERVICE = { builtIn = { reset = { properties = {} } } }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Storage/storageAccounts"] = {
    children = {
      "blobServices/default/containers",
      "fileServices/default/shares",
      "queueServices/default/queues",
      "tableServices/default/tables",
    },
    nameRule = { min = 3, max = 24, pattern = "^[a-z0-9]+$" },
    createOnly = { "properties.isHnsEnabled", "properties.isNfsV3Enabled" },
  },
  ["Microsoft.Storage/storageAccounts/blobServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/fileServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/queueServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/tableServices"] = SERVICE,
}
