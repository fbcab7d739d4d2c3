-- What stack:drift has found, as readable text.
local render = require "azure.render"
local step = require "azure.render.step"
local text = require "azure.render.text"

local INDENT = "      "

---@param facts string[] # to which it adds who changed it last, and when
local function addFacts(lines, facts, changed, style)
  facts[#facts + 1] = changed.by and "last changed by " .. changed.by
  facts[#facts + 1] = changed.time and "at " .. changed.time
  local line = text.wrap(INDENT .. text.line(table.concat(facts, ", ")), style.width)
  lines[#lines + 1] = facts[1] and text.paint(style, "dim", line)
end

local function addSource(lines, heading, code)
  lines[#lines + 1] = INDENT .. text.lines(heading .. "\n" .. code):gsub("\n", "\n  " .. INDENT)
end

local function addChange(lines, change, style)
  render.change(lines, change, style, change.declared and "the next up puts it back" or "not declared")
  lines[#lines] = text.wrap(lines[#lines], style.width)
end

local function addChild(lines, change, style)
  if change.before or not change.keep then
    addChange(lines, change, style)
  else
    lines[#lines + 1] = INDENT .. text.line(change.path) .. text.paint(style, "cyan", "  (new, not declared)")
  end
  addFacts(lines, {}, change.child, style)
  if change.keep then
    addSource(lines, "to keep this, add to the program:", change.keep)
  end
end

local function addResource(lines, found, style)
  local action = step.ACTIONS[found.gone and "gone" or "drifted"]
  local head = ("  %s %-7s  %s  "):format(action.sign, action.word, text.line(found.name))
  lines[#lines + 1] = text.paint(style, action.color, head) .. text.paint(style, "dim", text.line(found.type))

  addFacts(lines, { step.place(found.id), found.where and "declared at " .. found.where }, found, style)

  local keeps, isKept, children = {}, {}, {}
  for _, change in ipairs(found.changes) do
    if change.child then
      children[#children + 1] = change
    else
      addChange(lines, change, style)
      if change.keep and not isKept[change.keep] then
        keeps[#keeps + 1], isKept[change.keep] = change.keep .. ",", true
      end
    end
  end
  if keeps[1] then
    addSource(lines, "to keep this, give it:", table.concat(keeps, "\n"))
  end
  for _, change in ipairs(children) do
    addChild(lines, change, style)
  end
end

---@param drifted azure.Drift[]
---@param style azure.Style
---@return string
return function(drifted, style)
  local lines = {}
  for _, found in ipairs(drifted) do
    addResource(lines, found, style)
  end

  local total = drifted[1] and ("Others have changed %s."):format(text.count(#drifted, "resource"))
    or "No drift."
  return render.sections(table.concat(lines, "\n"), text.paint(style, "bold", total))
end
