-- What every view of a plan says about one step, as harmless plain text.
local core = require "azure.core"
local outputChanges = require "azure.render.outputs"
local text = require "azure.render.text"

local NONE = {}

local step = {}

---@class azure.Action
---@field sign string
---@field word string # in a plan
---@field doing string
---@field done string
---@field color string
---@field destructive? boolean

---@type table<string, azure.Action>
step.ACTIONS = {
  same = { sign = "=", word = "keep", doing = "checking", done = "kept", color = "dim" },
  import = { sign = "<", word = "import", doing = "importing", done = "imported", color = "cyan" },
  create = { sign = "+", word = "create", doing = "creating", done = "created", color = "green" },
  update = { sign = "~", word = "update", doing = "updating", done = "updated", color = "yellow" },
  forget = { sign = "/", word = "forget", doing = "forgetting", done = "forgotten", color = "cyan" },
  recover = { sign = "+", word = "recover", doing = "recovering", done = "recovered", color = "green" },
  action = { sign = ">", word = "run", doing = "running", done = "run", color = "yellow" },
  guard = { sign = "*", word = "guard", doing = "guarding", done = "guarded", color = "cyan" },
  unguard = {
    sign = "*",
    word = "UNGUARD",
    doing = "unguarding",
    done = "unguarded",
    color = "alarm",
    destructive = true,
  },
  reset = {
    sign = "-",
    word = "RESET",
    doing = "resetting",
    done = "reset",
    color = "alarm",
    destructive = true,
  },
  replace = {
    sign = "!",
    word = "REPLACE",
    doing = "replacing",
    done = "replaced",
    color = "alarm",
    destructive = true,
  },
  delete = {
    sign = "-",
    word = "DELETE",
    doing = "deleting",
    done = "deleted",
    color = "alarm",
    destructive = true,
  },
  drifted = { sign = "~", word = "changed", doing = "reading", done = "changed", color = "yellow" },
  gone = { sign = "-", word = "gone", doing = "reading", done = "gone", color = "red" },
}

-- Destructive steps come last, where a long plan does not scroll them away from the question.
local ORDER = {
  "same",
  "guard",
  "import",
  "create",
  "recover",
  "update",
  "action",
  "drifted",
  "forget",
  "gone",
  "unguard",
  "reset",
  "replace",
  "delete",
}

local AFTER_REFRESH = { update = "drifted", replace = "drifted", delete = "gone", create = "gone" }

-- To set purgeOnDelete is to give up what Azure keeps of a deleted resource.
local function removedSafeguards(item)
  local count = 0
  for _, safeguard in ipairs(item.safeguards or NONE) do
    count = count + (safeguard.after == (safeguard.name == "purgeOnDelete") and 1 or 0)
  end
  return count
end

---@param plan azure.Plan
---@param item azure.Step
---@return string # a key of ACTIONS
function step.kind(plan, item)
  if plan.operation == "refresh" then
    return AFTER_REFRESH[item.op] or item.op
  elseif item.op == "delete" then
    return item.retained and "forget" or item.reset and "reset" or "delete"
  elseif item.op == "create" and item.recover then
    return "recover"
  elseif item.op ~= "same" then
    return item.op
  elseif item.import then
    return "import"
  elseif item.safeguards and item.safeguards[1] then
    return removedSafeguards(item) > 0 and "unguard" or "guard"
  end
  return "same"
end

---Whether `up` would do anything but note new names.
---@param plan azure.Plan
---@return boolean
function step.hasChanges(plan)
  return plan.summary.same < #plan.steps or plan.summary.safeguard ~= nil or outputChanges.total(plan) ~= nil
end

---Whether a step that is no delete destroys something, or lifts a safeguard, all the same.
---@param item azure.Step
---@return boolean
function step.doesHarm(item)
  return (item.takes or NONE)[1] ~= nil or (item.losses or NONE)[1] ~= nil or removedSafeguards(item) > 0
end

---A new resource shows what it declares instead.
---@param item azure.Step
---@return boolean
function step.showsChanges(item)
  return item.op ~= "create" or item.import == true
end

---The steps worth showing, grouped by kind, in the order to show them.
---@param plan azure.Plan
---@param all? boolean # include those about which there is nothing to say
---@return { kind: string, action: azure.Action, steps: azure.Step[] }[]
function step.groups(plan, all)
  local byKind, groups = {}, {}
  for _, item in ipairs(plan.steps) do
    local kind = step.kind(plan, item)
    if all or kind ~= "same" or item.previousName or item.previousApiVersion or item.note or item.foreign then
      byKind[kind] = byKind[kind] or {}
      table.insert(byKind[kind], item)
    end
  end
  for _, kind in ipairs(ORDER) do
    groups[#groups + 1] = byKind[kind] and { kind = kind, action = step.ACTIONS[kind], steps = byKind[kind] }
  end
  return groups
end

---The resource group that an id lies in, or is.
---@param id? string
---@return string?
function step.group(id)
  local parsed = core.parseId(id)
  return parsed and parsed.resourceGroupName
end

---"group/name", or "group/parent/name": enough to find it in the portal.
---@param id? string
---@return string? # nil for what has no place in Azure, or none yet
function step.place(id)
  local names = core.idNames(id)
  if not names then
    return id and text.line(id) -- such as one with a secret in it
  end
  return not core.idWithin(id --[[@as string]], "/providers/Lua.Providers") and text.line(names) or nil
end

local MARKERS = { ["[secret]"] = true, ["[unknown]"] = true }

---@param value any
---@return string
function step.value(value)
  if value == nil then
    return "(none)"
  end
  return MARKERS[value] and value or text.line(core.encode(value))
end

step.sortedKeys = require("azure.program.options").sortedKeys

local function flatten(value, path, lines)
  if type(value) ~= "table" or next(value) == nil or value[1] ~= nil and type(value[1]) ~= "table" then
    lines[#lines + 1] = text.line(path) .. " = " .. step.value(value)
  else
    for _, key in ipairs(step.sortedKeys(value)) do
      local suffix = math.type(key) and ("[%d]"):format(key) or (path == "" and "" or ".") .. key
      flatten(value[key], path .. suffix, lines)
    end
  end
  return lines
end

---A body as `path = value` lines.
---@param body? table
---@return string[]
function step.settings(body)
  return body and next(body) and flatten(body, "", {}) or {}
end

local function isDeleted(item)
  return (item.op == "delete" or item.op == "replace") and not item.retained and not item.reset
end

---What becomes of each id that goes, by the id in lower case: it has a step of its own, or is taken along.
---@param plan azure.Plan
---@return table<string, "deleted"|"taken">
function step.fates(plan)
  local fates = {}
  for _, item in ipairs(plan.operation ~= "refresh" and plan.steps or NONE) do
    if isDeleted(item) then
      fates[(item.previousId or item.id or item.name):lower()] = "deleted"
    end
    for _, id in ipairs(item.takes or NONE) do
      fates[id:lower()] = fates[id:lower()] or "taken"
    end
  end
  return fates
end

---@param remarks string[]
---@param remark? string|false
local function add(remarks, remark)
  if remark then
    remarks[#remarks + 1] = remark
  end
end

local function addFacts(remarks, item, fates)
  add(remarks, item.action and "calls the action " .. item.action)
  add(remarks, item.version and "version: " .. item.version)
  add(remarks, item.purgeOnDelete and "has purgeOnDelete, so its delete will be for good")
  add(remarks, item.reason and "reason: " .. item.reason)
  add(remarks, item.previousName and "was named " .. item.previousName)
  add(
    remarks,
    item.previousApiVersion and ("API version: %s -> %s"):format(item.previousApiVersion, item.apiVersion)
  )
  add(remarks, item.import and item.op ~= "same" and "exists already, and is taken over")
  add(remarks, item.recover and "was deleted, and is recovered with what it held")
  add(remarks, item.reset and not item.note and "cannot be deleted, and is set back instead")
  if item.retained then
    local goes = fates[(item.previousId or item.id or item.name):lower()]
    add(remarks, goes and "is DELETED with what holds it" or "stays in Azure")
  end
  add(remarks, item.deleteFirst and "is deleted first, then created again")
  add(remarks, item.previousId and item.previousId ~= item.id and "replaces " .. item.previousId)
  for _, safeguard in ipairs(item.safeguards or NONE) do
    add(remarks, ("%s: %s -> %s"):format(safeguard.name, safeguard.before, safeguard.after))
  end
end

local function addTakes(remarks, item, fates)
  local counted = 0
  for _, id in ipairs(item.takes or NONE) do
    if fates[id:lower()] == "deleted" then
      counted = counted + 1
    else
      remarks[#remarks + 1] = "also deletes " .. id
    end
  end
  remarks[#remarks + 1] = counted > 0 and ("holds %d of the other resources to be deleted"):format(counted)
    or nil
end

-- What is sure to be deleted is among the step's `takes`.
local function addInside(remarks, item)
  for _, inner in ipairs(item.inside or NONE) do
    local what = inner.id or ("a %s whose id is not known yet"):format(inner.type)
    if inner.op == "unknown" then
      remarks[#remarks + 1] = "not all that it does can be foreseen: " .. inner.note
    elseif inner.perhaps then
      remarks[#remarks + 1] = ("may %s %s"):format(inner.op == "delete" and "DELETE" or inner.op, what)
    elseif inner.op ~= "delete" then
      remarks[#remarks + 1] = ("%s %s"):format(inner.op == "detach" and "detaches" or inner.op .. "s", what)
    end

    for _, change in ipairs(inner.changes or NONE) do
      remarks[#remarks + 1] = ("  %s: %s -> %s"):format(
        change.path,
        step.value(change.before),
        step.value(change.after)
      )
    end
  end
end

local function addList(remarks, label, list)
  remarks[#remarks + 1] = list and list[1] and label .. table.concat(list, ", ") or nil
end

local function sentBack(item, path)
  local value = (item.kept or NONE)[path]
  return value ~= nil and ("  sends %s = %s"):format(path, step.value(value))
end

local function addOthers(remarks, item)
  local label = item.op == "delete" and not item.reset and "is refused without --force, as it holds "
    or "not declared, and stays: "
  for _, member in ipairs(item.foreign or NONE) do
    remarks[#remarks + 1] = label .. member
    add(remarks, sentBack(item, member))
  end
  addList(remarks, "keeps what others have set: ", item.carried)
  for _, path in ipairs(item.carried or NONE) do
    add(remarks, sentBack(item, path))
  end
  addList(remarks, "LOSES what others have set: ", item.losses)
end

---Everything to be said about a step besides its changes.
---@param item azure.Step
---@param fates table<string, string> # from `fates`: what has a step of its own is counted, not named a second time
---@return string[]
function step.remarks(item, fates)
  local remarks = {}
  addFacts(remarks, item, fates)
  addInside(remarks, item)
  addTakes(remarks, item, fates)
  addOthers(remarks, item)
  addList(remarks, "known only while applying: ", item.unknown)
  add(remarks, item.recheck and item.unknown and item.id and "is compared again once that is known")
  add(remarks, item.deferred and not item.id and "deferred: it is planned again once its id is known")
  add(
    remarks,
    item.deferred and item.op == "delete" and "deferred: it stays if a late id turns out to be its own"
  )
  add(remarks, item.note)

  for index = 1, #remarks do
    remarks[index] = text.line(remarks[index])
  end
  return remarks
end

local function unchanged(steps)
  local pending = 0
  for _, item in ipairs(steps) do
    pending = pending + (item.unknown and 1 or 0)
  end
  return #steps .. " unchanged" .. (pending > 0 and (" (%d to be compared again)"):format(pending) or "")
end

---Gives the counts of the steps that change something, and that of the others.
local function tally(plan)
  local changes, same = {}, nil
  for _, group in ipairs(step.groups(plan, true)) do
    if group.kind == "same" then
      same = unchanged(group.steps)
    else
      local verb = plan.applied and group.action.done or "to " .. group.action.word:lower()
      changes[#changes + 1] = #group.steps .. " " .. verb
    end
  end
  return changes, same
end

---@param plan { steps: azure.Step[], applied: boolean, operation: string }
---@return string # "2 to create, 1 to delete, 4 unchanged", or the same in the past tense
function step.counts(plan)
  local parts, same = tally(plan)
  parts[#parts + 1] = same
  return table.concat(parts, ", ")
end

local function countFates(plan, wanted)
  local count = 0
  for _, fate in pairs(step.fates(plan)) do
    count = count + ((wanted == nil or fate == wanted) and 1 or 0)
  end
  return count
end

---The counts of a whole plan. Before a run, `danger` tells of what goes along.
---@param plan azure.Plan
---@return string
function step.totals(plan)
  local parts, same = tally(plan)
  local taken = plan.applied and countFates(plan, "taken") or 0
  parts[#parts + 1] = taken > 0 and taken .. " more deleted along with them" or nil
  parts[1] = parts[1] or outputChanges.total(plan) or "no changes"
  parts[#parts + 1] = same
  return table.concat(parts, ", ")
end

---@param plan azure.Plan
---@return string? # a warning, if the plan destroys anything or lifts a safeguard
function step.danger(plan)
  if plan.applied or plan.operation == "refresh" then
    return nil
  end

  local resets, losses, safeguards, doubts, purges = 0, 0, 0, 0, 0
  for _, item in ipairs(plan.steps) do
    for _, inner in ipairs(item.inside or NONE) do
      doubts = doubts + (inner.op == "delete" and inner.perhaps and 1 or 0)
    end
    purges = purges + (item.purge and 1 or 0)
    resets = resets + (item.reset and 1 or 0)
    losses = losses + #(item.losses or NONE)
    safeguards = safeguards + removedSafeguards(item)
  end

  local sentences = {}
  for _, harm in ipairs {
    { "This DELETES %s.", countFates(plan), "resource" },
    { "This MAY DELETE %s.", doubts, "resource" },
    { "This PURGES %s, for good.", purges, "resource" },
    { "This RESETS %s.", resets, "resource" },
    { "This LOSES %s that others have set.", losses, "value" },
    { "This REMOVES %s.", safeguards, "safeguard" },
  } do
    sentences[#sentences + 1] = harm[2] > 0 and harm[1]:format(text.count(harm[2], harm[3])) or nil
  end
  return sentences[1] and table.concat(sentences, " ")
end

---@param plan azure.Plan
---@return string? foremost # the warning that belongs above the steps
---@return string[] others
function step.warnings(plan)
  local warnings = plan.warnings or NONE
  if not plan.unrelated then
    return nil, warnings
  end
  return warnings[1], table.move(warnings, 2, #warnings, 1, {})
end

return step
