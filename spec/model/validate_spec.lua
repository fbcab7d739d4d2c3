local azure = require "azure"
local declared = require "spec.support.declared"

local refusal, warnings, with = declared.refusal, declared.warnings, declared.with
local Account = azure.type "Microsoft.Storage/storageAccounts@2023-01-01"
local ACCOUNT =
  { resourceGroupName = "g", location = "westus", kind = "StorageV2", sku = { name = "Standard_LRS" } }

describe("validation", function()
  it("lists every fault at once, with the caller's line and the way out", function()
    local args = with(
      ACCOUNT,
      { sku = declared.NONE, isHnsEnabeld = true, allowSharedKeyAccess = "no", accessTier = "Hott" }
    )
    local _, err = pcall(function()
      local _ = Account("x", args)
    end)
    local message = tostring(err)
    assert.matches("validate_spec.lua:%d+:", message)
    assert.matches("4 faults", message)
    assert.matches("sku: is required but missing; expected an object", message)
    assert.matches("isHnsEnabeld: unknown property.*did you mean `isHnsEnabled`", message)
    assert.matches('properties.allowSharedKeyAccess: expected a boolean, got the string "no"', message)
    assert.matches('properties.accessTier: expected one of "Hot", .*did you mean "Hot"', message)
    assert.matches('validate = "warn"', message)
  end)

  it("counts the items of a list from 1", function()
    local args = with(
      ACCOUNT,
      { networkAcls = { defaultAction = "Deny", ipRules = { { value = "a" }, { value = 2 } } } }
    )
    assert.matches(
      "properties.networkAcls.ipRules[2].value: expected a string",
      refusal(Account, args),
      1,
      true
    )
  end)

  it("holds values to their range, length and pattern", function()
    local policy = { immutabilityPolicy = { immutabilityPeriodSinceCreationInDays = 0 } }
    local message = refusal(Account, with(ACCOUNT, { name = "A", immutableStorageWithVersioning = policy }))
    assert.matches("SinceCreationInDays: expected at least 1, got the number 0", message)
    assert.matches("name: expected a length of at least 3 characters, got 1", message)
    assert.matches("name: expected a match for the pattern", message)
  end)

  it("names an unknown discriminator, and nothing that follows from it", function()
    local args = { resourceGroupName = "g", kind = "AzureCLU", azCliVersion = "2" }
    local message = refusal(azure.type "Microsoft.Resources/deploymentScripts", args)
    assert.matches('1 fault.*kind: expected one of.*did you mean "AzureCLI"', message)
  end)

  it("says which API versions have a property that this one lacks", function()
    local Old = azure.type "Microsoft.Storage/storageAccounts@2019-06-01"
    assert.matches(
      "isSftpEnabled: unknown.*exists in API versions 2021%-08%-01",
      refusal(Old, with(ACCOUNT, { isSftpEnabled = true }))
    )
  end)

  it("suggests a placing argument too", function()
    local args = with(ACCOUNT, { resourceGroupName = declared.NONE, resourceGroup = "g" })
    assert.matches("did you mean `resourceGroupName`", refusal(Account, args))
  end)

  it("checks a secret without quoting it", function()
    local secret = azure.secret "Hoot-canary"
    local message = refusal(
      Account,
      with(ACCOUNT, { accessTier = secret, isHnsEnabled = secret, tags = azure.secret { canary = 1 } })
    )
    assert.matches("3 faults", message)
    assert.no.matches("canary", message)
  end)

  it("accepts null, another letter case, and a fraction for an integer", function()
    local args = with(
      ACCOUNT,
      { AccessTier = "hot", isHnsEnabled = azure.null, keyPolicy = { keyExpirationPeriodInDays = 0.5 } }
    )
    local expected =
      { AccessTier = "hot", isHnsEnabled = azure.null, keyPolicy = { keyExpirationPeriodInDays = 0.5 } }
    assert.same(expected, declared.body(Account, args).properties)
    assert.equal("", warnings(Account, args))
  end)

  it("warns of a read-only property and a near miss of an open enum, and sends both", function()
    local args = with(ACCOUNT, { kind = "StorageV3", primaryLocation = "x" })
    assert.matches('kind: .*did you mean "StorageV2"', warnings(Account, args))
    assert.matches("properties.primaryLocation: is read%-only", warnings(Account, args))
    assert.equal("x", declared.body(Account, args).properties.primaryLocation)
  end)

  it("only warns where the catalog lacks the version, unless a value has the wrong type", function()
    local Future = azure.type "Microsoft.Storage/storageAccounts@2099-01-01"
    local said = warnings(Future, with(ACCOUNT, { properties = { quantum = true } }))
    assert.matches("lacks API version 2099%-01%-01", said)
    assert.matches("properties.quantum: unknown property", said)
    assert.matches("expected a boolean", refusal(Future, with(ACCOUNT, { isHnsEnabled = 1 })))
  end)

  it("sends a type that the catalog lacks as written", function()
    local Widget = azure.type "Example.Things/widgets@2024-01-01"
    local args = { resourceGroupName = "g", name = "w", properties = { size = 1 } }
    assert.same({ properties = { size = 1 } }, declared.body(Widget, args))
    assert.matches("lacks the type", warnings(Widget, args))
  end)

  it("refuses to write a type that can only be read", function()
    local Deleted = azure.type "Microsoft.Sql/servers/restorableDroppedDatabases"
    assert.matches("read%-only; use .get", refusal(Deleted, { resourceGroupName = "g", name = "s/d" }))
  end)

  it("checks again what was not known in the constructor, before the write", function()
    declared.withStack(function()
      local group = azure.resources.ResourceGroup("g", { location = "westus" })
      Account(
        "files",
        with(ACCOUNT, { resourceGroupName = group.name, isHnsEnabled = group.provisioningState })
      )
    end, function(stack, emulator)
      local _, err = stack:up()
      assert.matches("properties.isHnsEnabled: expected a boolean", tostring(err))
      assert.equal(1, #emulator:resources())
    end)
  end)

  it("stops listing at a thousand faults", function()
    local args = with(ACCOUNT, {})
    for index = 1, 5000 do
      args["unknown" .. index] = true
    end
    assert.matches("the first 1000 faults", refusal(Account, args))
  end)
end)

describe("an Output's path", function()
  local account = Account("x", ACCOUNT)

  it("may be flat or in wire shape, through lists and maps", function()
    assert.equal("userdata", type(account.primaryEndpoints.blob))
    assert.equal("userdata", type(account.properties.networkAcls.ipRules[1].value))
    assert.equal("userdata", type(account.tags.anything))
  end)

  it("is refused where the schema rules it out", function()
    for expected, index in pairs {
      ["no property `primaryEndpoint`; did you mean `primaryEndpoints`"] = function()
        return account.primaryEndpoint
      end,
      ["is a list"] = function()
        return account.networkAcls.ipRules.first
      end,
      ["is a single value"] = function()
        return account.kind.name
      end,
    } do
      assert.matches(expected, tostring(select(2, pcall(index))), 1, true)
    end
  end)
end)
