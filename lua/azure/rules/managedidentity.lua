---@type table<string, azure.Rules>
return {
  ["Microsoft.ManagedIdentity/userAssignedIdentities"] = { nameRule = { max = 128 } },
  ["Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials"] = { turn = "parent" },
}
