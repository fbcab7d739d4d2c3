local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"
local one = fixture.one

local COUNT = 40
local RETAINED = { retainOnDelete = true }

local function subnets(options, networkOptions)
  return one(function()
    local network = fixture.network("net", nil, networkOptions)
    for index = 1, COUNT do
      fixture.subnet("s" .. index, network, { addressPrefix = ("10.0.%d.0/24"):format(index) }, options)
    end
  end)
end

local function subnetId(world, index)
  return world:id(scenario.NET .. "/subnets/s" .. index)
end

-- How often the run has written the network's record to the journal.
local function timesJournalled(world, run)
  local most = 0
  world.options.onEvent = function()
    local journal = shell.exists(world:path "journal") and shell.read(world:path "journal") or ""
    local _, times = journal:gsub('"type":"Microsoft.Network/virtualNetworks"}\n', "")
    most = math.max(most, times)
  end
  assert(run())
  return most
end

describe("resources that are let go together", function()
  it("all keep their network from being deleted", function()
    local world <close> = fixture.start()
    assert(world:up(subnets(RETAINED)))
    assert(world:up(one(fixture.network, "net")))

    assert.equal(COUNT, #fixture.step(scenario.asked(world:stack(), "destroy"), "net").foreign)
  end)

  it("rewrite their network's record once", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      subnets(RETAINED)()
      fixture.nsg "web"
    end))

    local times = timesJournalled(world, function()
      return world:up(one(fixture.network, "net"))
    end)
    assert.is_true(times >= 1 and times <= 2, times .. " times")
  end)

  it("are looked for without waiting for one another", function()
    local world <close> = fixture.start()
    assert(world:up(subnets(RETAINED, RETAINED)))
    assert(world:up(scenario.groupAlone))
    world.emulator:inject { method = "GET", path = "/subnets/s10", status = 503, retryAfter = 1 }
    scenario.asked(world:stack(), "destroy", { preflight = false })

    local requests = world.emulator:requests()
    assert.equal(subnetId(world, 10), requests[#requests].path)
  end)

  it("still count at the gate if the plan could not read them", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web", nil, RETAINED)))
    assert(world:up(scenario.groupAlone))
    world.emulator:remove(world:id(scenario.WEB))

    world.emulator:inject { method = "GET", path = "/networkSecurityGroups/web", status = 403 }
    assert.matches("is not deleted", scenario.refusal(world:destroy()).message)
    assert.same({}, world:writes())
    assert(world:destroy())
  end)

  it("are left to their network's own guard once that is in the stack again", function()
    local world <close> = fixture.start()
    assert(world:up(subnets(RETAINED, RETAINED)))
    assert(world:up(scenario.groupAlone))
    assert(world:up(one(fixture.network, "net", nil, { import = true })))

    local plan = scenario.asked(world:stack(), "destroy")
    assert.equal(COUNT, #fixture.step(plan, "net").foreign)
    assert.is_nil(fixture.step(plan, "rg").foreign)
  end)

  it("do not count once they are gone", function()
    local world <close> = fixture.start()
    assert(world:up(subnets(RETAINED, RETAINED)))
    assert(world:up(scenario.groupAlone))
    for index = 2, COUNT do
      assert(world.client:delete(subnetId(world, index), { apiVersion = "2023-09-01" }):wait())
    end

    local foreign = fixture.step(scenario.asked(world:stack(), "destroy"), "rg").foreign
    table.sort(foreign)
    assert.same({ world:id(scenario.NET), subnetId(world, 1) }, foreign)
  end)
end)

describe("subnets that have left their network's list", function()
  it("do not each rewrite its record when they are deleted", function()
    local world <close> = fixture.start()
    local listed = {}
    for index = 1, COUNT do
      listed[index] = { name = "s" .. index, addressPrefix = ("10.0.%d.0/24"):format(index) }
    end
    assert(world:up(one(fixture.network, "net", { subnets = listed })))
    assert(world:up(subnets()))
    assert(world:up(subnets()))

    local times = timesJournalled(world, function()
      return world:destroy()
    end)
    assert.is_true(times >= 1 and times <= 2, times .. " times")
  end)
end)
