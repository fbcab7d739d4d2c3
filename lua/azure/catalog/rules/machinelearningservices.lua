local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

local WORKSPACE = "Microsoft.MachineLearningServices/workspaces"

local function propertiesAs(name)
  return { source = "Pulumi's names", renames = { [name] = "properties" } }
end

---@type table<string, azure.Rules>
return {
  [WORKSPACE] = {
    source = "Azure/ResourceModules#3596; Azure/terraform-azurerm-avm-res-machinelearningservices-workspace#103",
    softDelete = { purge = "query", query = "forceToPurge", refusal = "Soft-deleted workspace exists" },
  },
  [WORKSPACE .. "/inferencePools"] = propertiesAs "inferencePoolProperties",
  [WORKSPACE .. "/inferencePools/endpoints"] = propertiesAs "inferenceEndpointProperties",
  [WORKSPACE .. "/inferencePools/groups"] = propertiesAs "inferenceGroupProperties",
  [WORKSPACE .. "/labelingJobs"] = propertiesAs "labelingJobProperties",
  [WORKSPACE .. "/datastores"] = madeByAzure("public lists of a new workspace's datastores", {
    named = {
      "workspaceartifactstore",
      "workspaceblobstore",
      "workspacefilestore",
      "workspaceworkingdirectory",
    },
  }),
  [WORKSPACE .. "/environments"] = madeByAzure("unconfirmed: the mark of a curated environment", {
    marked = { ["properties.environmentType"] = { "Curated" } },
  }),
}
