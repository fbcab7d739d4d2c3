local GLOBAL = { defaults = { location = "global" } }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Insights/actionGroups"] = GLOBAL,
  ["Microsoft.Insights/activityLogAlerts"] = GLOBAL,
  ["Microsoft.Insights/metricAlerts"] = GLOBAL,
  ["Microsoft.Insights/workbooks"] = { guidName = true },
  ["Microsoft.OperationalInsights/workspaces"] = {
    nameRule = { min = 4, max = 63, pattern = "^[A-Za-z0-9][A-Za-z0-9-]+[A-Za-z0-9]$" },
  },
}
