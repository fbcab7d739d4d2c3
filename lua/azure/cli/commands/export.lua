local console = require "azure.cli.console"
local session = require "azure.cli.session"
local step = require "azure.render.step"
local text = require "azure.render.text"

---@type azure.cli.Command
return {
  examples = {
    "azlua export > template.json",
    "azlua export infra.lua --stack prod --secret-env password=DB_PASSWORD",
  },

  describe = function(parser)
    session.describeFile(parser)
    session.describe(parser, { program = true })
  end,

  run = function(args)
    local opened <close> = session.open(args, { program = true, azure = true, stdout = true })
    local template, secure, warnings = opened.stack:template()
    for _, warning in ipairs(warnings or {}) do
      console.note("warning: " .. text.line(warning))
    end
    console.write(text.escapeUnicode(console.check(template, secure)) .. "\n")
    if next(secure) and not args.json then
      console.note(
        "Give these secure parameters when deploying it: " .. table.concat(step.sortedKeys(secure), ", ")
      )
    end
  end,
}
