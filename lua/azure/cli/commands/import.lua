local apiVersions = require "azure.cli.api_versions"
local array = require("azure").array
local connection = require "azure.cli.connection"
local console = require "azure.cli.console"
local core = require "azure.core"
local lfs = require "lfs"
local sorted = require "azure.catalog.sorted"
local text = require "azure.render.text"

local function save(path, program)
  local file, problem = io.open(path, "wb")
  local saved = file and file:write(program) and file:close()
  if not saved then
    console.fail { kind = "io", message = tostring(problem or ("cannot write " .. path)) }
  end
end

local function refuseExisting(path)
  if lfs.symlinkattributes(path, "mode") then
    console.fail(("%s exists already"):format(path), "Name a new file or folder, so that no program is lost.")
  end
end

---Writes none of the files if one of them exists.
---@param folder string # with a final slash
---@param files table<string, string>
local function saveAll(folder, files)
  for path in sorted(files) do
    refuseExisting(folder .. path)
  end
  for path, program in sorted(files) do
    console.check(core.makeDirectory((folder .. path):match "^(.*)/"))
    save(folder .. path, program)
  end
end

---The folder that `--output` names, with a final slash; nil if it names a file.
local function folderOf(output)
  local isFolder = output and (output:find "/$" or lfs.attributes(output, "mode") == "directory")
  return isFolder and output:gsub("/*$", "/", 1) or nil
end

---@type azure.cli.Command
return {
  examples = {
    "azlua import /subscriptions/<id>/resourceGroups/shop > infra.lua",
    "azlua import /subscriptions/<id> -o estate/",
    "azlua import --query \"Resources | where tags.team == 'shop'\" -o shop/",
    "azlua import <resource id> --api-version 2023-11-01 --output network.lua",
    "azlua import /providers/Microsoft.Graph/applications/<object id> > identity.lua",
    "azlua import --from terraform.tfstate > infra.lua",
  },

  describe = function(parser)
    parser
      :argument(
        "id",
        "The id of a resource or an object of Entra ID, or of a group, subscription or management group with all that it holds."
      )
      :args("*")
    parser:option("--query", "A Resource Graph query, whose resources are imported too."):argname("<text>")
    parser
      :option(
        "--from",
        "Instead of an id: a Terraform state, `terraform show -json` or `pulumi stack export`."
      )
      :argname("<file>")
    parser
      :option(
        "-o --output",
        "A new file to write, or with a final slash a folder that gets a file for each group."
      )
      :argname("<path>")
    parser
      :option("--api-version", "Read the resource at this version, not the catalog's.")
      :argname("<version>")
    apiVersions.describe(parser)
    connection.describe(parser)
  end,

  run = function(args)
    if (args.id[1] == nil and args.query == nil) == (args.from == nil) then
      console.fail(
        "import needs either an id or --from <file>; --query may stand for ids",
        "`azlua import --help` has examples."
      )
    elseif args.from and args.api_version then
      console.fail("--api-version is for one resource, and does not go with --from")
    end
    local folder = folderOf(args.output)
    if args.output then
      refuseExisting(folder and folder .. "infra.lua" or args.output)
    end
    local opened <close> = connection.open(args)
    local import = require "azure.import"
    local what = table.move(args.id, 1, #args.id, 1, { from = args.from, query = args.query })
    local options = {
      apiVersion = args.api_version,
      apiVersions = apiVersions.of(args, opened.project),
      split = folder ~= nil,
    }
    local result = console.check(import(opened.client, what, options))

    for _, entry in ipairs(result.skipped) do
      console.note(text.line(("Left out %s: %s"):format(entry.address, entry.reason)))
    end
    local unread = {}
    for index, failure in ipairs(result.failures) do
      unread[index] = { id = failure.id, message = failure.message }
      console.note(text.line(("Left out %s: %s"):format(failure.id, failure.message)))
    end
    if folder then
      saveAll(folder, result.files)
    elseif args.output then
      save(args.output, result.program)
    end
    if args.output then
      console.note(("Wrote %s to %s."):format(text.count(#result.ids, "resource"), args.output))
    end
    if args.json then
      console.json {
        program = result.program,
        files = result.files,
        ids = array(result.ids),
        failures = array(unread),
        skipped = array(result.skipped),
      }
    elseif not args.output then
      console.write(result.program)
    end
    return #unread > 0 and 1 or 0
  end,
}
