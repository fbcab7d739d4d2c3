-- Reading by listing: what it saves, and that no listing can change what a plan says.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"

local NSGS = "Microsoft.Network/networkSecurityGroups"
local NETWORKS = "Microsoft.Network/virtualNetworks"
local IDENTITIES = "Microsoft.ManagedIdentity/userAssignedIdentities"

-- A program of `count` resources "r1", "r2"...; the first alone gets `args` and `opts`.
local function many(declare, count, args, opts)
  return function()
    fixture.group()
    for index = 1, count do
      local own = { tags = { team = "blue" } }
      declare("r" .. index, index == 1 and fixture.with(own, args) or own, index == 1 and opts or nil)
    end
  end
end

local function networks(count, subnets, subnetOptions)
  return function()
    fixture.group()
    for index = 1, count do
      local network = fixture.network("net" .. index)
      for inner = 1, subnets do
        local args = { addressPrefix = ("10.0.%d.0/24"):format(inner) }
        fixture.subnet(("s%d-%d"):format(index, inner), network, args, subnetOptions)
      end
    end
  end
end

local function deployed(program, emulatorOptions)
  local world = fixture.start(nil, fixture.with({ lro = false }, emulatorOptions))
  assert(world:up(program))
  return world
end

-- How often the last run has read each path but the group's, by its last segment.
local function reads(world)
  local counts = {}
  for _, request in ipairs(world.emulator:requests()) do
    local name = request.path:match "[^/]*$"
    if request.method == "GET" and name ~= "rg" then
      counts[name] = (counts[name] or 0) + 1
    end
  end
  assert((counts.permissions or 0) <= 1, "the preflight has asked for the caller's rights more than once")
  counts.permissions = nil
  return counts
end

local function eachOnce(count, others)
  local counts = {}
  for index = 1, count do
    counts["r" .. index] = 1
  end
  return fixture.with(counts, others)
end

-- The next listing of the type is what it would be now, after `change` has had the page.
local function forgeListing(world, armType, change)
  local page = { value = azure.array() }
  for entry in world.client:list(world:id(armType)) do
    page.value[#page.value + 1] = entry
  end
  change(page.value, page)
  world.emulator:inject { method = "GET", path = armType, status = 200, body = azure.json.encode(page) }
end

local function addForeign(world, prefix, count)
  for index = 1, count do
    world.emulator:set(world:id(("%s/%s%d"):format(NSGS, prefix, index)), { location = "eastus" })
  end
end

local function setTeam(team)
  return function(body)
    body.tags.team = team
  end
end

describe("a plan with nothing to do", function()
  it("reads four of a type with one listing, and three with a GET each", function()
    local world <close> = deployed(many(fixture.nsg, 3))
    assert.same({}, fixture.ops(world:preview()))
    assert.same(eachOnce(3), reads(world))

    assert(world:up(many(fixture.nsg, 4)))
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ networkSecurityGroups = 1 }, reads(world))
  end)

  it("lists two children of one parent, once the reads are more than Azure takes at once", function()
    local function topics(count)
      return function()
        local bus = azure.servicebus.Namespace("bus", {}, { parent = fixture.group() })
        for index = 1, count do
          local topic = azure.servicebus.Topic("t" .. index, {}, { parent = bus })
          azure.servicebus.Subscription("a" .. index, {}, { parent = topic })
          azure.servicebus.Subscription("b" .. index, {}, { parent = topic })
        end
      end
    end
    local world <close> = deployed(topics(20))
    assert.same({}, fixture.ops(world:preview()))
    assert.is_nil(reads(world).subscriptions)

    assert(world:up(topics(130)))
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ 130, nil }, { reads(world).subscriptions, reads(world).a1 })
  end)

  it("follows the pages, but not for the last few", function()
    local world <close> = deployed(many(fixture.nsg, 32), { pageSize = 10 })
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ networkSecurityGroups = 3, r8 = 1, r9 = 1 }, reads(world))
  end)

  it("lists at the API version of the records", function()
    local world <close> = deployed(many(function(name)
      azure.type(NSGS .. "@2023-09-01")(name, { name = name, resourceGroupName = "rg" })
    end, 4))
    assert.same(
      {},
      fixture.ops(world:preview(many(function(name)
        azure.type(NSGS)(name, { name = name, resourceGroupName = "rg" })
      end, 4)))
    )
    assert.same({ networkSecurityGroups = 1 }, reads(world))
    assert.equal("2023-09-01", world:request("GET", "networkSecurityGroups").query["api-version"])

    assert(world:preview(nil, { upgradeApi = true }))
    assert.same(eachOnce(4), reads(world))
  end)

  it("finds children in their parents' entries", function()
    local world <close> = deployed(networks(3, 5))
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ virtualNetworks = 1 }, reads(world))
  end)

  it("lists children by their parent when its listing is refused", function()
    local world <close> = deployed(networks(2, 5))
    world.emulator:inject { path = NETWORKS, status = 403, code = "AuthorizationFailed" }
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ virtualNetworks = 1, net1 = 1, net2 = 1, subnets = 2 }, reads(world))
  end)

  it("lists children that their parent does not hold", function()
    local world <close> = deployed(function()
      fixture.group()
      local zone = azure.type "Microsoft.Network/dnsZones"(
        "zone",
        { name = "example.com", resourceGroupName = "rg", location = "global" }
      )
      for index = 1, 6 do
        local args = { name = "host" .. index, properties = { TTL = 60 } }
        azure.type "Microsoft.Network/dnsZones/A"("host" .. index, args, { parent = zone })
      end
    end)
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ ["example.com"] = 1, A = 1 }, reads(world))
  end)

  it("does not list a type whose values are read elsewhere", function()
    local world <close> = deployed(many(function(name)
      azure.type "Microsoft.Web/sites"(name, { name = "site-" .. name, resourceGroupName = "rg" })
    end, 5))
    assert.same({}, fixture.ops(world:preview()))
    assert.is_nil(reads(world).sites)
    assert.equal(1, reads(world)["site-r5"])
  end)

  it("is confirmed although Azure withholds a secret, and still sees that secret change", function()
    local function servers(first)
      return many(function(name)
        local password = azure.secret(name == "r1" and first or "first-Passw0rd")
        azure.sql.Server(name, {
          resourceGroupName = "rg",
          serverName = name,
          administratorLogin = "operator",
          administratorLoginPassword = password,
        })
      end, 4)
    end
    local world <close> = deployed(servers "first-Passw0rd")
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ servers = 1 }, reads(world))
    assert.same({ r1 = "update" }, fixture.ops(world:preview(servers "second-Passw0rd")))
    assert.same({ servers = 1, r1 = 1 }, reads(world))
  end)

  it("serves a refresh too, which reads by GET whatever is not exactly as recorded", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    world:tamper(world:id(NSGS .. "/r2"), function(body)
      body.properties.flushConnection = true
    end)
    assert(world:stack():refresh())
    assert.same({ networkSecurityGroups = 1, r2 = 1 }, reads(world))
  end)

  it("sends a GET for each with listings = false", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    world.options.listings = false
    assert.same({}, fixture.ops(world:preview()))
    assert.same(eachOnce(6), reads(world))
    assert.error_matches(function()
      azure.stack { listings = "no" }
    end, "listings: expected a boolean")
  end)
end)

describe("a stack that is spread over many groups", function()
  local function spread(groups)
    return function()
      for index = 1, groups do
        local group = scenario.group("g" .. index, "g" .. index)
        local network = fixture.network("net" .. index, { resourceGroupName = group.name })
        fixture.subnet("s" .. index, network, { resourceGroupName = group.name })
        fixture.nsg("r" .. index, { resourceGroupName = group.name, tags = { team = "blue" } })
      end
    end
  end

  it("lists each type once for the subscription, and settles drift by a GET", function()
    local world <close> = deployed(spread(20))
    world:tamper(("%s/resourceGroups/g7/providers/%s/r7"):format(world.subscription, NSGS), function(body)
      body.tags.team = "red"
    end)
    assert.same({ r7 = "update" }, fixture.ops(world:preview()))
    assert.same({ resourceGroups = 1, virtualNetworks = 1, networkSecurityGroups = 1, r7 = 1 }, reads(world))
  end)

  it("reads each resource when the subscription's listing is refused", function()
    local world <close> = deployed(spread(20))
    world.emulator:inject { method = "GET", path = world.subscription .. "/providers/" .. NSGS, status = 403 }
    assert.same({}, fixture.ops(world:preview()))
    assert.same(
      eachOnce(20, { resourceGroups = 1, virtualNetworks = 1, networkSecurityGroups = 1 }),
      reads(world)
    )
  end)

  it("does not list the subscription while it is small", function()
    local world <close> = deployed(spread(8))
    assert.same({}, fixture.ops(world:preview()))
    assert.is_nil(reads(world).networkSecurityGroups)
  end)
end)

describe("an import", function()
  local function imports(args)
    return function()
      for index = 1, 6 do
        local own = { tags = { team = "blue" }, location = "eastus" }
        fixture.nsg("r" .. index, index == 1 and fixture.with(own, args) or own, { import = true })
      end
    end
  end

  local function existing()
    local world = fixture.start(nil, { lro = false })
    world.emulator:set(world:id(), { location = "eastus" })
    for index = 1, 6 do
      world.emulator:set(world:id(NSGS .. "/r" .. index), { location = "eastus", tags = { team = "blue" } })
    end
    return world
  end

  it("is previewed by a listing, and applied from a GET, also by a saved plan", function()
    local world <close>, path = existing(), shell.scratch() .. "/plan.json"
    local plan = assert(world:preview(imports()))
    assert.same({ networkSecurityGroups = 1 }, reads(world))
    assert.same({ 6, true }, { plan.summary.same, plan.steps[1].import })

    assert(plan:save(path))
    assert(world:up(imports(), { plan = path }))
    assert.same(eachOnce(6), reads(world))
    assert.same({}, world:writes())
  end)

  it("shows its outputs in a plan that trusts the state, as applying finds them", function()
    local world <close>, path = existing(), shell.scratch() .. "/plan.json"
    local function program()
      imports()()
      return { team = fixture.nsg("r7", { tags = { team = "blue" } }, { import = true }).tags.team }
    end
    world.emulator:set(world:id(NSGS .. "/r7"), { location = "eastus", tags = { team = "blue" } })

    local plan = assert(world:preview(program, { refresh = false }))
    assert.equal("blue", plan.outputChanges[1].after)
    assert(plan:save(path))
    assert(world:up(program, { plan = path }))
  end)

  it("is settled by a GET where the entry differs, lacks a path, or would refuse it", function()
    local world <close> = existing()
    forgeListing(world, NSGS, function(entries)
      entries[1].tags.team, entries[2].tags, entries[3].location = "red", nil, "westus"
    end)
    assert.equal(6, assert(world:preview(imports())).summary.same)
    assert.same({ networkSecurityGroups = 1, r1 = 1, r2 = 1, r3 = 1 }, reads(world))
  end)
end)

describe("a GET settles", function()
  local ONE_MORE = { networkSecurityGroups = 1, r1 = 1 }

  it("drift, an edit, and a resource that is gone", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    world:tamper(world:id(NSGS .. "/r2"), setTeam "red")
    world.emulator:remove(world:id(NSGS .. "/r3"))
    local plan = assert(world:preview(many(fixture.nsg, 6, { tags = { team = "green" } })))
    assert.same({ r1 = "update", r2 = "update", r3 = "create" }, fixture.ops(plan))
    assert.same(eachOnce(3, { networkSecurityGroups = 1 }), reads(world))
  end)

  it("drift in a child that its parent's entry shows", function()
    local world <close> = deployed(networks(2, 3))
    world:tamper(world:id(NETWORKS .. "/net2/subnets/s2-1"), function(body)
      body.properties.addressPrefix = "10.0.9.0/24"
    end)
    assert.same({ ["s2-1"] = "update" }, fixture.ops(world:preview()))
    assert.same({ virtualNetworks = 1, ["s2-1"] = 1 }, reads(world))
  end)

  for what, forge in pairs {
    ["a difference that is none"] = function(entries)
      entries[1].tags.team, entries[1].location = "red", "westus"
    end,
    ["a member that is not there"] = function(entries)
      entries[1].tags.owner = "nobody"
    end,
    ["a declared path that the entry lacks"] = function(entries)
      entries[1].tags = nil
    end,
    ["an answered path that the entry lacks"] = function(entries)
      entries[1].properties.provisioningState = nil
    end,
    ["a missing entry"] = function(entries)
      table.remove(entries, 1)
    end,
    ["an entry that is no resource"] = function(entries)
      entries[1] = "r1"
    end,
    ["a namesake from another group"] = function(entries)
      entries[1].id = entries[1].id:gsub("/rg/", "/other/")
    end,
  } do
    it(what, function()
      local world <close> = deployed(many(fixture.nsg, 6))
      forgeListing(world, NSGS, forge)
      local plan = assert(world:preview())
      assert.same({}, fixture.ops(plan))
      assert.same({}, plan.warnings)
      assert.is_nil(fixture.step(plan, "r1").foreign)
      assert.same(ONE_MORE, reads(world))
    end)
  end

  it("a declared path that Azure has never shown", function()
    local program = many(fixture.nsg, 6, { flushConnection = false })
    local world <close> = fixture.start(nil, { lro = false })
    assert(world:up(many(fixture.nsg, 6)))
    local answer = azure.json.encode(world.emulator:get(world:id(NSGS .. "/r1")))
    world.emulator:inject { path = NSGS .. "/r1", times = math.huge, status = 200, body = answer }
    assert(world:up(program))
    world.emulator:clearFaults()

    forgeListing(world, NSGS, function() end)
    world:tamper(world:id(NSGS .. "/r1"), function(body)
      body.properties.flushConnection = true
    end)
    assert.same({ r1 = "update" }, fixture.ops(world:preview()))
  end)

  for what, fault in pairs {
    ["is forbidden"] = { status = 403, code = "AuthorizationFailed" },
    ["is not offered"] = { status = 404, code = "NoHttpResourceFound" },
    ["fails"] = { status = 500 },
    ["meets the provider's own rate limit"] = { status = 429, code = "RetryableError", retryAfter = 300 },
    ["is cut off"] = { truncate = true },
    ["is no list"] = { status = 200, body = '{"value":7}' },
  } do
    it("all, with no second try, when the listing " .. what, function()
      local world <close> = deployed(many(fixture.nsg, 6))
      world:tamper(world:id(NSGS .. "/r2"), setTeam "red")
      world.emulator:inject(fixture.with({ path = NSGS }, fault))
      local plan = assert(world:preview())
      assert.same({ r2 = "update" }, fixture.ops(plan))
      assert.same({}, plan.warnings)
      assert.same(eachOnce(6, { networkSecurityGroups = 1 }), reads(world))
    end)
  end

  it("none when the listing only meets the subscription's rate limit", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    world.emulator:inject { path = NSGS, status = 429, code = "SubscriptionRequestsThrottled", retryAfter = 0 }
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ networkSecurityGroups = 2 }, reads(world))
  end)

  it("the rest when the next page is at another origin", function()
    local world <close> = deployed(many(fixture.nsg, 12))
    local other <close> = assert(azure.emulator.start {})
    forgeListing(world, NSGS, function(entries, page)
      page.value = { table.unpack(entries, 1, 6) }
      page.nextLink = other.url .. world:id(NSGS)
    end)
    assert.same({}, fixture.ops(world:preview()))
    assert.same({}, other:requests())
    assert.equal(1, reads(world).r9)
  end)

  it("others' members, and whatever is exclusive", function()
    local world <close> = deployed(many(fixture.nsg, 6, nil, { exclusive = true }))
    forgeListing(world, NSGS, function(entries)
      entries[2].tags.owner = "audit"
    end)
    for _, name in ipairs { "r1", "r2" } do
      world:tamper(world:id(NSGS .. "/" .. name), function(body)
        body.tags.owner = "audit"
      end)
    end
    local plan = assert(world:preview())
    assert.same({ r1 = "update" }, fixture.ops(plan))
    assert.same({ "tags.owner" }, fixture.step(plan, "r2").foreign)
  end)

  it("what an update carries over", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    forgeListing(world, NSGS, function() end)
    world:tamper(world:id(NSGS .. "/r1"), function(body)
      body.properties.flushConnection, body.tags.owner = true, "audit"
    end)
    local plan = assert(world:up(many(fixture.nsg, 6, { tags = { team = "green" } })))
    assert.same({ "properties.flushConnection" }, fixture.step(plan, "r1").carried)
    local body = world.emulator:get(world:id(NSGS .. "/r1"))
    assert.is_true(body.properties.flushConnection)
    assert.same({ team = "green", owner = "audit" }, body.tags)
  end)

  it("a new declaration that Azure already matches, so that the baseline follows", function()
    local ignoring = { ignoreChanges = { "tags.other" } }
    local world <close> = deployed(many(fixture.nsg, 6, nil, ignoring))
    world:tamper(world:id(NSGS .. "/r1"), setTeam "green")
    assert.same({}, fixture.ops(world:up(many(fixture.nsg, 6, { tags = { team = "green" } }, ignoring))))

    world:tamper(world:id(NSGS .. "/r1"), setTeam "blue")
    assert.same({ r1 = "update" }, fixture.ops(world:preview()))
  end)
end)

describe("a listing of other people's resources", function()
  it("is given up after one page", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    addForeign(world, "a", 1000)
    assert.same({}, fixture.ops(world:preview()))
    assert.same(eachOnce(6, { networkSecurityGroups = 1 }), reads(world))
  end)

  it("is left once ours have been seen", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    addForeign(world, "z", 1000)
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ networkSecurityGroups = 1 }, reads(world))
  end)

  it("gets one more page for each 50 of ours", function()
    local world <close> = deployed(many(fixture.nsg, 100))
    addForeign(world, "a", 200)
    assert.same({}, fixture.ops(world:preview()))
    assert.same({ networkSecurityGroups = 3 }, reads(world))

    addForeign(world, "b", 1000)
    assert.same({}, fixture.ops(world:preview()))
    assert.same(eachOnce(100, { networkSecurityGroups = 3 }), reads(world))
  end)
end)

describe("an entry", function()
  local function exporting(pick)
    return function()
      fixture.group()
      local first = fixture.identity("r1", { tags = { team = "blue" } })
      for index = 2, 5 do
        fixture.identity("r" .. index)
      end
      return { value = pick(first) }
    end
  end

  local function principal(identity)
    return identity.principalId
  end

  it("gives an Output a value that is as recorded", function()
    local world <close> = deployed(exporting(principal))
    local recorded = world:stack():outputs().value
    assert.equal(recorded, assert(world:preview()).outputs.value)
    assert.same({ userAssignedIdentities = 1 }, reads(world))
  end)

  it("gives an Output no other value", function()
    local world <close> = deployed(exporting(principal))
    local recorded = world:stack():outputs().value
    forgeListing(world, IDENTITIES, function(entries)
      entries[1].properties.principalId = "stale"
    end)
    assert.equal(recorded, assert(world:up()).outputs.value)
    assert.same({ userAssignedIdentities = 1, r1 = 1 }, reads(world))
  end)

  it("does not tell an Output that a value is absent, or what a table holds", function()
    local world <close> = deployed(many(fixture.nsg, 5))
    forgeListing(world, NSGS, function() end)
    world:tamper(world:id(NSGS .. "/r1"), function(body)
      body.properties.flushConnection, body.tags.owner = true, "audit"
    end)
    local result = assert(world:up(function()
      local first
      many(function(name, args)
        local declared = fixture.nsg(name, args)
        first = first or declared
      end, 5)()
      return { flushes = first.flushConnection, tags = first.tags }
    end))
    assert.same({ flushes = true, tags = { team = "blue", owner = "audit" } }, result.outputs)
    assert.same({ networkSecurityGroups = 1, r1 = 1 }, reads(world))
  end)

  it("never reaches the state", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    forgeListing(world, NSGS, function(entries)
      entries[1].properties.note = "only-in-the-listing"
    end)
    assert(world:up(many(fixture.nsg, 6, nil, { protect = true })))
    assert.same({ networkSecurityGroups = 1 }, reads(world))
    assert.is_true(world:stack():resources()[2].protect)
    assert.is_nil(world:files():find("only-in-the-listing", 1, true))
  end)
end)

describe("a destroy", function()
  local STRANGER = NETWORKS .. "/net1/subnets/theirs"

  it("plans with a listing, and names a foreign child by a GET", function()
    local world <close> = deployed(networks(5, 1))
    assert(world:preview(nil, { destroy = true }))
    assert.same({ deploymentStacks = 1, resources = 1, virtualNetworks = 1 }, reads(world))

    world.emulator:set(world:id(STRANGER), { properties = { addressPrefix = "10.0.9.0/24" } })
    local plan = assert(world:preview(nil, { destroy = true }))
    assert.same({ world:id(STRANGER) }, fixture.step(plan, "net1").foreign)
    assert.same({ deploymentStacks = 1, resources = 1, virtualNetworks = 1, net1 = 1 }, reads(world))
  end)

  it("keeps a foreign child that the listing has left out, even with force", function()
    local world <close> = deployed(networks(5, 1))
    forgeListing(world, NETWORKS, function() end)
    world.emulator:set(world:id(STRANGER), { properties = { addressPrefix = "10.0.9.0/24" } })
    assert.matches("the plan did not show", scenario.refusal(world:destroy { force = true }).message)
    assert.is_table(world.emulator:get(world:id(STRANGER)))
  end)
end)

describe("a run that is interrupted", function()
  it("does not wait for its listing", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    world.emulator:inject { path = NSGS, delay = 600 }
    local err = scenario.refusal(world:preview(nil, {
      interrupt = function()
        return reads(world).networkSecurityGroups ~= nil
      end,
    }))
    assert.equal("cancelled", err.kind)
    assert.same({ networkSecurityGroups = 1 }, reads(world))
  end)
end)

describe("azlua", function()
  it("reads each resource with --no-listings", function()
    local world <close> = deployed(many(fixture.nsg, 0))
    local program = shell.scratch() .. "/infra.lua"
    shell.write(
      program,
      [[
      local azure = require "azure"
      local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg", location = "eastus" })
      for index = 1, 4 do
        local name = "r" .. index
        azure.network.NetworkSecurityGroup(name, { networkSecurityGroupName = name, resourceGroupName = group.name })
      end
    ]]
    )
    local function azlua(...)
      world.emulator:clearRequests()
      local argv = { os.getenv "AZLUA", ... }
      table.move({ "--state", world.state, program }, 1, 3, #argv + 1, argv)
      shell.check(argv, { env = world.emulator:env(), dir = shell.scratch() })
      local counts = reads(world)
      return counts.networkSecurityGroups, counts.r1
    end

    azlua("up", "--yes")
    assert.same({ 1 }, { azlua "preview" })
    assert.same({ nil, 1 }, { azlua("preview", "--no-listings") })
  end)
end)

describe("a first up", function()
  it("reads what it makes in a new group only after the write", function()
    local world <close> = deployed(many(fixture.nsg, 6))
    assert.same(eachOnce(6), reads(world))
  end)
end)
