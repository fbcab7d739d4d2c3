-- A plan as Markdown, for a comment on a pull request.
local step = require "azure.render.step"
local text = require "azure.render.text"

-- A code span inside a table cell. Its fence is longer than any run of backticks in it, so that names and
-- values can never turn into links, mentions or markup.
local function code(value)
  local fence = "`"
  value = text.line(value)
  while value:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local space = (#fence > 1 or value == "") and " " or ""
  return fence .. space .. value .. space .. fence
end

local function cell(value)
  return (code(value):gsub("|", "\\|"))
end

local function details(item, listed)
  local lines = {}
  for _, change in ipairs(item.op ~= "create" and item.changes or {}) do
    local drift = change.drift and " (drift: changed in Azure)" or ""
    local before, after = cell(step.value(change.before)), cell(step.value(change.after))
    lines[#lines + 1] = ("%s: %s → %s%s"):format(cell(change.path), before, after, drift)
  end
  for _, remark in ipairs(step.remarks(item, listed)) do
    lines[#lines + 1] = cell(remark)
  end
  return table.concat(lines, "<br>")
end

-- A comment is read from the top, so here the destructive steps come first.
local function addTable(lines, groups, listed)
  lines[#lines + 1] = "\n| Step | Resource | Type | Changes |\n|---|---|---|---|"
  for index = #groups, 1, -1 do
    local action = groups[index].action
    local word = action.destructive and "**" .. action.word .. "**" or action.word
    for _, item in ipairs(groups[index].steps) do
      lines[#lines + 1] = ("| %s | %s | %s | %s |"):format(
        word,
        cell(item.name),
        cell(item.type),
        details(item, listed)
      )
    end
  end
end

---@param plan azure.Plan
---@return string
return function(plan)
  local lines = { ("### Plan for stack %s: %s"):format(code(plan.stack), step.totals(plan)) }
  local danger, groups = step.danger(plan), step.groups(plan)
  lines[#lines + 1] = danger and "\n> **" .. danger .. "**"
  if #groups > 0 then
    addTable(lines, groups, step.deletions(plan))
  end
  lines[#lines + 1] = #plan.warnings > 0 and "\n**Warnings**\n" or nil
  for _, warning in ipairs(plan.warnings) do
    lines[#lines + 1] = "- " .. code(warning)
  end
  return table.concat(lines, "\n")
end
