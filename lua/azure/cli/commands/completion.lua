local cli = require "azure.cli"
local console = require "azure.cli.console"

---@type azure.cli.Command
return {
  examples = {
    "source <(azlua completion bash)",
    'azlua completion zsh > "${fpath[1]}/_azlua"',
    "azlua completion fish > ~/.config/fish/completions/azlua.fish",
  },

  describe = function(parser)
    parser:argument("shell", "The shell to write it for."):choices { "bash", "zsh", "fish" }
  end,

  run = function(args)
    local parser = cli.parser(function()
      return true
    end)
    local script = parser["get_" .. args.shell .. "_complete"](parser)
    console.result(args, { shell = args.shell, script = script }, script)
  end,
}
