-- Gives a tag to every resource of the subscription that lacks it, and names those that refuse.
--
--   lua5.4 sweep_tags.lua owner unknown
local azure = require "azure"

local name, value = ...
assert(value, "usage: sweep_tags.lua TAG VALUE")
local client <close> = assert(azure.client())

local changes = {}
for resource in client:list("/subscriptions/" .. client:subscriptionId() .. "/resources") do
  local hasTag = false
  for key in pairs(resource.tags ~= azure.null and resource.tags or {}) do
    hasTag = hasTag or key:lower() == name:lower()
  end
  changes[resource.id] = not hasTag and client:tag(resource, { [name] = value }) or nil
end

local _, err = azure.waitAll(changes)
for _, failure in ipairs(err and err.failures or {}) do
  io.stderr:write(failure.index, ": ", failure.code or failure.message, "\n")
end
os.exit(not err, true)
