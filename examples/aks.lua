-- A Kubernetes cluster in its own network, with a second node pool, logs, and a registry that it may pull from.
--
--   azlua up examples/aks.lua --local --config maxNodes=10
local azure = require "azure"

local config = ... or {}
local ROLES = "/providers/Microsoft.Authorization/roleDefinitions/"
local ACR_PULL = ROLES .. "7f951dda-4ed3-4680-a7ca-43fe172d538d"
local NETWORK_CONTRIBUTOR = ROLES .. "4d97b98b-1d4f-4787-a291-c67834d212e7"
local MANAGED_IDENTITY_OPERATOR = ROLES .. "f1a07417-d97a-45cb-824c-7a7467783830"

local group = azure.resources.ResourceGroup("kubernetes", { location = config.location or "westeurope" })
local inGroup = { parent = group }

local network = azure.network.VirtualNetwork("cluster-network", {
  addressSpace = { addressPrefixes = { "10.40.0.0/16" } },
}, inGroup)
local nodes = azure.network.Subnet("nodes", { addressPrefix = "10.40.0.0/22" }, { parent = network })
local logs = azure.operationalinsights.Workspace("cluster-logs", { retentionInDays = 30 }, inGroup)
local registry = azure.containerregistry.Registry("images", { sku = { name = "Basic" } }, inGroup)

local controlPlane = azure.managedidentity.UserAssignedIdentity("control-plane", {}, inGroup)
local kubelet = azure.managedidentity.UserAssignedIdentity("kubelet", {}, inGroup)

local function grant(name, identity, role, resource)
  return azure.authorization.RoleAssignment(name, {
    scope = resource.id,
    roleDefinitionId = role,
    principalId = identity.principalId,
    principalType = "ServicePrincipal",
  })
end
local grants = {
  grant("control-plane-joins-subnet", controlPlane, NETWORK_CONTRIBUTOR, nodes),
  grant("control-plane-assigns-kubelet", controlPlane, MANAGED_IDENTITY_OPERATOR, kubelet),
  grant("kubelet-pulls-images", kubelet, ACR_PULL, registry),
}

local cluster = azure.containerservice.ManagedCluster("cluster", {
  dnsPrefix = "cluster",
  identity = { type = "UserAssigned", userAssignedIdentities = { controlPlane.id } },
  identityProfile = {
    kubeletidentity = { resourceId = kubelet.id, clientId = kubelet.clientId, objectId = kubelet.principalId },
  },
  agentPoolProfiles = {
    { name = "system", mode = "System", count = 3, vmSize = "Standard_D2s_v5", vnetSubnetID = nodes.id },
  },
  networkProfile = { networkPlugin = "azure", networkPluginMode = "overlay" },
  addonProfiles = { omsagent = { enabled = true, config = { logAnalyticsWorkspaceResourceID = logs.id } } },
}, { parent = group, dependsOn = grants })

azure.containerservice.AgentPool("apps", {
  mode = "User",
  vmSize = "Standard_D4s_v5",
  vnetSubnetID = nodes.id,
  enableAutoScaling = true,
  minCount = 1,
  maxCount = tonumber(config.maxNodes or 5),
}, { parent = cluster })

return { clusterName = cluster.name, apiServer = cluster.fqdn, registry = registry.loginServer }
