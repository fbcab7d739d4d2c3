-- Makes, changes and deletes an Operator Nexus L3 network.
--
--   lua5.4 l3_network.lua GROUP_ID CUSTOM_LOCATION_ID ISOLATION_DOMAIN_ID
local azure = require "azure"

local groupId, locationId, domainId = ...
assert(domainId, "usage: l3_network.lua GROUP_ID CUSTOM_LOCATION_ID ISOLATION_DOMAIN_ID")
local client <close> = assert(azure.client())

local declared = azure.networkcloud.L3Network("example", {
  extendedLocation = { name = locationId, type = "CustomLocation" },
  l3IsolationDomainId = domainId,
  vlan = 12,
  ipAllocationType = azure.networkcloud.IpAllocationType.IPV4,
  ipv4ConnectedPrefix = "198.51.100.0/24",
}, { parent = groupId })
local network = assert(client:create(declared):wait())

network = assert(client:update(network, { tags = { reviewed = "yes" } }):wait())
print(network.name, network.vlan, network.tags.reviewed)
assert(client:delete(network):wait())
