-- The program behind the state beside it. The state was left by a run that was killed while it created
-- "pending", and must never be regenerated: it shows that format version 1 still opens.
local azure = require "azure"

return function()
  local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg", location = "eastus" })
  local key = azure.secret "not-a-real-key"
  local network = azure.network.VirtualNetwork(
    "net",
    { tags = { key = key } },
    { parent = group, protect = true }
  )
  local subnet = azure.network.Subnet("a", { addressPrefix = "10.0.1.0/24" }, { parent = network })
  azure.network.NetworkSecurityGroup("web", { tags = { guards = subnet.id } }, { parent = group })
  azure.network.RouteTable("pending", {}, { parent = group })
  return { group = group.name, key = key }
end
