-- A cluster's monitoring. Each kind is always there to GET, and says whether it is switched on.
local manager = require "azure.provider.builtin.protocol.manager"
local provider = require "azure.provider"

local VERSION = { apiVersion = "2024-08-01-preview" }

local function read(id, _, context)
  local status, err = manager.unlessGone(context.client:get(id, VERSION):wait())
  if not (status and status.clusterMonitoringEnabled == true) then
    return nil, err
  end
  return {
    clusterMonitoringEnabled = true,
    workspaceId = status.workspaceId,
    selectedConfigurations = status.selectedConfigurations,
  }
end

local function write(id, inputs, _, context)
  local body = {
    workspaceId = inputs.workspaceId,
    primaryKey = inputs.primaryKey,
    selectedConfigurations = inputs.selectedConfigurations,
  }
  local done, err = context.client:put(id, body, VERSION):wait()
  if not done then
    return nil, err
  end
  return read(id, nil, context)
end

local function delete(id, _, context)
  return manager.unlessGone(context.client:delete(id, VERSION):wait())
end

---@param class string
---@param fixedName? string # else the argument `extensionName` gives it
---@param kinds table<string, string> # the arguments that not every class has
local function extension(class, fixedName, kinds)
  kinds.resourceGroupName, kinds.clusterName = "string", "string"
  kinds.workspaceId, kinds.primaryKey = "string?", "string?"

  return provider.builtIn {
    type = "hdinsight." .. class,
    arguments = kinds,
    secrets = { "primaryKey" },
    goesWithContainer = true,
    declare = function(args, name)
      args.extensionName = not fixedName and (args.extensionName or name) or nil
      return args
    end,
    path = "Microsoft.HDInsight/clusters/{clusterName}/extensions/" .. (fixedName or "{extensionName}"),
    -- Any other name is imported as ARM's own type.
    recognises = not fixedName and function() end or nil,
    create = write,
    read = read,
    update = write,
    delete = delete,
  }
end

return {
  Extension = extension("Extension", nil, { extensionName = "string?" }),
  ExtensionAzureMonitorAgentStatus = extension("ExtensionAzureMonitorAgentStatus", "azureMonitorAgent", {
    selectedConfigurations = "table?",
  }),
  ExtensionAzureMonitorStatus = extension("ExtensionAzureMonitorStatus", "azureMonitor", {
    selectedConfigurations = "table?",
  }),
  ExtensionMonitoringStatus = extension("ExtensionMonitoringStatus", "clustermonitoring", {}),
}
