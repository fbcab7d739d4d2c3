-- Words what a library has found, as the verdicts of a policy function.
local MOST_NAMES = 3

local MATCHES = {
  deny = "denies it",
  denyaction = "denies its deletion",
  audit = "audits it as not compliant",
  auditaction = "audits its deletion",
  append = "appends to it",
  modify = "modifies it",
}

---@param finding azure.PolicyFinding
---@return string
local function title(finding)
  local assignment = finding.assignment
  return ('"%s"%s'):format(
    finding.definition.displayName or finding.definition.name,
    assignment and (" (assignment %s)"):format(assignment.name) or ""
  )
end

---@param finding azure.PolicyFinding
---@return string
local function describe(finding)
  local deed = MATCHES[finding.effect]
  if finding.reason then
    deed = ("denies it, because %s%s"):format(
      finding.outcome == "failed" and "its rule fails: " or "",
      finding.reason
    )
  end

  local message = finding.message
    and finding.message:gsub("{enforcementMode}", finding.enforced and "must" or "should")
  return ("the Azure policy %s %s%s%s"):format(
    title(finding),
    deed,
    finding.enforced and "" or ", but is not enforced",
    message and ": " .. message or ""
  )
end

---One warning for all that cannot be told for one reason, since a set may have hundreds of such policies.
---@param doubts azure.PolicyFinding[]
---@return string
local function describeDoubts(doubts)
  local titles = {}
  for index = 1, math.min(#doubts, MOST_NAMES) do
    titles[index] = title(doubts[index])
  end
  return ("cannot tell whether it meets the Azure %s %s%s: %s"):format(
    #doubts == 1 and "policy" or "policies",
    table.concat(titles, ", "),
    #doubts > MOST_NAMES and (" and %d more"):format(#doubts - MOST_NAMES) or "",
    doubts[1].reason
  )
end

---A library gives equal findings as one table, so each is worded once.
---@type table<azure.PolicyFinding, azure.Verdict>
local worded = setmetatable({}, { __mode = "k" })

---@param finding azure.PolicyFinding
---@return azure.Verdict
local function verdictOf(finding)
  if not worded[finding] then
    local refuses = finding.denies and finding.enforced and finding.effect ~= "denyaction"
    worded[finding] = {
      [refuses and "error" or "warning"] = describe(finding),
      policy = finding.definition.name,
      field = finding.field,
    }
  end
  return worded[finding]
end

---The verdict that was last made for doubts with one reason, by the first of them. Resources of one type tend to share it.
---@type table<azure.PolicyFinding, { doubts: azure.PolicyFinding[], verdict: azure.Verdict }>
local grouped = setmetatable({}, { __mode = "k" })

---@param doubts azure.PolicyFinding[]
---@return azure.Verdict
local function verdictOfDoubts(doubts)
  local first = doubts[1]
  local last = grouped[first]
  local isSame = last and #last.doubts == #doubts
  for index = 2, MOST_NAMES do
    isSame = isSame and last.doubts[index] == doubts[index]
  end

  if not isSame then
    last = {
      doubts = doubts,
      verdict = { warning = describeDoubts(doubts), policy = first.definition.name, field = first.field },
    }
    grouped[first] = last
  end
  return last.verdict
end

---@param findings azure.PolicyFinding[]
---@return azure.Verdict[]
return function(findings)
  local verdicts, reasons, doubts = {}, {}, {}
  for _, finding in ipairs(findings) do
    local reason = finding.reason or ""
    if finding.outcome ~= "unknown" then
      verdicts[#verdicts + 1] = verdictOf(finding)
    elseif doubts[reason] then
      table.insert(doubts[reason], finding)
    else
      reasons[#reasons + 1], doubts[reason] = reason, { finding }
    end
  end

  for _, reason in ipairs(reasons) do
    verdicts[#verdicts + 1] = verdictOfDoubts(doubts[reason])
  end
  return verdicts
end
