-- The baseline of a vulnerability rule for a server's own database, `master`.
local baseline = require "azure.provider.builtin.protocol.baseline"

return {
  SqlVulnerabilityAssessmentRuleBaseline = baseline {
    type = "sql.SqlVulnerabilityAssessmentRuleBaseline",
    arguments = {
      resourceGroupName = "string",
      serverName = "string",
      vulnerabilityAssessmentName = "string",
      baselineName = "string",
      systemDatabaseName = "string",
      latestScan = "boolean",
      results = "table",
    },
    path = "Microsoft.Sql/servers/{serverName}/sqlVulnerabilityAssessments/{vulnerabilityAssessmentName}"
      .. "/baselines/{baselineName}/rules/{ruleId}",
    apiVersion = "2023-08-01",
    parameter = "systemDatabaseName",
    default = "master",
    body = function(settings)
      return { properties = settings }
    end,
  },
}
