local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.DataFactory/factories"] = {
    source = "Azure Verified Modules, whose FinOps hub turns billing by pipeline on with it",
    amend = { ["properties.globalConfigurations"] = { kind = "any" } },
  },
  ["Microsoft.DataFactory/factories/integrationRuntimes"] = madeByAzure(
    "public walkthroughs of the default runtime",
    {
      named = { "AutoResolveIntegrationRuntime" },
    }
  ),
}
