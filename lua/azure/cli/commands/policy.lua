local azure = require "azure"
local console = require "azure.cli.console"
local core = require "azure.core"
local options = require "azure.program.options"
local session = require "azure.cli.session"
local text = require "azure.render.text"

---The stack's own subscription, and the subscriptions and management groups in which it has resources.
---@param stack azure.Stack
---@param client azure.Client
---@return string[]
local function scopesOf(stack, client)
  local own = client:subscriptionId()
  local scopes = own and { ["/subscriptions/" .. own:lower()] = true } or {}
  for _, record in ipairs(console.check(stack:resources())) do
    local id = core.parseId(record.id:lower())
    local scope = id and (id.parent or id.scope)
    while scope and (scope.parent or scope.scope) do
      scope = scope.parent or scope.scope
    end
    if scope and (scope.subscriptionId or scope.type == "microsoft.management/managementgroups") then
      scopes[tostring(scope)] = true
    end
  end
  console.check(next(scopes), "the stack has no subscription; give it a `subscriptionId`")
  return options.sortedKeys(scopes)
end

---@type azure.cli.Command
return {
  examples = { "azlua policy pull policies/assigned", "azlua policy pull policies/assigned --stack prod" },

  describe = function(parser)
    parser:command_target("action")
    local pull = parser:command("pull", "Save what is assigned at the stack's scopes, for azure.policy.load.")
    pull:argument("directory", "Gets a file for each subscription or management group.")
    session.describe(pull)
    pull:flag("--json", "Write the result, or the error, as JSON.")
  end,

  run = function(args)
    local opened <close> = session.open(args, { azure = true })
    local client = console.check(require("azure.stack.setup").client(core.ownOptions(opened.stack)))
    local pulled = console.check(
      azure.policy.pull(args.directory, { client = client, scopes = scopesOf(opened.stack, client) })
    )

    local lines = {}
    for index, file in ipairs(pulled) do
      lines[index] = ("Saved %s, %s and %s in %s."):format(
        text.count(file.assignments, "assignment"),
        text.count(file.definitions, "definition"),
        text.count(file.exemptions, "exemption"),
        text.line(file.path)
      )
    end
    console.result(args, pulled, table.concat(lines, "\n"))
  end,
}
