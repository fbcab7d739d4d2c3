-- An emulator, a state directory and a stack whose program a spec can swap between runs.
local azure = require "azure"
local lfs = require "lfs"
local shell = require "spec.support.shell"

local fixture = {}

local World = {}
World.__index = World

-- `stackOptions` go to azure.stack, and `emulatorOptions` to the emulator.
function fixture.start(stackOptions, emulatorOptions)
  local emulator = assert(azure.emulator.start(emulatorOptions or { lro = 0.001 }))
  return setmetatable({
    emulator = emulator,
    client = emulator:client(),
    state = shell.scratch(),
    options = stackOptions or {},
    subscription = "/subscriptions/" .. emulator.subscriptionId,
  }, World)
end

function World:__close()
  self.emulator:close()
end

-- A stack for this program, or for the last one given. The emulator's log starts afresh.
function World:stack(program)
  self.program = program or self.program
  self.emulator:clearRequests()
  local options = { program = self.program, client = self.client, state = self.state }
  for name, value in pairs(self.options) do
    options[name] = value
  end
  return azure.stack(options)
end

function World:up(program, options)
  return self:stack(program):up(options)
end

function World:preview(program, options)
  return self:stack(program):preview(options)
end

function World:destroy(options)
  return self:stack():destroy(options)
end

-- An `up` that ends as if killed, once a request to a path that holds this text has taken effect and is not answered.
function World:cutShortAfter(method, path, program)
  local stack = self:stack(program)
  self.emulator:inject { method = method, path = path, delay = 60 }
  local running, hasArrived = stack:start "up", false
  while not hasArrived do
    assert(not running:done(), "the run has sent no such request")
    self.client:step(0.005)
    for _, request in ipairs(self.emulator:requests()) do
      hasArrived = hasArrived or request.method == method and request.path:find(path, 1, true)
    end
  end
  stack:close()
end

-- The id of the group "rg", or of something in it: world:id "Microsoft.Network/virtualNetworks/net".
function World:id(rest)
  return self.subscription .. "/resourceGroups/rg" .. (rest and "/providers/" .. rest or "")
end

-- The PUTs and DELETEs of the last run, as "PUT name".
function World:writes()
  local writes = {}
  for _, request in ipairs(self.emulator:requests()) do
    if request.method == "PUT" or request.method == "DELETE" or request.method == "PATCH" then
      writes[#writes + 1] = request.method .. " " .. request.path:match "[^/]*$"
    end
  end
  return writes
end

-- The last request of the last run with this method to a path that ends in this name.
function World:request(method, name)
  local found
  for _, request in ipairs(self.emulator:requests()) do
    if request.method == method and request.path:match "[^/]*$" == name then
      found = request
    end
  end
  return found
end

-- Changes a resource in the emulator, behind the stack's back.
function World:tamper(id, change)
  local body = assert(self.emulator:get(id), id)
  change(body)
  self.emulator:set(id, body)
end

-- The logical names in the state, each with its status.
function World:recorded()
  local statuses = {}
  for _, record in ipairs(assert(azure.stack({ state = self.state }):resources())) do
    statuses[record.name] = record.status
  end
  return statuses
end

function World:path(file)
  return self.state .. "/default/dev/" .. file
end

-- Everything in the state directory, as one text.
function World:files()
  local texts = {}
  for file in lfs.dir(self:path "") do
    texts[#texts + 1] = file:find "^%." and "" or shell.read(self:path(file))
  end
  return table.concat(texts, "\n")
end

-- A plan's steps other than "same", as { name = op }.
function fixture.ops(plan, err)
  local ops = {}
  for _, step in ipairs(assert(plan, tostring(err)).steps) do
    ops[step.name] = step.op ~= "same" and step.op or nil
  end
  return ops
end

function fixture.step(plan, name)
  for _, step in ipairs(plan.steps) do
    if step.name == name then
      return step
    end
  end
  error("no step " .. name, 2)
end

function fixture.paths(step)
  local paths = {}
  for index, change in ipairs(step.changes) do
    paths[index] = change.path
  end
  table.sort(paths)
  return paths
end

function fixture.with(defaults, overrides)
  for key, value in pairs(overrides or {}) do
    defaults[key] = value
  end
  return defaults
end

-- Small declarations that most specs need. Each is named in Azure as it is in the program.

function fixture.group(args, opts)
  return azure.resources.ResourceGroup(
    "rg",
    fixture.with({ resourceGroupName = "rg", location = "eastus" }, args),
    opts
  )
end

local function inGroup(armType, defaults)
  return function(name, args, opts)
    local own = fixture.with({ name = name, resourceGroupName = "rg" }, defaults)
    return azure.type(armType)(name, fixture.with(own, args), opts)
  end
end

fixture.identity = inGroup "Microsoft.ManagedIdentity/userAssignedIdentities"
fixture.nsg = inGroup "Microsoft.Network/networkSecurityGroups"
fixture.network =
  inGroup("Microsoft.Network/virtualNetworks", { addressSpace = { addressPrefixes = { "10.0.0.0/16" } } })
fixture.storage =
  inGroup("Microsoft.Storage/storageAccounts", { kind = "StorageV2", sku = { name = "Standard_LRS" } })
fixture.vault = inGroup("Microsoft.KeyVault/vaults", {
  tenantId = "00000000-0000-0000-0000-000000000009",
  sku = { family = "A", name = "standard" },
})
fixture.l3 = inGroup("Microsoft.NetworkCloud/l3Networks", {
  extendedLocation = {
    name = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ExtendedLocation/customLocations/c",
    type = "CustomLocation",
  },
  l3IsolationDomainId = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedNetworkFabric/l3IsolationDomains/d",
  vlan = 12,
  ipAllocationType = "IPV4",
  ipv4ConnectedPrefix = "198.51.100.0/24",
})

function fixture.subnet(name, network, args, opts)
  local own = fixture.with({ name = name, addressPrefix = "10.0.1.0/24" }, args)
  return azure.type "Microsoft.Network/virtualNetworks/subnets"(
    name,
    own,
    fixture.with({ parent = network }, opts)
  )
end

-- A program of the group and one resource: fixture.one(fixture.nsg, "web", args, opts).
function fixture.one(declare, ...)
  local arguments = table.pack(...)
  return function()
    fixture.group()
    declare(table.unpack(arguments, 1, arguments.n))
  end
end

return fixture
