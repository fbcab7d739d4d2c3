-- An access policy has one identity, whether the vault lists it or keyvault.AccessPolicy declares it.
local azure = require "azure"
local fixture = require "spec.support.fixture"

local VAULT = "Microsoft.KeyVault/vaults/vault"
local PRINCIPAL = "aaaaaaaa-1111-1111-1111-111111111111"

local function policy(objectId, applicationId)
  return {
    tenantId = "00000000-0000-0000-0000-000000000009",
    objectId = objectId,
    applicationId = applicationId,
    permissions = { secrets = { "get" } },
  }
end

local PRINCIPALS = {
  ["a known principal"] = function()
    return PRINCIPAL
  end,
  ["an identity's principal"] = function()
    return fixture.identity("app").principalId
  end,
}

local function listed(principal)
  return function()
    fixture.group()
    fixture.vault("vault", { accessPolicies = { policy(principal()) } })
  end
end

local function onItsOwn(principal, vaultOptions)
  return function()
    fixture.group()
    local vault = fixture.vault("vault", nil, vaultOptions)
    local args = { resourceGroupName = "rg", vaultName = vault.name, policy = policy(principal()) }
    azure.keyvault.AccessPolicy("reader", args)
  end
end

local function count(world)
  return #world.emulator:get(world:id(VAULT)).properties.accessPolicies
end

for kind, principal in pairs(PRINCIPALS) do
  describe("the access policy of " .. kind, function()
    it("moves out of the vault's list and back with no write", function()
      local world <close> = fixture.start()
      assert(world:up(listed(principal)))

      for _, program in ipairs { onItsOwn(principal), listed(principal) } do
        assert(world:up(program))
        assert.same({}, world:writes())
        assert.same({}, fixture.ops(world:preview()))
        assert.equal(1, count(world))
      end
    end)

    it("is not removed by an exclusive vault", function()
      local world <close> = fixture.start()
      assert(world:up(onItsOwn(principal, { exclusive = true })))
      assert(world:up())
      assert.same({}, world:writes())
      assert.equal(1, count(world))
    end)
  end)
end

describe("an access policy that joins the vault's list", function()
  it("is ours again after it was forgotten with its vault, and bars no destroy", function()
    local world <close> = fixture.start()
    assert(world:up(onItsOwn(PRINCIPALS["a known principal"])))
    assert(world:stack():forget "reader")
    assert(world:stack():forget "vault")
    assert(
      world:up(
        fixture.one(fixture.vault, "vault", { accessPolicies = { policy(PRINCIPAL) } }, { import = true })
      )
    )

    assert.same({}, assert(world:destroy()).warnings)
    assert.same({}, world.emulator:resources())
  end)

  it("keeps its record while the vault's replacement is refused", function()
    local world <close> = fixture.start()
    assert(world:up(onItsOwn(PRINCIPALS["a known principal"])))
    world.emulator:inject { method = "DELETE", path = VAULT, status = 400 }

    assert.is_nil(world:up(listed(PRINCIPALS["a known principal"]), { replace = "vault" }))
    assert.equal("ready", world:recorded().reader)
  end)

  it("is compared with what Azure has, even by a plan that trusts the state", function()
    local world <close> = fixture.start()
    local function granting(permission)
      return function()
        local own = fixture.with(policy(PRINCIPAL), { permissions = { secrets = { permission } } })
        fixture.group()
        local vault = fixture.vault "vault"
        azure.keyvault.AccessPolicy(
          "reader",
          { resourceGroupName = "rg", vaultName = vault.name, policy = own }
        )
      end
    end
    assert(world:up(listed(PRINCIPALS["a known principal"])))
    assert(world:up(granting "set"))

    local plan = assert(world:preview(listed(PRINCIPALS["a known principal"]), { refresh = false }))
    assert.matches("set", azure.json.encode(fixture.step(plan, "vault").changes))
  end)
end)

describe("an access policy that leaves the vault's list for a declaration with a late principal", function()
  it("is not removed on the way", function()
    local world <close> = fixture.start()
    assert(world:up(listed(PRINCIPALS["a known principal"])))

    assert(world:up(onItsOwn(function()
      return fixture.identity("app").principalId:apply(function()
        return PRINCIPAL
      end)
    end)))
    assert.is_nil(world:request("PUT", "vault"))
    assert.equal(1, count(world))
    assert.same({}, fixture.ops(world:preview()))
  end)
end)

describe("an access policy with a late principal, which comes back with its vault", function()
  it("needs no import after the run that recovered it has failed", function()
    local world <close> = fixture.start({}, { strict = true, lro = false, settle = 0 })
    assert(world:up(onItsOwn(PRINCIPALS["an identity's principal"])))
    assert(world:destroy())

    world.emulator:inject { method = "PUT", path = "/userAssignedIdentities/", status = 400 }
    assert.is_nil(world:up())
    assert.truthy(world:recorded().vault)
    assert(world:up())
    assert.equal(1, count(world))
  end)
end)

describe("an access policy that a refresh has masked, since its vault has a secret", function()
  local OTHER = "bbbbbbbb-1111-1111-1111-111111111111"

  local function program(inline)
    return function()
      fixture.group()
      local args = { tags = { key = azure.secret "canary" }, accessPolicies = { inline and policy(inline) } }
      local vault = fixture.vault("vault", args)
      if not inline then
        local own = { resourceGroupName = "rg", vaultName = vault.name, policy = policy(PRINCIPAL) }
        azure.keyvault.AccessPolicy("reader", own)
      end
    end
  end

  it("is still named in plans after an up with refresh = false", function()
    local world <close> = fixture.start()
    assert(world:up(program()))
    do
      local stack <close> = azure.stack { state = world.state, client = world.client }
      assert(stack:refresh())
    end

    assert.not_matches(
      "not declared",
      tostring(assert(world:preview(program(PRINCIPAL), { refresh = false })))
    )
    assert(world:up(nil, { refresh = false }))
    assert(world:up())

    local plan = assert(world:preview(program(OTHER)))
    assert.same(
      { ("properties.accessPolicies[%s]"):format(PRINCIPAL), ("properties.accessPolicies[%s]"):format(OTHER) },
      fixture.paths(fixture.step(plan, "vault"))
    )
    assert.not_matches("[secret]", tostring(plan), 1, true)
  end)
end)

describe("an access policy that is added through the vault's child, as modules do", function()
  local function added(vaultOptions)
    return fixture.one(function()
      azure.type "Microsoft.KeyVault/vaults/accessPolicies"(
        "add",
        { name = "add", accessPolicies = { policy(PRINCIPAL) } },
        { parent = fixture.vault("vault", nil, vaultOptions) }
      )
    end)
  end

  it("stays in the vault when it leaves its list", function()
    local world <close> = fixture.start()
    assert(world:up(listed(PRINCIPALS["a known principal"])))
    assert(world:up(added()))
    assert.same({ "PUT add" }, world:writes())
    assert.equal(1, count(world))
  end)

  it("is not removed by an exclusive vault", function()
    local world <close> = fixture.start()
    assert(world:up(added { exclusive = true }))
    assert.same({}, fixture.ops(world:up()))
    assert.equal(1, count(world))
  end)
end)

describe("someone else's access policy", function()
  local known = PRINCIPALS["a known principal"]

  local function shared()
    local world = fixture.start()
    assert(world:up(listed(known)))
    world:tamper(world:id(VAULT), function(vault)
      table.insert(vault.properties.accessPolicies, policy(PRINCIPAL, "bbbbbbbb-2222-2222-2222-222222222222"))
    end)
    return world
  end

  it("is kept although it has our principal, if it is for an application", function()
    local world <close> = shared()
    assert(world:up(fixture.one(fixture.vault, "vault")))

    local policies = world.emulator:get(world:id(VAULT)).properties.accessPolicies
    assert.equal(1, #policies)
    assert.truthy(policies[1].applicationId)
  end)

  it("does not keep the vault from being deleted", function()
    local world <close> = shared()
    assert(world:destroy())
  end)
end)

describe("an access policy that is deleted first", function()
  it("is not sent back by an update of its vault", function()
    local world <close> = fixture.start()
    local function program(principal)
      return fixture.one(function()
        local vault = fixture.vault("vault", { tags = { reader = principal } })
        local args = { resourceGroupName = "rg", vaultName = vault.name, policy = policy(principal) }
        azure.keyvault.AccessPolicy("reader", args, { deleteBeforeReplace = true })
      end)
    end
    assert(world:up(program(PRINCIPAL)))
    assert(world:up(program(PRINCIPAL:gsub("a", "b")), { allowReplace = true }))

    assert.same({}, world:request("PUT", "vault").body.properties.accessPolicies)
    assert.equal(1, count(world))
  end)
end)
