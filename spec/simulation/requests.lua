-- What the requests in the emulator's log asked for, in the same terms for ARM and for the data planes.
--
-- A request has `method`, `id`, `body`, `status` and `victims`, the ids that it asks Azure to do away with. Besides
-- HTTP's, its method may be "PURGE" or "RECOVER". A POST has `action`, a PUT that brings back a vault `recovers`,
-- and that of a deployment stack `deploys`, the set of ids in its template.
local model = require "spec.simulation.model"
local scenario = require "spec.support.scenario"

local requests = {}

local function unescape(path)
  return (path:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

-- A data plane knows an account or a vault by its name alone.
local function learnName(named, id)
  local name = id:match "/storageaccounts/([^/]+)" or id:match "/vaults/([^/]+)"
  if name then
    named[name] = id:match "^.-/providers/[^/]+/[^/]+/[^/]+"
  end
end

local function translateDataPlane(request, path, named)
  local vault, deleted, secret, rest = path:match "^/([^/]+)%.vault/(%a-)secrets/([^/]+)(.*)$"
  if vault then
    request.id = named[vault] .. "/secrets/" .. secret
    request.method = deleted == "" and request.method or rest == "/recover" and "RECOVER" or "PURGE"
  else
    local account, container, blob = path:match "^/([^/]+)/([^/]+)/(.+)$"
    request.id = ("%s/blobservices/default/containers/%s/blobs/%s"):format(named[account], container, blob)
  end
end

local function translate(request, named)
  local path = unescape(request.path)
  if not path:find "^/subscriptions/" then
    return translateDataPlane(request, path, named)
  end

  request.id = model.fold(path)
  local purged = request.id:match "/deletedvaults/([^/]+)/purge$"
  local vault, change = request.id:match "^(.*)/accesspolicies/(%a+)$"
  if purged then
    request.method, request.id = "PURGE", named.deleted[purged]
  elseif vault then
    request.method = change == "remove" and "DELETE" or "PUT"
    request.id = vault .. "/accesspolicy/" .. request.body.properties.accessPolicies[1].objectId
  elseif request.method == "DELETE" and request.id:find "/vaults/[^/]+$" then
    -- One that found nothing there has not taken the place of a deleted vault of that name.
    if request.status ~= 204 or not named.deleted[request.id:match "[^/]+$"] then
      learnName(named.deleted, request.id)
    end
  elseif request.method == "POST" then
    request.id, request.action = request.id:match "^(.*)/([^/]*)$"
  elseif request.method == "PUT" and request.status < 300 then
    request.recovers = (request.body.properties or {}).createMode == "recover"
    learnName(named, request.id)
  end
end

-- The requests in the log that can change something. `known` is a list of tables whose keys are ids; of two accounts
-- or vaults with one name, the later is meant.
function requests.changing(emulator, known)
  local changing, named = {}, nil
  for _, request in ipairs(emulator:requests()) do
    if request.method ~= "GET" and request.method ~= "HEAD" and not scenario.isPreflight(request) then
      if not named then
        named = { deleted = {} }
        for _, ids in ipairs(known) do
          for id in pairs(ids) do
            learnName(named, id)
          end
        end
      end
      translate(request, named)
      changing[#changing + 1] = not (request.action or ""):find "^list" and request or nil
    end
  end
  return changing
end

-- The ids of the members in the lists of a PUT.
local function membersOf(request)
  local properties, members = request.body.properties or {}, {}
  for _, subnet in ipairs(properties.subnets or {}) do
    members[request.id .. "/subnets/" .. subnet.name:lower()] = true
  end
  for _, policy in ipairs(not model.holderOf(request.id) and properties.accessPolicies or {}) do
    members[request.id .. "/accesspolicy/" .. policy.objectId] = true
  end
  return members
end

-- The ids in the template of a deployment stack's PUT. Their names are parameters.
local function deployedBy(request)
  local properties, deployed = request.body.properties, {}
  for _, resource in ipairs(properties.template.resources) do
    local name = properties.parameters[resource.name:match "'(.*)'"].value
    deployed[model.fold(("%s/providers/%s/%s"):format(model.groupOf(request.id), resource.type, name))] = true
  end
  return deployed
end

-- Gives the set of ids that a request writes besides its own, and that of those which it deletes with their contents.
local function reachOf(request, live, manages)
  local isPut = request.method == "PUT"
  local doomed = { [request.id] = request.method == "DELETE" or nil }
  if model.isDeployment(request.id) then
    local deployed = isPut and deployedBy(request) or {}
    local action = isPut and request.body.properties.actionOnUnmanage.resources
      or request.query["unmanageAction.Resources"]
    for id in pairs(action == "delete" and manages[request.id] or {}) do
      doomed[id] = not deployed[id] or nil
    end
    return deployed, doomed
  end

  local members = isPut and request.body and membersOf(request) or {}
  for id in pairs(isPut and live or {}) do
    doomed[id] = model.holderOf(id) == request.id and not members[id] or nil
  end
  return members, doomed
end

-- A lock cannot go with what it is on, since Azure refuses that delete, unless a fault has refused it first.
local function victimsOf(doomed, live, isRefused)
  local victims = {}
  for container in pairs(doomed) do
    for id in pairs(live) do
      local hasBarred = isRefused and id ~= container and model.lockedBy(id)
      victims[#victims + 1] = model.within(id, container) and not hasBarred and id or nil
    end
  end
  table.sort(victims)
  return victims
end

-- Follows the requests from the view `before`, so that what was deleted and made again, or made and deleted, is seen
-- too. Gives three sets of ids: those that were sent a write, those that went, and all that may have changed.
function requests.trace(list, before)
  local live, manages = {}, setmetatable({}, { __index = before.manages })
  for id in pairs(before.facts) do
    live[id] = true
  end

  local written, removed, touched = {}, {}, {}
  for _, request in ipairs(list) do
    local reached, doomed = reachOf(request, live, manages)
    local victims, mayHaveTakenEffect = victimsOf(doomed, live, request.status >= 400), request.status < 300
    request.victims, touched[request.id] = request.status ~= 412 and victims or {}, true
    for _, id in ipairs(mayHaveTakenEffect and victims or {}) do
      live[id], removed[id], touched[id], manages[id] = nil, true, true, {}
    end

    if request.method == "PUT" then
      local hasTakenEffect, isDeployment =
        request.status > 0 and mayHaveTakenEffect, model.isDeployment(request.id)
      written[request.id], live[request.id] = true, live[request.id] or hasTakenEffect or nil
      for id in pairs(reached) do
        live[id], touched[id] = live[id] or hasTakenEffect or nil, true
        written[id] = written[id] or isDeployment or nil
      end
      if isDeployment then
        request.deploys, manages[request.id] = reached, hasTakenEffect and reached or manages[request.id]
      end
    end
  end
  return written, removed, touched
end

return requests
