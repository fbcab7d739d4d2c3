local azure = require "azure"
local shell = require "spec.support.shell"

local MODULES = os.getenv("TOOLS") .. "/node_modules"
local PACKAGE = MODULES .. "/@azure-tools/azure-http-specs"
local SCENARIO_COUNT = 71

-- The server has no option for its address, so this pins it to loopback, on a free port that it prints.
local PRELOAD = [[
const server = require('net').Server.prototype, listen = server.listen;
server.listen = function (_, ready) {
  this.once('listening', () => console.log(`\nport ${this.address().port}`));
  return listen.call(this, 0, '127.0.0.1', ready);
};
]]

local function startSpector()
  local dir = shell.scratch()
  -- It stamps its report with the commit of the directory that it runs in.
  shell.check { "git", "init", "-q", dir }
  shell.check({
    "git",
    "-c",
    "user.name=x",
    "-c",
    "user.email=x@example.invalid",
    "commit",
    "-q",
    "--allow-empty",
    "-m",
    "x",
  }, { dir = dir })
  local preload = shell.write(dir .. "/loopback.cjs", PRELOAD)
  local argv = { "node", "-r", preload, MODULES .. "/.bin/tsp-spector", "serve", PACKAGE .. "/specs" }
  local process = shell.start(argv, { dir = dir, env = { GIT_DIR = dir .. "/.git" } })
  local port
  repeat
    port = assert(process:readLine(), process:stderr()):match("^port (%d+)")
  until port
  return process, "http://127.0.0.1:" .. port
end

local function pathOf(request)
  return (
    request.uri:gsub(":(%w+)", function(name)
      -- One scenario's description leaves the name of its resource to its handler.
      return request.names[name] or "resource"
    end)
  )
end

local function collect(items)
  local all = {}
  for item in items do
    all[#all + 1] = item
  end
  return all
end

local function perform(client, scenario, request, body)
  local path, options = pathOf(request), { apiVersion = request.apiVersion, timeout = 10 }
  if request.method == "post" then
    local id, action = path:match("^(.*)/([^/]+)$")
    return client:action(id, action, body, options):wait()
  elseif request.method == "put" or request.method == "patch" then
    return client[request.method](client, path, body, options):wait()
  elseif scenario:lower():find("_list") then
    return collect(client:list(path, options))
  end
  return client[request.method](client, path, options):wait()
end

-- These scenarios want their request twice: without a body, and with this one.
local OPTIONAL_BODIES = {
  OptionalBody_patch = { properties = { name = "updated-widget", description = "Updated description" } },
  OptionalBody_post = { actionType = "perform", parameters = "test-parameters" },
  OptionalBody_providerPost = { totalAllowed = 100, reason = "Increased demand" },
}

local function run(client, scenario, requests)
  -- After a request that starts an operation, a scenario lists the polls, which are the client's to make.
  local long = requests[1].status == 201 or requests[1].status == 202
  for _, request in ipairs(long and { requests[1] } or requests) do
    local result, err = perform(client, scenario, request, request.body and azure.json.decode(request.body))
    assert(result or err.status == request.status, err)
    assert.equal(request.status < 400, result ~= nil, scenario)
    local optional = OPTIONAL_BODIES[scenario:match("OptionalBody_%a+$")]
    if optional then
      assert(perform(client, scenario, request, optional))
    elseif type(result) == "table" and type(result.nextLink) == "string" then
      assert.is_true(#collect(client:list(result.nextLink)) > 0)
    end
  end
end

describe("Microsoft's conformance server", function()
  it("reports every ARM scenario as passed", function()
    assert(shell.exists(PACKAGE), PACKAGE .. " is absent")
    local scenarios = azure.json.decode(shell.check { "node", "spec/support/spector_requests.mjs", PACKAGE })
    local process, url = startSpector()
    local _ <close> = process
    local client <close> = assert(azure.client { endpoint = url, token = "conformance", pollInterval = 0.01 })
    for scenario, requests in pairs(scenarios) do
      run(client, scenario, requests)
    end

    local passed, others = 0, {}
    for scenario, verdict in pairs(assert(client:get("/.coverage"):wait())[1].results) do
      if scenario:find("^Azure_ResourceManager") and verdict == "pass" then
        passed = passed + 1
      elseif scenario:find("^Azure_ResourceManager") then
        others[scenario] = verdict
      end
    end
    print(("\nARM scenarios: %d of %d pass"):format(passed, SCENARIO_COUNT))
    assert.same({}, others)
    assert.equal(SCENARIO_COUNT, passed)
  end)
end)
