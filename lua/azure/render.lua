-- Plans as readable text.
local text = require "azure.render.text"

local render = {}

---@param plan azure.Plan
---@return string
function render.plan(plan)
  local lines = {}
  for _, step in ipairs(plan.steps) do
    if step.op ~= "same" then
      lines[#lines + 1] = text.line(("%s %s %s"):format(step.op, step.name, step.type))
    end
  end
  local counts = plan.summary
  lines[#lines + 1] = ("%d to create, %d to update, %d to replace, %d to delete, %d unchanged"):format(
    counts.create,
    counts.update,
    counts.replace,
    counts.delete,
    counts.same
  )
  return table.concat(lines, "\n")
end

return render
