-- The curated rules of every namespace, as one table from ARM type names to `azure.Rules`.
local NAMESPACES = {
  "azurestackhci",
  "delegatednetwork",
  "networkcloud",
  "resources",
  "servicefabric",
}

---@type table<string, azure.Rules>
local rules = {}
for _, namespace in ipairs(NAMESPACES) do
  for name, rule in pairs(require("azure.rules." .. namespace)) do
    rules[name] = rule
  end
end
return rules
