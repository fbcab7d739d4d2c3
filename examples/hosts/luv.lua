-- Deploys from inside libuv's event loop, which stays free for the host's own work.
-- It uses the emulator; for Azure, make the client with azure.client() instead.
local azure = require "azure"
local uv = require "luv"

local TICK_MS = 5

local emulator <close> = assert(azure.emulator.start { lro = "50ms" })
local client <close> = emulator:client()

-- Suspends the calling coroutine until the operation has ended.
local function await(operation)
  while not operation:done() do
    coroutine.yield()
  end
  return assert(operation:wait())
end

local deployed, ticks = 0, 0

local deployment = coroutine.create(function()
  local group = await(client:create(azure.resources.ResourceGroup("hosted", { location = "eastus" })))
  deployed = 1
  local operations = {}
  for index, name in ipairs { "front", "middle", "back" } do
    local args = { resourceGroupName = group.name, location = group.location }
    operations[index] = client:create(azure.network.NetworkSecurityGroup(name, args))
  end
  for _, operation in ipairs(operations) do
    await(operation)
    deployed = deployed + 1
  end
end)

local own, driver = assert(uv.new_timer()), assert(uv.new_timer())
own:start(0, TICK_MS, function()
  ticks = ticks + 1
end)
driver:start(0, TICK_MS, function()
  client:step(0) -- does what can be done now, and does not wait
  assert(coroutine.resume(deployment))
  if coroutine.status(deployment) == "dead" then
    driver:close()
    own:close()
  end
end)
uv.run()

print(("deployed %d resources; the host's own timer ticked %d times"):format(deployed, ticks))
