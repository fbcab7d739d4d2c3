-- Azure infrastructure as code. The C module does the work; this file gives it its public shape.
local core = require "azure.core"

core.setFolder(debug.getinfo(1, "S").source:match "^(@.*)init%.lua$" or "@azure/")

---@class azure
local azure = {
  _VERSION = "lua-azure 0.1.0",
  all = core.all,
  array = core.array,
  client = core.client,
  format = core.format,
  inspect = core.inspect,
  invoke = core.invoke,
  json = { encode = core.encode, decode = core.decode },
  null = core.null,
  object = core.object,
  secret = core.secret,
  stack = core.stack,
  type = core.type,
  waitAll = core.waitAll,
  withheld = core.withheld,
}

-- Loaded at first use, so that a script pays only for what it touches.
local LAZY = { emulator = "azure.emulator", template = "azure.template" }

return setmetatable(azure, {
  __index = function(_, name)
    local member = LAZY[name] and require(LAZY[name]) or require("azure.classes").module(name, azure)
    azure[name] = member
    return member
  end,
})
