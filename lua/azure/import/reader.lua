-- Reads resources from Azure at the API version that their declarations will have, by listing where that saves
-- requests. Some services leave things out of a list, so entries are believed only after one of their kind has
-- been found to give the same declaration as its own GET.
local catalog = require "azure.catalog"
local classes = require "azure.classes"
local core = require "azure.core"
local source = require "azure.import.source"

local RESOURCES_VERSION = "2021-04-01"
local WORTH_A_LIST = 4 -- resources of one type

---@class azure.import.Resource
---@field id string
---@field address azure.Id
---@field type azure.catalog.Type
---@field answer? table
---@field discovered? azure.Discovered # in place of that, for a built-in provider's
---@field entry? azure.import.Entry # what another tool's state says of it

---A resource that is yet to be read.
---@class azure.import.Sought
---@field id string
---@field address azure.Id
---@field listed? table # its entry in a list of its type, at the version that it will be read at

---@class azure.import.Reader
---@field client azure.Client
---@field apiVersions? string
---@field types table<string, azure.catalog.Type>
---@field faithful table<string, boolean> # by type and kind: whether its entries can stand in for a GET
local Reader = { RESOURCES_VERSION = RESOURCES_VERSION }
Reader.__index = Reader

---@param client azure.Client
---@param apiVersions? string
---@return azure.import.Reader
function Reader.new(client, apiVersions)
  return setmetatable({ client = client, apiVersions = apiVersions, types = {}, faithful = {} }, Reader)
end

---A schema in Lua is large, so each is made once.
---@param name string
---@param version? string
---@return azure.catalog.Type?
---@return azure.Error? err
function Reader:type(name, version)
  local key = name:lower() .. "@" .. (version or "")
  if not self.types[key] then
    local type, err = catalog:type(name, version or classes.defaultVersion(name, nil, self.apiVersions))
    if not type then
      return nil, err
    end
    self.types[key] = type
  end
  return self.types[key]
end

---When ARM refuses an API version, it lists those that it takes. Gives the newest stable, else the newest.
local function versionOffered(err, refused)
  local offers = err.status == 400 and err.message:lower():match "supported[^']-versions(.*)" or ""
  local best
  for version in offers:gmatch "%d%d%d%d%-%d%d%-%d%d%-?%a*" do
    local better = not best
      or (#version == 10) == (#best == 10) and version > best
      or #version == 10 and #best > 10
    best = version ~= refused and better and version or best
  end
  return best
end

---Starts to read a resource, and gives a function that waits for it. A type with no GET is read by its rule
---`readBy`, as the plan will read it.
---@param resourceId string
---@param address azure.Id
---@param askedVersion? string # the only one to try
---@param likelyVersion? string # the first one to try
---@return fun(): azure.import.Resource?, azure.Error?
function Reader:start(resourceId, address, askedVersion, likelyVersion)
  local known = likelyVersion and self:type(address.type, likelyVersion) or self:type(address.type)
  local version = askedVersion or known and known.apiVersion or RESOURCES_VERSION
  local operation = self.client:get(resourceId, { apiVersion = version })
  return function()
    local answer, err = operation:wait()
    local offered = err and not askedVersion and versionOffered(err, version)
    if offered then
      return self:start(resourceId, address, offered)()
    end
    if answer and type(answer) ~= "table" then
      answer, err = nil, core.failure { kind = "http", message = "Azure's answer holds no resource" }
    end
    local described
    if answer then
      described, err = self:type(address.type, version)
    end
    if not described then
      err.id = resourceId
      return nil, err
    end
    return { id = resourceId, address = address, type = described, answer = answer }
  end
end

---Starts to read a list, and gives a function that waits for those of its items that have an id.
---@param path string
---@param version string
---@param filter? string
---@return fun(): table[]?, azure.Error?
function Reader:list(path, version, filter)
  local operation =
    self.client:listAll(path, { apiVersion = version, query = filter and { ["$filter"] = filter } })
  return function()
    local all, err = operation:wait()
    if not all then
      assert(err).id = path
      return nil, err
    end
    local items = {}
    for _, item in ipairs(all) do
      items[#items + 1] = type(item) == "table" and type(item.id) == "string" and item or nil
    end
    return items
  end
end

---Those that one list of a group or a subscription would show, by subscription and type.
---@param sought azure.import.Sought[]
---@return table<string, azure.import.Sought[]>
local function byList(sought)
  local lists = {}
  for _, one in ipairs(sought) do
    local address = one.address
    local isInGroup = address.scope and address.scope.type:lower() == "microsoft.resources/resourcegroups"
    if isInGroup and not address.parent and not one.listed then
      local key = (address.subscriptionId .. "/" .. address.type):lower()
      lists[key] = lists[key] or {}
      table.insert(lists[key], one)
    end
  end
  return lists
end

---@param members azure.import.Sought[]
local function narrowestScope(members)
  local group = tostring(members[1].address.scope)
  for _, member in ipairs(members) do
    if not core.idWithin(member.id, group) then
      return "/subscriptions/" .. member.address.subscriptionId
    end
  end
  return group
end

---Gives their entries to those that it pays to list. A list that fails costs only the GETs that it would have saved.
---@private
---@param sought azure.import.Sought[]
function Reader:findEntries(sought)
  local waiters = {}
  for _, members in pairs(byList(sought)) do
    local described = #members >= WORTH_A_LIST and self:type(members[1].address.type)
    if described and described.schemaVersion then
      waiters[members] =
        self:list(narrowestScope(members) .. "/providers/" .. described.name, described.apiVersion)
    end
  end

  for members, wait in pairs(waiters) do
    local entries = {}
    for _, item in ipairs(wait() or {}) do
      entries[item.id:lower()] = item
    end
    for _, member in ipairs(members) do
      member.listed = entries[member.id:lower()]
    end
  end
end

---The resource as its entry has it, if it has one with more than a name.
---@param one azure.import.Sought
---@return azure.import.Resource?
function Reader:asListed(one)
  local described = one.listed and one.listed.properties and self:type(one.address.type)
  return described and { id = one.id, address = one.address, type = described, answer = one.listed } or nil
end

---@param resource azure.import.Resource
local function kindOf(resource)
  return ("%s %s"):format(resource.type.name, resource.answer.kind)
end

---@param resource azure.import.Resource
local function writableText(resource)
  local described = resource.type
  return described.apiVersion
    .. source.write((core.writable(described.name, described.apiVersion, resource.answer)))
end

---Reads them all side by side, and calls `take` with each resource or failure.
---@param sought azure.import.Sought[]
---@param take fun(resource: azure.import.Resource?, err: azure.Error?)
function Reader:readAll(sought, take)
  self:findEntries(sought)

  local listed, samples, waiters = {}, {}, {}
  for index, one in ipairs(sought) do
    listed[index] = self:asListed(one)
    local kind = listed[index] and kindOf(listed[index])
    if kind and self.faithful[kind] == nil and not samples[kind] then
      samples[kind], waiters[index] = index, self:start(one.id, one.address)
    end
  end
  for kind, index in pairs(samples) do
    local resource, err = waiters[index]()
    self.faithful[kind] = resource ~= nil and writableText(resource) == writableText(listed[index])
    waiters[index] = function()
      return resource, err
    end
  end

  for index, one in ipairs(sought) do
    if not waiters[index] and not (listed[index] and self.faithful[kindOf(listed[index])]) then
      waiters[index] = self:start(one.id, one.address)
    end
  end
  for index = 1, #sought do
    if waiters[index] then
      take(waiters[index]())
    else
      take(listed[index])
    end
  end
end

return Reader
