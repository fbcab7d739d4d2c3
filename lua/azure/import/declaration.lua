-- The constructor call that stands for an existing resource.
local arguments = require "azure.import.arguments"
local azure = require "azure"
local classes = require "azure.classes"
local source = require "azure.import.source"

---@class azure.import.Declaration
---@field resource azure.import.Resource
---@field constructor string # source text
---@field args table
---@field opts table
---@field placing string[] # the keys of `args` that place it, outermost first
---@field namesOf table<string, string> # by such a key, the id of the resource that it names
---@field notes? string[] # for comments above it

---Where the program will run.
---@class azure.import.Setting
---@field subscription string
---@field apiVersions? string
---@field secrets? azure.import.Secrets # besides those that the catalog knows of

local function argumentFor(descriptor, role)
  for argument, its in pairs(descriptor and descriptor.scopeArguments or {}) do
    if its == role then
      return argument
    end
  end
end

local SCOPE_KINDS = {
  ["microsoft.resources/subscriptions"] = "subscription",
  ["microsoft.resources/resourcegroups"] = "group",
  ["microsoft.management/managementgroups"] = "managementGroup",
}

---@param address azure.Id
---@return azure.Scope
local function scopeKindOf(address)
  return not address.scope and "tenant" or SCOPE_KINDS[address.scope.type:lower()] or "extension"
end

---The id's outermost parent first, and the id itself last.
---@param address azure.Id
---@return azure.Id[]
local function lineageOf(address)
  local lineage = address.parent and lineageOf(address.parent) or {}
  lineage[#lineage + 1] = address
  return lineage
end

---The arguments that put the resource where it is: a list of { key, value, id of what it names }.
local function placementOf(resource, descriptor)
  local address, list = resource.address, {}
  local scope, kind, lineage = address.scope, scopeKindOf(address), lineageOf(address)
  local last = #lineage
  if not descriptor and address.parent then
    list[1] = { "scope", tostring(address.parent) }
  elseif kind == "group" and not argumentFor(descriptor, "scope") and not (descriptor or {}).scopePath then
    list[1] = { argumentFor(descriptor, "group") or "resourceGroupName", scope.name, tostring(scope) }
  elseif kind == "managementGroup" and argumentFor(descriptor, "managementGroup") then
    list[1] = { argumentFor(descriptor, "managementGroup"), scope.name }
  else
    local count = 0
    for _ in pairs(resource.type.writable) do
      count = count + 1
    end
    local implied = descriptor and descriptor.scope == kind or count == 1
    if not implied or kind ~= "subscription" and kind ~= "tenant" then
      list[1] = { argumentFor(descriptor, "scope") or "scope", tostring(scope or "/") }
    end
  end
  for index = descriptor and 1 or last, last do
    local argument = descriptor and descriptor.arguments[index] or "name"
    list[#list + 1] = argument ~= ""
        and { argument, lineage[index].name, index < last and tostring(lineage[index]) }
      or nil
  end
  return list
end

---@param setting azure.import.Setting
---@return azure.import.Declaration, function # and its constructor
local function draft(resource, descriptor, setting)
  local type, entry = resource.type, resource.entry or {}
  local declaration = { resource = resource, opts = { import = true }, placing = {}, namesOf = {} }
  for option, value in pairs(entry.options or {}) do
    declaration.opts[option] = value
  end

  local constructor
  if descriptor then
    local module, class = descriptor.name:match "^([^.]*)%.(.*)$"
    declaration.constructor, constructor = "azure." .. descriptor.name, azure[module][class]
    local default = classes.defaultVersion(descriptor.type, descriptor, setting.apiVersions)
    declaration.opts.apiVersion = type.apiVersion ~= default and type.apiVersion or nil
  else
    local name = type.name .. "@" .. type.apiVersion
    declaration.constructor, constructor = ("azure.type(%s)"):format(source.quote(name)), azure.type(name)
  end

  local placement = placementOf(resource, descriptor)
  local reserved = { name = true, scope = true, resourcegroupname = true, type = false }
  for _, placing in ipairs(placement) do
    reserved[placing[1]:lower()] = true
  end
  for argument in pairs(descriptor and descriptor.scopeArguments or {}) do
    reserved[argument:lower()] = true
  end
  declaration.args = arguments.of(resource, reserved)
  if setting.secrets then
    setting.secrets:withhold(declaration.args, entry.secretPaths)
  end
  for index, placing in ipairs(placement) do
    declaration.placing[index], declaration.namesOf[placing[1]] = placing[1], placing[3] or nil
    declaration.args[placing[1]] = placing[2]
  end
  return declaration, constructor
end

---A value as the written program will give it to a constructor.
local function asGiven(value)
  if type(value) ~= "table" then
    return source.looksLikePlaceholder(value) and azure.verbatim(value) or value
  end

  local copy = setmetatable({}, getmetatable(value))
  for key, member in pairs(value) do
    copy[key] = asGiven(member)
  end
  return copy
end

---The id that the declaration leads to, in lower case; nil if the constructor refuses it.
local function idOf(declaration, constructor, validate, subscription)
  local opts = {
    apiVersion = declaration.resource.type.apiVersion,
    resourceId = declaration.opts.resourceId,
    validate = validate,
  }
  local made, id = pcall(function()
    return azure.inspect(constructor("trial", asGiven(declaration.args), opts)).id
  end)
  return made and id:lower():gsub("{subscriptionid}", { ["{subscriptionid}"] = subscription:lower() }, 1)
    or nil
end

---@param resource azure.import.Resource
---@param setting azure.import.Setting
---@return azure.import.Declaration
return function(resource, setting)
  local address, subscription = resource.address, setting.subscription
  local names = {}
  for depth, level in ipairs(lineageOf(address)) do
    names[depth] = level.name
  end

  local descriptor = classes.find(resource.type.name, scopeKindOf(address), names)
  local declaration, constructor = draft(resource, descriptor, setting)
  if descriptor and descriptor.typeArgument then
    declaration.args[descriptor.typeArgument] = resource.type.name:match "[^/]*$"
  end
  -- Arguments cannot tell every place, such as one in another subscription.
  if idOf(declaration, constructor, false, subscription) ~= resource.id:lower() then
    for _, key in ipairs(declaration.placing) do
      declaration.args[key] = nil
    end
    declaration.placing, declaration.namesOf, declaration.opts.resourceId = {}, {}, resource.id
  end
  -- Azure holds this, so where the published types object, they are wrong.
  declaration.opts.validate = not idOf(declaration, constructor, true, subscription) and "warn" or nil
  return declaration
end
