local azure = require "azure"
local lfs = require "lfs"
local shell = require "spec.support.shell"

local function runAgainst(emulator, answer)
  local options = { dir = shell.scratch(), env = emulator:env(), stdin = answer, sanitized = true }
  return shell.run({ "lua5.4", lfs.currentdir() .. "/tools/live.lua" }, options)
end

describe("the live check", function()
  it("passes against the emulator, and leaves nothing", function()
    local emulator <close> = assert(azure.emulator.start {})
    local result = runAgainst(emulator, "yes\n")
    assert.equal(0, result.status, result.stderr)
    assert.equal(7, select(2, result.stdout:gsub("ok: ", "")))
    assert.same({}, emulator:resources())
  end)

  it("cleans up after a failure too", function()
    local emulator <close> = assert(azure.emulator.start {})
    emulator:inject { method = "PUT", path = "/subnets/", fail = true }
    assert.equal(1, runAgainst(emulator, "yes\n").status)
    assert.same({}, emulator:resources())
  end)

  it("sends nothing unless the answer is yes", function()
    local emulator <close> = assert(azure.emulator.start {})
    assert.equal(1, runAgainst(emulator, "\n").status)
    assert.same({}, emulator:requests())
  end)
end)
