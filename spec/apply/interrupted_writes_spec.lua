local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local services = require "spec.services.support"
local shell = require "spec.support.shell"
local one, step = fixture.one, fixture.step

describe("the plan after a write that did not end well shows what it will change", function()
  it("when that was an import's", function()
    local world <close> = fixture.start()
    world.emulator:set(world:id(), { location = "eastus", tags = { edition = "theirs" } })
    world.client = world.emulator:client { retry = false }
    world.emulator:inject { method = "PUT", drop = true, times = math.huge }
    scenario.refusal(world:up(function()
      fixture.group({ tags = { edition = "ours" } }, { import = true })
    end))
    world.emulator:clearFaults()

    local update = step(assert(world:preview()), "rg")
    assert.same(
      { { path = "tags.edition", before = "theirs", after = "ours", drift = false } },
      update.changes
    )
    assert.is_nil(update.carried)
  end)

  it("when that was an import's, of a value that is now ignored", function()
    local world <close> = fixture.start()
    world.emulator:set(world:id(), { location = "eastus" })
    world.client = world.emulator:client { retry = false }
    local function imported(ignored)
      return function()
        fixture.group({ tags = { edition = "ours" } }, { import = true, ignoreChanges = ignored })
      end
    end
    world.emulator:inject { method = "PUT", drop = true, times = math.huge }
    scenario.refusal(world:up(imported(nil)))
    world.emulator:clearFaults()

    assert.same(
      { "tags.edition" },
      fixture.paths(step(assert(world:preview(imported { "tags.edition" })), "rg"))
    )
  end)

  it("when that may have set another secret than is declared", function()
    local world <close> = fixture.start()
    assert(world:up(one(scenario.server)))
    world.emulator:inject { method = "PUT", path = "/db", fail = true }
    scenario.refusal(world:up(one(scenario.server, { administratorLoginPassword = "second-Passw0rd" })))

    local update = step(assert(world:preview(one(scenario.server))), "db")
    assert.same({ "properties.administratorLoginPassword" }, fixture.paths(update))
  end)

  it("when that was a create's, which may only have recovered an older secret", function()
    local world <close> = services.strict()
    local function vaultWith(value)
      return one(function()
        local vault = fixture.vault "vault"
        return value and services.child(vault, "KeyVault/vaults/secrets", "key", { value = value })
      end)
    end
    assert(world:up(vaultWith "first canary"))
    assert(world:up(vaultWith(nil)))
    world.client = world.emulator:client { retry = false }
    world.emulator:inject { method = "PUT", path = "/secrets/key", drop = true, times = math.huge }
    scenario.refusal(world:up(vaultWith "second canary"))
    world.emulator:clearFaults()

    assert.same({ "properties.value" }, fixture.paths(step(assert(world:preview()), "key")))
    assert(world:up())
    assert.equal("second canary", world:request("PUT", "key").body.properties.value)
  end)

  it("when that was a lock's, which may bar more than was applied", function()
    local world <close> = services.strict()
    local function locked(level, tag)
      return function()
        local group = fixture.group()
        fixture.identity("app", { tags = { tag = tag } })
        if level then
          services.child(group, "Authorization/locks", "lock", { level = level })
        end
      end
    end
    assert(world:up(locked "CanNotDelete"))
    world.emulator:inject { method = "PUT", path = "/locks/lock", drop = true, times = math.huge }
    world.client = world.emulator:client { retry = false }
    scenario.refusal(world:up(locked "ReadOnly"))
    world.emulator:clearFaults()
    world:tamper(world:id "Microsoft.Authorization/locks/lock", function(body)
      body.properties.level = "ReadOnly"
    end)
    world.client = world.emulator:client()

    assert(world:up(locked(nil, "new")))
    assert.equal("DELETE lock", world:writes()[1])
  end)

  it("when that was a create's, and someone has edited the resource since", function()
    local world <close> = fixture.start()
    world.emulator:inject { method = "PUT", path = "/db", fail = true }
    scenario.refusal(world:up(one(scenario.server, { tags = { edition = "ours" } })))
    world:tamper(world:id(scenario.SERVER), function(body)
      body.tags.edition = "theirs"
    end)
    assert.same({ "tags.edition" }, fixture.paths(step(assert(world:preview()), "db")))
  end)
end)

describe("a resource whose create was cut short", function()
  -- The state is as the journal had it when the PUT was answered.
  local function cutShort(subnets)
    local world, journal = fixture.start(), nil
    assert(world:up(scenario.groupAlone))
    local snapshot = shell.read(world:path "state.json")
    world.client = world.emulator:client {
      log = function(line)
        journal = journal or (line:find "PUT" and shell.read(world:path "journal"))
      end,
    }
    assert(world:up(one(fixture.network, "net", { tags = { edition = "ours" }, subnets = subnets })))
    shell.write(world:path "state.json", snapshot)
    shell.write(world:path "journal", journal)
    assert.equal("creating", world:recorded().net)
    return world
  end

  it("is not written again if it is as declared", function()
    local world <close> = cutShort()
    assert(world:up())
    assert.same({}, world:writes())
  end)

  it("does not count what others have added since as its own", function()
    local world <close> = cutShort()
    world.emulator:set(world:id(scenario.NET .. "/subnets/theirs"), { properties = {} })
    assert(world:up())
    assert.matches("subnets/theirs", scenario.refusal(world:destroy()).message)
  end)

  it("is read by a plan with no refresh, which shows what the first attempt has left", function()
    local world <close> = cutShort()
    local plan = assert(world:preview(one(fixture.network, "net"), { refresh = false }))
    assert.matches("^tags", fixture.paths(step(plan, "net"))[1])
  end)

  it("cannot be planned with no credentials", function()
    local world <close> = cutShort()
    local program = one(fixture.network, "net")
    local stack <close> = azure.stack { state = world.state, program = program }
    local err = scenario.refusal(stack:preview { refresh = false })
    assert.equal("auth", err.kind)
    assert.matches("net: an earlier run left it unfinished", err.message)
  end)

  for what, refresh in pairs { with = true, without = false } do
    it(("keeps a member that is now declared under a late name, %s a refresh"):format(what), function()
      local world <close> = cutShort { scenario.inlineSubnet "a" }
      local program = one(function()
        local network = fixture.network("net", { tags = { edition = "next" } })
        fixture.subnet("a", network, { name = scenario.late(fixture.identity "app", "a") })
      end)
      world.emulator:inject { method = "PUT", path = "/app", status = 400 }
      scenario.refusal(world:up(program, { refresh = refresh }))
      assert.same({ "a" }, scenario.names(world:request("PUT", "net").body.properties.subnets or {}))

      assert(world:up())
      assert.equal("ready", world:recorded().a)
    end)

    it(("gets back a value that someone has edited since, %s a refresh"):format(what), function()
      local world <close> = cutShort()
      world:tamper(world:id(scenario.NET), function(body)
        body.tags.edition = "theirs"
      end)
      assert(world:up(nil, { refresh = refresh }))
      assert.equal("ours", world.emulator:get(world:id(scenario.NET)).tags.edition)
    end)
  end
end)

describe("an import", function()
  it("writes a secret tag that the resource lacks", function()
    local world <close> = fixture.start()
    world.emulator:set(world:id(), { location = "eastus" })
    local result = assert(world:up(function()
      fixture.group({ tags = { key = azure.secret "canary" } }, { import = true })
    end))
    assert.same({ "tags.key" }, fixture.paths(step(result, "rg")))
    assert.equal("canary", world.emulator:get(world:id()).tags.key)
  end)
end)
