local newProject = require "spec.support.project"
local shell = require "spec.support.shell"

local XTERM = { TERM = "xterm" }

describe("azlua on a terminal", function()
  it("asks, and takes anything but yes for no", function()
    local project = newProject()
    local declined = project:interactive("\n", { "up", "--local" }, XTERM)
    assert.equal(1, declined.status)
    assert.matches("%[y/N%].*nothing was changed", declined.stdout)
    assert.matches("2 created", project:interactive("y\n", { "up", "--local" }, XTERM).stdout)
  end)

  it("wants the whole word before it deletes", function()
    local project = newProject()
    project:check("up", "--local", "--yes")
    assert.equal(1, project:interactive("y\n", { "destroy", "--local" }, XTERM).status)
    assert.matches("2 deleted", project:interactive("yes\n", { "destroy", "--local" }, XTERM).stdout)
  end)

  it("colours the plan, unless NO_COLOR is set", function()
    local project, words = newProject(), { "preview", "--local" }
    assert.matches("\27[32m  + create", project:interactive("", words, XTERM).stdout, 1, true)
    assert.not_matches(
      "\27%[[%d;]*m",
      project:interactive("", words, { TERM = "xterm", NO_COLOR = "1" }).stdout
    )
    assert.not_matches("\27", project:interactive("", words, { TERM = "dumb" }).stdout)
  end)

  it("shows what is under way", function()
    local project = newProject()
    local _ <close> = project:connect { lro = 0.4 }
    assert.matches(
      "creating +0%.%ds.-hub.-1 of 2 done",
      project:interactive("", { "up", "--yes" }, XTERM).stdout
    )
  end)
end)

describe("azlua, interrupted", function()
  local function awaitLine(process, pattern)
    repeat
      local line = assert(process:readLine(), process:stderr())
    until line:find(pattern)
  end

  for _, signal in ipairs { "INT", "TERM" } do
    it("stops at SIG" .. signal .. " and leaves a state that a rerun finishes", function()
      local project = newProject()
      local _ <close> = project:connect { lro = 0.5, latency = 0.05 }
      local run <close> = shell.start({ os.getenv("AZLUA"), "up", "--yes" }, project)
      awaitLine(run, "2 to create")
      run:signal(signal)
      local result = run:wait()
      assert.equal(1, result.status)
      assert.matches("Stopping", result.stderr)
      project:check("up", "--yes")
      assert.equal(2, project:json("preview").summary.same)
    end)
  end

  it("exits at once at the second signal", function()
    local project = newProject 'print("spinning") io.stdout:flush() while true do end'
    local run <close> = shell.start({ os.getenv("AZLUA"), "up", "--local" }, project)
    awaitLine(run, "spinning")
    run:signal "INT"
    run:signal "TERM"
    assert.equal(128 + 15, run:wait().status)
  end)
end)
