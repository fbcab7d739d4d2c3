local NAMESPACE = { min = 6, max = 50, pattern = "^[a-zA-Z][a-zA-Z0-9-]*[a-zA-Z0-9]$" }
local RULE_SET = { builtIn = { reset = { properties = { defaultAction = "Deny" } } } }

---@type table<string, azure.Rules>
return {
  ["Microsoft.ServiceBus/namespaces"] = {
    children = { "queues", "topics" },
    guardsChildren = true,
    globalName = true,
    nameRule = NAMESPACE,
  },
  ["Microsoft.ServiceBus/namespaces/networkRuleSets"] = RULE_SET,
  ["Microsoft.ServiceBus/namespaces/queues"] = {
    createOnly = {
      "properties.enablePartitioning",
      "properties.requiresDuplicateDetection",
      "properties.requiresSession",
    },
  },
  ["Microsoft.ServiceBus/namespaces/topics"] = {
    children = { "subscriptions" },
    guardsChildren = true,
    createOnly = { "properties.enablePartitioning", "properties.requiresDuplicateDetection" },
  },
  ["Microsoft.ServiceBus/namespaces/topics/subscriptions"] = { createOnly = { "properties.requiresSession" } },
  ["Microsoft.EventHub/namespaces"] = {
    children = { "eventhubs" },
    guardsChildren = true,
    globalName = true,
    nameRule = NAMESPACE,
  },
  ["Microsoft.EventHub/namespaces/networkRuleSets"] = { builtIn = true },
  ["Microsoft.Search/searchServices"] = {
    globalName = true,
    nameRule = { min = 2, max = 60, pattern = "^[a-z0-9]+(-[a-z0-9]+)*$" },
  },
  ["Microsoft.Cache/redis"] = {
    globalName = true,
    nameRule = { min = 1, max = 63, pattern = "^[a-zA-Z0-9]+(-[a-zA-Z0-9]+)*$" },
    secrets = {
      "properties.accessKeys",
      "properties.redisConfiguration.aof-storage-connection-string-0",
      "properties.redisConfiguration.aof-storage-connection-string-1",
      "properties.redisConfiguration.rdb-storage-connection-string",
    },
  },
  ["Microsoft.Devices/IotHubs"] = {
    secrets = {
      "properties.authorizationPolicies.*.primaryKey",
      "properties.authorizationPolicies.*.secondaryKey",
      "properties.routing.endpoints.*.*.connectionString",
      "properties.storageEndpoints.*.connectionString",
    },
  },
}
