local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local GLOBAL = { location = "global" }
local CONFLICTS = "azurerm's locks; recorded refusals"
local ONE_AT_A_TIME = { source = CONFLICTS, turn = "parent" }
local ZONE = { source = "recordings", defaults = GLOBAL, domainName = true }

local function secret(...)
  return { source = "Microsoft's types", secrets = { ... } }
end

local function likelyCreateOnly(...)
  return { source = "azurerm's docs", likelyCreateOnly = { ... } }
end

local function prefixes(format, ...)
  local checks = {}
  for index, path in ipairs { ... } do
    checks[index] = { path = path, format = format }
  end
  return checks
end

local function ruleChecks(at)
  return prefixes(
    "cidrOrTag",
    at .. "destinationAddressPrefix",
    at .. "destinationAddressPrefixes.*",
    at .. "sourceAddressPrefix",
    at .. "sourceAddressPrefixes.*"
  )
end

local function parent(checks)
  return { source = CONFLICTS, nameRule = { max = 80 }, turn = "self", checks = checks }
end

local function member(checks)
  return { source = CONFLICTS, turn = "parent", checks = checks }
end

local BOUND_TO_NETWORK = { source = "Microsoft's types", createOnly = { "properties.virtualNetwork.id" } }

-- It comes with the zone, and cannot be deleted.
local START_OF_AUTHORITY = { source = "Microsoft's types", builtIn = true }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Network/applicationGateways"] = {
    source = "Microsoft's types; azurerm's docs",
    secrets = { "properties.sslCertificates.*.properties.data" },
    likelyCreateOnly = { "zones" },
  },
  ["Microsoft.Network/azureFirewalls"] = likelyCreateOnly(
    "properties.ipConfigurations.*.properties.subnet",
    "properties.managementIpConfiguration",
    "properties.sku.name",
    "zones"
  ),
  ["Microsoft.Network/bastionHosts"] = likelyCreateOnly "properties.ipConfigurations",
  ["Microsoft.Network/connections"] = secret("properties.sharedKey", "properties.authorizationKey"),
  ["Microsoft.Network/dnsForwardingRulesets/virtualNetworkLinks"] = BOUND_TO_NETWORK,
  ["Microsoft.Network/dnsResolvers"] = BOUND_TO_NETWORK,
  ["Microsoft.Network/dnsZones"] = ZONE,
  ["Microsoft.Network/dnsZones/NS"] = madeByAzure("unconfirmed: that every zone has it", { named = { "@" } }),
  ["Microsoft.Network/dnsZones/SOA"] = START_OF_AUTHORITY,
  ["Microsoft.Network/expressRouteCircuits"] = {
    source = "Microsoft's types; recordings",
    turn = "self",
    secrets = {
      "properties.authorizationKey",
      "properties.authorizations.*.properties.authorizationKey",
      "properties.peerings.*.properties.sharedKey",
      "properties.serviceKey",
    },
  },
  ["Microsoft.Network/expressRouteCircuits/authorizations"] = {
    source = "Microsoft's types",
    turn = "parent",
    secrets = { "properties.authorizationKey" },
  },
  ["Microsoft.Network/expressRouteCircuits/peerings"] = {
    source = "Microsoft's types",
    turn = "parent",
    secrets = { "properties.connections.*.properties.authorizationKey", "properties.sharedKey" },
  },
  ["Microsoft.Network/expressRouteCircuits/peerings/connections"] = secret "properties.authorizationKey",
  ["Microsoft.Network/expressRouteGateways"] = secret "properties.expressRouteConnections.*.properties.authorizationKey",
  ["Microsoft.Network/expressRouteGateways/expressRouteConnections"] = secret "properties.authorizationKey",
  ["Microsoft.Network/expressRoutePorts/authorizations"] = secret "properties.authorizationKey",
  ["Microsoft.Network/firewallPolicies"] = {
    source = "azurerm's docs and locks",
    turn = "self",
    likelyCreateOnly = { "properties.sku.tier" },
  },
  ["Microsoft.Network/firewallPolicies/ruleCollectionGroups"] = ONE_AT_A_TIME,
  ["Microsoft.Network/FrontDoorWebApplicationFirewallPolicies"] = likelyCreateOnly "sku.name",
  ["Microsoft.Network/loadBalancers"] = {
    source = "Microsoft's types, and its docs on the global tier; azurerm's docs",
    nameRule = { max = 80 },
    turn = "self",
    createOnly = { "sku.tier" },
    implied = { ["sku.tier"] = "Regional" },
    likelyCreateOnly = { "extendedLocation", "sku.name" },
  },
  ["Microsoft.Network/loadBalancers/backendAddressPools"] = ONE_AT_A_TIME,
  ["Microsoft.Network/loadBalancers/inboundNatRules"] = ONE_AT_A_TIME,
  ["Microsoft.Network/natGateways"] = likelyCreateOnly("sku.name", "zones"),
  ["Microsoft.Network/networkInterfaces"] = {
    source = "Microsoft's types; azurerm's docs",
    madeByAzure = { having = { "privateEndpoint", "privateLinkService" } },
    likelyCreateOnly = { "extendedLocation" },
  },
  ["Microsoft.Network/networkSecurityGroups"] = parent(ruleChecks "properties.securityRules.*.properties."),
  ["Microsoft.Network/networkSecurityGroups/securityRules"] = member(ruleChecks "properties."),
  ["Microsoft.Network/networkWatchers/flowLogs"] = {
    source = "a recorded refusal",
    passing = { { status = 400, code = "StorageProvisioningStateNotSucceeded" } },
  },
  ["Microsoft.Network/privateDnsZones"] = ZONE,
  ["Microsoft.Network/privateDnsZones/SOA"] = START_OF_AUTHORITY,
  ["Microsoft.Network/privateDnsZones/virtualNetworkLinks"] = {
    source = "Azure's refusal 'Virtual network associated with the link cannot be changed'; recordings",
    defaults = GLOBAL,
    createOnly = { "properties.virtualNetwork.id" },
  },
  ["Microsoft.Network/privateEndpoints"] = {
    source = "Azure's refusal CannotChangeSubnetOnExistingPrivateEndpoint; azurerm's docs",
    nameRule = { max = 64 },
    createOnly = { "properties.subnet.id" },
    likelyCreateOnly = {
      "properties.customNetworkInterfaceName",
      "properties.ipConfigurations",
      "properties.privateLinkServiceConnections.*.properties.groupIds",
      "properties.privateLinkServiceConnections.*.properties.privateLinkServiceId",
    },
  },
  ["Microsoft.Network/publicIPAddresses"] = {
    source = "azure-native's replacements; azurerm's docs",
    nameRule = { max = 80 },
    assigned = { "properties.ipAddress" },
    -- Not `sku.name`, which Azure upgrades in place (ip-services/public-ip-upgrade).
    likelyCreateOnly = {
      "properties.ipTags",
      "properties.publicIPAddressVersion",
      "properties.publicIPPrefix",
      "sku.tier",
      "zones",
    },
    implied = { ["properties.publicIPAddressVersion"] = "IPv4", ["sku.tier"] = "Regional" },
  },
  ["Microsoft.Network/publicIPPrefixes"] = likelyCreateOnly(
    "properties.prefixLength",
    "properties.publicIPAddressVersion",
    "sku",
    "zones"
  ),
  ["Microsoft.Network/routeFilters"] = {
    source = "Microsoft's types",
    collections = { ["properties.rules"] = { key = "name", child = "routeFilterRules" } },
  },
  ["Microsoft.Network/routeTables"] = parent(
    prefixes("cidrOrTag", "properties.routes.*.properties.addressPrefix")
  ),
  ["Microsoft.Network/routeTables/routes"] = member(prefixes("cidrOrTag", "properties.addressPrefix")),
  ["Microsoft.Network/trafficmanagerprofiles"] = { source = "recordings", defaults = GLOBAL },
  ["Microsoft.Network/virtualHubs/hubRouteTables"] = madeByAzure("recordings; exported templates of hubs", {
    named = { "defaultRouteTable", "noneRouteTable" },
  }),
  ["Microsoft.Network/virtualNetworkGateways"] = secret(
    "properties.vpnClientConfiguration.radiusServers.*.radiusServerSecret",
    "properties.vpnClientConfiguration.radiusServerSecret"
  ),
  ["Microsoft.Network/virtualNetworks"] = {
    source = "azurerm's docs and locks",
    nameRule = { max = 64 },
    turn = "self",
    likelyCreateOnly = { "extendedLocation" },
    checks = prefixes(
      "cidr",
      "properties.addressSpace.addressPrefixes.*",
      "properties.subnets.*.properties.addressPrefix",
      "properties.subnets.*.properties.addressPrefixes.*"
    ),
  },
  ["Microsoft.Network/virtualNetworks/subnets"] = member(
    prefixes("cidr", "properties.addressPrefix", "properties.addressPrefixes.*")
  ),
  -- A peering occupies the remote network too, so a turn at its parent would not do.
  ["Microsoft.Network/virtualNetworks/virtualNetworkPeerings"] = {
    source = "Azure's refusal ChangingRemoteVirtualNetworkNotAllowed; azurerm's docs and locks; recordings",
    turn = "type",
    createOnly = { "properties.remoteVirtualNetwork.id" },
    likelyCreateOnly = { "properties.enableOnlyIPv6Peering", "properties.peerCompleteVnets" },
  },
  ["Microsoft.Network/vpnGateways"] = {
    source = "Microsoft's types",
    collections = { ["properties.connections"] = { key = "name", child = "vpnConnections" } },
    secrets = {
      "properties.connections.*.properties.sharedKey",
      "properties.connections.*.properties.vpnLinkConnections.*.properties.sharedKey",
    },
  },
  ["Microsoft.Network/vpnGateways/vpnConnections"] = {
    madeByAzure = { from = "properties.connections" },
    source = "Microsoft's types",
    turn = "parent",
    secrets = { "properties.sharedKey", "properties.vpnLinkConnections.*.properties.sharedKey" },
  },
  ["Microsoft.Network/vpnServerConfigurations"] = secret(
    "properties.radiusServers.*.radiusServerSecret",
    "properties.radiusServerSecret"
  ),
  ["Microsoft.Network/vpnSites"] = secret "properties.siteKey",
}
