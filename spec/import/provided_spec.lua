local azure = require "azure"
local entra = require "spec.support.entra"
local fixture = require "spec.support.fixture"
local import = require "azure.import"
local shell = require "spec.support.shell"

local GRAPH = "/providers/Microsoft.Graph/"

-- Imports into a state of its own, and gives the result and the writes that taking over took.
local function adopt(world, what)
  local result = assert(import(world.client, what))
  world.state = shell.scratch()
  assert(world:up(assert(load(result.program))))
  local writes = world:writes()
  assert.same({}, fixture.ops(world:preview()))
  return result, writes
end

local function holds(result, text)
  assert.matches(text, result.program, 1, true)
end

local function post(world, path, body)
  return assert(entra.send(world, "POST", path, body))
end

describe("an import from Entra ID", function()
  it("takes an application and a group with all that stops their deletes, and refers to them", function()
    local world <close> = entra.start()
    local made = assert(world:up(entra.everything)).outputs
    local result, writes =
      adopt(world, { GRAPH .. "applications/" .. made.appId, GRAPH .. "groups/" .. made.group, world:id() })
    assert.same({}, writes)
    for _, text in ipairs {
      "appId = app.appId",
      "applicationId = app.id",
      "clientId = appServicePrincipal.id",
      "members = { appServicePrincipal.id }",
      "principalId = operators.id",
      "-- Its passwords and certificates cannot be read",
    } do
      holds(result, text)
    end
    assert.equal(7, #result.ids)

    local _, err = world:destroy()
    assert.matches("passwordCredentials/" .. made.app, tostring(err), 1, true)
    assert(world:destroy { force = true })
  end)

  it("takes what has no uniqueName by its object id, also if its own service principal owns it", function()
    local world <close> = entra.start()
    local role = { id = entra.ROLE, value = "Old", isEnabled = false }
    local app = post(
      world,
      "applications",
      { displayName = 'Café "end"\n--', appRoles = { role }, web = { redirectUris = { "https://a" } } }
    )
    local principal = post(world, "servicePrincipals", { appId = app.appId, accountEnabled = false })
    post(
      world,
      "applications/" .. app.id .. "/owners/$ref",
      { ["@odata.id"] = "https://graph/" .. principal.id }
    )
    post(
      world,
      "servicePrincipals/" .. principal.id .. "/appRoleAssignedTo",
      { appRoleId = entra.ROLE, principalId = principal.id, resourceId = principal.id }
    )

    local result, writes = adopt(world, GRAPH .. "applications/" .. app.id)
    assert.same({ 3, { "PATCH " .. app.id } }, { #result.ids, writes })
    holds(result, ('{ import = "%s" }'):format(app.id))
    holds(result, "accountEnabled = false")
    assert.same({ "Old", false }, {
      entra.get(world, "applications/" .. app.id).appRoles[1].value,
      entra.get(world, "applications/" .. app.id).appRoles[1].isEnabled,
    })
    assert(world:destroy())
  end)

  it("leaves out an argument that holds a secret", function()
    local world <close> = entra.start()
    local notes = "DefaultEndpointsProtocol=https;AccountName=a;AccountKey="
      .. ("Zm9vYmFy"):rep(10)
      .. "Zm9vYg=="
    post(world, "applications", { displayName = "App", uniqueName = "app", notes = notes })
    local result, writes = adopt(world, GRAPH .. "applications/app")
    assert.same({}, writes)
    assert.is_nil(result.program:find "Zm9v")
    holds(result, "Its notes is left out")
  end)

  it("says what is not there, what cannot be read, and what permission it lacks", function()
    local world <close> = entra.start()
    local function failure(id)
      return tostring(select(2, import(world.client, GRAPH .. id)))
    end
    assert.matches("groups/none was not found", failure "groups/none", 1, true)
    assert.matches("nobody can read a password", failure("passwordCredentials/" .. entra.ROLE .. "+tag"))
    world.emulator:inject { path = "/groups", status = 403, code = "Authorization_RequestDenied" }
    assert.matches("Group.ReadWrite.All", failure "groups/some", 1, true)
  end)

  it("takes just what Terraform's azuread or Pulumi's manages", function()
    local world <close> = entra.start()
    local made = assert(world:up(entra.everything)).outputs
    local graph = azure.entra.getServicePrincipal {
      appId = "00000003-0000-0000-c000-000000000000",
      client = world.client,
    }
    local credential = entra.get(world, "applications/" .. made.app .. "/federatedIdentityCredentials")[1]
    local managed = {
      { "application", { object_id = made.app } },
      {
        "application_federated_identity_credential",
        { application_id = "/applications/" .. made.app, display_name = credential.name },
      },
      { "application_password", { value = "not-to-be-shown" } },
      {
        "app_role_assignment",
        { resource_object_id = made.principal, principal_object_id = made.group, app_role_id = entra.ROLE },
      },
      { "group", { object_id = made.group } },
      { "group_member", { group_object_id = made.group, member_object_id = made.principal } },
      { "service_principal", { object_id = graph.id, use_existing = true } },
      {
        "service_principal_delegated_permission_grant",
        {
          service_principal_object_id = made.principal,
          resource_service_principal_object_id = graph.id,
          user_object_id = "",
        },
      },
    }
    local terraform, pulumi = {}, {}
    for index, each in ipairs(managed) do
      local function camel(name)
        return (name:gsub("_(.)", string.upper))
      end
      local outputs, class = {}, camel("_" .. each[1])
      for name, value in pairs(each[2]) do
        outputs[camel(name)] = value
      end
      terraform[index] = {
        mode = "managed",
        type = "azuread_" .. each[1],
        name = "this",
        instances = { { attributes = each[2] } },
      }
      pulumi[index] = {
        urn = "urn:pulumi:dev::p::t::this",
        custom = true,
        type = ("azuread:index/%s:%s"):format(camel(each[1]), class),
        outputs = outputs,
      }
    end

    for _, document in ipairs {
      { version = 4, lineage = "l", resources = terraform },
      { version = 3, deployment = { resources = pulumi } },
    } do
      local file = shell.scratch() .. "/state.json"
      shell.write(file, azure.json.encode(document))
      local result, writes = adopt(world, { from = file })
      assert.same({ 7, 1, 0, {} }, { #result.ids, #result.skipped, #result.failures, writes })
      holds(result, "retainOnDelete = true")
      assert.is_nil(result.program:find "members =")
    end
  end)
end)

describe("a built-in provider's resource", function()
  local POLICY = {
    tenantId = "00000000-0000-0000-0000-000000000009",
    objectId = entra.ROLE,
    permissions = { secrets = { "get" } },
  }

  local function topic()
    local namespace =
      azure.servicebus.Namespace("bus", { resourceGroupName = "rg", namespaceName = "ourbus1" })
    local made = azure.servicebus.Topic("topic", { topicName = "t" }, { parent = namespace })
    azure.servicebus.Subscription("subscription", { subscriptionName = "s" }, { parent = made })
    local args =
      { resourceGroupName = "rg", namespaceName = "ourbus1", topicName = "t", subscriptionName = "s" }
    args.filterType, args.sqlFilter = "SqlFilter", { sqlExpression = "a = 1" }
    return azure.servicebus.DefaultRule("rule", args)
  end

  it("is imported by the id that a plan shows", function()
    local world <close> = entra.start()
    local ids = assert(world:up(function()
      fixture.group()
      fixture.vault "ourvault"
      local place = { resourceGroupName = "rg", accountName = "ouraccount" }
      azure.storage.BlobContainer("box", { containerName = "box" }, { parent = fixture.storage "ouraccount" })
      azure.applicationinsights.Component(
        "insights",
        { resourceGroupName = "rg", resourceName = "i", kind = "web", applicationType = "web" }
      )
      return {
        ids = {
          azure.keyvault.AccessPolicy(
            "policy",
            { resourceGroupName = "rg", vaultName = "ourvault", policy = POLICY }
          ).id,
          azure.storage.StorageAccountStaticWebsite(
            "site",
            fixture.with({ indexDocument = "index.html" }, place)
          ).id,
          azure.storage.BlobContainerLegalHold(
            "hold",
            fixture.with({ containerName = "box", tags = { "case1" } }, place)
          ).id,
          azure.applicationinsights.ComponentCurrentBillingFeature(
            "cap",
            { resourceGroupName = "rg", resourceName = "i", dataVolumeCap = { cap = 7 } }
          ).id,
          topic().id,
        },
      }
    end)).outputs.ids

    ids[#ids + 1] = world:id "Microsoft.KeyVault/vaults/ourvault"
    local result, writes = adopt(world, ids)
    assert.same({ 6, {} }, { #result.ids, writes })
    for _, text in ipairs {
      "keyvault.AccessPolicy",
      'indexDocument = "index.html"',
      '"case1"',
      "cap = 7",
      "a = 1",
    } do
      holds(result, text)
    end
    assert.equal(1, select(2, result.program:gsub("permissions =", "")))
  end)

  it("is exported where a template can say it", function()
    local world <close> = entra.start()
    local Reader = azure.component("Reader", function(args)
      local policy = fixture.with({}, POLICY)
      policy.objectId = fixture.identity(args.name).principalId
      azure.keyvault.AccessPolicy(
        "policy",
        { resourceGroupName = "rg", vaultName = args.vault.name, policy = policy }
      )
    end)
    local text, _, warnings = world
      :stack(function()
        fixture.group()
        local vault = fixture.vault "ourvault"
        Reader("first", { vault = vault, name = "first" })
        Reader("second", { vault = vault, name = "second" })
        topic()
      end)
      :template()
    assert.matches("never removes it", assert(text, _) and warnings[1])

    local deployment =
      { location = "eastus", properties = { mode = "Incremental", template = azure.json.decode(text) } }
    assert(
      world.client
        :put(world.subscription .. "/providers/Microsoft.Resources/deployments/d", deployment)
        :wait()
    )
    local policies =
      world.emulator:get(world:id "Microsoft.KeyVault/vaults/ourvault").properties.accessPolicies
    local identity = world.emulator:get(world:id "Microsoft.ManagedIdentity/userAssignedIdentities/second")
    assert.same({ 2, identity.properties.principalId }, { #policies, policies[2].objectId })
    local rule = world.emulator:get(
      world:id "Microsoft.ServiceBus/namespaces/ourbus1/topics/t/subscriptions/s/rules/$Default"
    )
    assert.equal("a = 1", rule.properties.sqlFilter.sqlExpression)
  end)
end)
