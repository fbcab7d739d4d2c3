local apply = require "azure.cli.apply"
local report = require "azure.cli.report"
local session = require "azure.cli.session"

---@type azure.cli.Command
return {
  examples = { "azlua destroy --local", "azlua destroy --stack test --yes", "azlua destroy --stack 'pr-*'" },

  describe = function(parser)
    session.describeFile(parser, true)
    session.describe(parser, { yes = true, several = true })
    session.describeReach(parser)
    session.describeLock(parser)
    report.describe(parser)
  end,

  run = function(args)
    local opened <close> = session.open(args, { azure = true, several = true })
    local target, exclude = args.target[1] and args.target, args.exclude[1] and args.exclude
    local run = opened.several and require("azure.cli.several").run or apply.run
    local options = { force = args.force, target = target, exclude = exclude, unattended = args.yes }
    run(opened, "destroy", options, args)
  end,
}
