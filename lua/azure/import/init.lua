-- Writes the program for resources that exist already. docs/import.md tells what to expect of it.
local declare = require "azure.import.declaration"
local survey = require "azure.import.survey"
local write = require "azure.import.program"

---@class azure.import.Result
---@field program string # Lua source
---@field ids string[] # of the resources in it
---@field failures azure.Error[] # one for each resource or list that could not be read, with its `id`

---@param client azure.Client
---@param id string # of a resource or a group
---@param options? { apiVersion?: string }
---@return azure.import.Result? result
---@return azure.Error? err
return function(client, id, options)
  local resources, failures = survey(client, id, options and options.apiVersion)
  if not resources then
    return nil, failures
  end
  local declarations, ids = {}, {}
  for index, resource in ipairs(resources) do
    declarations[index], ids[index] = declare(resource, client:subscriptionId() or ""), resource.id
  end
  return { program = write(declarations, failures), ids = ids, failures = failures }
end
