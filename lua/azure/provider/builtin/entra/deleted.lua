-- Deleted applications, groups and service principals, which Entra ID keeps for 30 days with their unique names.
-- One is restored only if it was ours: another's would bring back that owner's credentials and members.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local lag = require "azure.provider.builtin.entra.lag"
local names = require "azure.provider.builtin.entra.names"

local deleted = {}

---An application gets this tag just before we delete it, since its record does not outlive that. A stored format.
local MARK = "lua-azure:deleted"

local function withoutMark(tags)
  local others = core.array {}
  for _, tag in ipairs(type(tags) == "table" and tags or {}) do
    others[#others + 1] = tag ~= MARK and tag or nil
  end
  return others
end

---The same write takes out the stack's own certificates, which a restore would bring back.
---@param kind azure.EntraKind
---@param found table
---@param context azure.ProviderContext
function deleted.mark(kind, found, context)
  if kind.collection == "applications" then
    local tags = withoutMark(found.tags)
    tags[#tags + 1] = MARK
    local others = changes.withOthers(context, "keyCredentials", nil, found.keyCredentials)
    local body = { tags = tags, keyCredentials = #others < #(found.keyCredentials or {}) and others or nil }
    lag.insist(context, "PATCH", "applications/" .. found.id, body)
  end
end

---@param kind azure.EntraKind
---@param key table
---@param recorded? table
---@param context azure.ProviderContext
---@return table? object # the deleted one that holds the key, or that the state has
---@return boolean? isOurs
function deleted.find(kind, key, recorded, context)
  local id = recorded and recorded.id
  if not kind.deletedAs or not (id or key.uniqueName) then
    return nil
  end

  local ran, items = pcall(graph.list, context, ("directory/deletedItems/%s?$top=999"):format(kind.deletedAs))
  if not ran and (type(items) ~= "table" or rawget(items, "status") ~= 403) then
    error(items, 0)
  end
  for _, item in ipairs(ran and items or {}) do
    if item.id == id then
      return item, true
    elseif key.uniqueName and tostring(item.uniqueName):lower() == key.uniqueName:lower() then
      local isMarked = type(item.tags) == "table" and #withoutMark(item.tags) < #item.tags
      return item, isMarked or names.isAutomatic(key.uniqueName, context.name)
    end
  end
end

---@param object table # as `find` gave it
---@param context azure.ProviderContext
---@return azure.Error? # if only a read can tell whether it worked
function deleted.restore(object, context)
  local _, err = lag.post(context, ("directory/deletedItems/%s/restore"):format(object.id), core.object {})
  return err and not lag.isUnclear(err) and error(err, 0) or err
end

---@param found table
---@param context azure.ProviderContext
function deleted.unmark(found, context)
  local tags = withoutMark(found.tags)
  if #tags < #(found.tags or {}) then
    lag.insist(context, "PATCH", "applications/" .. found.id, { tags = tags })
    found.tags = tags
  end
end

return deleted
