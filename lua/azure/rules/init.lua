-- The curated rules of every namespace, or family of namespaces, as one table from ARM type names to `azure.Rules`.
local FILES = {
  "authorization",
  "azurestackhci",
  "compute",
  "containers",
  "delegatednetwork",
  "documentdb",
  "insights",
  "keyvault",
  "managedidentity",
  "messaging",
  "network",
  "networkcloud",
  "resources",
  "servicefabric",
  "sql",
  "storage",
  "web",
}

---@type table<string, azure.Rules>
local rules = {}
for _, file in ipairs(FILES) do
  for name, rule in pairs(require("azure.rules." .. file)) do
    rules[name] = rule
  end
end
for name, renames in pairs(require "azure.rules.renames") do
  rules[name] = rules[name] or {}
  rules[name].renames = renames
end
return rules
