-- The program of scale.lua: config.count resources, side by side or each depending on the one before.
local azure = require "azure"

local config = ...
local group = azure.resources.ResourceGroup("scale", { location = "westeurope" })
local previous
for index = 1, math.tointeger(config.count) do
  local tags =
    { index = tostring(index), after = config.shape == "chain" and previous and previous.id or nil }
  previous =
    azure.network.NetworkSecurityGroup("nsg" .. index, { resourceGroupName = group.name, tags = tags })
end
