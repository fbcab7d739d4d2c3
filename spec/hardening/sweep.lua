-- sweep.lua SCENARIO KIND STRIDE [FIRST]: fails every STRIDE-th allocation of each step of the scenario, and
-- prints what went wrong. It needs allocator.so preloaded.
local allocator = require "allocator"
local scenarios = require "spec.hardening.scenarios"

-- Lua collects and tries again when an allocation fails, so it takes two failures to make an error.
local FAILURES = { native = 1, lua = 2, both = math.maxinteger }

local scenario, kind, stride = scenarios[arg[1]](), arg[2], tonumber(arg[3])
local number, tried, faults = tonumber(arg[4] or 1), 0, 0
local reached

-- Runs `step` short of memory. Gives its result, or nil if it failed for that reason.
local function starve(step)
  local asked, returned, result, err = allocator.call(kind, number, FAILURES[kind], step)
  if asked >= number then
    reached, tried = true, tried + 1
  end
  if kind == "both" then
    collectgarbage() -- with no memory at all, Lua cannot even call __close
  end
  if returned and result then
    return result
  end
  local message = tostring(returned and err or result)
  assert(asked >= number and message:find "memory", "a failure that does not name its cause: " .. message)
end

repeat
  reached = false
  local ok, fault = pcall(scenario, starve)
  if not ok then
    print(("allocation %d: %s"):format(number, fault))
    faults, scenario = faults + 1, scenarios[arg[1]]()
  end
  number = number + stride
until not reached or faults == 20

print(("%d allocations failed in turn"):format(tried))
os.exit(faults == 0, true)
