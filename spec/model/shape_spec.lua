local azure = require "azure"
local declared = require "spec.support.declared"

local body, refusal, with = declared.body, declared.refusal, declared.with
local Network = azure.network.VirtualNetwork
local PLACE = { resourceGroupName = "g", location = "westus" }

describe("flat arguments", function()
  it("go into `properties` at every depth", function()
    local flat = with(PLACE, {
      addressSpace = { addressPrefixes = { "10.0.0.0/16" } },
      subnets = {
        { name = "a", addressPrefix = "10.0.0.0/24", delegations = { { name = "d", serviceName = "s" } } },
      },
    })
    assert.same({
      addressSpace = { addressPrefixes = { "10.0.0.0/16" } },
      subnets = {
        {
          name = "a",
          properties = {
            addressPrefix = "10.0.0.0/24",
            delegations = { { name = "d", properties = { serviceName = "s" } } },
          },
        },
      },
    }, body(Network, flat).properties)
  end)

  it("mix with wire shape, which comes out as it went in", function()
    local mixed =
      body(Network, with(PLACE, { enableDdosProtection = true, properties = { flowTimeoutInMinutes = 5 } }))
    assert.same({ enableDdosProtection = true, flowTimeoutInMinutes = 5 }, mixed.properties)
    assert.same(mixed, body(Network, with(PLACE, mixed)))
  end)

  it("cannot repeat a value given in wire shape", function()
    local twice = with(PLACE, { flowTimeoutInMinutes = 5, properties = { flowTimeoutInMinutes = 6 } })
    assert.matches("properties.flowTimeoutInMinutes: is given twice", refusal(Network, twice), 1, true)
  end)

  it("reach a deeper property when only one has the name", function()
    local Account = azure.storage.StorageAccount
    local args = with(PLACE, { kind = "StorageV2", sku = { name = "Standard_LRS" }, defaultAction = "Deny" })
    assert.same({ networkAcls = { defaultAction = "Deny" } }, body(Account, args).properties)
  end)

  it("never reach into a reference to another resource", function()
    local args = { resourceGroupName = "g", virtualNetworkName = "n", securityRules = {}, tags = {} }
    local message = refusal(azure.network.Subnet, args)
    assert.matches("securityRules: unknown property", message)
    assert.matches("tags: unknown property", message)
  end)

  it("follow the variant that the discriminator selects", function()
    local args = with(PLACE, { kind = "AzureCLI", azCliVersion = "2.50.0", retentionInterval = "PT1H" })
    local Script = azure.type "Microsoft.Resources/deploymentScripts"
    assert.equal("2.50.0", body(Script, args).properties.azCliVersion)
    local other = refusal(Script, with(args, { kind = "AzurePowerShell" }))
    assert.matches("azCliVersion: unknown property.*another kind", other)
    assert.matches("properties.azPowerShellVersion: is required", other)
  end)

  it("follow the variant that the resource's name selects", function()
    local Config = azure.type "Microsoft.Web/sites/config"
    local site = { parent = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/w" }
    assert.same({ properties = { alwaysOn = true } }, body(Config, { name = "web", alwaysOn = true }, site))
    assert.matches("alwaysOn: unknown", refusal(Config, { name = "logs", alwaysOn = true }, site))
  end)

  it("that the catalog lacks go into `properties` once validation is off", function()
    assert.same(
      { brandNew = 1 },
      body(Network, with(PLACE, { brandNew = 1 }), { validate = false }).properties
    )
  end)

  it("stay secret when they move", function()
    local args =
      with(PLACE, { flowTimeoutInMinutes = azure.secret(5), properties = { enableDdosProtection = true } })
    assert.same(
      { flowTimeoutInMinutes = "[secret]", enableDdosProtection = true },
      body(Network, args).properties
    )
  end)
end)

describe("Pulumi's spellings", function()
  it("include a list of identities", function()
    local args =
      with(PLACE, { identity = { type = "UserAssigned", userAssignedIdentities = { "/a", "/b" } } })
    assert.matches(
      '"userAssignedIdentities":{"/a":{},"/b":{}}',
      declared.text(azure.web.WebApp, args),
      1,
      true
    )
  end)

  it("include other names than the wire's", function()
    local rules = { defaultAction = "Deny", ipRules = { { iPAddressOrRange = "192.0.2.1" } } }
    local args = with(PLACE, {
      kind = "StorageV2",
      sku = { name = "Standard_LRS" },
      enableHttpsTrafficOnly = true,
      networkRuleSet = rules,
    })
    assert.same({
      supportsHttpsTrafficOnly = true,
      networkAcls = { defaultAction = "Deny", ipRules = { { value = "192.0.2.1" } } },
    }, body(azure.storage.StorageAccount, args).properties)
    assert.same(
      { type = "CustomRole" },
      body(azure.authorization.RoleDefinition, { scope = "/subscriptions/s", roleType = "CustomRole" }).properties
    )
  end)

  it("include names without their punctuation", function()
    local args = with(PLACE, { kind = "web", applicationType = "web" })
    assert.same(
      { Application_Type = "web" },
      body(azure.type "Microsoft.Insights/components", args).properties
    )
  end)
end)

describe("an empty table", function()
  it("is a list or an object, as the schema has it", function()
    local text =
      declared.text(Network, with(PLACE, { tags = {}, subnets = {}, dhcpOptions = { dnsServers = {} } }))
    assert.equal(
      '{"location":"westus","properties":{"dhcpOptions":{"dnsServers":[]},"subnets":[]},"tags":{}}',
      text
    )
  end)
end)

describe("a secret", function()
  it("is marked by a curated rule, by its name, or by a URL signature", function()
    local Machine = azure.type "Microsoft.Compute/virtualMachines"
    local sent = body(
      Machine,
      with(PLACE, { osProfile = { customData = "a" }, tags = { u = "https://x/y?sig=abc", v = "design=1" } })
    )
    assert.equal("[secret]", sent.properties.osProfile.customData)
    assert.same({ u = "[secret]", v = "design=1" }, sent.tags)
    local server = body(azure.sql.Server, with(PLACE, { administratorLoginPassword = "a" }))
    assert.equal("[secret]", server.properties.administratorLoginPassword)
  end)
end)
