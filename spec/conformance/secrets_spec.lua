-- The classifier of secrets, measured both ways on recorded requests and answers.
--
-- The recordings have a placeholder for each secret, but also for people, hashes and public keys. The labels
-- below tell those apart, and are model-labelled. A placeholder has no shape, so this measures the catalog, the
-- rules and names; spec/model/secrets_spec.lua has the shapes.
local azure = require "azure"
local core = require "azure.core"
local reference = require "spec.conformance.reference"

local function setOf(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

-- By its name, or by "<the name above it>.<its name>". Whatever lies within one of these is a secret too.
local SECRETS = setOf [[
  accessToken accountKey adminPassword administratorLoginPassword apiKey appInsightsInstrumentationKey
  applicationInsightsConnectionString authenticationKey bitLockerKey clientSecret connectionString consumerKey
  customData daprAIConnectionString daprAIInstrumentationKey encryptedCredential expressRouteAuthorizationKey
  extensionKey1 extensionKey2 operatorKeyCode password passwordSecret primaryKey privateKey protectedSettings
  radiusServerSecret scriptUrlSasToken sdkTelemetryAppInsightsKey secret secret1 secret2 secrets.value secureValue
  serviceKey sharedKey sourceServerPassword sqlAdministratorLoginPassword storageAccountAccessKey
  targetServerPassword workspaceKey ConnectionString InstrumentationKey encryptedKeyForSecureFields
  networkData networkDataContent userData userDataContent secretInfo.value
]]
-- The types whose `properties.value` is one.
local SECRET_VALUES = setOf [[
  microsoft.keyvault/vaults/secrets microsoft.app/managedenvironments/certificates
  microsoft.apimanagement/service/namedvalues
]]

-- The one template spec that has this place declares a vault's secret there.
local VAULT_SECRET_IN_SPEC = ".properties.artifacts.template.resources.properties.value"

local function isPlaceholder(text)
  return text:find "PLACEHOLDER" or text:find "^{%u+}$" or text:find "deadbeef"
end

-- "secret", "ordinary", or nil for a mask or a stand-in under a secret's name, which may be hidden or not.
local function labelOf(armType, path, text)
  local named, above =
    SECRET_VALUES[armType] and path == ".properties.value" or path == VAULT_SECRET_IN_SPEC, ""
  for name in path:gmatch "[^.]+" do
    named, above = named or SECRETS[name] or SECRETS[above .. "." .. name], name
  end
  if
    text:find "[?&]sig="
    or text:find "[?&]code="
    or text:find "^rtmps?://.*PLACEHOLDER"
    or named and isPlaceholder(text)
  then
    return "secret"
  end
  return not named and "ordinary" or nil
end

local function eachText(value, masked, path, visit)
  if type(value) == "string" and value ~= "" then
    visit(path, value, masked ~= value)
  end
  for key, member in pairs(type(value) == "table" and value or {}) do
    local inner = type(masked) == "table" and masked[key] or masked
    eachText(member, inner, math.type(key) and path or path .. "." .. key, visit)
  end
end

-- A place is a path in a type. One that has a value of the label on the wrong side counts as wrong.
local function measure()
  local places = { secret = {}, ordinary = {} }
  for _, file in ipairs { "roundtrips", "edits", "listings", "rereads" } do
    for text in io.lines(reference("corpus/" .. file .. ".jsonl")) do
      local line = azure.json.decode(text)
      local armType = line.type:lower()
      for _, body in ipairs { line.request, line.response } do
        local masked = core.maskSecrets(line.type, line.apiVersion, body)
        eachText(masked and body, masked, "", function(path, value, hidden)
          local label, place = labelOf(armType, path, value), armType .. " " .. path:sub(2)
          if label then
            places[label][place] = places[label][place] or hidden ~= (label == "secret") and value
          end
        end)
      end
    end
  end
  return places
end

local function tally(places)
  local count, wrong = 0, {}
  for place, value in pairs(places) do
    count = count + 1
    wrong[#wrong + 1] = value and ("  %s = %s"):format(place, value:sub(1, 60)) or nil
  end
  table.sort(wrong)
  return count, wrong
end

describe("the classifier of secrets, on recorded bodies,", function()
  local places
  setup(function()
    places = measure()
  end)

  it("misses few secrets", function()
    local count, missed = tally(places.secret)
    print(("\n%d of %d places of secrets are missed\n%s"):format(#missed, count, table.concat(missed, "\n")))
    assert.is_true(count >= 80)
    assert.is_true(#missed <= 4)
  end)

  it("hides few ordinary values", function()
    local count, hidden = tally(places.ordinary)
    print(("\n%d of %d ordinary places are hidden\n%s"):format(#hidden, count, table.concat(hidden, "\n")))
    assert.is_true(count >= 8000)
    assert.is_true(#hidden <= 3)
  end)
end)
