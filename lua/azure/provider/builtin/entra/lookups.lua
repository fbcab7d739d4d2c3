-- Finding one user, group or service principal that the stack does not keep. The engine evaluates most lookups one
-- after another, so the first of a kind also reads for all those whose values the program has given by then.
local arguments = require "azure.provider.builtin.arguments"
local contents = require "azure.provider.builtin.entra.contents"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local lag = require "azure.provider.builtin.entra.lag"
local options = require "azure.program.options"
local provider = require "azure.provider"
local run = require "azure.loop.run"

local lookups = {}

---The lookups of one run that have the same client, collection and field.
---@class azure.EntraLookups
---@field unread table<string, true> # values, in lower case
---@field found table<string, table[]>
---@field cache table

---@return azure.EntraLookups
local function siblingsOf(running, client, name)
  running.entraLookups = running.entraLookups or {}
  local byName = running.entraLookups[client or running] or {}
  running.entraLookups[client or running] = byName
  byName[name] = byName[name] or { unread = {}, found = {}, cache = {} }
  return byName[name]
end

---@param siblings azure.EntraLookups
local function readAhead(siblings, context, collection, field)
  local values = options.sortedKeys(siblings.unread)
  siblings.unread = {}
  for value, found in pairs(values[2] and graph.among(context, collection, field, values) or {}) do
    siblings.found[value] = found
  end
end

---Only a filter of its own can say that there is none.
local function findOne(collection, field, value, mayBeNew, context, ahead)
  local path = ("%s?$filter=%s%%20eq%%20%s"):format(collection, field, graph.literal(value))
  local found = ahead
    or lag.read(context, mayBeNew and lag.seconds(context, lag.UNKNOWN) or 0, function()
      return graph.list(context, path) or {}
    end, function(items)
      return items and items[1]
    end)
    or {}
  if #found == 1 then
    return graph.plain(found[1])
  end

  local count = #found == 0 and "none" or tostring(#found)
  local message = ("%s: of the %s, %s %s the %s '%s'; exactly one must"):format(
    context.name,
    collection,
    count,
    #found == 0 and "has" or "have",
    field,
    value
  )
  error(core.failure { kind = "conflict", message = message }, 0)
end

---@param what string
---@param collection string
---@param permission string
---@param fields string[] # of which it takes one
---@return fun(args: table): any, azure.Error?
function lookups.define(what, collection, permission, fields)
  local kinds = { dependsOn = "any?", client = "any?" }
  for _, field in ipairs(fields) do
    kinds[field] = "string?"
  end

  return function(given)
    local args, chosen = arguments.check(given, what, kinds), {}
    for _, field in ipairs(fields) do
      chosen[#chosen + 1] = args[field] and field
    end
    if #chosen ~= 1 then
      core.raise(("%s: give one of %s"):format(what, table.concat(fields, ", ")))
    end

    local field = chosen[1]
    local mayBeNew = args.dependsOn ~= nil or arguments.isLate(args[field])
    local running = core.running()
    if not running.options and getmetatable(args.client) == "azure.Client" then
      local context = { client = args.client, name = what, cache = {}, isAlone = true }
      return graph.explained(permission, findOne, collection, field, args[field], mayBeNew, context)
    end

    local siblings = siblingsOf(running, provider.clientOf(args, running), collection .. " " .. field)
    -- Graph folds the case of more letters than Lua does.
    local early = not mayBeNew and type(args[field]) == "string" and args[field]:lower():match "^[ -~]+$"
    if early then
      siblings.unread[early] = true
    end
    return provider.lookUp(what, { value = args[field] }, args, function(known, context)
      local value = known.value or error(("%s: %s has no value"):format(what, field), 0)
      context.cache, context.isAlone = siblings.cache, not run.task()
      if siblings.unread[early] then
        readAhead(siblings, context, collection, field)
      end

      local found, err = graph.explained(
        permission,
        findOne,
        collection,
        field,
        value,
        mayBeNew,
        context,
        siblings.found[early]
      )
      contents.noteRead(found or error(err, 0), running)
      return found
    end)
  end
end

return lookups
