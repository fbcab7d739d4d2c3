local console = require "azure.cli.console"
local render = require "azure.render"
local renderDrift = require "azure.render.drift"
local session = require "azure.cli.session"
local sortedKeys = require("azure.program.options").sortedKeys
local terminal = require "azure.cli.terminal"

local DRIFTED = 2

local function warn(warnings)
  if warnings and warnings[1] then
    console.note(render.warnings(warnings, {}))
  end
end

local function accept(opened, args)
  local isAsked = false
  local function confirm(drifted)
    isAsked = true
    opened.progress:clear()
    if args.yes then
      return true
    elseif terminal.isTerminal(io.stdin) then
      io.stderr:write(renderDrift(drifted, console.style(io.stderr)), "\n\n")
      return console.ask "Accept what is not declared, and report it no more?"
    end
    console.note "There is no terminal to ask on. Add --yes to accept without being asked."
  end

  local drifted, warnings = opened:run("drift", { accept = true, confirm = confirm })
  warn(warnings)
  local left = 0
  for _, found in ipairs(drifted) do
    local stays = found.gone
    for _, change in ipairs(found.changes) do
      stays = stays or change.declared
    end
    left = left + (stays and 1 or 0)
  end

  local said = (isAsked and "Accepted what is not declared." or "There is nothing to accept.")
    .. (left > 0 and " What differs from the program stays drift until you edit that, or run up." or "")
  console.result(args, drifted, (args.yes and renderDrift(drifted, console.style()) .. "\n" or "") .. said)
  return left > 0 and DRIFTED or 0
end

---A stack that cannot be read does not hide the drift of the others.
local function ofSeveral(opened, args)
  console.check(not args.accept, "--accept is for one stack; name it with --stack")
  local byStack, err, more = opened:try("drift", {})
  warn(byStack and more)
  local found, parts, status = byStack or more or {}, {}, 0
  for index, name in ipairs(sortedKeys(found)) do
    parts[index] = ("Stack %s:\n%s"):format(name, renderDrift(found[name], console.style()))
    status = found[name][1] and DRIFTED or status
  end

  if byStack or parts[1] and not args.json then
    console.result(args, found, table.concat(parts, "\n\n"))
  end
  console.check(byStack, err)
  return status
end

---@type azure.cli.Command
return {
  examples = { "azlua drift --all", "azlua drift --stack prod --accept" },

  describe = function(parser)
    session.describeFile(parser)
    session.describe(parser, { program = true, yes = true, several = true })
    session.describeLock(parser)
    parser:flag("--accept", "Report the changes that are not declared no more. Azure is left alone.")
    parser:flag("--no-listings", "Read each resource by its own request, and none from a listing.")
  end,

  run = function(args)
    local opened <close> = session.open(args, { program = true, azure = true, stdout = true, several = true })
    if opened.several then
      return ofSeveral(opened, args)
    elseif args.accept then
      return accept(opened, args)
    end

    local drifted, warnings = opened:run("drift", {})
    warn(warnings)
    console.result(args, drifted, renderDrift(drifted, console.style()))
    return drifted[1] and DRIFTED or 0
  end,
}
