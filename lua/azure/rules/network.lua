local GLOBAL = { location = "global" }
local ONE_AT_A_TIME = { turn = "parent" }

local ZONE = {
  defaults = GLOBAL,
  domainName = true,
  guardsChildren = true,
  children = { "A", "AAAA", "CNAME", "MX", "PTR", "SRV", "TXT" },
}

---@type table<string, azure.Rules>
return {
  ["Microsoft.Network/virtualNetworks"] = { nameRule = { max = 64 }, turn = "self" },
  ["Microsoft.Network/virtualNetworks/subnets"] = ONE_AT_A_TIME,
  -- A peering occupies the remote network too, so a lock on its parent would not do.
  ["Microsoft.Network/virtualNetworks/virtualNetworkPeerings"] = {
    turn = "type",
    createOnly = { "properties.remoteVirtualNetwork.id" },
  },
  ["Microsoft.Network/networkSecurityGroups"] = { nameRule = { max = 80 }, turn = "self" },
  ["Microsoft.Network/networkSecurityGroups/securityRules"] = ONE_AT_A_TIME,
  ["Microsoft.Network/routeTables"] = { nameRule = { max = 80 }, turn = "self" },
  ["Microsoft.Network/routeTables/routes"] = ONE_AT_A_TIME,
  ["Microsoft.Network/routeFilters"] = {
    collections = { ["properties.rules"] = { key = "name", child = "routeFilterRules" } },
  },
  ["Microsoft.Network/loadBalancers"] = {
    nameRule = { max = 80 },
    turn = "self",
    createOnly = { "sku.tier" },
  },
  ["Microsoft.Network/loadBalancers/backendAddressPools"] = ONE_AT_A_TIME,
  ["Microsoft.Network/loadBalancers/inboundNatRules"] = ONE_AT_A_TIME,
  ["Microsoft.Network/firewallPolicies"] = {
    children = { "ruleCollectionGroups" },
    turn = "self",
  },
  ["Microsoft.Network/firewallPolicies/ruleCollectionGroups"] = ONE_AT_A_TIME,
  ["Microsoft.Network/publicIPAddresses"] = {
    nameRule = { max = 80 },
    assigned = { "properties.ipAddress" },
    createOnly = { "sku", "properties.publicIPAddressVersion", "properties.publicIPPrefix" },
  },
  ["Microsoft.Network/networkInterfaces"] = {
    madeByAzure = { having = { "privateEndpoint", "privateLinkService" } },
  },
  ["Microsoft.Network/privateEndpoints"] = {
    children = { "privateDnsZoneGroups" },
    nameRule = { max = 64 },
    createOnly = { "properties.subnet.id" },
  },
  ["Microsoft.Network/applicationGateways"] = { secrets = { "properties.sslCertificates.*.properties.data" } },
  ["Microsoft.Network/connections"] = { secrets = { "properties.sharedKey", "properties.authorizationKey" } },
  ["Microsoft.Network/expressRouteCircuits"] = {
    turn = "self",
    secrets = {
      "properties.authorizations.*.properties.authorizationKey",
      "properties.peerings.*.properties.sharedKey",
    },
  },
  ["Microsoft.Network/expressRouteCircuits/authorizations"] = {
    turn = "parent",
    secrets = { "properties.authorizationKey" },
  },
  ["Microsoft.Network/expressRouteCircuits/peerings"] = {
    turn = "parent",
    secrets = { "properties.sharedKey" },
  },
  ["Microsoft.Network/virtualNetworkGateways"] = {
    secrets = { "properties.vpnClientConfiguration.radiusServerSecret" },
  },
  ["Microsoft.Network/vpnGateways"] = {
    collections = { ["properties.connections"] = { key = "name", child = "vpnConnections" } },
    secrets = {
      "properties.connections.*.properties.sharedKey",
      "properties.connections.*.properties.vpnLinkConnections.*.properties.sharedKey",
    },
  },
  ["Microsoft.Network/vpnGateways/vpnConnections"] = {
    turn = "parent",
    secrets = { "properties.sharedKey", "properties.vpnLinkConnections.*.properties.sharedKey" },
  },
  ["Microsoft.Network/dnsZones"] = ZONE,
  ["Microsoft.Network/privateDnsZones"] = ZONE,
  ["Microsoft.Network/privateDnsZones/virtualNetworkLinks"] = {
    defaults = GLOBAL,
    createOnly = { "properties.virtualNetwork.id" },
  },
  ["Microsoft.Network/trafficmanagerprofiles"] = { defaults = GLOBAL },
}
