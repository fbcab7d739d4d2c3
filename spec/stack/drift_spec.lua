-- stack:drift and azlua drift: all that others have changed, declared or not.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"

local NSG, ACCOUNT = "Microsoft.Network/networkSecurityGroups/web", "Microsoft.Storage/storageAccounts/files"

local function program(web, files, opts)
  return function()
    fixture.group()
    fixture.nsg("web", fixture.with({ securityRules = { scenario.rule("https", 100) } }, web), opts)
    fixture.storage("files", fixture.with({ accessTier = "Hot" }, files))
    fixture.subnet("a", fixture.network "net")
  end
end

local function deployed(...)
  local world = fixture.start()
  assert(world:up(program(...)))
  return world
end

local function openRdp(world)
  world:tamper(world:id(NSG), function(body)
    table.insert(body.properties.securityRules, scenario.rule("rdp", 200))
    body.systemData = { lastModifiedBy = "someone@example.com", lastModifiedAt = "2027-01-01T03:00:00Z" }
  end)
end

local function setOnAccount(world, key, value)
  world:tamper(world:id(ACCOUNT), function(body)
    body.properties[key] = value
  end)
end

local function changes(world, options)
  local found = {}
  for _, drifted in ipairs(assert(world:stack():drift(options))) do
    found[drifted.name] = drifted.gone and "gone" or nil
    for _, change in ipairs(drifted.changes) do
      found[drifted.name .. " " .. change.path] = change
    end
  end
  return found
end

local function paths(...)
  return require("azure.program.options").sortedKeys(changes(...))
end

local function pasted(change)
  return assert(load("local azure = ...; return { " .. change.keep .. " }"))(azure)
end

local RDP, HTTPS_ONLY = "web properties.securityRules[rdp]", "files properties.supportsHttpsTrafficOnly"

describe("stack:drift", function()
  it("finds none after an up, also where a child was added to its parent's list", function()
    local world <close> = deployed()
    assert.same({}, world:stack():drift())
    assert.same({}, world:writes())
  end)

  it("tells of an undeclared member, with who, when and the program's line", function()
    local world <close> = deployed()
    openRdp(world)
    local found = assert(world:stack():drift())
    assert.equal(1, #found)
    assert.same(
      { "web", "someone@example.com", "2027-01-01T03:00:00Z" },
      { found[1].name, found[1].by, found[1].time }
    )
    assert.matches("%.lua:%d+$", found[1].where)
    assert.is_false(found[1].changes[1].declared)
    assert.equal(200, found[1].changes[1].after.properties.priority)
  end)

  it("tells of undeclared properties and tags, of declared values, and of what is gone", function()
    local world <close> = deployed()
    setOnAccount(world, "supportsHttpsTrafficOnly", false)
    setOnAccount(world, "accessTier", "Cool")
    world:tamper(world:id(), function(body)
      body.tags = { owner = "ops" }
    end)
    world.emulator:remove(world:id(NSG))

    local found = changes(world)
    assert.same({ "files properties.accessTier", HTTPS_ONLY, "rg tags.owner", "web" }, paths(world))
    local tier = found["files properties.accessTier"]
    assert.same({ "Hot", "Cool", true }, { tier.before, tier.after, tier.declared })
    assert.is_false(found[HTTPS_ONLY].after)
    assert.equal("gone", found.web)
  end)

  it("is quiet about read-only values and what ignoreChanges covers", function()
    local world <close> = deployed(nil, nil, { ignoreChanges = { "securityRules" } })
    openRdp(world)
    setOnAccount(world, "statusOfPrimary", "unavailable")
    assert.same({}, paths(world))
  end)

  it("gives arguments that keep each change, with a clean preview", function()
    local world <close> = deployed()
    openRdp(world)
    setOnAccount(world, "accessTier", "Cool")
    local found = changes(world)
    assert.equal('accessTier = "Cool"', found["files properties.accessTier"].keep)

    local kept = program(pasted(found[RDP]), pasted(found["files properties.accessTier"]))
    assert.same({}, fixture.ops(world:preview(kept)))
    assert(world:up())
    assert.same({}, paths(world))
  end)

  it("gives no argument but the changed one, although its neighbours have defaults", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.group()
      azure.keyvault.Vault("vault", {
        resourceGroupName = "rg",
        vaultName = "vault",
        tenantId = world.emulator.tenantId,
        sku = { family = "A", name = "standard" },
      })
    end))
    world:tamper(world:id "Microsoft.KeyVault/vaults/vault", function(body)
      body.properties.publicNetworkAccess = "Disabled"
    end)
    assert.equal(
      'publicNetworkAccess = "Disabled"',
      changes(world)["vault properties.publicNetworkAccess"].keep
    )
  end)

  it("still tells of a change after a refresh, and after an up that writes nothing", function()
    local world <close> = deployed()
    setOnAccount(world, "supportsHttpsTrafficOnly", false)
    setOnAccount(world, "accessTier", "Cool")
    assert(world:stack():refresh())
    assert(world:up(program(nil, { accessTier = "Cool" })))
    assert.same({ HTTPS_ONLY }, paths(world))
  end)

  it("accepts what is not declared, which an update then keeps, and never what is declared", function()
    local world <close> = deployed()
    setOnAccount(world, "supportsHttpsTrafficOnly", false)
    setOnAccount(world, "accessTier", "Cool")
    openRdp(world)
    assert.is_nil((world:stack():drift { accept = true, confirm = function() end }))
    assert.equal(3, #paths(world, { accept = true }))
    assert.same({ "files properties.accessTier" }, paths(world))

    assert.same({ files = "update" }, fixture.ops(world:up()))
    assert.is_false(world.emulator:get(world:id(ACCOUNT)).properties.supportsHttpsTrafficOnly)
    world:tamper(world:id(NSG), function(body)
      table.remove(body.properties.securityRules)
    end)
    assert.same({ RDP }, paths(world))
  end)

  it("shows no new text of a resource with secrets, but for the type's own words", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.group()
      scenario.server()
    end))
    world:tamper(world:id "Microsoft.Sql/servers/db", function(body)
      body.properties.publicNetworkAccess = "Disabled"
      body.tags = { note = "it is first-Passw0rd, or second-Passw0rd" }
    end)

    local found = changes(world, { accept = true })
    assert.equal('publicNetworkAccess = "Disabled"', found["db properties.publicNetworkAccess"].keep)
    assert.is_nil(found["db tags.note"].keep)
    assert.is_nil((azure.json.encode(found) .. world:files()):find "Passw0rd")
    assert.same({}, paths(world))
  end)
end)

describe("a child that its parent does not list", function()
  local SERVER, RULE = "Microsoft.Sql/servers/db", "db firewallRules[everyone]"

  local function server()
    fixture.group()
    scenario.server()
    azure.sql.FirewallRule("office", {
      resourceGroupName = "rg",
      serverName = "db",
      firewallRuleName = "office",
      startIpAddress = "192.0.2.1",
      endIpAddress = "192.0.2.1",
    })
  end

  local function addRule(world, last)
    world.emulator:set(world:id(SERVER) .. "/firewallRules/everyone", {
      properties = { startIpAddress = "0.0.0.0", endIpAddress = last or "255.255.255.255" },
      systemData = { lastModifiedBy = "someone@example.com" },
    })
  end

  it("is drift if it is someone else's, and the declaration that is printed keeps it", function()
    local world <close> = fixture.start()
    assert(world:up(server))
    assert.same({}, paths(world))
    addRule(world)

    local change = changes(world)[RULE]
    assert.same({ RULE }, paths(world))
    assert.same(
      { "255.255.255.255", "someone@example.com" },
      { change.after.properties.endIpAddress, change.child.by }
    )

    local function kept()
      server()
      assert(load(change.keep, "kept", "t", { azure = azure }))()
    end
    world.emulator:clearRequests()
    assert(world:up(kept))
    assert.same({}, world:writes())
    assert.same({}, paths(world))
  end)

  it("is accepted as it is, also past an update of its parent", function()
    local world <close> = fixture.start()
    assert(world:up(server))
    addRule(world, "0.0.0.0")
    assert.same({ RULE }, paths(world, { accept = true }))
    assert(world:up(function()
      fixture.group()
      scenario.server { tags = { a = "b" } }
    end))
    assert.same({}, paths(world))

    addRule(world)
    assert.equal("0.0.0.0", changes(world)[RULE].before.properties.endIpAddress)
  end)

  it("is found below a setting, once, and its secrets stay out of the report and the state", function()
    local world <close> = fixture.start()
    assert(world:up(function()
      fixture.group()
      local account = fixture.storage "files"
      azure.storage.BlobServiceProperties("blobs", { resourceGroupName = "rg", accountName = account.name })
    end))
    world.emulator:set(world:id(ACCOUNT) .. "/blobServices/default/containers/open", {
      properties = { publicAccess = "Container", metadata = { password = "Zq8~third-Passw0rd" } },
    })

    local found = changes(world, { accept = true })
    assert.same({ "blobs containers[open]" }, require("azure.program.options").sortedKeys(found))
    assert.is_nil((azure.json.encode(found) .. world:files()):find "Passw0rd")
    assert.same({}, paths(world))
  end)

  it("gives a warning if its list is refused, and the other drift", function()
    local world <close> = fixture.start()
    assert(world:up(server))
    world:tamper(world:id(), function(body)
      body.tags = { owner = "ops" }
    end)
    world.emulator:inject {
      method = "GET",
      path = "/databases",
      status = 409,
      code = "ServerStopped",
      times = 10,
    }

    local found, _, warnings = assert(world:stack():drift())
    assert.equal("rg", found[1].name)
    assert.matches("^db: its children cannot be checked", warnings[1])
  end)
end)

describe("azlua drift", function()
  it("exits with 2 while there is drift, and prints the argument that keeps it", function()
    local emulator <close> = assert(azure.emulator.start { lro = false })
    local options = { dir = shell.scratch(), env = emulator:env() }
    shell.write(
      options.dir .. "/infra.lua",
      'require("azure").resources.ResourceGroup("shop", { resourceGroupName = "shop", location = "eastus" })'
    )
    assert.equal(0, shell.azlua({ "up", "--yes" }, options).status)
    assert.equal("No drift.\n", shell.azlua({ "drift" }, options).stdout)

    local id = ("/subscriptions/%s/resourceGroups/shop"):format(emulator.subscriptionId)
    emulator:set(id, fixture.with(emulator:get(id), { tags = { owner = "ops" } }))
    local result = shell.azlua({ "drift" }, options)
    assert.equal(2, result.status)
    assert.matches('declared at infra.lua:1.*tags = { owner = "ops" },', result.stdout)

    assert.equal(1, shell.azlua({ "drift", "--accept" }, options).status)
    assert.equal(0, shell.azlua({ "drift", "--accept", "--yes" }, options).status)
    assert.equal(0, shell.azlua({ "drift" }, options).status)
  end)
end)
