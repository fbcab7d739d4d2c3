-- The members of Azure's modules that are written in Lua, by module. `azure.storage.Blob` is the field `Blob`
-- of azure.providers.storage. Every program loads this list, so it requires nothing.
---@type table<string, string[]>
return {
  applicationinsights = { "ComponentCurrentBillingFeature" },
  authorization = { "RoleSettings" },
  entra = {
    "AppRoleAssignment",
    "Application",
    "ApplicationPassword",
    "FederatedIdentityCredential",
    "Group",
    "GroupMember",
    "PermissionGrant",
    "ServicePrincipal",
    "getGroup",
    "getServicePrincipal",
    "getUser",
  },
  eventgrid = { "PrivateEndpointConnection" },
  hdinsight = {
    "Extension",
    "ExtensionAzureMonitorAgentStatus",
    "ExtensionAzureMonitorStatus",
    "ExtensionMonitoringStatus",
  },
  keyvault = { "AccessPolicy", "getSecret" },
  monitor = { "TenantActionGroup" },
  quota = { "GroupQuotaSubscription" },
  resources = { "Resource" },
  security = { "SqlVulnerabilityAssessmentBaselineRule" },
  servicebus = { "DefaultRule" },
  sql = { "SqlVulnerabilityAssessmentRuleBaseline" },
  storage = { "Blob", "BlobContainerLegalHold", "StorageAccountStaticWebsite", "signedBlobUrl" },
}
