-- Talking to Microsoft Graph. Reads that tasks of one run ask for together go out together: the same read once,
-- reads by object id in filters, and all of those in batches. A failure is raised, as an azure.Error.
local core = require "azure.core"
local loop = require "azure.loop"
local run = require "azure.loop.run"

local graph = {}

-- Graph's own limits.
local BATCH_SIZE, FILTER_SIZE, EXPANDED_ITEMS = 20, 15, 20
local BATCH_TRIES, QUIET_TURNS = 8, 3

---@param client azure.Client
---@param path string
---@return string
function graph.url(client, path)
  local unknown =
    { kind = "auth", message = "this cloud has no known graphEndpoint; give it to azure.client" }
  return (core.graphOf(client) or error(core.failure(unknown), 0)) .. "/v1.0/" .. path
end

---A text as OData quotes it, escaped for a URL.
---@param text string
---@return string
function graph.literal(text)
  return "'" .. core.content.escape((text:gsub("'", "''"))) .. "'"
end

local function never()
  return false
end

---@param client azure.Client
---@param seconds number
function graph.pause(client, seconds)
  loop.await { clients = { client }, isOver = never, deadline = core.now() + seconds }
end

local function request(client, method, path, body)
  local isRead = path == "$batch"
  return client:request {
    method = method,
    url = graph.url(client, path),
    service = "graph",
    body = body,
    idempotent = isRead or method == "PATCH" or nil,
  }
end

---@param client azure.Client
---@param method string
---@param path string
---@param body? table
---@return any answer
---@return azure.Error? err
function graph.send(client, method, path, body)
  local operation <close> = request(client, method, path, body)
  return operation:wait()
end

local function garbled()
  return core.failure { kind = "transport", message = "Microsoft Graph's answer is not of the form expected" }
end

local function settle(read, body, err)
  read.body, read.err = body, err or type(body) ~= "table" and garbled() or nil
end

local function failureOf(response)
  local told = type(response.body) == "table" and type(response.body.error) == "table" and response.body.error
    or {}
  local message = ("Microsoft Graph answered %s %s: %s"):format(response.status, told.code, told.message)
  return core.failure { kind = "http", status = response.status, code = told.code, message = message }
end

---Each read of a batch is throttled by itself. Gives how long to wait before this one is sent again, if it is to be.
local function takeResponse(read, response, tries)
  local status = response and math.tointeger(response.status)
  if not status then
    return settle(read, nil, garbled())
  end

  settle(read, response.body, status >= 300 and failureOf(response) or nil)
  if (status == 429 or status >= 500) and tries < BATCH_TRIES then
    local headers = type(response.headers) == "table" and response.headers or {}
    return tonumber(headers["Retry-After"] or headers["retry-after"]) or (0.1 * 2 ^ tries)
  end
end

local function sendReads(client, reads, tries)
  if #reads == 1 then
    return settle(reads[1], graph.send(client, "GET", reads[1].path))
  end

  local batches = {}
  for first = 1, #reads, BATCH_SIZE do
    local requests = {}
    for index = first, math.min(first + BATCH_SIZE - 1, #reads) do
      requests[#requests + 1] = { id = tostring(index), method = "GET", url = "/" .. reads[index].path }
    end
    batches[#batches + 1] = request(client, "POST", "$batch", { requests = requests })
  end

  local again, longest = {}, 0
  for number, batch in ipairs(batches) do
    local answer, err = batch:wait()
    local responses = {}
    for _, response in ipairs(type(answer) == "table" and answer.responses or {}) do
      responses[tostring(response.id)] = response
    end
    for index = (number - 1) * BATCH_SIZE + 1, math.min(number * BATCH_SIZE, #reads) do
      local wait = takeResponse(reads[index], responses[tostring(index)], tries)
      reads[index].err = err or reads[index].err
      again[#again + 1], longest = wait and reads[index] or nil, math.max(longest, wait or 0)
    end
  end

  if again[1] then
    graph.pause(client, longest)
    sendReads(client, again, tries + 1)
  end
end

---Calls `body` once the entries have stopped coming, in a task that none of those who wait for it can end. The
---engine starts its reads over several turns.
local function onceGathered(client, entries, body, onEnd)
  local owner = assert(run.current())
  local function later()
    local count, quiet = 0, 0
    while quiet < QUIET_TURNS do
      graph.pause(client, 0)
      count, quiet = #entries, count == #entries and quiet + 1 or 0
    end
    body()
  end
  owner
    :spawn(function(...)
      onEnd(...)
      owner:makeDue()
    end, later)
    :resume()
end

---Adds to what is gathered under `name` in this turn, and waits until `carryOut` has dealt with all of it.
---@return table[] # an entry for each key
local function together(context, name, keys, carryOut)
  local client, cache = context.client, context.cache
  cache[client] = cache[client] or {}
  local open = cache[client]
  local group = open[name] or { entries = {}, byKey = {} }
  local own = {}
  for index, key in ipairs(keys) do
    own[index] = group.byKey[key] or { path = key }
    group.entries[#group.entries + 1], group.byKey[key] =
      not group.byKey[key] and own[index] or nil, own[index]
  end

  if context.isAlone then
    carryOut(group.entries)
    return own
  elseif not open[name] then
    open[name] = group
    onceGathered(client, group.entries, function()
      open[name] = nil
      carryOut(group.entries)
    end, function(ran, raised)
      group.isDone, group.raised = true, not ran and raised or nil
    end)
  end

  loop.await {
    clients = { client },
    isOver = function()
      return group.isDone
    end,
  }
  return group.raised and error(group.raised, 0) or own
end

local function readAll(context, paths)
  return together(context, "reads", paths, function(reads)
    sendReads(context.client, reads, 1)
  end)
end

---An answer is shared between those who asked, so nobody changes it.
---@param context azure.ProviderContext
---@param path string
---@return table? # nil if there is no such thing
function graph.get(context, path)
  local read = readAll(context, { path })[1]
  if read.err and read.err.status ~= 404 then
    error(read.err, 0)
  end
  return not read.err and read.body or nil
end

---The items of all pages.
---@param context azure.ProviderContext
---@param path string
---@return table[]? # nil if there is no such list
function graph.list(context, path)
  local items, seen, base = {}, {}, graph.url(context.client, "")
  while true do
    local page = graph.get(context, path)
    if not page and not next(seen) then
      return nil
    elseif not page or type(page.value) ~= "table" then
      error(garbled(), 0)
    end

    table.move(page.value, 1, #page.value, #items + 1, items)
    local link = page["@odata.nextLink"]
    if type(link) ~= "string" then
      return items
    elseif seen[link] or link:sub(1, #base):lower() ~= base:lower() then
      error(garbled(), 0)
    end
    path, seen[link] = link:sub(#base + 1), true
  end
end

---The objects whose field has one of the values, by that value in lower case. A value whose filter was refused, or
---did not fit in one page, has no entry.
---@param context azure.ProviderContext
---@param collection string
---@param field string
---@param values string[]
---@param query? string
---@return table<string, table[]>
function graph.among(context, collection, field, values, query)
  local paths, found = {}, {}
  for first = 1, #values, FILTER_SIZE do
    local literals = {}
    for index = first, math.min(first + FILTER_SIZE - 1, #values) do
      literals[#literals + 1] = graph.literal(values[index])
    end
    local filter = ("%s?$filter=%s%%20in%%20(%s)"):format(collection, field, table.concat(literals, ","))
    paths[#paths + 1] = filter .. (query and "&" .. query or "")
  end

  for _, read in ipairs(readAll(context, paths)) do
    local isWhole = not read.err and type(read.body["@odata.nextLink"]) ~= "string"
    for _, object in ipairs(isWhole and read.body.value or {}) do
      local value = tostring(object[field]):lower()
      found[value] = found[value] or {}
      table.insert(found[value], object)
    end
  end
  return found
end

local function readByFilter(context, collection, query, entries)
  local ids = {}
  for index, entry in ipairs(entries) do
    ids[index] = entry.path
  end
  local found = graph.among(context, collection, "id", ids, query)
  for _, entry in ipairs(entries) do
    entry.body = (found[entry.path] or {})[1]
  end
end

---A filter may lag further behind than a read by id, so only the latter can say that an object is gone.
---@param context azure.ProviderContext
---@param collection string
---@param id string
---@param query? string
---@return table?
function graph.object(context, collection, id, query)
  local entry = together(context, collection .. (query or ""), { id:lower() }, function(entries)
    if #entries > 1 then
      readByFilter(context, collection, query, entries)
    end
  end)[1]
  local path = collection .. "/" .. core.content.escape(id)
  return entry.body or graph.get(context, query and path .. "?" .. query or path)
end

---Takes what pcall gives, and raises any error but Graph's 400.
---@param ran boolean
---@param result any
---@return any
function graph.unlessRefused(ran, result)
  return not ran and (type(result) ~= "table" or result.status ~= 400) and error(result, 0) or ran and result
end

---The ids of an object's members or owners, sorted. An expansion has only the first few. A group's lists leave out
---service principals unless they are asked for by type.
---@param context azure.ProviderContext
---@param collection string
---@param id string
---@param relation string
---@return string[]
function graph.related(context, collection, id, relation)
  local query = ("$select=id&$expand=%s($select=id)"):format(relation)
  local lists = { (graph.unlessRefused(pcall(graph.object, context, collection, id, query)) or {})[relation] }
  if not lists[1] or #lists[1] >= EXPANDED_ITEMS then
    local path = ("%s/%s/%s%%s?$select=id&$top=999"):format(collection, id, relation)
    lists[1] = graph.list(context, path:format "") or {}
    lists[2] = collection == "groups"
      and graph.unlessRefused(pcall(graph.list, context, path:format "/microsoft.graph.servicePrincipal"))
  end

  local ids, seen = core.array {}, {}
  for _, list in ipairs(lists) do
    for _, item in ipairs(list or {}) do
      ids[#ids + 1], seen[item.id] = not seen[item.id] and item.id or nil, true
    end
  end
  table.sort(ids)
  return ids
end

---A copy of an answer, without its nulls, its annotations, and the part of each password that Graph shows.
---@param value any
---@return any
function graph.plain(value)
  if type(value) ~= "table" then
    return value
  end

  local copy = setmetatable({}, getmetatable(value))
  for key, member in pairs(value) do
    if math.type(key) or member ~= core.null and key ~= "hint" and not key:find "@" then
      copy[key] = graph.plain(member)
    end
  end
  return copy
end

---Calls `body`, and gives its result or nil and an error. A refusal says what permission it would have taken.
---@param permission string
---@param body function
---@return any
---@return any
function graph.explained(permission, body, ...)
  local ran, result = pcall(body, ...)
  if ran then
    return result
  elseif type(result) ~= "table" then
    error(result, 0)
  elseif result.status ~= 403 or result.message:find "not sent: " then
    return nil, result
  end

  local message = "%s. This takes the Microsoft Graph permission %s, with an administrator's consent; "
    .. "no Azure role gives it"
  return nil,
    core.failure {
      kind = result.kind,
      status = result.status,
      code = result.code,
      requestId = result.requestId,
      message = message:format(result.message:gsub("%.$", ""), permission),
    }
end

return graph
