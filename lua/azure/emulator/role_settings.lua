-- The policy that Privileged Identity Management has for each role at each scope. Sources: the REST reference, and
-- azurerm's role_management_policy, which tells that the name changes with a write; unconfirmed: the defaults.
local core = require "azure.core"
local host = require "azure.emulator.host"
local refuse = require "azure.emulator.refuse"
local store = require "azure.emulator.store"
local value = require "azure.emulator.value"

local DURATIONS = { Admin_Assignment = "P180D", Admin_Eligibility = "P365D", EndUser_Assignment = "PT8H" }

local function defaultRules()
  local rules = {}
  local function add(start, occasion, rule)
    local caller, level = occasion:match "(%a+)_(%a+)"
    rule.id, rule.ruleType =
      start .. "_" .. occasion, ("RoleManagementPolicy%sRule"):format(start:match "%a+")
    rule.target = { caller = caller, level = level, operations = { "All" } }
    rules[#rules + 1] = rule
  end

  for _, occasion in ipairs { "Admin_Assignment", "Admin_Eligibility", "EndUser_Assignment" } do
    add("Expiration", occasion, { isExpirationRequired = true, maximumDuration = DURATIONS[occasion] })
    add(
      "Enablement",
      occasion,
      { enabledRules = core.array { occasion:find "Assignment" and "Justification" or nil } }
    )
    for _, recipient in ipairs { "Admin", "Approver", "Requestor" } do
      local mail =
        { notificationType = "Email", notificationLevel = "All", isDefaultRecipientsEnabled = true }
      mail.recipientType = recipient
      add("Notification_" .. recipient, occasion, mail)
    end
  end
  add("AuthenticationContext", "EndUser_Assignment", { isEnabled = false, claimValue = "" })
  local stage =
    { approvalStageTimeOutInDays = 1, isApproverJustificationRequired = true, isEscalationEnabled = false }
  add("Approval", "EndUser_Assignment", {
    setting = {
      isApprovalRequired = false,
      isApprovalRequiredForExtension = false,
      isRequestorJustificationRequired = true,
      approvalMode = "SingleStage",
      approvalStages = { stage },
    },
  })
  return rules
end

local function describe(scope, policy)
  return {
    id = scope .. "/providers/Microsoft.Authorization/roleManagementPolicies/" .. policy.name,
    name = policy.name,
    type = "Microsoft.Authorization/RoleManagementPolicies",
    properties = { scope = scope, rules = policy.rules },
  }
end

---Until its first write, a policy has its role's GUID for a name.
local function find(scope, name, isRole)
  for _, id in ipairs(store.members(store.private(scope, "roleSettings"))) do
    local policy = assert(store.get(id))
    if policy.name == name or policy.role == name then
      return (isRole or policy.name == name) and policy or nil
    end
  end
  return { name = name, role = name, rules = defaultRules() }
end

local function patch(scope, policy, given)
  local places = {}
  for index, rule in ipairs(policy.rules) do
    places[rule.id] = index
  end
  for _, rule in ipairs(given) do
    local index = places[rule.id]
    if not index or rule.ruleType ~= policy.rules[index].ruleType then
      refuse({ 400, "InvalidPolicy" }, "The rule '%s' is invalid.", tostring(rule.id))
    end
    policy.rules[index] = rule
  end
  policy.name = host.unique()
  store.put(store.private(scope, "roleSettings") .. "/" .. policy.role, policy)
end

---@param hasRole fun(scope: string, guid: string): boolean
---@return azure.emulator.Stages
return function(hasRole)
  local function route(call)
    local scope = store.parent(call.id)
    if core.id(scope).scope and not host.status(scope) then
      refuse({ 404, "ResourceNotFound" }, "The scope '%s' was not found.", scope)
    elseif call.lists then
      local role = (call.query["$filter"] or ""):lower():match "^roledefinitionid eq '.*/(.*)'$"
        or refuse({ 501, "NotImplemented" }, "The emulator lists these policies only by roleDefinitionId.")
      local found = hasRole(scope, role) and describe(scope, find(scope, role, true)) or nil
      return { status = 200, body = { value = core.array { found } } }
    end

    local policy = find(scope, store.name(call.id):lower())
    if not (policy and hasRole(scope, policy.role)) then
      refuse({ 404, "RoleManagementPolicyNotFound" }, "There is no policy '%s'.", store.name(call.id))
    elseif call.method == "PATCH" then
      patch(scope, policy, value.table(call.body, "properties.rules"))
    end
    return { status = 200, body = describe(scope, policy) }
  end
  return { route = route }
end
