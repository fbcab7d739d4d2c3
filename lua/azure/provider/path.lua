-- The `path` of a built-in provider, such as "Microsoft.Storage/storageAccounts/{accountName}/staticWebsite/default",
-- says where its resources lie in a group. Their ids follow from it, and so does finding one for an import.
local arguments = require "azure.provider.builtin.arguments"
local manager = require "azure.provider.builtin.protocol.manager"

local path = {}

---@param template string
---@param inputs table
---@param subscriptionId string
---@return string
function path.id(template, inputs, subscriptionId)
  local filled = template:gsub("{(%a+)}", function(name)
    return arguments.segment(inputs, name)
  end)
  return manager.id(subscriptionId, arguments.segment(inputs, "resourceGroupName"), filled)
end

---@param template string
---@param id string
---@return table? # the arguments that the id tells; nil for an id of another form
---@return string[] # their names, outermost first
function path.match(template, id)
  local args, names, nextPart = {}, {}, id:gmatch "[^/]+"
  for part in manager.id("{}", "{resourceGroupName}", template):gmatch "[^/]+" do
    local given, name = nextPart(), part:match "^{(%a*)}$"
    if not given or not name and part:lower() ~= given:lower() then
      return nil, names
    elseif name and name ~= "" then
      args[name], names[#names + 1] = given, name
    end
  end
  return not nextPart() and args or nil, names
end

---Each output that has an argument's name is declared.
---@param builtIn azure.BuiltInProvider
---@param id string
---@param context azure.ProviderContext
---@return azure.Discovered[]?
---@return any err
function path.discover(builtIn, id, context)
  local outputs, err = builtIn.read(id, nil, context)
  if not outputs then
    return nil, err
  end

  local args, placing = path.match(builtIn.path, id)
  ---@cast args table
  for name in pairs(builtIn.arguments) do
    if outputs[name] ~= nil then
      args[name] = outputs[name]
    end
  end
  for name, value in pairs(builtIn.unread or {}) do
    args[name] = value
  end

  -- The last name in most of these ids is "default".
  local name = id:match "([^/]+/[^/]+)/[^/]+$":gsub("/", "-")
  return { { type = builtIn.type, id = id, name = name, args = args, placing = placing } }
end

return path
