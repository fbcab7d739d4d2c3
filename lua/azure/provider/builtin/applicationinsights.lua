-- A component's pricing plan and daily cap. They lie at a path that is no id, and have no DELETE.
local manager = require "azure.provider.builtin.protocol.manager"
local options = require "azure.program.options"
local provider = require "azure.provider"

local VERSION = { apiVersion = "2015-05-01" }

---From Pulumi's names to Azure's.
local CAP = {
  cap = "Cap",
  stopSendNotificationWhenHitCap = "StopSendNotificationWhenHitCap",
  stopSendNotificationWhenHitThreshold = "StopSendNotificationWhenHitThreshold",
  warningThreshold = "WarningThreshold",
}

local function pathOf(id)
  return manager.topOf(id) .. "/currentbillingfeatures"
end

local function outputsOf(features, err)
  if not features then
    return nil, err
  end

  local cap = {}
  for name, wireName in pairs(CAP) do
    cap[name] = (features.DataVolumeCap or {})[wireName]
  end
  return { currentBillingFeatures = features.CurrentBillingFeatures, dataVolumeCap = cap }
end

---A PUT replaces all of it, so what is not declared is sent as it stands.
local function write(id, inputs, _, context)
  local features, err = context.client:get(pathOf(id), VERSION):wait()
  if not features then
    return nil, err
  end

  features.CurrentBillingFeatures = inputs.currentBillingFeatures or features.CurrentBillingFeatures
  features.DataVolumeCap = features.DataVolumeCap or {}
  for name, value in pairs(inputs.dataVolumeCap or {}) do
    features.DataVolumeCap[CAP[name] or name] = value
  end
  return outputsOf(context.client:put(pathOf(id), features, VERSION):wait())
end

return {
  ComponentCurrentBillingFeature = provider.builtIn {
    type = "applicationinsights.ComponentCurrentBillingFeature",
    arguments = {
      resourceGroupName = "string",
      resourceName = "string",
      currentBillingFeatures = "table?",
      dataVolumeCap = "table?",
    },
    comesWithContainer = true,
    goesWithContainer = true,
    declare = function(args, _, what)
      if type(args.dataVolumeCap) == "table" then
        options.check(args.dataVolumeCap, what .. ": dataVolumeCap", options.sortedKeys(CAP))
      end
      return args
    end,
    path = "Microsoft.Insights/components/{resourceName}/currentbillingfeatures/default",
    create = write,
    read = function(id, _, context)
      return outputsOf(manager.unlessGone(context.client:get(pathOf(id), VERSION):wait()))
    end,
    update = write,
    delete = function() end,
    removedSilently = true,
  },
}
