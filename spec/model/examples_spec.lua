local declared = require "spec.support.declared"
local shell = require "spec.support.shell"

local EXAMPLES = { "headline", "hub_and_spoke", "web_app", "aks", "tested/infra" }

describe("the example", function()
  for _, name in ipairs(EXAMPLES) do
    it(name .. " deploys with no warning, then has nothing to change, and leaves nothing behind", function()
      declared.withStack(assert(loadfile("examples/" .. name .. ".lua")), function(stack, emulator)
        local result = assert(stack:up())
        assert.same({}, result.warnings)
        assert.truthy(next(result.outputs))
        local clean = { create = 0, update = 0, replace = 0, delete = 0, same = result.summary.create }
        assert.same(clean, assert(stack:preview()).summary)
        assert(stack:destroy())
        assert.same({}, emulator:resources())
      end)
    end)
  end

  it("that tests itself passes its own specs", function()
    local busted = shell.check({ "sh", "-c", "command -v busted" }):gsub("\n", "")
    local output = shell.check({ "lua5.4", busted, "examples/tested" }, { sanitized = true })
    assert.matches("4 successes / 0 failures", output)
  end)
end)
