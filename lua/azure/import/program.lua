-- Puts declarations in an order in which each can refer to those before it, and writes them as one program,
-- or as a file for each group.
local core = require "azure.core"
local source = require "azure.import.source"
local text = require "azure.render.text"

local MAX_LOCALS = 180 -- Lua allows 200 in a function

local HANDLE = "handle "

local HEAD = "-- Resources that exist already. `azlua up` takes them over without writing to them."
local REQUIRE = 'local azure = require "azure"'
local WITHHELD_NOTE = "-- azure.withheld() stands for a secret that is not written here. If a plan that changes this resource warns\n"
  .. "-- that Azure does not show it, put the real value in its place, as azure.secret(...).\n"
local VALIDATE_NOTE =
  '-- What Azure shows of this resource does not fit its published type, hence validate = "warn".\n'

---The declaration whose resource has this id or holds it, the rest of the id, and the output that the start is.
---`byId` also has the handles of resources that others do not refer to by an id of ARM's.
local function ownerOf(byId, value)
  local handle = byId[HANDLE .. value:lower()]
  if handle then
    return handle.declaration, "", handle.output
  end

  local address = core.parseId(value)
  while address and not byId[tostring(address):lower()] do
    address = address.parent or address.scope
  end
  local id = address and tostring(address):lower()
  -- Anything may lie in a group, so a reference through one would tell nothing.
  local owner = id and byId[id]
  if owner and (#id == #value or owner.resource.type.name ~= "Microsoft.Resources/resourceGroups") then
    return owner, value:sub(#id + 1), "id"
  end
end

local function collectOwners(byId, value, owners)
  owners[#owners + 1] = type(value) == "string" and ownerOf(byId, value) or nil
  for _, member in pairs(type(value) == "table" and value or {}) do
    collectOwners(byId, member, owners)
  end
  return owners
end

local function byResourceId(a, b)
  return a.resource.id < b.resource.id
end

---Whether a handle of the other says where this one is. It then comes after that, even if that mentions it.
local function isPlacedBy(declaration, other, byId)
  for _, key in ipairs(declaration.placing) do
    if (byId[HANDLE .. tostring(declaration.args[key]):lower()] or {}).declaration == other then
      return true
    end
  end
  return false
end

---The declarations that this one mentions.
local function needsOf(declaration, byId)
  local needs = {}
  for _, need in ipairs(collectOwners(byId, declaration.args, {})) do
    needs[#needs + 1] = not isPlacedBy(need, declaration, byId) and need or nil
  end
  for _, id in pairs(declaration.namesOf) do
    needs[#needs + 1] = byId[id:lower()]
  end
  table.sort(needs, byResourceId)
  return needs
end

---Each item after all that it needs. Within a cycle, one mention stays a literal id.
---@generic T
---@param items T[]
---@param needs fun(item: T): T[] # those that are not among `items` do not count
---@return T[]
local function ordered(items, needs)
  local order, pending = {}, {}
  for _, item in ipairs(items) do
    pending[item] = true
  end
  local function visit(item)
    if pending[item] then
      pending[item] = nil
      for _, need in ipairs(needs(item)) do
        visit(need)
      end
      order[#order + 1] = item
    end
  end
  for _, item in ipairs(items) do
    visit(item)
  end
  return order
end

local function unique(taken, word, separator)
  local candidate, count = word, 1
  while taken[candidate] do
    count = count + 1
    candidate = word .. separator .. count
  end
  taken[candidate] = true
  return candidate
end

local function nameOf(resource)
  return resource.discovered and resource.discovered.name or resource.address.name
end

local FOLDERS = {
  ["microsoft.resources/resourcegroups"] = "groups",
  ["microsoft.resources/subscriptions"] = "subscriptions",
  ["microsoft.management/managementgroups"] = "management-groups",
}

---The group, subscription or management group that the id is, or lies in; nil for the tenant.
---@param address? azure.Id
---@return azure.Id?
local function homeOf(address)
  while address and not FOLDERS[address.type:lower()] do
    address = address.parent or address.scope
  end
  return address
end

---Another tool's name stays, and may recur in other types, as Terraform's `main` and `this` do. Where there are
---several groups, a name starts with its group's, so that it does not depend on what the others hold.
---@param writer azure.import.Writer
---@param resource azure.import.Resource
local function logicalNameFor(writer, resource)
  local taken, among = writer.logicalNames, resource.entry and resource.type.name or "all"
  taken[among] = taken[among] or {}

  local home = writer.hasSeveralHomes and homeOf(resource.address)
  local isInside = home and #tostring(home) < #resource.id and FOLDERS[home.type:lower()] ~= "subscriptions"
  local name = (home and isInside and home.name .. "/" or "") .. nameOf(resource)
  return unique(taken[among], resource.entry and resource.entry.name or name, "-")
end

local function variableFor(resource)
  local word = nameOf(resource):gsub("[^A-Za-z0-9]+([A-Za-z0-9]?)", string.upper):gsub("^%u", string.lower)
  local usable = source.isName(word) and #word <= 30
  return usable and word or "resource"
end

---@class azure.import.File
---@field declarations azure.import.Declaration[]
---@field home? azure.Id
---@field module? string # its name for `require`
---@field holder? string # what precedes its variables: nothing, or a table's name if there are too many for locals
---@field calls? string[]
---@field notes? string[]

---@class azure.import.Writer
---@field byId table<string, azure.import.Declaration|{ declaration: azure.import.Declaration, output: string }>
---@field needs table<azure.import.Declaration, azure.import.Declaration[]>
---@field hasSeveralHomes boolean
---@field logicalNames table<string, table<string, boolean>>
---@field file? azure.import.File # the one that is being written
---@field variables table<azure.import.Declaration, { name: string, file: azure.import.File }> # of those written so far
---@field used table<azure.import.Declaration, boolean>
---@field exported table<azure.import.Declaration, boolean> # those that another file uses

---@param writer azure.import.Writer
---@return string? # source text for the resource, if it has been written
local function variableOf(writer, declaration)
  local variable = writer.variables[declaration]
  if not variable then
    return nil
  end

  writer.used[declaration] = true
  if variable.file == writer.file then
    return variable.file.holder .. variable.name
  end
  writer.exported[declaration] = true
  return ("require(%s).%s"):format(source.quote(variable.file.module), variable.name)
end

local function writeCall(writer, declaration, logicalName)
  local args = declaration.args
  for key, id in pairs(declaration.namesOf) do
    local variable = variableOf(writer, writer.byId[id:lower()] or {})
    args[key] = variable and source.code(variable .. ".name") or args[key]
  end
  local function refer(value)
    local owner, rest, output = ownerOf(writer.byId, value)
    local variable = owner and variableOf(writer, owner)
    return variable and variable .. "." .. output .. (rest ~= "" and " .. " .. source.quote(rest) or "")
  end
  local written =
    source.write(args, { refer = refer, first = declaration.placing, column = math.maxinteger // 2 })
  local note = (written:find("azure.withheld()", 1, true) and WITHHELD_NOTE or "")
    .. (declaration.opts.validate and VALIDATE_NOTE or "")
  for _, line in ipairs(declaration.notes or {}) do
    note = note .. "-- " .. line .. "\n"
  end
  local opts = source.write(declaration.opts, { column = 3 })
  return ("%s(%s, %s, %s)"):format(declaration.constructor, source.quote(logicalName), written, opts), note
end

---@param writer azure.import.Writer
---@param file azure.import.File
local function writeCalls(writer, file)
  file.declarations = ordered(file.declarations, function(declaration)
    return writer.needs[declaration]
  end)
  file.holder, file.calls, file.notes = #file.declarations > MAX_LOCALS and "resources." or "", {}, {}

  writer.file = file
  local taken = { azure = true, math = true, require = true }
  for index, declaration in ipairs(file.declarations) do
    local resource = declaration.resource
    file.calls[index], file.notes[index] = writeCall(writer, declaration, logicalNameFor(writer, resource))
    writer.variables[declaration] = { name = unique(taken, variableFor(resource), ""), file = file }
  end
end

---A file's paragraphs. Only what is used gets a variable, so the calls of all files must have been written.
---@param writer azure.import.Writer
---@param file azure.import.File
---@param head string
---@return string[]
local function blocksOf(writer, file, head)
  local hasLocals, exports = file.holder == "", {}
  local blocks = { head .. "\n" .. REQUIRE, not hasLocals and "local resources = {}" or nil }
  for index, declaration in ipairs(file.declarations) do
    local name = writer.variables[declaration].name
    local binding = writer.used[declaration] and (hasLocals and "local " or file.holder) .. name .. " = "
    blocks[#blocks + 1] = file.notes[index] .. (binding or "") .. file.calls[index]
    exports[name] = writer.exported[declaration] and source.code(file.holder .. name)
  end
  blocks[#blocks + 1] = next(exports) and "return " .. source.write(exports, { column = 7 })
  return blocks
end

---Ends the paragraphs with a comment for each gap, and gives their text.
---@param blocks string[]
---@param failures azure.Error[]
---@param skipped azure.import.Skipped[]
local function withGaps(blocks, failures, skipped)
  for _, failure in ipairs(failures) do
    blocks[#blocks + 1] = "-- Left out, since it could not be read: " .. text.line(failure.id)
  end
  local gaps = {}
  for index, entry in ipairs(skipped) do
    gaps[index] = text.line(("-- Left out %s: %s"):format(entry.address, entry.reason))
  end
  blocks[#blocks + 1] = gaps[1] and table.concat(gaps, "\n")
  return table.concat(blocks, "\n\n") .. "\n"
end

---A name that `require` and every file system take: a group's own may have dots, brackets and any letters.
---@param home? azure.Id
local function moduleFor(home)
  return home and FOLDERS[home.type:lower()] .. "." .. home.name:lower():gsub("[^a-z0-9_]+", "-") or "tenant"
end

---@param declarations azure.import.Declaration[]
---@return azure.import.File[]
local function filesFor(declarations)
  local files, byHome, modules = {}, {}, {}
  for _, declaration in ipairs(declarations) do
    local home = homeOf(declaration.resource.address)
    local key = tostring(home):lower()
    if not byHome[key] then
      byHome[key] = { home = home, module = unique(modules, moduleFor(home), "-"), declarations = {} }
      files[#files + 1] = byHome[key]
    end
    table.insert(byHome[key].declarations, declaration)
  end
  return files
end

---@param declarations azure.import.Declaration[]
---@param hasSeveralHomes boolean
---@return azure.import.Writer
local function newWriter(declarations, hasSeveralHomes)
  local byId, needs = {}, {}
  for _, declaration in ipairs(declarations) do
    byId[declaration.resource.id:lower()] = declaration
    for output, handle in pairs((declaration.resource.discovered or {}).handles or {}) do
      byId[HANDLE .. handle:lower()] = { declaration = declaration, output = output }
    end
  end
  for _, declaration in ipairs(declarations) do
    needs[declaration] = needsOf(declaration, byId)
  end
  return {
    byId = byId,
    needs = needs,
    hasSeveralHomes = hasSeveralHomes,
    logicalNames = {},
    variables = {},
    used = {},
    exported = {},
  }
end

---Each file after those that it mentions.
---@param writer azure.import.Writer
---@param files azure.import.File[]
local function orderedFiles(writer, files)
  local fileOf = {}
  for _, file in ipairs(files) do
    for _, declaration in ipairs(file.declarations) do
      fileOf[declaration] = file
    end
  end

  return ordered(files, function(file)
    local needed = {}
    for _, declaration in ipairs(file.declarations) do
      for _, need in ipairs(writer.needs[declaration]) do
        needed[#needed + 1] = fileOf[need]
      end
    end
    return needed
  end)
end

local program = {}

---@param declarations azure.import.Declaration[]
---@param failures azure.Error[] # what could not be read
---@param skipped azure.import.Skipped[]
---@return string
function program.whole(declarations, failures, skipped)
  local writer, file = newWriter(declarations, #filesFor(declarations) > 1), { declarations = declarations }
  writeCalls(writer, file)
  return withGaps(blocksOf(writer, file, HEAD), failures, skipped)
end

---The call alone, to be pasted into a program.
---@param declaration azure.import.Declaration
---@param logicalName string
---@return string
function program.call(declaration, logicalName)
  return (writeCall(newWriter({}, false), declaration, logicalName))
end

---A file for each group, subscription and management group, and infra.lua, which requires them.
---@param declarations azure.import.Declaration[]
---@param failures azure.Error[]
---@param skipped azure.import.Skipped[]
---@return table<string, string> # by relative path
function program.split(declarations, failures, skipped)
  local files = filesFor(declarations)
  local writer = newWriter(declarations, #files > 1)
  files = orderedFiles(writer, files)
  for _, file in ipairs(files) do
    writeCalls(writer, file)
  end

  local texts, lines = {}, { HEAD }
  for _, file in ipairs(files) do
    local head = "-- " .. text.line(file.home and tostring(file.home) or "The tenant's own resources.")
    texts[file.module:gsub("%.", "/") .. ".lua"] = table.concat(blocksOf(writer, file, head), "\n\n") .. "\n"
    lines[#lines + 1] = "require " .. source.quote(file.module)
  end
  texts["infra.lua"] = withGaps({ table.concat(lines, "\n") }, failures, skipped)
  return texts
end

return program
