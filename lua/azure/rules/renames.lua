-- Properties that Pulumi, like Azure's SDKs, knows by another name than the wire does: the rule `renames`.
local HDINSIGHT = { autoscaleConfiguration = "autoscale" }
local LEARNING = "Microsoft.MachineLearningServices/"

---@type table<string, table<string, string>>
return {
  ["Microsoft.ApiManagement/service/apis"] = {
    soapApiType = "apiType",
    translateRequiredQueryParametersConduct = "translateRequiredQueryParameters",
  },
  ["Microsoft.Authorization/roleDefinitions"] = { roleType = "type" },
  ["Microsoft.ContainerRegistry/registries"] = { iPAddressOrRange = "value", virtualNetworkResourceId = "id" },
  ["Microsoft.ElasticSan/elasticSans/volumegroups"] = {
    encryptionIdentity = "identity",
    virtualNetworkResourceId = "id",
  },
  ["Microsoft.HardwareSecurityModules/dedicatedHSMs"] = { resourceId = "id" },
  ["Microsoft.HDInsight/clusters"] = HDINSIGHT,
  ["Microsoft.HDInsight/clusters/applications"] = HDINSIGHT,
  ["Microsoft.HybridNetwork/publishers/networkServiceDesignGroups/networkServiceDesignVersions"] = {
    resourceElementType = "type",
  },
  ["Microsoft.Insights/webtests"] = { headerFieldName = "key", headerFieldValue = "value", location = "Id" },
  ["Microsoft.KeyVault/vaults/keys"] = { expires = "exp", notBefore = "nbf" },
  ["Microsoft.KeyVault/vaults/secrets"] = { expires = "exp", notBefore = "nbf" },
  [LEARNING .. "workspaces/inferencePools"] = { inferencePoolProperties = "properties" },
  [LEARNING .. "workspaces/inferencePools/endpoints"] = { inferenceEndpointProperties = "properties" },
  [LEARNING .. "workspaces/inferencePools/groups"] = { inferenceGroupProperties = "properties" },
  [LEARNING .. "workspaces/labelingJobs"] = { labelingJobProperties = "properties" },
  ["Microsoft.Storage/storageAccounts"] = {
    enableHttpsTrafficOnly = "supportsHttpsTrafficOnly",
    enableNfsV3 = "isNfsV3Enabled",
    encryptionIdentity = "identity",
    encryptionUserAssignedIdentity = "userAssignedIdentity",
    encryptionFederatedIdentityClientId = "federatedIdentityClientId",
    iPAddressOrRange = "value",
    networkRuleSet = "networkAcls",
    virtualNetworkResourceId = "id",
  },
  ["Microsoft.Synapse/workspaces/kustoPools/attachedDatabaseConfigurations"] = {
    kustoPoolResourceId = "clusterResourceId",
  },
}
