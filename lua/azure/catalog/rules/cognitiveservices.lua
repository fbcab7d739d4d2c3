local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local ONE_AT_A_TIME = { source = "azurerm's locks", turn = "parent" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.CognitiveServices/accounts"] = {
    source = "Azure's FlagMustBeSetForRestore; azurerm's docs; Microsoft's types",
    softDelete = {
      at = "providers/Microsoft.CognitiveServices/locations/{location}/resourceGroups/{group}/deletedAccounts/{name}",
      recover = { ["properties.restore"] = true },
      purge = "DELETE",
    },
    turn = "self",
    withheld = { "properties.restore" },
    likelyCreateOnly = { "kind", "properties.customSubDomainName" },
    secrets = {
      "properties.apiProperties.eventHubConnectionString",
      "properties.apiProperties.qnaAzureSearchEndpointKey",
      "properties.apiProperties.storageAccountConnectionString",
      "properties.migrationToken",
    },
  },
  ["Microsoft.CognitiveServices/accounts/defenderForAISettings"] = madeByAzure(
    "unconfirmed: that every account has it",
    { named = { "Default" } }
  ),
  ["Microsoft.CognitiveServices/accounts/deployments"] = {
    source = "azurerm's docs and locks",
    turn = "parent",
    likelyCreateOnly = { "properties.model.format", "properties.model.name", "sku.name" },
    movedByAzure = {
      {
        path = "properties.model.version",
        when = "properties.versionUpgradeOption",
        is = { "OnceCurrentVersionExpired", "OnceNewDefaultVersionAvailable" },
      },
    },
  },
  ["Microsoft.CognitiveServices/accounts/raiBlocklists"] = ONE_AT_A_TIME,
  ["Microsoft.CognitiveServices/accounts/raiPolicies"] = {
    source = "azurerm's locks; the built-in policies that recordings name",
    turn = "parent",
    madeByAzure = { named = { "Microsoft.*" } },
  },
}
