local apiVersions = require "azure.cli.api_versions"
local catalog = require "azure.catalog"
local classes = require "azure.classes"
local console = require "azure.cli.console"
local core = require "azure.core"
local projects = require "azure.stack.project"
local text = require "azure.render.text"

local CLASS_WIDTH = 40 -- one long name does not push every row's type to the right
local MOST_SHOWN = 40
local ANNOTATIONS = ".azlua/annotations"

local function show(args, class, typeName, version)
  local page = require "azure.catalog.schema.page"
  local shown = version or classes.defaultVersion(typeName, class, apiVersions.of(args))
  local type = console.check(catalog:type(typeName, shown, true))
  if class and not type.schemaVersion then
    local message = "the catalog has no shape for %s, so azure.%s takes its arguments as written, unchecked"
    console.fail(message:format(typeName, class.name))
  elseif not type.schemaVersion then
    console.check(catalog:type(typeName)) -- fails, with a suggestion
  end
  local result = page.describe(type, class, { depth = args.depth, pinned = version ~= nil })
  console.result(args, result, page.text(result))
end

local function search(args, query)
  local hits, lines, width = require "azure.catalog.schema.search"(query), {}, 0
  if not hits[1] then
    local className = query:match "^azure%.(%S+)$" or query:match "^%w+%.%w+$"
    console.fail(
      className and classes.explainUnknown(className) or ("no class or type matches '%s'"):format(query)
    )
  end
  local count = args.all and #hits or math.min(#hits, MOST_SHOWN)
  for index = 1, count do
    width = math.max(width, math.min(#hits[index].class, CLASS_WIDTH))
  end
  for index = 1, count do
    lines[index] = ("azure.%s  %s"):format(text.pad(hits[index].class, width), hits[index].type)
  end
  lines[#lines + 1] = count < #hits and ("%d more; add a word, or --all."):format(#hits - count) or nil
  console.result(args, hits, table.concat(lines, "\n"))
end

---With no module named, those that the project's files use.
local function annotate(args)
  local root = (projects.find() or ""):match "^(.*/)" or ""
  local modules = args.words[1] and args.words or require "azure.catalog.usage"(root == "" and "." or root)
  console.check(
    modules[1],
    "no Lua file here uses a module; name those to annotate, as in `azlua schema --annotations network storage`"
  )

  local directory = args.output or root .. ANNOTATIONS
  local files =
    console.check(require("azure.catalog.annotations").write(directory, modules, apiVersions.of(args)))
  local message = 'Wrote %s in %s, for %s. In .luarc.json, list that directory under "workspace.library".'
  console.result(
    args,
    { directory = directory, modules = modules, files = files },
    message:format(text.count(#files, "file"), directory, table.concat(modules, ", "))
  )
end

local function run(args)
  if args.annotations then
    return annotate(args)
  elseif not args.words[1] then
    return console.result(args, core.array(classes.modules()), table.concat(classes.modules(), "\n"))
  end
  local query = table.concat(args.words, " ")
  console.check(utf8.len(query), "the words are not UTF-8")
  local name, version = query:match "^([^%s@]+)@(%S*)$"
  name = name or query
  local class = classes.get((name:gsub("^azure%.", "")))
  if class then
    show(args, class, class.type, version)
  elseif name:find "^[^%s/]+%.[^%s/]+/%S+$" then
    show(args, classes.find(name), name, version)
  else
    search(args, name)
  end
end

---@type azure.cli.Command
return {
  examples = {
    "azlua schema private endpoint",
    "azlua schema network.Subnet",
    "azlua schema Microsoft.Storage/storageAccounts@2023-01-01",
    "azlua schema --annotations",
    "azlua schema --annotations network storage",
  },

  describe = function(parser)
    parser:argument("words", "Words to search for, or a class or type with an optional @version."):args("*")
    parser:option("--depth", "Levels of inner properties to show.", "2"):argname("<n>"):convert(function(word)
      return tonumber(word:match "^[1-9]%d?$"), "--depth must be a number from 1 to 99"
    end)
    apiVersions.describe(parser)
    parser:flag("--all", ("List every match, not just the first %d."):format(MOST_SHOWN))
    parser:flag(
      "--annotations",
      "Write editor annotations (LuaLS) for the modules named, else for those in use."
    )
    parser
      :option("-o --output", ("Where annotations go (default: the project's %s)."):format(ANNOTATIONS))
      :argname("<directory>")
  end,

  run = run,
}
