-- `make live`: deploys free resources to the subscription that is signed in, checks them, and deletes them.
local azure = require "azure"
local terminal = require "azure.cli.terminal"

local LOCATION = os.getenv "LOCATION" or "eastus"
local NAME = ("lua-azure-live-%08x"):format(math.random(0, 0xFFFFFFFF))
local STATE = ".azlua/live"

---@param config { edition: string }
local function program(config)
  local group = azure.resources.ResourceGroup("live", { resourceGroupName = NAME, location = LOCATION })
  local identity = azure.managedidentity.UserAssignedIdentity("identity", {}, { parent = group })
  local guard = azure.network.NetworkSecurityGroup(
    "guard",
    { tags = { principal = identity.principalId } },
    { parent = group }
  )
  local network = azure.network.VirtualNetwork("network", {
    addressSpace = { addressPrefixes = { "10.0.0.0/16" } },
    tags = { edition = config.edition },
  }, { parent = group })
  azure.network.Subnet(
    "subnet",
    { addressPrefix = "10.0.1.0/24", networkSecurityGroup = { id = guard.id } },
    { parent = network }
  )
  return { network = network.id, group = group.id }
end

local client, problem = azure.client()
if not client then
  io.stderr:write(tostring(problem), "\n")
  os.exit(1)
end
local config = { edition = "1" }
local stack = azure.stack { name = NAME, program = program, config = config, client = client, state = STATE }
local options = { interrupt = terminal.interrupted }

---@param what string
---@param holds any
local function check(what, holds)
  assert(holds, "not so: " .. what)
  print("ok: " .. what)
end

local function exercise()
  local created = assert(stack:up(options))
  local network = created.outputs.network
  check("five resources are created", created.summary.create == 5)
  check("a second up writes nothing", assert(stack:up(options)).summary.same == 5)
  assert(client:patch(network, { tags = { edition = "by hand", theirs = "kept" } }):wait())
  check("drift is seen", assert(stack:preview(options)).summary.update == 1)
  config.edition = "2"
  assert(stack:up(options))
  local live = assert(client:get(network):wait())
  check(
    "an update keeps a foreign tag and the subnet",
    live.tags.edition == "2" and live.tags.theirs and #live.properties.subnets == 1
  )
  check("the plan is clean again", assert(stack:preview(options)).summary.same == 5)
  local deployment = created.outputs.group:gsub("resourceGroups", "providers/Microsoft.Resources/deployments")
  local properties = { mode = "Incremental", template = azure.json.decode((assert(stack:template()))) }
  local verdict =
    assert(client:action(deployment, "validate", { location = LOCATION, properties = properties }):wait())
  check("the export validates", not verdict.error)
end

if not os.getenv "YES" then
  io.write(("This creates and deletes the group %s in %s. Type yes to go on: "):format(NAME, LOCATION))
  if io.read() ~= "yes" then
    os.exit(1)
  end
end
terminal.catchSignals()
local passed, failure = pcall(exercise)
if not passed then
  io.stderr:write(tostring(failure), "\n")
end
local destroyed, err = stack:destroy()
if destroyed then
  print "ok: everything is deleted"
else
  io.stderr:write(("%s\nFinish with: azlua destroy --state %s --stack %s\n"):format(err, STATE, NAME))
end
os.exit(passed and destroyed ~= nil, true)
