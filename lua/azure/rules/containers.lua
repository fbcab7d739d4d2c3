local CLUSTER_SECRETS =
  { "properties.aadProfile.serverAppSecret", "properties.servicePrincipalProfile.secret" }
local APP = {
  nameRule = { min = 2, max = 32, pattern = "^(?!.*--)[a-z][a-z0-9-]*[a-z0-9]$" },
  secrets = { "properties.configuration.secrets.*.value" },
  withheld = { "properties.configuration.secrets.*.value" },
  ordered = { "properties.template.containers.*.args", "properties.template.containers.*.command" },
}

---@type table<string, azure.Rules>
return {
  ["Microsoft.ContainerService/managedClusters"] = {
    turn = "self",
    collections = { ["properties.agentPoolProfiles"] = { key = "name", child = "agentPools" } },
    createOnly = {
      "properties.dnsPrefix",
      "properties.linuxProfile.adminUsername",
      "properties.networkProfile.dnsServiceIP",
      "properties.networkProfile.serviceCidr",
      "properties.nodeResourceGroup",
    },
    assigned = {
      "properties.identityProfile.kubeletidentity.clientId",
      "properties.identityProfile.kubeletidentity.objectId",
      "properties.nodeResourceGroup",
    },
    secrets = CLUSTER_SECRETS,
    withheld = CLUSTER_SECRETS,
  },
  ["Microsoft.ContainerService/managedClusters/agentPools"] = {
    nameRule = { min = 1, max = 12, pattern = "^[a-z][a-z0-9]*$" },
    turn = "parent",
    createOnly = { "properties.osType", "properties.vmSize", "properties.vnetSubnetID" },
  },
  ["Microsoft.ContainerInstance/containerGroups"] = {
    nameRule = { min = 1, max = 63, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" },
    secrets = {
      "properties.containers.*.properties.environmentVariables.*.secureValue",
      "properties.diagnostics.logAnalytics.workspaceKey",
      "properties.volumes.*.azureFile.storageAccountKey",
      "properties.volumes.*.secret",
    },
    ordered = { "properties.containers.*.properties.command" },
  },
  ["Microsoft.ContainerRegistry/registries"] = {
    globalName = true,
    nameRule = { min = 5, max = 50, pattern = "^[a-zA-Z0-9]*$" },
  },
  ["Microsoft.App/containerApps"] = APP,
  ["Microsoft.App/jobs"] = APP,
  ["Microsoft.App/managedEnvironments"] = {
    secrets = { "properties.appLogsConfiguration.logAnalyticsConfiguration.sharedKey" },
  },
  ["Microsoft.App/managedEnvironments/daprComponents"] = { secrets = { "properties.secrets.*.value" } },
  ["Microsoft.App/managedEnvironments/storages"] = { secrets = { "properties.azureFile.accountKey" } },
  ["Microsoft.KubernetesConfiguration/extensions"] = {
    secrets = { "properties.configurationProtectedSettings" },
  },
  ["Microsoft.KubernetesConfiguration/fluxConfigurations"] = {
    secrets = { "properties.configurationProtectedSettings" },
  },
}
