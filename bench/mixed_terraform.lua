-- Times Terraform's plan and our preview of the whole mixed estate, with ARM's token buckets, 50 ms of latency and
-- pages of 100. Each deploys to an emulator of its own first, with no limits. docs/reading.md has the figures.
local azure = require "azure"
local lfs = require "lfs"
local shell = require "spec.support.shell"
local terraform = require "spec.support.terraform"
local timing = require "bench.timing"

local HOME, GROUPS = assert(os.getenv "PEERS_TERRAFORM"), math.tointeger(arg[1]) or 100
assert(
  shell.exists(HOME .. "/bin/terraform"),
  "PEERS_TERRAFORM must name the folder that Terraform is installed in"
)

---@class bench.Tool
---@field label string
---@field prepare fun(emulator: azure.Emulator, dir: string): table # gives the environment
---@field deploy string[][]
---@field plan string[] # which fails if it finds a change

---@type bench.Tool[]
local TOOLS = {
  {
    label = "azlua preview",
    prepare = function(emulator, dir)
      shell.write(
        dir .. "/infra.lua",
        ("dofile(%q)(%d, true)()"):format(lfs.currentdir() .. "/bench/mixed_estate.lua", GROUPS)
      )
      return emulator:env()
    end,
    deploy = { { os.getenv "AZLUA", "up", "--yes" } },
    plan = { os.getenv "AZLUA", "preview", "--detailed-exitcode" },
  },
  {
    label = "terraform plan",
    prepare = function(emulator, dir)
      shell.write(dir .. "/main.tf", shell.read "bench/mixed_estate.tf")
      local env = terraform.environment(HOME, emulator, dir)
      env.TF_VAR_groups = tostring(GROUPS)
      return env
    end,
    deploy = {
      { HOME .. "/bin/terraform", "init" },
      { HOME .. "/bin/terraform", "apply", "-auto-approve", "-parallelism=60" },
    },
    plan = { HOME .. "/bin/terraform", "plan", "-detailed-exitcode" },
  },
}

---@param tool bench.Tool
local function deploy(tool, saved, dir)
  local emulator <close> = assert(azure.emulator.start { dir = saved, tls = true, lro = false, logSize = 0 })
  for _, argv in ipairs(tool.deploy) do
    shell.check(argv, { dir = dir, env = tool.prepare(emulator, dir) })
  end
end

---@param tool bench.Tool
local function measure(tool)
  local saved, dir = shell.scratch(), shell.scratch()
  deploy(tool, saved, dir)

  local emulator <close> = assert(
    azure.emulator.start { dir = saved, tls = true, throttle = true, latency = "50ms", logSize = 100000 }
  )
  local figures = timing.measure(tool.plan, { dir = dir, env = tool.prepare(emulator, dir) })
  local counts = { GET = 0, POST = 0, refused = 0 }
  for _, request in ipairs(emulator:requests()) do
    local kind = request.status == 429 and "refused"
      or request.path:find "^/subscriptions/" and request.method
    if kind then
      counts[kind] = counts[kind] + 1
    end
  end
  timing.row(
    tool.label,
    ("%.2f"):format(figures.wall),
    ("%.2f"):format(figures.cpu),
    ("%.0f"):format(figures.mib),
    tostring(counts.GET),
    tostring(counts.POST),
    tostring(counts.refused)
  )
end

timing.heading("run", "seconds", "CPU s", "MiB", "GETs", "POSTs", "refused")
for _, tool in ipairs(TOOLS) do
  measure(tool)
end
