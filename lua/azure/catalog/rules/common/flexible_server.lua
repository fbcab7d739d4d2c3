-- What the flexible servers of MySQL and PostgreSQL have in common.
local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local flexible = {}

local function movedByFailover(path)
  return { path = path, when = "properties.highAvailability.mode", is = { "ZoneRedundant" } }
end

---@param own { type: string, checkVersion: string, likelyCreateOnly: string } # the last is one more such path
---@return azure.Rules
function flexible.server(own)
  return {
    source = "Microsoft's types, and its docs on storage; azurerm's docs",
    nameRule = { min = 1, max = 63, pattern = "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" },
    globalName = true,
    nameCheck = {
      at = "locations/{location}/checkNameAvailability",
      apiVersion = own.checkVersion,
      type = own.type,
    },
    turn = "self",
    createOnly = { "properties.administratorLogin" },
    growOnly = { "properties.storage.storageSizeGB" },
    implied = { ["properties.backup.geoRedundantBackup"] = "Disabled" },
    likelyCreateOnly = {
      "properties.backup.geoRedundantBackup",
      "properties.network.delegatedSubnetResourceId",
      "properties.sourceServerResourceId",
      own.likelyCreateOnly,
    },
    withheld = { "properties.administratorLoginPassword", "properties.createMode" },
    movedByAzure = {
      movedByFailover "properties.availabilityZone",
      movedByFailover "properties.highAvailability.standbyAvailabilityZone",
      { path = "properties.storage.storageSizeGB", when = "properties.storage.autoGrow", is = { "Enabled" } },
    },
  }
end

---@param system string[] # the names of those that come with a server
---@return azure.Rules
function flexible.databases(system)
  return {
    source = "the engine's system databases; azurerm's docs and locks",
    turn = "parent",
    likelyCreateOnly = { "properties.charset", "properties.collation" },
    madeByAzure = { named = system },
  }
end

---@param resetAs string # the `source` with which a parameter is given its default again
---@return azure.Rules
function flexible.parameters(resetAs)
  return {
    source = "azure-native's and azurerm's resets; Azure/azure-rest-api-specs#30143",
    builtIn = {
      reset = { properties = { source = resetAs } },
      copy = { ["properties.value"] = "properties.defaultValue" },
    },
    turn = "parent",
  }
end

flexible.backups = madeByAzure(
  "the example of PostgreSQL's list in Microsoft's REST specs",
  { marked = { ["properties.source"] = { "Automatic" } } }
)

flexible.oneAtATime = { source = "azurerm's locks on PostgreSQL's", turn = "parent" }

---The parameters of the single servers that came before.
flexible.formerParameters = {
  source = "azure-native's default states",
  builtIn = { reset = { properties = { source = "system-default" } } },
  turn = "parent",
}

return flexible
