local UNCHANGED = { like = "2023-12-01-preview" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.ServiceFabric/managedClusters"] = {
    children = { "applicationTypes", "applications", "nodeTypes" },
  },
  ["Microsoft.ServiceFabric/managedClusters/applicationTypes"] = { children = { "versions" } },
  ["Microsoft.ServiceFabric/managedClusters/applicationTypes/versions"] = {
    defaultVersion = "2024-04-01",
    versions = {
      ["2024-02-01-preview"] = UNCHANGED,
      ["2024-04-01"] = UNCHANGED,
      ["2024-06-01-preview"] = UNCHANGED,
      ["2024-09-01-preview"] = UNCHANGED,
    },
  },
}
