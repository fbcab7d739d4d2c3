-- Deploys 800 resources to the emulator while it enforces ARM's published token buckets, and compares the time
-- taken with the least that the buckets allow for the requests that were served. Takes about two minutes.
local azure = require "azure"
local uv = require "luv"

local RESOURCES = 800
local MOST_REFUSED, MOST_OVER_MINIMUM = 0.02, 1.15
local READS, WRITES = { size = 250, refill = 25 }, { size = 200, refill = 10 }

local function program()
  local group = azure.resources.ResourceGroup("throttled", { location = "eastus" })
  for index = 1, RESOURCES do
    azure.network.NetworkSecurityGroup("group" .. index, { resourceGroupName = group.name })
  end
end

local function drainTime(bucket, requests)
  return math.max(0, requests - bucket.size) / bucket.refill
end

local emulator <close> = assert(azure.emulator.start { throttle = true })
local client <close> = emulator:client { retry = true }
local stack <close> =
  azure.stack { name = "throttle", program = program, client = client, state = os.getenv("TMPDIR") }
local started = uv.hrtime()
local created = assert(stack:up()).summary.create
local seconds = (uv.hrtime() - started) / 1e9

local requests, reads, writes, refused = emulator:requests(), 0, 0, 0
for _, request in ipairs(requests) do
  if request.status == 429 then
    refused = refused + 1
  elseif request.method == "GET" then
    reads = reads + 1
  else
    writes = writes + 1
  end
end
local minimum = math.max(drainTime(READS, reads), drainTime(WRITES, writes))

print(("%d resources, %d reads, %d writes"):format(created, reads, writes))
print(("refused: %d of %d requests (%.2f%%)"):format(refused, #requests, 100 * refused / #requests))
print(("time: %.1f s, %.3f times the minimum of %.1f s"):format(seconds, seconds / minimum, minimum))
assert(refused < MOST_REFUSED * #requests, "too many requests were refused")
assert(seconds <= MOST_OVER_MINIMUM * minimum, "the deployment was slower than the buckets demand")
