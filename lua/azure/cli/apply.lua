-- What `up` and `destroy` share: show the plan, ask, follow the run, and say how it ended.
local console = require "azure.cli.console"
local findings = require "azure.render.findings"
local render = require "azure.render"
local report = require "azure.cli.report"
local step = require "azure.render.step"
local terminal = require "azure.cli.terminal"

local apply = {}

---Gives the error to end with, unless the user agrees.
---@param args table
---@param totals string # what the plan comes to, for one who has not seen it
---@param isGrave boolean
---@return table?
function apply.refusal(args, totals, isGrave)
  if args.yes then
    return nil
  elseif not terminal.isTerminal(io.stdin) then
    local message = "there is no terminal to ask on, so nothing was changed"
    return { kind = "cancelled", message = message, hint = "Add --yes to apply the plan without being asked." }
  end
  local what = terminal.isTerminal(io.stdout) and "this" or ("the plan (%s)"):format(totals)
  local question = ("Apply %s to %s?"):format(what, args["local"] and "the emulator" or "Azure")
  if not console.ask(question, isGrave) then
    return { kind = "cancelled", message = "not confirmed, so nothing was changed" }
  end
end

local function showPlan(plan, args)
  if not args.json then
    console.write(render.plan(plan, report.style(args)) .. "\n\n")
  elseif not args.yes then
    io.stderr:write(render.plan(plan, console.style(io.stderr)), "\n\n")
  end
end

---Warnings and findings only ever grow, so those past the ones that were shown have come up while applying.
---@param result azure.Plan|azure.Error
---@param shown { warnings: integer, findings: integer }
---@param style azure.Style
---@return string
function apply.news(result, shown, style)
  local function since(list, count)
    return table.move(list or {}, count + 1, #(list or {}), 1, {})
  end
  return render.sections(
    render.warnings(since(result.warnings, shown.warnings), style),
    findings.text(since(result.findings, shown.findings), style)
  )
end

---@param opened azure.cli.Session
---@param method "up"|"destroy"
---@param options table # for that method
---@param args table
function apply.run(opened, method, options, args)
  local shown, refused
  options.confirm = function(plan)
    opened.progress:clear()
    local written, unwritten = pcall(showPlan, plan, args)
    shown = { warnings = #plan.warnings, findings = #plan.findings }
    refused = not written and unwritten or apply.refusal(args, step.totals(plan), step.danger(plan) ~= nil)
    opened.progress:begin(plan)
    return not refused
  end
  local ok, result = pcall(opened.run, opened, method, options)
  console.check(not refused, refused)
  local wasShown = shown and not args.json and type(result) == "table"
  if not ok then
    report.refused(result, args)
    local unseen = wasShown and apply.news(result, shown, console.style(io.stderr)) or ""
    io.stderr:write(unseen ~= "" and "\n" .. unseen .. "\n" or "")
  end
  console.check(ok, result)
  if method == "destroy" and not shown then
    console.note(
      ("The state of stack %s holds nothing. Are --stack, --project and --state the ones that you meant?"):format(
        result.stack
      )
    )
  end
  if wasShown then
    local style = console.style()
    console.write(
      "\n" .. render.sections(apply.news(result, shown, style), render.summary(result, style)) .. "\n"
    )
  else
    report.plan(result, args)
  end
end

return apply
