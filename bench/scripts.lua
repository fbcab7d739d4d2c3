-- Times two of examples/scripts beside the same jobs in Microsoft's Node.js SDK, as whole processes and in turns,
-- against the emulator over HTTPS with 100 ms of latency: behind a server that offers HTTP/2, and directly.
-- ROUNDS sets how often (5); the medians are shown. An argument is the path of the one file, to time it too.
local azure = require "azure"
local shell = require "spec.support.shell"
local timing = require "bench.timing"

local ROUNDS, LATENCY, PARALLEL = tonumber(os.getenv "ROUNDS") or 5, 0.1, 100

local ONE_FILE = ...
local OURS = { { label = "Rock", "lua5.4" }, ONE_FILE and { label = "One file", ONE_FILE, "run" } }

local function fill(emulator, subscription, count)
  local group = ("/subscriptions/%s/resourceGroups/estate"):format(subscription)
  emulator:set(group, { id = group, name = "estate", location = "eastus" })
  for index = 1, count do
    local name, typeName = "routes" .. index, "Microsoft.Network/routeTables"
    local id = ("%s/providers/%s/%s"):format(group, typeName, name)
    emulator:set(id, { id = id, name = name, type = typeName, location = "eastus", tags = { team = "blue" } })
  end
end

local JOBS = {
  {
    label = "Inventory of 2,000 resources in 50 subscriptions",
    arguments = { "inventory" },
    roundTrips = 3, -- the token, the subscriptions, and their lists
    prepare = function(emulator)
      for index = 1, 50 do
        fill(
          emulator,
          index == 1 and emulator.subscriptionId or ("00000000-0000-4000-8000-1%011d"):format(index),
          40
        )
      end
    end,
    check = function(_, printed)
      return select(2, printed:gsub("\n", "")) == 2000
    end,
  },
  {
    label = "Sweep of the tags of 500",
    arguments = { "sweep_tags", "owner", "unknown" },
    roundTrips = 2 + 500 // PARALLEL, -- the token, the list, and the changes
    prepare = function(emulator)
      fill(emulator, emulator.subscriptionId, 500)
    end,
    check = function(emulator)
      local tagged = 0
      for _, id in ipairs(emulator:resources()) do
        tagged = tagged + ((emulator:get(id).tags or {}).owner == "unknown" and 1 or 0)
      end
      return tagged == 500
    end,
  },
}

local KEY, CERTIFICATE = shell.scratch() .. "/key.pem", shell.scratch() .. "/certificate.pem"
local MAKE_CERTIFICATE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=front "
  .. '-addext subjectAltName=IP:127.0.0.1 -keyout "$0" -out "$1"'
shell.check { "sh", "-c", MAKE_CERTIFICATE, KEY, CERTIFICATE }

---A front that has just started is slow, and has yet to connect to the emulator.
local function warmUp(url)
  local client <close>, reads =
    assert(azure.client { endpoint = url, token = "any", caFile = CERTIFICATE }), {}
  for index = 1, 5 * PARALLEL do
    reads[index] = client:get "/tenants"
  end
  azure.waitAll(reads)
end

---@param runner string[]? # what runs our script; nil for the SDK
local function measure(job, hasHttp2, runner)
  local options = { tls = not hasHttp2, latency = LATENCY, pageSize = 1000, anyToken = true }
  local emulator <close> = assert(azure.emulator.start(options))
  local front <close> = hasHttp2
    and shell.start { "node", "bench/http2_front.cjs", emulator.url, KEY, CERTIFICATE }
  job.prepare(emulator)

  local env, output = emulator:env(), shell.scratch() .. "/output"
  if front then
    local url = front:readLine()
    for name, value in pairs(env) do
      env[name] = value:find(emulator.url, 1, true) and url or value
    end
    env.SSL_CERT_FILE = CERTIFICATE
    warmUp(url)
  end
  env.NODE_EXTRA_CA_CERTS, env.NODE_PATH = env.SSL_CERT_FILE, os.getenv "TOOLS" .. "/node_modules"

  local argv = { "sh", "-c", 'exec "$@" > "$0"', output }
  local command = runner or { "node", "bench/scripts_sdk.cjs" }
  table.move(command, 1, #command, #argv + 1, argv)
  argv[#argv + 1] = runner and ("examples/scripts/%s.lua"):format(job.arguments[1]) or job.arguments[1]
  table.move(job.arguments, 2, #job.arguments, #argv + 1, argv)

  local figures = timing.measure(argv, { env = env })
  assert(job.check(emulator, shell.read(output)), job.label .. ": the job was not done")
  return figures
end

local function show(figures)
  return ("%.2f s, %.2f s of CPU, %.1f MiB"):format(figures.wall, figures.cpu, figures.mib)
end

local function compare(job, hasHttp2)
  local ourRuns, theirRuns = { {}, {} }, {}
  for round = 1, ROUNDS do
    for index, runner in ipairs(OURS) do
      ourRuns[index][round] = measure(job, hasHttp2, runner)
    end
    theirRuns[round] = measure(job, hasHttp2)
  end

  local theirs, least = timing.median(theirRuns), job.roundTrips * LATENCY
  for index, runner in ipairs(OURS) do
    local ours = timing.median(ourRuns[index])
    timing.row(
      job.label,
      hasHttp2 and "HTTP/2" or "HTTP/1.1",
      runner.label,
      show(ours),
      show(theirs),
      ("%.1f s"):format(least),
      timing.verdict(ours.wall <= math.max(theirs.wall / 2, least * 1.2)),
      timing.verdict(ours.mib <= theirs.mib / 5)
    )
  end
end

timing.heading("Job", "Server", "As", "Ours", "Node.js SDK", "Latency alone", "Time", "A fifth of the memory")
for _, job in ipairs(JOBS) do
  compare(job, true)
  compare(job, false)
end
