local azure = require "azure"
local fixture = require "spec.support.fixture"
local server = require "spec.support.server"
local shell = require "spec.support.shell"

local ops, step = fixture.ops, fixture.step

-- A provider over a table of records, which notes each call that changes one. `changes` replaces its fields; false
-- leaves one out.
local function service(changes)
  local it = { records = {}, calls = {}, made = 0 }
  local function store(id, inputs)
    it.records[id] = { zone = inputs.zone, value = inputs.value, size = #tostring(inputs.value) }
    return it.records[id]
  end

  local definition = {
    type = "acme.Record",
    replaceOn = { "zone" },
    create = function(inputs)
      it.made = it.made + 1
      local id = inputs.key or "r" .. it.made
      table.insert(it.calls, "create " .. id)
      return id, store(id, inputs)
    end,
    read = function(id)
      return it.records[id]
    end,
    update = function(id, inputs)
      table.insert(it.calls, "update " .. id)
      return store(id, inputs)
    end,
    delete = function(id)
      table.insert(it.calls, "delete " .. id)
      it.records[id] = nil
    end,
  }
  for name, value in pairs(changes or {}) do
    definition[name] = value or nil
  end
  it.Record = azure.provider(definition)

  function it.one(args, opts, name)
    return function()
      local record = it.Record(name or "a", args, opts)
      return { id = record.id, size = record.size }
    end
  end
  return it
end

local function start(acme)
  return fixture.start { providers = { acme.Record } }
end

describe("a resource of azure.provider", function()
  it("shows the removal of an input that only a failed update had", function()
    local acme
    acme = service {
      update = function(id, inputs)
        acme.records[id] = { zone = inputs.zone, value = inputs.value }
        return nil, "the answer was lost"
      end,
    }
    local world <close> = start(acme)
    assert(world:up(acme.one { zone = "z" }))
    assert.is_nil(world:up(acme.one { zone = "z", value = "tried" }))

    assert.same({ "value" }, fixture.paths(step(assert(world:preview(acme.one { zone = "z" })), "a")))
  end)

  it("is shown as updated when it gains an input that the plan does not read", function()
    local acme = service()
    local world <close> = start(acme)
    world.emulator:set(world:id(), { location = "eastus" })
    assert(world:up(acme.one { zone = "z" }))

    local plan = world:preview(function()
      acme.Record("a", { zone = "z", value = azure.resources.ResourceGroup.get("rg", world:id()).location })
    end, { refresh = false })
    assert.same({ a = "update" }, ops(plan))
  end)

  it("is created, left alone, updated and deleted as its plan shows", function()
    local acme = service()
    local world <close> = start(acme)
    assert.same({ a = "create" }, ops(world:preview(acme.one { value = "one" })))
    assert.same({ id = "r1", size = 3 }, assert(world:up()).outputs)
    assert.same({}, ops(world:up()))
    assert.same({}, ops(world:preview(nil, { refresh = false })))

    local plan = assert(world:preview(acme.one { value = "three" }))
    local change = step(plan, "a").changes[1]
    assert.same(
      { "acme.Record", "value", "one", "three" },
      { step(plan, "a").type, change.path, change.before, change.after }
    )
    assert.same({ id = "r1", size = "[unknown]" }, plan.outputs)
    assert.same({ id = "r1", size = 5 }, assert(world:up()).outputs)

    assert.same({ a = "delete" }, ops(world:destroy()))
    assert.same({ "create r1", "update r1", "delete r1" }, acme.calls)
    assert.same({}, world:recorded())
  end)

  it("compares exactly: letter case, order and empty tables count as they stand", function()
    local acme = service { read = false }
    local world <close> = start(acme)
    assert(
      world:up(acme.one { location = "West US", list = { 1, 2 }, nothing = {}, name = "n", id = "$self/x" })
    )
    assert.same({}, ops(world:preview()))
    local plan = world:preview(acme.one { location = "westus", list = { 2, 1 }, nothing = {}, name = "n" })
    assert.equal(3, #step(assert(plan), "a").changes)
  end)

  it(
    "shows drift in an output that has an input's name, mends it, and is made again when it is gone",
    function()
      local acme = service()
      local world <close> = start(acme)
      assert(world:up(acme.one { value = "one" }))
      acme.records.r1.size = 99
      assert.same({}, ops(world:preview()))

      acme.records.r1.value = "edited"
      assert.is_true(step(assert(world:preview()), "a").changes[1].drift)
      assert.same({ a = "update" }, ops(world:stack():refresh()))
      assert.same({ a = "update" }, ops(world:up(nil, { refresh = false })))
      assert.equal("one", acme.records.r1.value)

      acme.records.r1 = nil
      assert.equal("r2", assert(world:up()).outputs.id)
    end
  )

  it("is replaced, with consent, for a change in replaceOn or for any change if it has no update", function()
    for _, case in ipairs {
      { {}, { zone = "b", value = 1 } },
      { { update = false }, { zone = "a", value = 2 } },
    } do
      local acme = service(case[1])
      local world <close> = start(acme)
      assert(world:up(acme.one { zone = "a", value = 1 }))
      assert.same({ a = "replace" }, ops(world:preview(acme.one(case[2]))))
      assert.is_nil(world:up())
      assert.equal("r2", assert(world:up(nil, { allowReplace = true })).outputs.id)
      assert.same({ "create r1", "delete r1", "create r2" }, acme.calls)
    end
  end)

  it("takes Outputs from Azure's resources and gives its own to them", function()
    local acme = service()
    local world <close> = start(acme)
    assert(world:up(function()
      local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg", location = "eastus" })
      local record = acme.Record("a", { value = group.provisioningState })
      azure.network.RouteTable(
        "t",
        { resourceGroupName = "rg", routeTableName = "t", tags = { record = record.id } }
      )
    end))
    assert.equal("Succeeded", acme.records.r1.value)
    assert.equal("r1", world.emulator:get(world:id "Microsoft.Network/routeTables/t").tags.record)
    assert.same({}, ops(world:preview()))
    assert(world:destroy())
    assert.same({}, acme.records)
  end)

  it("honours protect, retainOnDelete, ignoreChanges and aliases", function()
    local acme = service()
    local world <close> = start(acme)
    assert(world:up(acme.one({ value = 1, key = "k" }, { protect = true })))
    assert.equal("protected", select(2, world:destroy()).kind)

    local opts = { protect = true, aliases = { "a" }, ignoreChanges = { "value" } }
    assert.same({}, ops(world:up(acme.one({ value = 2, key = "k" }, opts, "b"))))
    assert.same({ b = "ready" }, world:recorded())
    assert(world:up(acme.one({ value = 2, key = "k", more = true }, opts, "b")))
    assert.equal(1, acme.records.k.value)

    assert(world:up(acme.one({ value = 1, key = "k", more = true }, { retainOnDelete = true }, "b")))
    assert(world:destroy())
    assert.same({ "create k", "update k" }, acme.calls)
  end)

  it("is not deleted under its old name when a rename gives the same id again", function()
    local acme = service()
    local world <close> = start(acme)
    assert(world:up(acme.one { value = 1, key = "k" }))
    assert(world:up(acme.one({ value = 1, key = "k" }, nil, "b"), { force = true }))
    assert.same({ "create k", "create k" }, acme.calls)
    assert.same({ b = "ready" }, world:recorded())
  end)

  it("is imported by its id, and updated only where it differs", function()
    local acme = service()
    local world <close> = start(acme)
    acme.records.x, acme.records.y = { value = 1 }, { value = 1 }
    assert.matches("does not exist", select(2, world:preview(acme.one({}, { import = "z" }))).message)
    assert(world:up(function()
      acme.Record("x", { value = 1 }, { import = "x" })
      acme.Record("y", { value = 2 }, { import = "y" })
    end))
    assert.same({ "update y" }, acme.calls)
    assert.same({}, ops(world:preview()))
  end)

  it("is applied from a saved plan, unless it has changed since", function()
    local acme = service()
    local world <close> = start(acme)
    local path = shell.scratch() .. "/plan.json"
    assert(assert(world:preview(acme.one { value = 1 })):save(path))
    assert(world:up(nil, { plan = path }))

    assert(assert(world:preview(acme.one { value = 2 })):save(path))
    acme.records.r1 = nil
    assert.equal("plan", select(2, world:up(nil, { plan = path })).kind)
    assert.same({ "create r1" }, acme.calls)
  end)

  it("keeps secret inputs and outputs out of plans, errors and the state", function()
    local received
    local acme = service {
      secrets = { "password", "token" },
      create = function(inputs)
        received = inputs
        return "r", { token = "canary-token", echo = "is " .. inputs.value, password = inputs.password }
      end,
      read = function(_, outputs)
        return outputs
      end,
      update = function(_, inputs)
        error("refused " .. inputs.password)
      end,
    }
    local world <close> = start(acme)
    local function program(password)
      return function()
        return { token = acme.Record("a", { value = azure.secret "canary-value", password = password }).token }
      end
    end

    local result = assert(world:up(program "canary-one"))
    assert.same({ value = "canary-value", password = "canary-one" }, received)
    assert.same({}, ops(world:up()))
    local _, err = world:up(program "canary-two")
    assert.matches("refused %[secret%]", err.message)
    assert.not_matches(
      "canary",
      azure.json.encode { result.steps, result.outputs, err.steps } .. world:files()
    )
  end)

  it("cannot be exported, and the error names it", function()
    local acme = service()
    local world <close> = start(acme)
    assert.matches("dns.*acme%.Record", select(2, world:stack(acme.one({}, nil, "dns")):template()).message)
  end)
end)

describe("a provider's function", function()
  it("fails its own step alone, with its line, whatever it does wrong", function()
    for pattern, create in pairs {
      ["raised.*boom"] = function()
        error "boom"
      end,
      ["failed: no room"] = function()
        return nil, "no room"
      end,
      ["must give an id"] = function()
        return { "id" }
      end,
      ["yielded"] = function()
        coroutine.yield(1)
      end,
      ["cannot be declared"] = function()
        azure.resources.ResourceGroup("inner", { location = "eastus" })
      end,
    } do
      local acme = service { create = create }
      local world <close> = start(acme)
      local _, err = world:up(function()
        acme.Record("a", {})
        azure.resources.ResourceGroup("rg", { location = "eastus" })
      end)
      assert.matches("provider_spec.lua:%d+: create of acme.Record .*" .. pattern, err.message)
      assert.same({ rg = "ready" }, world:recorded())
    end
  end)

  for pattern, outputs in pairs {
    ["table of outputs, not string"] = "outputs",
    ["cannot be stored: outputs.run"] = { run = print },
  } do
    it("keeps the id of a create that gave bad outputs: " .. pattern, function()
      local creates = 0
      local acme
      acme = service {
        create = function(inputs)
          creates, acme.records.made = creates + 1, { value = inputs.value }
          return "made", outputs
        end,
      }
      local world <close> = start(acme)
      assert.matches(pattern, select(2, world:up(acme.one { value = 1 })).message)
      assert.same({ a = "failed" }, world:recorded())

      assert.equal("made", assert(world:up()).outputs.id)
      assert(world:destroy())
      assert.same({ 1, {} }, { creates, acme.records })
    end)
  end

  it("waits for the client's operations without holding up the others", function()
    local plane <close> = server.start { { body = { n = 1 }, delay = 0.3, times = math.huge } }
    local acme = service {
      read = false,
      create = function(_, context)
        local first = context.client:request { url = plane.url }
        local all = assert(azure.waitAll { context.client:request { url = plane.url } })
        return context.name, { n = assert(first:wait()).n + all[1].n, status = first:response().status }
      end,
    }
    local world <close> = start(acme)
    local result = assert(world:up(function()
      return { a = acme.Record("a").n, b = acme.Record("b").status, c = acme.Record("c").id }
    end))
    assert.same({ a = 2, b = 200, c = "c" }, result.outputs)
    assert.equal(6, plane:requests()[6].open)
  end)

  it("waits for the pages of a list in the same way", function()
    local arm <close> = server.start {
      { path = "page=2", body = { value = { 3 } }, times = 2 },
      { body = { value = { 1, 2 }, nextLink = "$URL/tenants?page=2" }, delay = 0.3, times = 2 },
    }
    local client <close> = arm:client()
    local acme = service {
      read = false,
      create = function(_, context)
        local sum = 0
        for item in client:list "/tenants" do
          sum = sum + item
        end
        return context.name, { sum = sum }
      end,
    }
    local world <close> = start(acme)
    local result = assert(world:up(function()
      return { a = acme.Record("a").sum, b = acme.Record("b").sum }
    end))
    assert.same({ { a = 6, b = 6 }, 2 }, { result.outputs, arm:requests()[2].open })
  end)

  it("is given up after its timeout, and the next run says what may exist", function()
    local plane <close> = server.start { { delay = 200 } }
    local acme = service {
      create = function(_, context)
        return context.client:request({ url = plane.url }):wait()
      end,
    }
    local world <close> = start(acme)
    assert.equal("timeout", select(2, world:up(acme.one({}, { customTimeouts = { create = 0.05 } }))).kind)
    assert.matches("may exist", select(2, world:up()).message)
    assert.equal(1, #plane:requests())
  end)
end)

describe("a create that a kill has cut short", function()
  local function kill(world)
    local script = [[
      local azure = require "azure"
      local Record = azure.provider { type = "acme.Record", delete = print, create = function() os.execute "kill -9 $PPID" end }
      azure.stack({ state = os.getenv "STATE", program = function() Record("a", { value = 1 }) end }):up()]]
    local env = world.emulator:env()
    env.STATE = world.state
    assert.equal(137, shell.run({ "lua5.4", "-e", script }, { env = env, sanitized = true }).status)
  end

  it("has an ignored edit undone once that is no longer ignored", function()
    local acme = service()
    local world <close> = start(acme)
    kill(world)
    acme.records.found = { value = 2, size = 1 }
    assert(world:up(acme.one({ value = 1 }, { import = "found", ignoreChanges = { "value" } })))
    assert.equal(2, acme.records.found.value)

    assert(world:up(acme.one { value = 1 }))
    assert.equal(1, acme.records.found.value)
  end)

  it("is neither repeated nor dropped, until it is imported", function()
    local acme = service()
    local world <close> = start(acme)
    kill(world)
    for _, options in ipairs { {}, { refresh = false } } do
      assert.matches(
        "may exist.*import.*state remove a",
        select(2, world:up(acme.one { value = 1 }, options)).message
      )
    end
    assert.matches("may exist", select(2, world:destroy()).message)
    assert.same({ a = "creating" }, world:recorded())

    acme.records.found = { value = 1, size = 1 }
    assert.equal("found", assert(world:up(acme.one({ value = 1 }, { import = "found" }))).outputs.id)
    assert.same({ {}, { a = "ready" } }, { acme.calls, world:recorded() })
  end)

  it("is made anew once it has been forgotten", function()
    local acme = service()
    local world <close> = start(acme)
    kill(world)
    assert(world:stack():forget "a")
    assert(world:up(acme.one { value = 1 }))
    assert.same({ "create r1" }, acme.calls)
  end)
end)

describe("a record whose provider is missing", function()
  it("is an error that names the provider, and stays in the state", function()
    local acme = service()
    local world <close> = fixture.start()
    assert(world:up(acme.one { value = 1 }))
    local function other()
      azure.resources.ResourceGroup("rg", { location = "eastus" })
    end
    for _, method in ipairs { "up", "destroy", "refresh" } do
      local stack = world:stack(other)
      assert.matches("acme%.Record.*providers", select(2, stack[method](stack)).message)
    end
    assert.same({ a = "ready" }, world:recorded())

    assert(world:stack(acme.one { value = 1 }):destroy())
    assert.same({}, acme.records)
  end)
end)

describe("azure.provider", function()
  it("refuses a definition or a declaration that makes no sense", function()
    for pattern, changes in pairs {
      ["delete is required"] = { delete = false },
      ["read: expected a function"] = { read = "x" },
      ["type: expected a name"] = { type = "Microsoft.Network/routeTables" },
      ["the library's own"] = { type = "storage.Blob" },
      ["did you mean 'replaceOn'"] = { replacesOn = {} },
      ["secrets: expected a list of strings"] = { secrets = { 1 } },
    } do
      assert.error_matches(function()
        service(changes)
      end, pattern)
    end

    local acme = service()
    assert.error_matches(acme.one {}, "only a stack's program")
    local world <close> = start(acme)
    assert.matches(
      "unknown option 'parent'",
      select(2, world:preview(acme.one({}, { parent = "x" }))).message
    )
    assert.matches(
      "duplicate",
      select(
        2,
        world:preview(function()
          acme.Record "a"
          acme.Record "a"
        end)
      ).message
    )
  end)
end)
