local connection = require "azure.cli.connection"
local console = require "azure.cli.console"
local lfs = require "lfs"
local text = require "azure.render.text"

local function save(path, program)
  local file, problem = io.open(path, "wb")
  local saved = file and file:write(program) and file:close()
  if not saved then
    console.fail { kind = "io", message = tostring(problem or ("cannot write " .. path)) }
  end
end

---@type azure.cli.Command
return {
  examples = {
    "azlua import /subscriptions/<id>/resourceGroups/shop > infra.lua",
    "azlua import <resource id> --api-version 2023-11-01 --output network.lua",
  },

  describe = function(parser)
    parser:argument("id", "The ARM id of a resource, or of a group to import with all that it holds.")
    parser:option("-o --output", "A new file to write, instead of standard output."):argname("<file>")
    parser
      :option("--api-version", "Read the resource at this version, not the catalog's.")
      :argname("<version>")
    connection.describe(parser)
  end,

  run = function(args)
    if args.output and lfs.symlinkattributes(args.output, "mode") then
      console.fail(("%s exists already"):format(args.output), "Name a new file, so that no program is lost.")
    end
    local opened <close> = connection.open(args)
    local import = require "azure.import"
    local result = console.check(import(opened.client, args.id, { apiVersion = args.api_version }))
    local unread = {}
    for index, failure in ipairs(result.failures) do
      unread[index] = { id = failure.id, message = failure.message }
      console.note(("Left out %s: %s"):format(failure.id, failure.message))
    end
    if args.output then
      save(args.output, result.program)
      console.note(("Wrote %s to %s."):format(text.count(#result.ids, "resource"), args.output))
    end
    if args.json then
      console.json { program = result.program, ids = result.ids, failures = require("azure").array(unread) }
    elseif not args.output then
      console.write(result.program)
    end
    return #unread > 0 and 1 or 0
  end,
}
