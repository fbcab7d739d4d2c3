local azure = require "azure"
local fixture = require "spec.support.fixture"
local host = require "spec.support.host"
local shell = require "spec.support.shell"

local function group(name, args)
  return azure.resources.ResourceGroup(
    name,
    fixture.with({ resourceGroupName = name, location = "eastus" }, args)
  )
end

local function named(world, name, program, options)
  local own = { name = name, program = program, client = world.client, state = world.state }
  return azure.stack(fixture.with(own, options))
end

local function stepUntilAsked(world, path)
  while world.client:step(0.01) > 0 do
    for _, request in ipairs(world.emulator:requests()) do
      if request.path:find(path) then
        return
      end
    end
  end
end

describe("stack:start", function()
  it("does nothing until the client is stepped, and then gives what the method does", function()
    local world <close> = fixture.start()
    local stack = world:stack(function()
      return { name = fixture.group().name }
    end)

    for _, case in ipairs {
      { "preview", "create" },
      { "up", "create" },
      { "refresh" },
      { "destroy", "delete" },
    } do
      world.emulator:clearRequests()
      local operation = stack:start(case[1])
      assert.is_false(operation:done())
      assert.equal("azure.Operation (running)", tostring(operation))
      assert.same({}, world.emulator:requests())

      repeat
      until world.client:step(1) == 0
      assert.is_true(operation:done())
      assert.equal(case[1], operation:wait().operation)
      assert.same({ rg = case[2] }, fixture.ops(operation:wait()))
    end
    assert.is_nil((select(2, world.client:pollable())))
  end)

  it("raises at once for a wrong goal or option, and keeps its own copy of the options", function()
    local world <close> = fixture.start()
    local stack = world:stack(function()
      fixture.group()
    end)
    assert.error_matches(function()
      stack:start "apply"
    end, "stack:start: expected the goal")
    assert.error_matches(function()
      stack:start("up", { forse = true })
    end, "did you mean 'force'")

    local options = { confirm = function() end }
    local operation = stack:start("up", options)
    options.confirm = nil
    assert.equal("cancelled", select(2, operation:wait()).kind)
  end)

  it("blames a mistake that shows later on the line that started the run", function()
    local world <close> = fixture.start()
    local operation, line = world:stack():start "up", debug.getinfo(1, "l").currentline
    local _, raised = pcall(operation.wait, operation)
    assert.matches("start_spec.lua:" .. line .. ": this stack has no program", raised)
  end)

  it("advances in a wait for something else, also of another client", function()
    local world <close> = fixture.start()
    local operation = world
      :stack(function()
        fixture.group()
      end)
      :start "up"
    local other = world.emulator:client()
    for _ = 1, 5000 do
      assert(operation:done() or other:get(world.subscription):wait())
    end
    assert.is_true(operation:done())
  end)

  it("is waited for by azure.waitAll, beside requests, and for a limited time", function()
    local world <close> = fixture.start()
    local function program(config)
      assert(not config.broken, "broken")
      group(azure.context().stack)
    end
    local good = named(world, "good", program):start "up"
    assert.equal("timeout", select(2, good:wait(0)).kind)

    local _, err, results = azure.waitAll {
      good = good,
      bad = named(world, "bad", program, { config = { broken = true } }):start "up",
      request = world.client:get(world.subscription),
    }
    assert.same({ "program", "bad", 1 }, { err.kind, err.failures[1].index, #err.failures })
    assert.same({ good = "create" }, fixture.ops(results.good))
    assert.equal(world.subscription, results.request.id)
  end)

  it("shares one sign-in among runs, and refuses a second run of a state that is locked", function()
    local world <close> = fixture.start()
    local tokens = 0
    world.client = world.emulator:client {
      token = function()
        tokens = tokens + 1
        return world.emulator.token
      end,
    }
    local function program()
      group(azure.context().stack)
    end

    local first = named(world, "a", program):start "up"
    stepUntilAsked(world, "resourceGroups/a")
    assert.equal("locked", select(2, named(world, "a", program):up()).kind)
    assert(azure.waitAll { first, named(world, "b", program):start "up" })
    assert.equal(1, tokens)
  end)

  it("refuses a wait for the run from its own program", function()
    local world <close> = fixture.start()
    local operation
    operation = world
      :stack(function()
        operation:wait()
      end)
      :start "up"
    assert.matches("from one of its own functions", select(2, operation:wait()).message)
  end)

  it("runs the program under the host's debug hook", function()
    local world <close> = fixture.start()
    local isSpinning = false
    local stack = world:stack(function()
      isSpinning = true
      repeat
      until not isSpinning
    end)
    local thread = coroutine.create(stack.up)
    debug.sethook(thread, function()
      if isSpinning then
        isSpinning = false
        error "too many instructions"
      end
    end, "", 1000)

    assert.matches("too many instructions", select(3, coroutine.resume(thread, stack)).message)
  end)

  it("ends a provider's function at its timeout, with no other event to wake the host", function()
    local world <close> = fixture.start()
    world.emulator:inject { path = "stalled", delay = 60 }
    local function create(_, context)
      return context.client:get(world.subscription .. "/resourceGroups/stalled"):wait()
    end
    local stack = world:stack(function()
      local Note = azure.provider { type = "test.Note", create = create, delete = print }
      Note("note", {}, { customTimeouts = { create = 0.02 } })
    end)
    assert.equal("timeout", select(2, host.finish(world.client, stack:start "up")).kind)
  end)

  it("runs on when nobody holds it", function()
    local world <close> = fixture.start()
    world
      :stack(function()
        fixture.group()
      end)
      :start "up"
    repeat
      collectgarbage()
    until world.client:step(1) == 0
    assert.same({ rg = "ready" }, world:recorded())
  end)

  it("is driven by the descriptor of the stack's client, whatever other clients it uses", function()
    local world <close> = fixture.start(nil, { lro = 0.02, latency = 0.005 })
    local other, third = world.emulator:client(), world.emulator:client()
    local function program(client)
      return function()
        assert(third:get(world.subscription):wait())
        local name = azure.context().stack
        azure.resources.ResourceGroup(name, { location = "eastus" }, { client = client })
      end
    end

    local crossed = named(world, "b", program(world.client), { client = other }):start "up"
    assert(host.finish(world.client, named(world, "a", program(other)):start "up"))
    assert(host.finish(other, crossed))
  end)

  it("needs few steps for an operation that takes long", function()
    -- The steps that a state on disk takes depend on the disk.
    local world <close> = fixture.start({ state = false }, { lro = 0.5 })
    local operation = world:stack(fixture.one(fixture.nsg, "web")):start "up"
    local steps = host.drive(world.client, function()
      return operation:done()
    end)
    assert(operation:wait())
    assert.is_true(steps < 60, steps .. " steps")
  end)
end)

describe("a lookup in a run", function()
  -- The lookup's answer is held back for a minute, so a run that blocked on it would not let the other finish.
  local function stalls(declare, options)
    local world <close> = fixture.start()
    local function look()
      return world.client:get(world.subscription .. "/resourceGroups/stalled"):wait()
    end
    world.emulator:inject { path = "stalled", delay = 60, times = math.huge }

    local stalled = named(world, "slow", function()
      return declare(look, world)
    end, options and options(look)):start "up"
    stepUntilAsked(world, "stalled")
    local other = named(world, "fast", function()
      group "fast"
    end):start "up"

    assert(host.finish(world.client, other))
    assert.is_false(stalled:done())
    stalled:cancel()
    assert.equal("cancelled", select(2, host.finish(world.client, stalled)).kind)
    assert(named(world, "slow", function() end):refresh())
  end

  it("holds up no other run if the program makes it", function()
    stalls(function(look)
      look()
    end)
  end)

  it("holds up no other run if a component makes it, under pcall", function()
    stalls(function(look)
      azure.component("Kind", function()
        pcall(look)
      end) "one"
    end)
  end)

  it("holds up no other run if a transform makes it", function()
    stalls(function()
      fixture.group()
    end, function(look)
      return { transforms = { look } }
    end)
  end)

  it("gives a transform its answer", function()
    local world <close> = fixture.start()
    world.emulator:set(world.subscription .. "/resourceGroups/other", { location = "westus" })
    local function besideOther(draft)
      draft.args.location =
        assert(world.client:get(world.subscription .. "/resourceGroups/other"):wait()).location
    end

    assert(named(world, "moved", function()
      fixture.group()
    end, { transforms = { besideOther } }):up())
    assert.equal("westus", world.emulator:get(world:id()).location)
  end)

  it("holds up no other run if azure.role makes it", function()
    stalls(function(_, world)
      azure.role("Custom", { scope = world.subscription .. "/resourceGroups/stalled" })
    end)
  end)

  it("holds up no other run if a template's program makes it", function()
    stalls(function(look)
      azure.template(function()
        look()
      end)
    end)
  end)

  it("holds up no other run if a provider's read makes it", function()
    stalls(function(look)
      local Note = azure.provider { type = "test.Note", create = print, delete = print, read = look }
      Note("note", {}, { import = "1" })
    end)
  end)

  it("holds up no other run if an apply function makes it, with an input that is known at once", function()
    stalls(function(look)
      fixture.group { tags = { looked = azure.all({ 1 }):apply(look) } }
    end)
  end)

  it("holds up no other run if an apply function makes it while the plan is applied", function()
    stalls(function(look)
      return { looked = fixture.group().properties.provisioningState:apply(look) }
    end)
  end)

  it("holds up no other run if azure.inspect leads to it", function()
    stalls(function(look)
      azure.inspect(fixture.group { tags = { looked = azure.all({ 1 }):apply(look) } })
    end)
  end)

  it("holds up no other run if a policy makes it", function()
    stalls(function()
      fixture.group()
    end, function(look)
      return { policies = { look } }
    end)
  end)

  it("gives each function its own result, and calls it once", function()
    local world <close> = fixture.start()
    local calls = 0
    local function looking(suffix)
      return function()
        calls = calls + 1
        return assert(world.client:get(world.subscription):wait()).state .. suffix
      end
    end

    local result = assert(world:up(function()
      local early = azure.all({ 1 }):apply(looking "1")
      local late = fixture.group({ tags = { early = early } }).properties.provisioningState:apply(looking "2")
      fixture.nsg("web", { name = early:apply(looking "3"), tags = { late = late } })
      return { early = early, late = late }
    end))
    assert.same({ early = "Enabled1", late = "Enabled2" }, result.outputs)
    assert.same({ late = "Enabled2" }, world:request("PUT", "Enabled3").body.tags)
    assert.equal(3, calls)
  end)

  it("lets a policy that has waited refuse a body that has changed since the plan", function()
    local world <close> = fixture.start()
    assert(world:up(fixture.one(fixture.nsg, "web")))
    world.options.policies = {
      function(step)
        assert(world.client:get(world.subscription):wait())
        return step.body.tags and step.body.tags.foreign and "a foreign tag" or nil
      end,
    }

    local _, err = world:up(fixture.one(fixture.nsg, "web", { tags = { a = "b" } }), {
      confirm = function()
        world:tamper(world:id "Microsoft.Network/networkSecurityGroups/web", function(body)
          body.tags = { foreign = "yes" }
        end)
        return true
      end,
    })
    assert.matches("refused by a policy: a foreign tag", err.message)
    assert.same({}, world:writes())
  end)

  it("blocks where Lua cannot yield, and runs no other program meanwhile", function()
    local world <close> = fixture.start()
    local order = {}
    local function program()
      local name = azure.context().stack
      table.insert(order, name)
      coroutine.wrap(function()
        assert(world.client:get(world.subscription):wait())
      end)()
      table.sort({ 1, 2 }, function()
        return not world.client:get(world.subscription):wait()
      end)
      table.insert(order, name)
    end

    assert(azure.waitAll { named(world, "a", program):start "up", named(world, "b", program):start "up" })
    assert.same({ order[1], order[1], order[3], order[3] }, order)
  end)

  it("is an error if the program yields for anything else", function()
    local world <close> = fixture.start()
    local _, err = world:up(coroutine.yield)
    assert.matches("the program yielded", err.message)
    assert(world:up(function() end))
  end)
end)

describe("a run of a restricted client, whose key and states lie outside its scopes,", function()
  local function start()
    local world = fixture.start()
    local key = assert(world:up(function()
      fixture.group()
      local vault = fixture.vault("keys", { enableRbacAuthorization = true })
      return { url = azure.keyvault.Key("azlua", { properties = { kty = "RSA" } }, { parent = vault }).keyUri }
    end)).outputs.url

    local options = {
      secrets = world.state .. "/secrets.json",
      client = world.client:restrict { scopes = { world.subscription .. "/resourceGroups/app" } },
    }
    assert(named(world, "app", print, options):secrets():init { keyVaultKey = key })
    world.emulator:clearRequests()
    return world, options
  end

  local function stalls(world, stack, path)
    world.emulator:inject { path = path, delay = 60 }
    local stalled = stack:start "preview"
    stepUntilAsked(world, path)

    assert(host.finish(world.client, world.client:get(world.subscription)))
    assert.is_false(stalled:done())
    stalled:cancel()
    assert.equal("cancelled", select(2, host.finish(world.client, stalled)).kind)
  end

  it("holds up nothing while Key Vault unwraps its key", function()
    local world <close>, options = start()
    local stack = named(world, "app", function()
      group "app"
      return { password = azure.random.password "admin" }
    end, options)

    stalls(world, stack, "unwrapkey")
    assert.same({ app = "create" }, fixture.ops(host.finish(world.client, stack:start "up")))
  end)

  it("holds up nothing while it reads its state", function()
    local world <close>, options = start()
    options.state = world.emulator.url .. "/states/all"
    stalls(world, named(world, "app", print, options), "/app/journal")
  end)

  it("holds up nothing while it reads another stack's", function()
    local world <close>, options = start()
    local stack = named(world, "app", function()
      azure.stackReference("base", { state = world.emulator.url .. "/states/all" })
    end, options)
    stalls(world, stack, "/base/journal")
  end)
end)

describe("programs that wait in turn", function()
  local function startAll(world, program)
    local operations = {}
    for _, name in ipairs { "a", "b", "c" } do
      operations[name] = named(world, name, program, { config = { name = name } }):start "up"
    end
    return assert(azure.waitAll(operations))
  end

  it("each keep their own stack, components and resources", function()
    local world <close> = fixture.start()
    local Part = azure.component("Part", function(args)
      assert(world.client:get(world.subscription):wait())
      group(args.name .. "-inner")
    end)

    local results = startAll(world, function(config)
      group(config.name .. "-before")
      Part(config.name, { name = config.name })
      assert(world.client:get(world.subscription):wait())
      group(azure.context().stack .. "-after")
    end)
    for name, result in pairs(results) do
      local inner = ("%s/%s-inner"):format(name, name)
      local expected = { [name .. "-before"] = "create", [inner] = "create", [name .. "-after"] = "create" }
      assert.same(expected, fixture.ops(result))
    end
  end)

  it("leave the host outside every stack meanwhile", function()
    local world <close> = fixture.start()
    local isWaiting
    local operation = named(world, "a", function()
      isWaiting = true
      assert(world.client:get(world.subscription):wait())
    end):start "up"
    host.drive(world.client, function()
      return isWaiting
    end)

    assert.error_matches(azure.context, "is about the running stack")
    assert(world.client:create(group "loose"):wait())
    assert.same({}, fixture.ops(operation:wait()))
  end)

  it("each load their own copy of a module that declares", function()
    local world <close> = fixture.start()
    package.preload["infra.own"] = function()
      return { group = group(azure.context().stack) }
    end
    finally(function()
      package.preload["infra.own"] = nil
    end)

    local results = startAll(world, function()
      local own = require "infra.own"
      assert(world.client:get(world.subscription):wait())
      assert(require "infra.own" == own)
      return { name = own.group.name }
    end)
    for name, result in pairs(results) do
      assert.equal(name, result.outputs.name)
    end
    assert.is_nil(package.loaded["infra.own"])
  end)

  it("also do so at the top level of a project's module", function()
    local world <close> = fixture.start()
    local directory = shell.scratch()
    shell.write(directory .. "/azlua.lua", "return { name = 'shop', program = 'main.lua' }")
    shell.write(directory .. "/main.lua", "require 'lookup'")
    shell.write(
      directory .. "/lookup.lua",
      'require("azure").role("Custom", { scope = "/subscriptions/stalled" })'
    )
    world.emulator:inject { path = "stalled", delay = 60, times = math.huge }

    local stalled =
      assert(assert(azure.project(directory)):stack("dev", { client = world.client })):start "up"
    stepUntilAsked(world, "stalled")
    assert(host.finish(world.client, named(world, "fast", function() end):start "up"))
    assert.is_false(stalled:done())
    stalled:cancel()
    assert.equal("cancelled", select(2, host.finish(world.client, stalled)).kind)
  end)

  it("each find the modules of their own project", function()
    local world <close> = fixture.start()
    local operations, path = {}, package.path
    for _, name in ipairs { "a", "b" } do
      local directory = shell.scratch()
      shell.write(directory .. "/azlua.lua", ("return { name = %q, program = 'main.lua' }"):format(name))
      shell.write(directory .. "/early.lua", ("return %q"):format(name))
      shell.write(directory .. "/late.lua", ("return %q"):format(name))
      shell.write(
        directory .. "/main.lua",
        [[local early = require "early"
          assert((...).client:get("/subscriptions"):wait())
          return { names = early .. require "early" .. require "late" }]]
      )
      local options = { client = world.client, config = { client = world.client } }
      operations[name] = assert(assert(azure.project(directory)):stack("dev", options)):start "up"
    end

    world.client:step()
    assert.equal(path, package.path)
    local results = assert(azure.waitAll(operations))
    assert.same({ "aaa", "bbb" }, { results.a.outputs.names, results.b.outputs.names })
  end)
end)

describe("a client's `wait` function", function()
  it("lets runs, requests and lists take turns in the host's coroutines", function()
    local world <close> = fixture.start(nil, { lro = 0.01, latency = 0.002 })
    world.client = world.emulator:client { wait = host.wait }
    local order = {}
    local function deploy(name)
      return function()
        table.insert(order, "start")
        assert(named(world, name, function()
          group(name)
        end):up())
        table.insert(order, "end")
      end
    end

    host.schedule(deploy "a", deploy "b", function()
      table.insert(order, "start")
      assert(world.client:identity())
      for _ in world.client:list(world.subscription .. "/resourceGroups") do
        assert(azure.waitAll {
          world.emulator:client():get(world.subscription),
          world.client:get(world.subscription),
        })
      end
      assert(world.client:put(world:id(), { location = "eastus" }):token())
      table.insert(order, "end")
    end)
    assert.same({ "start", "start", "start", "end", "end", "end" }, order)
  end)

  it("finds the descriptor readable when another coroutine has finished what it waits for", function()
    local world <close> = fixture.start()
    local client = world.emulator:client { wait = host.wait }
    local operation = client:get(world.subscription)
    local sleeper = coroutine.wrap(operation.wait)
    sleeper(operation)

    repeat
    until client:step() == 0
    assert.equal(0, (select(2, client:pollable())))
    assert.equal(world.subscription, sleeper().id)
    client:step()
    assert.is_nil((select(2, client:pollable())))
  end)

  it("is called on the main thread too, and gives way to blocking if it cannot yield", function()
    local script = [[
      local azure = require "azure"
      local emulator <close> = assert(azure.emulator.start { latency = 0.01 })
      local calls = 0
      local client = emulator:client { wait = function() calls = calls + 1; coroutine.yield() end }
      assert(client:get("/subscriptions"):wait())
      assert(calls > 0)
      coroutine.wrap(table.sort)({ 1, 2 }, function() return not client:get("/subscriptions"):wait() end)
      io.write "done"]]
    assert.equal("done", shell.check({ "lua5.4", "-e", script }, { sanitized = true }))
  end)

  it("is called while the Azure CLI names the account", function()
    local directory = shell.scratch()
    shell.write(
      directory .. "/az",
      '#!/bin/sh\necho \'{"id": "from-the-cli", "environmentName": "AzureCloud"}\''
    )
    shell.check { "chmod", "+x", directory .. "/az" }
    local script = [[
      local make = coroutine.wrap(require("azure").client)
      local result, yields = make { wait = coroutine.yield }, 0
      while type(result) == "number" do result, yields = make(), yields + 1 end
      io.write(result:subscriptionId(), " ", tostring(yields > 0))]]
    local env = { PATH = directory .. ":" .. os.getenv "PATH", ARM_USE_CLI = "true" }
    assert.equal(
      "from-the-cli true",
      shell.check({ "lua5.4", "-e", script }, { env = env, sanitized = true })
    )
  end)
end)

describe("confirm", function()
  local function program()
    fixture.group()
  end

  it("yields to whoever resumed the coroutine that waits for the run", function()
    local world <close> = fixture.start()
    local stack = world:stack(program)
    local up = coroutine.wrap(stack.up)

    assert.same({ rg = "create" }, fixture.ops(up(stack, { confirm = coroutine.yield })))
    assert.same({}, world:writes())
    assert.is_true(up(true).applied)
  end)

  it("has a coroutine of its own for the host to resume, if nothing waits for the run", function()
    local world <close> = fixture.start()
    local asking
    local operation = world:stack(program):start("up", {
      confirm = function()
        asking = coroutine.running()
        return coroutine.yield() and world.client:get(world.subscription):wait()
      end,
    })
    host.drive(world.client, function()
      return asking
    end)
    assert.equal(1, world.client:step())
    assert.same({}, world:writes())

    assert(coroutine.resume(asking, true))
    assert.is_true(host.finish(world.client, operation).applied)
  end)

  it("is not waited for once the run is cancelled", function()
    local world <close> = fixture.start()
    local asking
    local operation = world:stack(program):start("up", {
      confirm = function()
        asking = coroutine.running()
        return coroutine.yield()
      end,
    })
    host.drive(world.client, function()
      return asking
    end)

    operation:cancel()
    assert.equal("cancelled", select(2, host.finish(world.client, operation)).kind)
    assert(coroutine.resume(asking, true))
    assert.same({}, world:writes())
  end)

  it("gives up the lock if its coroutine is closed", function()
    local world <close> = fixture.start()
    local stack = world:stack(program)
    local thread = coroutine.create(stack.up)
    assert(coroutine.resume(thread, stack, { confirm = coroutine.yield }))

    assert(coroutine.close(thread))
    assert.same({ rg = "create" }, fixture.ops(stack:up()))
  end)
end)

describe("the example", function()
  for name, ending in pairs { luv = "; the loop woke %d+ times", cqueues = ", 3 at once" } do
    it("on " .. name .. " deploys its tenants", function()
      local argv = { "lua5.4", "examples/hosts/" .. name .. ".lua", shell.scratch() }
      local output = shell.check(argv, { sanitized = true })
      assert.matches(
        "/resourceGroups/fabrikam/providers/Microsoft.Network/networkSecurityGroups/front",
        output
      )
      assert.matches("deployed 3 of 3 stacks" .. ending, output)
    end)
  end
end)
