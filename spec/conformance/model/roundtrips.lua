-- Measures the constructors on requests that Azure accepted. A script, so that each catalog gets a process:
--
--   lua5.4 spec/support/roundtrips.lua FILE [SEED]
--
-- It writes a line for each miss, then its counts as one line of JSON.
local azure = require "azure"
local catalog = require "azure.catalog"
local schema = require "azure.import.schema"
local sorted = require "azure.catalog.sorted"
local source = require "azure.import.source"

local function construct(line, request)
  local made, result = pcall(function()
    local Class = azure.type(line.type .. "@" .. line.apiVersion)
    return azure.inspect(Class("sample", request, { resourceId = line.id }))
  end)
  return made and result or nil, not made and tostring(result) or nil
end

-- The first path at which the body is not the request. A masked secret equals anything.
local function difference(request, body, path, defaults)
  if body == "[secret]" or request == body or request == nil and body == defaults[path] then
    return nil
  elseif
    type(request) ~= "table"
    or type(body) ~= "table"
    or source.isList(request) ~= source.isList(body)
  then
    return path
  end
  for _, side in ipairs { request, body } do
    for key in pairs(side) do
      local carriedByUrl = path == "" and (key == "name" or key == "id" or key == "type")
      local found = not carriedByUrl
        and difference(request[key], body[key], (path == "" and "" or path .. ".") .. key, defaults)
      if found then
        return found
      end
    end
  end
end

local WRONG =
  { boolean = "yes", integer = "many", string = 7, enum = 7, array = "all", object = "it", variants = "it" }
local FILLED_IN = { name = true, id = true, type = true, location = true }

-- Adds to `spoils`, by kind, every { holder, key, value, new key, path } that the schema rules out.
local function collect(spoils, shape, value, path, defaults)
  local view = schema.view(shape, value)
  if shape and shape.kind == "array" and source.isList(value) then
    for index, item in ipairs(value) do
      collect(spoils, shape.item, item, ("%s[%d]"):format(path, index), defaults)
    end
  end
  for key, member in sorted(view and value or {}) do
    local property, child = view.properties[key:lower()], schema.child(view, key)
    local prefix = path == "" and "" or path .. "."
    local own = path == "" and key ~= "location" and FILLED_IN[key]
    if child and not own and not (property and property.readOnly) and member ~= azure.null then
      local misspelt = key:sub(1, -2) .. "x" .. key:sub(-1)
      if property and not view.open and key ~= shape.discriminator then
        table.insert(spoils.misspelt, { value, key, member, misspelt, prefix .. misspelt })
      end
      if WRONG[child.kind] then
        table.insert(spoils.wrongType, { value, key, WRONG[child.kind], key, prefix .. key })
      end
      if
        property
        and property.required
        and not (path == "" and FILLED_IN[key])
        and not defaults[prefix .. key]
      then
        table.insert(spoils.missing, { value, key, nil, key, prefix .. property.name })
      end
      if child.kind == "enum" and not child.open then
        table.insert(spoils.enum, { value, key, "NoSuchChoice", key, prefix .. key })
      end
      collect(spoils, child, member, prefix .. key, defaults)
    end
  end
end

local function isCaught(line, spoil)
  local holder, key, value, newKey, path = table.unpack(spoil, 1, 5)
  local original = holder[key]
  holder[key] = nil
  holder[newKey] = value
  local _, message = construct(line, line.request)
  holder[newKey] = nil
  holder[key] = original
  -- A missing `properties` is reported as the members that it needs.
  return message
    and (
      message:find("- " .. path .. ":", 1, true) or path == "properties" and message:find "%- properties%."
    )
end

local counts = { requests = 0, described = 0, faithful = 0, spoils = 0, caught = 0 }

local function trySpoils(line, type)
  local spoils = { misspelt = {}, wrongType = {}, missing = {}, enum = {} }
  collect(spoils, type.body, line.request, "", type.rules.defaults or {})
  for kind, candidates in sorted(spoils) do
    local spoil = candidates[1] and candidates[math.random(#candidates)]
    counts.spoils = counts.spoils + (spoil and 1 or 0)
    if spoil and isCaught(line, spoil) then
      counts.caught = counts.caught + 1
    elseif spoil then
      print("uncaught", kind, line.type, line.apiVersion, spoil[5])
    end
  end
end

math.randomseed(tonumber(arg[2]) or 1)
for text in io.lines(arg[1]) do
  local line = azure.json.decode(text)
  local type = catalog:type(line.type, line.apiVersion)
  local seen, refusal = construct(line, line.request)
  local changed = seen
    and difference(line.request, azure.json.decode(seen.body), "", type.rules.defaults or {})
  counts.requests = counts.requests + 1
  if refusal or changed then
    print(
      refusal and "refused" or "changed",
      line.type,
      line.apiVersion,
      changed or refusal:gsub("\nIf Azure.*", ""):gsub("\n", "")
    )
  else
    counts.faithful = counts.faithful + 1
  end
  if type and type.schemaVersion == type.apiVersion then
    counts.described = counts.described + 1
    local _ = seen and trySpoils(line, type)
  end
end
print(azure.json.encode(counts))
