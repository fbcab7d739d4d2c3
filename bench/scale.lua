-- Time and memory per resource from 800 to 80,000 resources, in a wide graph and in one long chain.
local azure = require "azure"
local lfs = require "lfs"
local shell = require "spec.support.shell"
local timing = require "bench.timing"

local COUNTS = { 800, 8000, 80000 }
local COMMANDS = { { "up", "--yes" }, { "preview", "--detailed-exitcode" }, { "destroy", "--yes" } }

---@param shape string
---@param count integer
---@return bench.Figures[] # by command
local function measure(shape, count)
  local emulator <close> = assert(azure.emulator.start { lro = false, logSize = 0, pageSize = 1000 })
  local options, figures = { env = emulator:env(), dir = shell.scratch() }, {}
  for index, command in ipairs(COMMANDS) do
    local argv = {
      os.getenv "AZLUA",
      command[1],
      command[2],
      lfs.currentdir() .. "/bench/graph.lua",
      "--config",
      "shape=" .. shape,
      "--config",
      "count=" .. count,
    }
    figures[index] = timing.measure(argv, options)
  end
  return figures
end

timing.heading(
  "graph",
  "command",
  "ms per resource at 800, 8,000, 80,000",
  "KiB per resource",
  "at most doubles"
)
for _, shape in ipairs { "wide", "chain" } do
  local runs = {}
  for size, count in ipairs(COUNTS) do
    runs[size] = measure(shape, count)
  end
  for index, command in ipairs(COMMANDS) do
    local times, memories, met = {}, {}, true
    for size, count in ipairs(COUNTS) do
      local first, own = runs[1][index], runs[size][index]
      local growth = math.max(own.wall / first.wall, own.mib / first.mib) / (count / COUNTS[1])
      times[size], memories[size] =
        ("%.2f"):format(1000 * own.wall / count), ("%.0f"):format(1024 * own.mib / count)
      met = met and growth <= 2
    end
    timing.row(
      shape,
      command[1],
      table.concat(times, ", "),
      table.concat(memories, ", "),
      timing.verdict(met)
    )
  end
end
