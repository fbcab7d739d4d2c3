local azure = require "azure"
local newProject = require "spec.support.project"
local shell = require "spec.support.shell"

describe("an undefined global", function()
  it("is an error in the program's file, with its line and the name that was meant", function()
    local project = newProject "local acls = {}\nreturn { rules = acl }"

    local complaint = project:refusal("preview", "--local")

    assert.matches("infra.lua:2: the variable 'acl' is not defined; did you mean 'acls'?", complaint, 1, true)
  end)

  it("is an error in a file of the program's folder, and in azlua.lua", function()
    local project = newProject 'return { rules = require "parts.rules"() }'
    shell.check { "mkdir", project.dir .. "/parts" }
    project:write("parts/rules.lua", "return function() return missing end")
    assert.matches("rules.lua:1: the variable 'missing'", project:refusal("preview", "--local"))

    project:write("azlua.lua", "return { location = region }")
    assert.matches("azlua.lua:1: the variable 'region'", project:refusal("preview", "--local"))
  end)

  for _, loading in ipairs {
    'dofile "parts/rules.lua"',
    'loadfile "parts/rules.lua"()',
    'package.path = "./parts/?.lua;" .. package.path require "rules"',
  } do
    it("is an error in an own file after " .. loading, function()
      local project = newProject(loading)
      shell.check { "mkdir", project.dir .. "/parts" }
      project:write("parts/rules.lua", "return missing")
      assert.matches("rules.lua:1: the variable 'missing'", project:refusal("preview", "--local"))
    end)
  end

  it("is nil in a tree of rocks within the project", function()
    local project =
      newProject 'package.path = "./rocks/share/lua/5.4/?.lua;" .. package.path return { is = require "rock" }'
    shell.check { "mkdir", "-p", project.dir .. "/rocks/share/lua/5.4" }
    project:write("rocks/share/lua/5.4/rock.lua", "return jit == nil")
    assert.is_true(project:json("up", "--local", "--yes").outputs.is)
  end)

  it("is nil in a rock, through _G, and once it has been set to nil", function()
    local rocks = shell.scratch()
    shell.write(rocks .. "/rock.lua", "return jit == nil")
    local project = newProject(([[
      package.path = package.path .. ";%s/?.lua"
      unset, count = nil, 1
      return { all = require "rock" and _G.jit == nil and unset == nil and count == _G.count }
    ]]):format(rocks))

    assert.is_true(project:json("up", "--local", "--yes").outputs.all)
  end)

  it("is an error for a host that runs a project, whose own searchers stay as they were", function()
    local project = newProject 'return { value = require "helper" }'
    project:write("helper.lua", "return missing")
    project:write("azlua.lua", 'return { name = "shop", stacks = { dev = {} } }')
    local emulator <close> = assert(azure.emulator.start { lro = false })
    local searchers = #package.searchers

    local _, err = assert(azure.project(project.dir)):stack("dev", { client = emulator:client() }):preview()

    assert.matches("the variable 'missing'", err.message)
    assert.equal(searchers, #package.searchers)
  end)
end)

describe("a relative path that a program opens", function()
  it("starts at the project, wherever the command is run", function()
    local project =
      newProject 'return { open = io.open("v.lua"):read "l", lines = io.lines "v.lua"(), run = dofile "v.lua" }'
    shell.check { "mkdir", project.dir .. "/sub" }
    project:write("azlua.lua", 'return { name = "shop", stacks = { dev = {} } }')
    project:write("v.lua", "return 1")
    project:write("sub/v.lua", "return 2")
    project.dir = project.dir .. "/sub"

    assert.same(
      { open = "return 1", lines = "return 1", run = 1 },
      project:json("up", "--local", "--yes").outputs
    )
  end)
end)

describe("a relative path in a provider's functions", function()
  it("is the same file when it is written from the project and removed from a subfolder", function()
    local project = newProject [[
      local File = require("azure").provider {
        type = "File",
        create = function(inputs)
          io.open(inputs.path, "w"):close()
          return inputs.path, {}
        end,
        delete = function(path)
          assert(os.remove(path))
        end,
      }
      File("made", { path = "made" })
    ]]
    local root = project.dir
    project:write("azlua.lua", 'return { name = "shop", stacks = { dev = {} } }')
    shell.check { "mkdir", root .. "/sub" }
    project:write("sub/made", "someone else's")
    project:json("up", "--local", "--yes")

    project.dir = root .. "/sub"
    project:json("destroy", "--local", "--yes")
    assert.same({ false, true }, { shell.exists(root .. "/made"), shell.exists(root .. "/sub/made") })
  end)
end)

describe("`require` in a user's file", function()
  it("loads a module once, and gives what Lua's own would", function()
    local project = newProject [[
      local silent, file = require "silent"
      require "silent"
      return { silent = silent, file = file:match "[^/]*$", loads = loads, own = require "own" }
    ]]
    project:write("silent.lua", "loads = (_G.loads or 0) + 1")
    project:write("own.lua", 'package.loaded[...] = "stored"')

    local outputs = project:json("up", "--local", "--yes").outputs
    assert.same({ silent = true, file = "silent.lua", loads = 1, own = "stored" }, outputs)
  end)

  it("names the line that requires a module which is missing, or still loading", function()
    local project = newProject 'require "first"'
    assert.matches("infra.lua:1: module 'first' not found", project:refusal("preview", "--local"))

    project:write("first.lua", 'require "second"')
    project:write("second.lua", 'require "first"')
    assert.matches(
      "second.lua:1: the module 'first' is required while",
      project:refusal("preview", "--local")
    )
  end)
end)
