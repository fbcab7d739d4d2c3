-- Blob storage's XML, dates and errors.
local wire = {}

local ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&apos;" }
local ENTITIES = { amp = "&", lt = "<", gt = ">", quot = '"', apos = "'" }
local DAYS = "SunMonTueWedThuFriSat"
local MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"

---An element with text in it, or nothing if there is no text.
---@param name string
---@param text any
---@return string
function wire.text(name, text)
  return text == nil and ""
    or "<" .. name .. ">" .. tostring(text):gsub("[&<>\"']", ESCAPES) .. "</" .. name .. ">"
end

---@param name string
---@param children string[]
---@return string
function wire.element(name, children)
  return ("<%s>%s</%s>"):format(name, table.concat(children), name:match "^%S+")
end

---The text in the first element of that name. The bodies that the service takes are too plain to need more.
---@param xml string
---@param name string
---@return string?
function wire.find(xml, name)
  local inner = xml:match("<" .. name .. ">(.-)</" .. name .. ">")
  return inner and (inner:gsub("&(%a+);", ENTITIES))
end

---@param status integer
---@param xml string
---@param headers? table<string, string>
---@return table reply
---@return string content
function wire.answer(status, xml, headers)
  headers = headers or {}
  headers["Content-Type"] = "application/xml"
  return { status = status, headers = headers }, '<?xml version="1.0" encoding="utf-8"?>' .. xml
end

---End the request with an error.
---@param status integer
---@param code string
---@param message string
---@return any # never; it can end an `or`
function wire.refuse(status, code, message)
  error { status = status, code = code, message = message }
end

---An HTTP date. The host's locale must not choose its words.
---@param seconds number
---@return string
function wire.date(seconds)
  local time = os.date("!*t", math.floor(seconds))
  local day, month =
    DAYS:sub(3 * time.wday - 2, 3 * time.wday), MONTHS:sub(3 * time.month - 2, 3 * time.month)
  return ("%s, %02d %s %d %02d:%02d:%02d GMT"):format(
    day,
    time.day,
    month,
    time.year,
    time.hour,
    time.min,
    time.sec
  )
end

---The request's metadata.
---@param headers table<string, string>
---@return table<string, string>
function wire.metadata(headers)
  local metadata = {}
  for header, text in pairs(headers) do
    local name = header:match "^x%-ms%-meta%-(.*)"
    if name and not name:find "^[%a_][%w_]*$" then
      wire.refuse(400, "InvalidMetadata", "The name of a metadata item must be an identifier.")
    end
    if name then
      metadata[name] = text
    end
  end
  return metadata
end

---@param headers table<string, string>
---@param metadata table<string, string>
---@return table<string, string> headers
function wire.addMetadata(headers, metadata)
  for name, text in pairs(metadata) do
    headers["x-ms-meta-" .. name] = text ~= "" and tostring(text) or nil
  end
  return headers
end

return wire
