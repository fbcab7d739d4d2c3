-- The job that every tool is timed on: one group, and PEERS_N network security groups with a rule each.
local azure = require "azure"

local group = azure.resources.ResourceGroup("bench", { resourceGroupName = "bench", location = "westeurope" })
for index = 0, (math.tointeger(os.getenv "PEERS_N") or 800) - 1 do
  azure.network.NetworkSecurityGroup("nsg" .. index, {
    networkSecurityGroupName = "nsg" .. index,
    resourceGroupName = group.name,
    tags = { env = "bench", index = tostring(index) },
    securityRules = {
      {
        name = "allow",
        priority = 100,
        direction = "Inbound",
        access = "Allow",
        protocol = "Tcp",
        sourcePortRange = "*",
        destinationPortRange = tostring(1024 + index),
        sourceAddressPrefix = "10.0.0.0/8",
        destinationAddressPrefix = "*",
      },
    },
  }, { apiVersion = "2023-09-01" })
end
