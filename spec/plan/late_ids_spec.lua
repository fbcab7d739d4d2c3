local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local one, late = fixture.one, scenario.late

local function assertNoDeleteOf(world, name)
  assert.is_nil(world:request("DELETE", name))
end

describe("a resource whose id is learnt only while applying", function()
  local function renamed(name, opts)
    return one(function()
      fixture.storage("data", { name = late(fixture.identity "app", name) }, opts)
    end)
  end

  for what, opts in pairs { [""] = {}, [", with import"] = { import = true } } do
    it("is not deleted under its former logical name" .. what, function()
      local world <close> = fixture.start()
      assert(world:up(one(fixture.storage, "files")))
      world:up(renamed("files", opts))
      assertNoDeleteOf(world, "files")

      assert(world:up())
      assertNoDeleteOf(world, "files")
      assert.same({ rg = "ready", app = "ready", data = "ready" }, world:recorded())
    end)
  end

  it("is planned as the newer of the two records that a move cut short has left", function()
    local world <close> = fixture.start()
    local function placed(group, isLate)
      return function()
        local name = scenario.group("group", group).name
        if isLate then
          name = late(fixture.identity("source", { resourceGroupName = name }), group)
        end
        fixture.identity("app", { resourceGroupName = name })
      end
    end
    assert(world:up(placed "first"))
    world.emulator:inject { method = "DELETE", status = 400, times = math.huge }
    scenario.refusal(world:up(placed "second"))
    world.emulator:clearFaults()

    for id in pairs(scenario.doomed(assert(world:preview(placed("second", true))))) do
      assert.matches("/first", id)
    end
    assert.equal("update", fixture.step(assert(world:preview()), "app").op)
  end)

  it("leaves a clean plan after a member of a list has turned out to keep its name", function()
    local world <close> = fixture.start()
    local function network(isLate)
      return one(function()
        local source = isLate and fixture.identity "source"
        local function named(name)
          return source and late(source, name) or name
        end
        local net = fixture.network("net", { subnets = { scenario.inlineSubnet(named "listed") } })
        fixture.subnet("apart", net, { name = named "apart", addressPrefix = "10.0.2.0/24" })
      end)
    end
    assert(world:up(network(false)))
    assert(world:up(network(true)))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("stays ours after joining the list of a parent that is replaced", function()
    local world <close> = fixture.start()
    local apart = one(function()
      fixture.subnet("web", fixture.network "net")
    end)
    assert(world:up(apart))
    assert(world:up(
      one(function()
        fixture.network(
          "net",
          { subnets = { scenario.inlineSubnet(late(fixture.identity "source", "web")) } }
        )
      end),
      { replace = "net" }
    ))

    assert.is_true(fixture.step(assert(world:preview(apart)), "web").import)
  end)

  it("does not overwrite a member of its parent's list under the plan of another update", function()
    local world <close> = fixture.start()
    assert(world:up(one(function()
      local net = fixture.network("net", { subnets = { scenario.inlineSubnet "listed" } })
      fixture.subnet("apart", net, { addressPrefix = "10.0.2.0/24" })
    end)))

    local _, err = world:up(one(function()
      local name = late(fixture.identity "source", "listed")
      fixture.subnet("apart", fixture.network "net", { name = name, addressPrefix = "10.0.2.0/24" })
    end))
    assert.matches("turns out to be an update of another resource", err.message)
    assert.is_nil(world:request("PUT", "listed"))
  end)

  it("is not deleted with a group that is replaced, if it may be one that is protected", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))

    local _, err = world:up(renamed("files", { protect = true }), { replace = "rg" })
    assert.equal("protected", err.kind)
    assert.same({}, world:writes())
  end)

  it("is not deleted first when its id turns out to be the same", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "data", { name = "files" })))
    world:up(renamed("files", { deleteBeforeReplace = true }), { allowReplace = true })
    assertNoDeleteOf(world, "files")
  end)

  it("is not deleted when its id turns out to be the same in another letter case", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web")))
    world:up(one(function()
      fixture.nsg("front", { name = late(fixture.identity "app", "WEB") })
    end))
    assertNoDeleteOf(world, "web")
  end)

  it("is not deleted while it is still unknown what the id is", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    world.emulator:inject { method = "PUT", path = "/app", status = 400 }
    scenario.refusal(world:up(renamed "files"))
    assertNoDeleteOf(world, "files")
  end)

  it("is not deleted when it turns out to be read by a .get", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    world:up(one(function()
      azure.storage.StorageAccount.get("seen", late(fixture.identity "app", world:id(scenario.FILES)))
    end))
    assertNoDeleteOf(world, "files")
  end)

  it("is not deleted when it turns out to be a member of its parent's list", function()
    local world <close> = fixture.start()
    assert(world:up(one(function()
      fixture.subnet("a", fixture.network "net")
    end)))
    world:up(one(function()
      fixture.network("net", { subnets = { scenario.inlineSubnet(late(fixture.identity "app", "a")) } })
    end))
    assertNoDeleteOf(world, "a")
  end)

  it("is not dropped from its parent's list when it turns out to be declared on its own", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net", { subnets = { scenario.inlineSubnet "a" } })))
    world:up(one(function()
      fixture.subnet("a", fixture.network "net", { name = late(fixture.identity "app", "a") })
    end))
    for _, request in ipairs(world.emulator:requests()) do
      if request.method == "PUT" and request.path:find "/net$" then
        assert.same({ "a" }, scenario.names(request.body.properties.subnets))
      end
    end
    assert.truthy(world.emulator:get(world:id(scenario.NET .. "/subnets/a")))
  end)

  it("does not take over someone else's resource", function()
    local world <close> = fixture.start()
    assert(world:up(scenario.groupAlone))
    world.emulator:set(world:id(scenario.FILES), { location = "eastus" })
    scenario.refusal(world:up(renamed "files"))
    assert.same({ "PUT app" }, world:writes())
  end)

  it("is not said to be replaced when its group becomes a .get", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net")))
    local plan = assert(world:preview(function()
      azure.resources.ResourceGroup.get("rg", world:id())
      local source = fixture.identity("app", { location = "eastus" })
      fixture.network("net", { resourceGroupName = late(source, "rg"), location = "eastus" })
    end))
    assert.equal(0, plan.summary.replace)
  end)

  it("follows its group to a new name in the run that makes its own name late", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net")))
    assert(world:up(function()
      local group = fixture.group { resourceGroupName = "next" }
      local source = fixture.identity("app", { resourceGroupName = group.name })
      fixture.network("net", { resourceGroupName = group.name, name = late(source, "net") })
    end))
    assert.is_nil(world.emulator:get(world:id()))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("is not deleted by a run whose targets leave its id unknown", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    local err = scenario.refusal(world:up(renamed "files", { target = "files" }))
    assert.matches("'data' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("is pointed to an alias when what it holds keeps it from being renamed", function()
    local world <close> = fixture.start()
    local function program(name, opts)
      return one(function()
        scenario.group(name, late(fixture.identity(name .. "-source"), "second"), opts)
        fixture.nsg("web", { resourceGroupName = "second", location = "eastus" })
      end)
    end
    assert(world:up(one(function()
      scenario.group("old", "second")
      fixture.nsg("web", { resourceGroupName = "second" })
    end)))
    assert.matches('aliases = { "old" }', scenario.refusal(world:up(program "new")).message)
    assert(world:up(program("new", { aliases = { "old" } })))
  end)

  it("still lets an unrelated resource be deleted", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    assert(world:up(renamed "other"))
    assert.is_nil(world.emulator:get(world:id(scenario.FILES)))
  end)
end)

describe("a run that learns an id while applying", function()
  local function warnings(result)
    return table.concat(assert(result).warnings, "\n")
  end

  -- Each edition has a source of its own, so its Outputs are unknown again.
  local function lateIn(edition, text)
    return late(fixture.identity("source" .. edition), text)
  end

  it("lets go of what turns out to be read by a .get", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    assert(world:up(one(function()
      azure.storage.StorageAccount.get("seen", lateIn(1, world:id(scenario.FILES)))
    end)))
    assert.is_nil(world:recorded().files)
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("does not delete with a replaced network what a .get may turn out to read", function()
    local world <close> = fixture.start()
    assert(world:up(one(function()
      fixture.subnet("a", fixture.network "net")
    end)))

    local err = scenario.refusal(world:up(
      one(function()
        fixture.network("net", { location = "westus" })
        azure.network.Subnet.get("seen", lateIn(1, world:id(scenario.NET .. "/subnets/a")))
      end),
      { allowReplace = true }
    ))
    assert.matches("'seen' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("deletes what it has shown as deleted, although a retained namesake gets a new id", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.identity, "app", { name = "first" })))
    world.emulator:inject { method = "DELETE", status = 400, times = math.huge }
    scenario.refusal(world:up(one(fixture.identity, "app", { name = "second" })))
    world.emulator:clearFaults()

    assert(world:up(one(function()
      fixture.identity("app", { name = lateIn(1, "third") }, { retainOnDelete = true })
    end)))
    assert.truthy(world:request("DELETE", "first"))
  end)

  it("does not delete first what a .get may turn out to read", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))

    local err = scenario.refusal(world:up(one(function()
      fixture.storage("files", { name = "other" }, { deleteBeforeReplace = true })
      azure.storage.StorageAccount.get("seen", lateIn(1, world:id(scenario.FILES)))
    end)))
    assert.matches("'seen' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("replaces a role assignment in the next run, if it was cut short while trying its new name", function()
    local world <close> = fixture.start(nil, { strict = true, lro = false })
    local FIRST, SECOND = "aaaaaaaa-0000-4000-8000-000000000001", "aaaaaaaa-0000-4000-8000-000000000002"
    local function reader(name)
      azure.authorization.RoleAssignment("reader", {
        name = name,
        scope = world:id(),
        principalId = FIRST,
        principalType = "ServicePrincipal",
        roleDefinitionId = azure.role "Reader",
      })
    end
    assert(world:up(one(reader, FIRST)))
    world:cutShortAfter(
      "PUT",
      SECOND,
      one(function()
        reader(lateIn(1, SECOND))
      end)
    )

    assert(world:up())
    assert.same({ "DELETE " .. FIRST, "PUT " .. SECOND }, world:writes())
  end)

  it("needs allowReplace to delete first what a new declaration may turn out to be", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))

    local err = scenario.refusal(world:up(one(function()
      fixture.storage("files", { name = "other" }, { deleteBeforeReplace = true })
      fixture.storage("data", { name = lateIn(1, "files") })
    end)))
    assert.matches("whether that takes 'data'", err.message)
    assert.same({}, world:writes())
    assert(world:up(nil, { allowReplace = true }))
  end)

  it("shows the update of what uses a .get that has another id, although it reads nothing", function()
    local world <close> = fixture.start()
    local function using(name)
      local id = world:id("Microsoft.ManagedIdentity/userAssignedIdentities/" .. name)
      return one(function()
        fixture.nsg(
          "web",
          { tags = { owner = azure.managedidentity.UserAssignedIdentity.get("seen", id).principalId } }
        )
      end)
    end
    assert(world:up(scenario.groupAlone))
    for _, name in ipairs { "first", "second" } do
      local id = world:id("Microsoft.ManagedIdentity/userAssignedIdentities/" .. name)
      assert(world.client:put(id, { location = "eastus" }):wait())
    end
    assert(world:up(using "first"))

    assert.same({}, fixture.ops(world:preview(using "first", { refresh = false })))
    assert.same({ web = "update" }, fixture.ops(world:preview(using "second", { refresh = false })))
  end)

  it("merges the record of what turns out to be a member of its parent's list", function()
    local world <close> = fixture.start()
    assert(world:up(one(function()
      fixture.subnet("a", fixture.network "net")
    end)))
    assert(world:up(one(function()
      fixture.network("net", { subnets = { scenario.inlineSubnet(lateIn(1, "a")) } })
    end)))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("deletes what a resource used, although that turns out to stay", function()
    local world <close> = fixture.start()
    for edition, name in ipairs { "old", "new" } do
      assert(world:up(one(function()
        fixture.network(name, { name = lateIn(edition, "net") })
      end)))
    end
    assert.same({ rg = "ready", source2 = "ready", new = "ready" }, world:recorded())
  end)

  it("has shown the drift that it undoes", function()
    local function program(edition)
      return one(function()
        fixture.network("net", { name = lateIn(edition, "net"), tags = { owner = "ours" } })
      end)
    end
    local world <close> = fixture.start()
    assert(world:up(program(1)))
    world:tamper(world:id(scenario.NET), function(body)
      body.tags.owner = "theirs"
    end)
    assert.same({ "tags.owner" }, fixture.paths(fixture.step(assert(world:preview(program(2))), "net")))

    world.emulator:remove(world:id(scenario.NET))
    assert.equal("create", fixture.step(assert(world:preview()), "net").op)
  end)

  it("names the member that it has spared in vain, and the next run deletes that", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net", { subnets = { scenario.inlineSubnet "a" } })))
    local result = world:up(one(function()
      fixture.subnet("b", fixture.network "net", { name = lateIn(1, "b"), addressPrefix = "10.0.2.0/24" })
    end))
    assert.matches("subnets/a is not declared, and is left to the next up", warnings(result))

    assert.equal("", warnings(world:up()))
    assert.is_nil(world.emulator:get(world:id(scenario.NET .. "/subnets/a")))
  end)

  it("keeps a member that a subnet of another name turns out to be", function()
    local world <close> = fixture.start()
    local function program(edition, inline, name)
      return one(function()
        local network = fixture.network("net", { subnets = inline })
        fixture.subnet("own", network, { name = lateIn(edition, name) })
      end)
    end
    assert(world:up(program(1, { scenario.inlineSubnet "a" }, "b")))
    assert.is_true(fixture.step(assert(world:up(program(2, nil, "a"))), "own").import)
    assert.is_nil(world:request("PUT", "net"))
  end)

  describe("that is another resource's of the stack", function()
    local function pair(edition, names, tags, opts)
      return one(function()
        local source = fixture.identity("source" .. edition)
        fixture.nsg("first", { name = late(source, names[1]), tags = tags }, opts[1])
        fixture.nsg("second", { name = late(source, names[2]) }, opts[2])
      end)
    end

    it("does not update that, as the plan has compared with the wrong one", function()
      local world <close> = fixture.start()
      assert(world:up(pair(1, { "a", "b" }, { tier = "1" }, {})))
      local err = scenario.refusal(world:up(pair(2, { "b", "a" }, { tier = "1" }, {})))
      assert.matches("an update of another resource", err.message)
      assert.same({ "PUT source2" }, world:writes())
      assert(world:up())
    end)

    it("does not update that in place of a create", function()
      local world <close> = fixture.start()
      assert(world:up(one(fixture.nsg, "first", { name = "a", tags = { tier = "1" } })))
      local err = scenario.refusal(world:up(pair(1, { "b", "a" }, nil, {})))
      assert.matches("second: turns out to be an update of another resource", err.message)
      assert.is_nil(world:request("PUT", "a"))
    end)

    it("does not lift its protection in place of the one that was shown", function()
      local world <close> = fixture.start()
      local PROTECT = { protect = true }
      assert(world:up(pair(1, { "a", "b" }, nil, { PROTECT, PROTECT })))
      local err = scenario.refusal(world:up(pair(2, { "b", "a" }, nil, { nil, PROTECT })))
      assert.matches("first: turns out to lose a safeguard", err.message)
      assert.equal("protected", scenario.refusal(world:destroy { target = "second" }).kind)
    end)
  end)

  it("names someone else's member that `exclusive` has spared in vain", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net")))
    world.emulator:set(world:id(scenario.NET .. "/subnets/theirs"), { properties = {} })
    local result = world:up(one(function()
      fixture.subnet("b", fixture.network("net", {}, { exclusive = true }), { name = lateIn(1, "b") })
    end))
    assert.matches("subnets/theirs is not declared, and is left to the next up", warnings(result))
  end)
end)

describe("a run in rounds", function()
  local function chain()
    fixture.group()
    local first = fixture.identity "first"
    local second = fixture.identity("second", { name = late(first, "two") })
    local third = fixture.nsg("third", { name = late(second, "three"), tags = { by = first.principalId } })
    fixture.nsg("last", { tags = { after = third.name } })
    return { id = third.id }
  end

  it("defers what has no id, what waits for it and the deletes, and asks once", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    local asked, deferred = 0, {}
    local result = assert(world:up(chain, {
      confirm = function(plan)
        asked = asked + 1
        for _, step in ipairs(plan.steps) do
          deferred[step.name] = step.deferred
        end
        return true
      end,
    }))
    assert.equal(1, asked)
    assert.same({ second = true, third = true, last = true, files = true }, deferred)
    assert.same(
      { "PUT first", "PUT two", "PUT three", "PUT last", "DELETE files" },
      scenario.changes(world.emulator)
    )
    assert.same({ create = 4, update = 0, replace = 0, delete = 1, same = 1 }, result.summary)
    assert.matches("/three$", result.outputs.id)
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("skips the deferred steps after a failure, and a rerun finishes", function()
    local world <close> = fixture.start()
    world.emulator:inject { method = "PUT", path = "/two", status = 400 }
    local statuses = {}
    for _, step in ipairs(scenario.refusal(world:up(chain)).steps) do
      statuses[step.name] = step.status
    end
    assert.same(
      { rg = "done", first = "done", second = "failed", third = "skipped", last = "skipped" },
      statuses
    )
    assert(world:up())
  end)

  it("calls an action once, although an id and a later round both use its answer", function()
    local world <close> = fixture.start()
    assert(world:up(one(function()
      local answer = azure.invoke(fixture.storage "files", "regenerateKey", { keyName = "key1" })
      local other = fixture.identity "app"
      fixture.nsg("web", { name = late(other, "web"), tags = { key = answer.keys[1].keyName } })
      fixture.nsg("early", { tags = { key = answer.keys[1].keyName } })
    end)))
    local calls = table.concat(scenario.changes(world.emulator), " ")
    assert.equal(1, select(2, calls:gsub("POST regenerateKey", "")))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("leaves the old resource to the next run if the id turns out to be a new one", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web")))
    local result = assert(world:up(one(function()
      fixture.nsg("web", { name = late(fixture.identity "app", "other") })
    end)))
    assert.same({ "PUT app", "PUT other" }, scenario.changes(world.emulator))
    assert.matches("/web is not declared, and is left to the next up", result.warnings[1])
  end)
end)

describe("a container that the program drops", function()
  local OLD = "/resourceGroups/old"

  local function withOldGroup()
    local world = fixture.start()
    assert(world:up(one(scenario.group, "old", "old")))
    return world
  end

  for what, opts in pairs { protected = { protect = true }, plain = {} } do
    for how, options in pairs { with = { force = true }, without = {} } do
      it(("is not deleted around a new %s resource that lands in it, %s force"):format(what, how), function()
        local world <close> = withOldGroup()
        world:up(
          one(function()
            fixture.storage("files", { resourceGroupName = late(fixture.identity "app", "old") }, opts)
          end),
          options
        )
        assertNoDeleteOf(world, "old")
        assert.truthy(world.emulator:get(world.subscription .. OLD))
      end)
    end
  end

  it("is not deleted around a new child that lands in it", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.network, "net")))
    world:up(one(function()
      local network = late(fixture.identity "app", "net")
      azure.network.Subnet("a", { resourceGroupName = "rg", virtualNetworkName = network })
    end))
    assertNoDeleteOf(world, "net")
  end)

  it("is not deleted around an extension that lands on it", function()
    local world <close> = withOldGroup()
    world:up(one(function()
      azure.authorization.RoleAssignment("grant", {
        scope = late(fixture.identity "app", world.subscription .. OLD),
        principalId = "11111111-0000-4000-8000-000000000000",
        roleDefinitionId = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7",
      })
    end))
    assertNoDeleteOf(world, "old")
  end)
end)

describe("a dropped member that only a later round holds back", function()
  it("is left to the next up with a warning", function()
    local world <close> = fixture.start()
    local function program(logical, source, subnets)
      return one(function()
        local network =
          fixture.network(logical, { name = late(fixture.identity(source), "net"), subnets = subnets })
        fixture.subnet("own", network)
      end)
    end
    assert(world:up(program("net", "first", { { name = "listed", addressPrefix = "10.0.2.0/24" } })))

    local result = assert(world:up(program("renamed", "second")))
    assert.matches("/listed is not declared, and is left to the next up", table.concat(result.warnings))
    assert(world:up())
    assert.is_nil(world.emulator:get(world:id "Microsoft.Network/virtualNetworks/net/subnets/listed"))
  end)
end)
