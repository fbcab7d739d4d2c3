-- Terraform's and OpenTofu's state (version 4), and the output of `show -json` for a state or a plan.
local addOfAzuread = require "azure.import.foreign.azuread"
local core = require "azure.core"
local json = require "azure.import.foreign.json"

local terraform = {}

local STATE_VERSION = 4
local PROVIDERS = { azurerm = true, azapi = true, azuread = true }

-- Where azurerm keeps the ARM id of a resource whose `id` is a URL or a pair.
local ARM_ID_ATTRIBUTES = { "resource_versionless_id", "resource_manager_id", "role_definition_resource_id" }

-- These change a resource that something else owns.
local SETTINGS = { azapi_update_resource = true, azapi_resource_action = true }

-- Older states do not mark what the provider's schema calls sensitive.
local SECRET_ATTRIBUTES = { azurerm_key_vault_secret = "value", random_password = "result" }

---One instance of a resource, from either format.
---@class azure.import.Instance
---@field module? string # "module.app[0].module.db"
---@field type string
---@field name string
---@field index? string|integer
---@field values table
---@field deposed boolean

---@param document table
---@return boolean
function terraform.recognises(document)
  return (document.lineage or document.terraform_version or document.format_version) ~= nil
end

---A file that holds one huge number is decoded with all of them as floats.
---@return string|integer|nil
local function keyOf(value)
  if type(value) == "number" then
    return math.tointeger(value)
  end
  return type(value) == "string" and value or nil
end

---@param instance azure.import.Instance
local function labelOf(instance)
  local index = instance.index
  local suffix = index and (type(index) == "string" and '["%s"]' or "[%d]"):format(index) or ""
  return ("%s%s.%s%s"):format(
    instance.module and instance.module .. "." or "",
    instance.type,
    instance.name,
    suffix
  )
end

---`module.app["eu"].azurerm_subnet.this[0]` is `app-eu/this-0`, as within a component `app-eu`.
---@param instance azure.import.Instance
local function logicalNameOf(instance)
  local steps, rest = {}, instance.module or ""
  while rest:find "^%.?module%.[^.[]" do
    local name, after = rest:match "^%.?module%.([^.[]+)(.*)"
    local key, afterKey = after:match '^%["(.-)"%](.*)'
    if not key then
      key, afterKey = after:match "^%[(%d+)%](.*)"
    end
    steps[#steps + 1], rest = key and name .. "-" .. key or name, afterKey or after
  end

  steps[#steps + 1] = instance.index and instance.name .. "-" .. instance.index or instance.name
  return table.concat(steps, "/")
end

---@param instance azure.import.Instance
---@return string?
local function armIdOf(instance)
  local own = json.text(instance.values.id) or ""
  if own:find "^/[^|]*$" then
    return own
  end
  for _, attribute in ipairs(ARM_ID_ATTRIBUTES) do
    if json.text(instance.values[attribute]) then
      return instance.values[attribute]
    end
  end

  local first, second = own:match "^(/[^|]*)|(.*)$"
  if first and instance.type == "azurerm_monitor_diagnostic_setting" then
    return first .. "/providers/Microsoft.Insights/diagnosticSettings/" .. second
  end
  return first
end

---An association or a set of rules has no name, and goes by the id of what it applies to. So does the
---choice of a site's active slot, which names only that slot.
---@param instance azure.import.Instance
local function isSetting(instance, armId)
  if SETTINGS[instance.type] then
    return true
  elseif json.text(instance.values.name) or not armId then
    return false
  elseif (json.text(instance.values.id) or ""):find(armId .. "|/", 1, true) then
    return true
  end

  for attribute, value in pairs(instance.values) do
    local refers = tostring(attribute):find "_id$" and not attribute:find "^resource_.*id$"
    if refers and core.idWithin(json.text(value) or "", armId) then
      return true
    end
  end
  return false
end

local function noteNamedSecrets(values, secrets)
  for attribute, value in pairs(values) do
    if type(value) == "table" then
      noteNamedSecrets(value, secrets)
    elseif type(value) == "string" and core.isSecret("property", tostring(attribute), value) then
      secrets:add(value)
    end
  end
end

---@param instance azure.import.Instance
---@param inventory azure.import.Inventory
local function take(instance, managed, inventory)
  noteNamedSecrets(instance.values, inventory.secrets)
  inventory.secrets:add(instance.values[SECRET_ATTRIBUTES[instance.type]])
  if not managed then
    return
  end

  local label = labelOf(instance)
  local provider, typeName = instance.type:match "^(%a+)_(.*)"
  if not PROVIDERS[provider] then
    return inventory:skip(label, "it is not of the providers azurerm, azapi and azuread")
  elseif instance.deposed then
    return inventory:skip(label, "it is deposed, and awaits Terraform's delete")
  elseif provider == "azuread" then
    return addOfAzuread(
      inventory,
      { label = label, name = logicalNameOf(instance) },
      typeName,
      instance.values
    )
  end

  local armId = armIdOf(instance)
  inventory:add {
    label = label,
    name = logicalNameOf(instance),
    id = armId,
    apiVersion = instance.type == "azapi_resource" and tostring(instance.values.type):match "@(.+)$" or nil,
    setting = isSetting(instance, armId),
  }
end

---A state lists paths. It wraps a value of dynamic type, such as azapi's `body`, with that type.
local function valueAt(value, path)
  for step in json.items(path) do
    local key = keyOf(step.type == "index" and json.table(step.value).value or step.value)
    local holder = json.table(value)
    key = math.type(key) == "integer" and key + 1 or key
    if key == nil then
      return nil
    end
    value = holder[key] or json.table(holder.value)[key]
  end
  return json.table(value).type and json.table(value).value or value
end

local function readState(document, inventory)
  for resource in json.items(document.resources) do
    for instance in json.items(resource.instances) do
      local values = json.table(instance.attributes)
      for path in json.items(instance.sensitive_attributes) do
        inventory.secrets:add(path[1] and valueAt(values, path))
      end
      take({
        module = json.text(resource.module),
        type = json.text(resource.type) or "?",
        name = json.text(resource.name) or "",
        index = keyOf(instance.index_key),
        values = values,
        deposed = json.text(instance.deposed) ~= nil,
      }, resource.mode ~= "data", inventory)
    end
  end
end

---`show -json` mirrors the values, with `true` for each that is sensitive.
local function noteMarkedSecrets(value, marks, secrets)
  if marks == true then
    secrets:add(value)
  end
  for key, inner in pairs(json.table(marks)) do
    noteMarkedSecrets(json.table(value)[key], inner, secrets)
  end
end

local function readShownModule(module, inventory)
  for resource in json.items(module.resources) do
    noteMarkedSecrets(resource.values, resource.sensitive_values, inventory.secrets)
    take({
      module = json.text(module.address),
      type = json.text(resource.type) or "?",
      name = json.text(resource.name) or "",
      index = keyOf(resource.index),
      values = json.table(resource.values),
      deposed = json.text(resource.deposed_key) ~= nil,
    }, resource.mode ~= "data", inventory)
  end
  for child in json.items(module.child_modules) do
    readShownModule(child, inventory)
  end
end

---@param document table
---@param inventory azure.import.Inventory
---@return string? problem
function terraform.read(document, inventory)
  local outputs = document.outputs
  if document.encrypted_data then
    return "it is encrypted; use the output of `tofu show -json`"
  elseif document.format_version then
    local values = json.table(document.values or json.table(document.prior_state).values)
    readShownModule(json.table(values.root_module), inventory)
    outputs = values.outputs
  elseif document.version == STATE_VERSION then
    readState(document, inventory)
  else
    return "only state version 4 can be read, which Terraform writes from 0.12 on"
  end

  -- An object is sensitive as soon as one member is, so only text tells what the secret is.
  for _, output in pairs(json.table(outputs)) do
    inventory.secrets:add(json.table(output).sensitive == true and json.text(output.value))
  end
end

return terraform
