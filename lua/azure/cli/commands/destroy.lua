local apply = require "azure.cli.apply"
local session = require "azure.cli.session"

---@type azure.cli.Command
return {
  examples = { "azlua destroy --local", "azlua destroy --stack test --yes" },

  describe = function(parser)
    session.describeFile(parser, true)
    session.describe(parser, { yes = true })
    parser:option("--target", "Only this resource: a logical name or an id."):argname("<name>"):count("*")
    apply.describe(parser)
  end,

  run = function(args)
    local opened <close> = session.open(args, { azure = true })
    apply.run(opened, "destroy", { target = session.planOptions(args).target }, args)
  end,
}
