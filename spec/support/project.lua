-- A user's directory with a program in it, for specs of the command.
local azure = require "azure"
local shell = require "spec.support.shell"

local Project = {}
Project.__index = Project

local PROGRAM = [[
local azure = require "azure"
local config = ...
local group = azure.resources.ResourceGroup("edge", { resourceGroupName = "edge", location = "eastus" })
local network = azure.network.VirtualNetwork("hub", {
  resourceGroupName = group.name,
  virtualNetworkName = "hub",
  location = config.region,
  addressSpace = { addressPrefixes = { "10.0.0.0/16" } },
  tags = { team = config.team or "blue" },
})
return { networkId = network.id, team = config.team or "blue" }
]]

function Project:write(path, content)
  return shell.write(self.dir .. "/" .. path, content)
end

function Project:run(...)
  return shell.azlua({ ... }, self)
end

-- Gives standard output, and raises unless the command succeeds.
function Project:check(...)
  return shell.check({ os.getenv("AZLUA"), ... }, self)
end

-- Gives standard error, and raises unless the command fails with status 1.
function Project:refusal(...)
  local result = self:run(...)
  assert(
    result.status == 1,
    ("expected status 1, got %d:\n%s%s"):format(result.status, result.stdout, result.stderr)
  )
  return result.stderr
end

function Project:json(...)
  local words = { ... }
  words[#words + 1] = "--json"
  return azure.json.decode(self:check(table.unpack(words)))
end

-- Runs azlua on a pseudo-terminal on which `typed` is typed. The screen is the result's `stdout`.
function Project:interactive(typed, words, env)
  local line = shell.line({ os.getenv("AZLUA"), table.unpack(words) }, { env = env })
  local preload = os.getenv("SANITIZER")
      and "export LD_PRELOAD=" .. shell.quote(os.getenv("SANITIZER")) .. "; "
    or ""
  return shell.run(
    { "script", "-qec", preload .. line, "/dev/null" },
    { dir = self.dir, env = self.env, stdin = typed }
  )
end

-- Points the project at a new emulator through the environment, as if it were Azure. Close what it gives.
function Project:connect(options)
  local emulator = assert(azure.emulator.start(options or {}))
  self.env = emulator:env()
  return emulator
end

return function(source)
  local project = setmetatable({ dir = shell.scratch() }, Project)
  project:write("infra.lua", source or PROGRAM)
  return project
end
