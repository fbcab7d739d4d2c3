-- Turns the pending values of an expanded template into Outputs.
local core = require "azure.core"
local needs = require "azure.template.module.needs"
local options = require "azure.program.options"

---Where a value is used.
---@class azure.ModulePlace
---@field name string # for messages
---@field position? integer # of the resource in the expansion
---@field earlier? { body: table, earlier?: table } # the write of that resource before this one
---@field time? string # what utcNow() gives there, if not the time of the run
---@field observe? fun(pending: userdata, answers: any[]) # is told the values of the leaves, once those are known

local values = {}

local function isPending(value)
  return getmetatable(value) == "azure.Pending"
end

---Every need that `value` waits for, and those that they wait for.
---@param value any
---@param found? azure.Need[]
---@return azure.Need[]
function values.needsOf(value, found)
  found = found or {}
  for _, part in pairs(isPending(value) and value:leaves() or type(value) == "table" and value or {}) do
    found[#found + 1] = isPending(value) and type(part) == "table" and part or nil
    values.needsOf(part, found)
  end
  return found
end

---The keys of the resources that `value` reads, or whose ids it holds.
---@param value any
---@param keys? table<string, true>
---@return table<string, true>
function values.keysIn(value, keys)
  keys = keys or {}
  if type(value) == "string" and value:find "^/" then
    keys[value:lower()] = true
  elseif type(value) == "table" then
    for name, member in pairs(value) do
      values.keysIn(name, keys)
      values.keysIn(member, keys)
    end
  elseif isPending(value) then
    for _, need in ipairs(values.needsOf(value)) do
      keys[need.key or ""] = true
    end
  end
  return keys
end

---Those keys, and the keys of all that they lie in.
---@param keys table<string, true>
---@return table<string, true>
function values.withContainers(keys)
  local all = {}
  for key in pairs(keys) do
    local container = key ~= "" and key or nil
    while container do
      all[container], container = true, core.idContainer(container)
    end
  end
  return all
end

local NEED_FIELDS = { "kind", "id", "path", "action", "body" }

local function spell(value, pieces)
  if isPending(value) then
    local leaves, spelt = value:leaves(), value:spell()
    spell(spelt ~= core.null and spelt or false, pieces)
    for _, leaf in ipairs(leaves) do
      for _, field in ipairs(type(leaf) == "table" and NEED_FIELDS or {}) do
        spell(leaf[field], pieces)
      end
    end
  elseif type(value) == "table" then
    pieces[#pieces + 1] = "{"
    for _, key in ipairs(options.sortedKeys(value)) do
      pieces[#pieces + 1] = tostring(key)
      spell(value[key], pieces)
    end
    pieces[#pieces + 1] = "}"
  else
    pieces[#pieces + 1] = type(value) == "userdata" and "?" or tostring(value)
  end
  return pieces
end

---A text of all that the value is made of, less its secrets and the program's Outputs.
---@param value any
---@return string
function values.describe(value)
  return table.concat(spell(value, {}), " ")
end

---Records keep these, so what `describe` gives is a stored format.
---@param value any
---@return string
function values.fingerprint(value)
  return core.templateCall("uniqueString", (values.describe(value):gsub("%z", " "))) or ""
end

local function memberOf(container, key)
  for name, member in pairs(container) do
    if
      name == (math.type(key) and key + 1)
      or type(name) == "string" and name:lower() == tostring(key):lower()
    then
      return member
    end
  end
end

---What a read finds in the body of an earlier write. Nil if only Azure could tell.
---@param earlier { body: table }
---@param need azure.Need
---@return any
function values.copied(earlier, need)
  local value = need.kind == "read" and earlier.body or nil
  for _, key in ipairs(need.path) do
    if type(value) ~= "table" then
      return nil
    end
    value = memberOf(value, key)
  end
  return value == nil and need.optional and core.null or value
end

local function finish(call, pending, answers, place)
  local value, problem = pending:finish(answers)
  if value == nil then
    error(("%s: %s: %s"):format(call.what, place.name, problem), 0)
  end
  return value
end

local function resolveNeed(call, need, place)
  local resolved = {}
  for _, key in ipairs(options.sortedKeys(need)) do
    resolved[key] = values.resolve(call, need[key], place)
  end
  resolved.hasSecretId = getmetatable(need.id) == "azure.Output"
  return resolved
end

---A resource that is written again may read itself, to keep what the write before had.
local function answerNeed(call, need, place)
  if call.inGraph[need.key or ""] then
    return require("azure.template.module.graph").read(call, need, place)
  end
  if not place.earlier or need.key ~= call.expansion.resources[place.position].key then
    return needs.answer(call, resolveNeed(call, need, place), place)
  end

  local copied = values.copied(place.earlier, need)
  if copied == nil then
    local message = "%s: cannot be expanded: %s: it is written twice, and its last body needs its own %s, which "
      .. "only the first write would make. %s"
    core.raise(
      message:format(call.what, place.name, need.action or table.concat(need.path, "."), needs.ADVICE)
    )
  end
  local before =
    { name = place.name, position = place.position, earlier = place.earlier.earlier, time = place.time }
  return values.resolve(call, copied, before)
end

local function resolvePending(call, pending, place)
  local leaves, isBare = pending:leaves()
  local inputs, plain = {}, core.array {}
  for index, leaf in ipairs(leaves) do
    if type(leaf) == "table" then
      leaf = answerNeed(call, leaf, place)
    end
    inputs[tostring(index)], plain[index] = leaf, type(leaf) == "string" and leaf or nil
  end

  if isBare then
    return inputs["1"]
  elseif #leaves > 0 and #options.sortedKeys(plain) == #leaves then
    return finish(call, pending, plain, place)
  end

  -- By name, since an Output that has no value leaves no member.
  local output = core.all(inputs):apply(function(known)
    local answers, isWhole = core.array {}, true
    for index = 1, #leaves do
      local answer = known[tostring(index)]
      answers[index], isWhole = answer == nil and core.null or answer, isWhole and answer ~= nil
    end

    if place.observe then
      place.observe(pending, answers)
    end

    -- Like any Output, one of the module's has no value if Azure gave none for what it is made of.
    if not isWhole and not place.position then
      return (pending:finish(answers))
    end
    return finish(call, pending, answers, place)
  end)
  return pending:describe(output)
end

---@param value any
---@param expansion azure.Expansion
---@return boolean # whether a key at any depth was made of a secret
function values.hasSecretKey(value, expansion)
  for key, member in pairs(expansion.secretKeys and type(value) == "table" and value or {}) do
    if expansion.secretKeys[tostring(key):lower()] or values.hasSecretKey(member, expansion) then
      return true
    end
  end
  return false
end

---A copy of `value` with an Output for each pending part.
---@param call azure.ModuleCall
---@param value any
---@param place azure.ModulePlace
---@return any
function values.resolve(call, value, place)
  if type(value) == "table" then
    local copy = setmetatable({}, getmetatable(value))
    for _, key in ipairs(options.sortedKeys(value)) do
      copy[key] = values.resolve(call, value[key], place)
    end
    return copy
  end
  if isPending(value) then
    return resolvePending(call, value, place)
  end
  return value
end

return values
