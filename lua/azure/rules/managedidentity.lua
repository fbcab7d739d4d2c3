---@type table<string, azure.Rules>
return {
  ["Microsoft.ManagedIdentity/userAssignedIdentities"] = {
    children = { "federatedIdentityCredentials" },
    nameRule = { max = 128 },
  },
  ["Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials"] = { turn = "parent" },
}
