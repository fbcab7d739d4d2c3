-- A role's settings in Privileged Identity Management, at one scope. Azure has a policy for each role and scope from
-- the start, changes it only by PATCH, and may give it another name then; so it is always sought by its role.
-- Sources: the REST reference of Role Management Policies 2020-10-01, and azurerm's role_management_policy.
local arguments = require "azure.provider.builtin.arguments"
local core = require "azure.core"
local manager = require "azure.provider.builtin.protocol.manager"
local options = require "azure.program.options"
local provider = require "azure.provider"

local VERSION = "2020-10-01"
local ARRAY = getmetatable(core.array {})
local SETTINGS, POLICIES =
  "/providers/Microsoft.Authorization/roleSettings/",
  "/providers/Microsoft.Authorization/roleManagementPolicies"

---By the first word of a rule's id.
local FIELDS = {
  Approval = { setting = "table?" },
  AuthenticationContext = { claimValue = "string?", isEnabled = "boolean?" },
  Enablement = { enabledRules = "table?" },
  Expiration = { isExpirationRequired = "boolean?", maximumDuration = "string?" },
  Notification = {
    isDefaultRecipientsEnabled = "boolean?",
    notificationLevel = "string?",
    notificationRecipients = "table?",
    notificationType = "string?",
    recipientType = "string?",
  },
}
local APPROVAL = {
  approvalMode = "string?",
  approvalStages = "table?",
  isApprovalRequired = "boolean?",
  isApprovalRequiredForExtension = "boolean?",
  isRequestorJustificationRequired = "boolean?",
}
local LISTS = {
  approvalStages = true,
  enabledRules = true,
  escalationApprovers = true,
  notificationRecipients = true,
  primaryApprovers = true,
}

local RULE_IDS = { "Approval_EndUser_Assignment", "AuthenticationContext_EndUser_Assignment" }
for _, start in ipairs {
  "Enablement",
  "Expiration",
  "Notification_Admin",
  "Notification_Approver",
  "Notification_Requestor",
} do
  for _, occasion in ipairs { "Admin_Assignment", "Admin_Eligibility", "EndUser_Assignment" } do
    RULE_IDS[#RULE_IDS + 1] = start .. "_" .. occasion
  end
end

local function isObject(value, name)
  return type(value) == "table" and not LISTS[name]
end

---A copy with no nulls, in which an empty list is a list.
local function shaped(value, name)
  if type(value) ~= "table" then
    return value
  end
  local copy = (LISTS[name] or getmetatable(value) == ARRAY) and core.array {} or {}
  for key, member in pairs(value) do
    if member ~= core.null then
      copy[key] = shaped(member, key)
    end
  end
  return copy
end

local function declare(args, _, what)
  local rules = type(args.rules) == "table" and options.check(args.rules, what .. ": rules", RULE_IDS)
  for id, given in pairs(rules or {}) do
    local where = ("%s: rules.%s"):format(what, id)
    local rule = type(given) ~= "userdata" and arguments.check(given, where, FIELDS[id:match "^%a+"]) or {}
    if type(rule.setting) == "table" then
      arguments.check(rule.setting, where .. ".setting", APPROVAL)
    end
  end
  args.rules = shaped(args.rules)
  return args
end

---@return string? scope
---@return string role # its GUID
local function partsOf(id)
  local at = id:lower():find(SETTINGS:lower() .. "[%x-]+$")
  return at and id:sub(1, at - 1), id:match "[^/]*$"
end

local function roleIdOf(id)
  local scope, role = partsOf(id)
  local subscription = core.id(scope --[[@as string]]).subscriptionId
  return (subscription and "/subscriptions/" .. subscription or "")
    .. "/providers/Microsoft.Authorization/roleDefinitions/"
    .. role
end

---@return table? # nil if there is no such role or scope
---@return azure.Error? err
local function findPolicy(id, context)
  local query = { ["$filter"] = ("roleDefinitionId eq '%s'"):format(roleIdOf(id)) }
  local policies, err =
    context.client:listAll(partsOf(id) .. POLICIES, { apiVersion = VERSION, query = query }):wait()
  if policies and policies[2] then
    return manager.fail(
      "conflict",
      "Azure shows %d policies for the role at that scope, and not one",
      #policies
    )
  end
  return manager.unlessGone(policies and policies[1], err)
end

local function rulesOf(policy)
  local rules = {}
  for _, rule in ipairs(policy.properties.rules) do
    rules[rule.id] = rule
  end
  return rules
end

local function addFound(earlier, written, found)
  for name, value in pairs(written) do
    if isObject(value, name) then
      earlier[name] = earlier[name] or core.object {}
      addFound(earlier[name], value, isObject(found[name], name) and found[name] or {})
    elseif earlier[name] == nil then
      earlier[name] = found[name] == nil and core.null or found[name]
    end
  end
end

---The output `earlier` has what each declared field was before the stack first wrote it. A stored format. A write that
---was cut short could not add its fields, but the state then has the rules that it found.
---@param outputs? table # the state's
---@return table?
local function earlierOf(outputs, context)
  if not (outputs and outputs.rules) then
    return nil
  end

  local earlier = outputs.earlier or core.object {}
  for _, written in ipairs { context.applied or {}, table.unpack(context.attempted or {}) } do
    addFound(earlier, isObject(written.rules) and written.rules or {}, outputs.rules)
  end
  return earlier
end

local function look(id, earlier, context)
  local policy, err = findPolicy(id, context)
  if not policy then
    return nil, err
  end

  local rules = shaped(rulesOf(policy))
  for _, rule in pairs(rules) do
    rule.id, rule.ruleType, rule.target = nil, nil, nil
  end
  return { rules = rules, earlier = earlier }
end

---Sets the declared fields in `live`, and sets back those that are no longer declared.
---@return table # what the declared ones were at first
local function merge(live, declared, earlier)
  local first = core.object {}
  for name, value in pairs(earlier) do
    if isObject(value, name) and isObject(live[name], name) then
      first[name] = merge(live[name], declared[name] or {}, value)
    elseif declared[name] == nil then
      live[name] = value
    end
  end

  for name, value in pairs(declared) do
    if isObject(value, name) then
      live[name] = isObject(live[name], name) and live[name] or core.object {}
      first[name] = first[name] or merge(live[name], value, {})
    elseif earlier[name] == nil then
      first[name], live[name] = live[name] == nil and core.null or live[name], value
    else
      first[name], live[name] = earlier[name], value
    end
  end
  return first
end

---A PATCH replaces each rule that it names, so those are sent whole, and the others not at all.
local function write(id, inputs, outputs, context)
  local policy, err = findPolicy(id, context)
  if not policy and err then
    return nil, err
  elseif not policy then
    return manager.fail(
      "conflict",
      "Azure shows no settings for the role %s at %s",
      roleIdOf(id),
      (partsOf(id))
    )
  end

  local before, rules, changed = shaped(rulesOf(policy)), rulesOf(policy), {}
  local earlier = merge(rules, shaped(inputs.rules), outputs and outputs.earlier or {})
  for _, name in ipairs(options.sortedKeys(rules)) do
    if not before[name] then
      return manager.fail("validation", "rules: Azure has no rule %s for this role", name)
    end
    local after = shaped(rules[name])
    changed[#changed + 1] = not (core.covers(after, before[name]) and core.covers(before[name], after))
        and after
      or nil
  end

  if changed[1] then
    local body = { properties = { rules = changed } }
    local done, refusal = context.client
      :patch(partsOf(id) .. POLICIES .. "/" .. policy.name, body, { apiVersion = VERSION })
      :wait()
    if not done then
      return nil, refusal
    end
  end
  return look(id, earlier, context)
end

return {
  RoleSettings = provider.builtIn {
    type = "authorization.RoleSettings",
    arguments = { scope = "string", roleDefinitionId = "string", rules = "table" },
    keys = { "scope", "roleDefinitionId" },
    comesWithContainer = true,
    goesWithContainer = true,
    removedByWrite = true,
    setsBack = true,
    declare = declare,
    id = function(inputs)
      local role = tostring(inputs.roleDefinitionId):match "/?(%x+%-[%x-]+)$"
      if not (role and core.parseId(inputs.scope)) then
        error("expected the id of a scope, and that of a role, as azure.role gives it", 0)
      end
      return inputs.scope .. SETTINGS .. role
    end,
    recognises = partsOf,
    discover = function(id, context)
      local outputs, err = look(id, nil, context)
      local args = { scope = partsOf(id), roleDefinitionId = roleIdOf(id), rules = {} }
      for _, name in ipairs(outputs and RULE_IDS or {}) do
        args.rules[name] = outputs and outputs.rules[name]
      end
      local found = {
        type = "authorization.RoleSettings",
        id = id,
        name = "role-settings",
        args = args,
        placing = { "scope", "roleDefinitionId" },
      }
      return outputs and { found }, err
    end,
    create = write,
    read = function(id, outputs, context)
      return look(id, earlierOf(outputs, context), context)
    end,
    update = write,
    delete = function(id, outputs, context)
      local policy, err = findPolicy(id, context)
      if not policy then
        return nil, err
      end
      return write(id, { rules = {} }, { earlier = earlierOf(outputs, context) }, context)
    end,
  },
}
