-- The rule that names a type for which Pulumi has no class: `Microsoft.Network/dnsZones/recordSets` is
-- `network.DnsZoneRecordSet`, with the path arguments `dnsZoneName` and `recordSetName`.
local naming = {}

local ENDINGS = {
  { "([sS]eries)$", "%1" },
  { "ies$", "y" },
  { "([cC]ache)s$", "%1" },
  { "([aA]lias)e?s?$", "%1" },
  { "([sS]tatus)e?s?$", "%1" },
  { "(ss)es$", "%1" },
  { "([cs]h)es$", "%1" },
  { "(x)es$", "%1" },
  { "([siu]s)$", "%1" },
  { "([dD]ns)$", "%1" },
  { "s$", "" },
}

---@param word string
---@return string
function naming.singular(word)
  if word:find "[aA]pis$" or word:find "[sS]kus$" then
    return word:sub(1, -2)
  end
  for _, ending in ipairs(ENDINGS) do
    local singular, found = word:gsub(ending[1], ending[2])
    if found > 0 then
      return singular
    end
  end
  return word
end

---The parts of a type's name after its namespace.
---@param typeName string
---@return string[]
function naming.segments(typeName)
  local segments = {}
  for segment in typeName:gmatch "/([^/]+)" do
    segments[#segments + 1] = segment
  end
  return segments
end

local function capitalized(segment)
  return (("-" .. segment):gsub("[^%w]+(%w?)", string.upper):gsub("[^%w]", ""))
end

---@param name string # a namespace or a type
---@return string
function naming.module(name)
  return (name:match("^[^/]*"):lower():gsub("^microsoft%.", ""):gsub("[^%w]", ""))
end

---@param typeName string
---@return string class
---@return string spare # for when `class` is taken: the segments as they are
function naming.class(typeName)
  local class, spare = "", ""
  for _, segment in ipairs(naming.segments(typeName)) do
    class, spare = class .. capitalized(naming.singular(segment)), spare .. capitalized(segment)
  end
  return class, spare
end

---@param segment string
---@return string
function naming.argument(segment)
  local word = capitalized(naming.singular(segment)):gsub("^%u", string.lower)
  return word .. "Name"
end

return naming
