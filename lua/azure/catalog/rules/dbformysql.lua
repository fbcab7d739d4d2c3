local flexible = require "azure.catalog.rules.common.flexible_server"

local SERVER = "Microsoft.DBforMySQL/flexibleServers"

---@type table<string, azure.Rules>
return {
  [SERVER] = flexible.server {
    type = SERVER,
    checkVersion = "2023-12-30",
    likelyCreateOnly = "properties.network.privateDnsZoneResourceId",
  },
  [SERVER .. "/backups"] = flexible.backups,
  [SERVER .. "/backupsV2"] = flexible.backups,
  [SERVER .. "/configurations"] = flexible.parameters "system-default",
  [SERVER .. "/databases"] = flexible.databases { "information_schema", "mysql", "performance_schema", "sys" },
  [SERVER .. "/firewallRules"] = flexible.oneAtATime,
  ["Microsoft.DBforMySQL/servers/configurations"] = flexible.formerParameters,
}
