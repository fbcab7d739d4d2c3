local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"
local one = fixture.one

local FAR_GROUP = "/subscriptions/" .. scenario.OTHER_SUBSCRIPTION .. "/resourceGroups/far"

describe("a resource in a group of another subscription", function()
  local function program(world)
    return function()
      local client = world.emulator:client { subscriptionId = scenario.OTHER_SUBSCRIPTION }
      scenario.group("near", "far")
      local group = scenario.group("far", "far", { client = client })
      fixture.nsg("web", { resourceGroupName = group.name, location = "eastus" })
    end
  end

  it("follows the group whose name it is given, although the stack's has a namesake", function()
    local world <close> = fixture.start()
    assert(world:up(program(world)))
    assert.truthy(world.emulator:get(FAR_GROUP .. "/providers/" .. scenario.WEB))
    assert.same({}, fixture.ops(world:preview()))
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)

  it("takes along a child that is placed by names", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      local client = world.emulator:client { subscriptionId = scenario.OTHER_SUBSCRIPTION }
      local group = scenario.group("far", "far", { client = client })
      local network = fixture.network("net", { resourceGroupName = group.name })
      azure.network.Subnet("a", { resourceGroupName = "far", virtualNetworkName = network.name })
    end))
    assert.truthy(world.emulator:get(FAR_GROUP .. "/providers/" .. scenario.NET .. "/subnets/a"))
  end)

  it("has a plan that names the subscriptions, which a plan for one does not", function()
    local world <close> = fixture.start()
    local plan = assert(world:preview(program(world)))
    assert.equal(scenario.OTHER_SUBSCRIPTION, fixture.step(plan, "web").subscription)
    assert.equal(world.emulator.subscriptionId, fixture.step(plan, "near").subscription)
    assert.matches("99999999", tostring(plan))
    assert.is_nil(fixture.step(assert(world:preview(scenario.groupAlone)), "rg").subscription)
  end)
end)

describe("a resource at a second endpoint with the same subscription id", function()
  local function deploy(world, far)
    assert(world:up(function()
      fixture.group()
      scenario.group("far", "far", { client = far.client })
    end))
  end

  -- Either it was deleted where it is, or it is still in the state.
  local function assertNotOrphaned(world, far)
    assert.is_nil(world:request("DELETE", "far"))
    assert.equal(#far.emulator:resources() == 1, world:recorded().far ~= nil)
  end

  local RUNS = {
    ["an up that drops it"] = function(world)
      world:up(scenario.groupAlone)
    end,
    ["an up that drops it without a refresh"] = function(world)
      world:up(scenario.groupAlone, { refresh = false })
    end,
    ["a destroy with no program"] = function(world)
      azure.stack({ state = world.state, client = world.client }):destroy()
    end,
    ["a refresh with no program"] = function(world)
      azure.stack({ state = world.state, client = world.client }):refresh()
    end,
  }
  for what, run in pairs(RUNS) do
    it("is not looked for at the first by " .. what, function()
      local world <close> = fixture.start()
      local far <close> = fixture.start()
      deploy(world, far)
      run(world)
      assertNotOrphaned(world, far)
    end)
  end

  it("is not looked for through another client that the program still has", function()
    local world <close> = fixture.start()
    local far <close> = fixture.start()
    local home <close> = fixture.start()
    home.client = home.emulator:client { subscriptionId = scenario.OTHER_SUBSCRIPTION }
    local function near()
      fixture.group({}, { client = world.client })
    end
    assert(home:up(function()
      scenario.group("far", "far", { client = far.client })
      near()
    end))
    home:up(near)
    assert.is_nil(world:request("DELETE", "far"))
    assert.equal(#far.emulator:resources() == 1, home:recorded().far ~= nil)
  end)

  it("is deleted through its own client, and its namesake at the first stays", function()
    local world <close> = fixture.start()
    local far <close> = fixture.start()
    deploy(world, far)
    local namesake = world.subscription .. "/resourceGroups/far"
    world.emulator:set(namesake, { location = "eastus" })
    world.options.clients = { far.client }
    assert(world:up(scenario.groupAlone))
    assert.same({}, far.emulator:resources())
    assert.truthy(world.emulator:get(namesake))
  end)
end)

describe("a 404 that is about the subscription", function()
  local RUNS = {
    ["a destroy"] = function(world)
      return world:destroy()
    end,
    ["a refresh"] = function(world)
      return world:stack():refresh()
    end,
    ["an up that drops a resource"] = function(world)
      return world:up(scenario.groupAlone)
    end,
    ["an up without a refresh"] = function(world)
      return world:up(scenario.groupAlone, { refresh = false })
    end,
    ["a preview"] = function(world)
      return world:preview()
    end,
  }

  for what, run in pairs(RUNS) do
    it("fails " .. what .. ", and takes nothing out of the state", function()
      local world <close> = fixture.start()
      assert(world:up(one(fixture.nsg, "web")))
      world.emulator:inject { status = 404, code = "SubscriptionNotFound", times = math.huge }
      assert.equal("SubscriptionNotFound", scenario.refusal(run(world)).code)

      local recorded = world:recorded()
      assert.truthy(recorded.rg and recorded.web)
    end)
  end

  it("is no leave to create over what someone else has there", function()
    local world <close> = fixture.start()
    assert(scenario.neighbour(world, "other", one(fixture.nsg, "web", { tags = { owner = "them" } })):up())
    world.emulator:inject { method = "GET", status = 404, code = "SubscriptionNotFound", times = math.huge }

    assert.equal("SubscriptionNotFound", scenario.refusal(world:up(one(fixture.nsg, "web"))).code)
    assert.same({}, world:writes())
  end)

  it("fails a DELETE that alone gets it", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web")))
    world.emulator:inject { method = "DELETE", status = 404, code = "SubscriptionNotFound", times = math.huge }
    scenario.refusal(world:destroy())
    assert.truthy(world:recorded().web)
  end)

  it("is like one about the type or the API version", function()
    for _, code in ipairs { "InvalidResourceType", "InvalidResourceNamespace", "NoRegisteredProviderFound" } do
      local world <close> = fixture.start()
      assert(world:up(one(fixture.nsg, "web")))
      world.emulator:inject { path = "/web", status = 404, code = code, times = math.huge }
      world:stack():refresh()
      assert.truthy(world:recorded().web, code)
    end
  end)

  it("is unlike one about the group, which takes its contents out of the state", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web")))
    world.emulator:remove(world:id())
    assert(world:stack():refresh())
    assert.same({}, world:recorded())
  end)
end)

describe("a stack's state", function()
  it("is not emptied by a run against another endpoint", function()
    local world <close> = fixture.start()
    local elsewhere <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web")))
    local before = shell.read(world:path "state.json")

    local stack = azure.stack { state = world.state, client = elsewhere.client, program = world.program }
    for _, operation in ipairs { "refresh", "destroy" } do
      scenario.refusal(stack[operation](stack))
    end
    scenario.refusal(
      azure.stack({ state = world.state, client = elsewhere.client, program = scenario.groupAlone }):up()
    )
    assert.same({}, scenario.changes(elsewhere.emulator))
    assert.equal(before, shell.read(world:path "state.json"))
  end)

  it("is not emptied there either if it has only a built-in provider's resources", function()
    local world <close> = fixture.start()
    local elsewhere <close> = fixture.start()
    assert(world:up(function()
      azure.entra.Application("app", { displayName = "App" })
    end))

    elsewhere.client = elsewhere.emulator:client { retry = { delay = 0.001, maxDelay = 0.001 } }
    local stack = azure.stack { state = world.state, client = elsewhere.client, program = world.program }
    assert.matches("another place", scenario.refusal(stack:destroy()).message)
    assert.same({ app = "ready" }, world:recorded())
  end)

  it("serves its emulator when that comes back on another port", function()
    local options = { dir = shell.scratch(), lro = false }
    local world <close> = fixture.start(nil, options)
    assert(world:up(one(fixture.nsg, "web")))
    local port = tonumber(world.emulator.url:match "%d+$")
    world.emulator:close()

    local _ <close> = assert(azure.emulator.start { port = port })
    world.emulator = assert(azure.emulator.start(options))
    world.client = world.emulator:client()
    assert.same({}, fixture.ops(world:stack():refresh()))
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)
end)
