-- Which provider a type's name stands for, in one run.
local core = require "azure.core"

---What `azure.provider` was given, checked.
---@class azure.ProviderEntry: azure.ProviderDefinition
---@field coreType userdata
---@field builtIn? azure.BuiltInProvider
---@field fingerprint? (string|azure.Output)[]|string # of its code, or why there is none, which only matters to a saved plan

local registry = {}

---The definition behind each constructor.
---@type table<table, azure.ProviderEntry>
registry.entries = setmetatable({}, { __mode = "k" })

---Makes the provider known to the run, which also keeps it alive.
---@param running azure.Running
---@param entry azure.ProviderEntry
function registry.add(running, entry)
  running.providers = running.providers or {}
  local known = running.providers[entry.type]
  if
    known
    and known ~= entry
    and debug.getinfo(known.create, "S").source ~= debug.getinfo(entry.create, "S").source
  then
    core.raise(("two providers have the type %s"):format(entry.type))
  end
  running.providers[entry.type] = known or entry
end

local function findBuiltIn(typeName)
  local module, class = typeName:match "^(%l+)%.(%a+)$"
  for _, member in ipairs(require("azure.provider.builtin")[module] or {}) do
    if member == class then
      return registry.entries[require("azure.provider.builtin." .. module)[class]]
    end
  end
end

---By type, those that have been asked for: that happens at every call of a provider.
local builtIns = {}

local function builtIn(typeName)
  builtIns[typeName] = builtIns[typeName] or findBuiltIn(typeName)
  return builtIns[typeName]
end

local function fromOption(running, typeName)
  for _, constructor in ipairs(running.options.providers or {}) do
    local entry = registry.entries[constructor]
      or error("providers: expected a list of what azure.provider gives", 0)
    if entry.type == typeName then
      return entry
    end
  end
end

---@param running azure.Running
---@param typeName string
---@return azure.ProviderEntry?
function registry.find(running, typeName)
  local entry = running.providers and running.providers[typeName]
    or fromOption(running, typeName)
    or builtIn(typeName)

  -- Before its first call: what a provider keeps between calls, such as a token, is no part of its code.
  if entry and not entry.builtIn and not entry.fingerprint then
    entry.fingerprint = select(2, pcall(require("azure.program.fingerprint").ofProvider, entry))
  end
  return entry
end

---@param running azure.Running
---@param typeName string
---@return (string|azure.Output)[]? # nil for one of the library's own
function registry.fingerprint(running, typeName)
  local entry = registry.find(running, typeName)
  local taken = entry and entry.fingerprint
  if type(taken) == "string" then
    error(taken, 0)
  end
  return taken
end

---@param typeName string
---@return azure.BuiltInProvider?
function registry.builtIn(typeName)
  return (builtIn(typeName) or {}).builtIn
end

---The built-in providers that can find an existing resource by its id. This loads them all.
---@return azure.BuiltInProvider[]
function registry.discoverers()
  local found = {}
  for module, members in pairs(require "azure.provider.builtin") do
    for _, member in ipairs(members) do
      local own = registry.builtIn(module .. "." .. member)
      found[#found + 1] = own and own.discover and own or nil
    end
  end
  return found
end

---@param typeName string
---@return boolean
function registry.isBuiltIn(typeName)
  return builtIn(typeName) ~= nil
end

return registry
