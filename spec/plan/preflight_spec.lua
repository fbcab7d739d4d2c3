-- Azure's own checks, asked before the first write.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local markdown = require "azure.render.markdown"
local newProject = require "spec.support.project"
local scenario = require "spec.support.scenario"

local AUTHORIZATION = "/providers/Microsoft.Authorization"
local ASSIGNMENT = "/subscriptions/%s" .. AUTHORIZATION .. "/policyAssignments/rules"
local WEB = fixture.one(fixture.nsg, "web")
local READER = { actions = { "*/read" } }
local CONTRIBUTOR = { actions = { "*" }, notActions = { "Microsoft.Authorization/*/Write" } }

local function sent(world, ending)
  local found = {}
  for _, request in ipairs(world.emulator:requests()) do
    found[#found + 1] = request.path:sub(-#ending) == ending and request or nil
  end
  return found
end

local function answer(world, path, status, body)
  world.emulator:inject { path = path, status = status, body = body, times = math.huge }
end

local function refuseTemplates(world, ...)
  local error =
    { code = "InvalidTemplateDeployment", message = "See inner errors for details.", details = { ... } }
  answer(world, "/validate", 400, { error = error })
end

local function permit(world, permission, scope)
  answer(world, (scope or "") .. AUTHORIZATION .. "/permissions", 200, { value = { permission } })
end

local function offerRoles(world)
  local function role(name, permission, kind)
    return { properties = { roleName = name, type = kind or "BuiltInRole", permissions = { permission } } }
  end
  answer(world, "/roleDefinitions", 200, {
    value = {
      role("Owner", { actions = { "*" } }),
      role("Contributor", CONTRIBUTOR),
      role("Network Contributor", { actions = { "Microsoft.Network/*", "Microsoft.Support/*" } }),
      role("Reader", READER),
      role("Ours", { actions = { "Microsoft.Network/networkSecurityGroups/write" } }, "CustomRole"),
    },
  })
end

local function denial(world, target, path)
  local conditions = {
    { expression = "type", path = "type", expressionValue = "Microsoft.Network/networkSecurityGroups" },
    { expression = path, path = path, expressionValue = "red", operator = "NotEquals", targetValue = "blue" },
  }
  local info = {
    policyAssignmentId = ASSIGNMENT:format(world.emulator.subscriptionId),
    policyAssignmentDisplayName = "House rules",
    policyDefinitionId = AUTHORIZATION .. "/policyDefinitions/colour",
    policyDefinitionDisplayName = "Only blue",
    evaluationDetails = { evaluatedExpressions = conditions },
  }
  return {
    code = "RequestDisallowedByPolicy",
    target = target,
    message = ("Resource '%s' was disallowed by policy. See error details for policy resource IDs."):format(
      target
    ),
    additionalInfo = { { type = "PolicyViolation", info = info } },
  }
end

-- The findings as "severity resource".
local function found(plan, err)
  local list = {}
  for index, finding in ipairs(assert(plan, tostring(err)).findings) do
    list[index] = finding.severity .. " " .. (finding.resource or "-")
  end
  return list
end

local function withGroup(...)
  local world = fixture.start(...)
  assert(world:up(function()
    fixture.group()
  end))
  return world
end

local function many(count, declare)
  return function()
    fixture.group()
    for index = 1, count do
      declare("item" .. index)
    end
  end
end

describe("the preflight", function()
  it("validates a group's writes at the group, in one request, and writes nothing", function()
    local world <close> = withGroup()
    assert.same({}, found(world:preview(many(3, fixture.nsg))))

    local requests = sent(world, "/validate")
    assert.equal(1, #requests)
    assert.equal(world:id "Microsoft.Resources/deployments/azlua-preflight/validate", requests[1].path)
    assert.equal(3, #requests[1].body.properties.template.resources)
    assert.equal(1, #sent(world, "/permissions"))
    assert.same({}, world:writes())
    assert.is_nil(world.emulator:get(world:id "Microsoft.Resources/deployments/azlua-preflight"))
  end)

  it("validates a new group together with its resources, at the subscription", function()
    local world <close> = fixture.start()
    assert.same({}, found(world:preview(WEB)))
    local requests = sent(world, "/validate")
    local nested, group = table.unpack(requests[1].body.properties.template.resources)
    assert.equal(1, #requests)
    assert.same(
      { "rg", "rg", "web" },
      { group.name, nested.resourceGroup, nested.properties.template.resources[1].name }
    )
  end)

  it("puts at most 800 resources into a request #slow", function()
    local world <close> = withGroup()
    assert.same({}, found(world:preview(many(801, fixture.nsg))))
    local sizes = {}
    for index, request in ipairs(sent(world, "/validate")) do
      sizes[index] = #request.body.properties.template.resources
    end
    table.sort(sizes)
    assert.same({ 1, 800 }, sizes)
  end)

  it("takes little of the write bucket, however many groups and names there are #slow", function()
    local function program(tag)
      return function()
        for index = 1, 100 do
          local name, tags = "group" .. index, { edition = tag }
          azure.resources.ResourceGroup(name, { resourceGroupName = name, location = "eastus" })
          fixture.nsg("web" .. index, { resourceGroupName = name, tags = tags })
          fixture.storage("files" .. tag .. index, { resourceGroupName = name })
        end
      end
    end
    local world <close> = fixture.start()
    assert(world:up(program "a"))
    assert.same({ "warning -" }, found(world:preview(program "b")))
    assert.equal(1, #sent(world, "/validate"))
    assert.equal(1, #sent(world, "/permissions"))
    assert.is_true(#sent(world, "/checkNameAvailability") < 10)
  end)

  it(
    "asks nothing for a plan with no change, when turned off, or for a preview that reads nothing",
    function()
      local world <close> = withGroup()
      local function asked(...)
        assert(world:preview(...))
        return #sent(world, "/validate") + #sent(world, "/permissions")
      end
      assert.equal(0, asked())
      assert.equal(0, asked(WEB, { preflight = false }))
      assert.equal(0, asked(WEB, { refresh = false }))
      assert.equal(2, asked(WEB))
      world.options.preflight = false
      assert.equal(0, asked(WEB))
    end
  )

  it("sends no secret, and keeps text from becoming an expression", function()
    local world <close> = fixture.start()
    local plan = world:preview(function()
      fixture.group()
      local tags =
        { key = azure.secret "hunter2-hunter2", copied = "is hunter2-hunter2", plain = "[concat('a')]" }
      azure.sql.Server("db", {
        resourceGroupName = "rg",
        administratorLogin = "admin1",
        administratorLoginPassword = "Tr0ub4dor&3-horse",
        tags = tags,
      })
    end)
    assert.same({}, found(plan))
    local text = azure.json.encode(world.emulator:requests())
    assert.not_matches("hunter2", text)
    assert.not_matches("Tr0ub4dor", text)
    assert.matches([["[[concat('a')]"]], text, 1, true)
  end)

  it("works through a client that may only read in one group", function()
    local world <close> = withGroup()
    world.options.client = world.client:restrict { scopes = { world:id() }, readOnly = true }
    refuseTemplates(world, denial(world, "web", "tags.colour"))
    assert.same({ "error web" }, found(world:preview(WEB)))
  end)

  for what, fault in pairs {
    ["is refused"] = { status = 403, code = "AuthorizationFailed" },
    ["fails"] = { status = 500 },
    ["gets no answer"] = { drop = true },
    ["is not understood"] = { status = 200, body = { value = azure.array {} } },
    ["is about the request"] = { status = 400, code = "DeploymentQuotaExceeded" },
  } do
    it("is one line and no obstacle where it " .. what, function()
      local world <close> = fixture.start()
      for _, path in ipairs { "/validate", "/permissions", "/checkNameAvailability" } do
        world.emulator:inject(fixture.with({ path = path, times = math.huge }, fault))
      end
      local result, err = world:up(fixture.one(fixture.storage, "files"))
      assert.same({ "warning -" }, found(result, err))
      assert.matches(
        "^the preflight could not check all bodies %b(), names %b(), rights %b()$",
        result.findings[1].message
      )
      assert.same({ "PUT rg", "PUT files" }, world:writes())
    end)
  end

  it("says in one line that it cannot ask about a resource whose id is not known yet", function()
    local world <close> = withGroup()
    local plan = assert(world:preview(fixture.one(function()
      fixture.storage("files", { name = scenario.late(fixture.identity "app", "files") })
    end)))
    assert.same({ "warning -" }, found(plan))
    assert.equal(
      "the preflight could not check all bodies (an id is not known yet), "
        .. "names (a name or its location is not known yet), rights (an id is not known yet)",
      plan.findings[1].message
    )
  end)

  it("says that it has not validated a deployment stack's template", function()
    local world <close> = withGroup()
    local plan = assert(world:preview(fixture.one(function()
      azure.resources.DeploymentStackAtResourceGroup("baseline", {
        resourceGroupName = "rg",
        actionOnUnmanage = { resources = "delete" },
        denySettings = { mode = "none" },
        template = azure.template(function() end),
      })
    end)))
    assert.same({ "warning -" }, found(plan))
    assert.equal("the preflight could not check all bodies (one holds a template)", plan.findings[1].message)
  end)

  it("can be interrupted while Azure is slow", function()
    local world <close> = fixture.start()
    world.emulator:inject { path = "/validate", delay = 30 }
    local _, err = world:up(WEB, {
      interrupt = function()
        return sent(world, "/permissions")[1] ~= nil
      end,
    })
    assert.equal("cancelled", err.kind)
    assert.same({}, world:writes())
  end)

  it("does not make a saved plan stale, and is asked again when that is applied", function()
    local world <close> = fixture.start()
    local file = world.state .. "/plan.json"
    world.emulator:inject { path = "/validate", status = 500 }
    assert(assert(world:preview(WEB)):save(file))
    world.emulator:inject {
      path = "/validate",
      status = 403,
      body = { error = denial(world, "web", "location") },
    }
    assert.equal("RequestDisallowedByPolicy", select(2, world:up(WEB, { plan = file })).code)
    assert.same({}, found(world:up(WEB, { plan = file })))
  end)
end)

describe("a policy's denial in the preflight", function()
  it("stands at its resource, explains itself, and stops up before the first write", function()
    local world <close> = fixture.start()
    refuseTemplates(world, denial(world, "web", "tags.colour"))
    local plan = assert(world:preview(WEB))
    local finding = plan.findings[1]
    assert.same({ "error web" }, found(plan))
    assert.same({ "azure", "House rules", "tags.colour" }, { finding.source, finding.policy, finding.field })
    assert.equal(fixture.step(plan, "web").where, finding.where)
    assert.matches('House rules.*policyAssignments/rules.*Only blue.*tags.colour is "red"', finding.message)
    assert.not_matches("error details", tostring(plan))
    assert.matches("%*%*error%*%* from Azure | `web`", markdown(plan))

    local result, err = world:up()
    assert.is_nil(result)
    assert.same({ "web", "RequestDisallowedByPolicy" }, { err.resource, err.code })
    assert.same({ "error web" }, found(err.plan))
    assert.same({}, world:writes())
  end)

  it("is told apart from a namesake of another type", function()
    local world <close> = fixture.start()
    refuseTemplates(world, denial(world, "web", "location"))
    assert.same(
      { "error guard" },
      found(world:preview(function()
        fixture.group()
        fixture.identity "web"
        fixture.nsg("guard", { name = "web" })
      end))
    )
  end)

  it("is no obstacle if it is about the deployment, which is never made", function()
    local world <close> = fixture.start()
    refuseTemplates(world, denial(world, "azlua-preflight", "location"))
    assert.same({ "warning -" }, found(world:up(WEB)))
  end)

  it("is a warning only where the field that it rests on is not known", function()
    local function program()
      fixture.group()
      fixture.nsg("web", { tags = { owner = fixture.identity("app").principalId, colour = "red" } })
    end
    for path, expected in pairs { ["tags[owner]"] = "warning web", ["tags[colour]"] = "error web" } do
      local world <close> = fixture.start()
      refuseTemplates(world, denial(world, "web", path))
      assert.same({ expected }, found(world:preview(program)))
    end
  end)

  it("is a warning where a tag may be inherited from a group that is yet to be made", function()
    local world <close> = fixture.start()
    refuseTemplates(world, denial(world, "web", "tags[colour]"))
    assert.same(
      { "warning web" },
      found(world:preview(function()
        fixture.group { tags = { colour = "blue" } }
        fixture.nsg "web"
      end))
    )
  end)

  it("is a warning if the plan exempts from that assignment, but not from another", function()
    for suffix, expected in pairs { [""] = "warning web", ["2"] = "error web" } do
      local world <close> = withGroup()
      refuseTemplates(world, denial(world, "web", "location"))
      local plan, err = world:preview(function()
        WEB()
        azure.authorization.PolicyExemption("waiver", {
          scope = world:id(),
          exemptionCategory = "Waiver",
          policyAssignmentId = ASSIGNMENT:format(world.emulator.subscriptionId) .. suffix,
        })
      end)
      assert.same({ expected }, found(plan, err))
    end
  end)
end)

describe("other refusals of a template", function()
  local QUOTA = { code = "QuotaExceeded", message = "The operation would exceed the approved quota." }

  it("stop up for a quota, unless the plan may free it", function()
    local world <close> = withGroup()
    assert(world:up(WEB))
    refuseTemplates(world, QUOTA)
    assert.same({ "warning other" }, found(world:preview(fixture.one(fixture.nsg, "other"))))
    local _, err = world:up(function()
      WEB()
      fixture.nsg "other"
    end)
    assert.same({ "other", "QuotaExceeded" }, { err.resource, err.code })
    assert.same({}, world:writes())
  end)

  it("only warn for anything else", function()
    local world <close> = fixture.start()
    local cause = { code = "SkuNotAvailable", target = "item2", message = "Not here." }
    refuseTemplates(
      world,
      { code = "PreflightValidationCheckFailed", message = "Failed.", details = { cause } }
    )
    local result = world:up(many(3, fixture.nsg))
    assert.same({ "warning item2" }, found(result))
    assert.equal("SkuNotAvailable: Not here.", result.findings[1].message)
  end)
end)

describe("a name that must be unique across Azure", function()
  local FILES = fixture.one(fixture.storage, "files")

  for _, strict in ipairs { false, true } do
    it(
      "stops up if it is taken" .. (strict and ", with one finding from the strict emulator" or ""),
      function()
        local world <close> = fixture.start(nil, { strict = strict })
        world.emulator:set(world.subscription .. "/resourceGroups/theirs", { location = "eastus" })
        world.emulator:set(
          world.subscription .. "/resourceGroups/theirs/providers/Microsoft.Storage/storageAccounts/files",
          { location = "eastus" }
        )
        local _, err = world:up(FILES)
        assert.same({ "error files" }, found(err.plan))
        assert.matches("taken", err.message)
        assert.same({}, world:writes())
      end
    )
  end

  it("is only a warning if the plan deletes what has it", function()
    local world <close> = fixture.start()
    assert(world:up(FILES))
    local plan, err = world:preview(function()
      fixture.group()
      azure.resources.ResourceGroup("next", { resourceGroupName = "next", location = "eastus" })
      fixture.storage("moved", { name = "files", resourceGroupName = "next" })
    end)
    assert.same({ "warning moved" }, found(plan, err))
  end)

  it("is not asked about for an update", function()
    local world <close> = fixture.start()
    assert(world:up(FILES))
    assert.same({}, found(world:preview(fixture.one(fixture.storage, "files", { tags = { a = "b" } }))))
    assert.same({}, sent(world, "/checkNameAvailability"))
  end)
end)

describe("the caller's rights", function()
  local function grant(world, principal)
    azure.authorization.RoleAssignment("grant", {
      scope = world:id(),
      principalId = principal,
      principalType = "Group",
      roleDefinitionId = azure.role "Contributor",
    })
  end
  local TEAM = "00000000-0000-0000-0000-000000000007"

  it("stop up if one is missing, with the action, the scope and the least role", function()
    local world <close> = withGroup()
    permit(world, READER)
    offerRoles(world)
    local _, err = world:up(WEB)
    assert.matches(
      "Microsoft.Network/networkSecurityGroups/write at the scope " .. world:id(),
      err.message,
      1,
      true
    )
    assert.matches("is 'Network Contributor'", err.message)
    assert.same({}, world:writes())
  end)

  it("are checked for deletes, with no template", function()
    local world <close> = fixture.start()
    assert(world:up(WEB))
    permit(world, { actions = { "*" }, notActions = { "*/delete" } })
    local _, err = world:destroy()
    assert.same({ "error rg", "error web" }, { table.unpack(found(err.plan)) })
    assert.matches("Microsoft.Resources/subscriptions/resourceGroups/delete", err.message, 1, true)
    assert.same({}, sent(world, "/validate"))
    assert.same({}, world:writes())
  end)

  it("may be on the resource alone", function()
    local world <close> = fixture.start()
    assert(world:up(WEB))
    permit(world, READER, world:id())
    assert.same({}, found(world:up(fixture.one(fixture.nsg, "web", { tags = { a = "b" } }))))
    assert.equal(2, #sent(world, "/permissions"))
  end)

  it("may come from a role that the plan grants, if the caller can grant it", function()
    for permission, expected in pairs {
      [{ actions = { "*/read", "Microsoft.Authorization/*" } }] = { "warning web" },
      [CONTRIBUTOR] = { "error grant" },
      [READER] = { "error web", "error grant" },
    } do
      local world <close> = withGroup()
      permit(world, permission)
      local plan, err = world:preview(function()
        WEB()
        grant(world, TEAM)
      end)
      assert.same(expected, found(plan, err))
    end
  end)
end)

describe("a refusal while applying", function()
  it("names the least role for a missing right", function()
    local world <close> = withGroup()
    offerRoles(world)
    world.emulator:inject {
      method = "PUT",
      status = 403,
      message = "The client 'a' does not have authorization to perform action "
        .. "'Microsoft.Storage/storageAccounts/write' over scope '/subscriptions/s' or the scope is invalid.",
    }
    local _, err = world:up(fixture.one(fixture.storage, "files"))
    assert.matches("over scope '/subscriptions/s'.*storageAccounts/write is 'Contributor'", err.message)
  end)

  it("names the assignment and the definition that only the message lists", function()
    local world <close> = withGroup()
    local list =
      [=[[{"policyAssignment":{"name":"House rules","id":"/a"},"policyDefinition":{"name":"Only blue","id":"/d"}}]]=]
    world.emulator:inject {
      method = "PUT",
      status = 403,
      code = "RequestDisallowedByPolicy",
      message = ("Resource 'web' was disallowed by policy. Policy identifiers: '%s'."):format(list),
    }
    local _, err = world:up(WEB)
    assert.matches(
      "by policy. Assignment 'House rules' (/a). Definition 'Only blue' (/d).",
      err.message,
      1,
      true
    )
  end)

  it("is explained by the command, which does not advise another attempt #slow", function()
    local project = newProject()
    local emulator <close> = project:connect()
    local body = { error = denial({ emulator = emulator }, "hub", "tags.team") }
    emulator:inject { path = "/validate", status = 400, body = body, times = math.huge }
    emulator:inject { method = "PUT", path = "/hub", status = 403, body = body }

    local stopped = project:run("up", "--yes")
    assert.matches("error: infra.lua:%d+: hub: .*2 to create", stopped.stdout)
    assert.matches("nothing was changed. %-%-no%-preflight", stopped.stderr)

    local said = project:refusal("up", "--yes", "--no-preflight")
    assert.matches("House rules.*Only blue.*tags.team.*What was done is saved", said)
    assert.not_matches("again", said)
    assert.not_matches("error details", said)
  end)
end)

describe("the strict emulator's policies", function()
  local function denying(field)
    local world = fixture.start(nil, { strict = true })
    local definition = world.subscription .. AUTHORIZATION .. "/policyDefinitions/rule"
    local condition =
      { allOf = { { field = "type", equals = "Microsoft.Sql/servers" }, { field = field, exists = false } } }
    for id, properties in pairs {
      [definition] = { mode = "All", policyRule = { ["if"] = condition, ["then"] = { effect = "deny" } } },
      [ASSIGNMENT:format(world.emulator.subscriptionId)] = { policyDefinitionId = definition },
    } do
      world.emulator:set(id, { id = id, type = azure.id(id).type, properties = properties })
    end
    return world
  end

  local function program()
    fixture.group()
    scenario.server { tags = { owner = fixture.identity("app").principalId } }
  end

  it("stop a first up, although the body has a secret and an unknown elsewhere", function()
    local world <close> = denying "tags['team']"
    local _, err = world:up(program)
    assert.same({ "error db" }, found(err.plan))
    assert.matches("team", err.findings[1].field)
    assert.same({}, world:writes())
  end)

  it("only warn of what an unknown then satisfies", function()
    local world <close> = denying "tags['owner']"
    assert.same({ "warning db" }, found(world:up(program)))
  end)
end)
