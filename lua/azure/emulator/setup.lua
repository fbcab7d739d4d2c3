-- What the server is told at its start, as JSON text.
local core = require "azure.core"
local paths = require "azure.catalog.paths"

local WRITES = { "PUT", "PATCH", "POST", "DELETE" }
local ALL = { "GET", table.unpack(WRITES) }
local SETTING = { "GET", "PUT", "DELETE" }

---The calls that reach `stages.lua` even when the emulator is not strict.
local SCRIPTED = {
  ["Microsoft.Authorization/roleAssignmentScheduleRequests"] = WRITES,
  ["Microsoft.Authorization/roleAssignmentSchedules"] = { "GET" },
  ["Microsoft.Authorization/roleDefinitions"] = { "GET" },
  ["Microsoft.Authorization/roleEligibilityScheduleRequests"] = WRITES,
  ["Microsoft.Authorization/roleEligibilitySchedules"] = { "GET" },
  ["Microsoft.Authorization/roleManagementPolicies"] = { "GET", "PATCH" },
  ["Microsoft.Compute/disks"] = { "PUT", "PATCH" },
  ["Microsoft.Compute/virtualMachines"] = ALL,
  ["Microsoft.Compute/virtualMachines/instanceView"] = { "GET" },
  ["Microsoft.ContainerService/managedClusters"] = WRITES,
  ["Microsoft.DBforMySQL/flexibleServers"] = WRITES,
  ["Microsoft.DBforPostgreSQL/flexibleServers"] = WRITES,
  ["Microsoft.HDInsight/clusters/extensions"] = SETTING,
  ["Microsoft.Insights/components/currentbillingfeatures"] = SETTING,
  ["Microsoft.KeyVault/vaults"] = WRITES,
  ["Microsoft.KeyVault/vaults/accessPolicies"] = WRITES,
  ["Microsoft.KeyVault/vaults/keys"] = WRITES,
  ["Microsoft.KeyVault/vaults/secrets"] = WRITES,
  ["Microsoft.Security/sqlVulnerabilityAssessments/baselineRules"] = SETTING,
  ["Microsoft.Sql/servers/sqlVulnerabilityAssessments/baselines/rules"] = SETTING,
  ["Microsoft.Storage/storageAccounts"] = { "PUT", "PATCH", "POST" },
  ["Microsoft.Storage/storageAccounts/blobServices/containers"] = WRITES,
  ["Microsoft.Web/sites"] = WRITES,
  ["Microsoft.Web/sites/config"] = WRITES,
  ["Microsoft.Web/sites/slots"] = WRITES,
  ["Microsoft.Web/sites/slots/config"] = WRITES,
}

---The client's rules that say how a service behaves, and not what shape it has. A strict emulator has its own.
local BEHAVIOUR = { builtIn = true, createOnly = true, turn = true }

local function rulesFor(strict)
  local rules = {}
  for name, rule in pairs(require "azure.catalog.rules") do
    local kept = {}
    for key, value in pairs(rule) do
      if not (strict and BEHAVIOUR[key]) then
        kept[key] = value
      end
    end
    rules[name:lower()] = kept
  end

  for name, child in pairs(strict and require "azure.emulator.services.built_in" or {}) do
    local rule = rules[name:lower()] or {}
    rule.builtIn = { reset = { properties = child.properties or {} } }
    rules[name:lower()] = rule
  end
  return rules
end

---Encoding the rules is a good part of a start, and a test may make thousands.
local encodedRules = {}

---@param options azure.emulator.Options
---@return string
return function(options)
  local strict = options.strict == true
  encodedRules[strict] = encodedRules[strict] or core.encode(rulesFor(strict))

  local script = { path = package.path, cpath = package.cpath, types = SCRIPTED }
  if options.graphLag then
    script.types = require("azure.program.options").flatten(SCRIPTED)
    script.types["Microsoft.Authorization/roleAssignments"] = WRITES
  end
  return ('{"options":%s,"catalogs":%s,"script":%s,"rules":%s}'):format(
    core.encode(options),
    core.encode(paths.catalogs()),
    core.encode(script),
    encodedRules[strict]
  )
end
