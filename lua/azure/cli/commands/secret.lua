local azure = require "azure"
local console = require "azure.cli.console"
local core = require "azure.core"
local session = require "azure.cli.session"
local terminal = require "azure.cli.terminal"

local LONGEST_INPUT = #"\u{FEFF}" + 1024 * 1024 + #"\r\n"

---The byte-order mark and the line end that `echo` or an editor adds are not part of the value.
local function readValue(name)
  local value
  if terminal.isTerminal(io.stdin) then
    value = console.askHidden(("Value of %s:"):format(name))
  else
    value = (io.stdin:read(LONGEST_INPUT + 1) or ""):gsub("^\u{FEFF}", ""):gsub("\r?\n$", "")
    console.check(
      not (value:find "^\xFF\xFE" or value:find "^\xFE\xFF" or value:find "^.\0" or value:find "^\0."),
      "the value is UTF-16, as `>` in Windows PowerShell writes it; save it as UTF-8. Nothing was changed"
    )
  end
  return console.check(value ~= "" and value, "no value was given, so nothing was changed")
end

local actions = {}

function actions.init(secrets, args, own)
  console.check(secrets:init { keyVaultKey = args.key_vault_key })
  local message = "Made the key of %s/%s. Commit %s: without it, generated passwords cannot be had again."
  console.result(
    args,
    { initialized = true },
    message:format(own.project, own.pattern or own.name, own.secrets)
  )
end

function actions.set(secrets, args)
  console.check(
    not args.value[1],
    "the value is read from standard input, which keeps it out of the shell's history"
  )
  console.check(secrets:list()) -- before the user types a value that could not be kept
  console.check(secrets:set(args.name, readValue(args.name)))
  console.result(args, { set = args.name }, ("Set %s."):format(args.name))
end

function actions.list(secrets, args)
  local names = console.check(secrets:list())
  if args.json or names[1] then
    console.result(args, azure.array(names), table.concat(names, "\n"))
  else
    console.note("The stack has a key, and no secret settings.")
  end
end

function actions.remove(secrets, args)
  console.check(secrets:remove(args.name))
  console.result(args, { removed = args.name }, ("Removed %s."):format(args.name))
end

function actions.rewrap(secrets, args)
  console.check(secrets:rewrap { keyVaultKey = args.key_vault_key })
  console.result(
    args,
    { rewrapped = true },
    "Wrapped the key anew. Settings and generated passwords are as they were."
  )
end

---@type azure.cli.Command
return {
  examples = {
    "AZLUA_PASSPHRASE=... azlua secret init --stack dev",
    "azlua secret init --stack prod --key-vault-key https://name.vault.azure.net/keys/azlua",
    "azlua secret set apiToken --stack prod < token.txt",
    "AZLUA_PASSPHRASE=... AZLUA_NEW_PASSPHRASE=... azlua secret rewrap",
  },

  describe = function(parser)
    session.describe(parser)
    parser:command_target("action")
    local function wrapping(name, summary)
      parser
        :command(name, summary)
        :option("--key-vault-key", "Wrap it by this key, and not by a passphrase.")
        :argname("<url>")
    end

    wrapping("init", "Make the stack's key. It never replaces one.")
    local set = parser:command("set", "Encrypt a setting, read from standard input or a hidden prompt.")
    set:argument("name", "The program gets it as the secret config.<name>.")
    set:argument("value"):args("*"):hidden(true) -- taken so that the refusal does not quote it
    parser:command("list", "List the names of the settings.")
    parser:command("remove", "Remove a setting."):argument("name", "Its name.")
    wrapping("rewrap", "Wrap the same key by AZLUA_NEW_PASSPHRASE or by a Key Vault key.")
  end,

  run = function(args)
    local opened <close> = session.open(args, { azure = true })
    actions[args.action](opened.stack:secrets(), args, core.ownOptions(opened.stack))
  end,
}
