-- The stack that a command works on, opened from the options that such commands share.
local azure = require "azure"
local connection = require "azure.cli.connection"
local console = require "azure.cli.console"
local newProgress = require "azure.cli.progress"
local program = require "azure.cli.program"
local terminal = require "azure.cli.terminal"

local FLAGS = { name = "--stack:", project = "--project:", state = "--state:", location = "--location:" }

---Declare it `<close>`.
---@class azure.cli.Session
---@field stack azure.Stack
---@field progress azure.cli.Progress
---@field package showsBodies boolean
---@field package connection? azure.cli.Connection
local Session = {}
Session.__index = Session

function Session:__close()
  local _ <close> = self.connection
  local _ <close> = self.stack
  self.progress:clear()
end

---Call a method of the stack with progress shown and Ctrl-C caught; a failure ends the command.
---@param method "preview"|"up"|"destroy"|"refresh"|"outputs"
---@param options table
---@return any
function Session:run(method, options)
  assert(terminal.catchSignals())
  options.interrupt = function()
    return self.progress:tick()
  end
  if method ~= "outputs" then
    options.bodies = self.showsBodies
  end
  local result, err = self.stack[method](self.stack, options)
  self.progress:clear()
  return console.check(result, err)
end

local session = {}

---Add the options that choose a stack and configure its program.
---@param parser table
---@param takes? { program?: boolean, yes?: boolean } # which of them matter to this command and show in --help
function session.describe(parser, takes)
  takes = takes or {}
  parser:option("--stack", "Which deployment of the program (default: dev)."):argname("<name>")
  parser:option("--project", "Tells apart programs that share a state or a subscription."):argname("<name>")
  connection.describe(parser)
  program.describe(parser, not takes.program)
  parser:flag("-y --yes", "Go ahead without asking."):hidden(not takes.yes)
end

---Add the argument that names the program's file.
---@param parser table
---@param unused? boolean
function session.describeFile(parser, unused)
  local description = unused and "Not read: this command works from the state."
    or "The program (default: infra.lua)."
  parser:argument("program", description):args("?")
end

---Add the options that say how far a run may reach.
---@param parser table
function session.describeReach(parser)
  parser
    :option("--target", "Limit the run to this resource: a logical name or an id.")
    :argname("<name>")
    :count("*")
  parser:flag("--force", "Delete a resource group even if it holds resources that are not this stack's.")
end

---Add those, and the other options that shape the plan of a program.
---@param parser table
function session.describePlan(parser)
  session.describeReach(parser)
  parser:flag("--no-refresh", "Trust the state instead of reading Azure.")
end

---@param args table
---@return table
function session.planOptions(args)
  return { refresh = not args.no_refresh, force = args.force, target = args.target[1] and args.target }
end

---As `azure.stack`, but a bad option is reported under the name that the command has for it.
---@param options azure.StackOptions
---@return azure.Stack
function session.stack(options)
  local ok, stack, err = pcall(azure.stack, options)
  if not ok then
    console.fail((tostring(stack):gsub("^(%l+):", FLAGS)))
  end
  return console.check(stack, err)
end

---@param args table
---@param needs { program?: boolean, azure?: boolean, stdout?: boolean } # `stdout`: it is for data alone
---@return azure.cli.Session
function session.open(args, needs)
  local self = setmetatable(
    { progress = newProgress(args.json), showsBodies = args.json or args.verbose or false },
    Session
  )
  if needs.stdout or args.json then
    program.divertOutput()
  end
  local options = {
    name = args.stack,
    project = args.project,
    location = args.location,
    state = connection.state(args),
    program = needs.program and program.load(args.program) or nil,
    config = needs.program and program.config(args) or nil,
    onEvent = function(event)
      self.progress:event(event)
    end,
  }
  self.connection = needs.azure and args["local"] and connection.open(args) or nil
  options.client = self.connection and self.connection.client
  self.stack = session.stack(options)
  return self
end

return session
