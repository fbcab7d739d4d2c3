local shell = require "spec.support.shell"

local function run(source, ...)
  local dir = shell.scratch()
  shell.write(dir .. "/script.lua", source)
  return shell.azlua({ "run", "script.lua", ... }, { dir = dir })
end

describe("azlua run", function()
  it("gives a script the module and its arguments", function()
    local result =
      run('#!/usr/bin/env lua\nprint(type(require("azure").client), arg[0], #arg, ...)', "a", "--", "--b")
    assert.same({ status = 0, stdout = "function\tscript.lua\t2\ta\t--b\n", stderr = "" }, result)
  end)

  it("works on the saved emulator with --local, and keeps a stack's state apart there", function()
    local options = { dir = shell.scratch() }
    shell.write(
      options.dir .. "/script.lua",
      [[
      local azure = require "azure"
      assert(azure.stack { name = ..., program = function()
        azure.resources.ResourceGroup("group", { location = "eastus" })
      end }:up())
      print(#assert(assert(azure.client()):listAll(azure.resources.ResourceGroup):wait()))]]
    )

    assert.equal("1\n", shell.azlua({ "run", "--local", "script.lua", "one" }, options).stdout)
    assert.equal("2\n", shell.azlua({ "run", "--local", "script.lua", "two" }, options).stdout)
    assert.equal("local\n", shell.check({ "ls", ".azlua" }, options))
  end)

  it("runs the finalizers of what the script left open", function()
    assert.equal("closed\n", run('kept = setmetatable({}, { __gc = function() print "closed" end })').stdout)
  end)

  it("fails with the line of an error, and keeps the script's own exit code", function()
    local result = run '\nerror "no such group"'
    assert.equal(1, result.status)
    assert.matches("script.lua:2: no such group", result.stderr, 1, true)
    assert.equal(3, run("os.exit(3)").status)
  end)

  it("names a script that is missing", function()
    local result = shell.azlua({ "run", "absent.lua" }, { dir = shell.scratch() })
    assert.equal(1, result.status)
    assert.matches("absent.lua", result.stderr, 1, true)
  end)
end)
