local newProject = require "spec.support.project"
local shell = require "spec.support.shell"

describe("a program given to azlua", function()
  it("may have a byte order mark, a shebang and CRLF line ends", function()
    local project = newProject '\u{feff}#!/usr/bin/env azlua\r\nlocal x = 1\r\nerror("here")\r\n'
    assert.matches("infra.lua:3: here", project:refusal("preview", "--local"), 1, true)
  end)

  it("requires the files beside it, from any directory", function()
    local project = newProject()
    project:write("deep er/main.lua", 'return { a = require "a", b = require "lib.b" }')
    project:write("deep er/a.lua", "\u{feff}return 1")
    project:write("deep er/lib/b/init.lua", "return 2")
    assert.same({ a = 1, b = 2 }, project:json("up", "deep er/main.lua", "--local", "--yes").outputs)
  end)

  it("gets each --config as text, equals signs included", function()
    local result =
      newProject("return ..."):json("up", "--local", "--yes", "--config", "a=1", "--config", "b=x=y")
    assert.same({ a = "1", b = "x=y" }, result.outputs)
  end)

  it("cannot spoil JSON by printing", function()
    local project = newProject 'print("hello", nil) io.write("there") return { a = 1 }'
    assert.same({ a = 1 }, project:json("up", "--local", "--yes").outputs)
    assert.equal("hello\tnil\nthere", project:run("preview", "--local", "--json").stderr)
  end)

  it("is pointed to azlua init when there is none", function()
    local project = newProject()
    os.remove(project.dir .. "/infra.lua")
    assert.matches("infra.lua.*azlua init", project:refusal("up", "--local"))
  end)

  it("has a wrong argument reported with its line", function()
    local project =
      newProject 'local azure = require "azure"\nazure.resources.ResourceGroup("a", { locaton = "eastus" })'
    assert.matches("locaton.*location.*at +infra.lua:2", project:refusal("preview", "--local"))
  end)
end)

describe("a secret given to azlua", function()
  local CANARY = "canary-7f3a"
  local PROGRAM = [[
    local azure = require "azure"
    local config = ...
    azure.resources.ResourceGroup("edge", { location = "eastus", tags = { key = config.key } })
    return { key = "is " .. config.key }
  ]]

  it("is in no output and no state until it is asked for", function()
    local project = newProject(PROGRAM)
    local _ <close> = project:connect()
    project.env.KEY = CANARY
    for _, words in ipairs {
      { "preview", "--verbose" },
      { "preview", "--markdown" },
      { "export" },
      { "up", "--yes" },
      { "up", "--json" },
      { "output" },
      { "state", "show", "edge" },
    } do
      local result = project:run(words[1], "--secret-env", "key=KEY", table.unpack(words, 2))
      assert.equal(0, result.status, result.stderr)
      assert.not_matches(CANARY, result.stdout .. result.stderr, 1, true)
    end
    assert.equal("", shell.run({ "grep", "-r", CANARY, "." }, project).stdout)
    assert.equal(
      "is " .. CANARY .. "\n",
      project:check("output", "key", "--show-secrets", "--secret", "key=" .. CANARY)
    )
  end)

  it("is not quoted when it lacks its key", function()
    local complaint = newProject(PROGRAM):refusal("up", "--local", "--secret", CANARY)
    assert.matches("--secret takes a key", complaint, 1, true)
    assert.not_matches(CANARY, complaint, 1, true)
  end)
end)
