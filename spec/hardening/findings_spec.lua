-- Inputs that the fuzzers found.
local compiler = require "azure.catalog.compiler"
local core = require "azure.core"
local fixture = require "spec.support.fixture"
local server = require "spec.support.server"
local shell = require "spec.support.shell"

describe("a snapshot whose key holds a NUL", function()
  it("is refused as damaged, and not saved with the key cut short", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.identity, "app")))
    local damaged = shell.read(world:path "state.json"):gsub('("key":"%x)%x', "%1\\u0000")
    shell.write(world:path "state.json", damaged)
    assert.equal("state", select(2, world:destroy()).kind)
    assert.equal(damaged, shell.read(world:path "state.json"))
  end)
end)

describe("a flat argument is not passed down for ever", function()
  -- The body of a resource with these arguments, whose schema is the first of these lines of a catalog.
  local function body(args, ...)
    local lines = { '{"Example.Shop/things":1}', '{"2024-01-01":[8,8,3,2]}', '{"k":3}', ... }
    local block = core.compress(table.concat(lines, "\n") .. "\n", 1)
    local directory = { size = #block, namespaces = { ["Example.Shop"] = { { 0, #block } } } }
    local home = shell.scratch()
    shell.write(home .. "/lua-azure/catalog.bin", compiler.pack { directory = directory, blocks = block })
    local script = [[
      local azure = require "azure"
      local Thing = azure.type "Example.Shop/things"
      print(azure.inspect(Thing("it", { resourceGroupName = "rg", %s }, { validate = false })).body)]]
    return shell.check(
      { "lua5.4", "-e", script:format(args) },
      { env = { XDG_DATA_HOME = home }, sanitized = true }
    )
  end

  it("by a schema that is its own `properties`", function()
    assert.matches('"properties":{"stray":1}', body("stray = 1", '{"k":6,"p":["properties",0,3]}'), 1, true)
  end)

  it("by a schema with two properties of one name", function()
    local outer, inner = '{"k":6,"p":["it",0,3,"it",0,4]}', '{"k":6,"p":["size",0,2]}'
    assert.matches('"size":"large"', body('size = "large"', outer, inner), 1, true)
  end)
end)

describe("the resume token of a POST", function()
  it("is followed although it names no action", function()
    local arm <close> = server.start { { path = "/result", body = { done = true } } }
    local saved = {
      version = 1,
      method = "POST",
      id = server.ID,
      url = arm.url .. server.ID,
      follow = "location",
      location = arm.url .. "/result",
    }
    local token = shell.check({ "base64", "--wrap=0" }, { stdin = core.encode(saved) })
    assert.same({ done = true }, arm:client():resume(token):wait())
  end)
end)
