-- Reports the error that ended a command: the cause, the line of the program, and what to do.
local console = require "azure.cli.console"
local text = require "azure.render.text"

local MOST_SHOWN = 20

local WAYS_FORWARD = "To deploy to Azure, run `az login`, or set ARM_SUBSCRIPTION_ID, ARM_TENANT_ID, ARM_CLIENT_ID\n"
  .. "and ARM_CLIENT_SECRET. To try things out with no Azure account, add --local."

local HINTS = {
  auth = WAYS_FORWARD,
  locked = "Wait for that run to end. If it is gone, break its lock with `azlua state unlock`.",
}

-- The library speaks of its own options; the command has a flag for each.
local FLAGS = {
  { "%f[%w]allowReplace%f[%W]", "Add --allow-replace to agree to that." },
  { "%f[%w]force%f[%W]", "Add --force to delete those as well." },
}

local RERUN = "What was done is saved in the state. Run the same command again to go on from there."

local function hintFor(err)
  for _, flag in ipairs(err.kind == "conflict" and FLAGS or {}) do
    if err.message:find(flag[1]) then
      return flag[2]
    end
  end
  return err.hint or HINTS[err.kind]
end

local function facts(err)
  local list = {}
  list[#list + 1] = err.status and "HTTP " .. err.status
  list[#list + 1] = err.code
  list[#list + 1] = err.requestId and "request " .. err.requestId
  return list[1] and table.concat(list, ", ")
end

local function describe(err, style)
  local lines = { text.paint(style, "alarm", "error: ") .. text.lines(err.message):gsub("\n", "\n  ") }
  local function add(label, value)
    if value and not err.message:find(value, 1, true) then
      lines[#lines + 1] = text.paint(style, "dim", ("  %-9s"):format(label)) .. text.line(value)
    end
  end
  add("at", err.where)
  add("resource", err.resource)
  add("id", err.id)
  add("Azure", facts(err))
  return table.concat(lines, "\n")
end

local function account(err, style)
  local causes = err.failures and err.failures[1] and err.failures or { err }
  local sections, hints = {}, {}
  for index, cause in ipairs(causes) do
    sections[#sections + 1] = index <= MOST_SHOWN and describe(cause, style) or nil
    local hint = hintFor(cause)
    if hint and not hints[hint] then
      hints[#hints + 1], hints[hint] = text.lines(hint), true
    end
  end
  if #causes > MOST_SHOWN then
    sections[#sections + 1] = ("%d more failed; --json lists them all."):format(#causes - MOST_SHOWN)
  end
  if causes[1] ~= err and err.kind == "cancelled" then
    sections[#sections + 1] = describe(err, style)
  end
  hints[#hints + 1] = err.steps and RERUN
  sections[#sections + 1] = hints[1] and table.concat(hints, "\n")
  return table.concat(sections, "\n\n")
end

local FIELDS = { "kind", "code", "status", "details", "requestId", "resource", "id", "where", "steps" }

local function plain(err)
  local copy =
    { message = utf8.len(err.message) and err.message or text.lines(err.message), hint = hintFor(err) }
  for _, field in ipairs(FIELDS) do
    copy[field] = err[field]
  end
  for index, cause in ipairs(err.failures or {}) do
    copy.failures = copy.failures or {}
    copy.failures[index] = plain(cause)
  end
  return copy
end

-- The library blames a bad argument on its caller's line, which here is that of the script `azlua`.
local function asError(raised, script)
  if type(raised) == "table" and type(raised.message) == "string" then
    return raised
  end
  local where, rest = tostring(raised):match("^(.-):%d+: (.*)$")
  return { kind = "usage", message = where and where == script and rest or tostring(raised) }
end

local failure = {}

---@param raised any
---@param argv string[]
function failure.report(raised, argv)
  local err = asError(raised, argv[0])
  io.stderr:write(account(err, console.style(io.stderr)), "\n")
  for _, word in ipairs(argv) do
    if word == "--json" then
      pcall(console.json, { error = plain(err) }) -- standard output may be what failed
      break
    end
  end
end

return failure
