local azure = require "azure"
local core = require "azure.core"
local entra = require "spec.support.entra"
local fixture = require "spec.support.fixture"
local shell = require "spec.support.shell"

local ops, get = fixture.ops, entra.get

local function assertOneOfEach(world, made)
  local app, principal = "applications/" .. made.app, "servicePrincipals/" .. made.principal
  assert.same({ 1, 1, 1, 1, 1, 1 }, {
    #get(world, "applications"),
    #get(world, "groups"),
    #get(world, "oauth2PermissionGrants"),
    #get(world, app .. "/federatedIdentityCredentials"),
    #get(world, app).passwordCredentials,
    #get(world, principal .. "/appRoleAssignedTo"),
  })
  assert.same({}, ops(world:preview()))
end

describe("azure.entra, when things go wrong,", function()
  it("makes no second object after a lost answer #slow", function()
    for _, path in ipairs {
      "/applications",
      "/groups",
      "/servicePrincipals",
      "$ref",
      "Credentials",
      "AssignedTo",
      "Grants",
      "addPassword",
    } do
      local world <close> = entra.start()
      world.emulator:inject { method = "POST", path = path, drop = "after" }
      assertOneOfEach(world, assert(world:up(entra.everything)).outputs)
    end
  end)

  local function cutShort(world, writes)
    local stack = world:stack(entra.everything)
    local running, seen = stack:start "up", 0
    while seen < writes and not running:done() do
      world.client:step(0.001)
      seen = 0
      for _, request in ipairs(world.emulator:requests()) do
        seen = seen + (request.method == "POST" and request.path:find "^/v1.0/%a" and 1 or 0)
      end
    end
    stack:close()
  end

  it("finishes in a rerun, wherever a run is cut short #slow", function()
    for writes = 1, 9 do
      local world <close> = entra.start()
      cutShort(world, writes)
      assertOneOfEach(world, assert(world:up()).outputs)
    end
  end)

  it("destroys what a run that was cut short has made, though Graph does not show it yet #slow", function()
    local world <close> = entra.start({ graphLag = 0.2 }, 1)
    cutShort(world, 1)
    assert(world:destroy())
    assert.equal(1, #get(world, "directory/deletedItems/microsoft.graph.application"))
  end)

  it("takes the tag off an application whose restore was cut short", function()
    local world <close> = entra.start()
    local path = "applications/"
      .. assert(world:up(function()
        return { id = entra.app().id }
      end)).outputs.id
    assert(world:destroy())
    world:cutShortAfter("POST", "/restore")
    assert.same({ "lua-azure:deleted" }, get(world, path).tags)

    assert.same({ "tags" }, fixture.paths(fixture.step(assert(world:up()), "app")))
    assert.equal(0, #get(world, path).tags)
    assert.same({}, ops(world:preview()))
  end)

  it(
    "shows and takes out what an update that was cut short has set, once that has left the program",
    function()
      local world <close> = entra.start()
      local function program(args)
        return function()
          return { id = entra.app(args).id }
        end
      end
      local path = "applications/" .. assert(world:up(program())).outputs.id
      world:cutShortAfter("PATCH", path, program { tags = { "a" }, web = { redirectUris = { "https://a" } } })
      assert.same({ "https://a" }, get(world, path).web.redirectUris)

      assert.same(
        { "tags", "web.redirectUris" },
        fixture.paths(fixture.step(assert(world:up(program())), "app"))
      )
      assert.same({ 0, 0 }, { #get(world, path).tags, #get(world, path).web.redirectUris })
    end
  )

  it("waits for a Graph that lags, as ARM does #slow", function()
    local world <close> = entra.start({ graphLag = 0.1 }, 0.5)
    local made = assert(world:up(entra.everything)).outputs
    assertOneOfEach(world, made)
    assert(world:destroy())
    assert.equal(made.appId, assert(world:up()).outputs.appId)
    assert.same({}, ops(world:preview()))
  end)

  it("takes neither a 404, a 403 nor an old value of a new object for drift", function()
    local world <close> = entra.start(nil, 10)
    local id = assert(world:up(function()
      return { id = entra.app().id }
    end)).outputs.id
    world.emulator:inject { method = "GET", path = id, status = 404 }
    world.emulator:inject { method = "GET", path = id, status = 403 }
    world.emulator:inject { method = "GET", path = id, status = 200, body = { id = id, displayName = "Old" } }
    assert.same({}, ops(world:preview()))
  end)

  it("does not wait because somebody has added a member to a new group", function()
    local world <close> = entra.start(nil, 10)
    local own, other = entra.user(world, "own"), entra.user(world, "other")
    assert(world:up(function()
      azure.entra.GroupMember(
        "other",
        { groupId = entra.group("team", { members = { own } }), memberId = other }
      )
    end))
    assert.same({}, ops(world:preview()))
    assert.equal(3, #world.emulator:requests())
  end)

  it("does not take over what somebody made just before it", function()
    local world <close> = entra.start()
    assert(entra.send(world, "POST", "applications", { displayName = "Theirs", uniqueName = "app" }))
    world.emulator:inject { method = "GET", path = "uniqueName", status = 404, times = 2 }
    local _, err = world:up(function()
      entra.app { uniqueName = "app" }
    end)
    assert.matches("not in this stack's state", err.message)
    assert.same({}, world:recorded())
    assert.equal("Theirs", get(world, "applications")[1].displayName)
  end)

  it("sends again the reads of a batch that were throttled", function()
    local world <close> = entra.start()
    assert(world:up(function()
      entra.app()
      entra.group "team"
    end))
    local responses = {}
    for index = 1, 2 do
      responses[index] = { id = tostring(index), status = 429, headers = { ["Retry-After"] = "0" } }
    end
    world.emulator:inject { path = "$batch", status = 200, body = { responses = responses } }
    assert.same({}, ops(world:preview()))
    assert.equal(2, #world.emulator:requests())
  end)
end)

describe("Microsoft Graph's endpoint", function()
  local function endpointOf(options)
    local client <close> = assert(azure.client(fixture.with({ token = "t" }, options)))
    return (core.graphOf(client))
  end

  it("is the given one, and the emulator's own for its clients", function()
    assert.equal(
      "https://dod-graph.microsoft.us",
      endpointOf { graphEndpoint = "https://dod-graph.microsoft.us/" }
    )
    local world <close> = entra.start()
    assert.equal(world.emulator.url, (core.graphOf(world.client)))
    assert.equal(world.emulator.url, world.emulator:env().ARM_GRAPH_ENDPOINT)
  end)

  it("is the cloud's, and stays on loopback if Resource Manager does", function()
    local script = 'print((require("azure.core").graphOf(require("azure").client { token = "t" })))'
    for expected, env in pairs {
      ["https://graph.microsoft.com"] = {},
      ["https://graph.microsoft.us"] = { ARM_ENVIRONMENT = "usgovernment" },
      ["https://microsoftgraph.chinacloudapi.cn"] = { ARM_ENVIRONMENT = "china" },
      ["http://127.0.0.1:2"] = { ARM_RESOURCE_MANAGER_ENDPOINT = "http://127.0.0.1:2" },
    } do
      local unset = { ARM_GRAPH_ENDPOINT = false, ARM_RESOURCE_MANAGER_ENDPOINT = false }
      assert.equal(
        expected .. "\n",
        shell.check({ "lua5.4", "-e", script }, { env = fixture.with(unset, env), sanitized = true })
      )
    end
  end)

  it("takes only reads in a batch from a client that only reads", function()
    local world <close> = entra.start()
    local function batch(method)
      local body = { requests = { { id = "1", method = method, url = "/groups" } } }
      return entra.send(
        { client = world.client:restrict { readOnly = true }, emulator = world.emulator },
        "POST",
        "$batch",
        body
      )
    end
    assert(batch "GET")
    assert.matches("not sent", select(2, batch "POST").message)
  end)
end)
