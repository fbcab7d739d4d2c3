-- Runs the functions of providers for the engine. Each call is a task of the run, so the rest of the run goes on
-- while it waits.
local core = require "azure.core"
local registry = require "azure.provider.registry"
local run = require "azure.loop.run"

---What the engine asks for.
---@class azure.ProviderRequest
---@field verb "create"|"read"|"update"|"delete"|"contents"|"foreign"|"recoverable"|"retire"
---@field type string
---@field name string
---@field id? string
---@field inputs? table
---@field outputs? table
---@field applied? table
---@field attempted? table[]
---@field importId? string
---@field since number
---@field recovers boolean
---@field client azure.Client
---@field accessGranted boolean
---@field importing boolean
---@field mayList boolean
---@field timeout number # 0 for none

---@class azure.ProviderCall
---@field number integer
---@field request azure.ProviderRequest
---@field body function
---@field task? azure.Task
---@field failure? table
---@field answer? userdata|true # true if a listing has confirmed the outputs that the call was given

---@class azure.ProviderCalls
---@field waiting table<integer, azure.ProviderCall>
---@field ended azure.ProviderCall[]
---@field taken integer # of those
---@field cache table

local calls = {}

---@param running azure.Running
---@return azure.ProviderCalls
local function callsOf(running)
  running.providerCalls = running.providerCalls or { waiting = {}, ended = {}, taken = 0, cache = {} }
  return running.providerCalls
end

---@param call azure.ProviderCall
local function blame(call, text)
  local info = debug.getinfo(call.body, "S")
  local file = info.source:match "^@(.*)" or info.short_src
  return ("%s:%d: %s of %s %s"):format(file, info.linedefined, call.request.verb, call.request.type, text)
end

---An error of the client's keeps its kind and its code.
local function failureOf(call, err, verb)
  if type(err) == "table" and type(rawget(err, "message")) == "string" then
    local kind, message = rawget(err, "kind"), rawget(err, "message")
    if not registry.isBuiltIn(call.request.type) then
      message = blame(call, verb .. ": " .. message)
    end
    local code, status, requestId = rawget(err, "code"), rawget(err, "status"), rawget(err, "requestId")
    return { kind = kind, message = message, code = code, status = status, requestId = requestId }
  end
  return { message = blame(call, verb .. ": " .. core.describe(err)) }
end

local function mistake(call, text)
  return { message = blame(call, text) }
end

---Gives a failure, or else the answer.
local function answerOf(call, id, outputs)
  if type(outputs) ~= "table" or rawget(outputs, 1) ~= nil then
    local got = type(outputs) == "table" and "a list" or type(outputs)
    return mistake(call, "must give a table of outputs, not " .. got)
  end

  local answer = {}
  for name, value in next, outputs do
    answer[name] = value
  end
  answer.id = id

  local held, result = pcall(core.holdAnswer, answer)
  if not held then
    local fault = core.describe(result):gsub("^.-:%d+: ", "") -- that line is the host's
    return mistake(call, "gave what cannot be stored: " .. fault)
  end
  return nil, result
end

---Gives a failure, or else the answer, for what a function has returned. A create with a good id and bad outputs
---gives both, so that the id is not lost.
local function judge(call, first, second)
  local request = call.request
  if not first and second ~= nil then
    return failureOf(call, second, "failed")
  elseif request.verb == "delete" then
    return first == false and mistake(call, "gave false, with no error") or nil
  elseif (request.verb == "read" or request.verb == "recoverable") and first == nil then
    return nil
  elseif request.mayList and rawequal(first, request.outputs) and registry.isBuiltIn(request.type) then
    return nil, true
  elseif request.verb ~= "create" then
    return answerOf(
      call,
      (registry.builtIn(request.type) or {}).inDirectory and first.id or request.id,
      first
    )
  elseif type(first) ~= "string" or first == "" or first:find "%c" then
    local got = type(first) == "string" and "other text" or type(first)
    return mistake(call, "must give an id, as one line of text, and then outputs; got " .. got)
  end

  local failure, answer = answerOf(call, first, second == nil and {} or second)
  return failure, answer or select(2, answerOf(call, first, {}))
end

local function finish(state, call, failure, answer)
  call.failure, call.answer = failure, answer
  table.insert(state.ended, call)
  state.waiting[call.number] = nil
end

local function spawn(state, call, ...)
  local task = run.current():spawn(function(ran, first, second)
    if ran then
      finish(state, call, judge(call, first, second))
    else
      finish(state, call, failureOf(call, first, "raised"))
    end
  end, call.body, ...)

  function task.onYield()
    finish(state, call, mistake(call, "yielded; it may only wait for the client's operations"))
  end
  -- Calls may share an operation, so the one that this call waits for is not cancelled with it.
  function task.onTimeout()
    local text = ("timed out after %g s, and may yet take effect"):format(call.request.timeout)
    finish(state, call, { kind = "timeout", message = blame(call, text) })
  end

  task.timeoutAt = call.request.timeout > 0 and core.now() + call.request.timeout or nil
  call.task, state.waiting[call.number] = task, call
  task:resume()
end

---@param running azure.Running
---@param typeName string
---@return userdata?
function calls.find(running, typeName)
  local entry = registry.find(running, typeName)
  return entry and entry.coreType
end

---@param running azure.Running
---@param number integer
---@param request azure.ProviderRequest
function calls.start(running, number, request)
  local state, body = callsOf(running), assert(registry.find(running, request.type))[request.verb]
  local call = { number = number, request = request, body = body }

  ---@type azure.ProviderContext
  local context = {
    client = request.client,
    name = request.name,
    id = request.id,
    cache = state.cache,
    accessGranted = request.accessGranted,
    importing = request.importing,
    mayList = request.mayList,
    applied = request.applied,
    attempted = request.attempted,
  }
  if (registry.builtIn(request.type) or {}).inDirectory then
    context.declared, context.recorded, context.since = request.inputs, request.outputs, request.since
    context.importId, context.recovers = request.importId, request.recovers
    if request.verb == "contents" then
      context.declared, context.released = nil, (request.inputs or {}).released
    end
  elseif request.outputs then
    request.outputs.id = nil -- it is an argument of its own
  end

  if request.verb == "create" then
    spawn(state, call, request.inputs, context)
  elseif request.verb == "update" then
    spawn(state, call, request.id, request.inputs, request.outputs, context)
  else
    spawn(state, call, request.id, request.outputs, context)
  end
end

---@param running azure.Running
---@return integer? number
---@return table? failure
---@return (userdata|true)? answer
function calls.take(running)
  local state = callsOf(running)
  local call = state.ended[state.taken + 1]
  if not call then
    state.ended, state.taken = {}, 0
    return nil
  end

  state.taken = state.taken + 1
  return call.number, call.failure, call.answer
end

---@param running azure.Running
---@param number integer
function calls.cancel(running, number)
  local state = callsOf(running)
  local call = state.waiting[number]
  if call then
    state.waiting[number] = nil
    for _, operation in ipairs(call.task.wait and call.task.wait.operations or {}) do
      operation:cancel()
    end
    call.task:close()
  end
end

return calls
