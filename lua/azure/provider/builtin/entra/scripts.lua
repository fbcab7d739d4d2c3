-- What only a script does with objects: changing some of one's properties, and listing them.
local changes = require "azure.provider.builtin.entra.changes"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"
local options = require "azure.program.options"
local schema = require "azure.provider.builtin.entra.schema"

local scripts = {}

---A list replaces the one that is there. As with a child resource, that must not drop anybody's access by oversight.
local function takeOverLists(kind, inputs, found, context)
  for name in pairs(kind.shared) do
    if inputs[name] ~= nil then
      local isRelation = kind.relations[name]
      local live = isRelation and graph.related(context, kind.collection, found.id, name) or found[name]
      local count = type(inputs[name]) == "table" and #inputs[name] or 0
      local dropped = changes.withOthers(context, name, inputs[name], live)[count + 1]
      if dropped and (isRelation or name == "keyCredentials") then
        local message = ("%s: the list leaves out %s, and an update removes none of these"):format(
          name,
          changes.identityOf(dropped)
        )
        error(core.failure { kind = "validation", message = message }, 0)
      end
      context.applied[name] = live
    end
  end
end

---@param kind azure.EntraKind
---@param args table
---@param what string
---@param validate boolean|"warn"
---@return fun(id: string, found: table, context: azure.ProviderContext): table?, azure.Error?
function scripts.amend(kind, args, what, validate)
  local fields = {}
  for name, field in pairs(kind.fields) do
    fields[name] = field:gsub("!$", "")
  end
  for _, name in ipairs(kind.keys) do
    if args[name] ~= nil then
      core.raise(("%s: %s: the object is known by this, so it cannot change"):format(what, name))
    end
  end

  local inputs = schema.check(args, fields, what, validate)
  changes.nameCertificates(inputs)
  return function(id, found, context)
    return graph.explained(kind.permission, function()
      takeOverLists(kind, inputs, found, context)
      return objects.update(kind, id, inputs, found, context)
    end)
  end
end

local function parentOf(opts, kind, what)
  local parent = type(opts.parent) == "table" and opts.parent.id or opts.parent
  if not schema.isGuid(parent) then
    local text = "%s: %s: give the option parent, as an answer or the object id that is its %s"
    core.raise(text:format(what, kind.type, kind.keys[1]))
  end
  return parent
end

---@param kind azure.EntraKind
---@param given any
---@param what string
---@return fun(context: azure.ProviderContext): { id: string, outputs: table }[]?, azure.Error?
function scripts.list(kind, given, what)
  local opts = options.check(given, what, { kind.deletedAs and "filter" or "parent" })
  local filter = options.optional(opts.filter, what .. ": filter", "string")
  local parent = not kind.deletedAs and parentOf(opts, kind, what)

  local function read(context)
    local found
    if parent then
      found = kind.within(parent, context)
    else
      local query = filter and "?$filter=" .. core.content.escape(filter) or ""
      found = graph.list(context, kind.collection .. query)
    end
    if not found then
      local message = "Microsoft Graph does not show " .. (parent or kind.collection)
      error(core.failure { kind = "http", status = 404, code = "ResourceNotFound", message = message }, 0)
    end

    local items = {}
    for index, each in ipairs(found) do
      local object = graph.plain(each)
      object[kind.keys[1]] = object[kind.keys[1]] or parent or nil
      items[index] = { id = names.idOfFound(kind, object), outputs = object }
    end
    return items
  end
  return function(context)
    return graph.explained(kind.permission, read, context)
  end
end

return scripts
