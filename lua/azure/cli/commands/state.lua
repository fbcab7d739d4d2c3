local azure = require "azure"
local connection = require "azure.cli.connection"
local console = require "azure.cli.console"
local render = require "azure.render"
local session = require "azure.cli.session"
local step = require "azure.render.step"
local terminal = require "azure.cli.terminal"
local text = require "azure.render.text"

-- These change only the state, whose previous snapshot is kept, so a script needs no --yes.
local function confirm(args, question)
  if not args.yes and terminal.isTerminal(io.stdin) and not console.ask(question) then
    console.fail { kind = "cancelled", message = "not confirmed, so nothing was changed" }
  end
end

-- The stack that --to-stack, --to-project and the destination name; what they leave out stays as it is.
local function openDestination(args, project)
  -- Another project's stacks are not this one's to list.
  if project and args.to_project and args.to_project ~= project.name then
    args.to_state = args.to_state or args.state or require("azure.stack.project").sharedState(project)
    project = nil
  end

  return session.stack(project, {
    name = args.to_stack or args.stack,
    project = args.to_project or args.project,
    state = connection.state({ ["local"] = args["local"], state = args.to_state or args.state }, project),
  })
end

local actions = {}

function actions.list(stack, args)
  local records = console.check(stack:resources())
  if args.json then
    return console.json(azure.array(records))
  elseif #records == 0 then
    return console.note("The state holds no resources.")
  end
  local lines, widths, width = {}, render.columns(records), console.style().width
  for index, record in ipairs(records) do
    local name = text.pad(text.line(record.name), widths.name)
    local line = ("%s  %-8s  %s"):format(name, record.status, record.type)
    local whole = text.pad(line, widths.name + widths.type + 14) .. text.line(record.id)
    lines[index] = (not width or text.length(whole) <= width) and whole or text.fit(line, width)
  end
  console.print(table.concat(lines, "\n"))
end

function actions.show(stack, args)
  local records, shown = console.check(stack:resources(args.resource)), {}
  for index, record in ipairs(records) do
    shown[index] = table.concat(step.settings(record), "\n")
  end
  console.result(args, records[2] and records or records[1], table.concat(shown, "\n\n"))
end

function actions.remove(stack, args)
  confirm(args, ("Forget %s? It stays in Azure, and this stack no longer manages it."):format(args.resource))
  local record = console.check(stack:forget(args.resource))
  local lines = {}
  for index, each in ipairs(record[1] and record or { record }) do -- a component gives a list
    lines[index] = ("Removed %s from the state. It is still in Azure as %s"):format(each.name, each.id)
  end
  console.result(args, record, table.concat(lines, "\n"))
end

function actions.move(stack, args, project)
  local elsewhere = args.to_stack or args.to_project or args.to_state
  console.check(
    not elsewhere ~= not args.name,
    "give either a new logical name, or another stack with --to-stack"
  )
  local other <close> = elsewhere and openDestination(args, project) or nil
  local record = console.check(stack:move(args.resource, other or args.name))
  local message = "Moved %s to %s. Change the program to match before the next up."
  console.result(args, record, message:format(args.resource, args.name or "the other stack"))
end

function actions.unlock(stack, args)
  confirm(args, "Break the lock? Do so only if the run that holds it is gone.")
  console.check(stack:unlock())
  console.result(args, { unlocked = true }, "The state is not locked now.")
end

function actions.copy(stack, args, project)
  args.to_state = args.destination or args.to_state
  console.check(
    args.to_state or args.to_stack or args.to_project,
    "say where to: a directory, a URL or --to-stack"
  )
  local other <close> = openDestination(args, project)
  console.check(stack:copy(other))
  console.result(
    args,
    { copied = true },
    "Copied the state. Use only one of the two from now on: both claim the same resources."
  )
end

local function describeDestination(parser)
  parser:option("--to-stack", "The stack that receives it."):argname("<name>")
  parser:option("--to-project", "That stack's project, if it differs."):argname("<name>")
  parser:option("--to-state", "That stack's directory or URL, if it differs."):argname("<where>")
end

---@type azure.cli.Command
return {
  examples = {
    "azlua state list --local",
    "azlua state show network",
    "azlua state move rg main",
    "azlua state move vault --to-stack shared",
    "azlua state copy https://myaccount.blob.core.windows.net/state",
  },

  describe = function(parser)
    session.describe(parser, { yes = true })
    parser:command_target("action")
    local function withResource(name, summary)
      local action = parser:command(name, summary)
      action:argument("resource", "A logical name, an id or a component.")
      return action
    end
    parser:command("list", "List the resources.")
    withResource("show", "Show all that is known of one.")
    withResource("remove", "Forget a resource and leave it in Azure.")
    local move = withResource("move", "Rename a resource, or hand it to another stack.")
    move:argument("name", "The new logical name."):args("?")
    describeDestination(move)
    parser:command("unlock", "Break the lock of a run that is gone.")
    local copy = parser:command("copy", "Copy the state to a place that has none.")
    copy:argument("destination", "A directory or a Blob container URL."):args("?")
    describeDestination(copy)
  end,

  run = function(args)
    local opened <close> = session.open(args, {})
    actions[args.action](opened.stack, args, opened.connection.project)
  end,
}
