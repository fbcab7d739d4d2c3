local madeByAzure = require "azure.catalog.rules.common.made_by_azure"

---Policy is slow to notice a move, and refuses a definition that really lies elsewhere in the same words. In a scope
---that the run has made, the client waits for all of the 30 minutes that Policy asks for.
local OUT_OF_SCOPE = { { status = 400, text = "hierarchy changes", seconds = 120 } }

local TEXTS =
  { { path = "properties.displayName", max = 128 }, { path = "properties.description", max = 512 } }

local PARAMETERIZED = {
  source = "Azure's refusals in hashicorp/terraform-provider-azurerm#31965, Azure/Bio-Compliancy#41 and "
    .. "Azure/Azure-Landing-Zones#1157; Policy's docs",
  addOnly = { "properties.parameters" },
  checks = TEXTS,
  passing = OUT_OF_SCOPE,
}

local GRANT = { "properties.principalId", "properties.roleDefinitionId" }

local SCHEDULE =
  { source = "Microsoft's REST reference", versions = { ["2020-10-01"] = { like = "2024-09-01-preview" } } }

local function scheduleRequest(schedules)
  return {
    source = "hashicorp/terraform-provider-azurerm#25811; Microsoft's types; Pulumi's class, with no name or type of request",
    guidName = true,
    defaults = { ["properties.requestType"] = "AdminAssign" },
    unique = GRANT,
    createOnly = GRANT,
    noDelete = true,
    -- Azure ends nothing in its first five minutes.
    passing = { { status = 400, code = "ActiveDurationTooShort", seconds = 360 } },
    outlastedBy = {
      list = schedules,
      apiVersion = "2020-10-01",
      filter = "properties.principalId",
      kind = "properties.requestType",
      makes = "AdminAssign",
      changes = "AdminUpdate",
      ends = "AdminRemove",
      gone = "RoleAssignmentDoesNotExist",
      status = "properties.status",
      spent = {
        "Provisioned",
        "ScheduleCreated",
        "Revoked",
        "Canceled",
        "Denied",
        "AdminDenied",
        "Failed",
        "TimedOut",
        "Invalid",
      },
    },
  }
end

---@type table<string, azure.Rules>
return {
  ["Microsoft.Authorization/locks"] = {
    source = "hashicorp/terraform-provider-azurerm#5025",
    lock = { level = "properties.level", barsWrites = { "ReadOnly" } },
    lifts = { onUpdate = "lock", onDelete = "lock" },
  },
  ["Microsoft.Authorization/policyAssignments"] = {
    source = "Microsoft's types; Azure/azure-powershell#8992; Azure/Azure-Landing-Zones#1157; azurerm's docs",
    checks = TEXTS,
    passing = OUT_OF_SCOPE,
    shortName = { scope = "managementGroup", max = 24 },
    inheritLocation = "withIdentity",
    likelyCreateOnly = { "properties.policyDefinitionId" },
    lifts = { onUpdate = "policy", onDelete = "policy" },
  },
  ["Microsoft.Authorization/policyDefinitions"] = PARAMETERIZED,
  ["Microsoft.Authorization/policyDefinitions/versions"] = madeByAzure "Microsoft's types; unconfirmed: that a definition's write makes one",
  ["Microsoft.Authorization/policyExemptions"] = {
    source = "azurerm's docs; Policy's docs; unconfirmed: the wait for a move",
    checks = TEXTS,
    passing = {
      { status = 400, code = "InvalidCreatePolicyExemptionRequest", text = "scope", seconds = 120 },
    },
    likelyCreateOnly = { "properties.policyAssignmentId" },
    lifts = { onCreate = "policy", onUpdate = "policy" },
  },
  ["Microsoft.Authorization/policySetDefinitions"] = PARAMETERIZED,
  ["Microsoft.Authorization/policySetDefinitions/versions"] = madeByAzure "Microsoft's types; unconfirmed: that a set's write makes one",
  ["Microsoft.Authorization/roleAssignments"] = {
    source = "Azure's refusals RoleAssignmentUpdateNotPermitted and RoleAssignmentExists; unconfirmed: the wait",
    -- A custom role is slow to reach a scope that is new, or has moved.
    passing = { { status = 400, text = "not available for assignment" } },
    guidName = true,
    createOnly = { "properties.principalId", "properties.roleDefinitionId" },
    likelyCreateOnly = { "properties.delegatedManagedIdentityResourceId" },
    checks = { { path = "properties.roleDefinitionId", format = "roleId" } },
    lifts = { onCreate = "access" },
    unique = { "properties.principalId", "properties.roleDefinitionId" },
  },
  ["Microsoft.Authorization/roleAssignmentScheduleRequests"] = scheduleRequest "roleAssignmentSchedules",
  ["Microsoft.Authorization/roleAssignmentSchedules"] = SCHEDULE,
  ["Microsoft.Authorization/roleDefinitions"] = {
    source = "Pulumi's names; the limits in RBAC's docs",
    checks = { { path = "properties.roleName", max = 512 }, { path = "properties.description", max = 2048 } },
    guidName = true,
    renames = { roleType = "type" },
    lifts = { onUpdate = "access" },
  },
  ["Microsoft.Authorization/roleEligibilityScheduleRequests"] = scheduleRequest "roleEligibilitySchedules",
  ["Microsoft.Authorization/roleEligibilitySchedules"] = SCHEDULE,
}
