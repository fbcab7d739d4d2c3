-- A plan as Markdown, for a comment on a pull request.
local findings = require "azure.render.findings"
local outputChanges = require "azure.render.outputs"
local sections = require "azure.render.sections"
local step = require "azure.render.step"
local text = require "azure.render.text"

-- GitHub takes 65,536 characters. The rest is for the closing note, and for what a workflow puts around it.
local ROOM = 63000
local MOST_WARNINGS, WARNING_WIDTH = 20, 500
local OUTPUT_ROOM, OUTPUT_WIDTH = 15000, 1000
local FINDING_ROOM, FINDING_WIDTH = 15000, 1000
local BRIEF = { width = 160, lines = 6 }
local HEADER = "| Step | Resource | Type | Where | Changes |\n|---|---|---|---|---|"

-- A code span inside a table cell. Its fence is longer than any run of backticks in it, so that names and
-- values can never turn into links, mentions or markup.
local function code(value, width)
  value = text.fit(text.line(value), width)
  local longest = 0
  for run in value:gmatch "`+" do
    longest = math.max(longest, #run)
  end

  local fence, space = ("`"):rep(longest + 1), (longest > 0 or value == "") and " " or ""
  return fence .. space .. value .. space .. fence
end

local function cell(value, width)
  return (code(value, width):gsub("|", "\\|"))
end

local function html(value)
  return (value:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }))
end

local function details(item, fates, limits)
  local lines = {}
  for _, change in ipairs(step.showsChanges(item) and item.changes or {}) do
    local drift = change.drift and " (drift: changed in Azure)" or ""
    local before, after =
      cell(step.value(change.before), limits.width), cell(step.value(change.after), limits.width)
    lines[#lines + 1] = ("%s: %s → %s%s"):format(cell(change.path, limits.width), before, after, drift)
  end
  for _, remark in ipairs(step.remarks(item, fates)) do
    lines[#lines + 1] = cell(remark, limits.width)
  end

  local shown = math.min(#lines, limits.lines or #lines)
  local rest = shown < #lines and ("<br>and %d more"):format(#lines - shown) or ""
  return table.concat(lines, "<br>", 1, shown) .. rest
end

---What a new resource declares, folded.
local function declaration(item)
  local settings = not step.showsChanges(item) and step.settings(item.body) or {}
  for index, setting in ipairs(settings) do
    settings[index] = cell(setting)
  end
  local summary = text.count(#settings, "setting")
  return settings[1]
    and ("<details><summary>%s</summary>%s</details>"):format(summary, table.concat(settings, "<br>"))
end

---A row without its last bar, so that the declaration can follow.
local function openRow(row, fates, limits)
  local item = row.item
  local word = row.action.destructive and "**" .. row.action.word .. "**" or row.action.word
  local place = step.place(item.id)
  local where = place and cell(place, limits.width) or ""
  return ("| %s | %s | %s | %s | %s"):format(
    word,
    cell(item.name),
    cell(item.type),
    where,
    details(item, fates, limits)
  )
end

---What goes before and after a section's rows. Only what destroys nothing is folded.
local function frame(plan, section, isFirst)
  if not section.title then
    return isFirst and "\n\n" .. HEADER or "", ""
  end

  local totals = sections.totals(plan, section)
  if section.destructive then
    return ("\n\n%s: %s\n\n%s"):format(code(section.title), totals, HEADER), ""
  end
  local summary = ("<code>%s</code>: %s"):format(html(section.title), totals)
  return ("\n\n<details><summary>%s</summary>\n\n%s"):format(summary, HEADER), "\n\n</details>"
end

---A comment is read from the top, so here the destructive steps come first.
local function inReadingOrder(plan)
  local first, rest = {}, {}
  for _, section in ipairs(sections.of(plan)) do
    table.insert(section.destructive and first or rest, section)
  end
  return table.move(rest, 1, #rest, #first + 1, first)
end

---As many rows as there is room for.
---@return { pieces: string[], rows: table<integer, azure.Step>, room: integer, left: integer }
local function layOut(plan, ordered, room, limits)
  local page, fates = { pieces = {}, rows = {}, room = room, left = 0 }, step.fates(plan)
  local pieces = page.pieces
  for number, section in ipairs(ordered) do
    local opening, closing = frame(plan, section, number == 1)
    local opened = false
    for _, row in ipairs(section.rows) do
      local line = page.left == 0 and (opened and "" or opening) .. "\n" .. openRow(row, fates, limits)
      local size = line and #line + #" |" + (opened and 0 or #closing)
      if size and size <= page.room then
        pieces[#pieces + 1], pieces[#pieces + 2] = line, " |"
        page.rows[#pieces - 1], page.room, opened = row.item, page.room - size, true
      else
        page.left = page.left + 1
      end
    end
    pieces[#pieces + 1] = opened and closing or ""
  end
  return page
end

---Gives how many declarations there was no room for.
local function addDeclarations(page)
  local left = 0
  for index, piece in ipairs(page.pieces) do
    local folded = page.rows[index] and declaration(page.rows[index])
    if folded and #folded <= page.room then
      page.pieces[index], page.room = piece .. folded, page.room - #folded
    elseif folded then
      left = left + 1
    end
  end
  return left
end

local function tables(plan, room)
  local ordered, omitted = inReadingOrder(plan), {}
  local page = layOut(plan, ordered, room, {})
  if page.left > 0 then
    page = layOut(plan, ordered, room, BRIEF)
    omitted[1] = "long values are cut"
  end
  if page.left > 0 then
    omitted[#omitted + 1] = ("%s left out"):format(text.count(page.left, "step"))
  end

  local undeclared = addDeclarations(page)
  if undeclared > 0 then
    omitted[#omitted + 1] = ("the settings of %s left out"):format(text.count(undeclared, "new resource"))
  end

  local note = "\n\n**Shortened to fit a comment:** %s. `azlua preview --verbose` shows all of it."
  return table.concat(page.pieces) .. (omitted[1] and note:format(table.concat(omitted, "; ")) or "")
end

---A table with a row for as many items as fit into the room; nothing if there are none.
local function fittedTable(headings, items, room, cellsOf)
  local head = ("\n\n| %s |\n|%s"):format(table.concat(headings, " | "), ("---|"):rep(#headings))
  local lines = { items[1] and head }
  for index, item in ipairs(items) do
    local line = ("| %s |"):format(table.concat(cellsOf(item), " | "))
    room = room - #line
    if room < 0 then
      lines[#lines + 1] = ("| and %d more%s"):format(#items - index + 1, (" |"):rep(#headings))
      break
    end
    lines[#lines + 1] = line
  end
  return table.concat(lines, "\n")
end

local function outputTable(plan)
  return fittedTable(
    { "Output", "Before", "After" },
    outputChanges.changes(plan),
    OUTPUT_ROOM,
    function(change)
      return {
        cell(change.name, OUTPUT_WIDTH),
        cell(step.value(change.before), OUTPUT_WIDTH),
        (cell(step.value(change.after), OUTPUT_WIDTH)),
      }
    end
  )
end

local function findingTable(plan)
  local headings = { "Finding", "Resource", "Line", "Message" }
  return fittedTable(headings, findings.inOrder(plan.findings), FINDING_ROOM, function(finding)
    return {
      (finding.severity == "error" and "**error**" or "warning")
        .. (finding.source == "azure" and " from Azure" or " from a policy"),
      finding.resource and cell(finding.resource, FINDING_WIDTH) or "",
      finding.where and cell(finding.where, FINDING_WIDTH) or "",
      (cell(findings.message(finding), FINDING_WIDTH)),
    }
  end)
end

local function warningList(warnings)
  local lines = { warnings[1] and "\n\n**Warnings**\n" }
  for index = 1, math.min(#warnings, MOST_WARNINGS) do
    lines[#lines + 1] = "- " .. code(warnings[index], WARNING_WIDTH)
  end
  lines[#lines + 1] = #warnings > MOST_WARNINGS and ("- and %d more"):format(#warnings - MOST_WARNINGS) or nil
  return table.concat(lines, "\n")
end

---@param plan azure.Plan
---@param room? integer # if it has to share a comment
---@return string
return function(plan, room)
  local foremost, warnings = step.warnings(plan)
  local head = ("### Plan for stack %s: %s"):format(code(plan.stack), step.totals(plan))
  if foremost then
    head = head .. "\n\n> **Warning:** " .. code(foremost, WARNING_WIDTH)
  end

  local danger = step.danger(plan)
  if danger then
    head = head .. "\n\n> **" .. danger .. "**"
  end

  head = head .. findingTable(plan)
  local tail = outputTable(plan) .. warningList(warnings)
  return head .. tables(plan, (room or ROOM) - #head - #tail) .. tail
end
