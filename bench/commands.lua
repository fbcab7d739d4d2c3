-- Runs every command that reads a program or a state on the estates of shapes.lua, with 200 resources and with 2,000,
-- and gives its CPU time, memory and reads. ONLY names one shape. docs/benchmarks.md has the figures.
local lfs = require "lfs"
local newProject = require "spec.support.project"
local shapes = require "bench.shapes"
local timing = require "bench.timing"

local SMALL, LARGE, MOST_GROWTH = 200, 2000, 15
local CUT_OFF = 0.02 -- GNU time rounds both user and system time down to a hundredth of a second

local COMMANDS = {
  "preview --out plan.json",
  "up --plan plan.json",
  "preview --detailed-exitcode",
  "preview --json",
  "preview --markdown --verbose",
  "preview --target main",
  "up --yes",
  "refresh",
  "drift",
  "output",
  "history",
  "graph",

  "state list",
  "state show main",
  "import /subscriptions/00000000-0000-4000-8000-000000000001 --output imported/",
  "preview --destroy",
  "destroy --yes",
}

local function commandsFor(shape)
  return shape.isTooLargeToExport and COMMANDS or { "export", table.unpack(COMMANDS) }
end

---@return table[] # by command, bench.Figures and the number of `reads`
local function measure(index, size)
  local program = "package.path = %q .. package.path\nreturn require('bench.shapes')[%d].program(%d)\n"
  local project = newProject(program:format(lfs.currentdir() .. "/?.lua;", index, size))
  local emulator <close> = project:connect { lro = false, logSize = 200000 }
  if shapes[index].surround then
    shapes[index].surround(emulator, size)
  end

  local runs = {}
  for position, command in ipairs(commandsFor(shapes[index])) do
    local argv = { os.getenv "AZLUA" }
    for word in command:gmatch "%S+" do
      argv[#argv + 1] = word
    end

    emulator:clearRequests()
    local run = timing.measure(argv, project) --[[@as table]]
    run.reads = 0
    for _, request in ipairs(emulator:requests()) do
      run.reads = run.reads + (request.method == "GET" and 1 or 0)
    end
    runs[position] = run
  end
  return runs
end

timing.heading("shape", "command", "CPU s", "MiB", "reads", "at most 15 times the CPU")
for index, shape in ipairs(shapes) do
  if (os.getenv "ONLY" or shape.name) == shape.name then
    local smalls, larges = measure(index, SMALL), measure(index, LARGE)
    for position, command in ipairs(commandsFor(shape)) do
      local small, large = smalls[position], larges[position]
      timing.row(
        shape.name,
        (command:gsub(" /.*", "")),
        ("%.2f, %.2f"):format(small.cpu, large.cpu),
        ("%.0f, %.0f"):format(small.mib, large.mib),
        ("%d, %d"):format(small.reads, large.reads),
        timing.verdict(large.cpu <= MOST_GROWTH * (small.cpu + CUT_OFF))
      )
    end
    io.stdout:flush()
  end
end
