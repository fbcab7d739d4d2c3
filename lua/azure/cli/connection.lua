-- Where a command's requests go: Azure, signed in from the environment, or the emulator under --local.
local azure = require "azure"
local console = require "azure.cli.console"

local DEFAULT_STATE = ".azlua"

---Declare it `<close>`, so that the emulator is saved and stopped.
---@class azure.cli.Connection
---@field client azure.Client
---@field emulator? azure.Emulator
local Connection = {}

function Connection:__close()
  if self.client then
    self.client:close()
  end
  if self.emulator then
    self.emulator:close()
  end
end

local connection = {}

---Add --local and --state to a command.
---@param parser table
function connection.describe(parser)
  parser:flag("--local", "Use the emulator, saved on disk, with a state of its own.")
  parser:option("--state", "A directory (default: .azlua) or a Blob container URL."):argname("<where>")
end

local function localDirectory(state)
  local isDirectory = state and not state:find("^%a+://")
  return (isDirectory and state or DEFAULT_STATE) .. "/local"
end

---Where the stack's state is kept. What was deployed to the emulator never mixes with what is in Azure.
---@param args table
---@return string?
function connection.state(args)
  return args["local"] and localDirectory(args.state) .. "/state" or args.state
end

---@param args table # parsed by a command that `describe` was given
---@return azure.cli.Connection
function connection.open(args)
  local self = setmetatable({}, Connection)
  if args["local"] then
    self.emulator = console.check(azure.emulator.start { dir = localDirectory(args.state) .. "/emulator" })
    self.client = console.check(self.emulator:client())
  else
    self.client = console.check(azure.client {})
  end
  return self
end

return connection
