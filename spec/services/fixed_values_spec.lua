local azure = require "azure"
local fixture = require "spec.support.fixture"
local services = require "spec.services.support"

local REPLACE = { allowReplace = true }

-- A program with a group and one resource, "thing", whose arguments are `base` and then `more`.
local function declaring(type, base)
  return function(more, opts)
    return function()
      fixture.group()
      services.inGroup(type, "thing", fixture.with(fixture.with({}, base), more), opts)
    end
  end
end

local account = declaring("Storage/storageAccounts", { kind = "StorageV2", sku = { name = "Standard_LRS" } })
local ACCOUNT = "Microsoft.Storage/storageAccounts/thing"

local function sent(world)
  return world:request("PUT", "thing").body
end

describe("a create-only value", function()
  it("replaces the resource when a declared one is edited", function()
    local world <close> = services.strict()
    assert(world:up(account { isHnsEnabled = false }))
    assert.same({ thing = "replace" }, fixture.ops(world:preview(account { isHnsEnabled = true })))
  end)

  it("is no change when it spells out the default, or ceases to", function()
    local world <close> = services.strict()
    assert(world:up(account {}))
    for _, more in ipairs { { isHnsEnabled = false, isNfsV3Enabled = false }, {} } do
      local result = assert(world:up(account(more)))
      assert.same({}, world:writes())
      assert.equal("[]", services.warnings(result))
    end
  end)

  it("is left out of an update while it spells out a default that Azure does not show", function()
    local world <close> = services.strict()
    assert(world:up(account {}))
    for edition = 1, 2 do
      assert(world:up(account { isHnsEnabled = false, tags = { edition = tostring(edition) } }))
      assert.same({ "PUT thing" }, world:writes())
      assert.is_nil((sent(world).properties or {}).isHnsEnabled)
    end
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("is an update with a warning when it was not declared, and Azure's refusal loses nothing", function()
    local world <close> = services.strict()
    assert(world:up(account {}))
    local plan = assert(world:preview(account { isHnsEnabled = true }))
    assert.same({ thing = "update" }, fixture.ops(plan))
    assert.matches("isHnsEnabled", services.warnings(plan))

    assert.matches("replaceOnChanges", select(2, world:up(nil, REPLACE)).message)
    assert.same({ "PUT thing" }, world:writes())
  end)

  it("is the same role under whichever scope its id is written", function()
    local world <close> = services.strict()
    local function assigning(scope)
      return function()
        azure.authorization.RoleAssignment("reader", {
          scope = fixture.group(),
          principalId = "aaaaaaaa-1111-1111-1111-111111111111",
          roleDefinitionId = scope .. azure.role "Reader",
        })
      end
    end
    assert(world:up(assigning(world.subscription)))
    assert.same({}, fixture.ops(world:preview(assigning "")))
  end)

  it("is the same day with or without its time", function()
    local world <close> = fixture.start()
    local function starting(startDate)
      return function()
        local args = { scope = fixture.group(), amount = 10, category = "Cost", timeGrain = "Monthly" }
        azure.consumption.Budget("budget", fixture.with(args, { timePeriod = { startDate = startDate } }))
      end
    end
    assert(world:up(starting "2027-01-01T00:00:00Z"))
    local plan = assert(world:preview(starting "2027-01-01"))
    assert.same({ { budget = "update" }, {} }, { fixture.ops(plan), plan.warnings })
    assert.same({ budget = "replace" }, fixture.ops(world:preview(starting "2027-02-01")))
  end)

  it("does not stop an import that spells out the default", function()
    local world <close> = services.strict()
    assert(world:up(function()
      fixture.group()
    end))
    local body = { location = "eastus", kind = "StorageV2", sku = { name = "Standard_LRS" } }
    assert(world.client:put(world:id(ACCOUNT), body):wait())

    assert(world:up(account({ isHnsEnabled = false }, { import = world:id(ACCOUNT) })))
    assert.same({}, world:writes())
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("replaces for an item that is added to a declared list", function()
    local function container(...)
      local paths = { ... }
      return function()
        fixture.group()
        local TYPE = "DocumentDB/databaseAccounts"
        local parent = services.inGroup(TYPE, "account", {
          databaseAccountOfferType = "Standard",
          locations = { { locationName = "eastus" } },
        })
        parent = services.child(parent, TYPE .. "/sqlDatabases", "base", { resource = { id = "base" } })
        services.child(parent, TYPE .. "/sqlDatabases/containers", "thing", {
          resource = { id = "thing", partitionKey = { paths = paths } },
        })
      end
    end
    local world <close> = services.strict()
    assert(world:up(container "/tenant"))
    assert.same({ thing = "replace" }, fixture.ops(world:preview(container("/tenant", "/user"))))
  end)
end)

describe("what Azure changes in place", function()
  local function isPlainUpdate(before, after)
    local world <close> = services.strict()
    assert(world:up(before))
    local plan = assert(world:preview(after))
    assert.same({ thing = "update" }, fixture.ops(plan))
    assert.equal("[]", services.warnings(plan))
    assert(world:up())
    assert.same({ "PUT thing" }, world:writes())
  end

  it("includes a site's kind", function()
    local site = declaring("Web/sites", {})
    isPlainUpdate(site { kind = "app,linux" }, site { kind = "app,linux,container" })
  end)

  it("includes a public address's SKU", function()
    local address = declaring("Network/publicIPAddresses", { publicIPAllocationMethod = "Static" })
    isPlainUpdate(address { sku = { name = "Basic" } }, address { sku = { name = "Standard" } })
  end)

  it("includes the size of a cluster's pool", function()
    local function pool(size)
      return function()
        fixture.group()
        local cluster = services.inGroup("ContainerService/managedClusters", "cluster", { dnsPrefix = "a" })
        services.child(cluster, "ContainerService/managedClusters/agentPools", "thing", { vmSize = size })
      end
    end
    isPlainUpdate(pool "Standard_D2s_v5", pool "Standard_D4s_v5")
  end)
end)

describe("a map whose keys may only be added", function()
  local function definition(...)
    local parameters = {}
    for _, name in ipairs { ... } do
      parameters[name] = { type = "String", defaultValue = "a" }
    end
    return function()
      azure.authorization.PolicyDefinition("thing", {
        name = "thing",
        policyRule = { ["if"] = { field = "type", equals = "a" }, ["then"] = { effect = "audit" } },
        parameters = next(parameters) and parameters or nil,
      })
    end
  end

  it("is updated when it gains one", function()
    local world <close> = services.strict()
    assert(world:up(definition "effect"))
    local result = assert(world:up(definition("effect", "tag")))
    assert.same({ "PUT thing" }, world:writes())
    assert.equal("[]", services.warnings(result))
  end)

  it("needs a replacement when it loses one, and the plan says which", function()
    local world <close> = services.strict()
    assert(world:up(definition("effect", "tag")))
    for _, program in ipairs { definition "effect", definition("effect", "label"), definition() } do
      local step = fixture.step(assert(world:preview(program)), "thing")
      assert.equal("replace", step.op)
      assert.matches("^properties%.parameters%.%a+ cannot be removed", step.reason)
    end
    assert.is_nil((world:up()))
    assert.same({}, world:writes())
    assert(world:up(nil, REPLACE))
  end)

  it("takes a key in another letter case for the same", function()
    local world <close> = services.strict()
    assert(world:up(definition "effect"))
    assert.equal(0, assert(world:preview(definition "Effect")).summary.replace)
  end)

  it("is refused by the strict emulator when it loses one", function()
    local world <close> = services.strict()
    assert(world:up(definition "effect"))
    local id = world.subscription .. "/providers/Microsoft.Authorization/policyDefinitions/thing"
    local _, err = world.client:put(id, { properties = { displayName = "bare" } }):wait()
    assert.equal("InvalidPolicyParameterUpdate", err.code)
  end)
end)

describe("a number that may only grow", function()
  local disk = declaring("Compute/disks", { creationData = { createOption = "Empty" } })

  it("is updated when it is raised, and needs a replacement when it is lowered", function()
    local world <close> = services.strict()
    assert(world:up(disk { diskSizeGB = 64 }))
    assert.equal("[]", services.warnings(assert(world:up(disk { diskSizeGB = 128 }))))

    local step = fixture.step(assert(world:preview(disk { diskSizeGB = 100 })), "thing")
    assert.same({ "replace", "properties.diskSizeGB can only grow" }, { step.op, step.reason })
  end)

  it("replaces nothing when someone else has raised it further", function()
    local world <close> = services.strict()
    assert(world:up(disk { diskSizeGB = 64 }))
    world:tamper(world:id "Microsoft.Compute/disks/thing", function(body)
      body.properties.diskSizeGB = 512
    end)
    for _, size in ipairs { 64, 128 } do
      local plan = assert(world:preview(disk { diskSizeGB = size }))
      assert.same({ thing = "update" }, fixture.ops(plan))
      assert.matches("diskSizeGB", services.warnings(plan))
    end
    assert.equal(400, select(2, world:up(nil, REPLACE)).status)
    assert.same({ "PUT thing" }, world:writes())
  end)
end)

describe("the error of a refused update", function()
  for _, case in ipairs {
    { true, 409, "PropertyChangeNotAllowed", "Changing property 'zones' is not allowed." },
    { true, 400, "BadRequest", "Virtual network associated with the link cannot be changed." },
    { true, 400, "ChangingRemoteVirtualNetworkNotAllowed", "The peering refers to another network." },
    { false, 400, "InvalidParameter", "The value of parameter accessTier is invalid." },
    { false, 400, "InvalidState", "The account cannot be updated while it is being moved." },
    { false, 400, "RequestDisallowedByPolicy", "The resource was disallowed by policy." },
    { false, 400, "DeploymentStackInNonTerminalState", "It cannot be updated in a non-terminal state." },
  } do
    local advises, status, code, message = table.unpack(case)
    it(("%s replaceOnChanges after %s"):format(advises and "names" or "does not name", code), function()
      local world <close> = fixture.start()
      assert(world:up(account {}))
      world.emulator:inject {
        method = "PUT",
        times = math.huge,
        status = status,
        code = code,
        message = message,
      }
      local _, err = world:up(account { tags = { edited = "yes" } })
      assert.equal(code, err.code)
      assert.equal(advises, err.message:find "replaceOnChanges" ~= nil)
    end)
  end
end)
