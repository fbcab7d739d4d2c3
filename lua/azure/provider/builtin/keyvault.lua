-- What Key Vault has beside its ARM resources: single access policies, and the values of secrets.
local arguments = require "azure.provider.builtin.arguments"
local core = require "azure.core"
local manager = require "azure.provider.builtin.protocol.manager"
local options = require "azure.program.options"
local path = require "azure.provider.path"
local provider = require "azure.provider"
local vaults = require "azure.provider.builtin.protocol.vault"

local keyvault = {}

---Two changes to one vault's policies at once are refused.
local CONCURRENT = { "ConflictError", { status = 409, text = "parallel operations" } }

-- Access policies

local POLICY = "Microsoft.KeyVault/vaults/{vaultName}/accessPolicy/{policy}"

---A policy is known by its principal, and by the application that acts for it, if there is one.
local function keyOf(policy)
  local application = type(policy.applicationId) == "string" and "." .. policy.applicationId or ""
  return (policy.objectId .. application):lower()
end

local function policyId(inputs, subscriptionId)
  arguments.segment(inputs.policy, "objectId")
  local naming = {
    resourceGroupName = inputs.resourceGroupName,
    vaultName = inputs.vaultName,
    policy = keyOf(inputs.policy),
  }
  return path.id(POLICY, naming, subscriptionId)
end

local function readPolicy(id, _, context)
  local vault, err = context.client:get(manager.topOf(id)):wait()
  if not vault then
    return manager.unlessGone(nil, err)
  end

  local policies = vault.properties.accessPolicies
  for _, policy in ipairs(type(policies) == "table" and policies or {}) do
    if keyOf(policy) == core.id(id).name:lower() then
      return {
        policy = policy,
        vaultName = vault.name,
        resourceGroupName = core.id(id).resourceGroupName,
      }
    end
  end
end

local function changePolicy(id, operation, policy, context)
  local address = manager.topOf(id) .. "/accessPolicies/" .. operation
  return context.client
    :put(address, { properties = { accessPolicies = { policy } } }, { retryOn = CONCURRENT })
    :wait()
end

local function writePolicy(id, operation, inputs, context)
  local done, err = changePolicy(id, operation, inputs.policy, context)
  if not done then
    return nil, err
  end

  local outputs, unread = readPolicy(id, nil, context)
  return outputs,
    not outputs and (unread or "the vault does not show the policy that it has just accepted") or nil
end

local ADDS_POLICY = {
  ["$schema"] = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  contentVersion = "1.0.0.0",
  parameters = { vaultName = { type = "string" }, policy = { type = "object" } },
  resources = {
    {
      type = "Microsoft.KeyVault/vaults/accessPolicies",
      apiVersion = "2023-07-01",
      name = "[format('{0}/add', parameters('vaultName'))]",
      properties = { accessPolicies = { "[parameters('policy')]" } },
    },
  },
}

---A template can name `accessPolicies/add` only once for a vault, so each policy gets a nested deployment. They run
---one after another, since a vault refuses two at once.
local function exportPolicy(name, inputs, given, running)
  local opts, needs = options.flatten(given or {}), { running.exportedPolicy }
  local names = { resourceGroupName = inputs.resourceGroupName, vaultName = inputs.vaultName }
  needs[#needs + 1] = core.all(names):apply(function(known)
    return path.id(POLICY:match "^.-}", known, running.subscriptionId or "{subscriptionId}")
  end)
  needs[#needs + 1] = opts.dependsOn
  opts.dependsOn = needs

  core.warn(
    (
      "%s: a template adds the access policy, and never removes it; one that declares the vault too takes "
      .. "it away for a moment in each deployment"
    ):format(name)
  )
  running.exportedPolicy = core.type "Microsoft.Resources/deployments"(name, {
    resourceGroupName = inputs.resourceGroupName,
    properties = {
      mode = "Incremental",
      template = ADDS_POLICY,
      parameters = { vaultName = { value = inputs.vaultName }, policy = { value = inputs.policy } },
    },
  }, opts)
  return running.exportedPolicy
end

keyvault.AccessPolicy = provider.builtIn {
  type = "keyvault.AccessPolicy",
  arguments = { resourceGroupName = "string", vaultName = "string", policy = "table" },
  grantsAccess = true,
  removedByWrite = true,
  goesWithContainer = true,
  stable = { "resourceGroupName", "vaultName" },
  naming = function(inputs)
    return { policy = { objectId = inputs.policy.objectId, applicationId = inputs.policy.applicationId } }
  end,
  path = POLICY,
  id = policyId,
  export = exportPolicy,
  create = function(id, inputs, _, context)
    return writePolicy(id, "add", inputs, context)
  end,
  read = readPolicy,
  update = function(id, inputs, _, context)
    return writePolicy(id, "replace", inputs, context)
  end,
  -- "remove" takes away the permissions that it lists, so it is given all that the policy has by now.
  delete = function(id, _, context)
    local found, err = readPolicy(id, nil, context)
    if not found then
      return nil, err
    end
    return changePolicy(id, "remove", found.policy, context)
  end,
}

-- Secrets

local THROUGH_ARM = "A module's Key Vault reference is read in the same way. To have ARM read that, which asks only "
  .. "for deploy/action, run the template as a deployment stack, with azure.template"

local function fetchSecret(known, context)
  local secret, client = vaults.secretPath(known), context.client
  local value, err =
    vaults.readSecret(client, vaults.finder(client, known.vault)(), secret, context.accessGranted)
  if err then
    error(err.status == 403 and ("%s. %s"):format(err, THROUGH_ARM) or err, 0)
  end
  return core.secret(value)
end

---A secret Output of a secret's value.
---@param given { vault: any, name: any, version?: any, dependsOn?: any, client?: azure.Client }
---@return azure.Output
function keyvault.getSecret(given)
  local kinds =
    { vault = "string", name = "string", version = "string?", dependsOn = "any?", client = "any?" }
  local args = arguments.check(given, "keyvault.getSecret", kinds)

  -- What Azure says of a resource is unknown until it has been written, which puts the read after that.
  local vault, name, written = args.vault, args.name, nil
  if getmetatable(vault) == "azure.Resource" then
    vault = vault.properties.vaultUri
  end
  if getmetatable(name) == "azure.Resource" then
    name, written = name.name, name.properties.secretUriWithVersion
  end

  local inputs = { vault = vault, name = name, version = args.version, written = written }
  return provider.lookUp("keyvault.getSecret", inputs, args, fetchSecret)
end

return keyvault
