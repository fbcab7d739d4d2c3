-- The process behind server.lua. Arguments: the file of replies, and the file to log requests in.
local cjson = require "cjson"
local uv = require "luv"

local LIFETIME_MS = 300000 -- in case the spec that started it was killed

local replies = cjson.decode(assert(io.open(arg[1])):read("a"))
local log = assert(io.open(arg[2], "a"))
local listener, open = uv.new_tcp(), 0
assert(listener:bind("127.0.0.1", 0))
local ownUrl = "http://127.0.0.1:" .. listener:getsockname().port

local function matches(reply, request)
  local url, path = request.url:lower(), (reply.path or ""):lower()
  return reply.times > 0
    and (reply.method or request.method) == request.method
    and (reply.exact and url:match("^[^?]*") == path or not reply.exact and url:find(path, 1, true))
end

local function choose(request)
  for _, reply in ipairs(replies) do
    if matches(reply, request) then
      reply.times = reply.times - 1
      return reply
    end
  end
  return { status = 418, body = '{"error":{"code":"Unscripted"}}' }
end

local function render(reply)
  local body = reply.size and (" "):rep(reply.size) or (reply.body or ""):gsub("%$URL", ownUrl)
  local lines = { ("HTTP/1.1 %d Scripted"):format(reply.status or 200) }
  lines[#lines + 1] = reply.type and "Content-Type: " .. reply.type
  lines[#lines + 1] = not reply.size and "Content-Length: " .. #body or nil
  for name, value in pairs(reply.headers or {}) do
    local text = type(value) == "number" and ("%g"):format(value) or value:gsub("%$URL", ownUrl)
    lines[#lines + 1] = name .. ": " .. text
  end
  return table.concat(lines, "\r\n") .. "\r\n\r\n" .. (reply.cut and body:sub(1, #body // 2) or body)
end

local function close(socket)
  if not socket:is_closing() then
    socket:close()
  end
end

local function answer(socket, reply)
  open = open - 1
  if reply.drop or socket:is_closing() then
    return close(socket)
  end
  socket:write(render(reply), function()
    if reply.cut or reply.size then
      close(socket)
    end
  end)
end

local function serve(socket, request)
  open = open + 1
  request.time, request.open = uv.hrtime() / 1e9, open
  log:write(cjson.encode(request), "\n"):flush()
  local reply = choose(request)
  if not reply.delay then
    return answer(socket, reply)
  end
  local timer = uv.new_timer()
  timer:start(math.floor(reply.delay * 1000), 0, function()
    timer:close()
    answer(socket, reply)
  end)
end

-- The first request in `text` and the text after it, or nothing until all of it has come.
local function parse(text)
  local method, url, head, rest = text:match("^(%S+) (%S+) (.-)\r\n\r\n(.*)$")
  local headers = {}
  for name, value in (head or ""):gmatch("\r\n([^:]+): ?([^\r]*)") do
    headers[name:lower()] = value
  end
  local size = tonumber(headers["content-length"]) or 0
  if method and #rest >= size then
    return { method = method, url = url, headers = headers, body = rest:sub(1, size) }, rest:sub(size + 1)
  end
end

assert(listener:listen(1024, function()
  local socket, received = uv.new_tcp(), ""
  listener:accept(socket)
  socket:nodelay(true)
  socket:read_start(function(_, chunk)
    if not chunk then
      return close(socket)
    end
    local request, rest = parse(received .. chunk)
    received = rest or received .. chunk
    if request then
      serve(socket, request)
    end
  end)
end))

uv.new_signal():start("sigpipe", function() end)
uv.new_timer():start(LIFETIME_MS, 0, os.exit)
io.stdout:write(ownUrl, "\n"):flush()
uv.run()
