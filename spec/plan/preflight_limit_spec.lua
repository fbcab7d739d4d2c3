-- The preflight's limit of one minute. It takes that long, so all the ways to be late are tried side by side.
local azure = require "azure"
local fixture = require "spec.support.fixture"

local HOUR = 3600

local function stalling(path)
  return function(emulator)
    emulator:inject { path = path, delay = HOUR, times = math.huge }
  end
end

local WAYS = {
  { "bodies", stalling "/validate" },
  { "names", stalling "/checkNameAvailability" },
  { "rights", stalling "/permissions" },
  {
    "bodies",
    function(emulator)
      local poll = ("%s/subscriptions/%s/endless"):format(emulator.url, emulator.subscriptionId)
      local headers = { Location = poll .. "?api-version=2025-04-01", ["Retry-After"] = "5" }
      for _, path in ipairs { "/validate", "/endless" } do
        emulator:inject { path = path, status = 202, headers = headers, times = math.huge }
      end
    end,
  },
}

describe("a check of the preflight that takes over a minute", function()
  it("is one line of the plan, and the run goes on #slow", function()
    local worlds, runs = {}, {}
    finally(function()
      for _, world in ipairs(worlds) do
        world.emulator:close()
      end
    end)
    for index, way in ipairs(WAYS) do
      local world = fixture.start()
      way[2](world.emulator)
      worlds[index], runs[index] = world, world:stack(fixture.one(fixture.storage, "files")):start "up"
    end

    for index, result in ipairs(assert(azure.waitAll(runs))) do
      assert.equal(1, #result.findings)
      assert.equal(
        ("the preflight could not check all %s (no answer within a minute)"):format(WAYS[index][1]),
        result.findings[1].message
      )
      assert.same({ "PUT rg", "PUT files" }, worlds[index]:writes())
    end
  end)
end)
