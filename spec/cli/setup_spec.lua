local shell = require "spec.support.shell"

-- Runs tools/setup on a make-believe system, whose commands are these scripts and a few harmless real ones.
local function setUpOn(scripts)
  local bin = shell.scratch()
  for name, body in pairs(scripts) do
    shell.check { "chmod", "+x", shell.write(bin .. "/" .. name, "#!/bin/sh\n" .. body .. "\n") }
  end
  shell.check { "sh", "-c", 'for tool in env grep tr xargs; do ln -s "$(command -v $tool)" "$0"; done', bin }
  return shell.run({ "tools/setup", "build" }, { env = { PATH = bin } })
end

local LACKS_JANSSON = 'case "$*" in *jansson*) exit 1 ;; *) echo installed ;; esac'

describe("set-up", function()
  it("installs only what is missing, through sudo, and says so", function()
    local result =
      setUpOn { id = "echo 1000", sudo = 'echo "sudo $*"', ["apt-get"] = "", ["dpkg-query"] = LACKS_JANSSON }
    assert.equal("setup: installing with apt-get: libjansson-dev\n", result.stderr)
    assert.matches("\nsudo [^\n]*apt%-get install [^\n]*%-%-no%-remove libjansson%-dev\n$", result.stdout)
  end)

  it("does nothing when nothing is missing", function()
    local result = setUpOn { ["apt-get"] = "echo called", ["dpkg-query"] = "echo installed" }
    assert.same({ status = 0, stdout = "", stderr = "" }, result)
  end)

  it("says what to ask for when it cannot become root", function()
    local result = setUpOn { id = "echo 1000", ["apt-get"] = "", ["dpkg-query"] = LACKS_JANSSON }
    assert.equal(1, result.status)
    assert.matches("apt-get install libjansson-dev", result.stderr, 1, true)
  end)

  it("names the packages on a system with no apt, and lets the build go on", function()
    local result = setUpOn {}
    assert.equal(0, result.status)
    assert.matches("lua5.4.*libcurl.*libmicrohttpd", result.stderr)
  end)
end)
