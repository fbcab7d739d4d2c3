-- The rule that Service Bus makes along with each subscription to a topic.
local manager = require "azure.provider.builtin.protocol.manager"
local provider = require "azure.provider"

local SETTINGS = { "action", "correlationFilter", "filterType", "sqlFilter" }

local function outputsOf(rule, err)
  if not rule then
    return nil, err
  end

  local outputs = { name = rule.name }
  for _, name in ipairs(SETTINGS) do
    outputs[name] = (rule.properties or {})[name]
  end
  return outputs
end

local function write(id, inputs, _, context)
  local properties = {}
  for _, name in ipairs(SETTINGS) do
    properties[name] = inputs[name]
  end
  return outputsOf(context.client:put(id, { properties = properties }):wait())
end

return {
  DefaultRule = provider.builtIn {
    type = "servicebus.DefaultRule",
    arguments = {
      resourceGroupName = "string",
      namespaceName = "string",
      topicName = "string",
      subscriptionName = "string",
      action = "table?",
      correlationFilter = "table?",
      filterType = "string?",
      sqlFilter = "table?",
    },
    comesWithContainer = true,
    goesWithContainer = true,
    stable = { "name" },
    path = "Microsoft.ServiceBus/namespaces/{namespaceName}/topics/{topicName}/subscriptions/{subscriptionName}/rules/$Default",
    export = function(name, inputs, opts)
      inputs.ruleName = "$Default"
      return require("azure").servicebus.Rule(name, inputs, opts)
    end,
    create = write,
    read = function(id, _, context)
      return outputsOf(manager.unlessGone(context.client:get(id):wait()))
    end,
    update = write,
    delete = function(id, _, context)
      return manager.unlessGone(context.client:delete(id):wait())
    end,
  },
}
