-- `azure.<module>.<Class>`: Pulumi's names first, then names by rule for every type of the catalog.
-- Members written in Lua, which lua/azure/provider/builtin/init.lua lists, come before both, and Pulumi's
-- enums between them.
local catalog = require "azure.catalog"
local core = require "azure.core"
local names = require "azure.catalog.names"
local naming = require "azure.catalog.naming"
local provided = require "azure.provider.builtin"

local classes = {}

---@param keyOf fun(item: any): string
---@return table<string, any[]>
local function grouped(items, keyOf)
  local groups = {}
  for _, item in ipairs(items) do
    local key = keyOf(item)
    groups[key] = groups[key] or {}
    table.insert(groups[key], item)
  end
  return groups
end

local namespacesByModule

---The types of the namespaces that the rule gives this module name.
local function typesOf(module)
  namespacesByModule = namespacesByModule or grouped(assert(catalog:namespaces()), naming.module)
  local types = {}
  for _, namespace in ipairs(namespacesByModule[module] or {}) do
    local more = assert(catalog:types(namespace))
    table.move(more, 1, #more, #types + 1, types)
  end
  return types
end

---Loaded only for a name that is none of Pulumi's classes.
local function enumsOf(module)
  return require("azure.catalog.enums").of(module)
end

local ruled = {}

---The rule's names in one module. A name goes to the first type that asks for it, and the bundled types
---come first, so an update cannot change what a name means.
---@return { types: table<string, string>, names: table<string, string> } # by class name; by lower-case type
local function ruleNames(module)
  if not ruled[module] then
    local found = { types = {}, names = {} }
    for _, typeName in ipairs(typesOf(module)) do
      for _, class in ipairs { naming.class(typeName) } do
        local name = module .. "." .. class
        local taken = found.types[name] or select(2, names.get(name)) or enumsOf(module)[class]
        if not (found.names[typeName:lower()] or taken) then
          found.types[name], found.names[typeName:lower()] = typeName, name
        end
      end
    end
    ruled[module] = found
  end
  return ruled[module]
end

---@return azure.ClassDescriptor
local function describeByRule(name, typeName)
  local arguments, taken = {}, { resourceGroupName = true }
  for index, segment in ipairs(naming.segments(typeName)) do
    local argument = naming.argument(segment)
    arguments[index] = taken[argument] and argument .. index or argument
    taken[argument] = true
  end
  return { name = name, type = typeName, arguments = arguments }
end

---@param name string # "network.Subnet"
---@return azure.ClassDescriptor?
function classes.get(name)
  local descriptor, listed = names.get(name)
  if listed then
    return descriptor
  end
  local typeName = ruleNames(name:match "^[^.]*").types[name]
  return typeName and describeByRule(name, typeName)
end

local pulumiByType

---The classes of a type: Pulumi's, else the one that the rule names.
---@param typeName string
---@return azure.ClassDescriptor[]
function classes.of(typeName)
  pulumiByType = pulumiByType
    or grouped(names.all(), function(descriptor)
      return descriptor.type:lower()
    end)
  if pulumiByType[typeName:lower()] then
    return pulumiByType[typeName:lower()]
  end
  local name = ruleNames(naming.module(typeName)).names[typeName:lower()]
  return { name and classes.get(name) }
end

---The API version that Pulumi's classes of a type default to; the newest, if they differ.
---@param typeName string
---@return string?
function classes.pulumiVersion(typeName)
  local newest
  for _, descriptor in ipairs(classes.of(typeName)) do
    if descriptor.pulumi and descriptor.pulumi > (newest or "") then
      newest = descriptor.pulumi
    end
  end
  return newest
end

---The version that a new resource gets.
---@param typeName string
---@param class? azure.ClassDescriptor
---@param apiVersions? string # the stack option
---@return string? # nil if the catalog lacks the type, and the class names no version
function classes.defaultVersion(typeName, class, apiVersions)
  if not (catalog:versions(typeName) or {})[1] then
    return class and class.apiVersion
  end
  return core.defaultVersion(class and core.class(class) or core.type(typeName), apiVersions)
end

local function fits(descriptor, scope, segmentNames)
  for index, fixed in ipairs(descriptor.fixedNames or {}) do
    if fixed ~= "" and segmentNames and fixed:lower() ~= tostring(segmentNames[index]):lower() then
      return false
    end
  end
  return not (scope and descriptor.scope) or descriptor.scope == scope
end

---The class to write an existing resource with; nil if none fits or several do, as when Pulumi has one for
---each `kind`. `azure.type` then serves.
---@param typeName string
---@param scope? azure.Scope
---@param segmentNames? string[] # the names in its id, one for each segment of the type
---@return azure.ClassDescriptor?
function classes.find(typeName, scope, segmentNames)
  local pinned, general = {}, {}
  for _, descriptor in ipairs(classes.of(typeName)) do
    if fits(descriptor, scope, segmentNames) then
      table.insert(scope and descriptor.scope and pinned or general, descriptor)
    end
  end
  local best = #pinned > 0 and pinned or general
  return #best == 1 and best[1] or nil
end

---@return string[] # sorted
function classes.modules()
  local seen, modules = {}, {}
  local function add(module)
    modules[#modules + 1] = not seen[module] and module or nil
    seen[module] = true
  end
  for _, descriptor in ipairs(names.all()) do
    add(descriptor.name:match "^[^.]*")
  end
  for _, namespace in ipairs(assert(catalog:namespaces())) do
    add(naming.module(namespace))
  end
  table.sort(modules)
  return modules
end

local pulumiByModule

---Pulumi's classes of a module, and the rule's for the types that have none of Pulumi's.
---@param module string
---@return azure.ClassDescriptor[] # sorted by name
function classes.list(module)
  pulumiByModule = pulumiByModule
    or grouped(names.all(), function(descriptor)
      return descriptor.name:match "^[^.]*"
    end)
  local list = { table.unpack(pulumiByModule[module] or {}) }
  for name, typeName in pairs(ruleNames(module).types) do
    local descriptor = classes.of(typeName)[1]
    list[#list + 1] = descriptor.name == name and descriptor or nil
  end
  table.sort(list, function(a, b)
    return a.name < b.name
  end)
  return list
end

local function didYouMean(prefix, suggestion)
  return suggestion and ("; did you mean %s%s?"):format(prefix, suggestion) or "."
end

---A near name in the same module, else the very name in another: Pulumi has moved classes between modules.
local function nearestClass(module, class)
  local siblings, elsewhere = { table.unpack(provided[module] or {}) }, nil
  for _, descriptor in ipairs(classes.list(module)) do
    siblings[#siblings + 1] = descriptor.name:sub(#module + 2)
  end
  for enum in require "azure.catalog.sorted"(enumsOf(module)) do
    siblings[#siblings + 1] = enum
  end
  for _, descriptor in ipairs(names.all()) do
    elsewhere = elsewhere or descriptor.name:match "[^.]*$" == class and descriptor.name or nil
  end
  local near = core.suggest(class, siblings)
  return near and module .. "." .. near or elsewhere
end

local function isProvided(module, member)
  for _, name in ipairs(provided[module] or {}) do
    if name == member then
      return true
    end
  end
  return false
end

---Why `classes.get` has nothing for that name, and what to try.
---@param name string
---@return string
function classes.explainUnknown(name)
  local module, class = name:match "^([^.]*)%.?(.*)$"
  if isProvided(module, class) then
    return ("azure.%s has no ARM type, and so no schema; docs/%s.md describes it"):format(
      name,
      module == "entra" and module or "data-planes"
    )
  end

  local ourForm = require("azure.catalog.pulumi_hints").ofModuleMember(module, class, classes.list(module))
  if ourForm then
    return ("there is no azure.%s; here, %s"):format(name, ourForm)
  end

  local known = names.hasModule(module) or next(ruleNames(module).types)
  local suggestion = known and nearestClass(module, class)
    or not known and core.suggest(module, classes.modules())
  return ("unknown %s azure.%s%s `azlua schema <words>` searches the classes"):format(
    known and "class" or "module",
    known and name or module,
    didYouMean("azure.", suggestion)
  )
end

local function memberOf(module, key)
  if isProvided(module, key) then
    return require("azure.provider.builtin." .. module)[key]
  end
  local name = module .. "." .. tostring(key)
  local descriptor, listed = names.get(name)
  if not listed and enumsOf(module)[key] then
    return require("azure.catalog.enums").table(module, key)
  end
  return core.class(descriptor or classes.get(name) or core.raise(classes.explainUnknown(name)))
end

local function moduleTable(module)
  return setmetatable({}, {
    __name = "azure.Module",
    __index = function(self, key)
      local member = memberOf(module, key)
      self[key] = member
      return member
    end,
  })
end

---The table of one module's classes and enums, each made at first use. Raises for an unknown module.
---@param name any
---@param azure table # its members are suggested too
---@return table
function classes.module(name, azure)
  name = tostring(name)
  if provided[name] or names.hasModule(name) or #typesOf(name) > 0 then
    return moduleTable(name)
  end

  local ourForm = require("azure.catalog.pulumi_hints").ofMember(name)
  if ourForm then
    return core.raise(("there is no azure.%s; here, %s"):format(name, ourForm))
  end

  local members = classes.modules()
  for member in next, azure do
    members[#members + 1] = type(member) == "string" and member or nil
  end
  table.sort(members)
  return core.raise(
    ("azure has no module or function '%s'%s"):format(name, didYouMean("azure.", core.suggest(name, members)))
  )
end

return classes
