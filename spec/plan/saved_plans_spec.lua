local azure = require "azure"
local fixture = require "spec.support.fixture"
local project = require "spec.support.project"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"
local one, ops = fixture.one, fixture.ops

local function before()
  fixture.group()
  fixture.nsg("web", { tags = { edition = "1" } })
  fixture.identity "old"
end

local function after(edition, opts)
  return function()
    fixture.group()
    fixture.nsg("web", { tags = { edition = edition or "2" } }, opts)
    fixture.network("net", { tags = { owner = fixture.identity("app").principalId } })
  end
end

local function save(world, program, options)
  local path = world.state .. "/saved.plan"
  assert(assert(world:preview(program, options)):save(path))
  return path
end

-- A deployed stack, and the path of a plan that creates, updates and deletes in it.
local function planned()
  local world = fixture.start()
  assert(world:up(before))
  world.plan = save(world, after())
  return world
end

-- Gives the message of the refusal, which must have written nothing.
local function refusal(world, stack)
  local state = shell.read(world:path "state.json")
  local err = scenario.refusal((stack or world:stack()):up { plan = world.plan })
  assert.equal("plan", err.kind, err.message)
  assert.same({}, scenario.changes(world.emulator))
  assert.equal(state, shell.read(world:path "state.json"))
  return err.message
end

describe("a saved plan", function()
  it("is applied as it was shown, with no question", function()
    local world <close> = planned()
    local result = world:up(nil, { plan = world.plan, confirm = error })
    assert.same({ web = "update", old = "delete", app = "create", net = "create" }, ops(result))
    assert.same({}, ops(world:preview()))
  end)

  it("can be the first of a stack, with automatic names, late ids and secrets", function()
    local world <close> = fixture.start()
    local path = save(world, function()
      local group = azure.resources.ResourceGroup("rg", { location = "eastus" })
      local identity = azure.managedidentity.UserAssignedIdentity("app", {}, { parent = group })
      local args = { name = scenario.late(identity, "routes"), tags = { key = azure.secret "canary" } }
      azure.network.RouteTable("routes", args, { parent = group })
    end)
    assert.equal(3, assert(world:up(nil, { plan = path })).summary.create)
  end)

  it("with nothing to do is applied as that", function()
    local world <close> = fixture.start()
    assert(world:up(before))
    assert.same({}, ops(world:up(nil, { plan = save(world) })))
  end)

  it("is applied with the state in another directory, as in a pipeline", function()
    local world <close> = planned()
    local copy = shell.scratch()
    shell.check { "cp", "-R", world.state .. "/default", copy }
    world.state = copy
    assert(world:up(nil, { plan = world.plan }))
  end)

  it("keeps to its targets", function()
    local world <close> = planned()
    assert(world:up(nil, { plan = save(world, nil, { target = "web" }) }))
    assert.same({ "PUT web" }, world:writes())
  end)

  it("runs its action once", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.storage, "files")))
    world.plan = save(world, function()
      fixture.group()
      return { key = azure.invoke(fixture.storage "files", "regenerateKey", { keyName = "key1" }) }
    end)
    assert(world:up(nil, { plan = world.plan }))
    assert.same({ "POST regenerateKey" }, scenario.changes(world.emulator))
    refusal(world)
  end)

  it("of a destroy destroys, with or without the program", function()
    for _, program in ipairs { before, false } do
      local world <close> = planned()
      local path = save(world, before, { destroy = true })
      local stack = azure.stack { state = world.state, client = world.client, program = program or nil }
      assert.equal(3, assert(stack:up { plan = path }).summary.delete)
      assert.same({}, world.emulator:resources())
    end
  end)

  it("has a version and no secret, in any spelling", function()
    local world <close> = fixture.start()
    assert(world:up(one(fixture.nsg, "web", { tags = { key = azure.secret "canary-old" } })))
    local text = shell.read(save(world, function()
      fixture.group()
      scenario.server { administratorLoginPassword = "canary-Passw0rd" }
      local secret = azure.secret "canary-new"
      fixture.nsg("web", { tags = { key = secret, loud = secret:apply(string.upper) } })
      local body = { keyName = azure.secret "canary-body" }
      return { secret = secret, key = azure.invoke(fixture.storage "files", "regenerateKey", body) }
    end))
    assert.matches('"version":%s*2', text)
    assert.is_nil(text:lower():find "canary")
  end)

  it("does not hold the key of the state's digests", function()
    local world <close> = planned()
    local key = assert(shell.read(world:path "state.json"):match '"key":"(%x+)')
    assert.is_nil(shell.read(world.plan):find(key, 1, true))
  end)

  it("is the plan that was made, whatever is done to its table before it is saved", function()
    local world <close> = planned()
    local plan = assert(world:preview())
    table.remove(plan.steps)
    assert(plan:save(world.plan))
    assert(world:up(nil, { plan = world.plan }))
    assert.same({}, ops(world:preview()))
  end)

  it("that cannot be written gives an error", function()
    local world <close> = planned()
    local saved, err = assert(world:preview()):save(world.plan .. "/below/a/file")
    assert.is_nil(saved)
    assert.equal("io", err.kind)
  end)

  it("replaces an older file, but neither a link nor a program", function()
    local world <close> = planned()
    local plan, link, program = assert(world:preview()), world.state .. "/link", world.state .. "/infra.lua"
    shell.check { "ln", "-s", world.plan, link }
    shell.write(program, "return {}")

    assert(plan:save(world.plan))
    assert.matches("not a regular file", scenario.refusal(plan:save(link)).message)
    assert.matches("would replace a program", scenario.refusal(plan:save(program)).message)
    shell.check { "test", "-L", link }
    assert.equal("return {}", shell.read(program))
  end)

  it("is still seen by policies", function()
    local world <close> = planned()
    world.options.policies = {
      function(step)
        return step.op == "delete" and "no deletes" or nil
      end,
    }
    assert.equal("policy", scenario.refusal(world:up(nil, { plan = world.plan })).kind)
    assert.same({}, world:writes())
  end)

  it("outlasts changes that make no difference to its steps", function()
    local world <close> = planned()
    world.emulator:set(world.subscription .. "/resourceGroups/theirs", { location = "eastus" })
    world:tamper(world:id(scenario.WEB), function(body)
      body.properties.resourceGuid = "11111111-0000-4000-8000-000000000000"
    end)
    local movedDown = function()
      fixture.network("net", { tags = { owner = fixture.identity("app").principalId } })
      fixture.nsg("web", { tags = { edition = "2" } })
      fixture.group()
    end
    assert(world:up(movedDown, { plan = world.plan }))
  end)
end)

describe("a damaged plan file is refused:", function()
  local DAMAGE = {
    ["an empty one"] = function()
      return ""
    end,
    ["one that is not JSON"] = function()
      return "\0\255 plan"
    end,
    ["JSON of another kind"] = function()
      return '{"format":"lua-azure state","version":1}'
    end,
    ["a list"] = function()
      return "[]"
    end,
    ["one that is nested without end"] = function()
      return ("["):rep(100000)
    end,
    ["one with something after its end"] = function(text)
      return text .. text
    end,
    ["one with an edited value"] = function(text)
      return (text:gsub('"2"', '"3"'))
    end,
    ["one with an edited op"] = function(text)
      return (text:gsub('"op":%s*"delete"', '"op":"same"'))
    end,
    ["one with an edited id"] = function(text)
      return (text:gsub("/old", "/app"))
    end,
  }

  for what, damage in pairs(DAMAGE) do
    it(what, function()
      local world <close> = planned()
      local text = shell.read(world.plan)
      assert.not_equal(text, damage(text))
      shell.write(world.plan, damage(text))
      refusal(world)
    end)
  end

  it("one that is cut short anywhere", function()
    local world <close> = planned()
    local text = shell.read(world.plan):gsub("%s+$", "")
    for length = #text - 1, 1, -(#text // 20) do
      shell.write(world.plan, text:sub(1, length))
      refusal(world)
    end
  end)

  it("one of a newer version, which is named", function()
    local world <close> = planned()
    shell.write(world.plan, (shell.read(world.plan):gsub('"version":%s*2', '"version":77', 1)))
    assert.matches("77", refusal(world))
  end)

  it("one that is not there, which is named", function()
    local world <close> = planned()
    assert.matches(
      "absent.plan",
      scenario.refusal(world:up(nil, { plan = world.state .. "/absent.plan" })).message
    )
    assert.same({}, world:writes())
  end)
end)

describe("a stale plan is refused, with what differs,", function()
  local PROGRAMS = {
    ["gives another value"] = { after "3", "edition" },
    ["has gone back"] = { before, "web" },
    ["adds a safeguard"] = { after("2", { protect = true }), "web" },
    ["declares more"] = {
      function()
        after()()
        fixture.nsg "extra"
      end,
      "extra",
    },
    ["gives a new resource another body"] = {
      function()
        fixture.group()
        fixture.nsg("web", { tags = { edition = "2" } })
        fixture.network(
          "net",
          { tags = { owner = fixture.identity("app", { location = "westus" }).principalId } }
        )
      end,
      "app",
    },
    ["takes an unknown value from somewhere else"] = {
      function()
        fixture.group()
        fixture.nsg("web", { tags = { edition = "2" } })
        fixture.network("net", { tags = { owner = fixture.identity("app").clientId } })
      end,
      "net",
    },
  }
  for what, case in pairs(PROGRAMS) do
    it("when the program " .. what, function()
      local world <close> = planned()
      assert.matches(case[2], refusal(world, world:stack(case[1])))
    end)
  end

  for _, safeguard in ipairs { "protect", "retainOnDelete" } do
    it(("when what it creates has lost its %s"):format(safeguard), function()
      local world <close> = fixture.start()
      assert(world:up(scenario.groupAlone))
      world.plan = save(world, one(fixture.nsg, "web", {}, { [safeguard] = true }))
      assert.matches(safeguard, refusal(world, world:stack(one(fixture.nsg, "web"))))
    end)
  end

  for what, deployed in pairs { ["a create"] = scenario.groupAlone, ["an update"] = one(scenario.server) } do
    it("when a secret of " .. what .. " has another value", function()
      local world <close> = fixture.start()
      assert(world:up(deployed))
      world.plan = save(world, one(scenario.server, { administratorLoginPassword = "canary-reviewed" }))
      local message =
        refusal(world, world:stack(one(scenario.server, { administratorLoginPassword = "canary-2" })))
      assert.matches("db", message)
      assert.is_nil(message:find "canary")
    end)
  end

  it("when a secret that an import takes on trust has another value", function()
    local world <close> = fixture.start()
    local function imported(password)
      return one(scenario.server, { administratorLoginPassword = password }, { import = true })
    end
    assert(world:up(one(scenario.server)))
    assert(world:stack():forget "db")

    world.plan = save(world, imported "first-Passw0rd")
    assert.matches("has another secret", refusal(world, world:stack(imported "second-Passw0rd")))
  end)

  it("when a secret of a stack's first plan has another value", function()
    local world <close> = fixture.start()
    local path = save(world, one(scenario.server, { administratorLoginPassword = "canary-reviewed" }))
    local program = one(scenario.server, { administratorLoginPassword = "canary-2" })
    assert.equal("plan", scenario.refusal(world:up(program, { plan = path })).kind)
    assert.same({}, world:writes())
  end)

  it("when it has been applied", function()
    local world <close> = planned()
    assert(world:up(nil, { plan = world.plan }))
    refusal(world)
  end)

  it("when it has been applied in part", function()
    local world <close> = planned()
    world.emulator:inject { method = "PUT", path = "/net", status = 400 }
    scenario.refusal(world:up(nil, { plan = world.plan }))
    refusal(world)
  end)

  it("when the state has forgotten what it would delete", function()
    local world <close> = planned()
    assert(world:stack():forget "old")
    assert.matches("old", refusal(world))
  end)

  it("when Azure has drifted at a path that it changes", function()
    local world <close> = planned()
    world:tamper(world:id(scenario.WEB), function(body)
      body.tags.edition = "hotfix"
    end)
    assert.matches("web", refusal(world))
  end)

  it("when Azure has lost what it would update", function()
    local world <close> = planned()
    world.emulator:remove(world:id(scenario.WEB))
    assert.matches("web", refusal(world))
  end)

  it("when Azure has got what it would create", function()
    local world <close> = planned()
    world.emulator:set(world:id(scenario.NET), { location = "eastus" })
    assert.matches("net", refusal(world))
  end)

  it("when the stack has grown since its destroy was planned", function()
    local world <close> = planned()
    world.plan = save(world, nil, { destroy = true })
    assert(world:up(after()))
    assert.matches("net", refusal(world))
  end)

  it("when a group that it destroys has got someone's resource", function()
    local world <close> = planned()
    world.plan = save(world, nil, { destroy = true })
    world.emulator:set(world:id(scenario.FILES), { location = "eastus" })
    assert.matches("files", refusal(world))
  end)
end)

describe("a foreign plan is refused", function()
  -- Neither place has anything yet, so the steps alone would not tell them apart.
  local function assertRefusedBy(changes, word)
    local world <close> = fixture.start()
    local elsewhere <close> = fixture.start()
    local path = save(world, before)
    local options = { state = shell.scratch(), client = world.client, program = before }
    local err =
      scenario.refusal(azure.stack(fixture.with(options, changes(world, elsewhere))):up { plan = path })
    assert.equal("plan", err.kind)
    assert.matches(word, err.message)
    assert.same({}, world.emulator:resources())
    assert.same({}, elsewhere.emulator:resources())
  end

  it("by another stack", function()
    assertRefusedBy(function()
      return { name = "prod" }
    end, "prod")
  end)

  it("by another project", function()
    assertRefusedBy(function()
      return { project = "shop" }
    end, "shop")
  end)

  it("in another subscription", function()
    assertRefusedBy(function(world)
      return { client = world.emulator:client { subscriptionId = scenario.OTHER_SUBSCRIPTION } }
    end, "99999999")
  end)

  it("at another endpoint", function()
    assertRefusedBy(function(_, elsewhere)
      return { client = elsewhere.client }
    end, "127.0.0.1")
  end)
end)

describe("the command", function()
  it("saves a plan with --out, and applies it with --plan, with no terminal and no --yes", function()
    local user = project()
    local emulator <close> = user:connect()
    user:check("preview", "--out", "next.plan")
    assert.same({}, emulator:resources())
    assert.matches("team", user:refusal("up", "--plan", "next.plan", "--config", "team=red"))
    assert.same({}, emulator:resources())

    user:check("up", "--plan", "next.plan")
    assert.equal(2, #emulator:resources())

    user:check("preview", "--destroy", "--out", "end.plan")
    user:check("up", "--plan", "end.plan")
    assert.same({}, emulator:resources())
  end)

  it("applies a plan of --local under --local, and nowhere else", function()
    local user = project()
    local production <close> = user:connect()
    user:check("preview", "--local", "--out", "next.plan")
    user:refusal("up", "--plan", "next.plan")
    assert.same({}, production:resources())
    user:check("up", "--local", "--plan", "next.plan")
  end)
end)
