local azure = require "azure"
local server = require "spec.support.server"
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

  it(
    "gives up the lease of a run that died in a coroutine, although its client is finalized first",
    function()
      local emulator <close> = assert(azure.emulator.start())
      local storage <close> = server.start {
        { method = "PUT", status = 201, headers = { ["x-ms-lease-id"] = "1" }, times = math.huge },
        { status = 404, headers = { ["x-ms-error-code"] = "BlobNotFound" }, times = math.huge },
      }
      local script = [[
      collectgarbage "stop"
      local stack = require("azure").stack { state = %q }
      assert(not coroutine.resume(coroutine.create(stack.up), stack))]]
      shell.check(
        { "lua5.4", "-e", script:format(storage.url .. "/account/container") },
        { env = emulator:env(), sanitized = true }
      )
      assert.equal("release", table.remove(storage:requests()).headers["x-ms-lease-action"])
    end
  )
end)
