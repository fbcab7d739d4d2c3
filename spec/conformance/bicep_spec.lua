local shell = require "spec.support.shell"

local BICEP = os.getenv "TOOLS" .. "/bicep"
local ENV = { CONDA_PREFIX = BICEP, DOTNET_ROOT = BICEP .. "/lib/dotnet", DOTNET_CLI_TELEMETRY_OPTOUT = "1" }

-- Bicep's own findings are coded BCP. BCP081 says only that this Bicep is older than an API version.
local function findings(directory, ...)
  local result = shell.run({ BICEP .. "/bin/bicep", ... }, { dir = directory, env = ENV })
  assert.equal(0, result.status, result.stderr)
  local found = {}
  for line in result.stderr:gmatch "[^\n]*BCP%d+[^\n]*" do
    found[#found + 1] = not line:find "BCP081" and line or nil
  end
  return found
end

describe("the export of", function()
  for _, example in ipairs { "headline", "hub_and_spoke", "web_app", "aks", "tested/infra" } do
    it(example .. " passes bicep decompile and bicep build with no error and no property warning", function()
      assert(shell.exists(BICEP .. "/bin/bicep"), "bicep is absent, so this cannot be checked")
      local directory = shell.scratch()
      local argv = { os.getenv "AZLUA", "export", "examples/" .. example .. ".lua", "--state", directory }
      shell.write(directory .. "/main.json", shell.check(argv))
      assert.same({}, findings(directory, "decompile", "main.json"))
      assert.same({}, findings(directory, "build", "--no-restore", "main.bicep", "--outfile", "rebuilt.json"))
    end)
  end
end)
