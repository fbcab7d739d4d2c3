local shell = require "spec.support.shell"

describe("closing the Lua state", function()
  for when, moment in pairs {
    early = "with a finalizer that runs before those of the library",
    late = "with a finalizer that runs after those of the library",
    inside = "inside a program",
    applying = "inside output:apply",
    onEvent = "inside onEvent",
    policy = "inside a policy",
    token = "inside the token function",
    log = "inside the log function",
  } do
    it("is safe " .. moment, function()
      -- Lua never finalizes what is made while it closes, so leaks are not looked for.
      local result = shell.run(
        { "lua5.4", "spec/hardening/ending.lua", when, shell.scratch() },
        { sanitized = true, env = { ASAN_OPTIONS = "detect_leaks=0" } }
      )
      assert.same({ status = 0, stdout = "finalized\n", stderr = "" }, result)
    end)
  end
end)
