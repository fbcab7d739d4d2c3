-- Azure Policy, evaluated with no request: one definition against one resource, or a folder against a plan.
local core = require "azure.core"
local options = require "azure.program.options"

local ASSIGNING_TYPES =
  { ["microsoft.resources/subscriptions"] = true, ["microsoft.management/managementgroups"] = true }
local GROUP_TYPE = "microsoft.resources/resourcegroups"
local TEMPLATE_TYPES =
  { ["microsoft.resources/deployments"] = true, ["microsoft.resources/deploymentstacks"] = true }
local WRITES = { create = true, update = true, replace = true }
local UNKNOWN = "[unknown]" -- as a step shows it
local EVALUATE_OPTIONS = { "parameters", "resourceGroup", "subscription", "apiVersion", "aliases" }

local policy = {}

---@param definition table|string
---@param given table
---@return azure.PolicyLibrary?
---@return azure.Error? err
local function libraryOf(definition, given)
  local library = core.policyLibrary()
  local ok, err = library:add(definition, "definition") ---@type any, azure.Error?
  if ok and given.aliases then
    ok, err = library:addAliases(given.aliases)
  end
  if ok then
    ok, err = library:assign("one", given.parameters)
  end
  return ok and library, err
end

---A resource that a constructor has made, as Azure will get it.
---@param resource azure.Resource
---@return table
local function wireShape(resource)
  local inspection = core.inspect(resource)
  local shape = core.decode(inspection.body)
  shape.type, shape.apiVersion, shape.id = inspection.type, inspection.apiVersion, inspection.id or UNKNOWN
  shape.name = not inspection.id and UNKNOWN or nil
  return shape
end

---@param definition table|string # or its JSON
---@param resource table|azure.Resource # in wire shape, with its `type`
---@param opts? azure.EvaluateOptions
---@return string|false|nil effect # nil if that cannot be told
---@return azure.Error? err # also with "deny", if that is because the rule fails
function policy.evaluate(definition, resource, opts)
  local given = options.check(opts, "azure.policy.evaluate", EVALUATE_OPTIONS)
  for _, name in ipairs(EVALUATE_OPTIONS) do
    options.optional(
      given[name],
      "azure.policy.evaluate: " .. name,
      name == "apiVersion" and "string" or "table"
    )
  end
  if type(definition) ~= "table" and type(definition) ~= "string" then
    core.raise("azure.policy.evaluate: expected a definition, got " .. type(definition))
  elseif type(resource) == "userdata" then
    resource = wireShape(resource --[[@as azure.Resource]])
  elseif type(resource) ~= "table" then
    core.raise("azure.policy.evaluate: expected a resource, got " .. type(resource))
  end

  local library <close>, err = libraryOf(definition, given)
  if not library then
    return nil, err
  end
  local verdict, failure = library:judge {
    resource = resource,
    apiVersion = given.apiVersion or rawget(resource, "apiVersion"),
    resourceGroup = given.resourceGroup,
    subscription = given.subscription,
  }
  if not verdict then
    return nil, failure
  end

  local finding = verdict.findings[1]
  if not finding then
    return false
  elseif finding.outcome == "match" then
    return finding.effect
  end
  local failed = finding.outcome == "failed"
  return failed and "deny" or nil,
    core.failure {
      kind = "policy",
      code = failed and "EvaluationFailed" or "Undetermined",
      message = (
        failed and "the rule fails, which Azure takes for deny: " or "cannot tell whether the rule matches: "
      ) .. finding.reason,
    }
end

---What a step asks of Resource Manager, if policies apply to that.
---@param step azure.Step
---@return azure.PolicyRequest?
local function requestOf(step)
  local deletes = step.op == "delete" and not step.retained and not step.reset
  local isArm = step.type:find "^[%w.]+/" and (step.apiVersion or ""):find "^%d%d%d%d%-"
  if not isArm or not (WRITES[step.op] or deletes) then
    return nil
  end

  local resource = options.flatten(not deletes and step.body or {})
  resource.id, resource.type, resource.name = step.id or UNKNOWN, step.type, not step.id and UNKNOWN or nil
  return { resource = resource, apiVersion = step.apiVersion, deletes = deletes, bodyIsUnknown = deletes }
end

---@param library azure.PolicyLibrary
---@return azure.Policy
local function reviewer(library)
  local toVerdicts = require "azure.policy.verdicts"
  local groups = {} ---@type table<string, azure.Step> # the last seen of each, by its id in lower case

  return function(step)
    local id, typeName = (step.id or ""):lower(), step.type:lower()
    if typeName == GROUP_TYPE and step.op ~= "action" then
      groups[id] = step.op ~= "delete" and step.body and step or nil
    end

    local request = requestOf(step)
    if not request then
      return nil
    elseif TEMPLATE_TYPES[typeName] then
      return not request.deletes
          and { warning = "cannot tell whether its template's resources meet the Azure policies" }
        or nil
    end

    -- Only a write shows the tags that others have put on a group.
    local group = groups[core.idGroup(id)]
    request.resourceGroup, request.groupIsPartial = group and group.body, group and not WRITES[group.op]
    return toVerdicts(assert(library:judge(request)).findings)
  end
end

---Raises if the files cannot be used, since a nil among a stack's `policies` would go unnoticed.
---@param path string # a file or a folder
---@param opts? { parameters?: table<string, any> }
---@return azure.Policy
function policy.load(path, opts)
  local given = options.check(opts, "azure.policy.load", { "parameters" })
  options.optional(given.parameters, "azure.policy.load: parameters", "table")
  path = require("azure.template.file").locate(options.text(path, "azure.policy.load: the path"))

  local library = core.policyLibrary()
  require "azure.policy.files"(library, path)
  local ok, err = library:assign("all", given.parameters)
  if not ok then
    core.raise(("azure.policy.load: %s: %s"):format(path, err))
  end
  return reviewer(library)
end

---Saves what is assigned at those scopes, with its definitions, exemptions and aliases, for `load`.
---@param directory string
---@param opts? { client?: azure.Client, scopes?: string[] } # subscriptions and management groups; the client's own
---@return azure.PulledPolicies[]?
---@return azure.Error? err
function policy.pull(directory, opts)
  options.text(directory, "azure.policy.pull: the directory")
  local given = options.check(opts, "azure.policy.pull", { "client", "scopes" })
  local client, err = given.client, nil
  if not client then
    client, err = require("azure").client {}
  end
  if not client then
    return nil, err
  end

  local scopes = options.optional(given.scopes, "azure.policy.pull: scopes", "table")
    or { "/subscriptions/" .. (client:subscriptionId() or "") }
  for _, scope in ipairs(scopes) do
    local id = core.parseId(tostring(scope))
    if not (id and ASSIGNING_TYPES[id.type:lower()]) then
      core.raise(
        ("azure.policy.pull: '%s' is not the id of a subscription or a management group"):format(scope)
      )
    end
  end
  return require "azure.policy.pull"(directory, client, scopes)
end

return policy
