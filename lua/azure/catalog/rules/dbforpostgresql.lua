local flexible = require "azure.catalog.rules.common.flexible_server"

local SERVER = "Microsoft.DBforPostgreSQL/flexibleServers"

---@type table<string, azure.Rules>
return {
  [SERVER] = flexible.server {
    type = SERVER,
    checkVersion = "2024-08-01",
    likelyCreateOnly = "properties.dataEncryption.type",
  },
  [SERVER .. "/administrators"] = flexible.oneAtATime,
  [SERVER .. "/backups"] = flexible.backups,
  [SERVER .. "/configurations"] = flexible.parameters "user-override",
  [SERVER .. "/databases"] = flexible.databases { "azure_maintenance", "azure_sys", "postgres" },
  [SERVER .. "/firewallRules"] = flexible.oneAtATime,
  ["Microsoft.DBforPostgreSQL/servers/configurations"] = flexible.formerParameters,
}
