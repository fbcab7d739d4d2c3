local azure = require "azure"
local newProject = require "spec.support.project"

local SUBSCRIPTION = "/subscriptions/s"
local GROUP = SUBSCRIPTION .. "/resourceGroups/g"
local AUTHORIZATION = "/providers/Microsoft.Authorization/"
local MANAGEMENT_GROUP = "/providers/Microsoft.Management/managementGroups/"
local STORAGE = "Microsoft.Storage/storageAccounts"
local encode = azure.json.encode

local function define(name, condition, effect, details)
  local rule = { ["if"] = condition, ["then"] = { effect = "[parameters('effect')]", details = details } }
  local parameters = { effect = { type = "String", defaultValue = effect or "Deny" } }
  return { name = name, properties = { mode = "Indexed", parameters = parameters, policyRule = rule } }
end

local NEEDS_TEAM = define("needs-team", { field = "tags.team", exists = false })

local function assign(target, properties)
  properties = properties or {}
  properties.policyDefinitionId = AUTHORIZATION .. target
  return { id = SUBSCRIPTION .. AUTHORIZATION .. "policyAssignments/rules", properties = properties }
end

local function step(body, op)
  body = body or {}
  body.location = body.location or "eastus"
  local id = GROUP .. "/providers/" .. STORAGE .. "/files"
  return { op = op or "create", type = STORAGE, apiVersion = "2023-05-01", id = id, body = body }
end

local function loadFiles(files, options)
  local project = newProject()
  for name, text in pairs(files) do
    project:write("rules/" .. name, text)
  end
  return azure.policy.load(project.dir .. "/rules", options)
end

local function load(documents, options)
  return loadFiles({ ["all.json"] = encode(documents) }, options)
end

---Such as "error needs-team", or "untold needs-team".
local function summary(policy, given)
  local words = {}
  for index, verdict in ipairs(policy(given or step()) or {}) do
    local kind = verdict.error and "error" or verdict.warning:find "^cannot tell" and "untold" or "warning"
    words[index] = kind .. " " .. (verdict.policy or "")
  end
  return table.concat(words, ", ")
end

describe("azure.policy.load", function()
  it("reads a definition however it was saved", function()
    local text = encode(NEEDS_TEAM, { indent = 2 })
    local own = NEEDS_TEAM.properties
    local inTemplate = encode { resources = { NEEDS_TEAM } }
    for label, files in pairs {
      bom = { ["a.json"] = "\u{FEFF}" .. text:gsub("\n", "\r\n") },
      utf16 = { ["a.JSON"] = "\xFF\xFE" .. text:gsub(".", "%0\0") },
      latin1 = { ["a.json"] = text:gsub("^{", '{"note": "caf\xE9",') },
      comments = { ["deep/a.jsonc"] = "// ours\n" .. text:gsub("}$", ",}"), ["other.json"] = '{"x": 1}' },
      cli = { ["needs-team.json"] = encode { own } },
      powershell = {
        ["a.json"] = encode { Name = "needs-team", Parameter = own.parameters, PolicyRule = own.policyRule },
      },
      template = { ["a.json"] = inTemplate:gsub('"%[parameters', '"[[parameters') },
      split = {
        ["needs-team/azurepolicy.rules.json"] = encode(own.policyRule),
        ["needs-team/azurepolicy.parameters.json"] = encode(own.parameters),
      },
    } do
      assert.equal("error needs-team", summary(loadFiles(files)), label)
    end
  end)

  it("raises for files that it cannot use, and names them", function()
    local function problem(...)
      return select(2, pcall(loadFiles, ...))
    end

    assert.matches("a.json: .*line 2", problem { ["a.json"] = '{\n"name": }' })
    assert.matches("holds no policy", problem { ["a.json"] = "{}" })
    assert.matches(
      "no `policyRule`",
      problem { ["a.json"] = '{"mode": "All", "displayName": "x", "rule": {}}' }
    )
    assert.matches(
      "parameter 'efect'",
      problem({ ["a.json"] = encode(NEEDS_TEAM) }, { parameters = { efect = "Audit" } })
    )
    assert.matches("No such file", select(2, pcall(azure.policy.load, "no/such/folder")))
  end)

  it("refuses by deny, warns of other effects, and judges only what is written", function()
    assert.equal("warning needs-team", summary(load({ NEEDS_TEAM }, { parameters = { effect = "Audit" } })))
    assert.equal("", summary(load({ NEEDS_TEAM }, { parameters = { effect = "Disabled" } })))

    local policy = load { NEEDS_TEAM, define("keep", { field = "type", equals = STORAGE }, "DenyAction") }
    assert.equal("tags.team", policy(step())[1].field)
    assert.equal("", summary(policy, step({}, "same")))
    assert.equal("warning keep", summary(policy, step({}, "delete")))
    assert.equal("untold needs-team", summary(policy, step { tags = "[unknown]" }))
  end)

  it("follows an assignment's scope, exclusions, selectors, overrides and enforcement", function()
    local inWest = { { kind = "resourceLocation", ["in"] = { "westus" } } }
    for index, case in ipairs {
      { "error needs-team", {} },
      { "", { scope = GROUP .. "2" } },
      { "error needs-team", { scope = MANAGEMENT_GROUP .. "corp" } },
      { "", { notScopes = { GROUP:upper() } } },
      { "untold needs-team", { notScopes = { MANAGEMENT_GROUP .. "sandbox" } } },
      { "", { resourceSelectors = { { selectors = inWest } } } },
      { "warning needs-team", { enforcementMode = "DoNotEnforce" } },
      { "warning needs-team", { parameters = { effect = { value = "Audit" } } } },
      { "", { overrides = { { kind = "policyEffect", value = "disabled" } } } },
      {
        "error needs-team",
        { overrides = { { kind = "policyEffect", value = "disabled", selectors = inWest } } },
      },
    } do
      assert.equal(
        case[1],
        summary(load { NEEDS_TEAM, assign("policyDefinitions/needs-team", case[2]) }),
        index
      )
    end
    assert.equal("untold built-in", summary(load { NEEDS_TEAM, assign "policyDefinitions/built-in" }))
  end)

  it("knows a subscription's management groups once they are saved", function()
    local subscription =
      { id = SUBSCRIPTION, properties = { managementGroupAncestorsChain = { { name = "corp" } } } }
    local function with(properties)
      return summary(load { NEEDS_TEAM, subscription, assign("policyDefinitions/needs-team", properties) })
    end

    assert.equal("", with { scope = MANAGEMENT_GROUP .. "online" })
    assert.equal("", with { notScopes = { MANAGEMENT_GROUP .. "corp" } })
    assert.equal("error needs-team", with { notScopes = { MANAGEMENT_GROUP .. "sandbox" } })
  end)

  it("passes a set's parameters down, and exempts its members until the exemption expires", function()
    local function member(reference, effect)
      return {
        policyDefinitionId = AUTHORIZATION .. "policyDefinitions/needs-team",
        policyDefinitionReferenceId = reference,
        parameters = { effect = { value = effect } },
      }
    end
    local set = {
      name = "baseline",
      properties = {
        parameters = { level = { type = "String" } },
        policyDefinitions = { member("hard", "[parameters('level')]"), member("soft", "Audit") },
      },
    }
    local assignment =
      assign("policySetDefinitions/baseline", { parameters = { level = { value = "Deny" } } })
    local function exemptUntil(day)
      local properties =
        { policyAssignmentId = assignment.id, policyDefinitionReferenceIds = { "hard" }, expiresOn = day }
      local exemption = { id = GROUP .. AUTHORIZATION .. "policyExemptions/waiver", properties = properties }
      return summary(load { NEEDS_TEAM, set, assignment, exemption })
    end

    assert.equal("error needs-team, warning needs-team", exemptUntil "2020-01-01T00:00:00Z")
    assert.equal("warning needs-team", exemptUntil "2999-01-01T00:00:00Z")
  end)

  it("applies modify and append before deny", function()
    local function sets(name, value, conflictEffect)
      local operations = { { operation = "addOrReplace", field = "tags['team']", value = value } }
      return define(
        name,
        { field = "type", equals = STORAGE },
        "Modify",
        { operations = operations, conflictEffect = conflictEffect }
      )
    end
    local rules = STORAGE .. "/networkAcls.ipRules"
    local appends = define("appends", { field = "name", like = "*" }, "Append", {
      { field = rules .. "[*]", value = { value = "192.0.2.1" } },
      { field = STORAGE .. "/minimumTlsVersion", value = "TLS1_2" },
    })
    local needsRule = define("needs-rule", { count = { field = rules .. "[*]" }, equals = 0 })

    assert.equal("warning a", summary(load { NEEDS_TEAM, sets("a", "x") }))
    assert.equal("warning a, warning b, error a, error b", summary(load { sets("a", "x"), sets("b", "y") }))
    assert.equal(
      "warning a, warning b, error needs-team",
      summary(load { NEEDS_TEAM, sets("a", "x", "audit"), sets("b", "y", "audit") })
    )
    assert.equal("warning appends", summary(load { needsRule, appends }))
    assert.equal(
      "warning appends, error appends",
      summary(load { appends }, step { properties = { minimumTlsVersion = "TLS1_0" } })
    )
  end)

  it("takes a definition once if several files have it, and twice if they differ", function()
    local function copy(condition, description)
      local definition = define("twin", condition)
      definition.id, definition.properties.description =
        AUTHORIZATION .. "policyDefinitions/twin", description
      return definition
    end
    local first = copy({ field = "tags.team", exists = false }, "ours")
    assert.equal(
      "error twin",
      summary(load { first, copy({ field = "tags.team", exists = false }, "theirs") })
    )
    assert.equal(
      "error twin, error twin",
      summary(load { first, copy { field = "tags.owner", exists = false } })
    )
  end)

  it("judges each resource of one type by its own values, in any order", function()
    local definitions = {
      define("listed", {
        count = {
          value = { "a", "b" },
          name = "team",
          where = { field = "tags.team", equals = "[current('team')]" },
        },
        equals = 0,
      }),
      define("joined", { value = "[concat(field('type'), field('tags.team'))]", like = "*b" }),
      define("grouped", { value = "[resourceGroup().name]", equals = "other" }),
      define("members", {
        count = { field = "zones[*]", where = { value = "[current()]", equals = "2" } },
        greater = 0,
      }),
    }
    local moved = step { tags = { team = "a" } }
    moved.id = moved.id:gsub("/g/", "/other/")
    local cases = {
      { step { tags = { team = "a" }, zones = { "1" } }, "" },
      { step { tags = { team = "b" }, zones = { "1", "2" } }, "error joined, error members" },
      { step { tags = { team = "c" } }, "error listed" },
      { moved, "error grouped" },
    }
    for first = 1, #cases do
      local policy = load(definitions)
      for offset = 0, #cases do
        local case = cases[(first + offset) % #cases + 1]
        assert.equal(case[2], summary(policy, case[1]))
      end
    end
  end)

  it("stops a run before its first write, and sees the tags of a group in the plan", function()
    local inherit = define("inherit", { field = "tags.team", exists = false }, "Modify", {
      operations = { { operation = "add", field = "tags.team", value = "[resourceGroup().tags.team]" } },
    })
    local policy = load { inherit, define("known-team", { field = "tags.team", notIn = { "shop" } }) }
    local emulator <close> = assert(azure.emulator.start { lro = false })
    local function up(team)
      local stack <close> = azure.stack {
        emulator = emulator,
        state = false,
        location = "eastus",
        policies = { policy },
        program = function()
          local group = azure.resources.ResourceGroup("g", { tags = { team = team } })
          azure.network.NetworkSecurityGroup("guard", { resourceGroupName = group.name })
        end,
      }
      return stack:up()
    end

    local _, err = up "nobody"
    assert.equal("policy", err.kind)
    assert.matches("known%-team", err.message)
    assert.same({}, emulator:resources())

    local finding = assert(up "shop").findings[1]
    assert.same({ "guard", "warning", "inherit" }, { finding.resource, finding.severity, finding.policy })
  end)
end)
