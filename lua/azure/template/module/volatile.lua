-- The values of a body that would differ in every run: those made of utcNow(), or of a GUID that is lost. Such a
-- value stays as it was written until anything else that it is made of changes, and is then made afresh.
--
-- The record keeps the time that each was made with, so the old value can be made again and compared. Where that
-- cannot be done, it keeps a fingerprint of the expression, and digests of what else goes into it. The
-- path is ignored for as long as those hold.
local core = require "azure.core"
local options = require "azure.program.options"
local origins = require "azure.program.origins"
local values = require "azure.template.module.values"

---@class azure.BodyPlace: azure.ModulePlace
---@field record? azure.RecordSummary # the resource's
---@field times table<string, { time?: string, expression: string, inputs?: string }> # for its record, by path
---@field ignored string[] # paths

local volatile = {}

---No two of these agree in any field, nor in any digit of the year.
local OTHER_TIMES =
  { "1987-01-02T03:04:05Z", "2876-12-23T14:35:46Z", "3765-06-17T21:58:29Z", "4654-09-30T09:27:13Z" }

---@return "now"|"action"|"lost"|nil # what is hardest to make again; an action may refuse a time that has passed
local function sourceOf(call, pending)
  local source
  for _, need in ipairs(values.needsOf(pending)) do
    if need.kind == "guid" and call.guids[need.name].entry.lost then
      return "lost"
    elseif need.kind == "now" then
      source = source or "now"
    end
    for _, inner in ipairs(need.kind == "action" and values.needsOf(need) or {}) do
      source = inner.kind == "now" and "action" or source
    end
  end
  return source
end

local function textAt(pending, time)
  local answers = core.array {}
  for index, leaf in ipairs((pending:leaves())) do
    if type(leaf) ~= "table" or leaf.kind ~= "now" then
      return nil
    end
    answers[index] = time
  end
  local text = pending:finish(answers)
  return type(text) == "string" and text or nil
end

local function sharedStart(a, b)
  local size = 0
  while size < #a and a:byte(size + 1) == b:byte(size + 1) do
    size = size + 1
  end
  return a:sub(1, size)
end

local function holdsText(value, test)
  for _, member in pairs(type(value) == "table" and value or {}) do
    if holdsText(member, test) then
      return true
    end
  end
  return type(value) == "string" and (value == "[secret]" or test(value))
end

---Whether the record, which does not say what its values were made with, has none that the clock could turn into
---this one: the start and the end that are the same at all times must be there.
local function isEdited(record, pending)
  local start, ending
  for _, time in ipairs(OTHER_TIMES) do
    local text = textAt(pending, time)
    if not text then
      return false
    end
    start, ending = sharedStart(start or text, text), sharedStart(ending or text:reverse(), text:reverse())
  end

  return not holdsText(core.recordedBody(record.id), function(text)
    return sharedStart(start, text) == start and sharedStart(ending, text:reverse()) == ending
  end)
end

local function anyIsEdited(record, value)
  for _, member in pairs(type(value) == "table" and value or {}) do
    if anyIsEdited(record, member) then
      return true
    end
  end
  return getmetatable(value) == "azure.Pending" and isEdited(record, value)
end

---The old value while it is the one that was applied, else the new. What the plan has decided holds for its apply.
local function heldOrFresh(call, pending, place, entry)
  local old = values.resolve(
    call,
    pending,
    { name = place.name, position = place.position, earlier = place.earlier, time = entry.time }
  )
  local fresh = values.resolve(call, pending, place)
  local running, now, holds = call.running, call.now, nil
  local declared, position = call.declared, place.position

  return core.wasApplied(old):apply(function(applied)
    if holds == nil and not applied then
      entry.time = now
      core.setDerived(declared[position], origins.derivedOf(running, declared[position]))
    end
    holds = holds or holds == nil and applied
    return holds and old or fresh
  end)
end

---What can be compared from run to run: an Output of the program's, or a read of a resource.
local function isSteady(leaf)
  return type(leaf) ~= "table" or leaf.kind == "read"
end

---The secrets among the pieces of an expression, in a fixed order.
local function secretsIn(pieces, secrets)
  secrets[#secrets + 1] = getmetatable(pieces) == "azure.Output" and pieces or nil
  for _, key in ipairs(type(pieces) == "table" and options.sortedKeys(pieces) or {}) do
    secretsIn(pieces[key], secrets)
  end
  return secrets
end

local function hasInputs(pending)
  for _, leaf in ipairs((pending:leaves())) do
    if isSteady(leaf) then
      return true
    end
  end
  return secretsIn(pending:spell(), {})[1] ~= nil
end

---The value, whose path is ignored while its secrets and steady leaves are those that it was made with.
---@param former? string|false # their digests; false if it is made afresh whatever they are, and nil if they are unknown
local function whileInputsHold(call, pending, place, path, former)
  local entry, running, declared, position = place.times[path], call.running, call.declared, place.position

  local function observe(observed, answers)
    if observed ~= pending or entry.inputs then -- what the plan has decided holds for its apply
      return
    end
    local digests = {}
    for _, secret in ipairs(secretsIn(pending:spell(), {})) do
      digests[#digests + 1] = core.stateDigest(secret)
    end
    for index, leaf in ipairs((pending:leaves())) do
      digests[#digests + 1] = isSteady(leaf) and core.stateDigest(answers[index]) or nil
    end

    entry.inputs = table.concat(digests, " ")
    core.setDerived(declared[position], origins.derivedOf(running, declared[position]))
    if former == nil or former == entry.inputs then
      core.ignoreChanges(declared[position], { path })
    end
  end
  return values.resolve(
    call,
    pending,
    { name = place.name, position = position, earlier = place.earlier, observe = observe }
  )
end

local function isUntold(call, place)
  local record = place.record
  if not record then
    return call.options.import
  end
  return not record.derived and not anyIsEdited(record, call.expansion.resources[place.position].body)
end

---A resource that is only now being made cannot have the value that others have.
local function resolveLost(call, place, path)
  if not place.record then
    local message = "%s: %s: it needs a secure newGuid() that was made at random, before the stack had a key, and "
      .. "that is stored nowhere. Give that parameter a value"
    core.raise(message:format(call.what, place.name))
  end

  -- A service keeps a password that an update leaves out, and would not show it to be sent again.
  if not path:find("[", 1, true) and path:lower():find "password$" then
    return core.withheld()
  end
end

---What the record has of the value: by its expression, since an item may have moved in its list, else by its path.
local function recorded(place, path, expression)
  local derived = place.record and place.record.derived
  local times = derived and derived.times or {}
  if times[path] and times[path].expression == expression then
    return times[path]
  end

  for _, other in ipairs(options.sortedKeys(times)) do
    if times[other].expression == expression then
      return times[other]
    end
  end
  return times[path] or {}
end

local function resolveAt(call, pending, place, path)
  local source = sourceOf(call, pending)
  if not source then
    return values.resolve(call, pending, place)
  end

  local entry = { expression = values.fingerprint(pending) }
  local before = recorded(place, path, entry.expression)
  place.times[path] = entry
  if before.time and source == "now" then
    entry.time = before.time
    return heldOrFresh(call, pending, place, entry)
  end

  local isIgnored = before.expression == entry.expression or isUntold(call, place)
  entry.time = source == "now" and not isIgnored and call.now or nil
  if source == "lost" then
    local withheld = resolveLost(call, place, path)
    if withheld and isIgnored then
      return withheld
    end
  end
  if source ~= "lost" and not entry.time and not select(2, pending:leaves()) and hasInputs(pending) then
    return whileInputsHold(call, pending, place, path, isIgnored and before.inputs)
  end
  place.ignored[#place.ignored + 1] = isIgnored and path or nil
  return values.resolve(call, pending, place)
end

local function pathTo(path, key)
  if type(key) == "number" then
    return ("%s[%d]"):format(path, key)
  elseif key:find "^[%a_][%w_]*$" then
    return path == "" and key or path .. "." .. key
  end
  return ("%s[%s]"):format(path, core.encode(key))
end

---values.resolve for a resource's body.
---@param call azure.ModuleCall
---@param value any
---@param place azure.BodyPlace
---@param path string # "" for the whole
---@return any
function volatile.resolve(call, value, place, path)
  if getmetatable(value) == "azure.Pending" then
    return resolveAt(call, value, place, path)
  elseif type(value) ~= "table" then
    return value
  end

  local copy = setmetatable({}, getmetatable(value))
  for _, key in ipairs(options.sortedKeys(value)) do
    copy[key] = volatile.resolve(call, value[key], place, pathTo(path, key))
  end
  return copy
end

return volatile
