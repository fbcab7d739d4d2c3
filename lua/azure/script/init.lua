-- Those operations of a script that run Lua between their requests. Each is a run of the loop, with no stack.
local core = require "azure.core"
local loop = require "azure.loop"
local operation = require "azure.loop.operation"
local options = require "azure.program.options"
local run = require "azure.loop.run"

local script = {}

local DEFAULT_TIMEOUT, FIRST_PAUSE, LONGEST_PAUSE = 2 * 60 * 60, 0.5, 30

local function carryOut(body)
  local task = assert(run.task())
  task.isInterruptible = true

  local ran, result, err = pcall(body)
  if task.run.isCancelled and not (ran and result) then
    return nil,
      core.failure { kind = "cancelled", message = "cancelled; Azure may yet carry the request out" }
  elseif not ran and getmetatable(result) ~= getmetatable(run.cancellation()) then
    error(result, 0)
  elseif not ran then
    return nil, result
  elseif not result then
    return nil, type(err) == "table" and err or core.failure { kind = "operation", message = tostring(err) }
  end
  return result
end

---@param client azure.Client
---@param body fun(): any, any # gives a result, or nil and an error; it may also raise an azure.Error
---@return azure.Operation
local function start(client, body)
  local started = run.new(carryOut, body)
  started:use(client)
  function started.holds(thing)
    return thing == client or thing == core.baseClient(client)
  end
  return operation.of(started)
end

local function never()
  return false
end

---client:waitUntil
---@param client azure.Client
---@param target azure.Target
---@param test fun(answer: table): any
---@param given? azure.WaitOptions
---@return azure.Operation
function script.waitUntil(client, target, test, given)
  local what = "client:waitUntil"
  if type(test) ~= "function" then
    core.raise(("%s: expected a function that tests the answer, got %s"):format(what, core.typeName(test)))
  end
  local opts = options.check(given, what, { "timeout", "interval", "apiVersion" })
  local timeout = core.seconds(opts.timeout or DEFAULT_TIMEOUT, "timeout")
  local interval = opts.interval and core.seconds(opts.interval, "interval")

  local began, readOptions = core.now(), opts.apiVersion and { apiVersion = opts.apiVersion }
  local deadline, first = began + timeout, client:get(target, readOptions)
  return start(client, function()
    local last
    repeat
      local reading <close> = last and client:get(target, readOptions) or first
      local answer, err = reading:wait(math.max(deadline - core.now(), FIRST_PAUSE))
      if not answer and reading:done() then
        return nil, err
      elseif answer and test(answer) then
        return answer
      end

      local pause = interval or math.min(FIRST_PAUSE + (core.now() - began) / 2, LONGEST_PAUSE)
      local isLast = core.now() >= deadline
      last = answer or last
      loop.await { clients = { client }, isOver = never, deadline = math.min(core.now() + pause, deadline) }
    until isLast

    local subject = type(last) == "table" and last.id or "the resource"
    local message = ("timed out after %g s; the test does not hold for %s"):format(timeout, subject)
    return nil, core.failure { kind = "timeout", message = message }
  end)
end

---client:getSecret
---@param client azure.Client
---@param vault azure.Target
---@param name string
---@param given? { version?: string }
---@return azure.Operation
function script.getSecret(client, vault, name, given)
  local vaults = require "azure.provider.builtin.protocol.vault"
  local opts = options.check(given, "client:getSecret", { "version" })
  local path =
    vaults.secretPath { name = options.text(name, "client:getSecret: name"), version = opts.version }
  local find = vaults.finder(client, vault)
  return start(client, function()
    return vaults.readSecret(client, find(), path)
  end)
end

---What a script does with a resource of a built-in provider, once that has been read.
---@type table<string, fun(builtIn: azure.BuiltInProvider, id: string, inputs: table, found: table?, context: azure.ProviderContext): any, any>
local VERBS = {}

local function absent(id)
  local message = ("Azure does not show %s"):format(id)
  return nil, core.failure { kind = "http", status = 404, code = "ResourceNotFound", message = message }
end

function VERBS.get(_, id, _, found)
  if not found then
    return absent(id)
  end
  return found
end

function VERBS.create(builtIn, id, inputs, found, context)
  if found then
    return builtIn.update(id, inputs, found, context)
  end
  return builtIn.create(id, inputs, nil, context)
end

function VERBS.delete(builtIn, id, _, found, context)
  if not found then
    return absent(id)
  end
  local done, err = builtIn.delete(id, found, context)
  return (done or not err) and true or nil, err
end

---@return azure.ProviderContext
local function contextOf(client, name, id)
  return {
    client = client,
    name = name,
    id = id,
    cache = {},
    accessGranted = false,
    applied = {},
    isScript = true,
  }
end

---An object of the directory has an `id` of its own, so its metatable keeps what makes it a target.
local function answerOf(builtIn, id, outputs)
  if builtIn.inDirectory then
    return setmetatable(outputs, { builtIn = builtIn, id = id })
  end
  outputs.id = id
  return outputs
end

---@return azure.BuiltInProvider
---@return string name
---@return string id
---@return table known # what tells a read which one is meant, and our part of what is shared
local function identify(client, target, inputs)
  if type(target) == "table" then
    local about = getmetatable(target)
    return about.builtIn, about.id, about.id, { id = target.id }
  end

  local name, typeName = core.identify(target)
  local builtIn = require("azure.provider.registry").builtIn(typeName)
    or core.raise(("%s is a %s, whose id only its stack's state keeps"):format(name, typeName))
  local subscriptionId = builtIn.inDirectory and ""
    or client:subscriptionId()
    or core.raise(
      name .. ": the client has no subscription; give it subscriptionId, or set ARM_SUBSCRIPTION_ID"
    )
  return builtIn, name, builtIn.id(inputs, subscriptionId), inputs
end

---@param builtIn azure.BuiltInProvider
local function updateWith(builtIn, args, given)
  local what = "client:update"
  local amend = builtIn.amend
    or core.raise(("%s: %s takes only create, get and delete"):format(what, builtIn.type))
  local opts = options.check(given, what, { "validate" })
  local validate = require("azure.provider").validationOf(opts, core.running(), what)
  local write = amend(args, what, validate)
  return function(_, id, _, found, context)
    if not found then
      return absent(id)
    end
    return write(id, found, context)
  end
end

---client:get, create, update and delete of a resource that a provider in Lua keeps.
---@param client azure.Client
---@param verb "get"|"create"|"update"|"delete"
---@param target azure.Resource|table # or an answer
---@param inputs table
---@param isReadOnly boolean # a stack's program is running, and this is one of its clients
---@param ... any # the verb's other arguments
---@return azure.Operation
function script.startBuiltIn(client, verb, target, inputs, isReadOnly, ...)
  local builtIn, name, id, known = identify(client, target, inputs)
  local act = VERBS[verb]
  if act then
    options.check((...), builtIn.type, {})
  else
    act = updateWith(builtIn, ...)
  end

  local context = contextOf(isReadOnly and client:restrict { readOnly = true } or client, name, id)
  return start(client, function()
    local _ = target -- a blob's content lives as long as its declaration
    local found, unread = builtIn.read(id, known, context)
    if not found and unread then
      return nil, unread
    end

    local result, err = act(builtIn, id, inputs, found, context)
    if type(result) == "table" then
      return answerOf(builtIn, id, result)
    end
    return result, err or not result and "it is not there after Azure has accepted it" or nil
  end)
end

---client:list and listAll of a provider's class. The iterator reads the whole list before it gives the first item.
---@param client azure.Client
---@param class table
---@param given any
---@param isWhole boolean
---@return azure.Operation|fun(): table?
function script.listBuiltIn(client, class, given, isWhole)
  local what = isWhole and "client:listAll" or "client:list"
  local entry = require("azure.provider.registry").entries[class]
    or core.raise(what .. ": expected a class or a path, got a table")
  local list = (entry.builtIn or {}).list or core.raise(("%s: %s cannot be listed"):format(what, entry.type))
  local read = list(given, what)

  local function readAll()
    local items, err = read(contextOf(client, entry.type))
    local answers = core.array {}
    for index, item in ipairs(items or {}) do
      answers[index] = answerOf(entry.builtIn, item.id, item.outputs)
    end
    return items and answers, err
  end
  if isWhole then
    return start(client, readAll)
  end

  local answers, taken = nil, 0
  return function()
    if not answers then
      local reading <close> = start(client, readAll)
      local all, err = reading:wait()
      answers = all or error(err, 0)
    end
    taken = taken + 1
    return answers[taken]
  end
end

return script
