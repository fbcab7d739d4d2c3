-- What a template has stopped deploying and still uses, as when a parameter turns from "new" to "existing". ARM
-- leaves it alone. A stack deletes what it does not declare, so the module reads it instead, which forgets it.
local core = require "azure.core"
local names = require "azure.template.module.names"
local needs = require "azure.template.module.needs"
local rules = require "azure.catalog.rules"
local values = require "azure.template.module.values"

local kept = {}

local function mentions(text, key)
  local _, finish = text:find(key, 1, true)
  while finish and text:find("^[%w_.()-]", finish + 1) do
    _, finish = text:find(key, finish + 1, true)
  end
  return finish ~= nil
end

---A name that is unique across Azure finds its resource with no id, as in a host name or a connection string.
local function mentionsName(text, record)
  if not (rules[record.type] or {}).globalName then
    return false
  end
  local name = core.id(record.id).name:lower():gsub("%p", "%%%0")
  return text:find("[^%w/_.-]" .. name .. "[^%w_-]") or text:find("//" .. name .. "[^%w_-]")
end

local function droppedRecords(call)
  local written, dropped = {}, {}
  for _, resource in ipairs(call.expansion.resources) do
    written[resource.key] = true
  end
  for _, record in ipairs(call.past and call.past.records or {}) do
    dropped[#dropped + 1] = not written[record.id:lower()] and record or nil
  end
  return dropped
end

local function textOf(expansion)
  local used = { expansion.outputs, expansion.existing }
  for _, resource in ipairs(expansion.resources) do
    table.insert(used, { resource.id, resource.body })
  end
  return values.describe(used):lower()
end

---Reads each of those, and all of the module's that lies in one.
---@param call azure.ModuleCall
function kept.declare(call)
  local dropped, used = droppedRecords(call), {}
  local text = dropped[1] and textOf(call.expansion)
  for _, record in ipairs(dropped) do
    used[record.id:lower()] = mentions(text, record.id:lower()) or mentionsName(text, record)
  end

  for _, record in ipairs(dropped) do
    local stays = used[record.id:lower()]
    for container in pairs(values.withContainers { [record.id:lower()] = true }) do
      -- A group holds whatever the template deploys, so its staying says nothing of its contents.
      stays = stays or used[container] and needs.isResource(container)
    end
    if stays then
      local name = names.claim(call, "existing", core.id(record.id).name)
      core.type(record.type .. "@" .. record.apiVersion).get(name, record.id)
    end
  end
end

return kept
