-- azure.provider: constructors for resources that Lua functions keep.
local components = require "azure.program.components"
local core = require "azure.core"
local options = require "azure.program.options"
local path = require "azure.provider.path"
local registry = require "azure.provider.registry"

---One of the library's own providers. Its resources lie in Azure's, so their ids are known beforehand, and its
---`create` is given the id and gives only outputs.
---@class azure.BuiltInProvider
---@field type string
---@field arguments? table<string, string> # as for arguments.check; without them, `declare` validates
---@field declare? fun(args: table, name: string, what: string, more: azure.BuiltInDeclaration): table # gives the inputs
---@field keys? string[] # the inputs that `id` needs, if not those that end in "Name"
---@field naming? fun(inputs: table): table # what `id` needs besides the inputs that end in "Name"
---@field path? string # as in provider/path.lua; it gives `id`, `recognises` and `discover`, where those are left out
---@field id? fun(naming: table, subscriptionId: string): string
---@field container? { keys: string[], id: function, rest: function } # `id` in two parts, for those that come by the thousand
---@field recognises? fun(id: string): any # whether `discover` takes that id
---@field discover? fun(id: string, context: azure.ProviderContext): azure.Discovered[]?, any # the resource, then what goes with it; nil if there is none
---@field unread? table # what an import gives the required arguments that no read tells
---@field export? fun(name: string, inputs: table, opts: table, running: azure.Running): azure.Resource # declares what stands for it in a template
---@field create fun(id: string, inputs: table, outputs: nil, context: azure.ProviderContext): table?, any
---@field read function
---@field update function
---@field delete function
---@field replaceOn? string[]
---@field secrets? string[]
---@field stable? string[]
---@field comesWithContainer? boolean
---@field goesWithContainer? boolean
---@field caseSensitive? boolean # names that differ only in letter case are different resources
---@field grantsAccess? boolean
---@field onDataPlane? boolean # no management lock bars its writes or its removal
---@field removedByWrite? boolean # so only a lock that bars writes bars that
---@field removedSilently? boolean # its `delete` sends nothing
---@field contents? function # as `read`, but gives the `ids` of what it holds, which go with its container
---@field inDirectory? boolean # it lies in no subscription, and its outputs have an `id` of their own
---@field handles? string[] # as in src/core/model/schema/lua_type.h; `contents` then gives what stops its own delete
---@field heldBy? string[] # likewise
---@field shared? string[] # as in src/core/model/schema/lua_type.h
---@field settings? string[] # likewise
---@field argumentsOf? fun(outputs: table): table # for a type with `settings`: the arguments that would declare it
---@field foreign? function # for a type with `handles`: as `read`, but gives as `foreign` what an update leaves in it
---@field recoverable? function # likewise, for the deleted resource that a create would bring back; nil if there is none
---@field setsBack? boolean # as in src/core/model/schema/lua_type.h
---@field amend? fun(args: table, what: string, validate: boolean|"warn"): function # checks those of client:update, and gives what is called as `delete` is
---@field list? fun(opts: any, what: string): fun(context: azure.ProviderContext): table<integer, { id: string, outputs: table }>?, any # checks those of client:list
---@field keepsName? boolean # a deleted one does, so it cannot be replaced under that
---@field retire? function # as `read`; removes the earlier one-time secrets (src/core/apply/retirement.c)

---An existing resource, as a program would declare it.
---@class azure.Discovered
---@field type string
---@field id string
---@field name string # for its logical name
---@field args table
---@field placing string[] # the arguments that say where it is
---@field import? string # the option, if `true` would not find it
---@field handles? table<string, string> # by output, the texts by which others refer to it
---@field members? table<string, { list: string, item: string }> # by the id that each has if it is declared on its own
---@field notes? string[] # what the reader of the program should know

---@class azure.BuiltInDeclaration
---@field name string # the whole logical name
---@field opts table # which `declare` may add to
---@field import? string|true
---@field validate boolean|"warn" # its own option, or else the stack's

---@class azure.Running
---@field lastContainer? table # of the last built-in resource with a `container`

local provider = {}

local FIELDS = { "type", "create", "read", "update", "delete", "replaceOn", "secrets", "stable" }
local OPTIONS = {
  "additionalSecretOutputs",
  "aliases",
  "client",
  "component",
  "customTimeouts",
  "deleteBeforeReplace",
  "dependsOn",
  "ignoreChanges",
  "import",
  "protect",
  "replaceOnChanges",
  "retainOnDelete",
}
local VALIDATED_OPTIONS = { "validate", table.unpack(OPTIONS) }
local LONGEST_NAME = 512
local NONE = {}

---A copy of a list of texts; one text stands for a list of one.
local function texts(value, what)
  local list = {}
  for key, item in next, type(value) == "table" and value or { value } do
    if math.type(key) ~= "integer" or type(item) ~= "string" then
      core.raise(what .. ": expected a list of strings")
    end
    list[#list + 1] = item
  end
  return list
end

local function namingOf(builtIn, inputs)
  local naming = builtIn.naming and builtIn.naming(inputs) or {}
  for _, name in ipairs(builtIn.keys or NONE) do
    naming[name] = inputs[name]
  end
  for name, value in pairs(builtIn.keys and NONE or inputs) do
    naming[name] = name:find "Name$" and value or naming[name]
  end
  return naming
end

local function idOf(builtIn, naming, subscriptionId)
  return core.all(naming):apply(function(known)
    return builtIn.id(known, subscriptionId or "{subscriptionId}")
  end)
end

---An Output of a built-in resource's id. It depends on the names alone, so a value that comes later hides no id.
---Resources that follow each other in one container share its Output.
---@param running azure.Running
local function placementOf(builtIn, inputs, subscriptionId, running)
  local container = builtIn.container
  local naming = namingOf(container or builtIn, inputs)
  if not container then
    return idOf(builtIn, naming, subscriptionId)
  end

  local last = running.lastContainer
  local isSame = last and last.builtIn == builtIn and last.subscriptionId == subscriptionId
  for _, name in ipairs(container.keys) do
    isSame = isSame and last and rawequal(last.naming[name], naming[name])
  end
  if not (last and isSame) then
    last = { builtIn = builtIn, subscriptionId = subscriptionId, naming = naming }
    last.id = idOf(container, naming, subscriptionId)
    running.lastContainer = running.options and last -- outside a stack, nothing would let go of it
  end
  return last.id .. container.rest(inputs)
end

---@param entry azure.ProviderEntry
local function takeImport(entry, opts, what)
  local import = opts.import
  opts.import = nil
  if not import then
    return nil
  elseif entry.builtIn and not entry.builtIn.inDirectory and import ~= true then
    core.raise(what .. ": import: expected true, as its arguments say where it is")
  end
  return entry.builtIn and import == true or options.text(import, what .. ": import (the id that it has)")
end

---The option `validate`, or else the stack's.
---@param opts table
---@param running azure.Running
---@param what string
---@return boolean|"warn"
function provider.validationOf(opts, running, what)
  local validate = opts.validate
  if validate == nil then
    validate = (running.options or {}).validate
  end
  if validate ~= nil and validate ~= "warn" and type(validate) ~= "boolean" then
    core.raise(what .. ': validate: expected true, false or "warn"')
  end
  return validate == nil or validate
end

---@param entry azure.ProviderEntry
local function declare(entry, name, args, opts)
  local ownName = options.text(name, entry.type .. ": the logical name")
  local what = ('%s "%s"'):format(entry.type, name)
  local running = core.running()
  options.optional(args, what .. ": args", "table")
  local given = opts
  name, args, opts = components.enclose(running, entry.type, name, args or {}, opts)
  if #name > LONGEST_NAME then
    core.raise(("%s: a logical name has 1 to %d bytes"):format(entry.type, LONGEST_NAME))
  end

  local builtIn, placement = entry.builtIn, nil
  opts = options.check(opts, what, builtIn and not builtIn.arguments and VALIDATED_OPTIONS or OPTIONS)
  local import = takeImport(entry, opts, what)

  if builtIn then
    local more =
      { name = name, opts = opts, import = import, validate = provider.validationOf(opts, running, what) }
    opts.validate = nil
    if builtIn.arguments then
      args = require("azure.provider.builtin.arguments").check(args, what, builtIn.arguments)
    end
    args = builtIn.declare and builtIn.declare(args, ownName, what, more) or args
    if running.isExport and builtIn.export then
      return builtIn.export(ownName, args, given, running)
    end
    local isClient = getmetatable(opts.client) == "azure.Client"
    local subscriptionId = isClient and opts.client:subscriptionId() or running.subscriptionId
    placement = placementOf(builtIn, args, subscriptionId, running)
  end

  local resource = core.declareLuaType(entry.coreType, name, args, opts, placement, import)
  if running.options then
    registry.add(running, entry)
  end
  return resource
end

local Constructor = {
  __name = "azure.Provider",
  __call = function(constructor, name, args, opts)
    return declare(registry.entries[constructor], name, args, opts)
  end,
  __tostring = function(constructor)
    return "azure.Provider: " .. registry.entries[constructor].type
  end,
}

---@param entry table # a checked definition
---@return azure.Provider
local function constructorOf(entry)
  for _, list in ipairs { "replaceOn", "secrets", "stable" } do
    entry[list] = texts(entry[list], "azure.provider: " .. list)
  end

  local builtIn = entry.builtIn or {}
  entry.coreType = core.luaType(entry.type, {
    reads = entry.read ~= nil,
    updates = entry.update ~= nil,
    replaceOn = entry.replaceOn,
    secrets = entry.secrets,
    stable = entry.stable,
    comesWithContainer = builtIn.comesWithContainer,
    goesWithContainer = builtIn.goesWithContainer,
    caseSensitive = builtIn.caseSensitive,
    grantsAccess = builtIn.grantsAccess,
    onDataPlane = builtIn.onDataPlane,
    removedByWrite = builtIn.removedByWrite,
    removedSilently = builtIn.removedSilently,
    hasContents = builtIn.contents ~= nil and not builtIn.handles,
    handles = builtIn.handles,
    heldBy = builtIn.heldBy,
    ownIds = builtIn.inDirectory,
    shared = builtIn.shared,
    settings = builtIn.settings,
    keepsName = builtIn.keepsName,
    setsBack = builtIn.setsBack,
    recovers = builtIn.recoverable ~= nil,
    oneTimeSecret = builtIn.retire ~= nil,
  })

  local constructor = setmetatable({}, Constructor)
  registry.entries[constructor] = entry

  function constructor.isInstance(value)
    return getmetatable(value) == "azure.Resource" and select(2, core.identify(value)) == entry.type
  end
  return constructor
end

---azure.provider
---@param given azure.ProviderDefinition
---@return azure.Provider
function provider.define(given)
  local entry = options.check(given, "azure.provider", FIELDS)
  local typeName = options.text(entry.type, "azure.provider: type")
  if #typeName > 100 or not typeName:find "^%a[%w._-]*$" then
    core.raise(
      'azure.provider: type: expected a name such as "acme.Record", of letters, digits, ".", "_" and "-"'
    )
  elseif registry.isBuiltIn(typeName) then
    core.raise(("azure.provider: the type %s is the library's own"):format(typeName))
  end

  for _, verb in ipairs { "create", "read", "update", "delete" } do
    options.optional(entry[verb], "azure.provider: " .. verb, "function")
    if not entry[verb] and (verb == "create" or verb == "delete") then
      core.raise(("azure.provider: %s is required"):format(verb))
    end
  end

  -- A program that defines a provider and declares nothing with it can then delete what it had.
  local constructor, running = constructorOf(entry), core.running()
  if running.options then
    registry.add(running, entry)
  end
  return constructor
end

---@param builtIn azure.BuiltInProvider
---@return azure.Provider
function provider.builtIn(builtIn)
  if builtIn.path then
    builtIn.id = builtIn.id
      or function(inputs, subscriptionId)
        return path.id(builtIn.path, inputs, subscriptionId)
      end
    builtIn.recognises = builtIn.recognises or function(id)
      return path.match(builtIn.path, id)
    end
    builtIn.discover = function(id, context)
      return path.discover(builtIn, id, context)
    end
  end

  local function create(inputs, context)
    local outputs, err = builtIn.create(context.id, inputs, nil, context)
    if not outputs then
      return nil, err or "it is not there after Azure has accepted it"
    end
    return builtIn.inDirectory and outputs.id or context.id, outputs
  end

  return constructorOf {
    type = builtIn.type,
    create = create,
    read = builtIn.read,
    update = builtIn.update,
    delete = builtIn.delete,
    contents = builtIn.contents,
    foreign = builtIn.foreign,
    recoverable = builtIn.recoverable,
    retire = builtIn.retire,
    replaceOn = builtIn.replaceOn,
    secrets = builtIn.secrets,
    stable = builtIn.stable,
    builtIn = builtIn,
  }
end

---What Azure says of a resource is unknown until it has been written, so waiting for that puts a read after it.
local function afterWrites(dependsOn, what)
  local properties = {}
  for index, resource in ipairs(type(dependsOn) == "table" and dependsOn or { dependsOn }) do
    if getmetatable(resource) ~= "azure.Resource" then
      core.raise(what .. ": dependsOn: expected resources")
    end
    properties[index] = resource.properties
  end
  return properties
end

---The client that a lookup is given, or that its component has; nil for the stack's.
---@param args { client?: azure.Client }
---@param running azure.Running
---@return any
function provider.clientOf(args, running)
  return args.client or running.scope and running.scope.defaults.client
end

---An Output of what `fetch` reads from Azure once the inputs are known.
---@param what string
---@param inputs table
---@param args { client?: azure.Client, dependsOn?: any }
---@param fetch fun(inputs: table, context: azure.ProviderContext): any
---@return azure.Output
function provider.lookUp(what, inputs, args, fetch)
  local running, own = require("azure.program.context").running(what)
  local client = provider.clientOf(args, running)
  if client ~= nil and getmetatable(client) ~= "azure.Client" then
    core.raise(what .. ": client: expected a client from azure.client")
  elseif own.emulator then
    client = require("azure.stack.redirect").within(own.emulator, client)
  end

  return core.all({ inputs = inputs, after = afterWrites(args.dependsOn, what) }):apply(function(known)
    local used, err = client, nil
    if not used then
      used, err = require("azure.stack.setup").client(own)
    end
    if not used then
      error(("%s needs a sign-in: %s"):format(what, err), 0)
    end
    return fetch(
      known.inputs,
      { client = used, name = what, cache = {}, accessGranted = core.accessGranted() }
    )
  end)
end

return provider
