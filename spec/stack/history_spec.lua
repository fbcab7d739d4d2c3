local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"
local shell = require "spec.support.shell"
local one = fixture.one

local function history(world)
  return assert(world:stack():history())
end

describe("a stack's history", function()
  it("tells who has run what, the newest first, and leaves out runs with nothing to do", function()
    local world <close> = fixture.start()
    assert.same({}, history(world))
    assert(world:up(one(fixture.nsg, "web")))
    assert(world:up())
    assert(world:up(one(fixture.nsg, "web", { tags = { tier = "canary" } })))
    assert(world:destroy())

    local runs = history(world)
    assert.same({ 3, "destroy", true }, { runs[1].run, runs[1].operation, runs[1].succeeded })
    assert.same(
      { "update", "web", "done" },
      { runs[2].steps[1].op, runs[2].steps[1].name, runs[2].steps[1].status }
    )
    assert.equal(assert(world.client:identity()).clientId, runs[3].by)
    assert.matches("^%d+%-%d+%-%d+T[%d:]+Z$", runs[3].time)
    assert.not_matches("canary", shell.read(world:path "history.jsonl"))
  end)

  it("keeps a failure's cause, without the secret that it echoes", function()
    local world <close> = fixture.start()
    world.emulator:inject {
      method = "PUT",
      path = "/db",
      status = 400,
      code = "Weak",
      message = "first-Passw0rd!",
    }
    scenario.refusal(world:up(one(scenario.server)))

    local run = history(world)[1]
    assert.same(
      { false, "Weak", "db", "failed" },
      { run.succeeded, run.error.code, run.error.resource, run.steps[1].status }
    )
    assert.not_matches("Passw0rd", shell.read(world:path "history.jsonl"))
  end)

  it("has a run as cut short from before its first change", function()
    local seen
    local world <close> = fixture.start()
    world.options.onEvent = function()
      seen = seen or shell.read(world:path "history.jsonl")
    end
    assert(world:up(scenario.groupAlone))
    shell.write(world:path "history.jsonl", seen)

    local run = history(world)[1]
    assert.same({ true, false, "rg" }, { run.cutShort, run.succeeded, run.steps[1].name })
  end)

  it("keeps the last hundred runs", function()
    local world <close> = fixture.start()
    assert(world:up(scenario.groupAlone))
    local header, line = shell.read(world:path "history.jsonl"):match "^(.-\n)(.-\n)"
    shell.write(world:path "history.jsonl", header .. line:rep(150))
    assert(world:destroy())
    assert.same({ 100, "destroy" }, { #history(world), history(world)[1].operation })
  end)

  it("keeps the oldest of many large runs, without their steps", function()
    local world <close> = fixture.start()
    assert(world:up(scenario.groupAlone))
    local header, line = shell.read(world:path "history.jsonl"):match "^(.-\n)(.-\n)"
    local large = azure.json.decode(line)
    for index = 1, 200 do
      large.steps[index] = large.steps[1]
    end
    shell.write(world:path "history.jsonl", header .. (azure.json.encode(large) .. "\n"):rep(40))

    assert(world:destroy())

    local runs = history(world)
    assert.same({ 41, 200, 0, 200 }, { #runs, #runs[2].steps, #runs[41].steps, runs[41].moreSteps })
    assert.is_true(#shell.read(world:path "history.jsonl") < 300e3)
  end)

  it("does no harm when it is damaged, and is left alone when it is a later release's", function()
    local world <close> = fixture.start()
    assert(world:up(scenario.groupAlone))
    shell.write(world:path "history.jsonl", "\0 torn")
    assert(world:up(one(fixture.nsg, "web")))
    assert.equal(1, #history(world))

    local later = '{"format":"lua-azure history","version":2}\n'
    shell.write(world:path "history.jsonl", later)
    assert.matches("not in the stack's history", assert(world:destroy()).warnings[1])
    assert.equal(later, shell.read(world:path "history.jsonl"))
    assert.matches("newer release", scenario.refusal(world:stack():history()).message)
  end)

  it("opens as format 1 wrote it", function()
    local runs = assert(azure.stack({ state = "spec/state/history1" }):history())
    assert.same({ 2, true, "rg" }, { #runs, runs[1].cutShort, runs[2].steps[1].name })
  end)

  it("is shown by azlua, with the commit of the checkout", function()
    local directory = shell.scratch()
    shell.write(
      directory .. "/infra.lua",
      'require("azure").resources.ResourceGroup("shop", { location = "eastus" })'
    )
    local function run(...)
      return shell.run({ ... }, { dir = directory }).stdout
    end
    run("git", "init", "-q")
    run(
      "git",
      "-c",
      "user.name=t",
      "-c",
      "user.email=t@example.com",
      "commit",
      "-q",
      "--allow-empty",
      "-m",
      "first"
    )
    run("git", "pack-refs", "--all")
    run(os.getenv "AZLUA", "up", "--local", "--yes")

    local commit = run("git", "rev-parse", "HEAD"):sub(1, 10)
    assert.matches("\n1 .* up .*" .. commit .. "  succeeded", run(os.getenv "AZLUA", "history", "--local"))
    assert.matches("create shop .*: done", run(os.getenv "AZLUA", "history", "1", "--local"))
  end)
end)
