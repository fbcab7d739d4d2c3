-- What a module makes of newGuid(), utcNow(), and resources that it no longer deploys.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local shell = require "spec.support.shell"
local templates = require "spec.support.templates"

local IDENTITY, identity, nested = templates.IDENTITY, templates.identity, templates.nested
local program, changes, inYear = templates.program, templates.changes, templates.inYear

local GUID = { type = "string", defaultValue = "[newGuid()]" }
local NOW = { type = "string", defaultValue = "[utcNow('yyyy')]" }

local function tagsOf(world, name)
  return world.emulator:get(world:id(IDENTITY .. "/" .. name)).tags
end

describe("a module's newGuid()", function()
  -- A deployment with one resource, which the GUID names.
  local function named(deployment, purpose)
    local template = {
      parameters = { guid = GUID, purpose = { type = "string" } },
      resources = {
        identity("[uniqueString(parameters('guid'))]", { tags = { of = "[parameters('purpose')]" } }),
      },
    }
    return nested(deployment, { template = template, parameters = { purpose = { value = purpose } } })
  end

  local function tagged(deployment, name)
    local resources = { identity(name, { tags = { guid = "[parameters('guid')]" } }) }
    return nested(deployment, { template = { parameters = { guid = GUID }, resources = resources } })
  end

  local function ops(plan, err)
    return (table.concat(changes(plan, err), " "):gsub(" m/%S*", ""))
  end

  it("follows its deployment when that moves, changes or is renamed", function()
    local world <close> = fixture.start()
    assert(world:up(program { resources = { named("a", "logs"), named("b", "files"), tagged("c", "one") } }))

    local moved = { identity "new", tagged("d", "one"), named("b", "files"), named("a", "logs") }
    assert.equal("create", ops(world:up(program { resources = moved })))
    moved[3], moved[4] = named("a", "audit"), named("e", "files")
    assert.equal("update", ops(world:up(program { resources = moved })))
    moved[2] = templates.deploying("outer", { tagged("f", "one") })
    assert.equal("", ops(world:up(program { resources = moved })))
  end)

  it("follows an item of a loop, and a new item gets its own", function()
    local world <close> = fixture.start()
    local turn = named("[concat('turn', copyIndex())]", "[parameters('all')[copyIndex()]]")
    turn.copy = { name = "turns", count = "[length(parameters('all'))]" }
    local template = { parameters = { all = { type = "array" } }, resources = { turn } }

    assert(world:up(program(template, { all = { "logs", "files" } })))
    assert.equal("create", ops(world:up(program(template, { all = { "new", "logs", "files" } }))))
    assert.equal("delete", ops(world:up(program(template, { all = { "new", "files" } }))))
  end)

  it("stays for a deployment that only gives it out", function()
    local world <close> = fixture.start()
    local outputs = { guid = { type = "string", value = "[parameters('guid')]" } }
    local giver =
      nested("giver", { template = { parameters = { guid = GUID }, resources = {}, outputs = outputs } })
    local user = identity("one", { tags = { guid = "[reference('giver').outputs.guid.value]" } })

    assert(world:up(program { resources = { giver, user } }))
    assert.same({}, changes(world:preview(program { resources = { user, giver } })))
  end)

  it("stays when the module moves to another stack", function()
    local world <close> = fixture.start()
    local same = program { resources = { named("a", "logs") } }
    assert(world:up(same))
    local from = world:stack()
    world.options.name = "other"
    assert(from:move("rg", world:stack()))
    assert.same({}, changes(world:preview()))
  end)

  it("needs the stack's key if it is secure, and only if it is used", function()
    local world <close> = fixture.start()
    local template = { parameters = { password = { type = "securestring", defaultValue = "[newGuid()]" } } }
    template.resources = { identity "one" }
    assert(world:preview(program(template)))

    template.resources = { templates.server "[parameters('password')]" }
    assert.matches("'password' defaults to newGuid.*azlua secret init", templates.refusal(world, template))
    assert(world:preview(program(template, { password = "Given-passw0rd" })))
  end)
end)

describe("a module's utcNow()", function()
  local STAMPED = {
    parameters = { version = { type = "string" }, size = { type = "string", defaultValue = "1" }, now = NOW },
    resources = {
      identity("one", {
        tags = {
          release = "[format('{0} in {1}', parameters('version'), parameters('now'))]",
          size = "[parameters('size')]",
        },
      }),
    },
  }

  local GIVEN = {
    ["a text"] = function(text)
      return text
    end,
    ["a secret"] = azure.secret,
    ["an Output"] = function(text, group)
      return azure.type(IDENTITY)("source", { resourceGroupName = group.name }).clientId:apply(function()
        return text
      end)
    end,
  }

  local function release(year, version, size, give)
    return inYear(
      year,
      program(STAMPED, function(group)
        return { version = (give or GIVEN["a text"])(version, group), size = size }
      end)
    )
  end

  for what, give in pairs(GIVEN) do
    it("is held until " .. what .. " that is joined to it changes", function()
      local world <close> = templates.keyed()
      assert(world:up(release(2030, "first", nil, give)))
      assert.same({}, changes(world:preview(release(2031, "first", nil, give))))
      assert(world:up(release(2032, "first", "2", give)))
      assert.same({ release = "first in 2030", size = "2" }, tagsOf(world, "one"))

      assert(world:up(release(2033, "second", "2", give)))
      assert.equal("second in 2033", tagsOf(world, "one").release)
      assert.same({}, changes(world:preview(release(2034, "second", "2", give))))
    end)
  end

  it("is held when its item moves in a list", function()
    local world <close> = fixture.start()
    local function rule(name, priority, description)
      local any = {
        protocol = "*",
        sourcePortRange = "*",
        destinationPortRange = "*",
        sourceAddressPrefix = "*",
        destinationAddressPrefix = "*",
      }
      return {
        name = name,
        properties = fixture.with(
          any,
          { access = "Deny", direction = "Inbound", priority = priority, description = description }
        ),
      }
    end
    local function group(year, rules)
      local resource = {
        type = "Microsoft.Network/networkSecurityGroups",
        apiVersion = "2023-11-01",
        name = "web",
        location = "eastus",
        properties = { securityRules = rules },
      }
      return inYear(year, program { parameters = { now = NOW }, resources = { resource } })
    end

    local timed, plain = rule("a", 100, "[concat('since ', parameters('now'))]"), rule("b", 200)
    assert(world:up(group(2030, { timed, plain })))
    assert.same({}, changes(world:preview(group(2031, { plain, timed }))))
  end)

  it("is the present again for a resource that has to be made again", function()
    local world <close> = fixture.start()
    assert(world:up(release(2030, "first")))
    assert(world.client:delete(world:id(IDENTITY .. "/one")):wait())
    assert(world:up(release(2031, "first")))
    assert.equal("first in 2031", tagsOf(world, "one").release)
    assert.same({}, changes(world:preview(release(2032, "first"))))
  end)

  it("is held in a saved plan, and is the present in an export", function()
    local world <close> = fixture.start()
    local path = shell.scratch() .. "/plan.json"
    assert(world:up(release(2030, "first")))
    assert(assert(world:preview(release(2031, "second"))):save(path))
    assert(world:up(nil, { plan = path }))
    assert.equal("second in 2031", tagsOf(world, "one").release)
    assert.matches("second in 2032", (assert(world:stack(release(2032, "second")):template())))
  end)

  local signed = "[concat(parameters('version'), listAccountSas('files', '2023-01-01', createObject('signedServices', 'b', "
    .. "'signedPermission', 'r', 'signedResourceTypes', 'o', 'signedExpiry', concat(parameters('now'), '-12-31')))"
    .. ".accountSasToken)]"
  local SIGNING = {
    parameters = { version = { type = "string" }, now = NOW },
    resources = { templates.account "files", identity("one", { tags = { link = signed } }) },
  }

  for kind, given in pairs {
    ["a secret"] = azure.secret,
    ["an Output"] = function(text)
      return fixture.identity("source", { tags = { text = text } }).tags.text
    end,
  } do
    it("is made afresh with an action's answer when " .. kind .. " in it changes, and only then", function()
      local world <close> = fixture.start()
      local function signing(year, text)
        return inYear(year, function()
          local group = fixture.group()
          azure.module(
            "m",
            { template = SIGNING, resourceGroupName = group.name, parameters = { version = given(text) } }
          )
        end)
      end

      assert(world:up(signing(2030, "canary-1")))
      assert.same({}, changes(world:preview(signing(2031, "canary-1"))))
      assert(world:up(signing(2032, "canary-2")))
      assert.matches("^canary%-2", tagsOf(world, "one").link)
      assert.same({}, changes(world:preview(signing(2033, "canary-2"))))
      assert.is_true(given ~= azure.secret or not world:files():find "canary")

      world.emulator:remove(world:id "Microsoft.ManagedIdentity/userAssignedIdentities/one")
      assert(world:up())
      assert.matches("^canary%-2", tagsOf(world, "one").link)
      assert.matches("listAccountSas", (assert(world:stack():template())))
    end)
  end

  it("is never sent again to an action, which may refuse a time that has passed", function()
    local world <close> = fixture.start()
    local template = SIGNING

    assert(world:up(inYear(2030, program(template, { version = "first" }))))
    assert.same({}, changes(world:preview(inYear(2031, program(template, { version = "first" })))))
    assert.not_matches("2030", azure.json.encode(world.emulator:requests()))
    assert(world:up(inYear(2032, program(template, { version = "second" }))))
    assert.matches("^second", tagsOf(world, "one").link)
  end)
end)

describe("what a template stops deploying", function()
  local ACCOUNT = "Microsoft.Storage/storageAccounts"
  local IF_NEW = "[equals(parameters('mode'), 'new')]"
  local CONTAINER = {
    type = ACCOUNT .. "/blobServices/containers",
    apiVersion = "2023-01-01",
    name = "data/default/logs",
    condition = IF_NEW,
    dependsOn = { "account" },
  }

  local function turned(world, user)
    local template = {
      languageVersion = "2.0",
      parameters = { mode = { type = "string" } },
      resources = {
        account = templates.account("data", { condition = IF_NEW }),
        container = CONTAINER,
        longer = templates.account("data2"),
        user = user,
      },
    }
    assert(world:up(program(template, { mode = "new" })))
    assert(world:up(program(template, { mode = "existing" })))
    local writes = world:writes()
    assert.same({}, changes(world:preview()))
    return writes
  end

  local ID = ("resourceId('%s', 'data')"):format(ACCOUNT)
  for how, user in pairs {
    ["its id is in a body"] = identity("one", { tags = { logs = "[" .. ID .. "]" } }),
    ["its id is within a text"] = identity(
      "one",
      { tags = { logs = ("[concat('see ', %s, ', please')]"):format(ID) } }
    ),
    ["it is read"] = identity(
      "one",
      { tags = { logs = ("[reference(%s, '2023-01-01').primaryEndpoints.blob]"):format(ID) } }
    ),
    ["its name is in a host's"] = identity("one", { tags = { logs = "https://data.blob.core.windows.net" } }),
    ["its name is a setting"] = identity("one", { tags = { logs = "AccountName=data;Protocol=https" } }),
    ["something lies in it"] = fixture.with(
      fixture.with({}, CONTAINER),
      { name = "data/default/more", condition = true }
    ),
    ["it is declared as existing"] = {
      type = ACCOUNT,
      apiVersion = "2023-01-01",
      name = "data",
      existing = true,
      condition = "[equals(parameters('mode'), 'existing')]",
    },
  } do
    it("is forgotten with its contents if " .. how, function()
      local world <close> = fixture.start()
      assert.same({}, turned(world, user))
      assert.is_nil(world:recorded()["m/storageAccounts.data"])
      assert.truthy(world.emulator:get(world:id(ACCOUNT .. "/data/blobServices/default/containers/logs")))
    end)
  end

  it("is deleted if nothing uses it", function()
    local world <close> = fixture.start()
    turned(world, identity "one")
    assert.is_nil(world.emulator:get(world:id(ACCOUNT .. "/data")))
  end)
end)

describe("a module's read of an id that is not known while the program runs", function()
  local READER = {
    parameters = { id = { type = "string" } },
    resources = {
      identity("two", { tags = { of = "[reference(parameters('id'), '2023-01-31', 'Full').tags.size]" } }),
    },
  }

  it("waits for the resource to be made or changed, with no dependsOn", function()
    local world <close> = fixture.start()
    local function chain(size)
      return function()
        local scope = fixture.group()
        local id = { type = "string", value = ("[resourceId('%s', 'one')]"):format(IDENTITY) }
        local template =
          { resources = { identity("one", { tags = { size = size } }) }, outputs = { id = id } }
        local first = azure.module("a", { template = template, scope = scope })
        azure.module("b", { template = READER, parameters = { id = first.outputs.id }, scope = scope })
      end
    end

    for _, size in ipairs { "1", "2" } do
      assert(world:up(chain(size)))
      assert.equal(size, tagsOf(world, "two").of)
      assert.same({}, changes(world:preview()))
    end
  end)
end)
