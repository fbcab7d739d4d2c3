-- A scripted HTTP server on loopback, for answers that the emulator would never give.
--
--   local arm <close> = server.start { { status = 429, headers = { ["Retry-After"] = 1 } }, { body = {} } }
--
-- A request gets the first reply that matches it and is not used up, or else a 418.
--   method, path   what it matches; `path` is any part of the URL, or with `exact` all of it before the query
--   times          how often it is given (1); math.huge for always
--   status, headers, body   200 by default. A table is sent as JSON. "$URL" stands for the server's own.
--   size           a body of that many blanks, with no length announced
--   delay          seconds before it is sent
--   drop, cut      close the connection instead of answering, or halfway through the body
local azure = require "azure"
local shell = require "spec.support.shell"

local server = {
  SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000",
  TOKEN = "a-token-for-the-specs",
}
server.GROUP = server.SUBSCRIPTION .. "/resourceGroups/rg"
server.ID = server.GROUP .. "/providers/Microsoft.Network/networkSecurityGroups/web"

local Server = {}
Server.__index = Server

local function portable(reply)
  local copy = {}
  for name, value in pairs(reply) do
    copy[name] = value
  end
  copy.times = math.min(reply.times or 1, 1 << 30)
  if type(reply.body) == "table" then
    copy.body, copy.type = azure.json.encode(reply.body), "application/json"
  end
  return copy
end

function server.start(replies)
  local script, log = os.tmpname(), os.tmpname()
  local copies = azure.array {}
  for index, reply in ipairs(replies) do
    copies[index] = portable(reply)
  end
  shell.write(script, azure.json.encode(copies))
  local process = shell.start { "lua5.4", "spec/support/server_main.lua", script, log }
  local url = assert(process:readLine(), process:stderr())
  os.remove(script)
  return setmetatable({ url = url, log = log, process = process }, Server)
end

-- Every request so far: { method, url, path, query, headers, body, time, open }. `query` is decoded, header
-- names are in lower case, and `open` counts the requests that were unanswered when it came, itself included.
function Server:requests()
  local requests = {}
  for line in io.lines(self.log) do
    local request = azure.json.decode(line)
    request.path = request.url:match("^[^?]*")
    request.query = server.decodeForm(request.url:match("%?(.*)") or "")
    requests[#requests + 1] = request
  end
  return requests
end

-- The same in short: "PUT web", the method and the last segment of the path.
function Server:trace()
  local trace = {}
  for index, request in ipairs(self:requests()) do
    trace[index] = request.method .. " " .. request.path:match("[^/]*$")
  end
  return trace
end

-- A client of this server that hardly waits. An option given as false is left unset.
function Server:client(options)
  local settings = {
    endpoint = self.url,
    authority = self.url,
    subscriptionId = server.SUBSCRIPTION:match("[^/]*$"),
    token = server.TOKEN,
    pollInterval = 0.001,
    retry = { delay = 0.001, maxDelay = 0.005 },
  }
  for name, value in pairs(options or {}) do
    settings[name] = value or nil
  end
  return assert(azure.client(settings))
end

function Server:__close()
  self.process:__close()
  os.remove(self.log)
end

function server.decodeForm(text)
  local function unescape(escaped)
    return (escaped:gsub("%%(%x%x)", function(hex)
      return string.char(tonumber(hex, 16))
    end))
  end
  local fields = {}
  for name, value in text:gmatch("([^&=]+)=([^&]*)") do
    fields[unescape(name)] = unescape(value)
  end
  return fields
end

-- A reply in ARM's error envelope; `more` adds to the reply.
function server.refusal(status, code, more)
  local reply = more or {}
  reply.status, reply.body = status, { error = { code = code, message = "Refused with " .. code .. "." } }
  return reply
end

-- A resource's body in that provisioning state.
function server.resource(state)
  return { id = server.ID, name = "web", properties = { provisioningState = state } }
end

return server
