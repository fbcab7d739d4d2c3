-- Decides what an import takes: what is named, what that holds and their children, or what another tool manages.
-- It keeps account of what it leaves out.
local Reader = require "azure.import.reader"
local catalog = require "azure.catalog"
local core = require "azure.core"
local provided = require "azure.import.provided"
local schema = require "azure.import.schema"
local scopes = require "azure.import.scopes"
local sorted = require "azure.catalog.sorted"

local NOT_SERVED = { [400] = true, [404] = true, [405] = true, [501] = true }
local PARENTS_AT_ONCE = 250 -- bounds the memory that their lists take

---@class azure.import.Found
---@field id string
---@field listed? table # as in azure.import.Sought

---@class azure.import.Survey
---@field reader azure.import.Reader
---@field seen table<string, boolean> # by lower-case id
---@field held table<string, azure.import.Resource> # the same: those whose children have not been sought
---@field childTypes table<azure.catalog.Type, azure.catalog.Child[]>
---@field azures table<string, integer> # by type, how many children were left out as Azure's own
---@field resources azure.import.Resource[]
---@field failures azure.Error[]
---@field skipped azure.import.Skipped[]
local Survey = {}
Survey.__index = Survey

---@param address string
---@param reason string
function Survey:skip(address, reason)
  table.insert(self.skipped, { address = address, reason = reason })
end

---What `wait` gives, or an empty table once its failure is noted.
---@param wait fun(): table?, azure.Error?
---@param harmless? table<integer, boolean> # statuses that are no failure
---@return table
function Survey:await(wait, harmless)
  local result, err = wait()
  if err and not (harmless or {})[err.status] then
    table.insert(self.failures, err)
  end
  return result or {}
end

---Takes a resource that has been read, unless it is taken already. It gets its children only if a list shows it too.
---@param resource azure.import.Resource
---@return boolean isNew
function Survey:hold(resource)
  local key = resource.id:lower()
  if self.seen[key] then
    return false
  end
  self.seen[key], self.held[key] = true, not resource.discovered and resource or nil
  table.insert(self.resources, resource)
  return true
end

---Whether its parent's body lists it already, as a network's does its subnets.
function Survey:isInline(address)
  local parentId = address.parent
  local parent = parentId and self.seen[tostring(parentId):lower()] and self.reader:type(parentId.type)
  for _, collection in pairs(parent and parent.rules.collections or {}) do
    if collection.child and (parentId.type .. "/" .. collection.child):lower() == address.type:lower() then
      return true
    end
  end
  return false
end

---Azure makes and deletes some resources along with another, and refuses to have them managed.
---@param resource azure.import.Resource
local function isAzures(resource)
  local described = resource.type
  return described.rules.madeByAzure
    and catalog:madeByAzure(described.name, described.apiVersion, resource.address.name, resource.answer)
end

---Another tool that names one of a whole kind that Azure makes, such as a workspace's tables, has settings for it.
---@param resource azure.import.Resource
local function mayBeConfigured(resource)
  local rule = resource.type.rules.madeByAzure or {}
  return rule.marked or table.concat(rule.named or {}):find "%*"
end

---Tells whether the resource cannot be declared, and notes why. Azure's own children are only counted: a
---workspace has hundreds of tables.
---@param resource azure.import.Resource
---@return boolean
function Survey:leavesOut(resource)
  local described = resource.type
  if described.schemaVersion and not next(described.writable) then
    self:skip(resource.id, "its type can only be read")
  elseif not isAzures(resource) then
    return false
  elseif resource.address.parent then
    self.azures[described.name] = (self.azures[described.name] or 0) + 1
  else
    self:skip(resource.id, "Azure makes and deletes it by itself")
  end
  return true
end

---A list of resources leaves out most children. They are sought where the guard on deletes seeks them. A child
---type that this Azure, or this kind of parent, does not serve has none.
---@param parents azure.import.Resource[]
---@return azure.import.Found[]
function Survey:findChildren(parents)
  local found, lists = {}, {}
  for _, parent in ipairs(parents) do
    local described = parent.type
    self.childTypes[described] = self.childTypes[described]
      or assert(catalog:children(described.name, described.apiVersion))
    for _, child in ipairs(self.childTypes[described]) do
      local path = parent.id .. "/" .. child.path
      if child.single then
        found[#found + 1] = { id = path }
      else
        lists[#lists + 1] = { child = child, wait = self.reader:list(path, child.apiVersion) }
      end
    end
  end

  for _, list in ipairs(lists) do
    for _, item in ipairs(self:await(list.wait, NOT_SERVED)) do
      local described = self.reader:type(list.child.type)
      local isSameVersion = described and described.apiVersion == list.child.apiVersion
      found[#found + 1] = { id = item.id, listed = isSameVersion and item or nil }
    end
  end
  return found
end

---Reads these together, then all their children.
---@param found azure.import.Found[]
function Survey:addAll(found)
  local sought, parents = {}, {}
  for _, one in ipairs(found) do
    local key, address = one.id:lower(), core.parseId(one.id)
    if self.held[key] then
      parents[#parents + 1], self.held[key] = self.held[key], nil
    elseif address and not self.seen[key] and not self:isInline(address) then
      self.seen[key] = true
      local wanted = { id = one.id, address = address, listed = one.listed }
      local listed = self.reader:asListed(wanted)
      sought[#sought + 1] = not (listed and self:leavesOut(listed)) and wanted or nil
    end
  end

  self.reader:readAll(sought, function(resource, err)
    if resource and not self:leavesOut(resource) then
      table.insert(self.resources, resource)
      table.insert(parents, resource)
    elseif err and err.status ~= 404 then -- it was deleted meanwhile
      table.insert(self.failures, err)
    end
  end)
  for first = 1, #parents, PARENTS_AT_ONCE do
    self:addAll(self:findChildren(table.move(parents, first, first + PARENTS_AT_ONCE - 1, 1, {})))
  end
end

---The children among them come last, since their parents' lists will have shown most by then.
---@param found azure.import.Found[]
function Survey:addFound(found)
  local outermost, children = {}, {}
  for _, one in ipairs(found) do
    local address = core.parseId(one.id)
    table.insert(address and address.parent and children or outermost, one)
  end
  self:addAll(outermost)
  self:addAll(children)
end

---Takes the members that are declared on their own out of the lists in the resource's body.
---@param resource azure.import.Resource
function Survey:dropDeclaredMembers(resource)
  if resource.discovered then
    return provided.dropDeclaredMembers(resource.discovered, self.seen)
  end

  for path, collection in pairs(resource.type.rules.collections or {}) do
    local holder, key = schema.holderOf(resource.answer, path)
    local members = collection.child and type(holder[key]) == "table" and holder[key] or {}
    for index = #members, 1, -1 do
      local name = type(members[index]) == "table" and members[index][collection.key]
      if self.seen[("%s/%s/%s"):format(resource.id, collection.child, name):lower()] then
        table.remove(members, index)
      end
    end
  end
end

---Starts to read each resource, by ARM or through its provider. A provider's may bring others, which are held.
---@param wanted { id: string, apiVersion?: string }[]
---@param isExact boolean # no others are wanted, and an API version is only the first to try
---@return (fun(): azure.import.Resource?, azure.Error?)[]
function Survey:startAll(wanted, isExact)
  local waiters, ids, places = {}, {}, {}
  for index, one in ipairs(wanted) do
    if provided.providerOf(one.id) then
      ids[#ids + 1], places[#places + 1] = one.id, index
    else
      local asked, likely = not isExact and one.apiVersion or nil, isExact and one.apiVersion or nil
      waiters[index] = self.reader:start(one.id, core.id(one.id), asked, likely)
    end
  end

  provided.read(self.reader.client, ids, isExact, function(position, resources, err)
    waiters[places[position]] = function()
      for index = 2, resources and #resources or 0 do
        self:hold(resources[index])
      end
      return resources and resources[1], err
    end
  end)
  return waiters
end

---@return azure.import.Survey
local function newSurvey(client, options)
  local self = {
    reader = Reader.new(client, options.apiVersions),
    seen = {},
    held = {},
    childTypes = {},
    azures = {},
    resources = {},
    failures = {},
    skipped = {},
  }
  return setmetatable(self, Survey)
end

local survey = {}

---Reads the inventory's resources and no others.
---@param client azure.Client
---@param inventory azure.import.Inventory
---@param options azure.import.Options
---@return azure.import.Survey?
---@return azure.Error? err # why Azure could not be asked at all
function survey.inventory(client, inventory, options)
  local self = newSurvey(client, options)
  local waiters, answered = self:startAll(inventory.entries, true), false
  for index, entry in ipairs(inventory.entries) do
    local resource, err = waiters[index]()
    answered = answered or not err or err.kind ~= "auth" and err.kind ~= "transport"
    if not resource then
      table.insert(self.failures, err)
    elseif isAzures(resource) and not mayBeConfigured(resource) then
      inventory:skip(entry.label, "Azure makes and deletes it by itself")
    elseif self:hold(resource) then
      resource.entry = entry
    end
  end
  if not answered and self.failures[1] then
    return nil, self.failures[1]
  end

  for _, resource in ipairs(self.resources) do
    self:dropDeclaredMembers(resource)
  end
  self.skipped = inventory.skipped
  return self
end

---Reads what the ids name, and sorts the scopes among them by kind.
---@param self azure.import.Survey
---@param ids string[]
---@param apiVersion? string
---@return { subscriptions: table<string, string>, groups: azure.import.Resource[], management: azure.import.Resource[] }?
---@return azure.Error? err
local function readNamed(self, ids, apiVersion)
  local named, wanted = { subscriptions = {}, groups = {}, management = {} }, {}
  for _, given in ipairs(ids) do
    local id = type(given) == "string" and given:gsub("/$", "") or ""
    local address = core.parseId(id)
    if not address then
      core.raise(
        ("expected the id of a resource or a group, such as /subscriptions/<id>/resourceGroups/<name>, or of a subscription or a management group; got '%s'"):format(
          given
        )
      )
    elseif address.subscriptionId and not address.scope then
      named.subscriptions[id:lower()] = id
    else
      wanted[#wanted + 1] = { id = id, apiVersion = apiVersion }
    end
  end

  local byType = {
    ["Microsoft.Resources/resourceGroups"] = named.groups,
    ["Microsoft.Management/managementGroups"] = named.management,
  }
  for _, wait in ipairs(self:startAll(wanted, false)) do
    local resource, err = wait()
    if not resource then
      return nil, err
    elseif self:hold(resource) then
      table.insert(byType[resource.type.name] or {}, resource)
    end
  end
  return named
end

---@param self azure.import.Survey
---@param subscriptions table<string, string> # those that were named
local function finish(self, subscriptions)
  local keys = {}
  for _, resource in ipairs(self.resources) do
    keys[resource] = resource.id:lower()
    self:dropDeclaredMembers(resource)
  end
  table.sort(self.resources, function(a, b)
    return keys[a] < keys[b]
  end)

  for _, resource in ipairs(self.resources) do
    local isMember = resource.type.name == "Microsoft.Management/managementGroups/subscriptions"
    local id = isMember and "/subscriptions/" .. resource.address.name
    if id and not subscriptions[id:lower()] then
      self:skip(id, "what a subscription holds is imported only if it is named by its id")
    end
  end
  for typeName, count in sorted(self.azures) do
    self:skip(("%d of %s"):format(count, typeName), "Azure makes and deletes them by itself")
  end
end

---Reads what the ids and the query name, with all that lies in the scopes among the ids.
---@param client azure.Client
---@param what azure.import.Selection
---@param options azure.import.Options
---@return azure.import.Survey? # its resources are in the order of their ids
---@return azure.Error? err # why something that is named could not be read
function survey.selection(client, what, options)
  local self, found = newSurvey(client, options), {}
  local named, err = readNamed(self, what, options.apiVersion)
  if not named then
    return nil, err
  end

  local adders = {}
  for index, group in ipairs(named.groups) do
    adders[index] = scopes.startGroup(self, group.id)
  end
  for _, add in ipairs(adders) do
    add(found)
  end
  for _, id in sorted(named.subscriptions) do
    err = err or select(2, scopes.addSubscription(self, id, found))
  end
  err = err or what.query and select(2, scopes.addQuery(self, what.query, found))
  if err then
    return nil, err
  elseif named.management[1] then
    scopes.addManagementGroups(self, named.management, found)
  end

  self:addFound(found)
  finish(self, named.subscriptions)
  return self
end

return survey
