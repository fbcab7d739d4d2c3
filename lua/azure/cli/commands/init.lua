local annotations = require "azure.catalog.annotations"
local azure = require "azure"
local console = require "azure.cli.console"
local lfs = require "lfs"

local ANNOTATIONS = ".azlua/annotations"
local MODULES = { "resources", "storage", "network" }

local FILES = {
  {
    "infra.lua",
    [[
-- `azlua up --local` deploys this to the emulator. `azlua schema <words>` finds other resource types.
local azure = require "azure"
local config = ... -- what --config and --secret give

local group = azure.resources.ResourceGroup("app", { location = config.location or "eastus" })

local account = azure.storage.StorageAccount("files", {
  resourceGroupName = group.name,
  kind = "StorageV2",
  sku = { name = "Standard_LRS" },
  minimumTlsVersion = "TLS1_2",
  allowBlobPublicAccess = false,
})

return { group = group.name, account = account.name }
]],
  },
  {
    ".gitignore",
    "# The state is here too: back it up, or keep it in a Blob container with --state.\n.azlua/\n",
  },
  {
    ".luarc.json",
    ('{\n  "runtime.version": "Lua 5.4",\n  "workspace.library": ["%s"]\n}\n'):format(ANNOTATIONS),
  },
}

local function makeDirectories(path)
  for slash in (path .. "/"):gmatch("()/") do
    local above = path:sub(1, slash)
    if lfs.attributes(above, "mode") ~= "directory" then
      local made, problem = lfs.mkdir(above)
      console.check(made, { kind = "io", message = ("cannot make %s: %s"):format(above, problem) })
    end
  end
end

local function write(path, content)
  local file = console.check(io.open(path, "w"))
  console.check(file:write(content))
  console.check(file:close())
end

---@type azure.cli.Command
return {
  examples = { "azlua init", "azlua init shop --module keyvault --module web" },

  describe = function(parser)
    parser:argument("directory", "Where to put it. Files that exist are kept.", ".")
    local description = "Editor annotations for this module too, besides "
      .. table.concat(MODULES, ", ")
      .. "."
    parser:option("--module", description):argname("<name>"):count("*")
  end,

  run = function(args)
    local prefix = (args.directory == "." or args.directory == "") and ""
      or args.directory:gsub("/*$", "/", 1)
    makeDirectories(prefix .. ANNOTATIONS)
    console.check(
      annotations.write(
        prefix .. ANNOTATIONS,
        table.move(MODULES, 1, #MODULES, #args.module + 1, args.module)
      )
    )
    local result, lines =
      { written = azure.array { prefix .. ANNOTATIONS }, kept = azure.array {} },
      { "wrote " .. prefix .. ANNOTATIONS }
    for _, file in ipairs(FILES) do
      local path = prefix .. file[1]
      local exists = lfs.symlinkattributes(path, "mode")
      if not exists then
        write(path, file[2])
      end
      table.insert(exists and result.kept or result.written, path)
      lines[#lines + 1] = (exists and "kept  " or "wrote ") .. path
    end
    lines[#lines + 1] = ("\nTry it with `azlua up --local`%s."):format(
      prefix == "" and "" or " in " .. args.directory
    )
    console.result(args, result, table.concat(lines, "\n"))
  end,
}
