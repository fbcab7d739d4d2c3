-- The options of a run that say what it leaves alone, what it makes again, and how long it waits for the lock.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"

local function program(tier)
  return function()
    fixture.group()
    local identity = fixture.identity("app", { tags = { tier = tier } })
    fixture.nsg("web", { tags = { tier = tier, user = identity.principalId } })
    fixture.subnet("a", fixture.network("net", { tags = { tier = tier } }))
  end
end

local function deployed()
  local world = fixture.start()
  assert(world:up(program "1"))
  return world
end

describe("exclude", function()
  it("leaves a resource as it is, and updates the rest", function()
    local world <close> = deployed()
    assert.same({ web = "update", net = "update" }, fixture.ops(world:up(program "2", { exclude = "app" })))
    assert.same({ app = "update" }, fixture.ops(world:preview()))
  end)

  it("leaves out what needs a resource that it keeps from being made", function()
    local world <close> = fixture.start()
    assert(world:up(program "1", { exclude = "app" }))
    assert.same({ rg = "ready", net = "ready", a = "ready" }, world:recorded())
  end)

  it("keeps from a destroy what the resource holds, lies in and uses", function()
    local world <close> = deployed()
    assert(world:destroy { exclude = "web" })
    assert.same({ rg = "ready", web = "ready", app = "ready" }, world:recorded())

    assert(world:up())
    assert(world:destroy { exclude = "net" })
    assert.same({ rg = "ready", net = "ready", a = "ready" }, world:recorded())
  end)

  it("refuses a slip in the name, and a replacement that would take the resource along", function()
    local world <close> = deployed()
    assert.matches("did you mean 'web'", scenario.refusal(world:destroy { exclude = "wep" }).message)
    assert.matches(
      "exclude that too",
      scenario.refusal(world:up(nil, { exclude = "a", replace = "net" })).message
    )
    assert.same({}, world:writes())
  end)
end)

describe("replace", function()
  it("deletes a resource and makes it again, with what it holds, and needs no further consent", function()
    local world <close> = deployed()
    assert.same({ net = "replace", a = "replace" }, fixture.ops(world:up(nil, { replace = "net" })))
    assert.same({ "DELETE a", "DELETE net", "PUT net", "PUT a" }, scenario.changes(world.emulator))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("does not overcome protect", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.nsg, "web", {}, { protect = true })))
    assert.equal("protected", scenario.refusal(world:up(nil, { replace = "web" })).kind)
  end)

  it("is saved with a plan, which can be applied only once", function()
    local world <close>, path = deployed(), shell.scratch() .. "/plan.json"
    assert(assert(world:preview(nil, { replace = "web" })):save(path))
    assert.same({ web = "replace" }, fixture.ops(world:up(nil, { plan = path })))
    assert.matches("stale", scenario.refusal(world:up(nil, { plan = path })).message)
  end)
end)

describe("lockTimeout", function()
  it("waits for the run that holds the lock, and gives up after that time", function()
    local world <close> = fixture.start()
    local function start(options)
      return azure
        .stack({ program = program "1", client = world.client, state = world.state })
        :start("up", options)
    end

    local asked, impatient, patient
    local first = start {
      confirm = function()
        asked = true
        patient, impatient = start { lockTimeout = "5m" }, start { lockTimeout = 0.05 }
        return not impatient:wait()
      end,
    }
    assert(first:wait())
    assert.is_true(asked)
    assert.equal("locked", scenario.refusal(impatient:wait()).kind)
    assert.same({}, fixture.ops(patient:wait()))
  end)
end)

describe("a targeted destroy", function()
  it("does not force away, with its group, a retained resource that another one uses", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(function()
      local group = scenario.group("other", "other")
      local used = fixture.identity("app", { resourceGroupName = group.name }, { retainOnDelete = true })
      fixture.nsg("web", { tags = { user = used.principalId } })
    end)))

    assert.matches(
      "'web' still uses it",
      scenario.refusal(world:destroy { target = "other", force = true }).message
    )
    assert.same({}, world:writes())
  end)
end)
