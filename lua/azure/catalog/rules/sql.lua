local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local LOWER_CASE_HOST = { min = 1, max = 63, pattern = "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" }
local PASSWORD = { "properties.administratorLoginPassword" }
local ACCESS_KEY = { "properties.storageAccountAccessKey" }
local DISABLED = { reset = { properties = { state = "Disabled" } } }

-- Microsoft's types say so, and Azure/bicep-registry-modules#6174 has the refusal.
local ENTRA_ONLY = {
  path = "properties.administrators.azureADOnlyAuthentication",
  child = "azureADOnlyAuthentications/Default",
  at = "properties.azureADOnlyAuthentication",
}

local POLICY = {
  source = "azure-native's default states; recordings",
  builtIn = DISABLED,
  secrets = ACCESS_KEY,
  withheld = ACCESS_KEY,
  turn = "parent",
}
local PROTECTION = { source = "Microsoft's types; a recorded conflict", builtIn = DISABLED, turn = "parent" }
local SETTING = { source = "Microsoft's types", builtIn = true }

local ASSESSMENT_KEYS = { "properties.storageAccountAccessKey", "properties.storageContainerSasKey" }
local ASSESSMENT = {
  source = "Microsoft's types; recordings",
  builtIn = true,
  secrets = ASSESSMENT_KEYS,
  withheld = ASSESSMENT_KEYS,
}

---@type table<string, azure.Rules>
return {
  ["Microsoft.Sql/managedInstances"] = {
    source = "Microsoft's types; azurerm's docs; recordings",
    nameRule = LOWER_CASE_HOST,
    globalName = true,
    createOnly = { "properties.administratorLogin" },
    likelyCreateOnly = { "properties.collation", "properties.dnsZonePartner", "properties.timezoneId" },
    implied = { [ENTRA_ONLY.path] = false },
    viaChild = ENTRA_ONLY,
    withheld = { "properties.administratorLoginPassword", "properties.dnsZonePartner" },
  },
  ["Microsoft.Sql/managedInstances/databases"] = {
    source = "Microsoft's types; recordings",
    secrets = { "properties.storageContainerSasToken" },
    withheld = { "properties.createMode", "properties.restorePointInTime" },
    likelyCreateOnly = { "properties.isLedgerOn" },
  },
  ["Microsoft.Sql/managedInstances/databases/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/managedInstances/databases/vulnerabilityAssessments"] = ASSESSMENT,
  ["Microsoft.Sql/managedInstances/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/managedInstances/vulnerabilityAssessments"] = ASSESSMENT,
  ["Microsoft.Sql/servers"] = {
    source = "Microsoft's types; azurerm's docs; recordings",
    nameRule = LOWER_CASE_HOST,
    globalName = true,
    nameCheck = { at = "checkNameAvailability", apiVersion = "2021-11-01", type = "Microsoft.Sql/servers" },
    createOnly = { "properties.administratorLogin" },
    likelyCreateOnly = { "properties.version" },
    implied = { ["properties.version"] = "12.0", [ENTRA_ONLY.path] = false },
    viaChild = ENTRA_ONLY,
    withheld = PASSWORD,
  },
  ["Microsoft.Sql/servers/advancedThreatProtectionSettings"] = PROTECTION,
  ["Microsoft.Sql/servers/advisors"] = madeByAzure "unconfirmed: that every server and database has these",
  ["Microsoft.Sql/servers/auditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/connectionPolicies"] = SETTING,
  ["Microsoft.Sql/servers/databases"] = {
    source = "Microsoft's types; MicrosoftDocs/sql-docs#5771, by which T-SQL can change a collation; azurerm's docs; recordings",
    implied = {
      ["properties.collation"] = "SQL_Latin1_General_CP1_CI_AS",
      ["properties.createMode"] = "Default",
      ["properties.isLedgerOn"] = false,
    },
    likelyCreateOnly = {
      "properties.collation",
      "properties.createMode",
      "properties.isLedgerOn",
      "properties.secondaryType",
      "properties.sourceDatabaseId",
    },
    withheld = {
      "properties.createMode",
      "properties.longTermRetentionBackupResourceId",
      "properties.recoverableDatabaseId",
      "properties.restorePointInTime",
      "properties.sampleName",
      "properties.sourceDatabaseId",
    },
    madeByAzure = { named = { "master" } },
  },
  ["Microsoft.Sql/servers/databases/advancedThreatProtectionSettings"] = PROTECTION,
  ["Microsoft.Sql/servers/databases/advisors"] = madeByAzure "unconfirmed: that every server and database has these",
  ["Microsoft.Sql/servers/databases/auditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies"] = SETTING,
  ["Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies"] = {
    source = "azure-native's default states",
    builtIn = { reset = { properties = { retentionDays = 7 } } },
  },
  ["Microsoft.Sql/servers/databases/dataMaskingPolicies/rules"] = {
    source = "Microsoft's types",
    readBy = { listing = true },
    noDelete = true,
  },
  ["Microsoft.Sql/servers/databases/extendedAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/databases/extensions"] = {
    source = "Microsoft's types",
    madeByAzure = { named = { "*" } },
    secrets = { "properties.storageKey" },
  },
  ["Microsoft.Sql/servers/databases/geoBackupPolicies"] = SETTING,
  ["Microsoft.Sql/servers/databases/replicationLinks"] = madeByAzure "unconfirmed: that creating a secondary makes one",
  ["Microsoft.Sql/servers/databases/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/servers/databases/transparentDataEncryption"] = SETTING,
  ["Microsoft.Sql/servers/databases/vulnerabilityAssessments"] = ASSESSMENT,
  ["Microsoft.Sql/servers/devOpsAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/encryptionProtector"] = SETTING,
  ["Microsoft.Sql/servers/extendedAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/keys"] = madeByAzure(
    "Microsoft's types; recordings",
    { named = { "ServiceManaged" } }
  ),
  ["Microsoft.Sql/servers/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/servers/sqlVulnerabilityAssessments"] = SETTING,
  ["Microsoft.Sql/servers/vulnerabilityAssessments"] = ASSESSMENT,
}
