-- Reads a file or a folder of Azure Policy documents into a library, however they were saved.
local core = require "azure.core"
local lfs = require "lfs"

local MAX_FILE_BYTES = 64 << 20
local MAX_FILES = 50000

---Windows PowerShell's `>` writes UTF-16.
---@param text string
---@param layout string # of one unit, for string.unpack
---@return string
local function fromUtf16(text, layout)
  local characters, at = {}, 1
  while at < #text do
    local unit = layout:unpack(text, at)
    at = at + 2
    if unit >= 0xD800 and unit < 0xDC00 and at < #text then
      unit = 0x10000 + ((unit - 0xD800) << 10 | layout:unpack(text, at) & 0x3FF)
      at = at + 2
    end
    characters[#characters + 1] = utf8.char(unit)
  end
  return table.concat(characters)
end

---A file in a Windows code page has such bytes in its descriptions, where Latin-1 is near enough.
---@param text string
---@return string
local function fromLatin1(text)
  return (text:gsub("[\x80-\xFF]", function(byte)
    return utf8.char(byte:byte())
  end))
end

---@param path string
---@param problem any
local function refuse(path, problem)
  core.raise(("azure.policy.load: %s: %s"):format(path, problem))
end

---@param path string
---@return string # UTF-8
local function read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then
    core.raise("azure.policy.load: " .. problem)
  end
  ---@cast file -nil
  local size = lfs.attributes(path, "size") --[[@as integer]]
  if size > MAX_FILE_BYTES then
    refuse(path, ("is larger than %d MB"):format(MAX_FILE_BYTES >> 20))
  end

  file:setvbuf "no"
  local text = file:read(size) or ""
  if text:find "^\xFF\xFE" or text:find "^.\0" then
    text = fromUtf16(text, "<I2")
  elseif text:find "^\xFE\xFF" or text:find "^\0" then
    text = fromUtf16(text, ">I2")
  elseif not core.isUtf8(text) then
    text = fromLatin1(text)
  end
  return text:find "^\u{FEFF}" and text:sub(4) or text
end

---@param folder string
---@param found string[]
---@param seen table<string, boolean> # the folders that have been entered, since links may form a circle
local function collect(folder, found, seen)
  local facts = lfs.attributes(folder) --[[@as table]]
  local identity = facts.dev .. ":" .. facts.ino
  if seen[identity] then
    return
  end
  seen[identity] = true

  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    local mode = not name:find "^%." and lfs.attributes(path, "mode")
    if mode == "directory" then
      collect(path, found, seen)
    elseif mode == "file" and name:lower():find "%.jsonc?$" then
      found[#found + 1] = path
    end
    if #found > MAX_FILES then
      refuse(folder, ("has more than %d files"):format(MAX_FILES))
    end
  end
end

---@param path string
---@return table
local function decode(path)
  local document, err = core.policyDecode(read(path))
  return document or refuse(path, err)
end

---@param path string
---@param ending string
---@return string? # nil unless it ends so
local function without(path, ending)
  return path:sub(-#ending) == ending and path:sub(1, -#ending - 1) or nil
end

---The CLI takes a definition in two files, `x.rules.json` and `x.parameters.json`, beside which a whole `x.json`
---may stand.
---@param path string
---@param listed table<string, boolean>
---@return string|table|nil document # nil if another file stands for it
local function documentAt(path, listed)
  local stem, ofParameters = without(path, ".rules.json"), without(path, ".parameters.json")
  if ofParameters and listed[ofParameters .. ".rules.json"] or stem and listed[stem .. ".json"] then
    return nil
  elseif not stem or not lfs.attributes(stem .. ".parameters.json") then
    return read(path)
  end

  local rule = decode(path)
  return {
    mode = "All",
    policyRule = rule.policyRule or rule,
    parameters = decode(stem .. ".parameters.json"),
  }
end

---For a document that has no name. Microsoft's samples are each called azurepolicy.json, in a folder of their own.
---@param path string
---@return string
local function nameOf(path)
  local folder, file = path:match "^(.*)/(.*)"
  local name = (file or path):match "^[^.]*"
  name = folder and name == "azurepolicy" and (folder:match "^.*/(.*)" or folder) or name
  return core.isUtf8(name) and name or fromLatin1(name)
end

---Raises unless every file can be read, and one at least holds a policy.
---@param library azure.PolicyLibrary
---@param path string
return function(library, path)
  local paths, listed = { path }, {}
  if lfs.attributes(path, "mode") == "directory" then
    paths = {}
    collect(path:gsub("(.)/+$", "%1"), paths, {})
    table.sort(paths)
  end
  for _, file in ipairs(paths) do
    listed[file] = true
  end

  local total = 0
  for _, file in ipairs(paths) do
    local document = documentAt(file, listed)
    if document then
      local count, err = library:add(document, nameOf(file))
      total = total + (count or refuse(file, err))
    end
  end
  if total == 0 then
    refuse(path, "holds no policy definition, set or assignment")
  end
end
