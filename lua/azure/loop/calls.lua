-- Calls of the user's functions that the core makes in the middle of its work: `apply` functions and policies.
-- Each is a task. If it waits, the core sets that work aside, and asks for the same call again once it has ended.
local loop = require "azure.loop"
local run = require "azure.loop.run"

---The calls that have had to wait. bind/calls.c keeps `byKey` and `count`, and empties `ended`.
---@class azure.Calls
---@field run azure.Run
---@field byKey table<string, azure.Call>
---@field count integer
---@field ended integer[] # tickets

---@class azure.Call
---@field ticket? integer # once it has had to wait
---@field ran? boolean # once it has ended
---@field result? any # or what it raised

local calls = {}

local NONE = {}

---Nil outside a task, where functions have to block.
---@return azure.Calls?
function calls.new()
  local current = run.current()
  return current and { run = current, byKey = {}, count = 0, ended = {} }
end

---@param self azure.Calls
---@param body function
---@param argument any
---@return azure.Call
function calls.start(self, body, argument)
  local call = {}
  local function finish(ran, result)
    call.ran, call.result = ran, result
    if call.ticket then
      table.insert(self.ended, call.ticket)
      self.run:makeDue()
    end
  end

  local task = self.run:spawn(finish, body, argument)
  function task.onYield()
    finish(false, "a function yielded; it may only wait for the client's operations")
  end
  task:resume()
  return call
end

---Waits until one more of the calls has ended.
---@param self azure.Calls
function calls.await(self)
  loop.await {
    isOver = function()
      return self.ended[1] ~= nil
    end,
  }
  table.remove(self.ended)
end

---Asks the policies in turn, until one refuses: by returning a text, or false and perhaps a text, or an error
---among its verdicts, or by raising.
---@param asked { policy: azure.Policy, step: table }[] # each has a copy of the step, to do with as it likes
---@return azure.Verdict[]
function calls.review(asked)
  local verdicts, isRefused = {}, false
  for index, each in ipairs(asked) do
    local verdict, reason = each.policy(each.step)
    if type(verdict) == "string" then
      verdict = { error = verdict }
    elseif verdict == false or verdict == nil and reason ~= nil then
      verdict = { error = tostring(reason or ("policy %d gave no reason"):format(index)) }
    end

    for _, one in ipairs(type(verdict) == "table" and (verdict[1] and verdict or { verdict }) or NONE) do
      if type(one) == "table" then
        verdicts[#verdicts + 1], isRefused = one, isRefused or one.error
      end
    end
    if isRefused then
      break
    end
  end
  return verdicts
end

return calls
