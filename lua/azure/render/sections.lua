-- Divides the steps of a plan for a reader: by component, else by subscription and resource group.
local step = require "azure.render.step"
local text = require "azure.render.text"

---@class azure.Row
---@field item azure.Step
---@field kind string # a key of step.ACTIONS
---@field action azure.Action

---@class azure.Section
---@field title? string # harmless; nil in a plan that is short enough to go undivided
---@field destructive boolean
---@field rows azure.Row[]

local sections = {}

local LONGEST_UNDIVIDED = 20

---Gives the title, and what to sort it by: components come first.
local function titleOf(item)
  local group = step.group(item.id or item.previousId)
  local place = item.component and "component " .. item.component or group and "group " .. group
  local subscription = item.subscription and "subscription " .. item.subscription

  local title = place and subscription and place .. ", in " .. subscription
    or place
    or subscription
    or "no group"
  local order = item.component and "1" .. title or "2" .. (subscription or "") .. " " .. (place or "")
  return title, order:lower()
end

local function isDivided(rows)
  for _, row in ipairs(rows) do
    if row.item.component or row.item.subscription then
      return true
    end
  end
  return #rows > LONGEST_UNDIVIDED
end

---The steps worth showing. What destroys something has sections of its own, which come last.
---@param plan azure.Plan
---@param all? boolean # include those about which there is nothing to say
---@return azure.Section[]
function sections.of(plan, all)
  local rows = {}
  for _, group in ipairs(step.groups(plan, all)) do
    for _, item in ipairs(group.steps) do
      rows[#rows + 1] = { item = item, kind = group.kind, action = group.action }
    end
  end

  local divided, byKey = isDivided(rows), {}
  for _, row in ipairs(rows) do
    local title, order = nil, ""
    if divided then
      title, order = titleOf(row.item)
    end

    local destructive = row.action.destructive or step.doesHarm(row.item)
    local key = (destructive and "2" or "1") .. order
    byKey[key] = byKey[key] or { title = title and text.line(title), destructive = destructive, rows = {} }
    table.insert(byKey[key].rows, row)
  end

  local list = {}
  for index, key in ipairs(step.sortedKeys(byKey)) do
    list[index] = byKey[key]
  end
  return list
end

---@param plan azure.Plan
---@param section azure.Section
---@return string # "2 to create, 1 to update"
function sections.totals(plan, section)
  local steps = {}
  for index, row in ipairs(section.rows) do
    steps[index] = row.item
  end
  return step.counts({ steps = steps, applied = plan.applied, operation = plan.operation })
end

return sections
