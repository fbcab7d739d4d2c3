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
local LEFTOVER = "@leftover" -- as src/core/providers/lua/lua_provider.c reads it

local function withoutMark(tags)
  local others = core.array {}
  for _, tag in ipairs(type(tags) == "table" and tags or {}) do
    others[#others + 1] = tag ~= MARK and tag or nil
  end
  return others
end

local function isMarked(object)
  return type(object.tags) == "table" and #withoutMark(object.tags) < #object.tags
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
      return item, isMarked(item) or names.isAutomatic(key.uniqueName, context.name)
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

---A restore brings the tag back. As this output, it is a change in any plan until an update has taken it out.
---@param found table
---@return table found
function deleted.noteMark(found)
  found[LEFTOVER] = isMarked(found) and { tags = { MARK } } or nil
  return found
end

---A context in which the tag, if the object has it, counts as an earlier write of the stack's.
---@param found table # as `noteMark` gave it
---@param context azure.ProviderContext
---@return azure.ProviderContext
function deleted.owningMark(found, context)
  local attempted = { table.unpack(context.attempted or {}) }
  attempted[#attempted + 1] = found[LEFTOVER]
  return setmetatable({ attempted = attempted }, { __index = context })
end

return deleted
