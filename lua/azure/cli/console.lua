-- What a command writes. Results go to standard output; progress, questions and errors to standard error.
local terminal = require "azure.cli.terminal"
local text = require "azure.render.text"

local console = {}

---A failure that is raised in one of the library's callbacks reaches the user as its text.
local Failure = {
  __tostring = function(failure)
    return failure.message
  end,
}

---Whether a stream is a terminal that understands colours and cursor movement.
---@param stream file*
---@return boolean
function console.isLive(stream)
  return terminal.isTerminal(stream) and os.getenv("TERM") ~= "dumb"
end

---A pipe has the width that COLUMNS gives it, and otherwise none, so that ids stay whole for other programs.
---@param stream? file* # standard output unless given
---@return azure.Style
function console.style(stream)
  stream = stream or io.stdout
  return {
    color = console.isLive(stream) and (os.getenv("NO_COLOR") or "") == "",
    width = terminal.size(stream) or tonumber((os.getenv "COLUMNS" or ""):match "^[1-9]%d%d?$"),
  }
end

---Give back `value`, or end the command with `err` if there is none.
---@generic T
---@param value? T
---@param err? any
---@return T
function console.check(value, err)
  if not value then
    console.fail(err)
  end
  return value
end

---End the command with exit code 1.
---@param err { kind: string, message: string, hint: string? }|string # or any error of the library
---@param hint? string # what to do about it, if `err` is text
function console.fail(err, hint)
  local failure = type(err) == "string" and { kind = "usage", message = err, hint = hint } or err
  local isBare = type(failure) == "table" and not getmetatable(failure)
  error(isBare and setmetatable(failure --[[@as table]], Failure) or failure, 0)
end

---Write to standard output as it is: for generated files and for what has been made harmless already.
---@param value string
function console.write(value)
  local written, problem = io.stdout:write(value)
  if written then
    written, problem = io.stdout:flush()
  end
  console.check(written, { kind = "io", message = ("cannot write the output: %s"):format(problem) })
end

---Write lines to standard output, with control characters made harmless.
---@param value string
function console.print(value)
  console.write(text.lines(value) .. "\n")
end

---The same, to standard error.
---@param value string
function console.note(value)
  io.stderr:write(text.lines(value) .. "\n")
end

---Write one JSON value to standard output.
---@param value any
function console.json(value)
  console.write(text.escapeUnicode(require("azure").json.encode(value, { indent = 2 })) .. "\n")
end

---Write a command's result: `value` under --json, else `message`.
---@param args { json?: boolean }
---@param value any
---@param message string
function console.result(args, value, message)
  if args.json then
    console.json(value)
  else
    console.print(message)
  end
end

---Ask on the terminal. Ctrl-C and the end of input both mean no.
---@param question string
---@param grave? boolean # a bare "y" is not enough
---@return boolean
function console.ask(question, grave)
  io.stderr:write(text.line(question), grave and ' Type "yes" to go on: ' or " [y/N] ")
  local line = terminal.awaitInput(io.stdin) and io.stdin:read("l")
  io.stderr:write("\n")
  local answer = line and line:lower():match("^%s*(.-)%s*$")
  return answer == "yes" or answer == "y" and not grave
end

---Ask on the terminal for something that must not be seen. Ctrl-C and the end of input both give nil.
---@param question string
---@return string?
function console.askHidden(question)
  assert(terminal.catchSignals())
  console.check(terminal.setEcho(io.stdin, false))
  io.stderr:write(text.line(question), " ")
  local line = terminal.awaitInput(io.stdin) and io.stdin:read("l") or nil
  terminal.setEcho(io.stdin, true)
  io.stderr:write("\n")
  return line
end

return console
