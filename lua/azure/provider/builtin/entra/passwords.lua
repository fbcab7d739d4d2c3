-- An application's passwords. Graph chooses a password's id and shows its text once, so one whose answer was lost
-- can only be told by a tag of ours in its name. Any write adds a new password. The earlier ones with that tag go
-- when the engine calls `retire`, which it does once all that uses the new one has been written.
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local lag = require "azure.provider.builtin.entra.lag"
local names = require "azure.provider.builtin.entra.names"
local objects = require "azure.provider.builtin.entra.objects"

local passwords = {}

---A stored format.
local function suffixOf(key)
  return (" (lua-azure %s)"):format(key.tag)
end

---@param password table
---@return string? # nil for one that no stack has made
function passwords.tagOf(password)
  return tostring(password.displayName):match " %(lua%-azure (%w+)%)$"
end

local function tagged(key, context)
  local application, own = graph.object(context, "applications", key.applicationId), {}
  for _, password in ipairs(application and application.passwordCredentials or {}) do
    own[#own + 1] = passwords.tagOf(password) == key.tag and password or nil
  end
  return own
end

---The one that the state has, if it has any.
---@param key table
---@param context azure.ProviderContext
---@return table?
function passwords.find(key, context)
  local wanted = (context.recorded or {}).keyId
  for _, password in ipairs(tagged(key, context)) do
    if password.keyId == (wanted or password.keyId) then
      return {
        id = password.keyId,
        keyId = password.keyId,
        startDateTime = password.startDateTime,
        endDateTime = password.endDateTime,
      }
    end
  end
end

---@param kind azure.EntraKind
---@param id string
---@param inputs table
---@param context azure.ProviderContext
---@return table
function passwords.add(kind, id, inputs, context)
  local key = names.keyOf(kind, id)
  local credential = {
    displayName = (inputs.displayName or context.name) .. suffixOf(key),
    startDateTime = inputs.startDateTime,
    endDateTime = inputs.endDateTime,
  }
  local path = kind.path(key) .. "/addPassword"
  local made, err = lag.post(context, path, { passwordCredential = credential })
  if err then
    error(err, 0)
  elseif type(made) ~= "table" or type(made.secretText) ~= "string" then
    error(lag.undecided "Microsoft Graph's answer holds no password", 0)
  end

  local outputs = objects.await(kind, key, nil, setmetatable({ recorded = made }, { __index = context }))
  outputs.secretText = context.isScript and made.secretText or core.secret(made.secretText)
  return objects.stamped(outputs, context)
end

local function removeAllBut(kind, id, keptId, context)
  local key = names.keyOf(kind, id)
  for _, password in ipairs(tagged(key, context)) do
    if password.keyId ~= keptId then
      lag.remove(context, "POST", kind.path(key) .. "/removePassword", { keyId = password.keyId }, function()
        return not passwords.find(key, setmetatable({ recorded = password }, { __index = context }))
      end)
    end
  end
  return true
end

---@param kind azure.EntraKind
---@param id string
---@param recorded table
---@param context azure.ProviderContext
---@return table
function passwords.retire(kind, id, recorded, context)
  objects.await(kind, names.keyOf(kind, id), nil, context)
  removeAllBut(kind, id, recorded.keyId, context)
  return {}
end

---@param kind azure.EntraKind
---@param id string
---@param recorded table
---@param context azure.ProviderContext
---@return true
function passwords.delete(kind, id, recorded, context)
  objects.read(kind, id, recorded, context) -- waits for one that is too new to show
  removeAllBut(kind, id, nil, context)
  lag.await(context, lag.seconds(context, lag.UNKNOWN), function()
    return not tagged(names.keyOf(kind, id), context)[1]
  end)
  return true
end

return passwords
