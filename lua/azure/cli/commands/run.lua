-- azlua run: runs a script as the interpreter would. Whoever has only the one file has no other Lua.
local console = require "azure.cli.console"

---@type azure.cli.Command
return {
  examples = { "azlua run inventory.lua", "azlua run sweep.lua -- --dry-run dev" },

  describe = function(parser)
    parser:argument("script", "A Lua file.")
    parser:argument("arguments", "For the script; put -- before any that begin with a dash."):args "*"
    parser:flag("--local", "Use the emulator that `azlua up --local` uses.")
  end,

  run = function(args)
    local script = console.check(loadfile(args.script, "t"))
    local _ <close> = args["local"] and require("azure.cli.connection").enter(args, true)
    _G.arg = { [0] = args.script, table.unpack(args.arguments) }
    script(table.unpack(args.arguments))
    os.exit(0, true) -- a script may leave what it opened for the finalizers to close
  end,
}
