local azure = require "azure"
local newWorld = require "spec.script.world"

local function namesOf(items)
  local names = {}
  for index, item in ipairs(items) do
    names[index] = item.name
  end
  return names
end

local function drain(iterator)
  local items = {}
  for item in iterator do
    items[#items + 1] = item
  end
  return items
end

---Three route tables in each of three subscriptions.
local function estate(world)
  local subscriptions = {}
  for s = 1, 3 do
    subscriptions[s] = ("00000000-0000-0000-0000-00000000001%d"):format(s)
    local group = ("/subscriptions/%s/resourceGroups/rg"):format(subscriptions[s])
    assert(world.client:put(group, { location = "eastus" }):wait())
    for t = 1, 3 do
      local id = ("%s/providers/Microsoft.Network/routeTables/t%d%d"):format(group, s, t)
      assert(
        world.client:put(id, { location = "eastus", tags = { Env = t == 2 and "dev" or "prod" } }):wait()
      )
    end
  end
  return subscriptions
end

describe("a list of a class", function()
  it("has the resources of a subscription, a group or a parent", function()
    local world <close> = newWorld()
    local client, network = world.client, world:network("hub", { "db", "web" })
    local account = world:account "files"
    assert(client:put(account.id .. "/blobServices/default/containers/site", {}):wait())

    assert.same({ "hub" }, namesOf(drain(client:list(azure.network.VirtualNetwork))))
    assert.same({ "rg" }, namesOf(drain(client:list(azure.resources.ResourceGroup))))
    assert.same(
      { "hub" },
      namesOf(drain(client:list(azure.network.VirtualNetwork, { resourceGroupName = "rg" })))
    )
    assert.same({ "db", "web" }, namesOf(drain(client:list(azure.network.Subnet, { parent = network }))))
    assert.same({ "site" }, namesOf(drain(client:list(azure.storage.BlobContainer, { parent = account }))))
    assert.equal("10.0.1.0/24", client:list(azure.network.Subnet, { parent = network })().addressPrefix)
  end)

  it("reads several subscriptions side by side, once each, and picks by tags", function()
    local world <close> = newWorld { pageSize = 1 }
    local subscriptions = estate(world)
    subscriptions[4] = "/subscriptions/" .. subscriptions[1]
    local options = { subscriptions = subscriptions, tags = { env = "dev" } }

    local iterator = world.client:list(azure.network.RouteTable, options)
    assert.equal(3, world.client:step())
    assert.same({ "t12", "t22", "t32" }, namesOf(drain(iterator)))
    assert.same(
      { "t12", "t22", "t32" },
      namesOf(assert(world.client:listAll(azure.network.RouteTable, options):wait()))
    )
    assert.same({}, assert(world.client:listAll(azure.network.RouteTable, { subscriptions = {} }):wait()))

    local again = world.client:listAll(azure.network.RouteTable, options)
    assert.equal(assert(again:wait()), again:wait())
  end)

  it("is never short when a subscription or a page refuses", function()
    local world <close> = newWorld { pageSize = 2 }
    local options = { subscriptions = estate(world) }
    local refusal = { path = options.subscriptions[2], skip = 1, status = 403, code = "AuthorizationFailed" }

    world.emulator:inject(refusal)
    local iterator = world.client:list(azure.network.RouteTable, options)
    local ran, err = pcall(drain, iterator)
    assert.is_false(ran)
    assert.matches(options.subscriptions[2], err.message, 1, true)
    assert.same({ "t23", "t31", "t32", "t33" }, namesOf(drain(iterator)))

    world.emulator:inject(refusal)
    local all, failure = world.client:listAll(azure.network.RouteTable, options):wait()
    assert.is_nil(all)
    assert.equal("AuthorizationFailed", failure.code)
  end)

  it("raises for options that cannot be met", function()
    local world <close> = newWorld()
    local function refuses(class, options, message)
      assert.error_matches(function()
        world.client:list(class, options)
      end, message)
    end
    refuses(azure.network.Subnet, nil, "give the option parent")
    refuses(azure.network.Subnet, { parent = world.group }, "does not lie in")
    refuses(azure.network.RouteTable, { resourceGroup = "rg" }, "resourceGroupName")
    refuses(azure.network.RouteTable, { resourceGroupName = "a/b" }, "expected a name")
    refuses(azure.dns.RecordSet, nil, "several types")
  end)
end)

describe("client:queryAll", function()
  it("gives the rows of every page, or fails if they are cut short", function()
    local world <close> = newWorld { pageSize = 2 }
    estate(world)
    assert.equal(9, #assert(world.client:queryAll("Resources | project id, name"):wait()))

    local cut = { data = { { name = "a" } }, resultTruncated = "true", totalRecords = 9 }
    world.emulator:inject { method = "POST", status = 200, body = cut }
    assert.equal("limit", select(2, world.client:queryAll("Resources | project name"):wait()).kind)
  end)
end)
