local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local services = require "spec.services.support"

-- `options` has `level` (none for no lock), `tag`, and `alone` to leave out the second identity.
local function program(options)
  return function()
    local group = fixture.group()
    if options.level then
      services.child(group, "Authorization/locks", "lock", { level = options.level })
    end
    fixture.identity("first", { tags = { tag = options.tag } })
    if not options.alone then
      fixture.identity "second"
    end
  end
end

describe("a lock of ours", function()
  local world
  before_each(function()
    world = fixture.start({}, { strict = true, lro = false, settle = 0 })
  end)
  after_each(function()
    world.emulator:close()
  end)

  local function last(list)
    return list[#list]
  end

  it("goes on last, and comes off first", function()
    assert(world:up(program { level = "ReadOnly" }))
    assert.equal("PUT lock", last(world:writes()))

    assert(world:destroy())
    assert.equal("DELETE lock", world:writes()[1])
    assert.same({}, world.emulator:resources())
  end)

  it("does not come off while a lock with a late id may turn out to be the same", function()
    assert(world:up(program { level = "ReadOnly" }))

    local _, err = world:up(function()
      program { tag = "new" }()
      local other = azure.resources.ResourceGroup("other", { location = "eastus" })
      local elsewhere = fixture.identity("source", { resourceGroupName = other.name })
      local name = elsewhere.principalId:apply(function()
        return "lock"
      end)
      azure.type "Microsoft.Authorization/locks"(
        "renamed",
        { name = name, scope = world:id(), level = "ReadOnly" }
      )
    end)
    assert.matches("would have to come off before", err.message)
    assert.same({}, world:writes())
  end)

  it("does not come off in a run whose targets leave out the one that takes over", function()
    assert(world:up(program { level = "CanNotDelete" }))

    local _, err = world:up(function()
      program {}()
      azure.type "Microsoft.Authorization/locks"("next", { scope = world:id(), level = "CanNotDelete" })
    end, { target = "lock" })
    assert.matches("add it to the targets", err.message)
    assert.same({}, world:writes())
  end)

  it("goes on after the deletes of the same run", function()
    assert(world:up(program {}))
    assert(world:up(program { level = "CanNotDelete", alone = true }))
    assert.same({ "DELETE second", "PUT lock" }, world:writes())
  end)

  it("comes off, or is weakened, before the writes that it would refuse", function()
    assert(world:up(program { level = "ReadOnly" }))
    assert(world:up(program { level = "CanNotDelete", tag = "a" }))
    assert.same({ "PUT lock", "PUT first" }, world:writes())

    assert(world:up(program { level = "ReadOnly", tag = "b" }))
    assert.same({ "PUT first", "PUT lock" }, world:writes())

    assert(world:up(program { tag = "c" }))
    assert.same({ "DELETE lock", "PUT first" }, world:writes())
  end)

  for level, edit in pairs { ReadOnly = { tag = "new" }, CanNotDelete = { alone = true } } do
    it("that stays " .. level .. " has the work that it blocks refused in the plan", function()
      assert(world:up(program { level = level }))

      local result, err = world:up(program(fixture.with({ level = level }, edit)))
      assert.is_nil(result)
      assert.matches("/locks/lock", err.message)
      assert.same({}, world:writes())
    end)
  end

  local function withDependent(level)
    return function()
      local lock = services.child(fixture.group(), "Authorization/locks", "lock", { level = level })
      fixture.identity("first", {}, { dependsOn = { lock } })
    end
  end

  it("goes on before what depends on it, unless it would bar that", function()
    local _, err = world:up(withDependent "ReadOnly")
    assert.matches("depends on it", err.message)
    assert.same({}, world:writes())

    assert(world:up(withDependent "CanNotDelete"))
    assert.same({ "PUT rg", "PUT lock", "PUT first" }, world:writes())
    assert(world:destroy())
    assert.same({ "DELETE lock", "DELETE first", "DELETE rg" }, world:writes())
  end)

  it("on a resource bars a replacement of its group", function()
    local function at(location)
      return function()
        fixture.group { location = location }
        services.child(fixture.identity "first", "Authorization/locks", "lock", { level = "CanNotDelete" })
      end
    end
    assert(world:up(at "eastus"))

    local _, err = world:up(at "westus", { allowReplace = true })
    assert.matches("/locks/lock", err.message)
    assert.same({}, world:writes())
  end)

  it("still bars a targeted destroy that leaves it out", function()
    assert(world:up(program { level = "CanNotDelete" }))

    local _, err = world:destroy { target = { "second" } }
    assert.matches("/locks/lock", err.message)
    assert.same({}, world:writes())
  end)

  -- The lock under another name, and with `options.on` on the first identity alone.
  local function successor(options)
    return function()
      local group, first = fixture.group(), fixture.identity("first", { tags = { tag = options.tag } })
      services.child(options.on and first or group, "Authorization/locks", "other", { level = options.level })
      if not options.alone then
        fixture.identity "second"
      end
    end
  end

  for _, level in ipairs { "CanNotDelete", "ReadOnly" } do
    it(level .. " comes off only once the one with its new name is on", function()
      assert(world:up(program { level = level }))
      world.emulator:inject { method = "PUT", path = "/other", status = 400 }
      assert.is_nil(world:up(successor { level = level }))
      assert.same({ "PUT other" }, world:writes())

      assert(world:up())
      assert.same({ "PUT other", "DELETE lock" }, world:writes())
    end)
  end

  it("stays on a resource whose successor cannot be made", function()
    local function named(name)
      return function()
        fixture.group()
        services.child(
          fixture.identity("first", { name = name }),
          "Authorization/locks",
          "lock",
          { level = "CanNotDelete" }
        )
      end
    end
    assert(world:up(named "old"))
    world.emulator:inject { method = "PUT", path = "/new", status = 400 }
    assert.is_nil(world:up(named "new"))
    assert.same({ "PUT new" }, world:writes())

    assert(world:up())
    assert.same({ "PUT new", "PUT lock", "DELETE lock", "DELETE old" }, world:writes())
  end)

  it("is renamed new one first, whatever deleteBeforeReplace says", function()
    local function named(name)
      return function()
        local args = { scope = fixture.group().id, lockName = name, level = "ReadOnly" }
        azure.authorization.ManagementLockByScope("lock", args, { deleteBeforeReplace = true })
      end
    end
    assert(world:up(named "old"))
    assert.is_nil(fixture.step(assert(world:up(named "new")), "lock").deleteFirst)
    assert.same({ "PUT new", "DELETE old" }, world:writes())
  end)

  it("goes on after an action whose resource gets its id late", function()
    assert(world:up(function()
      local group = fixture.group()
      local files = fixture.storage("files", { name = scenario.late(fixture.identity "first", "files") })
      azure.invoke(files, "regenerateKey", { keyName = "key1" })
      services.child(group, "Authorization/locks", "lock", { level = "ReadOnly" })
    end))
    assert.same(
      { "PUT rg", "PUT first", "PUT files", "POST regenerateKey", "PUT lock" },
      scenario.changes(world.emulator)
    )
  end)

  it("stays on until one whose name is known late has taken over", function()
    assert(world:up(program { level = "CanNotDelete" }))
    world.emulator:inject { method = "PUT", path = "/other", status = 400 }
    assert.is_nil(world:up(function()
      local name = scenario.late(fixture.identity "third", "other")
      services.child(fixture.group(), "Authorization/locks", "other", { name = name, level = "CanNotDelete" })
      fixture.identity "first"
    end))
    assert.equal("ready", world:recorded().lock)
  end)

  it("does not come off for the create of its own scope, which turns out to exist", function()
    assert(world:up(program { level = "ReadOnly" }))
    do
      local stack <close> = world:stack()
      assert(stack:forget "rg")
    end

    local _, err = world:up(successor { level = "ReadOnly" }, { refresh = false })
    assert.matches("already exists", err.message)
    assert.same({}, world:writes())
  end)

  it("is renamed in the run that makes its scope again, which someone has deleted", function()
    assert(world:up(program { level = "ReadOnly" }))
    world.emulator:remove(world:id())
    assert(world:up(successor { level = "ReadOnly" }))
    assert.same({ rg = "ready", first = "ready", second = "ready", other = "ready" }, world:recorded())
  end)

  it("still bars a delete while it is renamed", function()
    assert(world:up(program { level = "CanNotDelete" }))
    local _, err = world:up(successor { level = "CanNotDelete", alone = true })
    assert.matches("/locks/other takes over", err.message)
    assert.same({}, world:writes())
  end)

  it("is renamed and weakened before the writes that it bars, new one first", function()
    assert(world:up(program { level = "ReadOnly" }))
    assert(world:up(successor { level = "CanNotDelete", tag = "new" }))
    assert.same({ "PUT other", "DELETE lock", "PUT first" }, world:writes())
  end)

  it("is narrowed to one resource before anything else in its scope is deleted", function()
    assert(world:up(program { level = "CanNotDelete" }))
    assert(world:up(successor { level = "CanNotDelete", on = true, alone = true }))
    assert.same({ "PUT other", "DELETE lock", "DELETE second" }, world:writes())
  end)

  -- An account with a lock of that level, if any, and whatever `use` does with it.
  local function lockedAccount(level, use)
    return function()
      fixture.group()
      local files = fixture.storage "files"
      if level then
        services.child(files, "Authorization/locks", "lock", { level = level })
      end
      return use and use(files)
    end
  end

  for what, use in pairs {
    ["a resource"] = function(files)
      fixture.identity("user", { tags = { key = azure.invoke(files, "listKeys").keys[1].value } })
    end,
    ["an output"] = function(files)
      return { keys = azure.invoke(files, "listKeys") }
    end,
  } do
    it("is refused in the first plan if it bars a listKeys that " .. what .. " needs", function()
      local _, err = world:preview(lockedAccount("ReadOnly", use))
      assert.matches("listKeys cannot be called: the lock .*/locks/lock", err.message)
      assert(world:up(lockedAccount("CanNotDelete", use)))
      assert.is_nil(world:preview(lockedAccount("ReadOnly", use)))
    end)

    for _, level in ipairs { false, "CanNotDelete" } do
      it(("can become %s in a run in which %s needs listKeys"):format(level or "nothing", what), function()
        assert(world:up(lockedAccount "ReadOnly"))
        assert.matches("listKeys", select(2, world:preview(lockedAccount("ReadOnly", use))).message)

        world.emulator:inject {
          method = "POST",
          path = "/listKeys",
          status = 409,
          code = "ScopeLocked",
          times = 2,
        }
        assert(world:up(lockedAccount(level or nil, use)))
        assert.same({}, fixture.ops(world:preview()))
      end)
    end
  end

  it("goes on after an action that it bars, refuses one while it stays, and comes off before", function()
    local function rotate(version)
      return function(files)
        azure.invoke(files, "regenerateKey", { keyName = "key1" }, { version = version })
      end
    end
    assert(world:up(lockedAccount("ReadOnly", rotate(1))))
    assert.same({ "PUT rg", "PUT files", "POST regenerateKey", "PUT lock" }, scenario.changes(world.emulator))
    assert(world:up(nil, { confirm = error }))

    assert.matches(
      "regenerateKey cannot be called",
      select(2, world:up(lockedAccount("ReadOnly", rotate(2)))).message
    )
    assert(world:up(lockedAccount(nil, rotate(2))))
    assert.same({ "DELETE lock", "POST regenerateKey" }, scenario.changes(world.emulator))
  end)

  it("is waited out while Azure still enforces it after it is lifted", function()
    assert(world:up(program { level = "CanNotDelete" }))
    world.emulator:inject { method = "DELETE", path = "/second", status = 409, code = "ScopeLocked", times = 3 }
    assert(world:destroy())
  end)
end)
