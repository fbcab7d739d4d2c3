local azure = require "azure"
local declared = require "spec.support.declared"

local NONE, body, refusal, warnings, with =
  declared.NONE, declared.body, declared.refusal, declared.warnings, declared.with

describe("an L3 network", function()
  local Network = azure.networkcloud.L3Network
  local ARGS = {
    resourceGroupName = "g",
    location = "eastus",
    extendedLocation = { name = "/custom", type = "CustomLocation" },
    l3IsolationDomainId = "/domain",
    vlan = 12,
    ipv4ConnectedPrefix = "198.51.100.0/24",
    ipv6ConnectedPrefix = "2001:db8::/64",
  }

  it("gets its defaults, with no warning", function()
    local sent = body(Network, ARGS).properties
    assert.same(
      { "DualStack", "True", "SRIOV" },
      { sent.ipAllocationType, sent.hybridAksIpamEnabled, sent.hybridAksPluginType }
    )
    assert.equal("", warnings(Network, ARGS))
  end)

  it("needs a whole number as vlan", function()
    assert.matches("properties.vlan: expected an integer", refusal(Network, with(ARGS, { vlan = 1.5 })))
    assert.matches('"vlan":12}', declared.text(Network, with(ARGS, { vlan = 12.0 })))
  end)

  it("needs the prefixes of its allocation type", function()
    local onlyFour = with(ARGS, { ipv6ConnectedPrefix = NONE })
    assert.matches('ipv6ConnectedPrefix: is required when .* is "DualStack"', refusal(Network, onlyFour))
    assert.matches(
      "ipv6ConnectedPrefix: is required",
      refusal(Network, with(onlyFour, { ipAllocationType = "ipv6" }))
    )
    assert.equal(
      "IPV4",
      body(Network, with(onlyFour, { ipAllocationType = "IPV4" })).properties.ipAllocationType
    )
  end)

  it("needs each prefix to be a CIDR of its family", function()
    for _, prefix in ipairs {
      "10.0.0.0",
      "10.0.0.0/33",
      "10.0.0/8",
      "10.0.0.256/8",
      "10.0.0.0/8x",
      "10.0.0.0/",
      "::/0",
    } do
      assert.matches(
        "expected an IPv4 prefix",
        refusal(Network, with(ARGS, { ipv4ConnectedPrefix = prefix }))
      )
    end
    for _, prefix in ipairs { "2001:db8::/129", "10.0.0.0/8", "2001:::1/64" } do
      assert.matches(
        "expected an IPv6 prefix",
        refusal(Network, with(ARGS, { ipv6ConnectedPrefix = prefix }))
      )
    end
  end)

  it("warns of deprecated arguments", function()
    assert.matches(
      "hybridAksPluginType: is deprecated",
      warnings(Network, with(ARGS, { hybridAksPluginType = "SRIOV" }))
    )
  end)
end)

describe("a deployment stack", function()
  local Stack = azure.resources.DeploymentStackAtSubscription
  local ARGS = {
    location = "eastus",
    actionOnUnmanage = { resources = "delete" },
    denySettings = { mode = "none" },
    template = { resources = {} },
  }

  it("takes its template as a table or as JSON text", function()
    assert.matches('"template":{"resources":[]}', declared.text(Stack, ARGS), 1, true)
    assert.equal(
      declared.text(Stack, ARGS),
      declared.text(Stack, with(ARGS, { template = '{"resources": []}' }))
    )
    assert.matches("template: is text, but not valid JSON", refusal(Stack, with(ARGS, { template = "{" })))
  end)

  it("settles the empty tables of the template's resources by their own schemas", function()
    local network = {
      type = "Microsoft.Network/virtualNetworks",
      apiVersion = "2023-11-01",
      dependsOn = {},
      properties = { subnets = {} },
      tags = {},
    }
    local text = declared.text(Stack, with(ARGS, { template = { resources = { network } } }))
    assert.matches('"dependsOn":[],"properties":{"subnets":[]},"tags":{}', text, 1, true)
  end)

  it("keeps the value of a secure parameter secret", function()
    local template = { parameters = { key = { type = "secureString" }, size = { type = "int" } } }
    local sent = body(
      Stack,
      with(ARGS, { template = template, parameters = { key = { value = "k" }, size = { value = 1 } } })
    )
    assert.same({ key = { value = "[secret]" }, size = { value = 1 } }, sent.properties.parameters)
  end)

  it("refuses a thing and its link together", function()
    local link = { uri = "https://example.com/file.json" }
    local message =
      refusal(Stack, with(ARGS, { templateLink = link, parameters = {}, parametersLink = link }))
    assert.matches("properties.template: give either this or `properties.templateLink`", message)
    assert.matches("properties.parameters: give either this or `properties.parametersLink`", message)
  end)

  it("holds to the limits of length and count", function()
    local function sized(length, principals, actions)
      local function list(count)
        return { table.unpack(azure.json.decode("[" .. ('"x"'):rep(count, ",") .. "]")) }
      end
      local deny =
        { mode = "denyDelete", excludedPrincipals = list(principals), excludedActions = list(actions) }
      return with(ARGS, { description = ("é"):rep(length), denySettings = deny })
    end
    assert.equal(200, #body(Stack, sized(4096, 5, 200)).properties.denySettings.excludedActions)
    assert.matches("3 faults", refusal(Stack, sized(4097, 6, 201)))
  end)

  it("exists at group and management-group scope too", function()
    local args = with(ARGS, { deploymentStackName = "s" })
    local tail = "/providers/Microsoft.Resources/deploymentStacks/s"
    local inGroup = with(args, { resourceGroupName = "g" })
    assert.equal(declared.GROUP .. tail, declared.id(azure.resources.DeploymentStackAtResourceGroup, inGroup))
    assert.equal(
      "/providers/Microsoft.Management/managementGroups/m" .. tail,
      declared.id(azure.resources.DeploymentStackAtManagementGroup, with(args, { managementGroupId = "m" }))
    )
    assert.matches("resourceGroupName: unknown", refusal(Stack, inGroup))
  end)
end)

describe("an HCI extension", function()
  local Extension = azure.azurestackhci.Extension
  local ARGS =
    { resourceGroupName = "g", clusterName = "c", arcSettingName = "default", type = "CustomScriptExtension" }

  it("nests its arguments, `type` among them, and hides protectedSettings", function()
    local sent = body(Extension, with(ARGS, { publisher = "p", protectedSettings = { key = "k" } }))
    local parameters = { type = "CustomScriptExtension", publisher = "p", protectedSettings = "[secret]" }
    assert.same({ properties = { extensionParameters = parameters } }, sent)
  end)

  it("merges `type` with wire shape, but not with itself", function()
    local function beside(parameters)
      return with(ARGS, { properties = { extensionParameters = parameters } })
    end
    assert.equal(
      "CustomScriptExtension",
      body(Extension, beside { publisher = "p" }).properties.extensionParameters.type
    )
    assert.matches("type: is given twice", refusal(Extension, beside { type = "Other" }))
  end)
end)

describe("an orchestrator", function()
  local Orchestrator = azure.delegatednetwork.OrchestratorInstanceServiceDetails
  local ARGS =
    { resourceGroupName = "g", location = "eastus", kind = "Kubernetes", controllerDetails = { id = "/c" } }

  it("holds to its name rule", function()
    for _, name in ipairs { "ab", "1abc", "Abc", "a-bc", ("a"):rep(64) } do
      assert.matches("resourceName: expected a", refusal(Orchestrator, with(ARGS, { resourceName = name })))
    end
  end)

  it("needs controllerDetails even when no other property is given", function()
    assert.matches(
      "controllerDetails: is required",
      refusal(Orchestrator, with(ARGS, { controllerDetails = NONE }))
    )
  end)

  it("only warns of two ways to reach the API server", function()
    local both =
      with(ARGS, { apiServerEndpoint = "https://k8s.example.com", privateLinkResourceId = "/link" })
    assert.matches("privateLinkResourceId", warnings(Orchestrator, both))
  end)
end)

describe("an application type version", function()
  it("treats a signed package URL as a secret", function()
    local function sent(url)
      local args =
        { resourceGroupName = "g", clusterName = "c", applicationTypeName = "t", appPackageUrl = url }
      return body(azure.servicefabric.ManagedClusterApplicationTypeVersion, args).properties.appPackageUrl
    end
    assert.equal("[secret]", sent "https://example.com/app.sfpkg?sv=1&sig=abc")
    assert.equal("https://example.com/app.sfpkg", sent "https://example.com/app.sfpkg")
  end)
end)
