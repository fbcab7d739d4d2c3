-- The ids of what Terraform's azuread provider manages. Pulumi's wraps it, and has the same names in camel case.
local names = require "azure.provider.builtin.entra.names"

local APPLICATION = { "applications", "objectid" }

---By type: the collection, then the attributes that make the key. Where releases differ, "|" parts the choices.
local KEYS = {
  application = APPLICATION,
  applicationregistration = APPLICATION,
  applicationfederatedidentitycredential = {
    "federatedIdentityCredentials",
    "applicationobjectid|applicationid",
    "displayname",
  },
  approleassignment = { "appRoleAssignedTo", "resourceobjectid", "principalobjectid", "approleid" },
  group = { "groups", "objectid" },
  groupmember = { "groupMembers", "groupobjectid", "memberobjectid" },
  groupwithoutmembers = { "groups", "objectid" },
  serviceprincipal = { "servicePrincipals", "objectid" },
}

local function folded(name)
  return (tostring(name):gsub("_", ""):lower())
end

local function keyOf(typeName, values)
  if typeName == "serviceprincipaldelegatedpermissiongrant" then
    local consent = values.userobjectid and "Principal" or "AllPrincipals"
    local client, resource = values.serviceprincipalobjectid, values.resourceserviceprincipalobjectid
    return client
      and resource
      and { "oauth2PermissionGrants", client, resource, consent, values.userobjectid or "" }
  end

  local key = KEYS[typeName] and { KEYS[typeName][1] }
  for index = 2, key and #KEYS[typeName] or 0 do
    for name in KEYS[typeName][index]:gmatch "%a+" do
      key[index] = key[index] or values[name] and values[name]:gsub("^/applications/", "")
    end
    if not key[index] then
      return nil
    end
  end
  return key
end

---@param inventory azure.import.Inventory
---@param entry azure.import.Entry # with no id yet
---@param typeName string # without the provider's name
---@param attributes table
return function(inventory, entry, typeName, attributes)
  local values = {}
  for name, value in pairs(attributes) do
    values[folded(name)] = type(value) == "string" and value ~= "" and value or nil
  end
  local key = keyOf(folded(typeName), values)
  if not key then
    return inventory:skip(entry.label, "azure.entra has no class that could take it over")
  end

  -- Such a service principal, as Microsoft Graph's own, was there before and is shared.
  if attributes.use_existing == true or attributes.useExisting == true then
    entry.options = entry.options or {}
    entry.options.retainOnDelete = true
  end
  entry.id = names.join(table.unpack(key))
  inventory:add(entry)
end
