-- Times a command in a process of its own, with GNU time.
local shell = require "spec.support.shell"
local uv = require "luv"

local timing = {}

local TIME = shell.check({ "sh", "-c", "which time" }):match "[^\n]+" -- a command may be given a path without it

---@alias bench.Figures { wall: number, cpu: number, mib: number }

---@param argv string[]
---@param options? table # as for shell.run
---@return bench.Figures
function timing.measure(argv, options)
  local report = os.tmpname()
  local started = uv.hrtime()
  shell.check({ TIME, "-o", report, "-f", "%U %S %M", table.unpack(argv) }, options)
  local wall = (uv.hrtime() - started) / 1e9
  local user, system, kib = shell.read(report):match "(%S+) (%S+) (%S+)"
  os.remove(report)
  return { wall = wall, cpu = tonumber(user) + tonumber(system), mib = tonumber(kib) / 1024 }
end

---The run whose wall time lies in the middle. It sorts `runs`.
---@param runs bench.Figures[]
---@return bench.Figures
function timing.median(runs)
  table.sort(runs, function(a, b)
    return a.wall < b.wall
  end)
  return runs[#runs // 2 + 1]
end

---@param ... string
function timing.row(...)
  print("| " .. table.concat({ ... }, " | ") .. " |")
end

---@param ... string
function timing.heading(...)
  print()
  timing.row(...)
  print(("|---"):rep(select("#", ...)) .. "|")
end

---@param met boolean
---@return string
function timing.verdict(met)
  return met and "met" or "MISSED"
end

return timing
