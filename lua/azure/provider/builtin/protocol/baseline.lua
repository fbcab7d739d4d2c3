-- The accepted results of one rule of a SQL vulnerability assessment. Every request about it needs a query
-- parameter besides its id, which is why it is no plain ARM resource.
local manager = require "azure.provider.builtin.protocol.manager"
local provider = require "azure.provider"

---@class azure.Baseline
---@field type string
---@field arguments table<string, string> # besides `ruleId`
---@field path? string # or else:
---@field id? fun(naming: table, subscriptionId: string): string
---@field apiVersion string
---@field parameter string # the argument that goes in the query, and is kept as an output
---@field default? string # its value in an import, which has no outputs yet
---@field body fun(settings: table): table

---@param baseline azure.Baseline
---@return azure.Provider
return function(baseline)
  local parameter = baseline.parameter

  local function optionsFor(values)
    return { apiVersion = baseline.apiVersion, query = { [parameter] = values[parameter] } }
  end

  local function outputsOf(values, rule, err)
    if not rule then
      return nil, err
    end
    return { name = rule.name, results = (rule.properties or {}).results, [parameter] = values[parameter] }
  end

  local function write(id, inputs, _, context)
    local body = baseline.body { latestScan = inputs.latestScan, results = inputs.results }
    return outputsOf(inputs, context.client:put(id, body, optionsFor(inputs)):wait())
  end

  local function read(id, outputs, context)
    local values = outputs or { [parameter] = baseline.default }
    if not values[parameter] then
      return nil -- with nowhere to look, it is written, which for a baseline is the same as taking it over
    end
    return outputsOf(values, manager.unlessGone(context.client:get(id, optionsFor(values)):wait()))
  end

  baseline.arguments.ruleId = "string?"
  return provider.builtIn {
    type = baseline.type,
    arguments = baseline.arguments,
    replaceOn = { parameter },
    stable = { "name" },
    goesWithContainer = true,
    declare = function(args, name)
      args.ruleId = args.ruleId or name
      return args
    end,
    naming = function(inputs)
      return { ruleId = inputs.ruleId, resourceId = inputs.resourceId }
    end,
    path = baseline.path,
    id = baseline.id,
    unread = { latestScan = false },
    create = write,
    read = read,
    update = write,
    delete = function(id, outputs, context)
      return manager.unlessGone(context.client:delete(id, optionsFor(outputs)):wait())
    end,
  }
end
