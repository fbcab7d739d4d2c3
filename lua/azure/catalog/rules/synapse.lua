local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.Synapse/workspaces"] = {
    source = "a recorded check of a name",
    nameCheck = {
      at = "checkNameAvailability",
      apiVersion = "2021-06-01",
      type = "Microsoft.Synapse/workspaces",
    },
  },
  ["Microsoft.Synapse/workspaces/integrationRuntimes"] = madeByAzure(
    "public walkthroughs of the default runtime",
    {
      named = { "AutoResolveIntegrationRuntime" },
    }
  ),
  ["Microsoft.Synapse/workspaces/kustoPools/attachedDatabaseConfigurations"] = {
    source = "Pulumi's names",
    renames = { kustoPoolResourceId = "clusterResourceId" },
  },
}
