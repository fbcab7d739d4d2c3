-- Azure infrastructure as code. The C module does the work; this file gives it its public shape.
local core = require "azure.core"

core.setFolder(debug.getinfo(1, "S").source:match "^(@.*)init%.lua$" or "@azure/")

---A function of a module that is loaded at its first call, so that a script pays only for what it uses.
---@param module string
---@param name string
---@return any
local function lazy(module, name)
  return function(...)
    return require(module)[name](...)
  end
end

---Makes a slip in the name of one of these functions an error that says so.
---@param name string
---@param functions table
local function refuseOthers(name, functions)
  setmetatable(functions, {
    __index = function(_, member)
      local names = require("azure.program.options").sortedKeys(functions)
      core.raise(("%s has no '%s'; it has %s"):format(name, member, table.concat(names, " and ")))
    end,
  })
end

---@class azure
local azure = { _VERSION = "lua-azure 0.3.0" }

---@type fun(options?: azure.StackOptions): azure.Stack
azure.stack = core.stack
---@type fun(options?: azure.ClientOptions): azure.Client?, azure.Error?
azure.client = lazy("azure.stack.redirect", "client")
---@type fun(operations: azure.Operation[]): any[]?, azure.Error?
azure.waitAll = lazy("azure.loop.operation", "waitAll")
---A constructor for "Namespace/type" or "Namespace/type@version".
---@type fun(name: string): any
azure.type = core.type
---With the client that will create it, the id and an automatic name are those that it will get.
---@type fun(resource: azure.Resource, client?: azure.Client): azure.Inspection
azure.inspect = core.inspect
---The parts of an id.
---@type fun(text: string|azure.Id): azure.Id
azure.id = core.id
---The project of the nearest azlua.lua, from `path` or the current directory upwards.
---@type fun(path?: string): azure.Project?, azure.Error?
azure.project = lazy("azure.stack.project", "open")
---The running stack's configuration, checked and converted.
---@type fun(schema: table<string, azure.ConfigKey>): table<string, any>
azure.config = lazy("azure.program.config", "read")
---A constructor for resources that Lua functions keep.
---@type fun(definition: azure.ProviderDefinition): azure.Provider
azure.provider = lazy("azure.provider", "define")
---@type fun(): azure.Context
azure.context = lazy("azure.program.context", "get")
---The outputs of "project/stack".
---@type fun(name: string, options?: { state?: string, stateKey?: string }): table<string, any>
azure.stackReference = lazy("azure.program.reference", "open")
---The resources of an ARM template or a Bicep file, as a component.
---@type fun(name: string, args: azure.ModuleArguments, opts?: azure.ModuleOptions): azure.Module
azure.module = lazy("azure.template.module", "declare")
---The id of a role definition.
---@type fun(name: string, options?: { scope?: string, client?: azure.Client }): string
azure.role = lazy("azure.program.roles", "id")
---@type fun(...: string|azure.Output): string|azure.Output
azure.guid = lazy("azure.program.functions", "guid")
---@type fun(...: string|azure.Output): string|azure.Output
azure.uniqueString = lazy("azure.program.functions", "uniqueString")
---@class azure.Cidr
azure.cidr = {
  ---@type fun(prefix: string|azure.Output, length: integer|azure.Output, index: integer|azure.Output): any
  subnet = lazy("azure.program.functions", "subnet"),
  ---@type fun(prefix: string|azure.Output, index: integer|azure.Output): any
  host = lazy("azure.program.functions", "host"),
}
refuseOthers("azure.cidr", azure.cidr)
---Secrets that derive from the stack's key, and so are the same in every run.
---@class azure.Random
azure.random = {
  ---@type fun(name: string, options?: azure.PasswordOptions): azure.Secret
  password = lazy("azure.stack.secrets.random", "password"),
  ---@type fun(name: string, options?: { bytes?: integer, version?: integer }): azure.Secret
  hex = lazy("azure.stack.secrets.random", "hex"),
}
refuseOthers("azure.random", azure.random)
---Azure Policy, evaluated with no request.
---@class azure.Policies
azure.policy = {
  ---The effect in lower case if the rule matches, false if not, and nil if that cannot be told.
  ---@type fun(definition: table|string, resource: table|azure.Resource, options?: azure.EvaluateOptions): string|false|nil, azure.Error?
  evaluate = lazy("azure.policy", "evaluate"),
  ---An entry for `policies`, from a file or folder of definitions, sets and assignments.
  ---@type fun(path: string, options?: { parameters?: table<string, any> }): azure.Policy
  load = lazy("azure.policy", "load"),
  ---Saves what is assigned at those subscriptions and management groups, for `load`.
  ---@type fun(directory: string, options?: { client?: azure.Client, scopes?: string[] }): azure.PulledPolicies[]?, azure.Error?
  pull = lazy("azure.policy", "pull"),
}
refuseOthers("azure.policy", azure.policy)
---A constructor for a group of resources, which `body` declares.
---@type fun(kind: string, body: fun(args: table, name: string): table?): azure.Component
azure.component = lazy("azure.program.components", "define")

---One Output for a table of values and Outputs.
---@type fun(values: table): azure.Output
azure.all = core.all
---@type fun(format: string, ...: any): azure.Output
azure.format = core.format
---The answer to one of the resource's actions. One that changes something is a step, and again for another `version`.
---@type fun(resource: azure.Resource, action: string, body?: table, opts?: { version?: string|number }): azure.Output
azure.invoke = core.invoke
---@type fun(value: any): azure.Secret
azure.secret = core.secret
---Stands for a secret that Azure has and the program does not. It is never sent.
---@type fun(): azure.Secret
azure.withheld = core.withheld
---Lets a text that really holds "[secret]" or "[unknown]" be sent.
---@type fun(text: string): azure.Output
azure.verbatim = core.verbatim

---@type lightuserdata
azure.null = core.null
---@type fun(items?: table): table
azure.array = core.array
---@type fun(members?: table): table
azure.object = core.object
azure.json = {
  ---The text; or an Output of it, if the value holds any.
  ---@type fun(value: any, options?: { indent?: integer }): any
  encode = lazy("azure.program.functions", "encode"),
  ---@type fun(text: string): any
  decode = core.decode,
}

---An ARM template for a deployment stack: a Lua program with its config, or a template or parameter file.
---@param source string|fun(config: table): table?
---@param config? table
---@return table
function azure.template(source, config)
  return (require("azure.template").make(source, config))
end

-- The emulator and Azure's modules are loaded at first use, so that a script pays only for what it touches.
return setmetatable(azure, {
  __index = function(_, name)
    local member = name == "emulator" and require "azure.emulator"
      or require("azure.classes").module(name, azure)
    rawset(azure, name, member)
    return member
  end,
})
