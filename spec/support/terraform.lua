-- Runs Terraform against an emulator, and nothing else.
local shell = require "spec.support.shell"

local CLOSED_PORT = "http://127.0.0.1:1"

-- With no `direct` block, a provider comes from the disk or not at all.
local SETTINGS = [[
disable_checkpoint = true
provider_installation {
  filesystem_mirror { path = "%s/plugins" }
}
]]

local terraform = {}

-- Every endpoint comes from the emulator's metadata. What is sent to any other host goes to a proxy that is not
-- there, and the path has no `az`. `home` is where Terraform is installed.
function terraform.environment(home, emulator, dir)
  local env = emulator:env()
  env.ARM_METADATA_HOSTNAME = emulator.url:match "//(.*)"
  env.ARM_PROVIDER_ENHANCED_VALIDATION = "false"
  env.HTTP_PROXY, env.HTTPS_PROXY = CLOSED_PORT, CLOSED_PORT
  env.PATH = home .. "/bin"
  env.CHECKPOINT_DISABLE, env.TF_INPUT, env.TF_CLI_ARGS = "1", "0", "-no-color"
  env.TF_CLI_CONFIG_FILE = shell.write(dir .. "/terraformrc", SETTINGS:format(home))
  return env
end

return terraform
