-- From the core's plan of a drift check to the list that stack:drift gives.
local arguments = require "azure.import.arguments"
local catalog = require "azure.catalog"
local core = require "azure.core"
local registry = require "azure.provider.registry"
local schema = require "azure.import.schema"
local source = require "azure.import.source"

local drift = {}

local PLACING = { name = true, scope = true, resourcegroupname = true, type = false }

---The writable answer, cut down to the one argument that holds the path; and that argument's name.
local function argumentAt(writable, path)
  local outer, inner = path:match "^([^.[]+)%.?([^.[]*)"
  local key = outer and schema.key(writable, outer)
  if outer ~= "properties" or inner == "" then
    return key and { [key] = writable[key] } or {}, outer
  end

  local properties = writable.properties or {}
  key = schema.key(properties, inner)
  return { properties = key and { [key] = properties[key] } }, inner
end

local function argumentsOf(step, answer)
  local type = assert(catalog:type(step.type, step.apiVersion))
  return arguments.of(
    { type = type, id = step.id, address = assert(core.parseId(step.id)), answer = answer },
    PLACING
  )
end

local function unlessSecret(text)
  local holdsSecret = text and (source.looksLikePlaceholder(text) or text:find("azure.withheld()", 1, true))
  return not holdsSecret and text or nil
end

local function written(key, value)
  return source.write(value, { column = #key + 12 })
end

---The arguments that hold the path as Azure has it now, and the name of the one that is left out if there are none.
local function argumentsAt(step, path)
  local builtIn = registry.builtIn(step.type)
  if builtIn and builtIn.argumentsOf then
    return argumentAt(builtIn.argumentsOf(step.writable), path)
  end

  local answer, name = argumentAt(step.writable, path)
  local args, always = argumentsOf(step, answer), argumentsOf(step, { properties = answer.properties and {} })
  for key, value in pairs(always) do
    if args[key] ~= nil and written(key, value) == written(key, args[key]) then
      args[key] = nil
    end
  end
  return args, name
end

---Source text for the arguments, or else for leaving out the one that is named.
local function keeping(args, name)
  local fields = {}
  for key, value in require "azure.catalog.sorted"(args) do
    local field = source.isName(key) and key or "[" .. source.quote(key) .. "]"
    fields[#fields + 1] = field .. " = " .. written(key, value)
  end

  return unlessSecret(
    fields[1] and table.concat(fields, ", ") or name and source.isName(name) and name .. " = nil"
  )
end

---What others have put in a built-in provider's resource. Its `child` has the arguments that keep it: the holder's, or
---with a `type` those of a declaration of its own.
local function describeHeld(step, change)
  local child = change.child
  local described = { path = change.path, after = change.after, declared = false }
  if child.type then
    local name = source.quote(step.name .. "-" .. change.path:match "%[(.*)%]")
    described.keep =
      unlessSecret(("azure.%s(%s, %s, { import = true })"):format(child.type, name, source.write(child.args)))
    described.child = { id = change.id, type = child.type }
  else
    described.keep = keeping(child.args)
  end
  return described
end

---A child that the resource's own answer does not list is kept by a declaration of its own.
---@param own azure.OwnOptions
local function describeChild(step, change, own)
  if change.child.args then
    return describeHeld(step, change)
  end

  local address, child = core.id(change.id), change.child
  local declaration = require "azure.import.declaration"({
    id = change.id,
    address = address,
    type = assert(catalog:type(child.type, child.apiVersion)),
    answer = change.after,
  }, { subscription = own.client and own.client:subscriptionId() or "", apiVersions = own.apiVersions })
  return {
    path = change.path,
    before = change.before,
    after = change.after,
    declared = false,
    keep = unlessSecret(require("azure.import.program").call(declaration, step.name .. "-" .. address.name)),
    child = { id = change.id, type = child.type, by = child.by, time = child.time },
  }
end

---@param kept table<string, string|false> # by argument, the text that has been worked out for it
local function describeValue(step, change, isDeclared, kept)
  local argument = change.path:match "^properties%.[^.[]+" or change.path:match "^[^.[]*"
  if kept[argument] == nil then
    kept[argument] = step.writable and keeping(argumentsAt(step, change.path)) or false
  end
  return {
    path = change.path,
    before = change.before,
    after = change.after,
    declared = isDeclared,
    keep = kept[argument] or nil,
  }
end

---@param own azure.OwnOptions
---@param isManaged fun(id: string): boolean?
---@return azure.Drift?
local function describe(step, own, isManaged)
  local changes, kept = core.array(), {}
  for _, change in ipairs(step.changes) do
    changes[#changes + 1] = describeValue(step, change, true, kept)
  end
  for _, change in ipairs(step.undeclared or {}) do
    if not (change.id and isManaged(change.id)) then
      changes[#changes + 1] = change.child and describeChild(step, change, own)
        or describeValue(step, change, false, kept)
    end
  end

  local found = {
    name = step.name,
    type = step.type,
    id = step.id,
    where = step.where,
    gone = step.op == "delete" or nil,
    by = step.by,
    time = step.time,
    changes = changes,
  }
  return (found.gone or changes[1]) and found or nil
end

---A child that another stack of the project manages, such as a spoke's peering in the hub's network, is no drift.
---Their states are read only once a child has been found.
---@param own azure.OwnOptions # of any stack of the project
---@return fun(id: string): boolean?
function drift.managedBySiblings(own)
  local ids
  return function(id)
    ids = ids or require("azure.stack.siblings").managed(own)
    return ids[id:lower()]
  end
end

---@param plan azure.Plan
---@param own azure.OwnOptions # of the plan's stack
---@param isManaged fun(id: string): boolean?
---@return azure.Drift[]
function drift.of(plan, own, isManaged)
  local found = core.array()
  for _, step in ipairs(plan.steps) do
    found[#found + 1] = step.op ~= "same" and describe(step, own, isManaged) or nil
  end
  return found
end

---What project:drift gives, from what the run of its stacks has given.
---@param members azure.Member[]
---@param whole? azure.ProjectPlan
---@param err? azure.Error
function drift.ofSeveral(members, whole, err)
  local byStack, isManaged = core.object {}, nil
  for _, member in ipairs(members) do
    local own = core.ownOptions(member.stack)
    isManaged = isManaged or drift.managedBySiblings(own)
    byStack[own.name] = member.result and drift.of(member.result, own, isManaged)
  end
  if whole then
    return byStack, nil, whole.warnings
  end
  assert(err).result = nil
  return nil, err, byStack
end

return drift
