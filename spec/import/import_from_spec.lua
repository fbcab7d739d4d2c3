local azure = require "azure"
local import = require "azure.import"
local newProject = require "spec.support.project"
local shell = require "spec.support.shell"

local CANARY = "canary-5f3a9c"
local SIGNATURE, SECRET = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"

-- Puts a small estate into the emulator, and gives its ids.
local function estate(emulator)
  local client, ids = emulator:client(), {}
  local function put(key, id, body)
    assert(client:put(id, body):wait())
    ids[key] = id
  end
  put(
    "group",
    "/subscriptions/" .. emulator.subscriptionId .. "/resourceGroups/shop",
    { location = "westus" }
  )
  local network = ids.group .. "/providers/Microsoft.Network/"
  put(
    "guard",
    network .. "networkSecurityGroups/guard",
    { location = "westus", tags = { note = "is " .. CANARY } }
  )
  put("hub", network .. "virtualNetworks/hub", {
    location = "westus",
    properties = { addressSpace = { addressPrefixes = { "10.0.0.0/16" } } },
  })
  put("web", ids.hub .. "/subnets/web", {
    properties = { addressPrefix = "10.0.1.0/24", networkSecurityGroup = { id = ids.guard } },
  })
  put("account", ids.group .. "/providers/Microsoft.Storage/storageAccounts/shopdata", {
    location = "westus",
    kind = "StorageV2",
    sku = { name = "Standard_LRS" },
  })
  put("container", ids.account .. "/blobServices/default/containers/logs", { properties = {} })
  return ids
end

local function file(document)
  return shell.write(shell.scratch() .. "/state.json", azure.json.encode(document))
end

local function managed(type, name, attributes, more)
  local instance = more or {}
  instance.attributes = attributes
  return { mode = "managed", module = instance.module, type = type, name = name, instances = { instance } }
end

local function state(...)
  return { version = 4, terraform_version = "1.9.0", resources = azure.array { ... } }
end

local function pulumiResource(token, name, id, more)
  local resource = more or {}
  resource.urn, resource.type = ("urn:pulumi:dev::shop::%s::%s"):format(token, name), token
  resource.id, resource.custom = id, id ~= nil
  return resource
end

local function export(...)
  return { version = 3, deployment = { resources = { ... } } }
end

local function reasons(result)
  local byAddress = {}
  for _, entry in ipairs(result.skipped) do
    byAddress[entry.address] = entry.reason
  end
  return byAddress
end

describe("import from another tool", function()
  local emulator, ids

  setup(function()
    emulator = assert(azure.emulator.start { lro = false })
    ids = estate(emulator)
  end)

  teardown(function()
    emulator:close()
  end)

  local function from(document)
    return assert(import(emulator:client(), { from = file(document) }))
  end

  -- Takes the resources over with no write, and gives their logical names by id.
  local function adopt(program)
    local stack <close> =
      azure.stack { program = assert(load(program)), client = emulator:client(), state = shell.scratch() }
    emulator:clearRequests()
    local names = {}
    for _, step in ipairs(assert(stack:up()).steps) do
      names[step.id] = step.name
    end
    for _, step in ipairs(assert(stack:preview()).steps) do
      assert.equal("same", step.op, step.id)
    end
    for _, request in ipairs(emulator:requests()) do
      assert.equal("GET", request.method, request.path)
    end
    return names
  end

  it("takes a file share under the id that azurerm gives it", function()
    local share = ids.account .. "/fileServices/default/shares/docs"
    assert(emulator:client():put(share, { properties = { shareQuota = 5 } }):wait())
    local id = ids.account .. "/fileServices/default/fileshares/docs"

    local result = from(state(managed("azurerm_storage_share", "docs", { id = id, name = "docs" })))

    assert.same({}, reasons(result))
    assert.same({ [share] = "docs" }, adopt(result.program))
    assert(emulator:client():delete(share):wait())
  end)

  it("keeps Terraform's names, and takes only what its state manages", function()
    local result = from(
      state(
        managed("azurerm_resource_group", "main", { id = ids.group, name = "shop" }),
        managed("azurerm_virtual_network", "main", { id = ids.hub, name = "hub" }),
        managed(
          "azurerm_subnet",
          "this",
          { id = ids.web, name = "web" },
          { module = 'module.app["eu.1"].module.net', index_key = 0.0 }
        ),
        managed(
          "azurerm_storage_container",
          "logs",
          { id = "https://shopdata.example/logs", name = "logs", resource_manager_id = ids.container }
        ),
        {
          mode = "data",
          type = "azurerm_storage_account",
          name = "a",
          instances = { { attributes = { id = ids.account } } },
        }
      )
    )

    assert.same({
      [ids.group] = "main",
      [ids.hub] = "main",
      [ids.web] = "app-eu.1/net/this-0",
      [ids.container] = "logs",
    }, adopt(result.program))
    assert.no.matches("subnets =", result.program)
    assert.same({ {}, {} }, { result.skipped, result.failures })
  end)

  it("finds a resource behind an id that azurerm has made up for it", function()
    local providers = ids.group .. "/providers/"
    local domain = providers .. "Microsoft.AAD/domainServices/corp"
    local account = providers .. "Microsoft.Automation/automationAccounts/jobs"
    local pair = ("%s/schedules/daily|%s/runbooks/clean"):format(account, account)
    local inventory = assert(
      require "azure.import.foreign"(
        file(
          state(
            managed(
              "azurerm_active_directory_domain_service",
              "d",
              { id = domain .. "/initialReplicaSetId/1", name = "corp" }
            ),
            managed(
              "azurerm_automation_job_schedule",
              "j",
              { id = pair, resource_manager_id = account .. "/jobSchedules/1" }
            )
          )
        )
      )
    )

    assert.same({}, inventory.skipped)
    assert.same(
      { domain, account .. "/jobSchedules/1" },
      { inventory.entries[1].id, inventory.entries[2].id }
    )
  end)

  it("lists what is no resource of its own, and never takes over what that applies to", function()
    local site = ids.group .. "/providers/Microsoft.Web/sites/shop"
    local result = from(
      state(
        managed(
          "azurerm_subnet_network_security_group_association",
          "a",
          { id = ids.web, subnet_id = ids.web }
        ),
        managed("azurerm_subnet", "web", { id = ids.web, name = "web" }),
        managed("azurerm_subnet", "again", { id = ids.web:upper(), name = "web" }),
        managed("azurerm_subnet", "old", { id = ids.web .. "0", name = "web0" }, { deposed = "00000001" }),
        managed(
          "azurerm_storage_account_network_rules",
          "r",
          { id = ids.account, storage_account_id = ids.account }
        ),
        managed("azapi_update_resource", "u", { id = ids.guard, name = "guard" }),
        managed("azurerm_virtual_network_dns_servers", "d", { id = ids.hub .. "/dnsServers/default" }),
        managed(
          "azurerm_network_interface_security_group_association",
          "n",
          { id = ids.hub .. "|" .. ids.guard }
        ),
        managed("azurerm_web_app_active_slot", "s", { id = site, slot_id = site .. "/slots/next" }),
        managed("azurerm_storage_blob", "b", { id = "https://shopdata.example/logs/b", name = "b" }),
        managed("random_string", "s", { id = CANARY })
      )
    )

    local notOwned = "it is a part of %s, which this state does not own"
    assert.same({ ids.web }, result.ids)
    assert.same({
      ["azurerm_subnet_network_security_group_association.a"] = "it is a part of azurerm_subnet.web, and no resource of its own",
      ["azurerm_subnet.again"] = "it is the same resource as azurerm_subnet.web",
      ["azurerm_subnet.old"] = "it is deposed, and awaits Terraform's delete",
      ["azurerm_storage_account_network_rules.r"] = notOwned:format(ids.account),
      ["azapi_update_resource.u"] = notOwned:format(ids.guard),
      ["azurerm_virtual_network_dns_servers.d"] = notOwned:format(ids.hub),
      ["azurerm_network_interface_security_group_association.n"] = notOwned:format(ids.hub),
      ["azurerm_web_app_active_slot.s"] = notOwned:format(site),
      ["azurerm_storage_blob.b"] = "it has no id of an ARM resource",
      ["random_string.s"] = "it is not of the providers azurerm, azapi and azuread",
    }, reasons(result))
    assert.matches("-- Left out random_string.s", result.program, 1, true)
    assert.no.matches(CANARY, result.program, 1, true)
  end)

  it("reads `terraform show -json`, and azapi's API version", function()
    local values = {
      id = ids.guard,
      name = "guard",
      type = "Microsoft.Network/networkSecurityGroups@2024-07-01",
      tags = { a = CANARY },
    }
    local guard = {
      mode = "managed",
      type = "azapi_resource",
      name = "guard",
      index = "a",
      values = values,
      sensitive_values = { tags = { a = true } },
    }
    local shown = { root_module = { child_modules = { { address = "module.net", resources = { guard } } } } }

    for _, document in ipairs { { values = shown }, { prior_state = { values = shown } } } do
      document.format_version = "1.0"
      local program = from(document).program
      assert.matches('apiVersion = "2024-07-01"', program, 1, true)
      assert.no.matches(CANARY, program, 1, true)
      assert.same({ [ids.guard] = "net/guard-a" }, adopt(program))
    end
  end)

  it("keeps Pulumi's names, versions and safeguards", function()
    local result = from(
      export(
        pulumiResource("pulumi:pulumi:Stack", "shop-dev"),
        pulumiResource("pulumi:providers:azure-native", "default", "0b1c"),
        pulumiResource(
          "azure-native:resources:ResourceGroup",
          "a::b",
          ids.group,
          { protect = true, retainOnDelete = true }
        ),
        pulumiResource(
          "azure-native:network:VirtualNetwork",
          "hub",
          ids.hub,
          { outputs = { azureApiVersion = "2024-05-01" } }
        ),
        pulumiResource("azure-native:network/v20230201:Subnet", "web", ids.web),
        pulumiResource("azure-native:storage:StorageAccount", "read", ids.account, { external = true }),
        pulumiResource("azure-native:storage:Blob", "index", ids.container .. "/blobs/index"),
        pulumiResource(
          "azure:storage/accountNetworkRules:AccountNetworkRules",
          "r",
          ids.account,
          { inputs = { storageAccountId = ids.account } }
        )
      )
    )

    assert.same({ [ids.group] = "a::b", [ids.hub] = "hub", [ids.web] = "web" }, adopt(result.program))
    for _, text in ipairs { "protect = true, retainOnDelete = true", '"2024-05-01"', '"2023-02-01"' } do
      assert.matches(text, result.program, 1, true)
    end
    assert.equal(2, #result.skipped)
  end)

  it("withholds what the file calls secret, also where Azure shows it", function()
    local function guard(more)
      return managed(
        "azurerm_network_security_group",
        "g",
        { id = ids.guard, name = "guard", body = { type = {}, value = { list = { CANARY } } } },
        more
      )
    end
    local path = {
      { type = "get_attr", value = "body" },
      { type = "get_attr", value = "list" },
      { type = "index", value = { type = "number", value = 0 } },
    }
    local output = state(guard())
    output.outputs = { key = { value = CANARY, sensitive = true } }
    local function pulumiGuard(secret)
      secret[SIGNATURE] = SECRET
      return pulumiResource(
        "azure-native:network:NetworkSecurityGroup",
        "g",
        ids.guard,
        { inputs = { tags = { note = secret } } }
      )
    end
    assert.matches(CANARY, from(state(guard())).program, 1, true)

    for _, document in ipairs {
      state(guard { sensitive_attributes = { path } }),
      state(guard(), managed("random_password", "p", { result = CANARY })),
      state(guard(), managed("azuread_application_password", "p", { client_secret = CANARY })),
      output,
      export(pulumiGuard { ciphertext = "v1:abc" }),
      export(pulumiGuard { plaintext = azure.json.encode(CANARY) }),
    } do
      local program = from(document).program
      assert.no.matches(CANARY, program, 1, true)
      assert.matches("note = azure.withheld()", program, 1, true)
      assert.same({ [ids.guard] = "g" }, adopt(program))
    end
  end)

  it("keeps its references when the subscription is a sensitive variable", function()
    local document = state(managed("azurerm_subnet", "web", { id = ids.web, name = "web" }))
    document.outputs = { subscription = { value = emulator.subscriptionId, sensitive = true } }
    assert.matches(ids.guard, from(document).program, 1, true)
  end)

  it("reports a resource that is gone, and odd entries, and writes the rest", function()
    local result = from(
      state(
        managed("azapi_resource", "", { id = ids.group, name = "shop", type = "a@\0" }),
        managed("azurerm_subnet", "gone", { id = ids.web .. "2", name = "web2" }),
        managed("azurerm_subnet", "up\n", { id = ids.hub .. "/subnets/..", name = "up" }),
        managed(7, azure.null, "text"),
        false
      )
    )
    assert.same({ [ids.group] = "shop" }, adopt(result.program))
    assert.same(
      { ids.web .. "2", 404, 2 },
      { result.failures[1].id, result.failures[1].status, #result.skipped }
    )
  end)

  it("refuses a file that is no state, naming the cause and quoting nothing", function()
    for content, cause in pairs {
      [""] = "it is empty",
      ['{"version":4,"lineage":"a","x":' .. CANARY] = "not JSON",
      ["\xFF\xFE{\0}\0"] = "not UTF-8",
      ["[1]"] = "expected the output of",
      ['{"version":3,"lineage":"a","modules":[]}'] = "only state version 4",
      ['{"lineage":"a","encrypted_data":"b"}'] = "it is encrypted",
      ['{"version":9,"deployment":{}}'] = "only versions 3 and 4",
    } do
      local result, err = import(emulator:client(), { from = shell.write(shell.scratch() .. "/s", content) })
      assert.same({ false, "validation" }, { result ~= nil, err.kind })
      assert.matches(cause, err.message, 1, true)
      assert.no.matches(CANARY, err.message, 1, true)
    end
    assert.equal("io", select(2, import(emulator:client(), { from = shell.scratch() })).kind)
  end)
end)

describe("azlua import --from", function()
  it("writes a program whose preview shows no change, and says what it left out", function()
    local project = newProject()
    local emulator <close> = project:connect()
    local group = estate(emulator).group
    local path =
      file(state(managed("azurerm_resource_group", "main", { id = group }), managed("time_sleep", "t", {})))

    local result = project:json("import", "--from", path)
    assert.same({ { group }, "time_sleep.t" }, { result.ids, result.skipped[1].address })
    project:write("infra.lua", result.program)
    assert.equal(1, project:json("preview").summary.same)

    assert.matches("either an id or %-%-from", project:refusal("import", group, "--from", path))
    assert.matches("either an id or %-%-from", project:refusal "import")
  end)
end)
