-- Terraform's azurerm provider against the strict emulator. It shares no code with ours, and reads answers closely.
local azure = require "azure"
local environment = require("spec.support.terraform").environment
local shell = require "spec.support.shell"

local HOME = os.getenv("TOOLS") .. "/terraform"

describe("Terraform's azurerm provider", function()
  it("applies, plans clean and destroys everyday resources #slow", function()
    assert(shell.exists(HOME .. "/bin/terraform"), HOME .. " is absent, so this check cannot run")
    local emulator <close> = assert(azure.emulator.start { strict = true, tls = true })
    local dir = shell.scratch()
    shell.write(dir .. "/main.tf", shell.read "spec/conformance/emulator/everyday.tf")
    local options = { dir = dir, env = environment(HOME, emulator, dir) }
    local function terraform(...)
      return shell.check({ HOME .. "/bin/terraform", ... }, options)
    end

    terraform "init"
    assert.matches("Resources: 22 added", terraform("apply", "-auto-approve", "-parallelism=30"), 1, true)
    assert.matches("No changes", terraform("plan", "-detailed-exitcode"), 1, true)

    -- A public vault fails unless its data plane lets the provider in, and says that there are no contacts.
    local contacts
    for _, request in ipairs(emulator:requests()) do
      contacts = request.path:find "/certificates/contacts$" and request.status or contacts
    end
    assert.equal(404, contacts)

    local client <close> = emulator:client()
    local account = ("/subscriptions/%s/resourceGroups/shop/providers/Microsoft.Storage/storageAccounts/shopfiles"):format(
      emulator.subscriptionId
    )
    local keys = assert(client:action(account, "listKeys"):wait()).keys
    assert.equal(keys[1].value, terraform("output", "-raw", "storage_key"))

    assert.matches(
      "Resources: 22 destroyed",
      terraform("destroy", "-auto-approve", "-parallelism=30"),
      1,
      true
    )
    assert.same({}, emulator:resources())
  end)
end)

describe("Terraform's azuread provider", function()
  it("applies, plans clean and destroys one of each kind of object #slow", function()
    local emulator <close> = assert(azure.emulator.start { tls = true })
    local dir = shell.scratch()
    shell.write(dir .. "/main.tf", shell.read "spec/conformance/emulator/entra.tf")
    local options = { dir = dir, env = environment(HOME, emulator, dir) }
    local function terraform(...)
      return shell.check({ HOME .. "/bin/terraform", ... }, options)
    end

    terraform "init"
    assert.matches("Resources: 8 added", terraform("apply", "-auto-approve"), 1, true)
    assert.matches("No changes", terraform("plan", "-detailed-exitcode"), 1, true)
    assert.matches("Resources: 8 destroyed", terraform("destroy", "-auto-approve"), 1, true)
  end)
end)
