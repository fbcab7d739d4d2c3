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
  getGroup = lookups.define(
    "entra.getGroup",
    "groups",
    kinds.Group.readPermission,
    { "displayName", "uniqueName" }
  ),
  getServicePrincipal = lookups.define(
    "entra.getServicePrincipal",
    "servicePrincipals",
    kinds.ServicePrincipal.readPermission,
    { "appId", "displayName" }
  ),
}

---@param kind azure.EntraKind
---@param declaration azure.BuiltInDeclaration
local function declare(kind, given, what, declaration)
  local args, opts = options.flatten(given), declaration.opts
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
  local inputs = schema.check(args, kind.fields, what, declaration.validate)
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

  ---A password is never changed, and is listed in its application's answer.
  local function forScripts(name)
    local function call(...)
      return require("azure.provider.builtin.entra.scripts")[name](kind, ...)
    end
    return not kind.isPassword and call or nil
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
    amend = forScripts "amend",
    list = forScripts "list",
    handles = kind.handles,
    keepsName = kind.automatic == "uniqueName",
    heldBy = kind.heldBy,
    contents = kind.handles and onRecord(contents.list),
    foreign = kind.handles and onRecord(contents.foreign),
    recoverable = kind.deletedAs and onRecord(contents.recoverable),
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
    argumentsOf = function(outputs)
      return schema.writable(outputs, kind.fields)
    end,
    inDirectory = true,
    onDataPlane = true,
    grantsAccess = kind.grantsAccess,
  }
end

---Class.get is a lookup by object id.
---@param kind azure.EntraKind
local function getterOf(kind)
  return function(name, id, opts)
    local what = ('%s.get "%s"'):format(kind.type, options.text(name, kind.type .. ".get: the logical name"))
    if type(id) ~= "userdata" and not schema.isGuid(id) then
      core.raise(what .. ": expected its object id")
    end
    local args = options.check(opts, what, { "client", "dependsOn" })
    args.id = id
    return lookups.define(what, kind.collection, kind.readPermission, { "id" })(args)
  end
end

for name, kind in pairs(kinds) do
  entra[name] = define(kind)
  entra[name].get = kind.readPermission and getterOf(kind)
end

return entra
