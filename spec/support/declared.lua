-- What a constructor makes of its arguments, for specs.
local azure = require "azure"
local shell = require "spec.support.shell"

local declared = {}

declared.GROUP = "/subscriptions/{subscriptionId}/resourceGroups/g"

-- `base` with `changes` laid over it; `declared.NONE` removes a key.
declared.NONE = {}
function declared.with(base, changes)
  local merged = {}
  for _, source in ipairs { base, changes } do
    for key, value in pairs(source) do
      merged[key] = value
    end
  end
  for key, value in pairs(merged) do
    if value == declared.NONE then
      merged[key] = nil
    end
  end
  return merged
end

function declared.text(Class, args, opts)
  return azure.inspect(Class("x", args, opts)).body
end

function declared.body(Class, args, opts)
  return azure.json.decode(declared.text(Class, args, opts))
end

function declared.id(Class, args, opts, name)
  return azure.inspect(Class(name or "x", args, opts)).id
end

-- The text of the error, which there must be.
function declared.refusal(Class, args, opts)
  local made, err = pcall(declared.text, Class, args, opts)
  assert(not made, "the constructor accepted it")
  return tostring(err)
end

-- Runs `use` with a stack for the program, and the emulator that it deploys to.
function declared.withStack(program, use, config)
  local emulator <close> = assert(azure.emulator.start {})
  local stack <close> =
    azure.stack { program = program, config = config, client = emulator:client(), state = shell.scratch() }
  return use(stack, emulator)
end

-- One to a line.
function declared.warnings(Class, args, opts)
  return table.concat(azure.inspect(Class("x", args, opts)).warnings, "\n")
end

return declared
