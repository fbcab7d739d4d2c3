-- ending.lua WHEN: closes the Lua state at an awkward moment, with finalizers that go on using the library.
local azure = require "azure"
local surface = require "spec.hardening.surface"

local when, state = ...
local it, calls, armed

local function finalize()
  for _, call in ipairs(calls) do
    surface.try(call)
  end
  io.write "finalized\n"
end

local function exit()
  return armed and os.exit(0, true)
end

-- Finalizers run newest first, so one of these finds every handle finalized, and the other none.
local first = setmetatable({}, { __gc = when ~= "early" and finalize or nil })
it = surface.handles(assert(azure.emulator.start { lro = 0.001 }), state, {
  [when] = function()
    exit()
    return when == "token" and it.emulator.token or nil
  end,
})
calls = surface.calls(it)
_G.held = { first, setmetatable({}, { __gc = when == "early" and finalize or nil }) }

armed = true
coroutine.wrap(it.stack.up)(it.stack) -- closing the state does not unwind a coroutine
armed = false
it.client:put(it.id, { location = "eastus" })
it.client:step()
