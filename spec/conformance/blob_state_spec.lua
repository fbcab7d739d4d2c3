local azure = require "azure"
local server = require "spec.support.server"
local shell = require "spec.support.shell"

local AZURITE = os.getenv("TOOLS") .. "/node_modules/.bin/azurite-blob"
local ACCOUNT, VERSION = "test", "2021-08-06"

local function openssl(stdin, ...)
  return shell.check({ "openssl", ... }, { stdin = stdin })
end

local function base64(bytes)
  return (openssl(bytes, "base64", "-A"):gsub("%s", ""))
end

local function accountSas(secret)
  local expiry = os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() + 3600)
  local signed = table.concat({ ACCOUNT, "rwdlac", "b", "sco", "", expiry, "", "", VERSION, "", "" }, "\n")
  local signature = base64(openssl(signed, "dgst", "-sha256", "-binary", "-hmac", secret))
  local escaped = signature:gsub("%W", function(character)
    return ("%%%02X"):format(character:byte())
  end)
  return ("sv=%s&ss=b&srt=sco&sp=rwdlac&se=%s&sig=%s"):format(VERSION, expiry, escaped)
end

-- Azurite checks a token's claims, though not its signature.
local function bearerToken(audience)
  local now = os.time()
  local claims = {
    aud = audience,
    iss = "https://sts.windows.net/tenant/",
    iat = now - 60,
    nbf = now - 60,
    exp = now + 3600,
  }
  local function part(value)
    return (base64(azure.json.encode(value)):gsub("[+/=]", { ["+"] = "-", ["/"] = "_", ["="] = "" }))
  end
  return part { alg = "RS256", typ = "JWT" } .. "." .. part(claims) .. ".unsigned"
end

local function startAzurite(key, ...)
  assert(shell.exists(AZURITE), AZURITE .. " is absent")
  local argv = {
    AZURITE,
    "--blobHost",
    "127.0.0.1",
    "--blobPort",
    "0",
    "--inMemoryPersistence",
    "--disableTelemetry",
    "--silent",
    ...,
  }
  local process =
    shell.start(argv, { dir = shell.scratch(), env = { AZURITE_ACCOUNTS = ACCOUNT .. ":" .. key } })
  local url
  repeat
    url = assert(process:readLine(), process:stderr()):match("listens on (%S+)")
  until url
  return process, url .. "/" .. ACCOUNT
end

local function program(config)
  local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg", location = "eastus" })
  for index = 1, config.tables do
    azure.network.RouteTable("t" .. index, { resourceGroupName = group.name, routeTableName = "t" .. index })
  end
  return { tables = config.tables }
end

describe("state in Blob storage, against Azurite", function()
  local azurite, account, key, sas, emulator, container
  local containers = 0

  local function stackOf(options)
    local settings = { name = "dev", project = "shop", program = program, config = { tables = 2 } }
    settings.client, settings.state = emulator:client(), container .. "?" .. sas
    for name, value in pairs(options or {}) do
      settings[name] = value
    end
    return azure.stack(settings)
  end

  -- A request to one of the stack's blobs from outside the library. Gives the status and the body.
  local function outside(method, blob, headers, body)
    local script = [[
      const [url, method, headers, body] = process.argv.slice(1);
      fetch(url, { method, headers: JSON.parse(headers), body: body || undefined })
        .then(async (answer) => process.stdout.write(answer.status + await answer.text()))]]
    local url = ("%s/shop/dev/%s%s%s"):format(container, blob, blob:find("?", 1, true) and "&" or "?", sas)
    local output =
      shell.check { "node", "-e", script, url, method, azure.json.encode(headers or {}), body or "" }
    return tonumber(output:sub(1, 3)), output:sub(4)
  end

  local function read(blob)
    return (select(2, outside("GET", blob)))
  end

  local function breakLease()
    local headers = { ["x-ms-lease-action"] = "break", ["x-ms-lease-break-period"] = "0" }
    assert.equal(202, (outside("PUT", "journal?comp=lease", headers)))
  end

  local function writes()
    local count = 0
    for _, request in ipairs(emulator:requests()) do
      count = count + ((request.method == "GET" or request.method == "POST") and 0 or 1)
    end
    return count
  end

  lazy_setup(function()
    local secret = openssl("", "rand", "-hex", "16"):match("%x+")
    key, sas = base64(secret), accountSas(secret)
    azurite, account = startAzurite(key)
  end)

  lazy_teardown(function()
    azurite:__close()
  end)

  before_each(function()
    containers = containers + 1
    container, emulator = account .. "/state" .. containers, assert(azure.emulator.start())
  end)

  after_each(function()
    emulator:close()
  end)

  it("lists a project's short-lived stacks, and leaves no blob of one that is destroyed", function()
    local directory = shell.scratch()
    shell.write(directory .. "/azlua.lua", 'return { name = "shop", stacks = { dev = {}, ["pr-*"] = {} } }')
    shell.write(
      directory .. "/infra.lua",
      'require("azure").resources.ResourceGroup("rg", { location = "eastus" })'
    )
    local project = assert(azure.project(directory))
    local function options(stacks, folder)
      return { stacks = stacks, client = emulator:client(), state = container .. (folder or "") .. "?" .. sas }
    end
    assert.same({ "dev" }, project:list(options()))

    assert(project:up(options { "pr-1", "pr-2" }))
    assert(project:up(options("pr-3", "/other/folder")))
    assert.same({ "dev", "pr-1", "pr-2" }, project:list(options()))
    assert.same({ "dev", "pr-3" }, project:list(options(nil, "/other/folder")))
    assert.same({ "dev", "pr-3" }, project:list { state = container .. "/other/folder", stateKey = key })
    assert.same({}, assert(project:destroy(options "pr-*")).stacks["pr-1"].warnings)

    local listing = read "../..?restype=container&comp=list"
    assert.matches("other/folder/shop/pr-3/history.jsonl", listing, 1, true)
    assert.not_matches("pr%-[12]", listing)
  end)

  it(
    "is shared between runs that use a SAS and the account's key, and keeps the previous snapshot",
    function()
      assert.equal(3, assert(stackOf():preview()).summary.create)
      assert.equal(404, (outside("GET", "journal")))
      assert.equal(3, assert(stackOf():up()).summary.create)
      local keyed = stackOf { state = container, stateKey = key, config = { tables = 3 } }
      local before = read "state.json"
      assert.equal(1, assert(keyed:up()).summary.create)
      assert.equal(before, read "state.previous.json")
      assert.same({ tables = 3 }, stackOf():outputs())
      assert.equal(4, assert(keyed:destroy()).summary.delete)
    end
  )

  it("is reached with the client's sign-in, by a token for storage", function()
    local dir = shell.scratch()
    local certificate, privateKey = dir .. "/cert.pem", dir .. "/key.pem"
    openssl(
      "",
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-subj",
      "/CN=azurite",
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-keyout",
      privateKey,
      "-out",
      certificate
    )
    local process, url = startAzurite(key, "--oauth", "basic", "--cert", certificate, "--key", privateKey)
    local _ <close> = process
    local client = emulator:client {
      caFile = certificate,
      token = function(audience)
        return audience == "https://storage.azure.com/" and bearerToken(audience) or emulator.token
      end,
    }
    assert.equal(3, assert(stackOf({ client = client, state = url .. "/state" }):up()).summary.create)
    assert.equal(3, assert(stackOf({ client = client, state = url .. "/state" }):up()).summary.same)
  end)

  it("says what to check when access is refused, without the signature", function()
    local _, err = stackOf({ state = container .. "?" .. sas:gsub("sig=.*", "sig=canary") }):up()
    assert.equal("auth", err.kind)
    assert.matches("SAS", err.message)
    assert.not_matches("canary", err.message)
    assert.matches("key", select(2, stackOf({ state = container, stateKey = base64 "wrong" }):up()).message)
    assert.equal(0, writes())
  end)

  it("refuses a second run and names the first, whose lease outlasts a long prompt", function()
    local refusal
    assert(stackOf():up {
      confirm = function()
        shell.run { "sleep", "17" }
        refusal = select(2, stackOf():up())
        return true
      end,
    })
    assert.equal("locked", refusal.kind)
    assert.matches("locked by .*pid %d+, up", refusal.message)
    assert.equal(3, assert(stackOf():up()).summary.same)
  end)

  it("stops a run that has lost its lease before it writes to Azure or to the state", function()
    assert(stackOf():up())
    local snapshot, before
    local _, err = stackOf({ config = { tables = 9 } }):up {
      confirm = function()
        breakLease()
        assert(stackOf({ config = { tables = 1 } }):up())
        snapshot, before = read "state.json", writes()
        return true
      end,
    }
    assert.equal("locked", err.kind)
    assert.same({ snapshot, before }, { read "state.json", writes() })
  end)

  it("stops a run that loses its lease halfway, and the next run finishes", function()
    local broken
    local function onEvent(event)
      if event.kind == "done" and not broken then
        broken = true
        breakLease()
      end
    end
    assert.equal("locked", select(2, stackOf({ onEvent = onEvent }):up()).kind)
    assert.equal(1, writes())
    assert(stackOf():up())
    assert.equal(3, assert(stackOf():preview()).summary.same)
  end)

  it("does not overwrite a snapshot that changed behind its back", function()
    assert(stackOf():up())
    local _, err = stackOf({ config = { tables = 3 } }):up {
      confirm = function()
        return outside("PUT", "state.json", { ["x-ms-blob-type"] = "BlockBlob" }, "edited") == 201
      end,
    }
    assert.matches("changed by someone else", err.message)
    assert.equal("state", select(2, stackOf():up()).kind)
    assert.equal("edited", read "state.json")
  end)

  it("lets a plain rerun finish what a killed run began, once its lock is gone", function()
    emulator:inject { method = "PUT", path = "/routeTables/", delay = 2 }
    local file = shell.write(
      shell.scratch() .. "/shop/infra.lua",
      [[
      local azure = require "azure"
      local group = azure.resources.ResourceGroup("rg", { location = "eastus" })
      azure.network.RouteTable("t", { resourceGroupName = group.name })]]
    )
    local env = {
      ARM_RESOURCE_MANAGER_ENDPOINT = emulator.url,
      ARM_SUBSCRIPTION_ID = emulator:client():subscriptionId(),
      ARM_ACCESS_TOKEN = emulator.token,
      ARM_ACCESS_KEY = key,
    }
    local up, options = { "up", "--yes", "--state", container }, { env = env, dir = file:match("(.*)/") }
    local process = shell.start({ os.getenv("AZLUA"), table.unpack(up) }, options)
    for _ = 1, 500 do
      if #emulator:resources() == 2 then
        break
      end
      shell.run { "sleep", "0.02" }
    end
    process:signal("KILL")
    assert.equal(137, process:wait().status)
    assert.matches("locked by", shell.azlua(up, options).stderr)
    local unlocked = shell.azlua({ "state", "unlock", "--yes", "--state", container }, options)
    assert.equal(0, unlocked.status, unlocked.stderr)
    local rerun = shell.azlua(up, options)
    assert.equal(0, rerun.status, rerun.stderr)
    assert.equal(0, shell.azlua({ "destroy", "--yes", "--state", container }, options).status)
    assert.same({}, emulator:resources())
  end)

  it("writes each change once although the first answer to every write is lost", function()
    local script = [[
      const http = require('http'), seen = new Set();
      const proxy = http.createServer(async (request, response) => {
        const body = Buffer.concat(await request.toArray()), { method, headers, url } = request;
        const write = JSON.stringify([url, { ...headers, 'x-ms-date': 0 }]);
        http.request(new URL(url, process.argv[1]), { method, headers }, (answer) => {
          if (method === 'PUT' && !seen.has(write) && seen.add(write)) return response.destroy();
          answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        }).end(body);
      }).listen(0, '127.0.0.1', () => console.log(proxy.address().port))]]
    local proxy <close> = shell.start { "node", "-e", script, account }
    local lossy = container:gsub(":%d+", ":" .. proxy:readLine()) .. "?" .. sas
    assert.equal(3, assert(stackOf({ state = lossy }):up()).summary.create)
    assert.equal(1, assert(stackOf({ state = lossy, config = { tables = 3 } }):up()).summary.create)
    assert.equal(4, assert(stackOf({ config = { tables = 3 } }):preview()).summary.same)
  end)

  it("is let go at once by a run that is closed with its client, at whatever point", function()
    for steps = 1, 40, 3 do
      local client = emulator:client()
      local run = stackOf({ client = client, config = { tables = steps } }):start "up"
      for _ = 1, steps do
        client:step(1)
      end
      client:close()
      assert.is_true(run:done())
      assert(stackOf():up { force = true })
    end
  end)

  it("renews the lease on the client's own timer, and serves stacks side by side", function()
    emulator:inject { method = "PUT", path = "/routeTables/", delay = 7, times = 2 }
    local renewals = 0
    local client = emulator:client {
      log = function(line)
        renewals = renewals + (line:find "shop/dev/journal%?.*comp=" and 1 or 0)
      end,
    }
    local slow = stackOf({ client = client }):start "up"
    assert(stackOf({ client = client, name = "other", program = function() end }):up())
    while writes() < 1 do
      client:step(1)
    end
    assert.is_false(slow:done())

    local before = renewals
    assert(slow:wait())
    assert.is_true(renewals >= before + 2)
  end)

  it("sends no retry after the lease has lapsed while the host stood still", function()
    local script = [[
      const net = require('net'), target = new URL(process.argv[1]);
      const proxy = net.createServer((socket) => {
        const onward = net.connect(target.port, target.hostname);
        for (const end of [socket, onward]) end.on('error', () => {});
        socket.pipe(onward).pipe(socket);
      }).listen(0, '127.0.0.1', () => console.log(proxy.address().port))]]
    local proxy <close> = shell.start { "node", "-e", script, account }
    local state = container:gsub(":%d+", ":" .. proxy:readLine()) .. "?" .. sas
    emulator:inject { method = "PUT", status = 500, times = 1 }

    local refused
    local client = emulator:client {
      retry = { delay = 2, attempts = 2 },
      log = function(line)
        refused = refused or line:find "-> 500"
      end,
    }
    local run = stackOf({ client = client, state = state }):start "up"
    while not refused do
      client:step(1)
    end
    proxy:signal "KILL"
    shell.run { "sleep", "11" }

    assert.matches("cannot reach the state", select(2, run:wait()).message)
    assert.equal(1, writes())
  end)

  it("needs no sign-in to be read or mended with a SAS", function()
    assert(stackOf():up())
    local unsigned = azure.stack { name = "dev", project = "shop", state = container .. "?" .. sas }
    assert.equal("t1", assert(unsigned:forget "t1").name)
    assert.equal(2, #unsigned:resources())
  end)

  it("takes a 404 that is not the service's for an error, never for an empty state", function()
    local proxy <close> = server.start { { status = 404, body = "<html>Not found</html>" } }
    assert.equal("io", select(2, stackOf({ state = proxy.url .. "/test/state?sig=x" }):preview()).kind)
  end)
end)
