-- The `require` of a user's own files. Lua's is written in C and cannot yield, so a lookup at the top level of a
-- module would hold up every other run. This one finds modules in the same way, and calls their loaders from Lua.
local runLoader = require("azure.callbacks").runLoader

---@type table<thread, table<string, true>>
local loadingIn = setmetatable({}, { __mode = "k" })

local Loading = {}

function Loading:__close()
  self.names[self.name] = nil
end

---Without a C stack to overflow, modules that require each other would be loaded again and again.
local function noteLoading(name)
  local thread = coroutine.running()
  local names = loadingIn[thread] or {}
  if names[name] then
    error(("the module '%s' is required while it is still loading"):format(name), 3)
  end
  loadingIn[thread], names[name] = names, true
  return setmetatable({ names = names, name = name }, Loading)
end

local function findLoader(name)
  local lines = { ("module '%s' not found:"):format(name) }
  for _, searcher in ipairs(package.searchers) do
    local loader, data = searcher(name)
    if type(loader) == "function" then
      return loader, data
    end
    lines[#lines + 1] = type(loader) == "string" and loader or nil
  end
  error(table.concat(lines, "\n\t"), 3)
end

---@param name string
---@return any module
---@return any data # where it was found, if this call has loaded it
return function(name)
  if type(name) ~= "string" then
    error("require: expected a module's name, got " .. type(name), 2)
  elseif package.loaded[name] then
    return package.loaded[name]
  end

  local loader, data = findLoader(name)
  local _ <close> = noteLoading(name)
  local module = runLoader(loader, name, data)
  if module ~= nil or package.loaded[name] == nil then
    package.loaded[name] = module == nil or module
  end
  return package.loaded[name], data
end
