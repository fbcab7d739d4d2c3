-- Every child type in the catalog guards its parent, and an import finds the same children.
local catalog = require "azure.catalog"
local fixture = require "spec.support.fixture"
local import = require "azure.import"
local services = require "spec.services.support"

local AI = "Microsoft.CognitiveServices/accounts/ai"
local DOOR = "Microsoft.Cdn/profiles/door"
local FILES = "Microsoft.Storage/storageAccounts/files"

local function ai()
  return services.inGroup("CognitiveServices/accounts", "ai", { kind = "AIServices", sku = { name = "S0" } })
end

local function door()
  return services.inGroup("Cdn/profiles", "door", { sku = { name = "Standard_AzureFrontDoor" } })
end

local function files()
  return fixture.storage "files"
end

local function onlyGroup()
  fixture.group()
end

local function paths(typeName)
  local found = {}
  for _, child in ipairs(catalog:children(typeName, catalog:type(typeName).apiVersion)) do
    found[child.path] = true
  end
  return found
end

describe("the children of a type", function()
  it("are sought below a setting, and not among the settings", function()
    local found = paths "Microsoft.Storage/storageAccounts"
    assert.is_true(found["blobServices/default/containers"])
    assert.is_true(found["managementPolicies/default"])
    assert.is_nil(found.blobServices)
    assert.is_nil(found.privateEndpointConnections)
  end)

  it("cost no request if the parent's own answer lists them", function()
    assert.same({}, paths "Microsoft.Network/virtualNetworks")
    assert.same({}, paths "Microsoft.Network/networkSecurityGroups")
  end)
end)

describe("someone else's child", function()
  for child, parent in pairs {
    [AI .. "/deployments/chat"] = ai,
    [DOOR .. "/originGroups/origins"] = door,
    [FILES .. "/localUsers/sftp"] = files,
    [FILES .. "/managementPolicies/default"] = files,
  } do
    it("keeps its parent, and goes with force once it is shown: " .. child, function()
      local world <close> = fixture.start()
      assert(world:up(fixture.one(parent)))
      world.emulator:set(world:id(child), { properties = {} })

      local name = child:match "^[^/]*/[^/]*/([^/]*)"
      assert.same({ world:id(child) }, fixture.step(assert(world:preview(onlyGroup)), name).foreign)
      assert.is_nil(world:up())
      assert.truthy(world.emulator:get(world:id(child)))

      assert.same({ world:id(child) }, fixture.step(assert(world:up(nil, { force = true })), name).takes)
      assert.is_nil(world.emulator:get(world:id(child)))
    end)
  end

  local function agree()
    return true
  end
  for case, run in pairs {
    ["once by a destroy with nobody to ask"] = { lists = 1, options = {} },
    ["once by one that is unattended"] = { lists = 1, options = { confirm = agree, unattended = true } },
    ["again by one that has asked"] = { lists = 2, options = { confirm = agree } },
  } do
    it("is sought " .. case .. ", and named", function()
      local world <close> = fixture.start()
      assert(world:up(fixture.one(ai)))
      local child = world:id(AI .. "/deployments/chat")
      world.emulator:set(child, { properties = {} })

      local _, err = world:destroy(run.options)

      assert.matches(child, err.message, 1, true)
      assert.truthy(world.emulator:get(child))
      local lists = 0
      for _, request in ipairs(world.emulator:requests()) do
        lists = lists + (request.path:find "/ai/deployments$" and 1 or 0)
      end
      assert.equal(run.lists, lists)
    end)
  end

  it("is not taken to be absent when its list cannot be read", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(ai)))
    local refusal = { method = "GET", path = "/ai/deployments", status = 403, code = "AuthorizationFailed" }
    world.emulator:inject(fixture.with(refusal, { times = math.huge }))

    assert.is_nil(world:up(onlyGroup))
    assert.truthy(world.emulator:get(world:id(AI)))
  end)

  it("is found on a later page", function()
    local world <close> = fixture.start(nil, { lro = false, pageSize = 1 })
    assert(world:up(fixture.one(function()
      services.child(door(), "Cdn/profiles/originGroups", "a")
    end)))
    world.emulator:set(world:id(DOOR .. "/originGroups/z"), { properties = {} })

    assert.same(
      { world:id(DOOR .. "/originGroups/z") },
      fixture.step(assert(world:preview(onlyGroup)), "door").foreign
    )
  end)

  for body, foreign in pairs {
    ['{"value":[{"name":"ai/chat"}]}'] = true,
    ['{"name":"web","properties":{}}'] = false,
  } do
    it("is sought in a list of an odd shape: " .. body, function()
      local world <close> = fixture.start()
      assert(world:up(fixture.one(ai)))
      world.emulator:inject { method = "GET", path = "/ai/deployments", status = 200, body = body }

      local step = fixture.step(assert(world:preview(onlyGroup)), "ai")
      assert.same(foreign and { world:id(AI .. "/deployments/chat") } or nil, step.foreign)
    end)
  end

  it("keeps a group if it is a deployment stack, which the group's listing leaves out", function()
    local world <close> = fixture.start()
    local theirs = world:id "Microsoft.Resources/deploymentStacks/theirs"
    assert(world:up(onlyGroup))
    world.emulator:set(theirs, { properties = {} })

    assert.same({ theirs }, fixture.step(assert(world:preview(nil, { destroy = true })), "rg").foreign)
    assert.is_nil(world:destroy())
  end)
end)

describe("a child that Azure makes by itself", function()
  it("does not keep its parent", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.one(ai)()
      services.inGroup("OperationalInsights/workspaces", "logs")
    end))
    local tables = world:id "Microsoft.OperationalInsights/workspaces/logs/tables/"
    world.emulator:set(tables .. "Heartbeat", { properties = { schema = { tableType = "Microsoft" } } })
    world.emulator:set(world:id(AI .. "/raiPolicies/Microsoft.DefaultV2"), { properties = {} })
    world.emulator:set(world:id(AI .. "/privateEndpointConnections/link"), { properties = {} })

    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)
end)

describe("the import of a group", function()
  it("has children at any depth, and none that Azure made", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.one(ai)()
      local origins = services.child(door(), "Cdn/profiles/originGroups", "origins")
      services.child(origins, "Cdn/profiles/originGroups/origins", "east", { hostName = "east.example.com" })
    end))
    world.emulator:set(world:id(AI .. "/raiPolicies/Microsoft.DefaultV2"), { properties = {} })
    world.emulator:set(world:id(AI .. "/raiPolicies/stern"), { properties = {} })

    local program = assert(import(world.client, world:id())).program
    assert.matches("east.example.com", program, 1, true)
    assert.matches("stern", program)
    assert.not_matches("DefaultV2", program)
  end)
end)
