local SERVICE = { source = "azure-native's default states", builtIn = { reset = { properties = {} } } }
local POLICY = { source = "Microsoft's types", optional = true }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Storage/storageAccounts"] = {
    source = "the refusals in Azure/azure-rest-api-specs#18441 and Azure/ResourceModules#3106; azurerm's docs; "
      .. "a recorded refusal; Pulumi's names",
    globalName = true,
    nameCheck = {
      at = "checkNameAvailability",
      apiVersion = "2024-01-01",
      type = "Microsoft.Storage/storageAccounts",
    },
    nameRule = { min = 3, max = 24, pattern = "^[a-z0-9]+$" },
    createOnly = { "properties.isHnsEnabled", "properties.isNfsV3Enabled" },
    likelyCreateOnly = {
      "extendedLocation",
      "properties.dnsEndpointType",
      "properties.encryption.requireInfrastructureEncryption",
      "properties.encryption.services.queue.keyType",
      "properties.encryption.services.table.keyType",
      "properties.immutableStorageWithVersioning.enabled",
    },
    implied = {
      ["properties.dnsEndpointType"] = "Standard",
      ["properties.encryption.requireInfrastructureEncryption"] = false,
      ["properties.immutableStorageWithVersioning.enabled"] = false,
      ["properties.isHnsEnabled"] = false,
      ["properties.isNfsV3Enabled"] = false,
    },
    renames = {
      enableHttpsTrafficOnly = "supportsHttpsTrafficOnly",
      enableNfsV3 = "isNfsV3Enabled",
      encryptionIdentity = "identity",
      encryptionUserAssignedIdentity = "userAssignedIdentity",
      encryptionFederatedIdentityClientId = "federatedIdentityClientId",
      iPAddressOrRange = "value",
      networkRuleSet = "networkAcls",
      virtualNetworkResourceId = "id",
    },
  },
  ["Microsoft.Storage/storageAccounts/blobServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/blobServices/containers"] = {
    source = "Microsoft's types; azurerm's docs",
    nameRule = { min = 3, max = 63, pattern = "^(\\$[a-z]+|[a-z0-9]+(-[a-z0-9]+)*)$" },
    madeByAzure = { makers = { ["$web"] = "staticWebsite/default" } },
    likelyCreateOnly = {
      "properties.defaultEncryptionScope",
      "properties.denyEncryptionScopeOverride",
      "properties.immutableStorageWithVersioning",
    },
    implied = { ["properties.denyEncryptionScopeOverride"] = false },
  },
  -- A scope cannot be deleted, only disabled.
  ["Microsoft.Storage/storageAccounts/encryptionScopes"] = {
    source = "azure-native's default states; azurerm's docs",
    noDelete = true,
    likelyCreateOnly = { "properties.requireInfrastructureEncryption" },
  },
  ["Microsoft.Storage/storageAccounts/fileServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/fileServices/shares"] = {
    source = "Microsoft's types; azurerm's docs",
    nameRule = { min = 3, max = 63, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" },
    likelyCreateOnly = { "properties.enabledProtocols" },
    implied = { ["properties.enabledProtocols"] = "SMB" },
  },
  ["Microsoft.Storage/storageAccounts/inventoryPolicies"] = POLICY,
  ["Microsoft.Storage/storageAccounts/managementPolicies"] = POLICY,
  ["Microsoft.Storage/storageAccounts/queueServices"] = SERVICE,
  ["Microsoft.Storage/storageAccounts/tableServices"] = SERVICE,
}
