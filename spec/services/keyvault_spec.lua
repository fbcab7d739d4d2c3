local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local services = require "spec.services.support"

local VAULT = "Microsoft.KeyVault/vaults/vault"

local function program(secretNames, args, opts)
  return function()
    fixture.group()
    local vault = fixture.vault("vault", args, opts)
    for _, name in ipairs(secretNames) do
      services.child(vault, "KeyVault/vaults/secrets", name, { value = "canary" })
    end
  end
end

-- The vault has a late name and keeps its location, while its group gets another.
local function lateInMovedGroup(opts, logical)
  return function()
    local source = fixture.identity("source", { resourceGroupName = scenario.group("home", "home").name })
    fixture.group { location = "westus" }
    fixture.vault(logical or "vault", { name = scenario.late(source, "vault"), location = "eastus" }, opts)
  end
end

local function lastBody(world)
  return world:request("PUT", "vault").body.properties
end

describe("a vault's secret", function()
  it("goes with its vault, with no DELETE of its own", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))

    assert(world:destroy())
    assert.same({ "DELETE vault", "DELETE rg" }, world:writes())
    assert.same({}, world:recorded())
  end)

  it("is deleted alone through the vault's own address", function()
    local world <close> = services.strict()
    assert(world:up(program { "first", "second" }))

    assert(world:up(program { "first" }))
    assert.is_nil(world.emulator:get(world:id(VAULT .. "/secrets/second")))
    assert.truthy(world.emulator:get(world:id(VAULT .. "/secrets/first")))
    assert.is_nil(world:recorded().second)
  end)

  it("that has come back with its vault, and has no record yet, does not stop a replacement", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    assert(world:destroy { target = "vault" })
    assert(world:up(program { "first" }, { target = "vault" }))
    assert.is_nil(world:recorded().first)

    assert(world:up(function()
      fixture.group { location = "westus" }
      local vault = fixture.vault("vault", { location = "eastus" })
      services.child(vault, "KeyVault/vaults/secrets", "first", { value = "canary" })
    end, { allowReplace = true }))
    assert.truthy(world.emulator:get(world:id(VAULT .. "/secrets/first")))
  end)

  it("is deleted by itself if its vault is replaced, which would recover it", function()
    local world <close> = services.strict()
    assert(world:up(program { "first", "second" }))

    assert(world:up(function()
      fixture.group { location = "westus" }
      local vault = fixture.vault("vault", { location = "eastus" })
      services.child(vault, "KeyVault/vaults/secrets", "first", { value = "canary" })
    end, { allowReplace = true }))
    assert.is_nil(world.emulator:get(world:id(VAULT .. "/secrets/second")))
    assert.truthy(world.emulator:get(world:id(VAULT .. "/secrets/first")))
  end)

  it(
    "is deleted by itself if force takes its retained vault along, which a late name then recovers",
    function()
      local world <close> = services.strict()
      assert(world:up(program { "first" }))
      assert(world:up(lateInMovedGroup { retainOnDelete = true }, { allowReplace = true, force = true }))
      assert.truthy(world.emulator:get(world:id(VAULT)))
      assert.is_nil(world.emulator:get(world:id(VAULT .. "/secrets/first")))
    end
  )

  it(
    "is deleted by itself if its vault is dropped, and a late name recovers that under another logical name",
    function()
      local world <close> = services.strict()
      assert(world:up(program { "first" }))
      assert(world:up(lateInMovedGroup(nil, "renamed"), { allowReplace = true }))
      assert.truthy(world.emulator:get(world:id(VAULT)))
      assert.is_nil(world.emulator:get(world:id(VAULT .. "/secrets/first")))
    end
  )

  it("that is retained is not said to be deleted when its vault is replaced and recovers it", function()
    local world <close> = services.strict()
    assert(world:up(fixture.one(function()
      services.child(
        fixture.vault "vault",
        "KeyVault/vaults/secrets",
        "kept",
        { value = "v" },
        { retainOnDelete = true }
      )
    end)))

    local result = assert(world:up(function()
      fixture.group { location = "westus" }
      fixture.vault("vault", { location = "eastus" })
    end, { allowReplace = true, force = true }))
    assert.is_true(fixture.step(result, "kept").retained)
    assert.truthy(world.emulator:get(world:id(VAULT .. "/secrets/kept")))
  end)

  it("is written if it came back with a vault that is only read by now", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    assert(world:destroy())
    assert(world:up(program { "first" }, { target = "vault" }))

    assert(world:up(fixture.one(function()
      local vault = azure.keyvault.Vault.get("vault", world:id(VAULT))
      services.child(vault, "KeyVault/vaults/secrets", "first", { value = "canary-2" })
    end)))
    assert.equal("canary-2", world:request("PUT", "first").body.properties.value)
  end)

  it("is named with its vault's delete if it came back with the vault and has no record", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    assert(world:destroy())
    assert(world:up(nil, { target = "vault" }))

    local plan = assert(world:preview(nil, { destroy = true }))
    assert.same({ world:id(VAULT .. "/secrets/first") }, fixture.step(plan, "vault").takes)
    assert.same(
      { world:id(VAULT .. "/secrets/first"):lower() },
      fixture.step(assert(world:destroy()), "vault").takes
    )
  end)

  it("of someone else's still guards the vault when its list is refused just before the delete", function()
    local world <close> = services.strict()
    assert(world:up(program {}))
    world.emulator:set(world:id(VAULT .. "/secrets/theirs"), { properties = { value = "v" } })

    assert.is_nil(world:destroy {
      confirm = function()
        world.emulator:inject { method = "GET", path = "/secrets", status = 400, times = math.huge }
        return true
      end,
    })
    assert.same({}, world:writes())
  end)

  it("stays in the state when its vault could not be deleted", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    world.emulator:inject { method = "DELETE", path = VAULT, status = 400, code = "No", times = math.huge }

    assert.is_nil(world:destroy())
    assert.truthy(world:recorded().first)
  end)
end)

describe("a deleted secret in a vault that stays", function()
  it("is recovered when it is declared again, and the plan says so", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    assert(world:up(program {}))

    assert.is_true(fixture.step(assert(world:preview(program { "first" })), "first").recover)
    assert(world:up())
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("is purged when that was asked for", function()
    local world <close> = services.strict()
    assert(world:up(function()
      fixture.group()
      services.child(
        fixture.vault "vault",
        "KeyVault/vaults/secrets",
        "first",
        { value = "v" },
        { purgeOnDelete = true }
      )
    end))
    assert.same({}, assert(world:up(program {})).warnings)

    assert.is_nil(fixture.step(assert(world:preview(program { "first" })), "first").recover)
    assert(world:up())
  end)
end)

describe("a deleted vault", function()
  it("would bar a new one at another location, so that move is refused before any delete", function()
    local world <close> = services.strict()
    assert(world:up(program({}, { location = "eastus" })))

    local _, err = world:up(program({}, { location = "westus" }), { allowReplace = true })
    assert.matches("purgeOnDelete", err.message)
    assert.same({}, world:writes())

    assert(world:up(program({}, { location = "eastus" }, { purgeOnDelete = true })))
    assert(world:up(program({}, { location = "westus" }, { purgeOnDelete = true }), { allowReplace = true }))
    assert.equal("westus", world.emulator:get(world:id(VAULT)).location)
  end)

  it("is recovered with its secrets, and the plan says so", function()
    local world <close> = services.strict()
    assert(world:up(program { "first" }))
    assert.is_nil(fixture.step(assert(world:preview()), "vault").recover)
    assert(world:destroy())

    assert.is_true(fixture.step(assert(world:preview()), "vault").recover)
    assert(world:up())
    assert.is_nil(world:request("POST", "purge"))
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("may be recovered, says a plan that does not know its id", function()
    local world <close> = services.strict()
    local plan = assert(world:preview(fixture.one(function()
      fixture.vault("vault", {
        name = scenario.late(fixture.identity "source", "vault"),
      })
    end)))
    assert.matches("this recovers it", fixture.step(plan, "vault").note)
  end)

  it("leaves other people's a secret that was not declared, although a late id was", function()
    local world <close> = services.strict()
    assert(world:up(program { "first", "second" }))
    assert(world:destroy())
    assert(world:up(fixture.one(function()
      local name = scenario.late(fixture.identity "source", "first")
      services.child(fixture.vault "vault", "KeyVault/vaults/secrets", "first", { name = name, value = "v" })
    end)))

    assert.matches("second already exists", select(2, world:up(program { "first", "second" })).message)
  end)

  it("gets what is declared now, not what it had", function()
    local world <close> = services.strict()
    assert(world:up(program({}, { enabledForDeployment = false })))
    assert(world:destroy())

    assert(world:up(program({}, { enabledForDeployment = true })))
    assert.is_true(world.emulator:get(world:id(VAULT)).properties.enabledForDeployment)
  end)

  it(
    "leaves other people's a secret that is declared later, while another's id is still not known",
    function()
      local world <close> = services.strict()
      assert(world:up(program { "first", "second" }))
      assert(world:destroy())

      local function late(others)
        return function()
          fixture.group()
          local vault, name = fixture.vault "vault", scenario.late(fixture.identity "source", "first")
          services.child(vault, "KeyVault/vaults/secrets", "first", { name = name, value = "canary" })
          for _, other in ipairs(others) do
            services.child(vault, "KeyVault/vaults/secrets", other, { value = "canary" })
          end
        end
      end
      assert(world:up(late {}, { target = "vault" }))
      assert.matches("second already exists", scenario.refusal(world:up(late { "second" })).message)
      assert(world:up(late {}))
    end
  )

  it("is written by the run after one that was cut short once it was recovered", function()
    local world <close> = services.strict()
    local function granting(secrets)
      local id = "00000000-0000-0000-0000-000000000009"
      return program(
        {},
        { accessPolicies = { { tenantId = id, objectId = id, permissions = { secrets = secrets } } } }
      )
    end
    assert(world:up(granting { "get", "list" }))
    assert(world:destroy())
    world:cutShortAfter("PUT", "/vaults/vault", granting { "get" })

    assert(world:up())
    local vault = world.emulator:get(world:id(VAULT))
    assert.same({ "get" }, vault.properties.accessPolicies[1].permissions.secrets)
  end)

  it("keeps what someone had set in it, when a later run finishes its recovery", function()
    local world <close> = services.strict()
    assert(world:up(program {}))
    world:tamper(world:id(VAULT), function(body)
      body.properties.enabledForDeployment = true
    end)
    assert(world:destroy())
    world.emulator:inject { method = "PUT", path = VAULT, skip = 1, status = 400, code = "No" }
    assert.is_nil(world:up())

    for _, edition in ipairs { "1", "2" } do
      local edited = program({}, { tags = { edition = edition } })
      local carried = fixture.step(assert(world:preview(edited)), "vault").carried
      assert.matches("properties.enabledForDeployment", table.concat(carried, " "), 1, true)
      assert(world:up())
      assert.is_true(lastBody(world).enabledForDeployment)
    end
    assert.same({}, fixture.ops(world:preview()))
  end)

  describe("with someone else's access policy and tag", function()
    local OURS, THEIRS = "aaaaaaaa-1111-1111-1111-111111111111", "bbbbbbbb-1111-1111-1111-111111111111"

    local function policy(objectId)
      local tenantId = "00000000-0000-0000-0000-000000000009"
      return { tenantId = tenantId, objectId = objectId, permissions = { secrets = { "get" } } }
    end

    local function shared(first)
      local world = services.strict()
      assert(world:up(first))
      world:tamper(world:id(VAULT), function(body)
        table.insert(body.properties.accessPolicies, policy(THEIRS))
        body.tags, body.properties.enabledForDeployment = { owner = "them" }, true
      end)
      return world
    end

    local function principals(world)
      local found = {}
      for _, entry in ipairs(world.emulator:get(world:id(VAULT)).properties.accessPolicies) do
        found[#found + 1] = entry.objectId
      end
      table.sort(found)
      return found
    end

    local LISTED = program({}, { accessPolicies = { policy(OURS) } })

    it("keeps them when it is recovered, and the run names them", function()
      local world <close> = shared(LISTED)
      assert(world:destroy())

      assert.matches(
        "came back with properties.accessPolicies[" .. THEIRS,
        services.warnings(assert(world:up())),
        1,
        true
      )
      assert.same({ OURS, THEIRS }, principals(world))
      for _, edition in ipairs { "1", "2" } do
        assert(world:up(program({}, { accessPolicies = { policy(OURS) }, tags = { edition = edition } })))
        local vault = world.emulator:get(world:id(VAULT))
        assert.same({ "them", true }, { vault.tags.owner, vault.properties.enabledForDeployment })
        assert.same({ OURS, THEIRS }, principals(world))
      end
      assert.same({}, fixture.ops(world:preview()))
    end)

    it("keeps them when a script recovers it", function()
      local world <close> = shared(LISTED)
      assert(world.client:delete(world:id(VAULT)):wait())

      local made = assert(
        world.client:create(fixture.vault("vault", { location = "eastus", tags = { a = "b" } })):wait()
      )
      assert.same({ a = "b", owner = "them" }, made.tags)
      assert.same({ OURS, THEIRS }, principals(world))
    end)

    it("drops them with the option exclusive", function()
      local world <close> = shared(LISTED)
      assert(world:destroy())

      local result =
        assert(world:up(program({}, { accessPolicies = { policy(OURS) } }, { exclusive = true })))
      assert.matches(THEIRS .. "], which is not declared and is removed", services.warnings(result), 1, true)
      assert.same({ OURS }, principals(world))
      assert.same({}, fixture.ops(world:preview()))
    end)

    local function onItsOwn(objectId)
      return function()
        fixture.group()
        local vaultName = fixture.vault("vault").name
        azure.keyvault.AccessPolicy(
          "reader",
          { resourceGroupName = "rg", vaultName = vaultName, policy = policy(objectId) }
        )
      end
    end

    it("warns of our former policy, which a late id has kept it from removing", function()
      local world <close> = shared(LISTED)
      assert(world.client:delete(world:id(VAULT)):wait())
      local result = assert(world:up(function()
        fixture.group()
        local vault = fixture.vault("vault", { name = scenario.late(fixture.identity "source", "vault") })
        azure.keyvault.AccessPolicy(
          "reader",
          { resourceGroupName = "rg", vaultName = vault.name, policy = policy((OURS:gsub("^a", "c"))) }
        )
      end))
      assert.matches(
        OURS .. " is not declared, and is left to the next up",
        services.warnings(result),
        1,
        true
      )
    end)

    it("does not bring back our policy if it has a late name, and its group is replaced", function()
      local world <close> = shared(LISTED)
      assert(world:up(lateInMovedGroup(), { allowReplace = true, force = true }))
      assert.same({ THEIRS }, principals(world))
    end)

    it("does not bring back our policy, if its replacement gives that to another principal", function()
      local world <close> = shared(onItsOwn(OURS))
      local other = OURS:gsub("^a", "c")
      assert(world:up(onItsOwn(other), { replace = { "vault" }, allowReplace = true }))
      assert.same({ THEIRS, other }, principals(world))
    end)

    for how, first in pairs { ["in its list"] = LISTED, ["on its own"] = onItsOwn(OURS) } do
      it("does not bring back our policy " .. how .. ", if its replacement drops that", function()
        local world <close> = shared(first)
        assert(world:up(program {}, { replace = { "vault" }, allowReplace = true }))
        assert.same({ THEIRS }, principals(world))
        assert.same({}, fixture.ops(world:preview()))
      end)
    end
  end)

  it("is neither recovered nor purged if it was another group's", function()
    local world <close> = services.strict()
    assert(world:up(function()
      local other = azure.resources.ResourceGroup("other", { location = "eastus" })
      fixture.vault("vault", { resourceGroupName = other.name })
    end))
    assert(world:destroy())

    local result, err = world:up(program {})
    assert.is_nil(result)
    assert.matches("deleted", err.message)
    assert.is_nil(world:request("PUT", "vault"))
    assert.is_nil(world:request("POST", "purge"))
  end)

  it("is purged when that was asked for", function()
    local world <close> = services.strict()
    assert(world:up(program({}, {}, { purgeOnDelete = true })))
    assert.matches("purged", tostring(assert(world:preview(nil, { destroy = true }))))

    assert(world:destroy())
    assert.truthy(world:request("POST", "purge"))
    assert.is_nil(fixture.step(assert(world:preview()), "vault").recover)
  end)

  it("is not recovered by a replacement whose purge has failed, until a plan shows that", function()
    local world <close> = services.strict()
    assert(world:up(program({}, {}, { purgeOnDelete = true })))
    world.emulator:inject { method = "POST", path = "/purge", status = 400 }

    local options = { purgeOnDelete = true, replaceOnChanges = { "tags.edition" } }
    local _, err = world:up(program({}, { tags = { edition = "2" } }, options), { allowReplace = true })
    assert.matches("has not been purged", err.message)
    assert.is_nil(world:request("PUT", "vault"))
    assert.is_true(fixture.step(assert(world:preview()), "vault").recover)
  end)
end)

describe("other services that keep a deleted name", function()
  for type, args in pairs {
    ["CognitiveServices/accounts"] = { kind = "OpenAI", sku = { name = "S0" } },
    ["ApiManagement/service"] = {
      sku = { name = "Developer", capacity = 1 },
      publisherEmail = "api@example.com",
      publisherName = "Example",
    },
  } do
    it("recover a " .. type, function()
      local world <close> = services.strict()
      assert(world:up(fixture.one(services.inGroup, type, "service", args)))
      assert(world:destroy())

      assert.is_true(fixture.step(assert(world:preview()), "service").recover)
      assert(world:up())
      assert.same({}, fixture.ops(world:preview()))
    end)
  end
end)

describe("the API version of a vault", function()
  it(
    "is one that survives, and a new vault keeps access policies unless its program says otherwise",
    function()
      local world <close> = services.strict()
      assert(world:up(program {}))
      assert.matches("2026-05-15", azure.json.encode(world:request("PUT", "vault").query), 1, true)
      assert.is_false(lastBody(world).enableRbacAuthorization)
      assert.same({}, fixture.ops(world:preview()))
    end
  )

  it("has its own defaults when the program names it", function()
    local world <close> = services.strict()
    assert(world:up(program({}, {}, { apiVersion = "2026-02-01" })))
    assert.is_nil(lastBody(world).enableRbacAuthorization)
  end)

  it("gets a warning when the program names one that retires", function()
    local world <close> = services.strict()
    local plan = assert(world:preview(program({}, {}, { apiVersion = "2023-07-01" })))
    assert.matches("stops working on 2027-02-27", services.warnings(plan), 1, true)
  end)

  it("moves on for a deployed vault, with no write, and leaves its access model alone", function()
    local world <close> = services.strict()
    assert(world:up(program({}, {}, { apiVersion = "2023-07-01" })))
    world:tamper(world:id(VAULT), function(body)
      body.properties.enableRbacAuthorization = true
    end)

    assert(world:up(program {}))
    assert.same({}, world:writes())
    assert.matches("2026-02-01", azure.json.encode(world:request("GET", "vault").query), 1, true)

    assert(world:up(program({}, { tags = { edited = "yes" } })))
    assert.are_not.equal(false, lastBody(world).enableRbacAuthorization)
  end)
end)
