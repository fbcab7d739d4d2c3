local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.NotificationHubs/namespaces/authorizationRules"] = madeByAzure(
    "as Service Bus has it; azurerm's default for a relay",
    {
      named = { "RootManageSharedAccessKey" },
    }
  ),
  ["Microsoft.NotificationHubs/namespaces/notificationHubs/authorizationRules"] = madeByAzure(
    "public walkthroughs of a new hub",
    {
      named = { "DefaultFullSharedAccessSignature", "DefaultListenSharedAccessSignature" },
    }
  ),
}
