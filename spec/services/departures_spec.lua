-- Services that depart from ARM's general protocol, each served by a rule that any type can have.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local services = require "spec.services.support"

local child, inGroup = services.child, services.inGroup

local function sent(world, name)
  return world:request("PUT", name).body
end

describe("a type with no GET", function()
  local function program(linked)
    return function()
      fixture.group()
      local service = inGroup("ApiManagement/service", "service", {
        sku = { name = "Developer", capacity = 1 },
        publisherEmail = "api@example.com",
        publisherName = "Example",
      })
      local api = child(service, "ApiManagement/service/apis", "orders", { path = "orders" })
      local product = child(service, "ApiManagement/service/products", "basic", { displayName = "Basic" })
      if linked then
        child(product, "ApiManagement/service/products/apis", "link", { name = api.name })
      end
    end
  end

  it("is created, found again, missed when gone, and deleted", function()
    local world <close> = services.strict()
    local id = world:id "Microsoft.ApiManagement/service/service/products/basic/apis/orders"
    assert(world:up(program(true)))
    assert.same({}, fixture.ops(world:preview()))

    world.emulator:remove(id)
    assert.same({ link = "create" }, fixture.ops(world:preview()))

    assert(world:up())
    assert(world:up(program(false)))
    assert.is_nil(world.emulator:get(id))
  end)

  it("is sought in its list with no GET, and its product goes with the service", function()
    local world <close> = services.strict()
    assert(world:up(program(true)))
    assert(world:preview())
    for _, request in ipairs(world.emulator:requests()) do
      assert.not_equal(405, request.status, request.path)
    end

    assert(world:destroy())
    assert.is_nil(world:request("DELETE", "basic"))
  end)

  it("and no list is taken to be as written while its parent exists, and the plan says so", function()
    local world <close> = services.strict()
    assert(world:up(function()
      fixture.group()
      child(
        inGroup("Web/staticSites", "pages", {}),
        "Web/staticSites/config",
        "appsettings",
        { properties = { A = "1" } }
      )
    end))

    local plan = assert(world:preview())
    assert.same({}, fixture.ops(plan))
    assert.matches("appsettings: it cannot be checked", services.warnings(plan), 1, true)

    world.emulator:remove(world:id "Microsoft.Web/staticSites/pages")
    assert.same({ pages = "create", appsettings = "create" }, fixture.ops(world:preview()))
  end)

  it("needs no rule: a 405 makes it be sought in its parent's list", function()
    local world <close> = fixture.start()
    world.emulator:inject { method = "GET", path = "Identities/app", status = 405, times = math.huge }

    assert(world:up(fixture.one(fixture.identity, "app", { tags = { edition = "1" } })))
    assert.same({}, fixture.ops(world:preview()))
    assert.equal(
      1,
      assert(world:up(fixture.one(fixture.identity, "app", { tags = { edition = "2" } }))).summary.update
    )
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)
end)

describe("a type with no DELETE and no other route", function()
  it("is left in place, and the plan says so", function()
    local world <close> = services.strict()
    assert(world:up(function()
      fixture.group()
      child(fixture.storage "files", "Storage/storageAccounts/encryptionScopes", "scope", {})
    end))

    local result = assert(world:up(fixture.one(fixture.storage, "files")))
    assert.is_true(fixture.step(result.plan or result, "scope").retained)
    assert.same({}, world:writes())
  end)
end)

describe("a setting that is no longer declared", function()
  local function program(parentType, parentArgs, type, name, args)
    return function()
      fixture.group()
      local parent = inGroup(parentType, "parent", parentArgs)
      if args then
        child(parent, parentType .. type, name, args)
      end
    end
  end

  it("opens a Service Bus namespace again, which refuses Deny with no rules", function()
    local world <close> = services.strict()
    local premium = { sku = { name = "Premium" } }
    local rules = { defaultAction = "Deny", ipRules = { { ipMask = "192.0.2.0/24" } } }
    assert(world:up(program("ServiceBus/namespaces", premium, "/networkRuleSets", "default", rules)))

    assert(world:up(program("ServiceBus/namespaces", premium)))
    assert.same({ properties = { defaultAction = "Allow" } }, sent(world, "default"))
    assert(world:destroy())
  end)

  it("gives a server's parameter the default value that Azure tells, which the plan shows", function()
    local world <close> = services.strict()
    local SERVER = "DBforPostgreSQL/flexibleServers"
    assert(world:up(program(SERVER, {}, "/configurations", "work_mem", { value = "8192" })))
    local default =
      world.emulator:get(world:id("Microsoft." .. SERVER .. "/parent/configurations/work_mem")).properties.defaultValue

    local step = fixture.step(assert(world:preview(program(SERVER, {}))), "work_mem")
    assert.same({ "properties.source", "properties.value" }, fixture.paths(step))
    assert(world:up())
    assert.same({ source = "user-override", value = assert(default) }, sent(world, "work_mem").properties)
  end)
end)

describe("a Cosmos DB account", function()
  local ARGS =
    { kind = "MongoDB", databaseAccountOfferType = "Standard", locations = { { locationName = "eastus" } } }

  it("is guarded by the databases of its own API, and not stopped by the others' refusals", function()
    local world <close> = services.strict()
    assert(world:up(fixture.one(inGroup, "DocumentDB/databaseAccounts", "mongo", ARGS)))
    local theirs = world:id "Microsoft.DocumentDB/databaseAccounts/mongo/mongodbDatabases/theirs"
    world.emulator:set(theirs, { properties = { resource = { id = "theirs" } } })

    local _, err = world:destroy()
    assert.matches(theirs, err.message, 1, true)

    world.emulator:remove(theirs)
    assert(world:destroy())
  end)
end)

describe("what Azure makes for our resources", function()
  local ALERTS = "microsoft.alertsmanagement/smartDetectorAlertRules/Failure Anomalies - "
  local insights =
    fixture.one(inGroup, "Insights/components", "insights", { kind = "web", Application_Type = "web" })

  it("does not stop the deletion of their group", function()
    local world <close> = services.strict()
    assert(world:up(insights))
    world.emulator:set(world:id(ALERTS .. "insights"), { location = "global" })

    local takes = fixture.step(assert(world:preview(nil, { destroy = true })), "rg").takes
    assert.matches("failure anomalies - insights", table.concat(takes, " "):lower(), 1, true)
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)

  it("does not stop it either when their maker went in an earlier run", function()
    local world <close> = services.strict()
    assert(world:up(insights))
    world.emulator:set(world:id(ALERTS .. "insights"), { location = "global" })

    assert(world:up(function()
      fixture.group()
    end))
    assert(world:destroy())
  end)

  it("needs no import to be configured, if it comes with a parent of ours", function()
    local world <close> = services.strict()
    assert(world:up(function()
      fixture.group()
      local topic = child(
        inGroup("ServiceBus/namespaces", "service-bus", {}),
        "ServiceBus/namespaces/topics",
        "events",
        {}
      )
      local billing = child(topic, "ServiceBus/namespaces/topics/subscriptions", "billing", {})
      child(billing, "ServiceBus/namespaces/topics/subscriptions/rules", "$Default", {
        filterType = "SqlFilter",
        sqlFilter = { sqlExpression = "amount > 0" },
      })
    end))
    assert.same({}, fixture.ops(world:preview()))
    assert(world:destroy())
  end)

  it("does not include a website's container that someone else has switched on", function()
    local world <close> = services.strict()
    assert(world:up(fixture.one(fixture.storage, "files")))
    world.emulator:set(
      world:id "Microsoft.Storage/storageAccounts/files/blobServices/default/containers/$web",
      {}
    )

    local _, err = world:destroy()
    assert.matches("containers/$web", err.message, 1, true)
  end)

  it("is told apart from what it made for others", function()
    local world <close> = services.strict()
    assert(world:up(insights))
    world.emulator:set(world:id(ALERTS .. "theirs"), { location = "global" })

    local _, err = world:destroy()
    assert.matches("Failure Anomalies - theirs", err.message, 1, true)
  end)
end)

describe("a pool's count", function()
  local POOL = "Microsoft.ContainerService/managedClusters/cluster/agentPools/"

  local function program(edits)
    local function pool(args)
      return fixture.with(
        fixture.with(args, { count = 1, enableAutoScaling = true, minCount = 1, maxCount = 9 }),
        edits
      )
    end
    return function()
      fixture.group()
      local cluster = inGroup("ContainerService/managedClusters", "cluster", {
        dnsPrefix = "cluster",
        agentPoolProfiles = { pool { name = "system", mode = "System" } },
      })
      child(cluster, "ContainerService/managedClusters/agentPools", "apps", pool {})
    end
  end

  local function scaled(edits)
    -- The emulator's own autoscaler must not move the count meanwhile.
    local world = fixture.start({}, { strict = true, lro = 0.001, settle = 3600 })
    assert(world:up(program(edits)))
    for _, name in ipairs { "system", "apps" } do
      world:tamper(world:id(POOL .. name), function(body)
        body.properties.count = 5
      end)
    end
    return world
  end

  local function counts(world)
    local function count(name)
      return world.emulator:get(world:id(POOL .. name)).properties.count
    end
    return { count "system", count "apps" }
  end

  it("is the autoscaler's: no drift, and an update keeps it", function()
    local world <close> = scaled()
    assert.same({}, fixture.ops(world:preview()))

    assert(world:up(program { maxCount = 12 }))
    assert.same({ 5, 5 }, counts(world))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("is still changed by an edit", function()
    local world <close> = scaled()
    assert(world:up(program { count = 3 }))
    assert.same({ 3, 3 }, counts(world))
  end)

  it("is ours again, in the plan too, when autoscaling is turned off", function()
    local world <close> = scaled()
    assert(world:up(program { maxCount = 12 }))

    local step =
      fixture.step(assert(world:preview(program { maxCount = 12, enableAutoScaling = false })), "apps")
    assert.same({ "properties.count", "properties.enableAutoScaling" }, fixture.paths(step))
  end)

  it("drifts when autoscaling is off", function()
    local world <close> = scaled { enableAutoScaling = false }
    assert.same({ cluster = "update", apps = "update" }, fixture.ops(world:preview()))
  end)
end)

describe("a scale set's capacity", function()
  local ID = "Microsoft.Compute/virtualMachineScaleSets/workers"

  local function scaler(target, enabled)
    return inGroup("Insights/autoscalesettings", "scaler", {
      location = "eastus",
      targetResourceUri = target,
      enabled = enabled,
      profiles = {
        { name = "all", capacity = { minimum = "1", maximum = "9", default = "2" }, rules = azure.array {} },
      },
    })
  end

  local function program(edits)
    return function()
      fixture.group()
      local workers = azure.compute.VirtualMachineScaleSet("workers", {
        resourceGroupName = "rg",
        vmScaleSetName = "workers",
        sku = { name = "Standard_B1s", capacity = edits.capacity or 2 },
        tags = edits.tags,
      })
      if not edits.alone then
        scaler(edits.target or workers.id, edits.enabled ~= false)
      end
    end
  end

  local function scaled(edits)
    local world = fixture.start()
    assert(world:up(program(edits)))
    world:tamper(world:id(ID), function(body)
      body.sku.capacity = 5
    end)
    return world
  end

  it("is its autoscale setting's: no drift, and an update keeps it, but an edit is sent", function()
    local world <close> = scaled {}
    assert.same({}, fixture.ops(world:preview()))

    assert(world:up(program { tags = { a = "b" } }))
    assert.equal(5, world.emulator:get(world:id(ID)).sku.capacity)
    assert.same({}, fixture.ops(world:preview()))

    assert(world:up(program { capacity = 3 }))
    assert.equal(3, world.emulator:get(world:id(ID)).sku.capacity)
  end)

  it("is ours again, in the plan too, when the setting is turned off", function()
    local world <close> = scaled {}
    assert(world:up(program { tags = { a = "b" } }))

    local off = program { tags = { a = "b" }, enabled = false }
    assert.same({ "sku.capacity" }, fixture.paths(fixture.step(assert(world:preview(off)), "workers")))
    assert(world:up(off))
    assert.equal(2, world.emulator:get(world:id(ID)).sku.capacity)
  end)

  it("is that of a setting outside the stack too, for as long as that is on", function()
    local world <close> = scaled { alone = true }
    assert(world.client:create(scaler(world:id(ID), true)):wait())
    assert.same({}, fixture.ops(world:preview()))

    assert(world:up(program { alone = true, tags = { a = "b" } }))
    assert.equal(5, world.emulator:get(world:id(ID)).sku.capacity)
    assert.same({}, fixture.ops(world:preview()))
    assert.same({}, fixture.ops(world:preview(nil, { refresh = false })))

    assert(world.client:create(scaler(world:id(ID), false)):wait())
    assert.same({ "sku.capacity" }, fixture.paths(fixture.step(assert(world:preview()), "workers")))
    assert(world:up())
    assert.equal(2, world.emulator:get(world:id(ID)).sku.capacity)
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("drifts when the settings may not be listed", function()
    local world <close> = scaled { alone = true }
    world.emulator:inject {
      method = "GET",
      path = "autoscalesettings",
      status = 403,
      code = "AuthorizationFailed",
    }
    assert.same({ workers = "update" }, fixture.ops(world:preview()))
  end)

  it("drifts when the setting is for something else", function()
    local world <close> = scaled { target = "/subscriptions/1/resourceGroups/g/providers/" .. ID }
    assert.same({ workers = "update" }, fixture.ops(world:preview()))
  end)
end)

describe("a virtual machine", function()
  local function program(options)
    return function()
      fixture.group()
      local disk = inGroup(
        "Compute/disks",
        "data",
        { creationData = { createOption = "Empty" } },
        { protect = options.protect }
      )
      if options.gone then
        return
      end
      inGroup("Compute/virtualMachines", "machine", {
        zones = { options.zone or "1" },
        storageProfile = {
          imageReference = {
            publisher = "Canonical",
            offer = "ubuntu",
            sku = options.sku or "22",
            version = "latest",
          },
          dataDisks = {
            {
              lun = 0,
              createOption = "Attach",
              managedDisk = { id = disk.id },
              deleteOption = options.onDelete,
            },
          },
        },
      })
    end
  end

  it("is replaced for another image", function()
    local world <close> = services.strict()
    assert(world:up(program {}))

    local step = fixture.step(assert(world:preview(program { sku = "24" })), "machine")
    assert.equal("replace", step.op)
    assert.matches("imageReference.sku", step.reason, 1, true)
  end)

  it("is updated, with a warning, for a field that is only thought to be create-only", function()
    local world <close> = services.strict()
    assert(world:up(program {}))

    local plan = assert(world:preview(program { zone = "2" }))
    assert.same({ machine = "update" }, fixture.ops(plan))
    assert.matches("zones.*replaceOnChanges", services.warnings(plan))
  end)

  it("is not deleted when Azure would delete a declared disk along with it", function()
    local world <close> = services.strict()
    assert(world:up(program { onDelete = "Delete", protect = true }))

    local result, err = world:up(program { gone = true, protect = true })
    assert.is_nil(result)
    assert.matches("data", err.message)
    assert.same({}, world:writes())
  end)
end)

describe("Application Insights", function()
  it("keeps its connection string and key out of the state and the outputs", function()
    local world <close> = fixture.start()
    local result = assert(world:up(function()
      fixture.group()
      local insights = inGroup("Insights/components", "insights", { kind = "web", Application_Type = "web" })
      return { connection = insights.ConnectionString }
    end))
    world:tamper(world:id "Microsoft.Insights/components/insights", function(body)
      body.properties.ConnectionString, body.properties.InstrumentationKey = "canary-1", "canary-2"
    end)

    assert(world:stack():refresh())
    assert.equal("[secret]", tostring(result.outputs.connection))
    assert.is_nil(world:files():find "canary")
  end)
end)
