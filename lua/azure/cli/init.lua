-- The azlua command: finds the subcommand, parses its arguments, runs it and gives the exit code.
local argparse = require "argparse"

---What a file in azure/cli/commands/ returns. It writes through azure.cli.console, fails through
---`console.check` or `console.fail`, and reaches Azure or the emulator through azure.cli.connection.
---@class azure.cli.Command
---@field describe fun(parser: table) # adds arguments and subcommands to its argparse parser; --json is there
---@field run fun(args: table): integer? # gives the exit code, or nothing for 0
---@field examples string[] # whole command lines, shown by --help

local COMMANDS = {
  { "init", "Start a project in a directory." },
  { "preview", "Show what up would change." },
  { "up", "Create, update and delete resources to match the program." },
  { "destroy", "Delete every resource of the stack." },
  { "refresh", "Note in the state what Azure holds now." },
  { "drift", "Show all that others have changed, declared or not." },
  { "output", "Show the outputs of the last up." },
  { "history", "Show who has run what." },
  { "stacks", "List the project's stacks." },
  { "secret", "Keep a stack's key and its encrypted settings." },
  { "run", "Run a Lua script, with no stack." },
  { "policy", "Save the Azure policies that are assigned, to check plans by." },
  { "import", "Write a program for resources that already exist." },
  { "export", "Write the program as an ARM template." },
  { "graph", "Draw the dependencies as Mermaid or DOT." },
  { "schema", "Search the resource types, or describe one." },
  { "state", "Inspect or repair the state." },
  { "catalog", "Update or inspect the catalog of resource types." },
  { "emulator", "Serve a local Azure Resource Manager for other tools." },
  { "completion", "Write a completion script for bash, zsh or fish." },
}

-- What other tools call our commands.
local SYNONYMS = {
  plan = "preview",
  diff = "preview",
  ["what-if"] = "preview",
  validate = "preview",
  apply = "up",
  deploy = "up",
  update = "up",
  delete = "destroy",
  down = "destroy",
  new = "init",
  outputs = "output",
  stack = "stacks",
  workspace = "stacks",
  secrets = "secret",
  log = "history",
}

local EXAMPLES =
  { "azlua init", "azlua up --local", "azlua preview infra.lua --stack prod", "azlua up --help" }

local KIB_BEFORE_COLLECTING = 6 * 1024

local IS_ONE_FILE = package.preload["azure.embedded"] ~= nil

local cli = {}

---@return azure.cli.Command
local function command(name)
  return (require("azure.cli.commands." .. name))
end

local function examples(lines)
  return lines and "Examples:\n   " .. table.concat(lines, "\n   ")
end

---The whole grammar. Only the commands that `wanted` picks are loaded, which keeps start-up short.
---@param wanted fun(name: string): boolean
---@return table parser
function cli.parser(wanted)
  local parser = argparse("azlua", "Azure infrastructure as code, in Lua.", examples(EXAMPLES))
  parser:usage("Usage: azlua <command> [options]"):command_target("command"):require_command(false)
  parser:help_max_width(80):help_description_margin(26)
  parser:flag("--version", "Show the version and exit.")
  if IS_ONE_FILE then
    parser:flag("--licenses", "Show the licences of what is inside, and exit.")
  end
  for _, entry in ipairs(COMMANDS) do
    local name, summary = entry[1], entry[2]
    local subparser = parser:command(name, summary)
    if wanted(name) then
      command(name).describe(subparser)
      subparser:flag("--json", "Write the result, or the error, as JSON.")
      subparser:epilog(examples(command(name).examples))
    end
  end
  return parser
end

---A text that tools/dist/licenses has written.
local function printEmbedded(name)
  local paths = require "azure.catalog.paths"
  require("azure.cli.console").print((assert(paths.read(paths.library(name))):gsub("\n$", "")))
end

local function run(argv)
  local console = require "azure.cli.console"
  local parser = cli.parser(function(name)
    return name == argv[1]
  end)
  local parsed, args = parser:pparse(argv)
  if not parsed and SYNONYMS[argv[1]] then
    console.fail(
      ("unknown command '%s'"):format(argv[1]),
      ("Did you mean `azlua %s`?"):format(SYNONYMS[argv[1]])
    )
  elseif not parsed then
    local isCommand = package.loaded["azure.cli.commands." .. tostring(argv[1])]
    console.fail(args, ("See `azlua %s--help`."):format(isCommand and argv[1] .. " " or ""))
  elseif args.version then
    console.print(require("azure")._VERSION)
    if IS_ONE_FILE then
      printEmbedded "LIBRARIES"
    end
  elseif args.licenses then
    printEmbedded "LICENSES"
  elseif not args.command then
    console.note(parser:get_help())
    return 1
  else
    return command(args.command).run(args)
  end
end

---Run the command and exit. Commands close what they open, so the Lua state is left to the system to free.
---@param argv string[]
function cli.main(argv)
  -- What a run makes lives to its end or dies at once, and a small one need not collect. A negative step is credit.
  collectgarbage "generational"
  collectgarbage("step", -KIB_BEFORE_COLLECTING)
  require("azure.cli.terminal").tuneAllocator()

  local ok, result = pcall(run, argv)
  if not ok then
    require("azure.cli.failure").report(result, argv)
  end
  os.exit(ok and (result or 0) or 1)
end

return cli
