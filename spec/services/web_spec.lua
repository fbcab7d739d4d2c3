local azure = require "azure"
local fixture = require "spec.support.fixture"
local services = require "spec.services.support"
local shell = require "spec.support.shell"

local function program(siteConfig, planOptions)
  return function()
    fixture.group()
    local plan = services.inGroup("Web/serverfarms", "plan", { sku = { name = "S1" } }, planOptions)
    if siteConfig then
      return {
        id = services.inGroup("Web/sites", "site", { serverFarmId = plan.id, siteConfig = siteConfig }).id,
      }
    end
  end
end

local CONFIG = {
  minTlsVersion = "1.2",
  ipSecurityRestrictions = {
    { name = "office", ipAddress = "192.0.2.0/24", action = "Allow", priority = 100 },
  },
  appSettings = { { name = "MODE", value = "live" } },
  connectionStrings = { { name = "main", type = "Custom", connectionString = "Server=first-canary" } },
}

describe("a web app", function()
  local world, site
  before_each(function()
    world = services.strict()
    site = world:id "Microsoft.Web/sites/site"
    assert(world:up(program(CONFIG, { protect = true })))
  end)
  after_each(function()
    world.emulator:close()
  end)

  local function put(name, properties)
    assert(world.client:put(site .. "/config/" .. name, { properties = properties }):wait())
  end

  it("is deleted without its plan, though it was the last one", function()
    assert(world:up(program(nil, { protect = true })))
    assert.is_nil(world.emulator:get(site))
    assert.truthy(world.emulator:get(world:id "Microsoft.Web/serverfarms/plan"))
  end)

  it("shows drift in its configuration, which its own GET leaves out, and mends it", function()
    assert.same({}, fixture.ops(world:preview()))
    put("web", { minTlsVersion = "1.0", ipSecurityRestrictions = azure.array {} })

    assert.same({
      "properties.siteConfig.ipSecurityRestrictions[Allow all]",
      "properties.siteConfig.ipSecurityRestrictions[office]",
      "properties.siteConfig.minTlsVersion",
    }, fixture.paths(fixture.step(assert(world:preview()), "site")))
    assert.same({}, assert(world:up()).warnings)
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("shows no change for the rule with which Azure ends its list, when it is imported", function()
    assert(world:stack():forget "site")
    local plan = assert(world:preview(function()
      program(nil, { protect = true })()
      local args = { serverFarmId = world:id "Microsoft.Web/serverfarms/plan", siteConfig = CONFIG }
      services.inGroup("Web/sites", "site", args, { import = true })
    end))
    assert.same({}, fixture.paths(fixture.step(plan, "site")))
  end)

  it("shows others' rules but not Azure's own, if its baseline has none, as release 0.1 left it", function()
    local state = azure.json.decode(shell.read(world:path "state.json"))
    for _, record in ipairs(state.resources) do
      record.baseline.properties.siteConfig = nil
    end
    shell.write(world:path "state.json", azure.json.encode(state))
    assert.same({}, fixture.ops(world:preview()))

    local theirs = { name = "theirs", ipAddress = "198.51.100.0/24", action = "Allow", priority = 200 }
    put("web", { ipSecurityRestrictions = { CONFIG.ipSecurityRestrictions[1], theirs } })
    assert.same(
      { "properties.siteConfig.ipSecurityRestrictions[theirs]" },
      fixture.paths(fixture.step(assert(world:preview()), "site"))
    )
  end)

  it("shows drift in its settings and connection strings, and none of Azure's values", function()
    put("appsettings", { MODE = "second-canary", ADDED = "third-canary" })
    put("connectionstrings", { main = { type = "Custom", value = "Server=fourth-canary" } })

    local plan = assert(world:preview())
    assert.same({
      "properties.siteConfig.appSettings[ADDED]",
      "properties.siteConfig.appSettings[MODE].value",
      "properties.siteConfig.connectionStrings[main].connectionString",
    }, fixture.paths(fixture.step(plan, "site")))
    assert(world:stack():refresh())
    assert.is_nil((tostring(plan) .. world:files()):find "canary")

    assert(world:up())
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("says what cannot be checked by someone who may only read", function()
    world.emulator:inject { method = "POST", status = 403, code = "AuthorizationFailed", times = math.huge }

    local plan = assert(world:preview())
    assert.same({}, fixture.ops(plan))
    assert.matches("properties.siteConfig.appSettings cannot be checked", services.warnings(plan), 1, true)
  end)

  it("says which declared value Azure shows nowhere", function()
    local shown = azure.json.encode { properties = { minTlsVersion = "1.2" } }
    world.emulator:inject {
      method = "GET",
      path = "/config/web",
      status = 200,
      body = shown,
      times = math.huge,
    }
    assert(world:up(program({ minTlsVersion = "1.2", websiteTimeZone = "UTC" }, { protect = true })))

    local plan = assert(world:preview())
    assert.same({}, fixture.ops(plan))
    assert.matches(
      "properties.siteConfig.websiteTimeZone cannot be checked",
      services.warnings(plan),
      1,
      true
    )
  end)

  it("is not asked for settings that it does not declare", function()
    assert(world:up(program({ minTlsVersion = "1.2" }, { protect = true })))
    assert(world:preview())
    assert.is_nil(world:request("POST", "list"))
  end)
end)

describe("app settings that are declared on their own", function()
  it("are read through their list action", function()
    local world <close> = services.strict()
    assert(world:up(function()
      local site = program {}().id
      azure.type "Microsoft.Web/sites/config"("appsettings", { scope = site, properties = { MODE = "live" } })
    end))
    assert.same({}, fixture.ops(world:preview()))

    local id = world:id "Microsoft.Web/sites/site/config/appsettings"
    assert(world.client:put(id, { properties = { MODE = "canary" } }):wait())
    local plan = assert(world:preview())
    assert.same({ "properties.MODE" }, fixture.paths(fixture.step(plan, "appsettings")))
    assert.is_nil(tostring(plan):find "canary")
  end)
end)
