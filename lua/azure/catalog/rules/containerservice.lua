local CLUSTER_SECRETS = {
  "properties.aadProfile.serverAppSecret",
  "properties.servicePrincipalProfile.secret",
  "properties.windowsProfile.adminPassword",
}
local POOL = "properties.agentPoolProfiles.*."
local CHANNEL = "properties.autoUpgradeProfile.upgradeChannel"
local UPGRADING = { "patch", "rapid", "stable" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.ContainerService/managedClusters"] = {
    source = "Microsoft's types, and its docs on the node group and the service range; azurerm's docs; pulumi/pulumi-azure#780",
    turn = "self",
    collections = { ["properties.agentPoolProfiles"] = { key = "name", child = "agentPools" } },
    -- Microsoft's word: its types for the first two, then aks/concepts-network-legacy-cni and aks/faq.
    createOnly = {
      "properties.dnsPrefix",
      "properties.fqdnSubdomain",
      "properties.networkProfile.serviceCidr",
      "properties.nodeResourceGroup",
    },
    likelyCreateOnly = {
      POOL .. "availabilityZones",
      POOL .. "osDiskType",
      POOL .. "osType",
      POOL .. "type",
      POOL .. "vnetSubnetID",
      "properties.apiServerAccessProfile.enablePrivateCluster",
      "properties.diskEncryptionSetID",
      "properties.enableRBAC",
      "properties.linuxProfile.adminUsername",
      "properties.networkProfile.dnsServiceIP",
      "properties.networkProfile.ipFamilies",
      "properties.networkProfile.networkMode",
      "properties.networkProfile.networkPlugin",
      "properties.networkProfile.serviceCidrs",
      "properties.windowsProfile.adminUsername",
    },
    implied = { ["properties.apiServerAccessProfile.enablePrivateCluster"] = false },
    movedByAzure = {
      { path = POOL .. "count", when = POOL .. "enableAutoScaling" },
      { path = POOL .. "orchestratorVersion", when = CHANNEL, is = UPGRADING },
      { path = "properties.kubernetesVersion", when = CHANNEL, is = UPGRADING },
    },
    checks = {
      { path = "properties.networkProfile.podCidr", format = "cidr" },
      { path = "properties.networkProfile.podCidrs.*", format = "cidr" },
      { path = "properties.networkProfile.serviceCidr", format = "cidr" },
      { path = "properties.networkProfile.serviceCidrs.*", format = "cidr" },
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
    source = "Microsoft's types; the refusal in Azure/AKS#695; azurerm's docs; pulumi/pulumi-azure#780",
    nameRule = { min = 1, max = 12, pattern = "^[a-z][a-z0-9]*$" },
    turn = "parent",
    -- Not `vmSize`, which Azure changes in place (aks/resize-node-pool).
    createOnly = { "properties.osDiskType", "properties.vnetSubnetID" },
    likelyCreateOnly = {
      "properties.availabilityZones",
      "properties.gpuInstanceProfile",
      "properties.hostGroupID",
      "properties.nodePublicIPPrefixID",
      "properties.osType",
      "properties.proximityPlacementGroupID",
      "properties.scaleSetEvictionPolicy",
      "properties.scaleSetPriority",
      "properties.spotMaxPrice",
    },
    implied = { ["properties.osType"] = "Linux", ["properties.scaleSetPriority"] = "Regular" },
    movedByAzure = { { path = "properties.count", when = "properties.enableAutoScaling" } },
  },
}
