local SITE = {
  nameRule = { max = 60, pattern = [[^[^\s_./]+$]] },
  createOnly = { "kind" },
  globalName = true,
  assigned = { "properties.customDomainVerificationId" },
  turn = { sharing = "properties.serverFarmId" },
  secrets = {
    "properties.siteConfig.azureStorageAccounts.*.accessKey",
    "properties.siteConfig.connectionStrings.*.connectionString",
  },
  withheld = { "properties.siteConfig.appSettings", "properties.siteConfig.connectionStrings" },
}
local CONFIG = {
  builtIn = true,
  -- The first two are `connectionstrings` and `azurestorageaccounts`, whose properties are maps.
  secrets = {
    "properties.*.value",
    "properties.*.accessKey",
    "properties.connectionStrings.*.connectionString",
  },
}
local PUBLISHING = { builtIn = { reset = { properties = { allow = true } } } }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Web/sites"] = SITE,
  ["Microsoft.Web/sites/slots"] = SITE,
  ["Microsoft.Web/sites/config"] = CONFIG,
  ["Microsoft.Web/sites/slots/config"] = CONFIG,
  ["Microsoft.Web/sites/basicPublishingCredentialsPolicies"] = PUBLISHING,
  ["Microsoft.Web/sites/slots/basicPublishingCredentialsPolicies"] = PUBLISHING,
  ["Microsoft.Web/serverfarms"] = { nameRule = { max = 60 }, turn = "self" },
  ["Microsoft.Web/certificates"] = { secrets = { "properties.pfxBlob" }, withheld = { "properties.pfxBlob" } },
  ["Microsoft.ApiManagement/service/namedValues"] = { secrets = { "properties.value" } },
  ["Microsoft.Web/staticSites"] = {
    secrets = { "properties.repositoryToken" },
    withheld = { "properties.repositoryToken" },
  },
}
