-- Declares the resources of an expanded template.
local core = require "azure.core"
local names = require "azure.template.module.names"
local options = require "azure.program.options"
local order = require "azure.template.module.order"
local origins = require "azure.program.origins"
local values = require "azure.template.module.values"
local volatile = require "azure.template.module.volatile"

local resources = {}

---The template's own order, less what another of the dependencies waits for anyway.
local function dependenciesOf(call, resource)
  local implied = {}
  for _, index in ipairs(resource.after) do
    for _, earlier in ipairs(call.expansion.resources[index + 1].after) do
      implied[earlier] = true
    end
  end

  local list = { table.unpack(call.options.dependsOn) }
  for _, index in ipairs(resource.after) do
    list[#list + 1] = not implied[index] and call.declared[index + 1] or nil
  end
  return list
end

---While its id is not known, the record of its name stands in.
local function recordOf(call, resource, name)
  if type(resource.id) == "string" or not call.past then
    return origins.recordAt(call.running, resource.id)
  end

  if not call.recordsByName then
    call.recordsByName = {}
    for _, record in ipairs(call.past.records) do
      call.recordsByName[record.name:match "[^/]*$"] = record
    end
  end
  return call.recordsByName[name]
end

---The read may have to wait for the run's writes, so the plan cannot always find out that it will be refused.
local function noteOnVault(resource)
  for _, need in ipairs(values.needsOf(resource.body)) do
    if need.kind == "secret" then
      return "its Key Vault reference is read with your sign-in, which needs the right to read the secret; "
        .. "ARM would ask only for deploy/action"
    end
  end
end

local function declare(call, resource, position)
  local name = names.claim(call, resource.type, resource.name, resource.symbols)
  local place = {
    name = resource.where:sub(1, -3),
    position = position,
    earlier = resource.earlier,
    record = recordOf(call, resource, name),
    times = {},
    ignored = {},
  }
  local opts = options.flatten(call.options)
  if resource.graph then
    opts.dependsOn = dependenciesOf(call, resource)
    local args = values.resolve(call, resource.body.properties or {}, place)
    return name, require("azure.template.module.graph").declare(call, resource, name, args, opts)
  end

  opts.resourceId = values.resolve(call, resource.id, place)
  local body = volatile.resolve(call, resource.body, place, "")
  opts.dependsOn = dependenciesOf(call, resource)
  opts.ignoreChanges = place.ignored[1] and place.ignored

  local declared = core.type(resource.type .. "@" .. resource.version)(name, body, opts)
  if next(place.times) then
    origins.derivedOf(call.running, declared).times = place.times
  end
  local notes = { (order.noteOn(resource)) }
  notes[#notes + 1] = noteOnVault(resource)
  if notes[1] then
    core.setNote(declared, table.concat(notes, "; "))
  end
  return name, declared
end

---@param call azure.ModuleCall
---@return table<string, azure.Resource> # by their names within the module
function resources.declare(call)
  local byName = {}
  for _, position in ipairs(call.order) do
    local resource = call.expansion.resources[position]
    local name, declared = declare(call, resource, position)
    byName[name] = declared
    for _, write in ipairs(resource.writes or { position }) do
      call.declared[write] = declared
    end
  end
  return byName
end

return resources
