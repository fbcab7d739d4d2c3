local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.Automation/automationAccounts/compilationjobs"] = madeByAzure "Microsoft's types, in which it is a record of work",
  ["Microsoft.Automation/automationAccounts/connectionTypes"] = madeByAzure(
    "Microsoft's docs on connections",
    {
      named = { "Azure", "AzureClassicCertificate", "AzureServicePrincipal" },
    }
  ),
  ["Microsoft.Automation/automationAccounts/jobs"] = madeByAzure "Microsoft's types, in which it is a record of work",
  ["Microsoft.Automation/automationAccounts/modules"] = madeByAzure(
    "Microsoft's types; azurerm's module resource",
    {
      marked = { ["properties.isGlobal"] = { "true" } },
    }
  ),
  ["Microsoft.Automation/automationAccounts/powerShell72Modules"] = madeByAzure("Microsoft's types", {
    marked = { ["properties.isGlobal"] = { "true" } },
  }),
  ["Microsoft.Automation/automationAccounts/runtimeEnvironments"] = madeByAzure(
    "Microsoft's docs on runtime environments",
    {
      named = {
        "PowerShell-5.1",
        "PowerShell-7.1",
        "PowerShell-7.2",
        "Python-2.7",
        "Python-3.8",
        "Python-3.10",
      },
    }
  ),
}
