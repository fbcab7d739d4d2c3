local azure = require "azure"
local shell = require "spec.support.shell"
local start = require "spec.emulator.world"

local HERE = { location = "eastus" }
local NETWORK = "Microsoft.Network/virtualNetworks/hub"

local function raises(pattern, fn, ...)
  local arguments = table.pack(...)
  local ok, message = pcall(function()
    fn(table.unpack(arguments, 1, arguments.n))
  end)
  assert.is_false(ok)
  assert.matches("control_spec.lua:%d+: .*" .. pattern, message)
end

describe("azure.emulator", function()
  it("raises at the caller's line for a mistake", function()
    local emulator <close> = assert(azure.emulator.start())
    raises("did you mean 'latency'", azure.emulator.start, { latancy = 1 })
    raises("'lro' must be a duration", azure.emulator.start, { lro = "soon" })
    raises("'port' must be", azure.emulator.start, { port = 70000 })
    raises("'size' must be", azure.emulator.start, { throttle = { reads = { size = 0 } } })
    raises("table of options", azure.emulator.start, "fast")
    raises("'status' must be", emulator.inject, emulator, { status = 99 })
    raises("one line", emulator.inject, emulator, { headers = { A = "1\r\nB: 2" } })
    raises("ARM id", emulator.get, emulator, "hub")
    raises("body", emulator.set, emulator, "/subscriptions/s/resourceGroups/g", 1)
    raises("colon", emulator.resources)
    emulator:close()
    raises("closed", emulator.resources, emulator)
  end)

  it("returns an error when its port is taken", function()
    local first <close> = assert(azure.emulator.start())
    local second, err = azure.emulator.start { port = tonumber(first.url:match("%d+$")) }
    assert.is_nil(second)
    assert.equal("io", err.kind)
  end)

  it("lives as long as one of its clients", function()
    local client <close> = assert(azure.emulator.start()):client()
    collectgarbage()
    collectgarbage()
    assert.truthy(client:put("/subscriptions/s/resourceGroups/g", HERE):wait())
  end)

  it("stores, gives and removes bodies with no request", function()
    local world <close> = start()
    local id, body = world:id(NETWORK), { location = "West US", properties = { anything = 1 } }
    world.emulator:set(id, body)
    assert.same(body, world.emulator:get(id))
    assert.same({}, world.emulator:requests())
    assert.same({ id }, world:ids(world.group .. "/resources", { apiVersion = "2022-09-01" }))
    assert.is_true(world.emulator:remove(id))
    assert.is_false(world.emulator:remove(id))
    assert.is_nil(world.emulator:get(id))
  end)

  it("renews the etag of a resource that is changed behind a client's back", function()
    local world <close> = start()
    local id = world:id(NETWORK)
    local made = world:put(id, HERE)
    made.properties.subnets = { { name = "theirs" } }
    world.emulator:set(id, made)
    assert.equal("theirs", world:get(id .. "/subnets/theirs").name)
    assert.equal(412, world:refusal("put", id, HERE, { headers = { ["If-Match"] = made.etag } }).status)
  end)

  it("logs the latest requests", function()
    local world <close> = start { logSize = 2 }
    for number = 1, 3 do
      world:put(world.group .. number, HERE, { apiVersion = "2022-09-01" })
    end
    local log = world.emulator:requests()
    assert.equal(2, #log)
    assert.same(
      { "PUT", world.group .. 3, { ["api-version"] = "2022-09-01" }, HERE, 201 },
      { log[2].method, log[2].path, log[2].query, log[2].body, log[2].status }
    )
  end)
end)

describe("an emulator with a directory", function()
  local function reopened(dir)
    local emulator <close> = assert(azure.emulator.start { dir = dir })
    return emulator:resources()
  end

  it("has its resources again after a restart, and has ended its deletions", function()
    local dir = shell.scratch()
    local before <close> = start { dir = dir }
    local made = before:put(
      before:id(NETWORK),
      { location = "eastus", properties = { subnets = { { name = "z" }, { name = "a" } } } }
    )
    before:put(before.group .. "2", HERE)
    before.emulator:inject { lro = "1h" }
    assert.equal(202, before:raw("DELETE", before.group .. "2?api-version=2022-09-01").status)
    before.emulator:close()

    local after <close> = start { dir = dir }
    assert.same(made, after:get(made.id))
    assert.is_nil(after.emulator:get(after.group .. "2"))
  end)

  it("saves no secret", function()
    local dir = shell.scratch()
    local world <close> = start { dir = dir }
    local properties = { administratorLogin = "keeper", administratorLoginPassword = "canary" }
    world:put(world:id "Microsoft.Sql/servers/db", { location = "eastus", properties = properties })
    assert.matches("keeper", shell.read(dir .. "/resources.jsonl"))
    assert.not_matches("canary", shell.read(dir .. "/resources.jsonl"))
  end)

  it("keeps the file in proportion to what it holds", function()
    local dir = shell.scratch()
    local world <close> = start { dir = dir }
    for number = 1, 100 do
      world.emulator:set(world.group, { number = number, padding = ("x"):rep(50000) })
    end
    world.emulator:close()
    assert.is_true(#shell.read(dir .. "/resources.jsonl") < 1.5e6)
    local again <close> = assert(azure.emulator.start { dir = dir })
    assert.equal(100, again:get(world.group).number)
  end)

  it("ignores a torn last line, and refuses a damaged or newer file untouched", function()
    local dir = shell.scratch()
    local world <close>, file = start { dir = dir }, dir .. "/resources.jsonl"
    world.emulator:close()
    local saved = shell.read(file)
    shell.write(file, saved .. '[{"remove":"' .. world.group)
    assert.same({ world.group }, reopened(dir))

    for expected, text in pairs {
      ["line 3"] = saved .. "[1]\n",
      ["version 2"] = saved:gsub('"version":1', '"version":2'),
      ["line 1"] = "notes",
    } do
      shell.write(file, text)
      local emulator, err = azure.emulator.start { dir = dir }
      assert.is_nil(emulator)
      assert.equal("state", err.kind)
      assert.matches(expected, err.message)
      assert.equal(text, shell.read(file))
    end
  end)

  it("keeps the directory to itself, and loses nothing to SIGKILL", function()
    local dir = shell.scratch()
    local server <close> = shell.start { os.getenv("AZLUA"), "emulator", "--json", "--dir", dir }
    local served = azure.json.decode(server:readLine())
    assert.equal("locked", select(2, azure.emulator.start { dir = dir }).kind)

    local client <close> = azure.client { endpoint = served.url, token = served.token }
    assert(client:put("/subscriptions/s/resourceGroups/kept", HERE):wait())
    server:signal("KILL")
    server:wait()
    assert.same({ "/subscriptions/s/resourceGroups/kept" }, reopened(dir))
  end)
end)

describe("azlua emulator", function()
  it("prints the variables that reach it, and ends cleanly on a signal", function()
    local server <close> = shell.start { os.getenv("AZLUA"), "emulator", "--tls" }
    assert.matches("^# .*https://127.0.0.1:", server:readLine())
    local env = {}
    repeat
      local name, value = server:readLine():match("^export ([%u_]+)='(.*)'$")
      env[name] = value
    until env.SSL_CERT_FILE
    local client <close> = azure.client {
      endpoint = env.ARM_RESOURCE_MANAGER_ENDPOINT,
      authority = env.ARM_ACTIVE_DIRECTORY_AUTHORITY_HOST,
      tenantId = env.ARM_TENANT_ID,
      clientId = env.ARM_CLIENT_ID,
      clientSecret = env.ARM_CLIENT_SECRET,
      caFile = env.SSL_CERT_FILE,
    }
    assert.truthy(
      client:put("/subscriptions/" .. env.ARM_SUBSCRIPTION_ID .. "/resourceGroups/g", HERE):wait()
    )
    server:signal("INT")
    assert.equal(0, server:wait().status)
    assert.is_false(shell.exists(env.SSL_CERT_FILE))
  end)

  it("says which option is wrong", function()
    local result = shell.azlua { "emulator", "--lro", "soon" }
    assert.equal(1, result.status)
    assert.matches("'lro' must be a duration", result.stderr)
  end)
end)
