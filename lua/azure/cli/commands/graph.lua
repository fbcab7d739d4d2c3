local azure = require "azure"
local console = require "azure.cli.console"
local graph = require "azure.render.graph"
local session = require "azure.cli.session"

---@type azure.cli.Command
return {
  examples = { "azlua graph --local", "azlua graph --format dot | dot -Tsvg > stack.svg" },

  describe = function(parser)
    session.describeFile(parser)
    session.describe(parser, { program = true })
    session.describePlan(parser)
    parser:option("--format", "The language to write.", "mermaid"):choices { "mermaid", "dot" }
  end,

  run = function(args)
    local opened <close> = session.open(args, { program = true, azure = true, stdout = true })
    local picture = graph.of(opened:run("preview", session.planOptions(args)))
    if args.json then
      console.json { nodes = azure.array(picture.nodes), edges = azure.array(picture.edges) }
    else
      console.write(graph[args.format](picture) .. "\n")
    end
  end,
}
