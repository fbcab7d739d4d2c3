-- Writes the program for resources that exist already. docs/import.md tells what to expect of it.
local core = require "azure.core"
local declare = require "azure.import.declaration"
local program = require "azure.import.program"
local provided = require "azure.import.provided"
local readForeign = require "azure.import.foreign"
local survey = require "azure.import.survey"

---@class azure.import.Result
---@field program? string # Lua source, unless it is split
---@field files? table<string, string> # if it is: by relative path, infra.lua and the files that it requires
---@field ids string[] # of the resources in it
---@field failures azure.Error[] # one for each resource or list that could not be read, with its `id`
---@field skipped azure.import.Skipped[] # what was left out on purpose

---@class azure.import.Options
---@field apiVersion? string # at which to read the resource that an id names
---@field apiVersions? string # the option of the stack that the program will run in
---@field split? boolean # a file for each group

---The ids of resources, groups, subscriptions and management groups.
---@class azure.import.Selection
---@field [integer] string
---@field query? string # for Resource Graph; the resources in its column `id` are taken too

---@param options azure.import.Options
---@param surveyed azure.import.Survey
---@param secrets? azure.import.Secrets
---@return azure.import.Result
local function resultOf(client, options, surveyed, secrets)
  ---@type azure.import.Setting
  local setting =
    { subscription = client:subscriptionId() or "", apiVersions = options.apiVersions, secrets = secrets }
  local declarations, ids = {}, {}
  for index, resource in ipairs(surveyed.resources) do
    declarations[index] = (resource.discovered and provided.declare or declare)(resource, setting)
    ids[index] = resource.id
  end

  local failures, skipped = surveyed.failures, surveyed.skipped
  return {
    program = not options.split and program.whole(declarations, failures, skipped) or nil,
    files = options.split and program.split(declarations, failures, skipped) or nil,
    ids = ids,
    failures = failures,
    skipped = skipped,
  }
end

local function fromState(client, path, options)
  local inventory, unreadable = readForeign(path)
  if not inventory then
    return nil, unreadable
  end

  local surveyed, err = survey.inventory(client, inventory, options)
  if not surveyed then
    return nil, err
  end
  return resultOf(client, options, surveyed, inventory.secrets)
end

---@param client azure.Client
---@param what string|azure.import.Selection|{ from: string } # an id, several, or the path of another tool's state
---@param options? azure.import.Options
---@return azure.import.Result? result
---@return azure.Error? err
return function(client, what, options)
  options, what = options or {}, type(what) == "table" and what or { what }
  local selects = what[1] ~= nil or what.query ~= nil
  if type(what.from) == "string" and not selects then
    return fromState(client, what.from, options)
  elseif what.from ~= nil or not selects then
    core.raise "expected an id, a list of ids, { query = text }, or { from = path } with a state of Terraform's or Pulumi's"
  elseif options.apiVersion and (what[2] or what.query) then
    core.raise "an API version is for one resource, and does not go with several ids or a query"
  end

  local surveyed, err = survey.selection(client, what --[[@as azure.import.Selection]], options)
  if not surveyed then
    return nil, err
  end
  return resultOf(client, options, surveyed)
end
