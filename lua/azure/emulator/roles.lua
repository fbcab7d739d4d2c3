-- Role definitions as ARM lists them: the built-in ones beside those that have been written.
local core = require "azure.core"
local refuse = require "azure.emulator.refuse"
local roleSettings = require "azure.emulator.role_settings"
local schedules = require "azure.emulator.schedules"
local store = require "azure.emulator.store"
local value = require "azure.emulator.value"

local LIST = "/providers/Microsoft.Authorization/roleDefinitions"

-- Every emulator loads this module, and few are asked for a role.
local function builtIn()
  return require "azure.program.roles.builtin"
end

local function describe(scope, name, guid)
  return {
    id = (scope:lower():match "^/subscriptions/[^/]+" or "") .. LIST .. "/" .. guid,
    name = guid,
    type = "Microsoft.Authorization/roleDefinitions",
    properties = { roleName = name, type = "BuiltInRole", assignableScopes = { "/" } },
  }
end

local function definitionsAt(scope)
  local found = {}
  for name, guid in pairs(builtIn()) do
    found[#found + 1] = describe(scope, name, guid)
  end
  table.sort(found, function(a, b)
    return a.name < b.name
  end)

  for outer in store.outwards(scope) do
    for _, id in ipairs(store.members(outer .. LIST)) do
      found[#found + 1] = store.view(id)
    end
  end
  return found
end

local function matcher(filter)
  if not filter then
    return function()
      return true
    end
  end

  local field, quoted = filter:match "^%s*(%a+)%s+eq%s+'(.*)'%s*$"
  if field ~= "roleName" and field ~= "type" then
    refuse({ 501, "NotImplemented" }, "The emulator filters roles by roleName or by type, with eq.")
  end
  local wanted = quoted:gsub("''", "'"):lower()
  return function(definition)
    local actual = value.word(definition, "properties." .. field)
    return actual == wanted or field == "type" and actual == "" and wanted == "customrole"
  end
end

local function list(call)
  local matches, items = matcher(call.query["$filter"]), core.array()
  for _, definition in ipairs(definitionsAt(store.parent(call.id))) do
    items[#items + 1] = matches(definition) and definition or nil
  end
  return { status = 200, body = { value = items } }
end

local function route(call)
  if call.lists then
    return list(call)
  end

  local wanted = store.name(call.id):lower()
  for name, guid in pairs(call.method == "GET" and builtIn() or {}) do
    if guid == wanted then
      return { status = 200, body = describe(call.id, name, guid) }
    end
  end
end

local function hasRole(scope, guid)
  for _, definition in ipairs(definitionsAt(scope)) do
    if definition.name:lower() == guid then
      return true
    end
  end
  return false
end

---@type table<string, azure.emulator.Stages>
local served = {
  ["microsoft.authorization/roledefinitions"] = { route = route },
  ["microsoft.authorization/rolemanagementpolicies"] = roleSettings(hasRole),
}
for _, segment in ipairs { "roleAssignmentSchedules", "roleEligibilitySchedules" } do
  local name = "microsoft.authorization/" .. segment:lower()
  served[name:gsub("s$", "requests")], served[name] = schedules(segment)
end

return served
