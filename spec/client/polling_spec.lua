local azure = require "azure"
local server = require "spec.support.server"
local shell = require "spec.support.shell"

local ID, refusal, resource = server.ID, server.refusal, server.resource
local ASYNC = { ["Azure-AsyncOperation"] = "$URL/status" }
local LOCATION = { Location = "$URL/location" }
local BOTH = { ["Azure-AsyncOperation"] = "$URL/status", Location = "$URL/location" }

local function status(word, more)
  return { path = "/status", body = { status = word, error = more } }
end

local function forever(reply)
  reply.times = math.huge
  return reply
end

local function put(arm, options)
  return arm:client():put(ID, { location = "eastus" }, options):wait()
end

describe("a long-running write", function()
  it("polls Azure-AsyncOperation even if the answer says Succeeded, then reads the resource", function()
    local arm <close> = server.start {
      { status = 200, headers = BOTH, body = resource "Succeeded" },
      status "Reconciling",
      status "succeeded",
      { body = { name = "final" } },
    }
    assert.same({ name = "final" }, put(arm))
    assert.same({ "PUT web", "GET status", "GET status", "GET web" }, arm:trace())
  end)

  it("reads the resourceLocation that an Operation-Location names", function()
    local arm <close> = server.start {
      { status = 202, headers = { ["Operation-Location"] = "$URL/status" } },
      { body = { status = "Succeeded", resourceLocation = "$URL/made" } },
      { path = "/made", body = { name = "made" } },
    }
    assert.same({ name = "made" }, put(arm))
  end)

  it("follows a Location that moves, repairing a relative one and a missing api-version", function()
    local arm <close> = server.start {
      { status = 202, headers = { Location = "/first" } },
      { status = 202, headers = { Location = "$URL/second?a=1" } },
      { body = resource "Succeeded" },
    }
    assert.equal("web", put(arm, { apiVersion = "2020-01-01" }).name)
    assert.equal("/first?api-version=2020-01-01", arm:requests()[2].url)
    assert.equal("/second?a=1&api-version=2020-01-01", arm:requests()[3].url)
  end)

  it("polls the resource when there is no header, and takes Completed for success", function()
    local arm <close> = server.start {
      { status = 201, body = resource "Running" },
      { body = resource "Created" },
      { body = resource "completed" },
    }
    assert.equal("completed", put(arm).properties.provisioningState)
  end)

  it("takes a 200 with no state as done, but polls after a 201 with none", function()
    local arm <close> =
      server.start { { body = { n = 1 } }, { status = 201, body = { n = 2 } }, { body = { n = 3 } } }
    assert.same({ n = 1 }, put(arm))
    assert.same({ n = 3 }, put(arm))
  end)

  it("reads the resource when the status cannot be read", function()
    local arm <close> = server.start {
      { status = 201, headers = ASYNC, body = resource "Creating" },
      refusal(405, "MethodNotAllowed"),
      { body = resource "Creating" },
      { body = resource "Succeeded" },
    }
    assert.equal("Succeeded", put(arm).properties.provisioningState)
  end)

  it("outwaits a 404 just after the write, with one PUT", function()
    local arm <close> = server.start {
      { status = 201, headers = ASYNC },
      status "Succeeded",
      refusal(404, "ResourceNotFound", { times = 2 }),
      { body = resource "Succeeded" },
    }
    assert.equal("web", put(arm).name)
    assert.same({ "PUT web", "GET status", "GET web", "GET web", "GET web" }, arm:trace())
  end)

  it("does not call a resource gone because it stays unreadable", function()
    local arm <close> = server.start {
      { status = 201, headers = ASYNC },
      status "Succeeded",
      forever(refusal(404, "NotFound")),
    }
    assert.equal("operation", select(2, put(arm)).kind)
  end)

  for name, replies in pairs {
    ["a failed status"] = { { status = 201, headers = ASYNC }, status("Failed", { code = "Quota" }) },
    ["a cancelled status"] = { { status = 201, headers = ASYNC }, status("cancelled", { code = "Quota" }) },
    ["a refusal at the Location"] = { { status = 202, headers = LOCATION }, refusal(400, "Quota") },
    ["a 200 at the Location that says Failed"] = {
      { status = 202, headers = LOCATION },
      { body = { status = "Failed", error = { code = "Quota" } } },
    },
    ["a first answer in the state Failed"] = {
      { body = { properties = { provisioningState = "Failed", error = { code = "Quota" } } } },
    },
  } do
    it("fails on " .. name, function()
      local arm <close> = server.start(replies)
      local result, err = put(arm)
      assert.is_nil(result)
      assert.same({ "operation", "Quota" }, { err.kind, err.code })
    end)
  end

  it("fails on a status that has no status", function()
    local arm <close> = server.start { { status = 201, headers = ASYNC }, { body = { name = "x" } } }
    assert.equal("operation", select(2, put(arm)).kind)
  end)

  it("repeats the write when the operation fails for a passing reason", function()
    local arm <close> = server.start {
      { status = 201, headers = ASYNC },
      status("Failed", { code = "RetryableError" }),
      { method = "PUT", body = resource "Succeeded" },
    }
    assert.equal("web", put(arm).name)
    assert.equal(arm:requests()[1].body, arm:requests()[3].body)
  end)

  it("times out on a word that it does not know, and names the word", function()
    local arm <close> = server.start { forever { body = resource "Marinating" } }
    local _, err = put(arm, { timeout = "300ms" })
    assert.equal("timeout", err.kind)
    assert.matches("Marinating", err.message)
  end)

  it("waits for Retry-After before the first poll, and prefers milliseconds", function()
    local headers = { Location = "$URL/location", ["Retry-After"] = 600, ["x-ms-retry-after-ms"] = 150 }
    local arm <close> = server.start { { status = 202, headers = headers }, { body = resource "Succeeded" } }
    assert(put(arm, { timeout = 30 }))
    assert.is_true(arm:requests()[2].time - arm:requests()[1].time >= 0.15)
  end)

  it("takes Retry-After: 0 to mean no wait", function()
    local headers = { Location = "$URL/location", ["Retry-After"] = 0 }
    local arm <close> = server.start { { status = 202, headers = headers }, { body = resource "Succeeded" } }
    assert(arm:client({ pollInterval = "1h" }):put(ID, {}, { timeout = 30 }):wait())
  end)
end)

describe("a long-running delete", function()
  local function delete(arm)
    return arm:client():delete(ID):wait()
  end

  it("gives true, with no read at the end", function()
    local arm <close> =
      server.start { { status = 202, headers = BOTH }, status "Deleting", status "Succeeded" }
    assert.is_true(delete(arm))
    assert.equal(3, #arm:requests())
  end)

  it("confirms a 404 from the poll by reading the resource", function()
    local arm <close> = server.start {
      { status = 202, headers = LOCATION },
      refusal(404, "NotFound"),
      { body = resource "Deleting" },
      refusal(404, "ResourceNotFound"),
    }
    assert.is_true(delete(arm))
    assert.same({ "DELETE web", "GET location", "GET web", "GET web" }, arm:trace())
  end)

  it("fails if the poll vanishes and the resource stays", function()
    local arm <close> = server.start {
      { status = 202, headers = ASYNC },
      refusal(404, "NotFound"),
      forever { body = resource "Succeeded" },
    }
    assert.matches("still exists", select(2, delete(arm)).message)
  end)

  it("reports a 404, unless an attempt whose answer was lost may have done the deleting", function()
    local arm <close> = server.start { refusal(404, "Gone"), { drop = true }, refusal(404, "Gone") }
    assert.equal(404, select(2, delete(arm)).status)
    assert.is_true(delete(arm))
  end)
end)

describe("a long-running action", function()
  local function act(arm)
    return arm:client():action(ID, "export"):wait()
  end

  it("gives the result at the Location, or else the last status", function()
    local arm <close> = server.start {
      { status = 202, headers = BOTH },
      status "Succeeded",
      { path = "/location", body = { status = "Unreachable" } },
      { status = 202, headers = ASYNC },
      status "Succeeded",
    }
    assert.same({ status = "Unreachable" }, act(arm))
    assert.same({ status = "Succeeded" }, act(arm))
  end)

  it("fails on a 202 that names nothing to poll", function()
    local arm <close> = server.start { { status = 202 } }
    assert.equal("operation", select(2, act(arm)).kind)
  end)
end)

describe("a resume token", function()
  it("lets another process follow the operation, and holds no credential", function()
    local arm <close> = server.start {
      { status = 201, headers = { ["Azure-AsyncOperation"] = "$URL/status", ["Retry-After"] = 600 } },
      status "Succeeded",
      { body = resource "Succeeded" },
    }
    local client <close> = arm:client()
    local token = assert(client:put(ID, { password = "in-the-body" }):token())
    local script = [[
      local client = require("azure").client { endpoint = os.getenv "URL", token = "another" }
      print(assert(client:resume(io.read "a"):wait()).name)]]
    local options = { env = { URL = arm.url }, stdin = token, sanitized = true }
    assert.equal("web\n", shell.check({ "lua5.4", "-e", script }, options))
    assert.same({ "PUT web", "GET status", "GET web" }, arm:trace())
    local text = shell.check({ "base64", "-d" }, { stdin = token })
    assert.not_matches(server.TOKEN, text, 1, true)
    assert.not_matches("in-the-body", text, 1, true)
  end)

  it("picks up after a timeout", function()
    local arm <close> = server.start {
      { status = 202, headers = { Location = "$URL/l", ["Retry-After"] = 600 } },
      { status = 204 },
    }
    local client <close> = arm:client()
    local op = client:delete(ID, { timeout = 0.3 })
    assert.equal("timeout", select(2, op:wait()).kind)
    assert.is_true(client:resume(op:token()):wait())
  end)

  it("is refused by a client of another endpoint, and must be a token", function()
    local arm <close> = server.start { { status = 202, headers = LOCATION } }
    local other <close> = server.start {}
    local token = arm:client():delete(ID):token()
    assert.matches("another origin", select(2, other:client():resume(token):wait()).message)
    assert.error_matches(function()
      other:client():resume(azure.json.encode {})
    end, "not a resume token")
  end)

  it("is not to be had for a request that was refused", function()
    local arm <close> = server.start { refusal(400, "Bad") }
    assert.equal("Bad", select(2, arm:client():delete(ID):token()).code)
  end)
end)
