local azure = require "azure"
local newWorld = require "spec.script.world"
local shell = require "spec.support.shell"

local function run(world, name, ...)
  local argv = { "lua5.4", ("examples/scripts/%s.lua"):format(name), ... }
  return shell.run(argv, { env = world.emulator:env(), sanitized = true })
end

local function succeeds(...)
  local result = run(...)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

local function countLines(text)
  return select(2, text:gsub("\n", ""))
end

describe("the example script", function()
  it("stop_machines deallocates those with the tag, and no other", function()
    local world <close> = newWorld { lro = false }
    local dev, prod = world:machine("dev", { env = "dev" }), world:machine("prod", { env = "prod" })
    local function powerOf(machine)
      return assert(world.client:get(machine.id .. "/instanceView"):wait()).statuses[2].code
    end

    assert.equal("rg\tdev\tStandard_D2s_v3\n", succeeds(world, "stop_machines", "env", "dev"))
    assert.equal("PowerState/deallocated", powerOf(dev))
    assert.equal("PowerState/running", powerOf(prod))
  end)

  it("inventory lists every subscription, and prints nothing if one refuses", function()
    local world <close> = newWorld { pageSize = 2 }
    local other = "/subscriptions/00000000-0000-0000-0000-000000000002"
    assert(world.client:put(other .. "/resourceGroups/rg", { location = "eastus" }):wait())
    for index = 1, 3 do
      world:put("Network/routeTables/t" .. index)
      local id = other .. "/resourceGroups/rg/providers/Microsoft.Network/routeTables/t" .. index
      assert(world.client:put(id, { location = "westus" }):wait())
    end
    assert.equal(6, countLines(succeeds(world, "inventory")))

    world.emulator:inject { path = other .. "/resources", status = 403, code = "AuthorizationFailed" }
    local refused = run(world, "inventory")
    assert.equal("", refused.stdout)
    assert.matches(other, refused.stderr, 1, true)
  end)

  it("unattached_disks deletes only those that no machine uses, and only if told to", function()
    local world <close> = newWorld { lro = false, pageSize = 1 }
    local disks = {}
    for index = 1, 3 do
      local properties = { creationData = { createOption = "Empty" }, diskSizeGB = 32 }
      disks[index] = world:put("Compute/disks/d" .. index, { properties = properties }).id
    end
    local attached = { lun = 0, createOption = "Attach", managedDisk = { id = disks[2] } }
    assert(world.client:update(world:machine "web", { storageProfile = { dataDisks = { attached } } }):wait())

    assert.equal(2, countLines(succeeds(world, "unattached_disks")))
    assert.same({}, world:sent "DELETE")
    succeeds(world, "unattached_disks", "--delete")
    assert.same({ disks[2] }, { assert(world.client:listAll(azure.compute.Disk):wait())[1].id })
    assert.equal(2, #world:sent "DELETE")
  end)

  it("rotate_key puts a new key into the vault, and leaves the last one working", function()
    local world <close> = newWorld { lro = false }
    local account, vault = world:account "files", world:vault "keys"
    local function rotate()
      local printed = succeeds(world, "rotate_key", account.id, vault.id)
      local secret = assert(world.client:getSecret(vault, "files"):wait())
      assert.is_nil(printed:find(secret, 1, true))
      return secret
    end

    local before = assert(account:listKeys():wait()).keys
    local first, second = rotate(), rotate()
    local keys = assert(account:listKeys():wait()).keys
    assert.same({ first, second }, { keys[1].value, keys[2].value })
    assert.are_not.equal(before[1].value, first)
    assert.are_not.equal(before[2].value, second)
  end)

  it("sweep_tags fills in a tag, and names what refuses while the rest finish", function()
    local world <close> = newWorld()
    local owned = world:put("Network/routeTables/owned", { tags = { Owner = "ann" } })
    local bare, barred = world:put "Network/routeTables/bare", world:put "Network/routeTables/barred"
    world.emulator:inject { method = "PATCH", path = "/barred/", status = 403, code = "AuthorizationFailed" }

    local result = run(world, "sweep_tags", "owner", "unknown")
    assert.same({ 1, barred.id .. ": AuthorizationFailed\n" }, { result.status, result.stderr })
    assert.same({ owner = "unknown" }, world.emulator:get(bare.id).tags)
    assert.same({ Owner = "ann" }, world.emulator:get(owned.id).tags)
  end)
end)

describe("the example script for a headline resource", function()
  local hci, fabric = azure.azurestackhci, azure.servicefabric

  ---Each gives the script's arguments, with `make(Class, name, args, parentId)` for the ids of its parents.
  local ARGUMENTS = {
    l3_network = function(_, group)
      local nexus = group .. "-nexus/providers/Microsoft."
      return group,
        nexus .. "ExtendedLocation/customLocations/rack",
        nexus .. "ManagedNetworkFabric/l3IsolationDomains/tenants"
    end,
    deployment_stack = function() end,
    hci_extension = function(make)
      return make(hci.ArcSetting, "default", {}, make(hci.Cluster, "hci", {}))
    end,
    orchestrator = function(make)
      return make(azure.delegatednetwork.ControllerDetails, "controller", {})
    end,
    application_version = function(make)
      local cluster = make(
        fabric.ManagedCluster,
        "fabric",
        { sku = { name = "Basic" }, dnsName = "edge", adminUserName = "ops" }
      )
      make(
        fabric.NodeType,
        "nodes",
        { isPrimary = true, vmInstanceCount = 3, vmSize = "Standard_D2s_v3" },
        cluster
      )
      return make(fabric.ManagedClusterApplicationType, "Voting", {}, cluster),
        "https://packages.example.com/voting.sfpkg"
    end,
  }

  for name, printed in pairs {
    l3_network = "^example%x+\t12\tyes\n",
    deployment_stack = "^example%x+\t1\tyes\n",
    hci_extension = "^example\tMicrosoft.Azure.Monitor\ttrue\n",
    orchestrator = "^example%x+\tKubernetes\tyes\n",
    application_version = "^0.0.1%-example\tSucceeded\tyes\n",
  } do
    it(name .. " makes, changes and deletes it on the strict emulator", function()
      local world <close> = newWorld { strict = true, lro = false, settle = 0 }
      local function make(class, label, args, parent)
        return assert(world.client:create(class(label, args, { parent = parent or world.group })):wait()).id
      end
      local arguments = { ARGUMENTS[name](make, world.group) }
      local before = world.emulator:resources()

      assert.matches(printed, succeeds(world, "headline/" .. name, table.unpack(arguments)))
      assert.same(before, world.emulator:resources())
    end)
  end
end)
