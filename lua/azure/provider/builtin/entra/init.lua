-- azure.entra: the objects of Entra ID, as built-in providers over Microsoft Graph.
local changes = require "azure.provider.builtin.entra.changes"
local contents = require "azure.provider.builtin.entra.contents"
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local kinds = require "azure.provider.builtin.entra.kinds"
local lookups = require "azure.provider.builtin.entra.lookups"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"
local options = require "azure.program.options"
local passwords = require "azure.provider.builtin.entra.passwords"
local provider = require "azure.provider"
local schema = require "azure.provider.builtin.entra.schema"

local entra = {
  getUser = lookups.define("entra.getUser", "users", "User.Read.All", { "userPrincipalName", "displayName" }),
  getGroup = lookups.define("entra.getGroup", "groups", "Group.Read.All", { "displayName", "uniqueName" }),
  getServicePrincipal = lookups.define(
    "entra.getServicePrincipal",
    "servicePrincipals",
    "Application.Read.All",
    { "appId", "displayName" }
  ),
}

---@param kind azure.EntraKind
---@param declaration azure.BuiltInDeclaration
local function declare(kind, given, what, declaration)
  local args, problems, opts = options.flatten(given), {}, declaration.opts
  if args.passwordCredentials then
    core.raise(what .. ": passwordCredentials: declare an azure.entra.ApplicationPassword")
  elseif declaration.import and kind.isPassword then
    core.raise(what .. ": import: nobody can read a password that exists; make a new one")
  elseif
    type(declaration.import) == "string" and not (kind.deletedAs and schema.isGuid(declaration.import))
  then
    core.raise(what .. ": import: expected true" .. (kind.deletedAs and ", or its object id" or ""))
  end

  if kind.automatic and args[kind.automatic] == nil then
    args[kind.automatic] = names.choose(kind, declaration.name, opts.aliases)
  end
  local inputs = schema.shape(args, kind.fields, problems)
  if problems[1] and declaration.validate then
    local report = declaration.validate == "warn" and core.warn or core.raise
    report(("%s: %s"):format(what, table.concat(problems, "; ")))
  end

  if kind.prepare then
    kind.prepare(inputs, declaration.name)
  end
  if kind.deletesFirst and opts.deleteBeforeReplace == nil then
    opts.deleteBeforeReplace = true
  end
  return inputs
end

---@param kind azure.EntraKind
local function settingsOf(kind)
  local settings = {}
  for _, name in ipairs(kind.isPassword and {} or options.sortedKeys(kind.fields)) do
    local isSet = not (kind.fields[name]:find "=$" or (kind.derived or {})[name] or kind.relations[name])
    settings[#settings + 1] = isSet and name or nil
  end
  return settings
end

---@param kind azure.EntraKind
local function define(kind)
  ---For a function that takes what the state has.
  local function onRecord(body)
    return function(id, recorded, context)
      context.recorded = recorded
      return graph.explained(kind.permission, body, kind, id, recorded, context)
    end
  end

  -- An Output may have given an empty table, which only the type can tell for a list.
  local function write(id, given, found, context)
    local inputs = schema.shape(given, kind.fields, {})
    changes.nameCertificates(inputs, id)
    if found and not kind.isPassword then
      return graph.explained(kind.permission, objects.update, kind, id, inputs, found, context)
    end
    local create = kind.isPassword and passwords.add or objects.create
    return graph.explained(kind.permission, create, kind, id, inputs, context)
  end

  return provider.builtIn {
    type = kind.type,
    keys = kind.keys,
    declare = function(args, _, what, declaration)
      return declare(kind, args, what, declaration)
    end,
    id = function(key)
      return names.id(kind, key)
    end,
    recognises = function(id)
      return names.isOf(kind, id)
    end,
    discover = function(id, context)
      return graph.explained(
        kind.permission,
        require("azure.provider.builtin.entra.discovery").discover,
        kind,
        id,
        context
      )
    end,
    read = onRecord(objects.read),
    create = write,
    update = write,
    delete = onRecord(kind.isPassword and passwords.delete or objects.delete),
    handles = kind.handles,
    keepsName = kind.automatic == "uniqueName",
    heldBy = kind.heldBy,
    contents = kind.handles and onRecord(contents.list),
    recoverable = kind.deletedAs and onRecord(objects.recoverable),
    retire = kind.isPassword and onRecord(passwords.retire) or nil,
    secrets = kind.isPassword and { "secretText" } or nil,
    stable = table.move(
      kind.keys,
      1,
      #kind.keys,
      #(kind.stable or {}) + 1,
      { table.unpack(kind.stable or {}) }
    ),
    shared = options.sortedKeys(kind.shared),
    settings = settingsOf(kind),
    inDirectory = true,
    onDataPlane = true,
    grantsAccess = kind.grantsAccess,
  }
end

for name, kind in pairs(kinds) do
  entra[name] = define(kind)
end

return entra
