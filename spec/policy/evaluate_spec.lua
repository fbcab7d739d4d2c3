local azure = require "azure"

local evaluate = azure.policy.evaluate
local GROUP = "/subscriptions/s/resourceGroups/app-rg"
local NSG = "Microsoft.Network/networkSecurityGroups"
local RULES = NSG .. "/securityRules[*]"
local STORAGE = "Microsoft.Storage/storageAccounts"

local function define(condition, effect, more)
  local properties = more or {}
  properties.mode = properties.mode or "All"
  properties.policyRule = { ["if"] = condition, ["then"] = { effect = effect or "audit" } }
  return { properties = properties }
end

local function guard()
  local function rule(name, priority, ports)
    return {
      name = name,
      properties = { priority = priority, access = "Allow", destinationPortRanges = ports },
    }
  end
  return {
    id = GROUP .. "/providers/" .. NSG .. "/Web-01",
    location = "East US 2",
    tags = { Env = "prod", ["a.b/c"] = "dotted", ["it's"] = "quoted" },
    properties = {
      flushConnection = true,
      securityRules = { rule("a", 100, { "22", "80" }), rule("b", 200) },
    },
  }
end

---True, false, "fails" or "untold".
local function outcome(condition, resource, options)
  local effect, err = evaluate(define(condition), resource or guard(), options)
  if effect == nil then
    assert.equal("Undetermined", err.code, err.message)
    return "untold"
  end
  return effect == "deny" and "fails" or effect == "audit"
end

local function check(cases, resource, options)
  for index, case in ipairs(cases) do
    local label = ("case %d: %s"):format(index, azure.json.encode(case[2]))
    assert.equal(case[1], outcome(case[2], resource, options), label)
  end
end

local function refusal(definition, options)
  local effect, err = evaluate(definition, guard(), options)
  assert.is_nil(effect)
  return err.kind .. ": " .. err.message
end

describe("azure.policy.evaluate", function()
  it("compares text without regard to case, but in match", function()
    check {
      { true, { field = "name", equals = "WEB-01" } },
      { true, { field = "name", like = "w*1" } },
      { false, { field = "name", like = "web-0?" } },
      { false, { field = "name", like = "web-01*1" } },
      { true, { field = "name", notLike = "*-02" } },
      { true, { field = "name", match = "???.##" } },
      { false, { field = "name", match = "web-##" } },
      { false, { field = "name", match = "Web-#" } },
      { true, { field = "name", matchInsensitively = "web-##" } },
      { true, { field = "name", notMatchInsensitively = "web-??" } },
      { true, { field = "name", contains = "EB-" } },
      { true, { field = "name", notIn = azure.array() } },
      { true, { field = "tags", containsKey = "ENV" } },
      { true, { value = "MÜNCHEN", ["in"] = { "x", "münchen" } } },
      { true, { FIELD = "Location", Equals = "eastus2" } },
      { true, { field = "location", ["in"] = { "east us 2" } } },
    }
  end)

  it("takes a number or a boolean to equal its text, and orders only what has one type", function()
    check {
      { true, { field = NSG .. "/flushConnection", equals = "true" } },
      { true, { value = 443, ["in"] = { "443" } } },
      { true, { value = 2, greater = 1.5 } },
      { true, { value = "a", less = "B" } },
      { true, { value = "TLS1_2", greaterOrEquals = "tls1_2" } },
      { true, { value = "2024-01-01T03:00:00+05:00", less = "2024-01-01T00:00:00Z" } },
      { "fails", { value = "10", greater = 9 } },
    }
  end)

  it("finds that an absent field equals, is like and exceeds nothing", function()
    check {
      { false, { field = "kind", equals = "" } },
      { true, { field = "kind", notEquals = "x" } },
      { false, { field = "kind", like = "*" } },
      { true, { field = "kind", notIn = { "x" } } },
      { false, { field = "kind", less = 1 } },
      { true, { field = "kind", exists = "False" } },
      { true, { value = "[field('kind')]", equals = "" } },
      { true, { field = STORAGE .. "/minimumTlsVersion", exists = false } },
    }
  end)

  it("reads tags in each spelling, and names from the id", function()
    check {
      { true, { field = "tags.env", equals = "prod" } },
      { true, { field = "tags[a.b/c]", equals = "dotted" } },
      { true, { field = "tags['it''s']", equals = "quoted" } },
      { true, { field = "[concat('tags[', 'Env', ']')]", exists = true } },
    }
    check({
      { true, { field = "fullName", equals = "srv/db" } },
      { true, { field = "name", equals = "db" } },
      { true, { field = "type", equals = "Microsoft.Sql/servers/databases" } },
    }, { id = GROUP .. "/providers/Microsoft.Sql/servers/srv/databases/db" })
  end)

  it("wants a condition with [*] to hold for every member, and so for none", function()
    check {
      { true, { field = RULES .. ".access", equals = "Allow" } },
      { false, { field = RULES .. ".priority", equals = 100 } },
      { false, { field = RULES .. ".priority", notEquals = 100 } },
      { false, { field = RULES .. ".description", exists = true } },
      { true, { field = NSG .. "/defaultSecurityRules[*].access", equals = "anything" } },
      { true, { value = "[field('" .. RULES .. ".destinationPortRanges[*]')]", equals = { "22", "80" } } },
      { true, { value = "[length(field('" .. RULES .. ".description'))]", equals = 0 } },
    }
  end)

  it("counts fields and values, within one another", function()
    local ports = RULES .. ".destinationPortRanges[*]"
    local function count(field, where)
      return { field = field, where = where }
    end
    local hasPort = { count = count(ports, { field = ports, equals = "[current('port')]" }), greater = 0 }
    check {
      { true, { count = count(RULES), equals = 2 } },
      { true, { count = count(ports), equals = 2 } },
      { true, { count = count(NSG .. "/defaultSecurityRules[*]"), equals = 0 } },
      { true, { count = count(RULES, { field = RULES .. ".priority", greater = 150 }), equals = 1 } },
      { true, { count = count(RULES, { count = count(ports), equals = 0 }), equals = 1 } },
      { true, { count = count(RULES, { value = "[current().name]", equals = "b" }), equals = 1 } },
      {
        true,
        { count = count(RULES, { value = "[current('" .. RULES .. ".priority')]", less = 150 }), equals = 1 },
      },
      {
        true,
        { count = count(RULES, { value = "[field('" .. RULES .. ".name')]", equals = { "a" } }), equals = 1 },
      },
      { true, { count = { value = { "22", "80", "3389" }, name = "port", where = hasPort }, equals = 2 } },
      { "fails", { count = { value = "[range(0, 101)]" }, greater = 0 } },
    }
  end)

  it("has the functions of policies", function()
    check({
      { true, { value = "[ipRangeContains('10.0.0.0/8', '10.1.0.1-10.2.0.0')]", equals = true } },
      { true, { value = "[ipRangeContains('2001:db8::/110', '2001:db8::4:0')]", equals = false } },
      { "fails", { value = "[ipRangeContains('10.0.0.0/8', '::1')]", equals = true } },
      { true, { value = "[addDays('2024-03-01T00:00:00Z', -1)]", match = "2024-02-29T00:00:00.0000000Z" } },
      { true, { value = "[addDays(utcNow(), 1)]", greater = "[utcNow()]" } },
      { true, { value = "[requestContext().apiVersion]", equals = "2023-09-01" } },
      { true, { value = "[resourceGroup().name]", like = "*-rg" } },
      { true, { value = "[resourceGroup().tags['cost']]", equals = "7" } },
      { true, { value = "[resourceGroup().tags['absent']]", equals = "" } },
      { true, { value = "[subscription().subscriptionId]", equals = "s" } },
      { true, { value = "[[text]", match = "[[te.t]" } },
    }, guard(), { apiVersion = "2023-09-01", resourceGroup = { tags = { cost = "7" } } })
  end)

  it("takes a rule that fails for deny, unless it is for another type", function()
    local short = { value = "[substring(field('name'), 0, 30)]", equals = "x" }

    local effect, err = evaluate(define(short), guard())

    assert.equal("deny", effect)
    assert.matches("substring", err.message)
    assert.is_false(outcome { allOf = { short, { field = "type", equals = STORAGE } } })
  end)

  it("never passes what cannot be told, unless the rest decides", function()
    local resource = guard()
    resource.kind, resource.tags.key = "[unknown]", azure.secret "hidden"
    resource.properties.securityRules[2].properties.priority = "[unknown]"
    local untold, low = { field = "kind", equals = "x" }, { field = RULES .. ".priority", less = 150 }
    check({
      { "untold", untold },
      { "untold", { ["not"] = untold } },
      { "untold", { value = "[toLower(field('kind'))]", equals = "x" } },
      { false, { allOf = { untold, { field = "name", equals = "x" } } } },
      { true, { anyOf = { untold, { field = "name", like = "*" } } } },
      { true, { count = { field = RULES, where = low }, greater = 0 } },
      { "untold", { count = { field = RULES, where = low }, equals = 1 } },
      { true, { field = "tags.key", exists = true } },
      { "untold", { field = "tags.key", equals = "hidden" } },
      { "untold", { field = NSG .. "/noSuchProperty", exists = false } },
      { "untold", { field = "Microsoft.Network/oldAlias", exists = false } },
      { "untold", { value = "[resourceGroup().location]", equals = "x" } },
      { "untold", { value = "[requestContext().apiVersion]", equals = "x" } },
      { "untold", { field = "name", equals = "[parameters('none')]" } },
    }, resource)
    assert.matches("related resource", refusal(define({ field = "name", like = "*" }, "AuditIfNotExists")))
  end)

  it("finds an alias in a table before the catalog, and at the request's API version", function()
    local machine = { type = "Microsoft.Compute/virtualMachines", properties = { old = "A", new = "B" } }
    local alias = "Microsoft.Compute/virtualMachines/sku.name"
    local paths = { { path = "properties.old", apiVersions = { "2020-06-01" } } }
    local entry = { name = alias, defaultPath = "properties.new", paths = paths }
    local providers = {
      {
        namespace = "Microsoft.Compute",
        resourceTypes = { { resourceType = "virtualMachines", aliases = { entry } } },
      },
    }

    assert.equal("untold", outcome({ field = alias, equals = "B" }, machine))
    assert.is_true(outcome({ field = alias, equals = "B" }, machine, { aliases = providers }))
    assert.is_true(
      outcome({ field = alias, equals = "A" }, machine, { aliases = providers, apiVersion = "2020-06-01" })
    )
    assert.is_true(
      outcome({ field = alias, equals = "A" }, machine, { aliases = { [alias] = "properties.old" } })
    )
  end)

  it("cannot tell an alias of a property that requests no longer set", function()
    local databases = "Microsoft.Sql/servers/databases"
    local condition = { field = databases .. "/requestedServiceObjectiveName", notEquals = "S0" }
    assert.equal("untold", outcome(condition, { type = databases, sku = { name = "S0" } }))

    local old = { type = databases, properties = { requestedServiceObjectiveName = "S0" } }
    assert.is_false(outcome(condition, old, { apiVersion = "2014-04-01" }))
    assert.is_true(outcome({ field = databases .. "/status", exists = false }, old))
  end)

  it("finds in the catalog an alias that names a variant", function()
    local outputs = "Microsoft.StreamAnalytics/streamingjobs/outputs"
    local resource = { type = outputs, properties = { datasource = { properties = { accountName = "x" } } } }

    assert.is_true(
      outcome(
        { field = outputs .. "/datasource.Microsoft-Storage-Table.accountName", equals = "x" },
        resource
      )
    )
  end)

  it("leaves groups and what has no tags or location to the mode All", function()
    local function effectOn(mode, id)
      return evaluate(define({ field = "name", like = "*" }, "deny", { mode = mode }), { id = id })
    end
    local network = GROUP .. "/providers/Microsoft.Network/virtualNetworks/n"

    assert.equal("deny", effectOn("Indexed", network))
    assert.is_false(effectOn("Indexed", network .. "/subnets/s"))
    assert.is_false(effectOn("Indexed", GROUP))
    assert.equal("deny", effectOn("All", GROUP))
    assert.is_nil(effectOn("Microsoft.KeyVault.Data", network))
  end)

  it("takes parameters, their defaults and no value that they do not allow", function()
    local effect = { type = "String", defaultValue = "Audit", allowedValues = { "Audit", "Deny" } }
    local definition = define(
      { field = "name", like = "*" },
      "[parameters('Effect')]",
      { parameters = { effect = effect } }
    )

    assert.equal("audit", evaluate(definition, guard()))
    assert.equal(
      "deny",
      evaluate(azure.json.encode(definition), guard(), { parameters = { effect = "Deny" } })
    )
    assert.matches("allowedValues", refusal(definition, { parameters = { effect = "Modify" } }))
  end)

  it("takes a resource that a constructor has made", function()
    local account = azure.storage.StorageAccount("files", {
      resourceGroupName = "g",
      location = "eastus",
      kind = "StorageV2",
      sku = { name = "Standard_LRS" },
      minimumTlsVersion = "TLS1_2",
    })

    assert.is_true(outcome({ field = STORAGE .. "/minimumTlsVersion", equals = "TLS1_2" }, account))
  end)

  it("refuses a rule that Azure would not save", function()
    for expected, condition in pairs {
      ["no `equal`"] = { field = "name", equal = "x" },
      ["needs an operator"] = { field = "name" },
      ["'locaton' is neither"] = { field = "locaton", equals = "x" },
      ["takes an array"] = { field = "name", ["in"] = "x" },
      ["stand alone"] = { allOf = {}, field = "name" },
      ["needs %[%*%]"] = { count = { field = NSG .. "/securityRules" }, equals = 0 },
      ["'reference' cannot be used"] = { value = "[reference('x')]", equals = 1 },
      ["only be used in the `where`"] = { value = "[current()]", equals = 1 },
      ["expected ','"] = { value = "[concat('a']", equals = 1 },
    } do
      assert.matches("^validation: .*" .. expected, refusal(define(condition)))
    end
    assert.matches("no effect 'forbid'", refusal(define({ field = "name", like = "*" }, "forbid")))
    assert.error_matches(function()
      evaluate(define {}, guard(), { parameter = {} })
    end, "did you mean 'parameters'")
  end)

  it("takes a rule at each of Azure's limits, and refuses one past it", function()
    local function many(count, condition)
      local parts = {}
      for index = 1, count do
        parts[index] = condition
      end
      return { anyOf = parts }
    end
    local function value(expression)
      return { value = "[" .. expression .. "]", equals = "?" }
    end
    for limit, make in pairs {
      [4096] = function(n)
        return many(n, { field = "name", equals = "?" })
      end,
      [2048] = function(n)
        return many(n, value "string(1)")
      end,
      [128] = function(n)
        return value("concat('a'" .. (",'a'"):rep(n - 1) .. ")")
      end,
      [64] = function(n)
        return value(("string("):rep(n) .. "1" .. (")"):rep(n))
      end,
      [81920] = function(n)
        return value("string('" .. ("a"):rep(n - 12) .. "')")
      end,
      [5] = function(n)
        return many(n, { count = { field = RULES }, equals = 9 })
      end,
      [10] = function(n)
        return many(n, { count = { value = { 1 } }, equals = 9 })
      end,
      [100] = function(n)
        return { count = { value = many(n, 1).anyOf }, equals = 0 }
      end,
    } do
      assert.is_false(outcome(make(limit)))
      assert.matches("^limit: .*" .. limit, refusal(define(make(limit + 1))))
    end
    assert.equal("fails", outcome(value "length(padLeft('a', 131073))"))
  end)
end)
