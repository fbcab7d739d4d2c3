local SECRET_VALUE = { "properties.value" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.KeyVault/vaults"] = {
    children = { "secrets" },
    guardsChildren = true,
    globalName = true,
    assigned = { "properties.vaultUri" },
    nameRule = { min = 3, max = 24, pattern = "^(?!.*--)[a-zA-Z][a-zA-Z0-9-]*[a-zA-Z0-9]$" },
    collections = { ["properties.accessPolicies"] = { key = "objectId" } },
    withheld = { "properties.createMode" },
    turn = "self",
  },
  ["Microsoft.KeyVault/vaults/accessPolicies"] = { turn = "parent", builtIn = true },
  ["Microsoft.KeyVault/vaults/secrets"] = {
    secrets = SECRET_VALUE,
    withheld = SECRET_VALUE,
    volatile = { "properties.secretUriWithVersion" },
  },
}
