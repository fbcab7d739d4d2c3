local console = require "azure.cli.console"
local report = require "azure.cli.report"
local session = require "azure.cli.session"

local CHANGES_PENDING = 2

---@type azure.cli.Command
return {
  examples = {
    "azlua preview --local",
    "azlua preview infra.lua --stack prod --config size=large",
    "azlua preview --markdown > plan.md",
    "azlua preview --detailed-exitcode",
  },

  describe = function(parser)
    session.describeFile(parser)
    session.describe(parser, { program = true })
    session.describePlan(parser)
    report.describe(parser)
    parser:flag("--markdown", "Write the plan as Markdown, for a pull request.")
    parser:flag("--detailed-exitcode", "Exit with 2 if there are changes.")
    parser:flag("--allow-replace"):hidden(true) -- changes no plan; taken so that up's options can be reused
  end,

  run = function(args)
    console.check(not (args.markdown and args.json), "choose one of --markdown and --json")
    local opened <close> = session.open(args, { program = true, azure = true, stdout = args.markdown })
    local plan = opened:run("preview", session.planOptions(args))
    if args.markdown then
      console.write(require("azure.render.markdown")(plan) .. "\n")
    else
      report.plan(plan, args)
    end
    local hasChanges = plan.summary.same < #plan.steps
    return args.detailed_exitcode and hasChanges and CHANGES_PENDING or 0
  end,
}
