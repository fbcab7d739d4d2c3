local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---@type table<string, azure.Rules>
return {
  ["Microsoft.RecoveryServices/vaults/backupPolicies"] = madeByAzure(
    "Microsoft's docs on backing up SQL; unconfirmed: the first two names",
    {
      named = { "DefaultPolicy", "EnhancedPolicy", "HourlyLogBackup" },
    }
  ),
  ["Microsoft.RecoveryServices/vaults/replicationAlertSettings"] = madeByAzure("recordings", {
    named = { "defaultAlertSetting" },
  }),
  ["Microsoft.RecoveryServices/vaults/replicationVaultSettings"] = madeByAzure(
    "unconfirmed: that every vault has it",
    { named = { "default" } }
  ),
}
