-- Refusals that no list knows, and that pass because another write has ended.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local ops = fixture.ops

-- A world whose `waits` has the message of each wait, by logical name.
local function watched(emulatorOptions)
  local waits = {}
  local world = fixture.start({
    onEvent = function(event)
      waits[event.name or ""] = event.kind == "waiting" and event.message or waits[event.name or ""]
    end,
  }, emulatorOptions)
  world.waits = waits
  return world
end

local function count(world, method, name)
  local found = 0
  for _, request in ipairs(world.emulator:requests()) do
    found = found + (request.method == method and request.path:match "[^/]*$" == name and 1 or 0)
  end
  return found
end

local function refuse(world, name, fault)
  local defaults = { method = "PUT", path = "/" .. name, status = 400, code = "Unheard", message = "No." }
  world.emulator:inject(fixture.with(defaults, fault))
end

describe("a refusal that names what the run has just written", function()
  local function identityThenGroup()
    fixture.group()
    fixture.nsg("web", {}, { dependsOn = { fixture.identity "app-7" } })
  end

  it("is waited out for a private endpoint to a new AI account", function()
    local world <close> = watched { strict = true, lro = 0.001, settle = 1 }

    assert(world:up(function()
      fixture.group()
      local subnet = fixture.subnet("inner", fixture.network "net")
      local account = azure.cognitiveservices.Account(
        "ai",
        { resourceGroupName = "rg", accountName = "models", kind = "OpenAI", sku = { name = "S0" } },
        { dependsOn = { subnet } }
      )
      azure.network.PrivateEndpoint("link", {
        resourceGroupName = "rg",
        subnet = { id = subnet.id },
        privateLinkServiceConnections = {
          { name = "ai", privateLinkServiceId = account.id, groupIds = { "account" } },
        },
      })
    end))

    assert.matches("AccountProvisioningStateInvalid; waiting for 'models'", world.waits.link)
  end)

  it("is waited out for the administrator of a new PostgreSQL server", function()
    local world <close> = watched { strict = true, lro = 0.001, settle = 1 }

    assert(world:up(function()
      fixture.group()
      local server = azure.type "Microsoft.DBforPostgreSQL/flexibleServers"(
        "db",
        { name = "orders", resourceGroupName = "rg" }
      )
      azure.type "Microsoft.DBforPostgreSQL/flexibleServers/administrators"(
        "admin",
        { name = "11111111-1111-1111-1111-111111111111", principalName = "ops", principalType = "Group" },
        { parent = server }
      )
    end))

    assert.matches("waiting for 'orders'", world.waits.admin)
  end)

  it("is waited out when it comes as the failure of an accepted write", function()
    local world <close> = watched()
    world.emulator:inject {
      method = "PUT",
      path = "/web",
      fail = true,
      times = 2,
      message = "'app-7' is down.",
    }

    assert(world:up(identityThenGroup))

    assert.equal(3, count(world, "PUT", "web"))
  end)

  for how, message in pairs {
    ["by name"] = "The identity 'APP-7' is not ready.",
    ["as a host"] = "Cannot reach https://app-7.example.net/.",
    ["by id"] = "%s/userAssignedIdentities/app-7 is not ready.",
  } do
    it("is waited out if it names it " .. how .. ", and the run says what for", function()
      local world <close> = watched()
      refuse(world, "web", { times = 3, message = message:format(world:id "Microsoft.ManagedIdentity") })

      assert(world:up(identityThenGroup))

      assert.matches("app%-7", world.waits.web)
    end)
  end

  it("is waited out if only its target names it", function()
    local world <close> = watched()
    refuse(
      world,
      "web",
      { times = 3, body = { error = { code = "Unheard", message = "No.", target = "app-7" } } }
    )

    assert(world:up(identityThenGroup))

    assert.matches("app%-7", world.waits.web)
  end)

  it("is final if it names only the request's own id and group, or what an earlier run wrote", function()
    local world <close> = watched()
    refuse(
      world,
      "web",
      { message = world:id "Microsoft.Network/networkSecurityGroups/web" .. " in 'rg' is bad." }
    )
    assert.is_nil((world:up(identityThenGroup)))

    refuse(world, "web", { message = "The identity 'app-7' is not ready." })
    assert.is_nil((world:up()))

    assert.equal(1, count(world, "PUT", "web"))
  end)

  it("ends the run with Azure's words if it does not pass", function()
    local world <close> = watched()
    world.client = world.emulator:client { retry = { attempts = 3, delay = 0.001 } }
    refuse(world, "web", { times = math.huge, message = "The identity 'app-7' is unfit." })

    local _, err = world:up(identityThenGroup)

    assert.equal("Unheard", err.code)
    assert.equal(3, count(world, "PUT", "web"))
  end)
end)

describe("a 409", function()
  local STACK = "/providers/Microsoft.Resources/deploymentStacks/platform"
  local function stack(description)
    return function()
      azure.resources.DeploymentStackAtSubscription("platform", {
        deploymentStackName = "platform",
        location = "eastus",
        description = description,
        actionOnUnmanage = { resources = "detach" },
        denySettings = { mode = "none" },
        template = { resources = azure.array {} },
      })
    end
  end
  local BUSY = { status = 409, code = "DeploymentStackInNonTerminalState" }

  it("is waited out while its target is at work, with reads alone", function()
    local world <close> = watched()
    assert(world:up(stack "one"))
    local function confirm()
      local body = world.emulator:get(world.subscription .. STACK)
      refuse(world, "platform", { status = 409, code = "Unheard" })
      body.properties.provisioningState = "deploying"
      world.emulator:inject {
        method = "GET",
        path = "/platform",
        status = 200,
        body = body,
        skip = 1,
        times = 3,
      }
      return true
    end

    assert(world:up(stack "two", { confirm = confirm }))

    assert.equal(2, count(world, "PUT", "platform"))
    assert.matches("deploying", world.waits.platform)
  end)

  it("that answers our own retry after a lost answer is waited out too", function()
    local world <close> = watched { strict = true, lro = 1 }
    world.emulator:inject { method = "PUT", path = "/platform", truncate = true }

    assert(world:up(stack "one"))

    assert.matches("DeploymentStackInNonTerminalState", world.waits.platform)
    assert.same({}, ops(world:preview()))
  end)

  it("is final if its target is at rest, or is someone else's new resource", function()
    local world <close> = watched()
    refuse(world, "platform", BUSY)
    assert.equal(409, select(2, world:up(stack "one")).status)

    assert(world:up())
    refuse(world, "platform", { status = 409 })
    assert.equal("Unheard", select(2, world:up(stack "two")).code)
    assert.equal(1, count(world, "PUT", "platform"))
  end)
end)

describe("a write that is refused while its neighbours are under way", function()
  local function containers()
    fixture.group()
    local account = fixture.storage "files"
    for _, name in ipairs { "one", "two", "three" } do
      azure.storage.BlobContainer(name, {}, { parent = account })
    end
  end

  it("is tried once more when they have ended", function()
    local world <close> = watched { lro = 0.1 }
    refuse(world, "two")

    assert(world:up(containers))

    local writes = world:writes()
    assert.equal("PUT two", writes[#writes])
    assert.equal(2, count(world, "PUT", "two"))
  end)

  it("is not tried a third time, and those refused together do not wait for each other for ever", function()
    local world <close> = watched { lro = 0.1 }
    refuse(world, "one", { times = math.huge })
    refuse(world, "two", { times = math.huge })

    assert.is_nil((world:up(containers)))

    assert.same({ 2, 2 }, { count(world, "PUT", "one"), count(world, "PUT", "two") })
  end)

  it("is final if they only share its group, unless it is a conflict", function()
    local function pair()
      fixture.group()
      fixture.nsg "web"
      fixture.identity "app"
    end
    for status, passes in pairs { [400] = false, [409] = true } do
      local world <close> = watched { lro = 0.1 }
      refuse(world, "web", { status = status })

      assert.equal(passes, world:up(pair) ~= nil)
    end
  end)
end)
