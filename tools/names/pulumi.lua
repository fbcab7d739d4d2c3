-- Reads what the npm package @pulumi/azure-native tells of each resource class: names and nothing else.
local lfs = require "lfs"
local sorted = require "azure.catalog.sorted"

local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---The members of an interface or a class, as name -> { optional, type }.
local function members(declaration)
  local found = {}
  for line in declaration:gmatch '\n +([%a"][^\n]*)' do
    local name, mark, type = line:gsub("^readonly ", ""):match '^"?([%w_]+)"?(%??): (.*)'
    if name then
      found[name] = { optional = mark == "?", type = type }
    end
  end
  return found
end

local function interface(text, name)
  local start = text and text:find("export interface " .. name .. " {", 1, true)
  return start and members(text:sub(start, (text:find("\n}", start, true))))
end

---The text of each interface in types/output.d.ts, by "module.Name".
local function readOutputTypes(package)
  local text, types, module = assert(read(package .. "/types/output.d.ts")), {}, nil
  for position, word, name in text:gmatch "\n *()[%a ]-(%a+) ([%w_]+) {\n" do
    if word == "namespace" then
      module = name
    elseif word == "interface" then
      types[module .. "." .. name] = text:sub(position, (text:find("\n    }", position, true)))
    end
  end
  return types
end

local function keys(set)
  local list = {}
  for key in sorted(set) do
    list[#list + 1] = key
  end
  return list
end

---Every version of the class, and the modules that it once lay in, from its aliases.
local function history(script, version, module)
  local versions, modules = version and { [version] = true } or {}, { [module] = true }
  for old, year, month, day, suffix in script:gmatch '"azure%-native:(%w+)/v(%d%d%d%d)(%d%d)(%d%d)(%w*):' do
    modules[old] = true
    versions[("%s-%s-%s%s"):format(year, month, day, suffix ~= "" and "-" .. suffix or "")] = true
  end
  return keys(versions), keys(modules)
end

---The names of the properties, down to those of `properties`, and of the object types that they have.
local function shapeNames(arguments, outputs, outputTypes)
  local fields, objects = {}, {}
  local function add(properties)
    for name, property in pairs(properties) do
      fields[name] = true
      for object in property.type:gmatch "outputs%.%w+%.([%w_]+)Response" do
        objects[object] = true
      end
    end
  end
  add(arguments)
  add(outputs)
  for name in (outputs.properties and outputs.properties.type or ""):gmatch "outputs%.(%w+%.[%w_]+)" do
    add(members(outputTypes[name] or ""))
  end
  fields.azureApiVersion = nil
  return fields, keys(objects)
end

local function looksLikePath(name, outputs)
  return name == "name" or name == "slot" or not outputs[name] and (name:find "Name$" or name:find "Id$")
end

---@return azure.catalog.Facts?
local function readClass(directory, module, stem, outputTypes)
  local text = assert(read(("%s/%s.d.ts"):format(directory, stem)))
  local start, class = text:match "\nexport declare class ()([%w_]+) extends pulumi%.CustomResource"
  local version = text:match "Uses Azure REST API version (%d[%w-]+)"
  if not class then
    return nil
  end
  local arguments = interface(text, class .. "Args") or {}
  local outputs = members(text:sub(start, (text:find("\n}", start, true))))
  local fields, objects = shapeNames(arguments, outputs, outputTypes)

  -- The function that reads a resource needs its path arguments and no others.
  local getter = interface(read(("%s/get%s.d.ts"):format(directory, class)), "Get" .. class .. "Args")
  local path, optional = {}, {}
  for name, argument in pairs(arguments) do
    if
      getter and getter[name] and not getter[name].optional or not getter and looksLikePath(name, outputs)
    then
      path[name], optional[name] = true, argument.optional or nil
      fields[name] = outputs[name] and true
    end
  end
  local facts = { name = module .. "." .. class, version = version, objects = objects }
  facts.fields, facts.path, facts.optional = keys(fields), keys(path), keys(optional)
  facts.versions, facts.modules = history(assert(read(("%s/%s.js"):format(directory, stem))), version, module)
  return facts
end

---@param package string # the package's directory
---@return azure.catalog.Facts[] # sorted by name
return function(package)
  local outputTypes, classes = readOutputTypes(package), {}
  for module in lfs.dir(package) do
    local directory = package .. "/" .. module
    if module:find "^%w+$" and module ~= "types" and lfs.attributes(directory, "mode") == "directory" then
      for file in lfs.dir(directory) do
        local stem = file:match "^(.*)%.d%.ts$"
        classes[#classes + 1] = stem and readClass(directory, module, stem, outputTypes)
      end
    end
  end
  table.sort(classes, function(a, b)
    return a.name < b.name
  end)
  return classes
end
