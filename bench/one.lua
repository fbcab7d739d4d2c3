-- Start, and validate one resource.
local azure = require "azure"

local group =
  azure.network.NetworkSecurityGroup("one", { resourceGroupName = "bench", location = "westeurope" })
assert(azure.inspect(group).id)
