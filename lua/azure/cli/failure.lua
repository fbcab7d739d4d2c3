-- Reports the error that ended a command.
local console = require "azure.cli.console"

local failure = {}

---@param err any
---@param json? boolean
function failure.report(err, json)
  if type(err) ~= "table" then
    err = { kind = "program", message = tostring(err) }
  end
  console.note("error: " .. tostring(err.message) .. (err.hint and "\n" .. err.hint or ""))
  if json then
    pcall(console.json, { error = { kind = err.kind, message = err.message } })
  end
end

return failure
