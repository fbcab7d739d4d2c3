local azure = require "azure"
local fixture = require "spec.support.fixture"
local shell = require "spec.support.shell"
local one, ops = fixture.one, fixture.ops

local NSG = "Microsoft.Network/networkSecurityGroups/web"

local function export(program)
  return azure.stack({ program = program, state = shell.scratch() }):template()
end

local function stackOf(template, args)
  return fixture.with({
    deploymentStackName = "platform",
    location = "eastus",
    template = template,
    denySettings = { mode = "none" },
    actionOnUnmanage = { resources = "delete", resourceGroups = "delete" },
  }, args)
end

-- Has the emulator's template engine deploy the program, and gives the template's outputs.
local function deployThroughStack(world, program)
  return assert(world:up(function()
    return {
      outputs = azure.resources.DeploymentStackAtSubscription("platform", stackOf(azure.template(program))).outputs,
    }
  end)).outputs.outputs
end

describe("stack:template", function()
  it("makes a group's contents a nested deployment with inner scope, with no credentials", function()
    local text, secure = export(function()
      fixture.group()
      local key = azure.invoke(fixture.storage "files", "listKeys").keys[1].value
      fixture.nsg("web", {
        tags = {
          key = "key=" .. key,
          principal = fixture.identity("app").principalId,
          password = azure.secret "canary",
        },
      })
    end)
    local group, deployment = table.unpack(azure.json.decode(assert(text)).resources)
    assert.same({ "rg", "rg", { "rg" } }, { group.name, deployment.resourceGroup, deployment.dependsOn })
    assert.equal("inner", deployment.properties.expressionEvaluationOptions.scope)
    local wrapper = deployment.properties.template.resources[3]
    local web = wrapper.properties.parameters.late.value
    assert.matches("^%[concat%('key=', listKeys%(resourceId%(.*%.keys%[0%]%.value%)%]$", web.tags.key)
    assert.matches("^%[reference%(resourceId%(.*'Full'%)%.properties%.principalId%]$", web.tags.principal)
    assert.equal(2, #wrapper.dependsOn)
    assert.same({ web_password = "canary" }, secure)
    assert.same({ web_password = { type = "securestring" } }, deployment.properties.template.parameters)
    assert.is_nil(text:find "canary" or text:find "{subscriptionId}")
  end)

  it("keeps out the literal part of a secret that is joined to an Output", function()
    local text = assert(export(function()
      fixture.group()
      fixture.nsg("web", {
        tags = {
          a = azure.secret("canary" .. fixture.identity("app").principalId),
          b = "https://x.example/?sig=canary",
        },
      })
    end))
    assert.is_nil(text:find "canary")
  end)

  for what, case in pairs {
    ["an apply on a value that is not known"] = {
      "the apply at [%w/_]*export_spec.lua:%d+",
      function()
        fixture.nsg("web", { tags = { a = fixture.identity("app").principalId:apply(string.upper) } })
      end,
    },
    ["a name that is not known"] = {
      "name or place",
      function()
        fixture.nsg("web", { name = fixture.identity("app").principalId })
      end,
    },
    ["an action that is no list"] = {
      "regenerateKey",
      function()
        fixture.nsg(
          "web",
          { tags = { a = azure.invoke(fixture.storage "files", "regenerateKey").keys[1].value } }
        )
      end,
    },
    ["801 resources in a group"] = {
      "web801.*800 resources",
      function()
        for index = 1, 801 do
          fixture.nsg("web" .. index)
        end
      end,
    },
    ["257 secrets"] = {
      "256 parameters",
      function()
        for index = 1, 257 do
          fixture.nsg("web" .. index, { tags = { key = azure.secret("secret-" .. index) } })
        end
      end,
    },
    ["too long an expression"] = {
      "24576 characters",
      function()
        fixture.nsg(
          "web",
          { tags = { a = ("x"):rep(25000) .. fixture.identity("app").principalId } },
          { validate = false }
        )
      end,
    },
  } do
    it("refuses " .. what .. ", naming the line", function()
      local text, err = export(function()
        fixture.group()
        case[2]()
      end)
      assert.is_nil(text)
      assert.matches("^[%w/_.]+%.lua:%d+: ", err.message)
      assert.matches(case[1], err.message)
    end)
  end
end)

describe("a program that Azure's engine runs", function()
  it("may use what only Azure knows in any top-level property", function()
    local world <close> = fixture.start()
    local elsewhere = world.subscription .. "/resourceGroups/elsewhere"
    world.emulator:set(elsewhere, { location = "westus" })
    local outputs = deployThroughStack(world, function()
      fixture.group()
      local principal = fixture.identity("app").principalId
      local location = azure.resources.ResourceGroup.get("elsewhere", elsewhere).location
      local web =
        fixture.nsg("web", { location = location, tags = { of = principal, key = azure.secret "canary" } })
      fixture.network("hub", {
        subnets = { { name = "a", addressPrefix = "10.0.1.0/24", networkSecurityGroup = { id = web.id } } },
      })
      azure.resources.ResourceGroup(
        "tagged",
        { resourceGroupName = "tagged", location = "eastus", tags = { of = principal } }
      )
      return { principal = principal, guid = web.resourceGuid }
    end)

    local web = world.emulator:get(world:id(NSG))
    assert.same({ "westus", { of = outputs.principal.value, key = "canary" } }, { web.location, web.tags })
    assert.equal(web.properties.resourceGuid, outputs.guid.value)
    assert.same({ of = web.tags.of }, world.emulator:get(world.subscription .. "/resourceGroups/tagged").tags)
  end)

  it("loses no member that is declared on its own when it is deployed again", function()
    local world <close> = fixture.start()
    local function program()
      fixture.group()
      local hub = fixture.network "hub"
      fixture.subnet("a", hub, { networkSecurityGroup = { id = fixture.nsg("web").id } })
      fixture.subnet("b", hub, { addressPrefix = "10.0.2.0/24" })
    end
    local subnet = world:id "Microsoft.Network/virtualNetworks/hub/subnets/"
    deployThroughStack(world, program)

    -- The second deployment stops between the parent and its children.
    world.emulator:inject { method = "PUT", path = "subnets/a", status = 400, code = "Stop" }
    local body =
      { location = "eastus", properties = { mode = "Incremental", template = azure.template(program) } }
    local _, err =
      world.client:put(world.subscription .. "/providers/Microsoft.Resources/deployments/again", body):wait()
    assert.matches("Stop", err.message)
    assert.equal(world:id(NSG), world.emulator:get(subnet .. "a").properties.networkSecurityGroup.id)
    assert.truthy(world.emulator:get(subnet .. "b"))
  end)

  it("keeps text that looks like an expression as text", function()
    local world <close> = fixture.start()
    local tags = { a = "[concat('x')]", b = "[[x]", c = "[x] y", d = "it's", ["[e]"] = "]" }
    deployThroughStack(world, function()
      fixture.group()
      fixture.nsg("web", { tags = tags })
      fixture.nsg("joined", {
        tags = {
          a = "['" .. fixture.storage("files", { allowSharedKeyAccess = true }).allowSharedKeyAccess .. "']",
        },
      })
    end)
    assert.same(tags, world.emulator:get(world:id(NSG)).tags)
    assert.equal(
      "['true']",
      world.emulator:get(world:id "Microsoft.Network/networkSecurityGroups/joined").tags.a
    )
  end)

  it("may have groups that depend on each other both ways, and gives outputs from any of them", function()
    local world <close> = fixture.start()
    local outputs = deployThroughStack(world, function()
      fixture.group()
      local other = azure.resources.ResourceGroup("other", { location = "westus" })
      local first = fixture.identity "first"
      local second =
        fixture.identity("second", { resourceGroupName = other.name, tags = { after = first.principalId } })
      fixture.nsg("web", { tags = { after = second.principalId, chain = second.tags.after } })
      return { first = first.principalId, both = { second.principalId, second.location }, count = 3 }
    end)
    assert.same(
      { after = outputs.both.value[1], chain = outputs.first.value },
      world.emulator:get(world:id(NSG)).tags
    )
    assert.same({ "westus", 3 }, { outputs.both.value[2], outputs.count.value })
  end)

  it("gets its secrets as secure parameters, which the state never holds, and plans clean", function()
    local world <close> = fixture.start()
    deployThroughStack(world, one(fixture.nsg, "web", { tags = { key = azure.secret "canary-value" } }))
    assert.equal("canary-value", world.emulator:get(world:id(NSG)).tags.key)
    assert.is_nil(world:files():find "canary")
    assert.same({}, ops(world:preview()))
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)

  it("runs at a group's scope, and may use the enclosing program's Outputs", function()
    local world <close> = fixture.start()
    local function inner(config)
      fixture.nsg("web", { resourceGroupName = config.group, tags = { principal = config.principal } })
    end
    local result = assert(world:up(function()
      local group, identity = fixture.group(), fixture.identity "app"
      local args = stackOf(
        azure.template(inner, { group = group.name, principal = identity.principalId }),
        { resourceGroupName = group.name }
      )
      args.location, args.actionOnUnmanage = nil, { resources = "delete" }
      azure.resources.DeploymentStackAtResourceGroup("platform", args)
      return { principal = identity.principalId }
    end))
    assert.matches(
      "/deploymentTemplate.json#$",
      world:request("PUT", "platform").body.properties.template["$schema"]
    )
    assert.equal(result.outputs.principal, world.emulator:get(world:id(NSG)).tags.principal)
    assert.same({}, ops(world:preview()))
    assert(world:destroy())
    assert.same({}, world.emulator:resources())
  end)

  it("runs at a management group's scope, reaching into the subscription too", function()
    local world <close> = fixture.start()
    local root = "/providers/Microsoft.Management/managementGroups/root"
    world.emulator:set(root, {})
    assert(world:up(function()
      azure.resources.DeploymentStackAtManagementGroup(
        "platform",
        stackOf(
          azure.template(function()
            azure.type "Microsoft.Authorization/policyDefinitions"(
              "audit",
              { name = "audit", scope = root, mode = "All" }
            )
            fixture.group()
            fixture.nsg "web"
          end),
          { managementGroupId = "root" }
        )
      )
    end))
    assert.truthy(world.emulator:get(root .. "/providers/Microsoft.Authorization/policyDefinitions/audit"))
    assert.truthy(world.emulator:get(world:id(NSG)))
  end)

  it("keeps Azure's report of a failure, which may quote a secret, out of a refresh and the state", function()
    local world <close> = fixture.start()
    world.emulator:inject { path = NSG, status = 400, code = "Refused", message = "No use for opensesame." }
    assert.is_nil(world:up(function()
      azure.resources.ResourceGroup(
        "other",
        { location = "eastus", tags = { word = azure.secret "opensesame" } }
      )
      azure.resources.DeploymentStackAtSubscription(
        "platform",
        stackOf(azure.template(one(fixture.nsg, "web")))
      )
    end, { target = "platform" }))

    local stack <close> = azure.stack { state = world.state, client = world.client }
    assert.not_matches("opensesame", tostring(assert(stack:refresh())))
    assert.matches('"provisioningstate": *"failed"', world:files():lower())
    assert.not_matches("opensesame", world:files())
  end)

  it("lists the resources that failed in its error", function()
    local world <close> = fixture.start()
    world.emulator:inject { path = NSG, status = 400, code = "NoRoom", message = "The region is full." }
    local _, err = world:up(function()
      azure.resources.DeploymentStackAtSubscription(
        "platform",
        stackOf(azure.template(one(fixture.nsg, "web")))
      )
    end)
    assert.matches(NSG, err.message, 1, true)
    assert.matches("The region is full", err.message)
    assert.equal(world:id(NSG), err.details.failedResources[1].id)
  end)
end)

describe("a template file", function()
  local function load(text)
    return (azure.template(shell.write(shell.scratch() .. "/file.json", text)))
  end

  it("may have a byte order mark, CRLF, comments, strings over several lines and trailing commas", function()
    local template =
      load '\xEF\xBB\xBF// title\r\n{ "resources": [ /* none, "yet" */ ],\r\n"a": "https://x/*y*/", "b": "[concat(1,\r\n2)]", "c": [",]", "\\"", ], }\r\n'
    assert.equal(
      '{"a":"https://x/*y*/","b":"[concat(1,\\n2)]","c":[",]","\\""],"resources":[]}',
      azure.json.encode(template)
    )
  end)

  it("may have single quotes, bare keys, loose numbers and escapes in keys", function()
    local template =
      load [[{resources: [], 'a': 'it\'s "é"', "k\u00e9\n": [.5, -01, 1e2, null, true], b: {}}]]
    assert.equal(
      [[{"a":"it's \"é\"","b":{},"ké\n":[0.5,-1,100,null,true],"resources":[]}]],
      azure.json.encode(template)
    )
  end)

  it("that is not JSON is refused with the line and the column, and is not quoted", function()
    for text, fault in pairs {
      ['{"é": 1\n "hunter2": 2}'] = "',' or '}' is expected (line 2, column 2)",
      ['{"é": [1,, 2]}'] = "a value is expected (line 1, column 10)",
      ['{"a" 1}'] = "':' is expected (line 1, column 6)",
      ['{"a": "hunter2\\q"}'] = "a string has an invalid escape, or is not UTF-8 (line 1, column 7)",
      ['{"a\\u0000": 1}'] = "a key holds a NUL byte (line 1, column 11)",
      ['{"a": "hunter2'] = "it ends too soon (line 1, column 15)",
      ["{} /* open"] = "more follows the value (line 1, column 4)",
      [("["):rep(100000)] = "it is nested too deeply (line 1, column 2049)",
    } do
      local _, err = pcall(load, text)
      assert.equal(fault, err:match "not JSON: (.*)")
    end
  end)

  it("of parameters gives the values that a request takes", function()
    assert.same(
      { size = { value = 3 } },
      load '{"contentVersion": "1.0.0.0", "parameters": {"size": {"value": 3}}}'
    )
  end)

  it("is refused with its cause", function()
    assert.error_matches(function()
      load '{\n/* a\nb */ "resources": oops}'
    end, "file.json: not JSON.*line 3")
    assert.error_matches(function()
      load "\xFF\xFE{\0}\0"
    end, "save it as UTF%-8")
    assert.error_matches(function()
      load "[]"
    end, "neither an ARM template nor a parameter file")
    assert.error_matches(function()
      azure.template "absent.json"
    end, "absent.json: No such file")
  end)
end)
