local LOWER_CASE_HOST = { min = 1, max = 63, pattern = "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" }
local PASSWORD = { "properties.administratorLoginPassword" }
local SERVER = {
  nameRule = LOWER_CASE_HOST,
  globalName = true,
  createOnly = { "properties.administratorLogin" },
  withheld = PASSWORD,
}
local FLEXIBLE_SERVER = {
  nameRule = LOWER_CASE_HOST,
  globalName = true,
  createOnly = SERVER.createOnly,
  withheld = PASSWORD,
  turn = "self",
  children = { "databases", "firewallRules" },
  guardsChildren = true,
}
local POLICY = {
  builtIn = { reset = { properties = { state = "Disabled" } } },
  secrets = { "properties.storageAccountAccessKey" },
  withheld = { "properties.storageAccountAccessKey" },
}
local SETTING = { builtIn = true }
local PARAMETER = { builtIn = { reset = { properties = { source = "system-default" } } }, turn = "parent" }
local ONE_AT_A_TIME = { turn = "parent" }

local DATABASE = {
  turn = "parent",
  madeByAzure = {
    named = {
      "azure_maintenance",
      "azure_sys",
      "information_schema",
      "mysql",
      "performance_schema",
      "postgres",
      "sys",
    },
  },
}

---@type table<string, azure.Rules>
return {
  ["Microsoft.Sql/servers"] = {
    nameRule = LOWER_CASE_HOST,
    globalName = true,
    createOnly = SERVER.createOnly,
    withheld = PASSWORD,
    children = { "firewallRules" },
  },
  ["Microsoft.Sql/managedInstances"] = SERVER,
  ["Microsoft.Sql/servers/advancedThreatProtectionSettings"] = { builtIn = POLICY.builtIn },
  ["Microsoft.Sql/servers/auditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/connectionPolicies"] = SETTING,
  ["Microsoft.Sql/servers/devOpsAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/encryptionProtector"] = SETTING,
  ["Microsoft.Sql/servers/extendedAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/servers/sqlVulnerabilityAssessments"] = SETTING,
  ["Microsoft.Sql/servers/vulnerabilityAssessments"] = {
    builtIn = true,
    secrets = { "properties.storageAccountAccessKey", "properties.storageContainerSasKey" },
  },
  ["Microsoft.Sql/servers/databases"] = {
    createOnly = { "properties.collation" },
    madeByAzure = { named = { "master" } },
  },
  ["Microsoft.Sql/servers/databases/advancedThreatProtectionSettings"] = { builtIn = POLICY.builtIn },
  ["Microsoft.Sql/servers/databases/auditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies"] = SETTING,
  ["Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies"] = {
    builtIn = { reset = { properties = { retentionDays = 7 } } },
  },
  ["Microsoft.Sql/servers/databases/extendedAuditingSettings"] = POLICY,
  ["Microsoft.Sql/servers/databases/geoBackupPolicies"] = SETTING,
  ["Microsoft.Sql/servers/databases/securityAlertPolicies"] = POLICY,
  ["Microsoft.Sql/servers/databases/transparentDataEncryption"] = SETTING,
  ["Microsoft.DBforMariaDB/servers/configurations"] = PARAMETER,
  ["Microsoft.DBforMySQL/servers/configurations"] = PARAMETER,
  ["Microsoft.DBforMySQL/flexibleServers"] = FLEXIBLE_SERVER,
  ["Microsoft.DBforMySQL/flexibleServers/configurations"] = PARAMETER,
  ["Microsoft.DBforMySQL/flexibleServers/databases"] = DATABASE,
  ["Microsoft.DBforMySQL/flexibleServers/firewallRules"] = ONE_AT_A_TIME,
  ["Microsoft.DBforPostgreSQL/servers/configurations"] = PARAMETER,
  ["Microsoft.DBforPostgreSQL/flexibleServers"] = FLEXIBLE_SERVER,
  ["Microsoft.DBforPostgreSQL/flexibleServers/configurations"] = PARAMETER,
  ["Microsoft.DBforPostgreSQL/flexibleServers/databases"] = DATABASE,
  ["Microsoft.DBforPostgreSQL/flexibleServers/firewallRules"] = ONE_AT_A_TIME,
}
