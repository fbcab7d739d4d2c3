local azure = require "azure"
local fixture = require "spec.support.fixture"
local import = require "azure.import"

local ops, with = fixture.ops, fixture.with

local POLICIES = "/providers/Microsoft.Authorization/roleManagementPolicies"
local ACTIVATION, APPROVAL = "Expiration_EndUser_Assignment", "Approval_EndUser_Assignment"

local function policyAt(world, scope, role)
  local query = { ["$filter"] = ("roleDefinitionId eq '%s'"):format(role or azure.role "Owner") }
  local policy =
    assert(world.client:listAll(scope .. POLICIES, { apiVersion = "2020-10-01", query = query }):wait())[1]
  local rules = {}
  for _, rule in ipairs(policy.properties.rules) do
    rules[rule.id] = rule
  end
  return rules, policy.id
end

local function tamper(world, name, fields)
  local rules, id = policyAt(world, world.subscription)
  local body = { properties = { rules = { with(rules[name], fields) } } }
  assert(world.client:patch(id, body, { apiVersion = "2020-10-01" }):wait())
end

local function program(world, rules)
  return function()
    azure.authorization.RoleSettings(
      "owner",
      { scope = world.subscription, roleDefinitionId = azure.role "Owner", rules = rules }
    )
  end
end

describe("authorization.RoleSettings", function()
  it("changes only what it declares, undoes drift, and sets back what leaves the program", function()
    local world <close> = fixture.start(nil, { strict = true, lro = false })
    local first = policyAt(world, world.subscription)
    local rules = {
      [ACTIVATION] = { maximumDuration = "PT1H" },
      [APPROVAL] = { setting = { isApprovalRequired = true } },
      Enablement_Admin_Assignment = { enabledRules = {} },
    }
    local step = fixture.step(assert(world:preview(program(world, rules))), "owner")
    assert.same({
      "rules." .. APPROVAL .. ".setting.isApprovalRequired",
      "rules.Enablement_Admin_Assignment.enabledRules",
      "rules." .. ACTIVATION .. ".maximumDuration",
    }, fixture.paths(step))
    assert(world:up())
    assert.same({}, ops(world:preview()))
    local live = policyAt(world, world.subscription)
    assert.same({ "PT1H", true, "SingleStage", 0 }, {
      live[ACTIVATION].maximumDuration,
      live[APPROVAL].setting.isApprovalRequired,
      live[APPROVAL].setting.approvalMode,
      #live.Enablement_Admin_Assignment.enabledRules,
    })

    tamper(world, ACTIVATION, { isExpirationRequired = false })
    assert.same({}, ops(world:preview()))
    tamper(world, ACTIVATION, { maximumDuration = "PT24H" })
    assert.is_true(fixture.step(assert(world:preview()), "owner").changes[1].drift)

    rules[APPROVAL], rules.Notification_Admin_Admin_Assignment =
      nil, { notificationRecipients = { "a@example.com" } }
    assert(world:up())
    live = policyAt(world, world.subscription)
    assert.same({ "PT1H", first[APPROVAL] }, { live[ACTIVATION].maximumDuration, live[APPROVAL] })

    assert(world:destroy())
    first[ACTIVATION].isExpirationRequired = false
    assert.same(first, (policyAt(world, world.subscription)))
  end)

  it("sets back what a run that was cut short has written", function()
    local world <close> = fixture.start(nil, { strict = true, lro = false })
    local first = policyAt(world, world.subscription)
    local rules = { [ACTIVATION] = { maximumDuration = "PT1H" } }
    local more = with({ [APPROVAL] = { setting = { isApprovalRequired = true } } }, rules)
    for _, reruns in ipairs { false, true } do
      world:cutShortAfter("PATCH", POLICIES, program(world, rules))
      assert.equal("PT1H", policyAt(world, world.subscription)[ACTIVATION].maximumDuration)
      assert(not reruns or world:up())
      assert(world:destroy())
      assert.same(first, (policyAt(world, world.subscription)))
    end

    assert(world:up(program(world, rules)))
    world:cutShortAfter("PATCH", POLICIES, program(world, more))
    local step = fixture.step(assert(world:up(program(world, rules))), "owner")
    assert.same({ "rules." .. APPROVAL .. ".setting.isApprovalRequired" }, fixture.paths(step))
    assert.same(first[APPROVAL], policyAt(world, world.subscription)[APPROVAL])
  end)

  it("takes a role and a scope that the same run makes", function()
    local world <close> = fixture.start(nil, { strict = true, lro = false })
    local made = assert(world:up(function()
      local role = azure.authorization.RoleDefinition("role", {
        scope = world.subscription,
        roleName = "Mine",
        permissions = { { actions = { "*/read" } } },
        assignableScopes = { world.subscription },
      })
      for name, scope in pairs { group = fixture.group().id, subscription = world.subscription } do
        local rules = { [ACTIVATION] = { maximumDuration = "PT2H" } }
        azure.authorization.RoleSettings(name, { scope = scope, roleDefinitionId = role.id, rules = rules })
      end
      return { role = role.id }
    end)).outputs
    for _, scope in ipairs { world:id(), world.subscription } do
      assert.equal("PT2H", policyAt(world, scope, made.role)[ACTIVATION].maximumDuration)
    end
    assert.same({}, ops(world:preview()))
    assert(world:destroy())
  end)

  it("names a rule or a field that is misspelt", function()
    local world <close> = fixture.start()
    for meant, rules in pairs {
      [ACTIVATION] = { Expiration_Enduser_Assigment = {} },
      maximumDuration = { [ACTIVATION] = { maximumDuraton = "PT1H" } },
      isApprovalRequired = { [APPROVAL] = { setting = { isApprovalRequird = true } } },
    } do
      assert.matches(
        "did you mean '" .. meant,
        tostring(select(2, world:preview(program(world, rules)))),
        1,
        true
      )
    end
  end)

  it("is imported by its id", function()
    local world <close> = fixture.start()
    tamper(world, ACTIVATION, { maximumDuration = "PT3H" })
    local id = world.subscription
      .. "/providers/Microsoft.Authorization/roleSettings/"
      .. azure.role("Owner"):match "[^/]*$"
    local text = assert(import(world.client, id)).program
    assert.matches('maximumDuration = "PT3H"', text, 1, true)
    assert(world:up(assert(load(text))))
    assert.same({}, world:writes())
  end)
end)
