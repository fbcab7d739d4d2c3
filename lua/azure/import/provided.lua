-- The resources of built-in providers. Each provider knows its own ids and finds its own resources; this runs those
-- calls side by side, and turns what they give into declarations.
local core = require "azure.core"
local loop = require "azure.loop"
local operation = require "azure.loop.operation"
local registry = require "azure.provider.registry"
local run = require "azure.loop.run"
local sorted = require "azure.catalog.sorted"
local source = require "azure.import.source"

local provided = {}

local discoverers

---@param id string
---@return azure.BuiltInProvider? # nil for a resource of ARM's
function provided.providerOf(id)
  discoverers = discoverers or registry.discoverers()
  for _, builtIn in ipairs(discoverers) do
    if builtIn.recognises(id) then
      return builtIn
    end
  end
end

local function discover(id, context)
  local subscription = core.id(id).subscriptionId
  if subscription and subscription:lower() ~= (context.client:subscriptionId() or ""):lower() then
    return nil, core.failure { kind = "validation", message = "sign in to its subscription to import " .. id }
  end

  local found, err = assert(provided.providerOf(id)).discover(id, context)
  return found,
    err or not found and core.failure {
      kind = "http",
      status = 404,
      code = "ResourceNotFound",
      message = id .. " was not found",
    } or nil
end

local function discoverAll(client, ids, takesOne)
  local results, left, cache, owner = {}, #ids, {}, assert(run.current())
  for index, id in ipairs(ids) do
    local context = {
      client = client,
      name = id,
      cache = cache,
      accessGranted = false,
      importing = true,
      takesOne = takesOne,
    }
    owner
      :spawn(function(...)
        results[index], left = table.pack(...), left - 1
      end, discover, id, context)
      :resume()
  end
  loop.await {
    clients = { client },
    isOver = function()
      return left == 0
    end,
  }
  return results
end

---Calls `take` for each id, in order: with the resource and then what goes with it, or else with an error.
---@param client azure.Client
---@param ids string[]
---@param takesOne boolean # only the resources that the ids name are wanted
---@param take fun(index: integer, resources: azure.import.Resource[]?, err: azure.Error?)
function provided.read(client, ids, takesOne, take)
  local results = ids[1] and operation.finish(run.new(discoverAll, client, ids, takesOne)) or {}
  for index, result in ipairs(results) do
    local ran, found, err = table.unpack(result, 1, 3)
    if not ran then
      error(found, 0)
    end

    local resources = found and {}
    for position, each in ipairs(found or {}) do
      resources[position] = {
        id = each.id,
        address = core.id(each.id),
        type = { name = each.type, rules = {} },
        discovered = each,
      }
    end
    if err then
      -- Calls that shared a request share its error.
      err = core.failure { kind = err.kind, status = err.status, code = err.code, message = err.message }
      err.id = ids[index]
    end
    take(index, resources, err)
  end
end

---Takes the members that are declared on their own out of the resource's lists.
---@param discovered azure.Discovered
---@param seen table<string, boolean> # by lower-case id
function provided.dropDeclaredMembers(discovered, seen)
  local dropped, lists = {}, {}
  for id, member in pairs(discovered.members or {}) do
    dropped[member.item], lists[member.list] = seen[id:lower()], true
  end
  for name in pairs(lists) do
    local kept = {}
    for _, item in ipairs(discovered.args[name]) do
      kept[#kept + 1] = not dropped[item] and item or nil
    end
    discovered.args[name] = kept[1] and kept
  end
end

local function holdsSecret(value, name)
  for key, member in pairs(type(value) == "table" and value or {}) do
    if holdsSecret(member, type(key) == "string" and key or name) then
      return true
    end
  end
  return value == source.WITHHELD or type(value) == "string" and core.isSecret("property", name, value)
end

local function withoutNulls(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = setmetatable({}, getmetatable(value))
  for key, member in pairs(value) do
    if member ~= core.null or math.type(key) then
      copy[key] = withoutNulls(member)
    end
  end
  return copy
end

---These providers keep what is not declared, so an argument that holds a secret is left out.
---@param resource azure.import.Resource
---@param setting azure.import.Setting
---@return azure.import.Declaration
function provided.declare(resource, setting)
  local discovered, opts = assert(resource.discovered), {}
  local args, notes = withoutNulls(discovered.args), { table.unpack(discovered.notes or {}) }
  for option, value in pairs((resource.entry or {}).options or {}) do
    opts[option] = value
  end
  opts.import = discovered.import or true

  local others = withoutNulls(args)
  for _, name in ipairs(discovered.placing) do
    others[name] = nil
  end
  if setting.secrets then
    setting.secrets:withhold(others)
  end
  for name, value in sorted(others) do
    if holdsSecret(value, name) then
      args[name], notes[#notes + 1] = nil, ("Its %s is left out, since that holds a secret."):format(name)
    end
  end

  return {
    resource = resource,
    constructor = "azure." .. discovered.type,
    args = args,
    opts = opts,
    placing = discovered.placing,
    namesOf = {},
    notes = notes,
  }
end

return provided
