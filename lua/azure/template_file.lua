-- Template and parameter files. Azure's tools read a looser JSON than the standard: comments, strings that
-- span lines, and a comma before a closing bracket.
local core = require "azure.core"

local templateFile = {}

local LARGEST = 4 << 20 -- Azure's limit for either file
local ESCAPES = { ["\r\n"] = "\\n", ["\n"] = "\\n", ["\r"] = "\\n", ["\t"] = "\\t" }

---@param text string
---@param from integer # of the opening quote
---@return integer # the position after the closing quote
local function stringEnd(text, from)
  local at = text:find('["\\]', from + 1)
  while at and text:sub(at, at) == "\\" do
    at = text:find('["\\]', at + 2)
  end
  return (at or #text) + 1
end

---The next piece of the text as strict JSON. Line breaks are kept, so that an error names the right line.
---@param text string
---@param at integer
---@return string piece
---@return integer next
local function nextPiece(text, at)
  if text:sub(at, at) == '"' then
    local after = stringEnd(text, at)
    local literal = text:sub(at, after - 1)
    return literal:gsub("\r\n", ESCAPES):gsub("[\r\n\t]", ESCAPES) .. literal:gsub("[^\n]", ""), after
  end
  local comment, after = text:match("^(//[^\r\n]*)()", at)
  if not comment then
    comment, after = text:match("^(/%*.-%*/)()", at)
  end
  if comment then
    return " " .. comment:gsub("[^\n]", ""), after
  end
  return text:match(text:find("^[%]},/]", at) and "^(.)()" or '^([^"/,%]}]+)()', at)
end

---@param text string
---@return string
local function strict(text)
  local pieces, at, comma = {}, 1, nil
  while at <= #text do
    local piece
    piece, at = nextPiece(text, at)
    if comma and (piece == "]" or piece == "}") then
      pieces[comma] = ""
    end
    pieces[#pieces + 1] = piece
    if piece:find "%S" then
      comma = piece == "," and #pieces or nil
    end
  end
  return table.concat(pieces)
end

---@param path string
---@return any? document
---@return string? problem
local function decode(path)
  local file <close>, problem = io.open(path, "rb")
  local text
  if file then
    text, problem = file:read(LARGEST + 1)
  end
  if not text then
    return nil, problem and problem:gsub("^.*: ", "") or "is empty"
  elseif #text > LARGEST then
    return nil, "is larger than Azure's limit of 4 MB"
  elseif not utf8.len(text) or text:find "\0" then
    return nil, "is not UTF-8; save it as UTF-8"
  end
  local ok, result = pcall(core.decode, strict(text))
  if ok then
    return result
  end
  return nil, result:match "not JSON.*" or result
end

---A template as it is, or the values in a parameter file, which is what a request takes.
---@param path string
---@return table
function templateFile.read(path)
  local document, problem = decode(path)
  if problem then
    core.raise(("azure.template: %s: %s"):format(path, problem))
  elseif
    type(document) ~= "table" or (document.resources == nil and type(document.parameters) ~= "table")
  then
    core.raise(("azure.template: %s: is neither an ARM template nor a parameter file"):format(path))
  end
  ---@cast document table
  return document.resources == nil and document.parameters or document
end

return templateFile
