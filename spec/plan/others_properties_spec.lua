local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local one, step = fixture.one, fixture.step

local APP = "Microsoft.App/containerApps/shop"
local DOMAINS = { { name = "shop.example", bindingType = "Disabled" } }

local function app(image, opts, ingress)
  return one(function()
    azure.type "Microsoft.App/containerApps"("shop", {
      name = "shop",
      resourceGroupName = "rg",
      configuration = { ingress = fixture.with({ external = true, targetPort = 80 }, ingress) },
      template = { containers = { { name = "web", image = image } } },
    }, opts)
  end)
end

local function bind(world, domains)
  world:tamper(world:id(APP), function(body)
    body.properties.configuration.ingress.customDomains = domains
  end)
end

local function domainsOf(world)
  return world.emulator:get(world:id(APP)).properties.configuration.ingress.customDomains
end

local function bound()
  local world = fixture.start()
  assert(world:up(app "shop:1"))
  bind(world, DOMAINS)
  return world
end

describe("a property that someone else has set", function()
  it("is no change, and is kept by every later update", function()
    local world <close> = bound()
    assert.same({}, fixture.ops(world:preview()))
    for edition = 2, 4 do
      assert(world:up(app("shop:" .. edition)))
      assert.same(DOMAINS, domainsOf(world))
    end
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("is named in the plan of an update", function()
    local world <close> = bound()
    local carried = step(assert(world:preview(app "shop:2")), "shop").carried
    assert.same({ "properties.configuration.ingress.customDomains" }, carried)
  end)

  it("is kept after a refresh, and after an up that had nothing to do", function()
    local world <close> = bound()
    assert(world:stack():refresh())
    assert(world:up())
    assert(world:up(app "shop:2"))
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept by a run that does not read Azure for its plan", function()
    local world <close> = bound()
    assert(world:up(app "shop:2", { refresh = false }))
    assert(world:up(app "shop:3", { refresh = false }))
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept when it is set between the plan and the write", function()
    local world <close> = fixture.start()
    assert(world:up(app "shop:1"))
    world:up(app "shop:2", {
      confirm = function()
        bind(world, DOMAINS)
        return true
      end,
    })
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept when a failed update is written again", function()
    local world <close> = bound()
    world.emulator:inject { method = "PUT", path = "/shop", fail = true }
    scenario.refusal(world:up(app "shop:2"))
    assert(world:up())
    assert(world:up(app "shop:3"))
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept when it was there before an import", function()
    local world <close> = bound()
    assert(world:stack():forget "shop")
    assert(world:up(app("shop:1", { import = true })))
    assert(world:up(app "shop:2"))
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept by an import that updates at once", function()
    local world <close> = bound()
    assert(world:stack():forget "shop")
    assert(world:up(app("shop:2", { import = true })))
    assert(world:up(app "shop:3"))
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("is kept by the stack that the resource is moved to", function()
    local world <close> = bound()
    assert(world:up(app "shop:2"))
    assert(world:stack():move("rg", scenario.neighbour(world, "other")))
    assert(scenario.neighbour(world, "other", app "shop:3"):up())
    assert.same(DOMAINS, domainsOf(world))
  end)

  it("follows its owner's later edits, and stays away once they remove it", function()
    local world <close> = bound()
    assert(world:up(app "shop:2"))
    local moved = { { name = "moved.example", bindingType = "Disabled" } }
    bind(world, moved)
    assert(world:up(app "shop:3"))
    assert.same(moved, domainsOf(world))

    bind(world, nil)
    assert(world:up(app "shop:4"))
    assert.is_nil(domainsOf(world))
  end)

  it("becomes ours when we declare it, and goes when we then drop it", function()
    local world <close> = bound()
    assert(world:up(app "shop:2"))
    local ours = { { name = "ours.example", bindingType = "Disabled" } }
    assert(world:up(app("shop:2", nil, { customDomains = ours })))
    assert(world:up(app "shop:2"))
    assert.is_nil(azure.json.encode(domainsOf(world) or {}):find "ours.example")
  end)

  it("is kept inside a list item that we declare", function()
    local world <close> = bound()
    world:tamper(world:id(APP), function(body)
      body.properties.template.containers[1].command = { "serve" }
    end)
    assert(world:up(app "shop:2"))
    assert.same({ "serve" }, world.emulator:get(world:id(APP)).properties.template.containers[1].command)
  end)

  it("is kept on a subnet that we declare inline", function()
    local world <close> = fixture.start()
    local function network(edition)
      return one(
        fixture.network,
        "net",
        { subnets = { scenario.inlineSubnet "a" }, tags = { edition = edition } }
      )
    end
    assert(world:up(network "1"))
    local subnet = world:id(scenario.NET .. "/subnets/a")
    local properties =
      { addressPrefix = "10.0.1.0/24", networkSecurityGroup = { id = world:id(scenario.WEB) } }
    world.emulator:set(world:id(scenario.WEB), { location = "eastus" })
    assert(world.client:put(subnet, { properties = properties }):wait())

    assert(world:up(network "2"))
    assert.same(properties.networkSecurityGroup, world.emulator:get(subnet).properties.networkSecurityGroup)
  end)

  it("is kept on a subnet that leaves the list under a late name, and joins it again", function()
    local world <close> = fixture.start()
    local function listed(edition)
      local args = { subnets = { scenario.inlineSubnet "a" }, tags = { edition = edition } }
      return one(fixture.network, "net", args, { retainOnDelete = true })
    end
    assert(
      world:up(
        one(fixture.network, "net", { subnets = { scenario.inlineSubnet "a" }, tags = { edition = "1" } })
      )
    )
    local subnet = world:id(scenario.NET .. "/subnets/a")
    world:tamper(subnet, function(body)
      body.properties.defaultOutboundAccess = false
    end)

    assert(world:up(one(function()
      local network = fixture.network("net", { tags = { edition = "1" } }, { retainOnDelete = true })
      fixture.subnet("a", network, { name = scenario.late(fixture.identity "source", "a") })
    end)))
    assert(world:up(listed "1", { refresh = false }))
    assert(world:up(listed "2"))
    assert.is_false(world.emulator:get(subnet).properties.defaultOutboundAccess)
  end)

  it("is kept at the top of the body, and when it is false", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    world:tamper(world:id(scenario.FILES), function(body)
      body.identity = { type = "SystemAssigned", principalId = "11111111-0000-4000-8000-000000000000" }
      body.properties.allowSharedKeyAccess = false
    end)
    assert(world:up(one(fixture.storage, "files", { tags = { edition = "2" } })))
    local sent = world:request("PUT", "files").body
    assert.same({ type = "SystemAssigned" }, sent.identity)
    assert.is_false(sent.properties.allowSharedKeyAccess)
  end)

  it("is shown as a loss, and its mask is not sent, when Azure hides its value", function()
    local world <close> = fixture.start()
    assert(world:up(app "shop:1"))
    world:tamper(world:id(APP), function(body)
      body.properties.configuration.ingress.clientCertificateMode = "require"
      body.properties.workloadProfileName = "********"
    end)
    local update = step(assert(world:up(app "shop:2")), "shop")
    assert.same({ "properties.workloadProfileName" }, update.losses)
    assert.is_nil(world:request("PUT", "shop").body.properties.workloadProfileName)
  end)
end)

describe("an update does not send back", function()
  it("what Azure filled in by itself", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    local declared = world:request("PUT", "files").body
    assert(world:up(one(fixture.storage, "files", { tags = { edition = "2" } })))
    assert.same(fixture.with(declared, { tags = { edition = "2" } }), world:request("PUT", "files").body)
  end)

  it("a read-only property that has changed", function()
    local world <close> = bound()
    world:tamper(world:id(APP), function(body)
      body.properties.latestRevisionName = "shop--2"
    end)
    assert(world:up(app "shop:2"))
    assert.is_nil(world:request("PUT", "shop").body.properties.latestRevisionName)
  end)

  it("a property that we have taken out, even if someone changed it first", function()
    local world <close> = fixture.start()
    assert(world:up(app("shop:1", nil, { allowInsecure = false })))
    world:tamper(world:id(APP), function(body)
      body.properties.configuration.ingress.allowInsecure = true
    end)
    assert(world:up(app "shop:2"))
    assert.is_nil(world:request("PUT", "shop").body.properties.configuration.ingress.allowInsecure)
  end)

  it("a property that only an update of ours that failed had set", function()
    local world <close> = fixture.start()
    assert(world:up(app "shop:1"))
    world.emulator:inject { method = "PUT", path = "/shop", fail = true }
    scenario.refusal(world:up(app("shop:1", nil, { allowInsecure = true })))
    assert(world:up(app "shop:1"))
    assert.is_nil(world:request("PUT", "shop").body.properties.configuration.ingress.allowInsecure)
  end)
end)
