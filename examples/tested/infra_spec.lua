-- Tests of infra.lua against the emulator:
--
--   busted --lua=lua5.4 examples/tested
local azure = require "azure"

local here = debug.getinfo(1, "S").source:match "^@(.-)[^/]*$"
local program = assert(loadfile(here .. "infra.lua"))

describe("the uploads program", function()
  local emulator, state

  before_each(function()
    emulator = assert(azure.emulator.start {})
    state = os.tmpname()
    os.remove(state) -- the stack makes a directory of that name
  end)

  after_each(function()
    emulator:close()
    os.execute(("rm -rf '%s'"):format(state))
  end)

  local function open(config)
    return azure.stack {
      name = "test",
      program = program,
      config = config,
      state = state,
      client = emulator:client(),
    }
  end

  local function planned(config, name)
    local stack <close> = open(config)
    for _, step in ipairs(assert(stack:preview()).steps) do
      if step.name == name then
        return step.body
      end
    end
  end

  it("pays for geo-redundancy in production only", function()
    assert.equal("Standard_GZRS", planned({ environment = "production" }, "files").sku.name)
    assert.equal("Standard_LRS", planned({}, "files").sku.name)
  end)

  it("leaves nothing open to the public", function()
    local stack <close> = open {}
    local outputs = assert(stack:up()).outputs
    local client = emulator:client()
    assert.is_false(assert(client:get(outputs.accountId):wait()).properties.allowBlobPublicAccess)
    assert.equal("None", assert(client:get(outputs.containerId):wait()).properties.publicAccess)
  end)

  it("has nothing left to do after one run", function()
    local stack <close> = open {}
    assert(stack:up())
    assert.same(
      { create = 0, update = 0, replace = 0, delete = 0, same = 3 },
      assert(stack:preview()).summary
    )
  end)

  it("refuses to destroy production's files", function()
    local stack <close> = open { environment = "production" }
    assert(stack:up())
    local destroyed, err = stack:destroy()
    assert.is_nil(destroyed)
    assert.equal("protected", err and err.kind)
  end)
end)
