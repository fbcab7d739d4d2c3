-- A resource has one identity, whether a constructor, a module or a deployment stack's template declares it.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"

local IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities"
local DELETE = { resources = "delete", resourceGroups = "delete" }

local function identities(...)
  local resources = {}
  for index, name in ipairs { ... } do
    resources[index] = { type = IDENTITY, apiVersion = "2023-01-31", name = name, location = "eastus" }
  end
  return { resources = resources }
end

local function stack(name, template, opts, parameters)
  return azure.resources.DeploymentStackAtResourceGroup(name, {
    deploymentStackName = name,
    resourceGroupName = "rg",
    template = template,
    parameters = parameters,
    actionOnUnmanage = DELETE,
    denySettings = { mode = "none" },
  }, opts)
end

local function stackOf(name, ...)
  return fixture.one(stack, name, identities(...))
end

-- Declares a stack whose template names the identity "app" by a name that is known late.
local function stackOfLateApp(name)
  local template = identities "[parameters('name')]"
  template.parameters = { name = { type = "string" } }
  stack(name, template, nil, { name = { value = scenario.late(fixture.identity "source", "app") } })
end

-- A targeted run gives "app" a record of its own, and leaves the stack "old" as it is.
local function recordAppThatOldManages(world)
  assert(world:up(stackOf("old", "app")))
  assert(world:up(function()
    stackOf("old", "other")()
    fixture.identity("app", nil, { import = true })
  end, { target = "app" }))
end

local function onlyGroup()
  fixture.group()
end

local function principal(world, name)
  local found = world.emulator:get(world:id(IDENTITY .. "/" .. name))
  return found and found.properties.principalId
end

describe("a resource that a deployment stack's template comes to name", function()
  for origin, program in pairs {
    ["a constructor"] = fixture.one(fixture.identity, "app"),
    ["a module"] = fixture.one(azure.module, "m", { resourceGroupName = "rg", template = identities "app" }),
    ["another deployment stack"] = stackOf("old", "app"),
  } do
    it("is handed over by " .. origin, function()
      local world <close> = fixture.start()
      assert(world:up(program))
      local before = principal(world, "app")

      local plan = assert(world:preview(stackOf("new", "app")))
      assert.equal("import", fixture.step(plan, "new").inside[1].op)
      assert.not_matches("deletes", tostring(plan))
      assert(world:up())
      assert.equal(before, principal(world, "app"))
      assert.same({ rg = "ready", new = "ready" }, world:recorded())

      assert.same({}, assert(world:preview(nil, { destroy = true })).warnings)
      assert(world:destroy())
      assert.same({}, world.emulator:resources())
    end)
  end

  it("keeps its record while the stack's write fails", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.identity, "app")))
    world.emulator:inject { method = "PUT", path = "/deploymentStacks/", status = 400, code = "No" }

    assert.is_nil(world:up(stackOf("new", "app")))
    assert.equal("ready", world:recorded().app)
  end)

  it("stays in a run whose targets leave the stack out", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.identity, "app")))
    world:up(stackOf("new", "app"), { target = { "app" } })
    assert.truthy(principal(world, "app"))
  end)

  for _, fails in ipairs { false, true } do
    it(
      "stays although its name is only known while applying" .. (fails and ", and that fails" or ""),
      function()
        local world <close> = fixture.start()
        assert(world:up(fixture.one(fixture.identity, "app")))
        world.emulator:inject { method = "PUT", path = fails and "/deploymentStacks/" or "/none", status = 400 }

        local template = identities "[parameters('name')]"
        template.parameters = { name = { type = "string" } }
        world:up(fixture.one(function()
          local name = fixture.network("net").resourceGuid:apply(function()
            return "app"
          end)
          stack("new", template, nil, { name = { value = name } })
        end))
        assert.truthy(principal(world, "app"))

        assert(world:up())
        assert.truthy(principal(world, "app"))
        assert.is_nil(world:recorded().app)
      end
    )
  end

  it("comes back with its declared children whenever its group is replaced", function()
    local NETWORK = "Microsoft.Network/virtualNetworks"
    local world <close> = fixture.start()
    assert(world:up(fixture.one(function()
      fixture.subnet("a", fixture.network "net")
    end)))

    local function moved(location, name)
      local network = { type = NETWORK, apiVersion = "2024-05-01", name = name, location = "eastus" }
      network.properties = { addressSpace = { addressPrefixes = { "10.0.0.0/16" } } }
      return function()
        fixture.group { location = location }
        local deployer = stack("new", { resources = { network } })
        fixture.subnet("a", nil, { scope = world:id(NETWORK .. "/net") }, { dependsOn = deployer })
      end
    end
    local _, err = world:up(moved("westus", "another"), { allowReplace = true })
    assert.matches("subnets/a is still declared", err.message)
    assert.same({}, world:writes())

    for _, location in ipairs { "westus", "northeurope" } do
      assert.equal("replace", fixture.ops(world:preview(moved(location, "net"))).a)
      assert(world:up(nil, { allowReplace = true }))
      assert.truthy(world.emulator:get(world:id(NETWORK .. "/net/subnets/a")))
      assert.same({ rg = "ready", new = "ready", a = "ready" }, world:recorded())
      assert.same({}, fixture.ops(world:preview()))
    end

    _, err = world:up(moved("westus", "another"), { allowReplace = true })
    assert.matches("virtualNetworks/net along", err.message)
    assert.same({}, world:writes())
  end)

  it("may leave it for a constructor while its group is replaced, once it is gone", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))
    local function moved()
      fixture.group { location = "westus" }
      stack("old", identities "other")
      fixture.identity "app"
    end
    assert.is_nil(world:up(moved, { allowReplace = true }))
    assert.same({}, world:writes())

    world.emulator:remove(world:id(IDENTITY .. "/app"))
    assert(world:up(moved, { allowReplace = true }))
    assert.truthy(principal(world, "app"))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("needs import if it is someone else's", function()
    local world <close> = fixture.start()
    assert(world:up(onlyGroup))
    world.emulator:set(world:id(IDENTITY .. "/theirs"), { location = "eastus" })

    for _, options in ipairs { {}, { refresh = false } } do
      local _, err = world:up(stackOf("new", "theirs"), options)
      assert.matches("theirs, which already exists", err.message)
      assert.same({}, world:writes())
    end
    local result = assert(world:up(fixture.one(stack, "new", identities "theirs", { import = true })))
    assert.matches("imports " .. world:id(IDENTITY .. "/theirs"), tostring(result), 1, true)
  end)

  it("is not deleted by another stack that drops it", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local _, err = world:up(function()
      stackOf("old", "other")()
      stack("new", identities "app")
    end)
    assert.matches("which the template of 'new' names", err.message)
    assert.same({}, world:writes())
  end)

  it("is not deleted by another stack while the new one has no id", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local _, err = world:up(function()
      stackOf("old", "other")()
      azure.resources.DeploymentStackAtResourceGroup("new", {
        deploymentStackName = fixture.network("net").resourceGuid,
        resourceGroupName = "rg",
        template = identities "app",
        actionOnUnmanage = DELETE,
        denySettings = { mode = "none" },
      })
    end)
    assert.matches("the template of 'new' names", err.message)
    assert.same({ "PUT net" }, world:writes())
  end)

  local function lateIdentity(source, name)
    local late = source:apply(function()
      return name
    end)
    fixture.identity("late", { name = late }, { import = name == "app" })
  end

  it("is not deleted by its stack before a constructor's late id has turned out to be its own", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local _, err = world:up(function()
      stackOf("old", "other")()
      lateIdentity(fixture.network("net").resourceGuid, "app")
    end)
    assert.matches("/app along, which this stack still has", err.message)
    assert.truthy(principal(world, "app"))
  end)

  it("is deleted by its stack in the same run, if the late id is another", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    assert(world:up(function()
      stackOf("old", "other")()
      lateIdentity(fixture.network("net").resourceGuid, "third")
    end))
    assert.is_nil(principal(world, "app"))
    assert.truthy(principal(world, "third"))
  end)

  it("is not deleted by the write that a late id of its type waits for", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local _, err = world:up(function()
      fixture.group()
      lateIdentity(stack("old", identities "other").correlationId, "app")
    end)
    assert.matches("'late' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("is not deleted by its stack's update after a declaration of its own has made it again", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))
    local function onItsOwn(location)
      return fixture.one(function()
        local app = fixture.identity("app", { location = location }, { import = true })
        stack("old", identities "other", { dependsOn = app })
      end)
    end
    assert(world:up(onItsOwn "eastus", { target = "app" }))
    local before = principal(world, "app")

    local _, err = world:up(onItsOwn "westus", { allowReplace = true })
    assert.matches("which this run creates", err.message)
    assert.equal(before, principal(world, "app"))
  end)

  it("is detached by its stack's delete if its own record is kept for a late id", function()
    local world <close> = fixture.start()
    recordAppThatOldManages(world)
    local before = principal(world, "app")

    assert(world:up(fixture.one(function()
      fixture.identity("app", { name = scenario.late(fixture.identity "source", "app") })
    end)))
    assert.equal(before, principal(world, "app"))
    assert.is_nil(world:recorded().old)
  end)

  it("is known to be its stack's after a write that was cut short, although its id was late", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf "old"))
    world:cutShortAfter(
      "PUT",
      "/deploymentStacks/old",
      fixture.one(function()
        stackOfLateApp "old"
      end)
    )

    local plan = assert(world:preview(nil, { destroy = true, refresh = false }))
    assert.is_true(scenario.doomed(plan)[world:id(IDENTITY .. "/app"):lower()])
  end)

  it("does not leave the others of its stack behind, if the plan has shown their delete", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local err = scenario.refusal(world:up(fixture.one(function()
      fixture.identity("app", { name = scenario.late(fixture.identity "source", "app") }, { import = true })
    end)))
    assert.matches("'old' turns out to have to detach .*/other", err.message)
    assert.matches("/other is detached", assert(world:preview()).warnings[1])
    assert(world:up())
  end)

  for _, refusal in ipairs { { status = 403 }, { status = 404, code = "SubscriptionNotFound" } } do
    it("is not taken over because Azure hides it behind a " .. refusal.status, function()
      local world <close> = fixture.start()
      assert(world:up(onlyGroup))
      world.emulator:set(world:id(IDENTITY .. "/app"), { location = "eastus" })

      world.emulator:inject(
        fixture.with(refusal, { method = "GET", path = IDENTITY .. "/app", times = math.huge })
      )
      for _, refresh in ipairs { true, false } do
        assert.equal(
          refusal.status,
          scenario.refusal(world:up(stackOf("new", "app"), { refresh = refresh })).status
        )
        assert.same({}, world:writes())
      end
    end)
  end

  describe("and that has a child with a record", function()
    local function deployChild(world, options)
      assert(world:up(stackOf("old", "app", "other")))
      assert(world:up(function()
        stackOf("old", "app", "other")()
        local args = { name = "keep", issuer = "https://issuer.example", subject = "s", audiences = { "a" } }
        args.scope = world:id(IDENTITY .. "/app")
        azure.type(IDENTITY .. "/federatedIdentityCredentials")("keep", args, options)
      end))
    end

    it("does not take a protected one along in a targeted destroy of its stack", function()
      local world <close> = fixture.start()
      deployChild(world, { protect = true })
      assert.equal("protected", scenario.refusal(world:destroy { target = "old", force = true }).kind)
      assert.same({}, world:writes())
    end)

    it("nor in a targeted update that drops it from the template", function()
      local world <close> = fixture.start()
      deployChild(world, { protect = true })
      local err = scenario.refusal(world:up(stackOf("old", "other"), { target = "old", force = true }))
      assert.equal("protected", err.kind)
      assert.same({}, world:writes())
    end)

    it("says before the first delete that a retained one would go", function()
      local world <close> = fixture.start()
      deployChild(world, { retainOnDelete = true })
      assert.matches(
        "has retainOnDelete, but would go with what 'old'",
        scenario.refusal(world:destroy()).message
      )
      assert.same({}, world:writes())
    end)
  end)

  it("is not deleted when a stack that manages it turns out to need no write", function()
    local world <close> = fixture.start()
    local program = fixture.one(stackOfLateApp, "old")
    assert(world:up(fixture.one(function()
      fixture.identity "source"
      fixture.identity "app"
    end)))
    assert(world:up(program, { target = "old" }))
    local before = principal(world, "app")
    assert(world.client:delete(world:id(IDENTITY .. "/source")):wait())

    assert.matches("turned out to be deployed by 'old'", select(2, world:up(program)).message)
    assert(world:up(program))
    assert.equal(before, principal(world, "app"))
  end)

  for _, action in ipairs { "delete", "detach" } do
    local function named(name, opts)
      return fixture.one(function()
        azure.resources.DeploymentStackAtResourceGroup("s", {
          deploymentStackName = name,
          resourceGroupName = "rg",
          template = identities "app",
          actionOnUnmanage = { resources = action },
          denySettings = { mode = "none" },
        }, opts)
      end)
    end

    for how, case in pairs {
      ["with deleteBeforeReplace"] = { named("new", { deleteBeforeReplace = true }), { allowReplace = true } },
      ["in place"] = { named "old", { replace = "s", allowReplace = true } },
    } do
      it(("passes on from a stack that would %s it, and is replaced %s"):format(action, how), function()
        local world <close> = fixture.start()
        assert(world:up(named "old"))
        local before = principal(world, "app")

        assert(world:up(case[1], case[2]))
        assert.equal(before, principal(world, "app"))
        assert.same({}, fixture.ops(world:preview(case[1])))
      end)
    end
  end

  it("is not deleted by a targeted destroy while its stack still manages it", function()
    local world <close> = fixture.start()
    recordAppThatOldManages(world)

    assert.matches("'old' still uses it", scenario.refusal(world:destroy { target = "app" }).message)
    assert.truthy(principal(world, "app"))
  end)

  it("does not move to another state with one of two stacks that manage it", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))
    assert(world:up(function()
      stackOf("old", "other")()
      stack("new", identities "app")
    end, { target = "new" }))

    local err = scenario.refusal(world:stack():move("new", scenario.neighbour(world, "other")))
    assert.matches("'new' and 'old' both manage", err.message)
    assert(world:stack():move("rg", scenario.neighbour(world, "other")))
  end)

  it("is not deleted by its stack's early delete while a stack with a late id may name it", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))

    local _, err = world:up(
      fixture.one(function()
        local late = scenario.late(fixture.identity "source", "rg")
        stack("renamed", identities "other", { aliases = { "old" }, deleteBeforeReplace = true })
        azure.resources.DeploymentStackAtResourceGroup("new", {
          resourceGroupName = late,
          template = identities "app",
          actionOnUnmanage = DELETE,
          denySettings = { mode = "none" },
        })
      end),
      { allowReplace = true }
    )
    assert.matches("'new' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("is not deleted by a targeted run that leaves out a declaration with a late id", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))

    local _, err = world:up(function()
      stackOf("old", "other")()
      fixture.identity("own", { name = scenario.late(fixture.identity "source", "app") })
    end, { target = "old" })
    assert.matches("'own' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("is not deleted by a targeted run that leaves out a stack with a late id", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))

    local _, err = world:up(function()
      stackOf("old", "other")()
      azure.resources.DeploymentStackAtResourceGroup("new", {
        deploymentStackName = scenario.late(fixture.identity "source", "new"),
        resourceGroupName = "rg",
        template = identities "app",
        actionOnUnmanage = DELETE,
        denySettings = { mode = "none" },
      })
    end, { target = "old" })
    assert.matches("'new' may turn out to have its id", err.message)
    assert.same({}, world:writes())
  end)

  it("is not deleted by its stack while another's template may name it by a late id", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))
    local before = principal(world, "app")

    local _, err = world:up(function()
      fixture.group()
      local name = fixture.identity("source").principalId:apply(function()
        return "app"
      end)
      local template = identities "[parameters('name')]"
      template.parameters = { name = { type = "string" } }
      stack("old", identities "other")
      stack("new", template, nil, { name = { value = name } })
    end)
    assert.matches("'new' may turn out to have its id", err.message)
    assert.equal(before, principal(world, "app"))
  end)

  for origin, first in pairs { old = stackOf("old", "app"), app = fixture.one(fixture.identity, "app") } do
    it(
      "is not deleted with the target " .. origin .. " while another's template may name it by a late id",
      function()
        local world <close> = fixture.start()
        assert(world:up(first))

        local err = scenario.refusal(world:up(function()
          stackOf("old", "other")()
          stackOfLateApp "new"
        end, { target = origin }))
        assert.matches("'new' may turn out to have its id; add that to the targets", err.message)
        assert.same({}, world:writes())
      end
    )
  end

  it("is not deleted once a template has turned out to name it, even by force and unread", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.identity, "app")))
    local before = principal(world, "app")

    local err = scenario.refusal(world:up(
      fixture.one(function()
        stackOfLateApp "new"
      end),
      { force = true, refresh = false }
    ))
    assert.matches("turned out to be deployed by 'new'", err.message)
    assert.equal(before, principal(world, "app"))
  end)

  it("is not left behind by a stack that was shown as replaced, and turns out to stay", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))

    local err = scenario.refusal(world:up(function()
      local source = fixture.identity("source", { resourceGroupName = scenario.group("home", "home").name })
      local group = azure.resources.ResourceGroup.get("rg", scenario.late(source, world:id()))
      azure.resources.DeploymentStackAtResourceGroup("old", {
        deploymentStackName = "old",
        resourceGroupName = group.name,
        template = identities "other",
        actionOnUnmanage = { resources = "detach" },
        denySettings = { mode = "none" },
      })
    end, { force = true }))
    assert.matches("turns out to detach a resource", err.message)
    assert.matches("detaches .*/app", tostring(assert(world:preview())))
  end)

  it("is not deleted by leaving its parent's list", function()
    local world <close> = fixture.start()
    local subnet = { name = "web", properties = { addressPrefix = "10.0.1.0/24" } }
    assert(world:up(fixture.one(fixture.network, "net", { subnets = { subnet } })))

    local child =
      fixture.with({ type = "Microsoft.Network/virtualNetworks/subnets", apiVersion = "2024-01-01" }, subnet)
    child.name = "net/web"
    local _, err = world:up(function()
      fixture.one(fixture.network, "net")()
      stack("new", { resources = { child } })
    end)
    assert.matches("the update of 'net' would delete", err.message)
  end)
end)

describe("a deployment stack that is imported", function()
  it("is not sent the parameters of the template that it had", function()
    local world <close> = fixture.start()
    local template =
      fixture.with(identities "[parameters('name')]", { parameters = { name = { type = "string" } } })
    assert(world:up(fixture.one(stack, "old", template, nil, { name = { value = "app" } })))
    assert(world:stack():forget "old")
    world:tamper(world:id "Microsoft.Resources/deploymentStacks/old", function(body)
      body.properties.actionOnUnmanage = { resources = "detach" }
    end)

    assert(world:up(fixture.one(stack, "old", identities "app", { import = true })))
    assert.is_nil(world:request("PUT", "old").body.properties.parameters)
  end)
end)

describe("a deployment stack that is imported", function()
  it("is written, since Azure does not show its template", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))
    assert(world:stack():forget "old")

    assert(world:up(fixture.one(stack, "old", identities("app", "other"), { import = true })))
    assert.truthy(principal(world, "other"))
    assert.same({}, fixture.ops(world:preview()))
  end)
end)

describe("a deployment stack whose create was cut short", function()
  local function cutShort()
    local world = fixture.start()
    world.client = world.emulator:client { retry = false }
    world.emulator:inject { method = "PUT", path = "/deploymentStacks/", truncate = true }
    assert.is_nil(world:up(stackOf("old", "app")))
    return world
  end

  it("hands its resources over when it is renamed", function()
    local world <close> = cutShort()

    assert(world:up(fixture.one(stack, "new", identities "app", { import = true })))
    assert.truthy(principal(world, "app"))
    assert.same({ rg = "ready", new = "ready" }, world:recorded())
  end)

  it("has no resource that counts as foreign in its group", function()
    local world <close> = cutShort()

    assert.same({}, assert(world:destroy()).warnings)
    assert.same({}, world.emulator:resources())
  end)
end)

describe("a lock of ours over what a deployment stack manages", function()
  local function program(level, ...)
    local template = identities(...)
    return function()
      local group = fixture.group()
      local deployed = stack("stack", template)
      if level then
        local scope = level == "ReadOnly" and group.id .. "/providers/" .. IDENTITY .. "/app" or group.id
        azure.type "Microsoft.Authorization/locks"(
          "lock",
          { name = "lock", scope = scope, level = level },
          { dependsOn = deployed }
        )
      end
    end
  end

  for level, names in pairs { CanNotDelete = { "other" }, ReadOnly = { "app", "other", "third" } } do
    it("has the stack's write refused in the plan while it stays " .. level, function()
      local world <close> = fixture.start({}, { strict = true, lro = false, settle = 0 })
      assert(world:up(program(level, "app", "other")))

      local _, err = world:up(program(level, table.unpack(names)))
      assert.matches("the lock .* stays", err.message)
      assert.same({}, world:writes())

      assert(world:up(program(nil, table.unpack(names))))
      assert.same({ "DELETE lock", "PUT stack" }, world:writes())
    end)
  end
end)

describe("a deployment stack that is deleted", function()
  it("does not take a resource that still has a record, of which its own record does not know", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      stackOf("old", "other")()
      fixture.identity "app"
    end))
    local id = world:id "Microsoft.Resources/deploymentStacks/old"
    local properties =
      { template = identities("app", "other"), actionOnUnmanage = DELETE, denySettings = { mode = "none" } }
    assert(world.client:put(id, { properties = properties }):wait())

    local _, err = world:destroy { target = { "old" } }
    assert.matches("/app along, which this stack still has", err.message)
    assert.truthy(principal(world, "app"))
  end)

  it("stays if the constructor that declares one of its resources fails to take that over", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app")))

    local result, err = world:up(fixture.one(fixture.identity, "app"), { refresh = false })
    assert.is_nil(result)
    assert.matches("already exists", err.message)
    assert.same({ rg = "ready", old = "ready" }, world:recorded())
  end)

  it("detaches, and names what stays, if a constructor imports one of its resources", function()
    local world <close> = fixture.start()
    assert(world:up(stackOf("old", "app", "other")))

    local result = assert(world:up(fixture.one(fixture.identity, "app", nil, { import = true })))
    assert.matches("/other is detached and stays in Azure", result.warnings[1])
    assert.truthy(principal(world, "app") and principal(world, "other"))
  end)
end)

describe("a resource of a deployment stack in which someone has made a child", function()
  local CHILD = IDENTITY .. "/app/federatedIdentityCredentials/theirs"
  for title, program in pairs { ["its update"] = stackOf("old", "other"), ["its delete"] = onlyGroup } do
    it("goes by " .. title .. " only with force, which names the child", function()
      local world <close> = fixture.start()
      assert(world:up(stackOf("old", "app")))
      world.emulator:set(world:id(CHILD), { properties = { issuer = "https://example.com", subject = "s" } })

      local _, err = world:up(program)
      assert.matches("federatedIdentityCredentials/theirs", err.message)
      assert.truthy(principal(world, "app"))

      assert.matches(
        "federatedIdentityCredentials/theirs",
        tostring(assert(world:up(program, { force = true })))
      )
      assert.is_nil(principal(world, "app"))
    end)
  end
end)
