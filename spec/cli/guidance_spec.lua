-- What the command does to be understood: suggestions, a plan's width, and the log of bodies.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local render = require "azure.render"
local shell = require "spec.support.shell"

describe("azlua", function()
  it("knows what other tools call its commands, and a stack's name where a program belongs", function()
    local options = { dir = shell.scratch() }
    assert.matches("`azlua preview`", shell.azlua({ "plan" }, options).stderr, 1, true)
    assert.matches("`azlua up`", shell.azlua({ "apply", "--yes" }, options).stderr, 1, true)
    assert.matches(
      "`azlua up --stack prod`",
      shell.azlua({ "up", "prod", "--local" }, options).stderr,
      1,
      true
    )
  end)

  it("lists every resource that a name could mean", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.group()
      fixture.nsg "app"
      fixture.identity "app"
    end))
    for _, action in ipairs { "show", "remove" } do
      local said =
        shell.azlua({ "state", action, "app", "--state", world.state }, { dir = world.state }).stderr
      assert.matches("networkSecurityGroups/app", said)
      assert.matches("userAssignedIdentities/app", said)
    end
  end)

  it("fits a plan and a report of drift into COLUMNS, also through a pipe", function()
    local emulator <close> = assert(azure.emulator.start { lro = false })
    local options = { dir = shell.scratch(), env = fixture.with(emulator:env(), { COLUMNS = "100" }) }
    local name = ("long-"):rep(12) .. "group"
    local program =
      'return { id = require("azure").resources.ResourceGroup("g", { resourceGroupName = %q, location = "eastus" }).id }'
    shell.write(options.dir .. "/infra.lua", program:format(name))
    local said = shell.azlua({ "preview" }, options).stdout
    shell.azlua({ "up", "--yes" }, options)

    local id = emulator:resources()[1]
    emulator:set(id, fixture.with(emulator:get(id), { tags = { origin = id } }))
    said = said .. shell.azlua({ "drift" }, options).stdout:gsub("to keep this.*", "")
    assert.matches("create.*tags.origin", said)
    for line in said:gmatch "[^\n]+" do
      assert.is_true(#line <= 100, line)
    end
  end)

  it("logs bodies with AZLUA_DEBUG=2, and no secret", function()
    local emulator <close> = assert(azure.emulator.start { lro = false })
    local options = { dir = shell.scratch(), env = fixture.with(emulator:env(), { AZLUA_DEBUG = "2" }) }
    shell.write(
      options.dir .. "/infra.lua",
      [[local azure = require "azure"
        local group = azure.resources.ResourceGroup("shop", { location = "eastus", tags = { team = "red" } })
        local account = azure.storage.StorageAccount("files", { resourceGroupName = group.name, accountName = "files",
          kind = "StorageV2", sku = { name = "Standard_LRS" }, tags = { note = azure.secret "Sunflower" } })
        return { key = azure.invoke(account, "listKeys").keys[1].value }]]
    )
    local log = shell.azlua({ "up", "--yes" }, options).stderr
    local key = shell.azlua({ "output", "key", "--show-secrets" }, options).stdout:match "%S+"
    assert.matches('sent {[^\n]*"team":"red"', log)
    assert.matches('got {[^\n]*"provisioningState":"Succeeded"', log)
    assert.matches('got {"keys"', log)
    assert.is_nil(log:find "Sunflower" or log:find(key, 1, true))
  end)
end)

describe("a plan", function()
  it("fits 100 columns, and shows each child under its parents", function()
    local world <close> = fixture.start()
    local plan = assert(world:preview(function()
      fixture.group()
      local account = fixture.storage "files"
      azure.storage.BlobServiceProperties("the-settings-of-the-blob-service", {}, { parent = account })
      fixture.subnet("default", fixture.network "net")
    end))
    plan.warnings = { ("word "):rep(30) .. world:id "Microsoft.Network/virtualNetworks/net/subnets/default" }

    local shown = render.plan(plan, { width = 100, verbose = false })
    assert.matches("rg/files/default", shown)
    assert.matches("rg/net/default", shown)
    for line in shown:gmatch "[^\n]+" do
      assert.is_true(utf8.len(line) <= 100, line)
    end
  end)
end)

describe("azure.json.encode", function()
  it("gives an Output for a table that holds some, and a secret for one that holds a secret", function()
    local world <close> = fixture.start()
    local outputs = assert(world:up(function()
      local group = fixture.group()
      return {
        plain = azure.json.encode { place = { group.location }, list = azure.array {}, none = azure.null },
        hidden = azure.json.encode { password = azure.secret "Sunflower" },
      }
    end)).outputs
    assert.same({ plain = '{"list":[],"none":null,"place":["eastus"]}', hidden = "[secret]" }, outputs)
  end)
end)
