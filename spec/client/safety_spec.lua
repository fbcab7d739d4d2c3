local azure = require "azure"
local server = require "spec.support.server"
local shell = require "spec.support.shell"

local ID, GROUP = server.ID, server.GROUP
local DONE = { body = server.resource "Succeeded", times = math.huge }

describe("the token", function()
  it("follows no polling URL, nextLink or redirect to another origin", function()
    local other <close> = server.start { DONE }
    local away = { ["Azure-AsyncOperation"] = other.url .. "/status", Location = other.url .. "/location" }
    local arm <close> = server.start {
      { method = "PUT", status = 201, headers = away },
      { body = server.resource "Succeeded" },
      { method = "POST", status = 202, headers = away },
      { status = 307, headers = away },
      { body = { nextLink = other.url .. "/page" } },
      { body = { nextLink = "$URL@" .. other.url:match("//(.*)") .. "/page" } },
    }
    local client <close> = arm:client()
    assert.equal("web", client:put(ID, {}):wait().name)
    assert.matches("another origin", select(2, client:action(ID, "start"):wait()).message)
    assert.equal(307, select(2, client:get(ID):wait()).status)
    assert.matches("another origin", select(2, pcall(client:list(GROUP))).message)
    assert.matches("another origin", select(2, pcall(client:list(GROUP))).message)
    assert.same({}, other:requests())
  end)

  it("goes over plain HTTP to loopback alone", function()
    for _, option in ipairs { "endpoint", "authority" } do
      for _, url in ipairs {
        "http://example.invalid",
        "http://127.0.0.1.example.invalid",
        "ftp://127.0.0.1",
        "https://u@a.invalid",
      } do
        assert.error_matches(function()
          azure.client { token = "t", [option] = url }
        end, option .. " must")
      end
    end
  end)

  it("goes to no server whose certificate is not trusted", function()
    local emulator <close> = assert(azure.emulator.start { tls = true })
    local _, err = assert(azure.client { endpoint = emulator.url, token = "t" }):get(GROUP):wait()
    assert.equal("transport", err.kind)
    assert.matches("caFile", err.message)
    assert.same({}, emulator:requests())
    assert.equal("http", select(2, emulator:client():get(GROUP):wait()).kind)
  end)
end)

describe("users' text", function()
  it("stays within its segment or parameter", function()
    local arm <close> = server.start { DONE }
    local options = { apiVersion = "1&a=b", query = { ["x&"] = "y#\r\n" } }
    assert(arm:client():action(GROUP .. "?a#b %2e\r\né", "../x", nil, options):wait())
    assert.equal(
      GROUP .. "%3Fa%23b%20%252e%0D%0A%C3%A9/..%2Fx?api-version=1%26a%3Db&x%26=y%23%0D%0A",
      arm:requests()[1].url
    )
  end)

  it("is refused where it would change the request", function()
    local client <close> = assert(azure.client { token = "t" })
    for _, id in ipairs { GROUP .. "/..", GROUP .. "/./x", GROUP .. "/", "//host/x", GROUP .. "\0" } do
      assert.is_false(pcall(client.delete, client, id, { apiVersion = "1" }), id)
    end
    for _, headers in ipairs {
      { a = "b\r\nc: d" },
      { ["a: b"] = "c" },
      { host = "elsewhere" },
      { Authorization = "x" },
    } do
      assert.is_false(pcall(client.get, client, GROUP, { headers = headers }))
    end
    assert.is_false(pcall(azure.client, { token = "a\r\nb: c" }))
    assert.equal(0, client:step())
  end)
end)

describe("limits", function()
  it("refuse an answer over 64 MiB and a body over 4 MiB, without trying again", function()
    local arm <close> = server.start { { size = (64 << 20) + 1 } }
    assert.equal("limit", select(2, arm:client():get(ID):wait()).kind)
    assert.equal("limit", select(2, arm:client():put(ID, { text = ("x"):rep(4 << 20) }):wait()).kind)
    assert.equal(1, #arm:requests())
  end)

  it("give up on a server that stalls", function()
    local arm <close> = server.start { { delay = 60, times = 2 } }
    local client <close> = arm:client { requestTimeout = 0.1, retry = { attempts = 2, delay = 0 } }
    assert.equal("timeout", select(2, client:get(ID):wait()).kind)
  end)
end)

describe("proxy variables", function()
  local SCRIPT = [[
    local client = require("azure").client { endpoint = os.getenv "URL", token = "t", retry = false }
    print(client:get("/subscriptions/s"):wait() ~= nil)]]

  local function run(env)
    return shell.check({ "lua5.4", "-e", SCRIPT }, { env = env, sanitized = true })
  end

  it("send HTTPS through the proxy, which sees no token", function()
    local proxy <close> = server.start { { status = 403 } }
    assert.equal("false\n", run { URL = "https://127.0.0.1:1", HTTPS_PROXY = proxy.url })
    assert.same({ "CONNECT 127.0.0.1:1" }, proxy:trace())
    assert.is_nil(proxy:requests()[1].headers.authorization)
    run { URL = "https://127.0.0.1:1", HTTPS_PROXY = proxy.url, NO_PROXY = "127.0.0.1" }
    assert.equal(1, #proxy:requests())
  end)

  it("do not apply to plain HTTP, which a proxy could read", function()
    local proxy <close> = server.start {}
    local arm <close> = server.start { DONE }
    assert.equal("true\n", run { URL = arm.url, http_proxy = proxy.url })
    assert.same({}, proxy:requests())
  end)
end)

describe("secrets", function()
  it("appear in no error, log line or tostring, even when Azure echoes them", function()
    local echo = "Bad value canary-in-body for " .. server.TOKEN .. " at https://a.invalid/b?sig=canary-sig"
    local arm <close> = server.start {
      { status = 202, headers = { Location = "$URL/poll?api-version=1&s=canary-poll" } },
      { status = 400, body = { error = { code = "Bad", message = echo, details = { { message = echo } } } } },
    }
    local lines = {}
    local client <close> = arm:client {
      log = function(line)
        lines[#lines + 1] = line
      end,
    }
    local op = client:put(ID, { password = azure.secret "canary-in-body" })
    local _, err = op:wait()
    assert.matches("^PUT " .. arm.url:gsub("%p", "%%%0") .. "/subscriptions/.* %-> 202", lines[1])
    assert.matches("^GET .*/poll%?api%-version=1&s=%.%.%. %-> 400", lines[2])
    local shown = table.concat(lines)
      .. azure.json.encode(err.details)
      .. tostring(err)
      .. tostring(op)
      .. tostring(client)
    assert.not_matches("canary", shown)
    assert.not_matches(server.TOKEN, shown, 1, true)
  end)
end)
