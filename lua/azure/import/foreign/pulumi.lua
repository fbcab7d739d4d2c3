-- The output of `pulumi stack export`, and the checkpoint file of a self-managed backend.
local addOfAzuread = require "azure.import.foreign.azuread"
local core = require "azure.core"
local json = require "azure.import.foreign.json"

local pulumi = {}

-- The key and the value by which Pulumi marks a secret.
local SIGNATURE, SECRET = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"

-- azure-native repeats all inputs under this output, as one secret.
local INPUTS_COPY = "__inputs"

local PROVIDERS = { ["azure-native"] = true, azure = true, azuread = true }

---@param document table
---@return boolean
function pulumi.recognises(document)
  return (document.deployment or document.checkpoint) ~= nil
end

---Calls `visit(path, value)` for each secret. The value is nil unless the export shows secrets.
local function eachSecret(value, path, visit)
  if json.table(value)[SIGNATURE] == SECRET then
    local decoded, plain = pcall(core.decode, json.text(value.plaintext) or "")
    return visit(path, decoded and plain or nil)
  end
  for key, member in pairs(json.table(value)) do
    if key ~= INPUTS_COPY then
      eachSecret(member, key == "properties" and path or path .. "." .. key, visit)
    end
  end
end

---@param secrets azure.import.Secrets
---@return table<string, boolean> # the paths of its secret inputs
local function noteSecrets(resource, secrets)
  local paths = {}
  eachSecret(resource.inputs, "", function(path, value)
    paths[path] = true
    secrets:add(value)
  end)
  -- An output is secret as soon as one member is, so only text tells what the secret is.
  eachSecret(resource.outputs, "", function(_, value)
    secrets:add(json.text(value))
  end)
  return paths
end

---Version 3 of azure-native tells it as an output; before that, a class's token may have it.
local function apiVersionOf(resource, token)
  local year, month, day, suffix = token:match "/v(%d%d%d%d)(%d%d)(%d%d)(%a*):"
  local inToken = year and ("%s-%s-%s%s"):format(year, month, day, suffix ~= "" and "-" .. suffix or "")
  return json.text(json.table(resource.outputs).azureApiVersion) or inToken
end

---The classic provider wraps azurerm, whose associations go by the id of what they apply to.
local function isSetting(resource, token)
  local armId = json.text(resource.id)
  if not armId or not token:find "^azure:" or json.table(resource.outputs).name then
    return false
  end
  for _, value in pairs(json.table(resource.inputs)) do
    if core.idWithin(json.text(value) or "", armId) then
      return true
    end
  end
  return false
end

---Where the classic provider's id is a URL or a pair, an output may have the ARM id.
local function armIdOf(resource)
  local own, outputs = json.text(resource.id), json.table(resource.outputs)
  if own and own:find "^/[^|]*$" then
    return own
  end
  return json.text(
    outputs.resourceVersionlessId or outputs.resourceManagerId or outputs.roleDefinitionResourceId
  )
end

---@param inventory azure.import.Inventory
local function take(resource, inventory)
  local secretPaths = noteSecrets(resource, inventory.secrets)
  local token = json.text(resource.type) or "?"
  if resource.custom ~= true or resource.external == true or token:find "^pulumi:" then
    return
  end

  local name = (json.text(resource.urn) or ""):match "^.-::.-::.-::(.*)$" or ""
  local label = ("%s::%s"):format(token, name)
  if not PROVIDERS[token:match "^[^:]*"] then
    return inventory:skip(label, "it is not of the providers azure-native, azure and azuread")
  elseif resource.delete == true then
    return inventory:skip(label, "it was replaced, and awaits Pulumi's delete")
  end

  local entry = {
    label = label,
    name = name,
    id = armIdOf(resource),
    apiVersion = apiVersionOf(resource, token),
    setting = isSetting(resource, token),
    options = {
      protect = resource.protect == true or nil,
      retainOnDelete = resource.retainOnDelete == true or nil,
    },
    secretPaths = secretPaths,
  }
  if token:find "^azuread:" then
    return addOfAzuread(inventory, entry, token:match "[^:]*$", json.table(resource.outputs))
  end
  inventory:add(entry)
end

---@param document table
---@param inventory azure.import.Inventory
---@return string? problem
function pulumi.read(document, inventory)
  if document.version ~= 3 and document.version ~= 4 then
    return "only versions 3 and 4 of Pulumi's export can be read"
  end

  local deployment = json.table(document.deployment or json.table(document.checkpoint).latest)
  for resource in json.items(deployment.resources) do
    take(resource, inventory)
  end
end

return pulumi
