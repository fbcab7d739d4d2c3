-- Installs the project the way that a user would, into a scratch directory.
local lfs = require "lfs"
local shell = require "spec.support.shell"

local installed = {}

installed.ROCKSPEC = "rockspec/lua-azure-dev-1.rockspec"
installed.EXAMPLE = lfs.currentdir() .. "/examples/headline.lua"

-- Variables for a command that must not find the checkout's modules.
function installed.env(more)
  local env = { LUA_PATH_5_4 = false, LUA_CPATH_5_4 = false }
  for name, value in pairs(more or {}) do
    env[name] = value
  end
  return env
end

-- Runs LuaRocks on a new, empty tree, with no server to fetch from. Gives the tree.
function installed.rock(arguments, dir)
  local tree = shell.scratch()
  local argv = { "luarocks", "--lua-version=5.4", "--tree=" .. tree, "--only-server=" .. shell.scratch() }
  table.move(arguments, 1, #arguments, #argv + 1, argv)
  local jobs = shell.check({ "nproc" }):match("%d+")
  shell.check(argv, { dir = dir, env = installed.env { MAKEFLAGS = "-j" .. jobs, USER = "tester" } })
  return tree
end

return installed
