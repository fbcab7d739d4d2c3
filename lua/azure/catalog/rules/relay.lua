local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.Relay/namespaces"] = {
    source = "a recorded check of a name",
    nameCheck = { at = "checkNameAvailability", apiVersion = "2017-04-01" },
  },
  ["Microsoft.Relay/namespaces/authorizationRules"] = madeByAzure(
    "as Service Bus has it; azurerm's default for a relay",
    { named = { "RootManageSharedAccessKey" } }
  ),
}
