-- Seeded random estates: a description that can be edited, declared as a program, and held against the emulator.
local azure = require "azure"

local estate = {}

local LOCATIONS = { "eastus", "westus", "uksouth" }
local TYPES = {
  identity = "Microsoft.ManagedIdentity/userAssignedIdentities",
  network = "Microsoft.Network/virtualNetworks",
  nsg = "Microsoft.Network/networkSecurityGroups",
}

local function pick(list)
  return list[math.random(math.max(#list, 1))]
end

local function those(model, kind, before)
  local found = {}
  for _, item in ipairs(model) do
    if item == before then
      break
    end
    found[#found + 1] = (item.kind == kind or (not kind and TYPES[item.kind])) and item or nil
  end
  return found
end

local function newName(model)
  model.names = model.names + 1
  return "item" .. model.names
end

local function add(model, kind)
  local item = { kind = kind, name = newName(model), edition = 1 }
  item.logical = item.name
  if kind == "group" then
    item.location = pick(LOCATIONS)
  else
    item.parent = pick(those(model, kind == "subnet" and "network" or "group"))
    item.uses = kind ~= "subnet" and pick(those(model)) or nil
    item.inline = math.random(3) == 1
  end
  model[#model + 1] = (kind == "group" or item.parent) and item or nil
end

local function addAny(model)
  add(model, pick { "identity", "network", "nsg", "nsg", "subnet", "subnet" })
end

local function remove(model, gone)
  for index = #model, 1, -1 do
    local item = model[index]
    if item.uses == gone then
      item.uses = nil
    end
    if item.parent == gone then
      remove(model, item)
    elseif item == gone then
      table.remove(model, index)
    end
  end
end

function estate.new(seed, size)
  math.randomseed(seed)
  local model = { names = 0 }
  for _ = 1, 3 do
    add(model, "group")
  end
  while #model < size do
    addAny(model)
  end
  return model
end

estate.edits = {
  add = addAny,
  addGroup = function(model)
    add(model, "group")
  end,
  remove = function(model, item)
    remove(model, item)
  end,
  update = function(_, item)
    item.edition = item.edition + 1
  end,
  move = function(_, item)
    item.location = item.kind ~= "subnet" and pick(LOCATIONS) or nil
  end,
  newId = function(model, item)
    item.name = newName(model)
  end,
  rename = function(model, item)
    item.logical = newName(model)
  end,
  rewire = function(model, item)
    item.uses = TYPES[item.kind] and pick(those(model, nil, item)) or nil
  end,
  inline = function(_, item)
    item.inline = not item.inline
  end,
}

-- Makes `count` edits, each of one of these kinds.
function estate.edit(model, count, kinds)
  for _ = 1, count do
    local item = pick(model)
    estate.edits[item and pick(kinds) or "addGroup"](model, item)
  end
end

local function prefixOf(subnet)
  return ("10.0.%d.0/24"):format(subnet.edition)
end

local function argumentsOf(model, item, made)
  if item.kind == "subnet" then
    return { name = item.name, addressPrefix = prefixOf(item) }
  end
  local used = made[item.uses]
  local args = { name = item.name, location = item.location, tags = { edition = tostring(item.edition) } }
  args.tags.uses = used and (item.uses.kind == "identity" and used.principalId or used.id)
  if item.kind == "network" then
    args.addressSpace, args.subnets = { addressPrefixes = { "10.0.0.0/16" } }, {}
    for _, subnet in ipairs(those(model, "subnet")) do
      args.subnets[#args.subnets + 1] = subnet.parent == item and subnet.inline and argumentsOf(model, subnet)
        or nil
    end
  end
  return args
end

function estate.program(model)
  return function()
    local made = {}
    for _, item in ipairs(model) do
      if item.kind ~= "subnet" or not item.inline then
        local armType = TYPES[item.kind]
          or (item.parent and TYPES.network .. "/subnets" or "Microsoft.Resources/resourceGroups")
        made[item] =
          azure.type(armType)(item.logical, argumentsOf(model, item, made), { parent = made[item.parent] })
      end
    end
  end
end

local function idOf(item, subscription)
  if item.kind == "group" then
    return subscription .. "/resourceGroups/" .. item.name
  end
  local step = item.kind == "subnet" and "/subnets/" or "/providers/" .. TYPES[item.kind] .. "/"
  return idOf(item.parent, subscription) .. step .. item.name
end

-- What the emulator should hold, and what it holds, as { id = facts }.
function estate.compare(model, world)
  local wanted, held = {}, {}
  for _, id in ipairs(world.emulator:resources()) do
    local body = world.emulator:get(id)
    held[id] = { tags = body.tags, prefix = body.properties.addressPrefix }
  end
  for _, item in ipairs(model) do
    local id, uses = idOf(item, world.subscription), item.uses and idOf(item.uses, world.subscription)
    if uses and item.uses.kind == "identity" then
      uses = (world.emulator:get(uses) or { properties = {} }).properties.principalId
    end
    wanted[id] = item.kind == "subnet" and { prefix = prefixOf(item) }
      or { tags = { edition = tostring(item.edition), uses = uses } }
    if item.location and held[id] then
      wanted[id].location, held[id].location = item.location, world.emulator:get(id).location
    end
  end
  return wanted, held
end

-- The estate of 50 after each phase of its life: created, updated, replaced, destroyed.
function estate.atPhase(seed, phase)
  local model = estate.new(seed, 50)
  if phase >= 2 then
    estate.edit(model, 40, { "update", "update", "rewire", "add", "inline" })
  end
  if phase >= 3 then
    estate.edit(model, 20, { "move", "newId", "remove" })
  end
  return phase < 4 and model or {}
end

return estate
