local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local GLOBAL = { source = "recordings", defaults = { location = "global" } }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Insights/actionGroups"] = GLOBAL,
  ["Microsoft.Insights/activityLogAlerts"] = GLOBAL,
  ["Microsoft.Insights/components"] = {
    source = "Microsoft's types; azurerm's docs; hashicorp/terraform-provider-azurerm#18026",
    secrets = { "properties.ConnectionString", "properties.HockeyAppToken", "properties.InstrumentationKey" },
    likelyCreateOnly = { "properties.Application_Type" },
    leaves = {
      { type = "Microsoft.AlertsManagement/smartDetectorAlertRules", name = "Failure Anomalies - {name}" },
      { type = "Microsoft.Insights/actionGroups", name = "Application Insights Smart Detection" },
    },
  },
  ["Microsoft.Insights/components/ProactiveDetectionConfigs"] = madeByAzure "unconfirmed: that every component has these",
  -- Its newest stable version is a singleton of 2016 that nobody uses.
  ["Microsoft.Insights/diagnosticSettings"] = {
    source = "Microsoft's types",
    defaultVersion = "2021-05-01-preview",
  },
  ["Microsoft.Insights/metricAlerts"] = GLOBAL,
  ["Microsoft.Insights/webtests"] = {
    source = "Pulumi's names",
    renames = { headerFieldName = "key", headerFieldValue = "value", location = "Id" },
  },
  ["Microsoft.Insights/workbooks"] = {
    source = "recordings",
    guidName = true,
    withheld = { "properties.serializedData" },
  },
}
