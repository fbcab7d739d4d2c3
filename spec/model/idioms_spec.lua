-- What people who know Pulumi or Bicep write from memory.
local azure = require "azure"
local declared = require "spec.support.declared"
local fixture = require "spec.support.fixture"
local import = require "azure.import"

local function nameOf(Class, logicalName, args)
  return declared
    .id(
      Class,
      declared.with({ resourceGroupName = "g", location = "eastus" }, args),
      { validate = false },
      logicalName
    )
    :match "[^/]*$"
end

describe("a constructor", function()
  it("takes a bare id for a whole resource", function()
    local gateway = { id = declared.GROUP .. "/providers/Microsoft.Network/virtualNetworkGateways/gw" }
    local args = { resourceGroupName = "g", connectionType = "Vnet2Vnet", virtualNetworkGateway1 = gateway }
    assert.same(
      gateway,
      declared.body(azure.network.VirtualNetworkGatewayConnection, args).properties.virtualNetworkGateway1
    )
  end)

  it("makes names that Azure takes, also where the published types have no rule", function()
    assert.matches("^applogs%x+$", nameOf(azure.storage.BlobContainer, "appLogs", { accountName = "files" }))
    assert.matches("^orderbus%x+$", nameOf(azure.servicebus.Namespace, "order_bus", {}))
    assert.equal("example.com", nameOf(azure.dns.Zone, "example.com", {}))
  end)

  it("names a Cosmos DB database after its body, and refuses two names", function()
    local args = { resourceGroupName = "g", accountName = "data", resource = { id = "orders" } }
    assert.equal("orders", nameOf(azure.cosmosdb.SqlResourceSqlDatabase, "db", args))
    assert.matches(
      "differs from the resource's name",
      declared.refusal(azure.cosmosdb.SqlResourceSqlDatabase, declared.with(args, { databaseName = "other" }))
    )
  end)

  it("puts the resource's own id in place of $self", function()
    local args = {
      resourceGroupName = "g",
      loadBalancerName = "lb",
      loadBalancingRules = {
        { name = "web", frontendPort = 80, protocol = "Tcp", probe = { id = "$self/probes/up" } },
      },
    }
    local rule = declared.body(azure.network.LoadBalancer, args).properties.loadBalancingRules[1]
    assert.equal(
      declared.GROUP .. "/providers/Microsoft.Network/loadBalancers/lb/probes/up",
      rule.properties.probe.id
    )
  end)

  it("does not take a newer size for a slip, and says where options go", function()
    local args = { resourceGroupName = "g", hardwareProfile = { vmSize = "Standard_D2s_v9" } }
    assert.equal("", declared.warnings(azure.compute.VirtualMachine, args))
    assert.matches(
      "third argument",
      declared.refusal(azure.compute.VirtualMachine, declared.with(args, { dependsOn = "x" }))
    )
    assert.matches(
      "third argument",
      declared.warnings(azure.compute.VirtualMachine, declared.with(args, { apiVersion = "2020-06-01" }))
    )
  end)

  it("gives diagnostic settings the version that has names", function()
    local setting = azure.type "Microsoft.Insights/diagnosticSettings"(
      "x",
      { name = "audit", scope = declared.GROUP .. "/providers/Microsoft.KeyVault/vaults/v" }
    )
    assert.equal("2021-05-01-preview", azure.inspect(setting).apiVersion)
  end)
end)

describe("a program", function()
  it("cannot derive two names from one logical name, but may repeat a child's", function()
    local world <close> = fixture.start()
    local function inRegions(declare)
      return function()
        for _, region in ipairs { "eastus", "westus" } do
          declare(azure.resources.ResourceGroup(region, { location = region }), region)
        end
      end
    end
    local _, err = world:up(inRegions(function(group)
      azure.network.RouteTable("routes", {}, { parent = group })
    end))
    assert.matches("duplicate.*logical name", err.message)
    assert(world:up(inRegions(function(group, region)
      azure.network.Subnet(
        "default",
        {},
        { parent = azure.network.VirtualNetwork(region, {}, { parent = group }) }
      )
    end)))
  end)

  it("finds on the emulator the outputs and actions that everyone uses, and then plans clean", function()
    local world <close> = fixture.start()
    local result = assert(world:up(function()
      local opts = { parent = fixture.group() }
      local card = azure.network.NetworkInterface(
        "nic",
        { ipConfigurations = { { name = "a", privateIPAllocationMethod = "Dynamic" } } },
        opts
      )
      local tags = {
        fqdn = azure.network.PublicIPAddress("ip", { dnsSettings = { domainNameLabel = "x1" } }, opts).dnsSettings.fqdn,
        address = card.ipConfigurations[1].privateIPAddress,
        server = azure.dns.Zone("example.com", {}, opts).nameServers[1],
        key = azure.invoke(azure.operationalinsights.Workspace("logs", {}, opts), "sharedKeys").primarySharedKey,
        kubeconfig = azure.invoke(
          azure.containerservice.ManagedCluster("aks", {}, opts),
          "listClusterUserCredential"
        ).kubeconfigs[1].value,
      }
      for name, value in pairs(tags) do
        tags[name] = "is " .. value
      end
      fixture.nsg("user", { tags = tags })
      return {
        part = card.ipConfigurations[1].id,
        settings = azure.invoke(azure.web.WebApp("site", {}, opts), "config/appsettings/list"),
      }
    end))
    assert.matches("/networkInterfaces/nic%x+/ipConfigurations/a$", result.outputs.part)
    assert.matches("/config/appsettings/list$", world:request("POST", "list").path)
    assert.same({}, fixture.ops(world:preview()))
  end)
end)

describe("an import", function()
  it(
    "leaves out what Azure made for itself, and marks a secret's value, whose absence a write warns of",
    function()
      local world <close> = fixture.start()
      assert(world:up(function()
        azure.sql.Server("sql", { serverName = "sql" }, { parent = fixture.group() })
        azure.keyvault.Secret(
          "password",
          { properties = { value = "hidden" } },
          { parent = fixture.vault "safe" }
        )
      end))
      world.emulator:set(world:id "Microsoft.Sql/servers/sql/databases/master", { location = "eastus" })
      local listed = {
        value = {
          { id = world:id "Microsoft.Sql/servers/sql/databases/master" },
          { id = world:id "Microsoft.KeyVault/vaults/safe" },
        },
      }
      world.emulator:inject { path = "/rg/resources", status = 200, body = listed }
      local program = assert(import(world.client, world:id())).program
      assert.is_nil(program:find "master" or program:find "vaultUri")
      assert.matches("value = azure.withheld()", program, 1, true)
      local plan = world:preview(function()
        azure.sql.Server("sql", { serverName = "sql" }, { parent = fixture.group() })
        azure.keyvault.Secret(
          "password",
          { properties = { value = azure.withheld(), contentType = "text" } },
          { parent = fixture.vault "safe" }
        )
      end)
      assert.matches("password is written without the secrets", plan.warnings[1])
    end
  )
end)

describe("a client", function()
  it("refuses a query in an id, and guesses no version for a namespace's action", function()
    local world <close> = fixture.start()
    assert.error_matches(function()
      world.client:delete(world:id() .. "?api-version=2021-04-01")
    end, "option apiVersion")
    assert.error_matches(function()
      world.client:action(world.subscription .. "/providers/Microsoft.KeyVault", "checkNameAvailability")
    end, "option apiVersion")
  end)
end)
