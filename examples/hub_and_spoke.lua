-- A hub network and any number of spokes, each peered with it and routed through its firewall address.
--
--   azlua up examples/hub_and_spoke.lua --local --config spokes=web,data,batch
local azure = require "azure"

local config = ... or {}
local FIREWALL_ADDRESS = "10.0.1.4"

local group = azure.resources.ResourceGroup("network", { location = config.location or "westeurope" })

local function network(name, prefix)
  return azure.network.VirtualNetwork(name, {
    resourceGroupName = group.name,
    addressSpace = { addressPrefixes = { prefix } },
  })
end

local function peer(name, from, to)
  azure.network.VirtualNetworkPeering(name, {
    remoteVirtualNetwork = { id = to.id },
    allowVirtualNetworkAccess = true,
    allowForwardedTraffic = true,
  }, { parent = from })
end

local hub = network("hub", "10.0.0.0/16")
azure.network.Subnet("AzureFirewallSubnet", { addressPrefix = "10.0.1.0/26" }, { parent = hub })

local routes = azure.network.RouteTable("through-hub", {
  resourceGroupName = group.name,
  routes = {
    {
      name = "everything",
      addressPrefix = "0.0.0.0/0",
      nextHopType = "VirtualAppliance",
      nextHopIpAddress = FIREWALL_ADDRESS,
    },
  },
})

local subnets, count = {}, 0
for name in (config.spokes or "web,data,batch"):gmatch "[^,]+" do
  count = count + 1
  local spoke = network(name, ("10.%d.0.0/16"):format(count))
  local guard = azure.network.NetworkSecurityGroup(name .. "-guard", {
    resourceGroupName = group.name,
    securityRules = {
      {
        name = "https-from-hub",
        priority = 100,
        direction = "Inbound",
        access = "Allow",
        protocol = "Tcp",
        sourceAddressPrefix = "10.0.0.0/16",
        sourcePortRange = "*",
        destinationAddressPrefix = "*",
        destinationPortRange = "443",
      },
    },
  })
  local subnet = azure.network.Subnet(name .. "-workload", {
    addressPrefix = ("10.%d.1.0/24"):format(count),
    networkSecurityGroup = { id = guard.id },
    routeTable = { id = routes.id },
  }, { parent = spoke })
  peer("hub-to-" .. name, hub, spoke)
  peer(name .. "-to-hub", spoke, hub)
  subnets[name] = subnet.id
end

return { hubId = hub.id, subnets = subnets }
