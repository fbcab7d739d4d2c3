local azure = require "azure"
local fixture = require "spec.support.fixture"
local shell = require "spec.support.shell"
local templates = require "spec.support.templates"

local IDENTITY, identity, server, nested =
  templates.IDENTITY, templates.identity, templates.server, templates.nested
local program, changes, refusal = templates.program, templates.changes, templates.refusal

describe("azure.module", function()
  it("makes ordinary resources of a template and of those nested in it", function()
    local world <close> = fixture.start()
    local function apps(...)
      return program("spec/template/cases/typed.json", { apps = { ... } })
    end
    local result = assert(world:up(apps({ name = "A" }, { name = "B" }, { name = "C" })))
    local id = world:id(IDENTITY .. "/id-b")
    assert.equal(id, result.outputs.ids[2])
    assert.equal(world.emulator:get(id).properties.principalId, result.outputs.principals[2])
    assert.not_matches("deployments", table.concat(world.emulator:resources()))
    assert.same({}, changes(world:preview()))

    local plan = world:preview(apps({ name = "A", tags = { tier = "front" } }, { name = "C" }))
    assert.same(
      { "delete m/userAssignedIdentities.id-b", "update m/userAssignedIdentities.id-a" },
      changes(plan)
    )
  end)

  it("passes protect and import to its resources", function()
    local world <close> = fixture.start()
    assert(world:up(program { resources = {} }))
    world.emulator:set(world:id(IDENTITY .. "/old"), { location = "eastus" })
    local template = { resources = { identity "old" } }
    assert.equal("conflict", select(2, world:up(program(template))).kind)
    assert(world:up(program(template, nil, { import = true, protect = true })))
    assert.equal("protected", select(2, world:destroy()).kind)
  end)

  it("knows the ids of the program's resources, and so the whole first plan", function()
    local world <close> = fixture.start()
    local template = {
      parameters = { other = { type = "string" } },
      resources = {
        identity("[concat(last(split(parameters('other'), '/')), '-', resourceGroup().location)]", {
          condition = "[contains(parameters('other'), 'Identities')]",
        }),
      },
    }
    local plan = assert(world:preview(program(template, function(group)
      return { other = azure.type(IDENTITY)("first", { name = "first", resourceGroupName = group.name }) }
    end)))
    assert.equal(
      world:id(IDENTITY .. "/first-eastus"),
      fixture.step(plan, "m/userAssignedIdentities.first-eastus").id
    )
  end)

  it("takes an Output not to be empty where that decides what exists, and checks it", function()
    local world <close> = fixture.start()
    local template = {
      parameters = { owner = { type = "string", defaultValue = "" } },
      resources = {
        identity("owned", {
          condition = "[not(empty(parameters('owner')))]",
          tags = { owner = "[toUpper(parameters('owner'))]" },
        }),
      },
    }
    local function ownedBy(change)
      return program(template, function(group)
        return {
          owner = azure.type(IDENTITY)("first", { resourceGroupName = group.name }).clientId:apply(change),
        }
      end)
    end

    assert(world:up(ownedBy(function()
      return "me"
    end)))
    assert.same({ owner = "ME" }, world.emulator:get(world:id(IDENTITY .. "/owned")).tags)
    local _, err = world:preview(ownedBy(function()
      return ""
    end))
    assert.matches("was taken not to be empty, but it is", err.message)
  end)

  it("reads a resource outside the template that decides what exists", function()
    local world <close> = fixture.start()
    assert(world:up(program { resources = {} }))
    local other = world:id(IDENTITY .. "/other")
    world.emulator:set(other, { location = "eastus", tags = { size = "2" } })
    local inner = {
      parameters = { count = { type = "int" } },
      resources = {
        identity(
          "[concat('copy', copyIndex())]",
          { copy = { name = "all", count = "[parameters('count')]" } }
        ),
      },
    }
    local count = ("[int(reference('%s', '2023-01-31', 'Full').tags.size)]"):format(other)
    local template =
      { resources = { nested("inner", { template = inner, parameters = { count = { value = count } } }) } }
    assert.same(
      { "create m/userAssignedIdentities.copy0", "create m/userAssignedIdentities.copy1" },
      changes(world:preview(program(template)))
    )
  end)

  it("follows dependsOn where a body has the id of a resource that waits for it", function()
    local world <close> = fixture.start()
    local function naming(name)
      return { other = ("[resourceId('%s', '%s')]"):format(IDENTITY, name) }
    end
    assert(world:up(program {
      resources = {
        identity("second", { tags = naming "first", dependsOn = { "first" } }),
        identity("first", { tags = naming "second" }),
      },
    }))
    assert.same({}, changes(world:preview()))
  end)

  it("takes the forms of older templates", function()
    local world <close> = fixture.start()
    local older = program "spec/template/cases/older.json"
    assert(world:up(older))
    assert.same({}, changes(world:preview(older)))
    assert.truthy(
      world.emulator:get(world:id(IDENTITY .. "/older/providers/Microsoft.Authorization/locks/keep"))
    )
    assert.truthy(world.emulator:get(world:id "Microsoft.OperationalInsights/workspaces/older"))
  end)

  it("keeps secure parameters, what is made of them, and listed keys secret", function()
    local world <close> = fixture.start()
    local account = {
      type = "Microsoft.Storage/storageAccounts",
      apiVersion = "2023-01-01",
      name = "files",
      location = "eastus",
      kind = "StorageV2",
      sku = { name = "Standard_LRS" },
    }
    local template = {
      parameters = { login = { type = "secureObject" } },
      resources = { account, identity("one", { tags = { hint = "[base64(parameters('login').password)]" } }) },
      outputs = {
        key = { type = "string", value = "[concat('key=', listKeys('files', '2023-01-01').keys[0].value)]" },
      },
    }
    local result = assert(world:up(program(template, { login = { password = "canary-canary" } })))
    local encoded = "Y2FuYXJ5LWNhbmFyeQ=="
    assert.equal(encoded, world.emulator:get(world:id(IDENTITY .. "/one")).tags.hint)
    assert.equal("[secret]", result.outputs.key)
    assert.matches("^key=.", world:stack():outputs({ showSecrets = true }).key)

    local everything = tostring(result) .. azure.json.encode(result.steps) .. world:files()
    assert.is_nil(everything:find(encoded, 1, true) or everything:find "canary")

    template.resources[2].name = "[parameters('login').password]"
    local message = refusal(world, template, { login = { password = "canary-canary" } })
    assert.matches("its id derives from a secret", message)
    assert.not_matches("canary", message)
  end)

  it("shows no secret that becomes a key, or the name of what is read or deployed", function()
    local world <close> = fixture.start()
    local WORD = "[toUpper(parameters('word'))]"
    local function up(template)
      template.parameters, template.resources = { word = { type = "securestring" } }, template.resources or {}
      local result, err = world:up(program(template, { word = "canary" }))
      assert.not_matches("canary", (tostring(result or err) .. world:files()):lower())
      return result, err
    end

    local keyed = "createObject(toUpper(parameters('word')), 1)"
    assert(up {
      outputs = {
        object = { type = "object", value = "[" .. keyed .. "]" },
        keys = { type = "array", value = "[objectKeys(" .. keyed .. ")]" },
        text = { type = "string", value = "[string(" .. keyed .. ")]" },
        grouped = {
          type = "object",
          value = "[groupBy(range(0, 1), lambda('x', toUpper(parameters('word'))))]",
        },
      },
    })

    local read = ("[reference(resourceId('%s', toUpper(parameters('word'))), '2023-01-31', 'Full').location]"):format(
      IDENTITY
    )
    local reading = { resources = { identity("two", { tags = { near = read } }) } }
    assert.is_nil(up(reading))
    world.emulator:set(world:id(IDENTITY .. "/CANARY"), { location = "westus" })
    assert(up(reading))
    assert.same({ near = "westus" }, world.emulator:get(world:id(IDENTITY .. "/two")).tags)

    local named = nested(WORD, { template = { resources = { identity "[deployment().name]" } } })
    local placed = fixture.with(
      nested("far", { template = { resources = { identity "three" } } }),
      { resourceGroup = WORD }
    )
    for _, resource in ipairs { named, placed, identity("one", { tags = { [WORD] = "plain" } }) } do
      assert.matches("derives from a secret", select(2, up { resources = { resource } }).message)
    end
  end)

  it("reads a Key Vault reference, after the secret has been written", function()
    local world <close> = fixture.start()
    local template = {
      parameters = { password = { type = "securestring" } },
      resources = { server "[parameters('password')]" },
    }
    assert(world:up(program(template, function()
      local objectId = azure.context().objectId
      local vault = fixture.vault("keys", {
        enableRbacAuthorization = false,
        tenantId = azure.context().tenantId,
        accessPolicies = {
          {
            tenantId = azure.context().tenantId,
            objectId = objectId,
            permissions = { secrets = { "get" } },
          },
        },
      })
      local secret = azure.keyvault.Secret("admin", { value = "Canary-value1" }, { parent = vault })
      return { password = { reference = { keyVault = { id = vault.id }, secretName = secret.name } } }
    end)))
    assert.equal("Canary-value1", world:request("PUT", "db").body.properties.administratorLoginPassword)
    assert.same({}, changes(world:preview()))
    assert.not_matches("Canary", world:files())
  end)

  it("says which right a Key Vault reference needs, and how to have ARM read it", function()
    local world <close> = fixture.start()
    local template = {
      parameters = { password = { type = "securestring" } },
      resources = { server "[parameters('password')]" },
    }
    world.emulator:inject { method = "GET", path = "/secrets/admin", status = 403, times = 100 }

    local _, err = world:up(program(template, function()
      local vault = fixture.vault("keys", { enableRbacAuthorization = true })
      return { password = { reference = { keyVault = { id = vault.id }, secretName = "admin" } } }
    end))
    assert.matches("403.*Key Vault Secrets User.*deploy/action.*deployment stack", err.message)

    world.emulator:clearFaults()
    world.emulator:remove(world:id())
    assert.matches("Key Vault reference is read with your sign%-in", tostring(assert(world:preview())))
  end)

  it("makes no change in a second run for newGuid and utcNow", function()
    local world <close> = fixture.start()
    local template = {
      parameters = {
        guid = { type = "string", defaultValue = "[newGuid()]" },
        stamp = { type = "string", defaultValue = "[utcNow('yyyy')]" },
        time = { type = "string", defaultValue = "[utcNow('u')]" },
      },
      resources = {
        identity("[concat('at', parameters('stamp'))]", {
          tags = { guid = "[parameters('guid')]", ["made.at"] = "[parameters('time')]" },
        }),
      },
    }
    assert(world:up(program(template)))
    assert.matches("^20[2-9]%d%-", world.emulator:get(world:id(IDENTITY .. "/at2000")).tags["made.at"])

    assert.same({}, changes(world:preview(templates.inYear(2040, program(template)))))
  end)

  it("gives utcNow the time of a saved plan when that is applied", function()
    local world <close> = fixture.start()
    local timed = program {
      parameters = { time = { type = "string", defaultValue = "[utcNow('u')]" } },
      resources = { identity("one", { tags = { made = "[parameters('time')]" } }) },
    }
    local plan, path = assert(world:preview(timed)), os.tmpname()
    finally(function()
      os.remove(path)
    end)
    assert(plan:save(path))

    assert(os.execute "sleep 1.1")
    assert(world:up(timed, { plan = path }))
    local planned = fixture.step(plan, "m/userAssignedIdentities.one").body.tags.made
    assert.equal(planned, world.emulator:get(world:id(IDENTITY .. "/one")).tags.made)
  end)

  it("follows links to files and to template specs, and reads a parameter file", function()
    local world <close> = fixture.start()
    local folder, spec = shell.scratch(), world:id "Microsoft.Resources/templateSpecs/t/versions/1"
    assert(world:up(program { resources = {} }))
    world.emulator:set(spec, { properties = { mainTemplate = { resources = { identity "fromSpec" } } } })
    for name, document in pairs {
      main = {
        parameters = { name = { type = "string" }, other = { type = "string" } },
        resources = {
          identity "[concat(parameters('name'), parameters('other'))]",
          nested("a", { templateLink = { relativePath = "./one.json" } }),
          nested(
            "b",
            { templateLink = { uri = "[uri(deployment().properties.templateLink.uri, 'two.json')]" } }
          ),
          nested("c", { templateLink = { id = spec } }),
        },
      },
      one = { resources = { identity "one" } },
      two = { resources = { identity "two" } },
      values = { parameters = { name = { value = "file" }, other = { value = "File" } } },
    } do
      shell.write(("%s/%s.json"):format(folder, name), azure.json.encode(document))
    end

    local plan = world:preview(function()
      azure.module("m", {
        template = folder .. "/main.json",
        parameterFile = folder .. "/values.json",
        parameters = { other = "Lua" },
        scope = fixture.group(),
      })
    end)
    assert.same(
      { "fileLua", "fromSpec", "one", "two" },
      { table.concat(changes(plan), " "):match(("Identities%.(%w+).-"):rep(4)) }
    )
  end)

  it("writes a member once that a template writes in its parent and then on its own", function()
    local world <close> = fixture.start()
    local hub = {
      type = "Microsoft.Network/virtualNetworks",
      apiVersion = "2023-11-01",
      name = "hub",
      location = "eastus",
      properties = { subnets = { { name = "a", properties = { addressPrefix = "10.0.0.0/24" } } } },
    }
    local subnet = {
      type = hub.type .. "/subnets",
      apiVersion = hub.apiVersion,
      name = "hub/a",
      dependsOn = { "hub" },
      properties = { addressPrefix = "10.0.1.0/24" },
    }
    local template = { resources = { hub, identity "one", subnet } }
    assert(world:up(program(template)))
    assert.equal(
      "10.0.1.0/24",
      world.emulator:get(world:id(hub.type .. "/hub/subnets/a")).properties.addressPrefix
    )
    assert.same({}, changes(world:preview()))
  end)

  it("refuses what it cannot expand, with the cause and the way out", function()
    local world <close> = fixture.start()
    local remote =
      { resources = { nested("far", { templateLink = { uri = "https://templates.invalid/a.json" } }) } }
    assert.matches(
      "resources%[0%]: links to a template that is neither.*deployment stack",
      refusal(world, remote)
    )

    local inner = {
      parameters = { id = { type = "string" } },
      resources = { identity("two", { condition = "[startsWith(parameters('id'), 'a')]" }) },
    }
    local late = {
      resources = {
        identity "one",
        nested("late", { template = inner, parameters = { id = { value = "[reference('one').clientId]" } } }),
      },
    }
    assert.matches("depends on a value that is not known yet", refusal(world, late))

    local hidden =
      { parameters = { name = { type = "securestring" } }, resources = { identity "[parameters('name')]" } }
    assert.matches("derives from a secret.*deployment stack", refusal(world, hidden, { name = "one" }))
    assert.matches("did you mean 'id'", refusal(world, inner, { ids = "a" }))
    assert.matches("templates.lua:%d+: .*none.json: No such file", refusal(world, "none.json"))
  end)

  it("has a .bicep file compiled by the bicep on the PATH, with no shell between", function()
    local folder = shell.scratch()
    local name = "a b;$(c).bicep"
    shell.write(folder .. "/" .. name, azure.json.encode { resources = { identity "one" } })
    shell.write(folder .. "/bicep", '#!/bin/sh\n[ "$1 $3" = "build --outfile" ] && /bin/cp "$2" "$4"\n')
    shell.check { "chmod", "+x", folder .. "/bicep" }
    shell.write(
      folder .. "/infra.lua",
      ([[local azure = require "azure"
         local group = azure.resources.ResourceGroup("rg", { location = "eastus" })
         azure.module("m", { template = %q, resourceGroupName = group.name })]]):format(name)
    )

    local argv = { os.getenv "AZLUA", "preview", "--local", "infra.lua" }
    local result =
      shell.run(argv, { dir = folder, env = { PATH = folder .. ":" .. os.getenv "PATH" }, sanitized = true })
    assert.matches("m/userAssignedIdentities.one", result.stdout .. result.stderr)
  end)

  it("is exported with its expressions", function()
    local world <close> = fixture.start()
    local template = {
      parameters = { salt = { type = "securestring" } },
      resources = {
        identity "one",
        identity("two", {
          tags = {
            of = "[join(map(split(reference('one').principalId, '-'), lambda('x', toUpper(lambdaVariables('x')))), parameters('salt'))]",
          },
        }),
      },
    }
    local exported = program(template, { salt = "canary" })
    assert.not_matches("canary", (assert(world:stack(exported):template())))

    assert(world:up(function()
      azure.resources.DeploymentStackAtSubscription("platform", {
        location = "eastus",
        template = azure.template(exported),
        denySettings = { mode = "none" },
        actionOnUnmanage = { resources = "detach" },
      })
    end))
    local principal = world.emulator:get(world:id(IDENTITY .. "/one")).properties.principalId
    assert.equal(
      principal:upper():gsub("-", "canary"),
      world.emulator:get(world:id(IDENTITY .. "/two")).tags.of
    )
  end)

  it("runs the example, which mixes a module with Lua resources and can be exported", function()
    local world <close> = fixture.start()
    assert.matches("images$", assert(world:up(assert(loadfile "examples/module/infra.lua"))).outputs.images)
    assert.same({}, changes(world:preview()))
    assert.matches("blobServices/containers", (assert(world:stack():template())))
  end)
end)
