local azure = require "azure"
local newProject = require "spec.support.project"
local shell = require "spec.support.shell"

local FILE = [[
return {
  name = "shop",
  location = "eastus",
  stacks = {
    app = { program = "app.lua" },
    hub = { program = "hub.lua" },
    logs = { program = "logs.lua" },
    ["pr-*"] = { program = "pr.lua" },
  },
}]]

local HUB = [[
local azure = require "azure"
local group = azure.resources.ResourceGroup("hub", { resourceGroupName = "hub" })
local identity = azure.managedidentity.UserAssignedIdentity("agent", { resourceGroupName = group.name })
return { group = group.name, agent = { id = identity.id, principal = identity.principalId }, spare = 1 }
]]

local APP = [[
local azure = require "azure"
local hub = azure.stackReference "hub"
azure.resources.ResourceGroup("app", { resourceGroupName = "app", tags = { agent = hub.agent.principal } })
return { agent = hub.agent.principal }
]]

local LOGS = 'require("azure").resources.ResourceGroup("logs", { resourceGroupName = "logs" })'

local PR = [[
local azure = require "azure"
local name = azure.context().stack
local group = azure.resources.ResourceGroup("pr", { resourceGroupName = name })
local server = azure.sql.Server("sql", {
  resourceGroupName = group.name,
  administratorLogin = "shop",
  administratorLoginPassword = azure.random.password "database",
})
return { server = server.id }
]]

local Shop = {}
Shop.__index = Shop

function Shop:__close()
  self.emulator:close()
end

function Shop:write(path, text)
  self.files:write(path, text)
end

function Shop:options(options)
  options = options or {}
  options.emulator, options.state = self.emulator, self.files.dir .. "/state"
  return options
end

function Shop:run(method, options)
  local project = assert(azure.project(self.files.dir))
  return project[method](project, self:options(options))
end

function Shop:alone(name, method, options)
  local stack <close> = assert(azure.project(self.files.dir)):stack(name, self:options())
  return stack[method](stack, options)
end

function Shop:group(name)
  return self.emulator:get(("/subscriptions/%s/resourceGroups/%s"):format(self.emulator.subscriptionId, name))
end

function Shop:writes()
  local list = {}
  for _, request in ipairs(self.emulator:requests()) do
    local isWrite = request.method == "PUT" or request.method == "DELETE"
    list[#list + 1] = isWrite and request.method .. " " .. request.path:match "[^/]*$":gsub("%?.*", "") or nil
  end
  self.emulator:clearRequests()
  return list
end

local function files()
  local project = newProject()
  for path, text in pairs { azlua = FILE, hub = HUB, app = APP, logs = LOGS, pr = PR } do
    project:write(path .. ".lua", text)
  end
  return project
end

local function newShop()
  return setmetatable({ files = files(), emulator = assert(azure.emulator.start { lro = false }) }, Shop)
end

local function indexOf(list, item)
  for index, each in ipairs(list) do
    if each == item then
      return index
    end
  end
end

describe("several stacks", function()
  it("have one plan, in which an output to come is its value or an unknown", function()
    local shop <close> = newShop()

    local whole = assert(shop:run "preview")

    assert.same({ "hub", "app", "logs" }, whole.order)
    assert.equal(4, whole.summary.create)
    assert.equal("[unknown]", whole.stacks.app.steps[1].body.tags.agent)
    assert.matches("Plan for 3 stacks:\n  hub   2 to create", tostring(whole))
    assert.same({}, shop:writes())
  end)

  it("are confirmed once, and fill in the unknowns in order", function()
    local shop <close> = newShop()
    local asked = 0

    local whole = assert(shop:run("up", {
      confirm = function()
        asked = asked + 1
        assert.same({}, shop:writes())
        return true
      end,
    }))

    local principal = whole.stacks.hub.outputs.agent.principal
    assert.equal(1, asked)
    assert.matches("^%x+%-", principal)
    assert.equal(principal, shop:group("app").tags.agent)
    assert.equal(principal, shop:alone("app", "outputs").agent)
    shop:writes()
    assert.equal(4, assert(shop:run("up", { confirm = error })).summary.same)
    assert.same({}, shop:writes())
  end)

  it("change nothing, and keep no lock, when the plan is declined", function()
    local shop <close> = newShop()

    local _, err = shop:run("up", { confirm = function() end })

    assert.equal("cancelled", err.kind)
    assert.same({}, shop:writes())
    assert(shop:alone("hub", "up"))
  end)

  it("take a name from an unknown, and read a resource that is yet to be made", function()
    local shop <close> = newShop()
    shop:write(
      "app.lua",
      [[
      local azure = require "azure"
      local hub = azure.stackReference "hub"
      local agent = azure.managedidentity.UserAssignedIdentity.get("agent", hub.agent.id)
      azure.resources.ResourceGroup("app", { resourceGroupName = "app-" .. hub.agent.principal, tags = { client = agent.clientId } })
      azure.network.NetworkSecurityGroup("rules", { resourceGroupName = hub.group })]]
    )

    local agent = assert(shop:run "up").stacks.hub.outputs.agent

    assert.equal(
      shop.emulator:get(agent.id).properties.clientId,
      shop:group("app-" .. agent.principal).tags.client
    )
    assert.equal(0, assert(shop:run "preview").summary.update)
  end)

  it("may be referred to at the top level of a module", function()
    local shop <close> = newShop()
    shop:write("shared.lua", 'return require("azure").stackReference("hub").agent')
    shop:write(
      "app.lua",
      'require("azure").resources.ResourceGroup("app", { resourceGroupName = "app", tags = require "shared" })'
    )

    local whole = assert(shop:run "up")

    assert.same(whole.stacks.hub.outputs.agent, shop:group("app").tags)
  end)

  it("run side by side", function()
    local shop <close> = newShop()
    shop.emulator:inject { method = "PUT", path = "resourceGroups/hub", delay = 0.2 }
    local events = {}

    assert(shop:run("up", {
      onEvent = function(event)
        events[#events + 1] = event.stack .. " " .. event.kind
      end,
    }))

    assert.is_true(indexOf(events, "logs start") < indexOf(events, "app start"))
    assert.is_true(indexOf(events, "hub done") < indexOf(events, "app start"))
  end)

  it("skip only what depends on a stack that fails to apply", function()
    local shop <close> = newShop()
    shop.emulator:inject { method = "PUT", path = "userAssignedIdentities", status = 400, times = math.huge }

    local _, err = shop:run "up"

    assert.equal("hub", err.stack)
    assert.same({ app = "hub" }, err.result.skipped)
    assert.matches("app: skipped, because hub did not succeed", err.message)
    assert.truthy(shop:group "logs")
    assert.is_nil(shop:group "app")
  end)

  it("skip only what depends on a stack that cannot be planned", function()
    local shop <close> = newShop()
    shop:write("hub.lua", 'error "a slip"')

    local _, err = shop:run "up"

    assert.matches("hub: .*a slip", err.message)
    assert.same({ app = "hub" }, err.result.skipped)
    assert.same({ "PUT logs" }, shop:writes())
  end)

  it("neither delete nor create what another of them declares", function()
    local shop <close> = newShop()
    shop:write("app.lua", LOGS)
    assert.matches("app would create .*logs declares too", select(2, shop:run "preview").message)

    assert(shop:alone("logs", "up"))
    shop:write("logs.lua", (LOGS:gsub('= "logs"', '= "other"')))
    shop:write("app.lua", (LOGS:gsub("}%)", "}, { import = true })")))

    assert.matches("logs would delete .*which app declares", select(2, shop:run "up").message)
    assert.truthy(shop:group "logs")
  end)

  it("take a location from a group that an earlier one is yet to make", function()
    local shop <close> = newShop()
    shop:write("azlua.lua", (FILE:gsub('location = "eastus",', "")))
    shop:write("hub.lua", (HUB:gsub('= "hub" }', '= "hub", location = "westus" }')))
    shop:write(
      "app.lua",
      [[
      local azure = require "azure"
      local group = azure.stackReference("hub").group
      return { id = azure.network.NetworkSecurityGroup("rules", { resourceGroupName = group }).id }]]
    )

    local whole = assert(shop:run("up", { stacks = { "app", "hub" } }))

    assert.equal("westus", shop.emulator:get(whole.stacks.app.outputs.id).location)
    shop:write("hub.lua", (HUB:gsub('= "hub" }', '= "hub", location = "westus", tags = { new = "1" } }')))
    assert.equal(1, assert(shop:run("preview", { stacks = { "app", "hub" } })).summary.update)
  end)

  it("wait through a host's function, and may be confirmed in its coroutine", function()
    local shop <close> = newShop()
    local client <close> = shop.emulator:client { wait = coroutine.yield }
    local thread = coroutine.create(function()
      return shop:run("up", { client = client, confirm = coroutine.yield })
    end)

    local last
    repeat
      last = table.pack(assert(coroutine.resume(thread, true)))
    until coroutine.status(thread) == "dead"

    assert.equal(4, assert(last[2], last[3]).summary.create)
  end)

  it("name a cycle", function()
    local shop <close> = newShop()
    shop:write("hub.lua", 'return { agent = require("azure").stackReference("app").agent }')

    local _, err = shop:run "up"

    assert.truthy(
      err.message:find "cycle: app %-> hub %-> app" or err.message:find "cycle: hub %-> app %-> hub"
    )
    assert.same({}, shop:writes())
  end)

  it("stop when they are interrupted", function()
    local shop <close> = newShop()
    shop.emulator:inject { method = "PUT", path = "userAssignedIdentities", delay = 0.3 }
    local hasStarted = false

    local _, err = shop:run("up", {
      onEvent = function(event)
        hasStarted = hasStarted or event.name == "agent"
      end,
      interrupt = function()
        return hasStarted
      end,
    })

    assert.equal("cancelled", err.kind)
    assert.is_nil(shop:group "app")
    assert(shop:run "up")
  end)

  it("are destroyed backwards, with what one has put in another's group", function()
    local shop <close> = newShop()
    shop:write(
      "app.lua",
      [[
      local azure = require "azure"
      azure.network.NetworkSecurityGroup("rules", { networkSecurityGroupName = "rules", resourceGroupName = azure.stackReference("hub").group })]]
    )
    assert(shop:run "up")
    shop:writes()

    local whole = assert(shop:run "destroy")

    local writes = shop:writes()
    assert.same({ "app", "hub", "logs" }, whole.order)
    assert.same({}, whole.stacks.hub.warnings)
    assert.is_true(indexOf(writes, "DELETE rules") < indexOf(writes, "DELETE hub"))
    assert.same({}, shop.emulator:resources())
  end)

  it("tell their drift together, also when one cannot be read", function()
    local shop <close> = newShop()
    assert(shop:run "up")
    local client <close> = shop.emulator:client()
    assert(client:tag(shop:group("logs").id, { by = "hand" }):wait())

    local drifted = assert(shop:run "drift")
    shop:write("state/shop/app/state.json", "{")
    local _, err, partial = shop:run "drift"

    assert.same({ 0, 0, 1 }, { #drifted.app, #drifted.hub, #drifted.logs })
    assert.equal("app", err.stack)
    assert.equal(1, #partial.logs)
  end)

  it("see no drift in the children that another of them manages", function()
    local shop <close> = newShop()
    shop:write("logs.lua", LOGS .. [[
      local azure = require "azure"
      azure.network.VirtualNetwork("net", { resourceGroupName = "logs", virtualNetworkName = "net" })
      azure.servicebus.Namespace("bus", { resourceGroupName = "logs", namespaceName = "shop-bus" })]])
    shop:write(
      "pr.lua",
      [[
      local azure = require "azure"
      azure.network.Subnet("pr", { resourceGroupName = "logs", virtualNetworkName = "net", addressPrefix = "10.0.0.0/24" })
      azure.servicebus.Queue("pr", { resourceGroupName = "logs", namespaceName = "shop-bus" })]]
    )
    assert(shop:alone("logs", "up"))
    assert(shop:alone("pr-1", "up"))
    assert.same({}, shop:alone("logs", "drift"))
    assert.same({}, assert(shop:run("drift", { stacks = "logs" })).logs)

    assert(shop:alone("pr-1", "forget", assert(shop:alone("pr-1", "resources"))[1].id))
    assert.equal(1, #shop:alone("logs", "drift"))
  end)

  it("are chosen by names and globs", function()
    local shop <close> = newShop()

    assert.same(
      { "hub", "logs", "pr-1" },
      assert(shop:run("preview", { stacks = { "h*", "l?gs", "pr-1" } })).order
    )
    assert.same({}, assert(shop:run("destroy", { stacks = "pr-*" })).order)
    assert.matches("no stack matches 'x%*'", select(2, shop:run("preview", { stacks = "x*" })).message)
    assert.error_matches(function()
      shop:run("up", { stack = "hub" })
    end, "did you mean 'stacks'")
  end)
end)

describe("what another stack uses", function()
  local WITHOUT_AGENT = HUB:gsub("agent = {.-}, ", "")

  it("cannot be removed or destroyed, unlike what none uses", function()
    local shop <close> = newShop()
    assert(shop:run "up")
    shop:write("hub.lua", (HUB:gsub(", spare = 1", "")))
    assert(shop:alone("hub", "up"))
    shop:write("hub.lua", WITHOUT_AGENT)
    shop:writes()

    for _, method in ipairs { "preview", "up", "destroy" } do
      assert.matches("app uses 'agent'", select(2, shop:alone("hub", method)).message)
      assert.matches("app uses 'agent'", select(2, shop:run(method, { stacks = { "hub", "logs" } })).message)
    end
    assert.matches("hub: .*app uses 'agent'", select(2, shop:run "up").message)

    assert.truthy(shop:alone("hub", "outputs").agent)
    assert(shop:alone("hub", "up", { force = true }))
  end)

  it("can go in the run that stops using it, and after its user", function()
    local shop <close> = newShop()
    assert(shop:run "up")
    shop:write("hub.lua", WITHOUT_AGENT)
    shop:write("app.lua", 'require("azure").resources.ResourceGroup("app", { resourceGroupName = "app" })')

    assert.same({ "app", "hub", "logs" }, assert(shop:run "up").order)
    assert(shop:alone("hub", "destroy"))
  end)

  it("is all of it, for a program that passes the reference on whole", function()
    local shop <close> = newShop()
    shop:write("hub.lua", 'return { a = "1", b = "2" }')
    shop:write(
      "app.lua",
      [[
      local azure = require "azure"
      azure.resources.ResourceGroup("app", { resourceGroupName = "app", tags = azure.stackReference "hub" })]]
    )
    assert(shop:run "up")

    assert.same({ a = "1", b = "2" }, shop:group("app").tags)
    assert.matches("app uses 'a', 'b'", select(2, shop:alone("hub", "destroy")).message)
  end)
end)

describe("a saved plan of several stacks", function()
  it("is applied whole, and not at all if one part is stale", function()
    local shop <close> = newShop()
    local path = shop.files.dir .. "/plan.json"
    assert(assert(shop:run "preview"):save(path))

    shop:write(
      "app.lua",
      (APP:gsub("agent = hub.agent.principal } }", "agent = hub.agent.principal .. 'x' } }"))
    )
    assert.matches("app: .*stale", select(2, shop:run("up", { plan = path })).message)
    assert.matches("several stacks", select(2, shop:alone("hub", "up", { plan = path })).message)
    assert.matches("also for the stack", select(2, shop:run("up", { plan = path, stacks = "hub" })).message)
    assert.same({}, shop:writes())

    shop:write("app.lua", APP)
    local whole = assert(shop:run("up", { plan = path, confirm = error }))
    assert.equal(whole.stacks.hub.outputs.agent.principal, shop:group("app").tags.agent)

    assert(assert(shop:run("preview", { destroy = true })):save(path))
    assert(shop:run("up", { plan = path }))
    assert.same({}, shop.emulator:resources())
  end)

  it("of format 1 is still applied", function()
    local shop <close> = newShop()

    local whole = assert(shop:run("up", { plan = "spec/state/plans1/plans.json" }))

    assert.equal(whole.stacks.hub.outputs.agent.principal, shop:group("app").tags.agent)
  end)

  it("is refused once it has been altered", function()
    local shop <close> = newShop()
    local path = shop.files.dir .. "/plan.json"
    assert(assert(shop:run "preview"):save(path))
    local saved = azure.json.decode(shell.read(path))
    table.remove(saved.plans, 1)
    shell.write(path, azure.json.encode(saved))

    assert.matches("altered", select(2, shop:run("up", { plan = path })).message)
  end)
end)

describe("short-lived stacks", function()
  local function story(project, emulator, state)
    local function azlua(...)
      local words = { ... }
      table.move({ "--state", state }, 1, 2, #words + 1, words)
      return project:json(table.unpack(words))
    end
    local function names()
      local list = {}
      for index, row in ipairs(azlua "stacks") do
        list[index] = row.name
      end
      return list
    end
    local function password(name)
      return emulator:get(azlua("up", "--stack", name, "--yes").outputs.server).properties.administratorLoginPassword
    end

    project.env.AZLUA_PASSPHRASE = "correct horse"
    project:check("secret", "init", "--stack", "pr-*")
    local committed = shell.read(project.dir .. "/azlua.secrets.json")
    assert.not_equal(password "pr-1", password "pr-2")
    assert.equal(committed, shell.read(project.dir .. "/azlua.secrets.json"))
    assert.same({ "app", "hub", "logs", "pr-1", "pr-2" }, names())
    assert.same({ "hub", "app", "logs" }, azlua("preview", "--all").order)

    project.env.AZLUA_PASSPHRASE = nil
    assert.same({}, azlua("destroy", "--stack", "pr-1", "--yes").warnings)
    assert.same({ "app", "hub", "logs", "pr-2" }, names())
    assert.same({ "pr-2" }, azlua("destroy", "--stack", "pr-*", "--yes").order)
    azlua("destroy", "--stack", "pr-3", "--yes")
  end

  it("have secrets of their own, and are destroyed with no key, leaving no file #slow", function()
    local project = files()
    local emulator <close> = project:connect { lro = false }

    story(project, emulator, "state")

    assert.equal("", shell.check({ "find", "state", "-path", "*pr-*" }, project))
    assert.same({}, emulator:resources())
  end)

  it("keep their key's mark on a state that a keyless destroy could not empty #slow", function()
    local project = files()
    local emulator <close> = project:connect { lro = false }
    project.env.AZLUA_PASSPHRASE = "correct horse"
    project:check("secret", "init", "--stack", "pr-*")
    project:check("up", "--stack", "pr-1", "--yes")
    emulator:inject { method = "DELETE", status = 400, times = math.huge }

    project.env.AZLUA_PASSPHRASE = nil
    project:refusal("destroy", "--stack", "pr-1", "--yes")

    project.env.AZLUA_PASSPHRASE = "correct horse"
    assert.equal(2, project:json("preview", "--stack", "pr-1").summary.same)
  end)
end)

describe("a test of a project", function()
  it("has stand-ins for other stacks", function()
    local shop <close> = newShop()
    local references = { ["shop/hub"] = { agent = { principal = "anyone" } } }

    assert(shop:run("up", { stacks = "app", references = references }))

    assert.equal("anyone", shop:group("app").tags.agent)
    assert.is_nil(shop:group "hub")
  end)

  it("has no throwaway key in place of a missing one if a passphrase is handed over", function()
    local shop <close> = newShop()
    local stack <close> =
      assert(azure.project(shop.files.dir)):stack("pr-1", shop:options { passphrase = "real" })
    assert.matches("secret init", select(2, stack:preview()).message)
  end)

  it("has a throwaway key and settings, and needs no passphrase #slow", function()
    local shop <close> = newShop()
    shop:write("pr.lua", PR:gsub('"shop"', "(...).login"))
    local real <close> =
      assert(azure.project(shop.files.dir)):stack("pr-1", shop:options { passphrase = "real" })
    assert(real:secrets():init())
    assert(real:secrets():set("login", "boss"))
    local function deployed(outputs)
      return shop.emulator:get(outputs.server).properties
    end

    local tested = deployed(assert(shop:alone("pr-1", "up")).outputs)
    assert(shop:alone("pr-1", "destroy"))
    local genuine = deployed(assert(real:up()).outputs)

    assert.equal("Stand-in-1-for-login", tested.administratorLogin)
    assert.equal("boss", genuine.administratorLogin)
    assert.not_equal(genuine.administratorLoginPassword, tested.administratorLoginPassword)
  end)
end)

describe("azlua --all", function()
  it("shows one plan, saves it, and applies it", function()
    local project = files()
    local _ <close> = project:connect { lro = false }

    assert.matches("no terminal", project:refusal("up", "--all"))
    assert.matches("for one stack", project:refusal("up", "--all", "--target", "hub"))
    assert.equal(2, project:run("preview", "--all", "--detailed-exitcode").status)
    local comment = project:check("preview", "--all", "--out", "plan.json", "--markdown")
    assert.matches("## Plan for 3 stacks.*| `hub` | 2 to create.*### Plan for stack `app`", comment)
    assert.matches("3 stacks:\n  hub   2 created", project:check("up", "--plan", "plan.json"))
    assert.equal(0, project:run("preview", "--stack", "hub,app", "--detailed-exitcode").status)
    assert.is_true(project:json("refresh", "--all").applied)
    assert.matches(
      "Plan for 3 stacks:.*3 stacks:\n  app   1 deleted",
      project:check("destroy", "--all", "--yes")
    )
  end)

  it("names the stack that failed", function()
    local project = files()
    project:write("hub.lua", 'error "a slip"')

    local result = project:run("up", "--all", "--local", "--yes")

    assert.equal(1, result.status)
    assert.matches("a slip\n  stack    hub", result.stderr)
    assert.matches("app   skipped, because hub did not succeed\n  logs  1 created", result.stdout)
  end)
end)
