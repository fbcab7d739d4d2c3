-- What an emulator with a `dir` keeps there, and what it must not.
local shell = require "spec.support.shell"
local start = require "spec.emulator.world"

local CANARY = "canary-7f3a"
local SECRET = "secrets/word?api-version=7.4"
local OLD = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/old/providers/"

local function saved(dir)
  return shell.read(dir .. "/resources.jsonl")
end

local function fromSample(name)
  local dir = shell.scratch()
  shell.write(dir .. "/resources.jsonl", shell.read("spec/emulator/version1/" .. name .. "/resources.jsonl"))
  return start { dir = dir }
end

local function fill(world)
  local _, vault = world:vault()
  local _, account = world:account()
  world:raw("PUT", vault .. SECRET, { json = { value = CANARY } })
  world:upload(account .. "docs/b", CANARY)
  return vault, account
end

describe("the saved file", function()
  it("keeps secrets and blobs, neither in plain text, at the same addresses", function()
    local dir = shell.scratch()
    local before <close> = start { dir = dir }
    local vault, account = fill(before)
    before.emulator:close()
    assert.is_nil(saved(dir):find(CANARY, 1, true))

    local after <close> = start { dir = dir }
    assert.equal(CANARY, after:raw("GET", vault .. SECRET).body.value)
    assert.equal(CANARY, after:raw("GET", account .. "docs/b").text)
  end)

  for _, strict in ipairs { false, true } do
    it("keeps what a site's action `list` gives, with strict = " .. tostring(strict), function()
      local dir = shell.scratch()
      local before <close> = start { dir = dir, strict = strict }
      local site = before:id "Microsoft.Web/sites/shop"
      local siteConfig = { appSettings = { { name = "KEY", value = CANARY } } }
      local connections = { main = { value = CANARY, type = "Custom" } }
      before:put(site, { location = "eastus", properties = { siteConfig = siteConfig } })
      before:put(site .. "/config/connectionstrings", { properties = connections })
      before.emulator:close()
      assert.is_nil(saved(dir):find(CANARY, 1, true))

      local after <close> = start { dir = dir, strict = strict }
      assert.same({ KEY = CANARY }, after:act(site .. "/config/appsettings", "list").properties)
      assert.same(connections, after:act(site .. "/config/connectionstrings", "list").properties)
      assert.same({}, after:act(site .. "/config/metadata", "list").properties)
      local publisher = after:act(site .. "/config/publishingcredentials", "list").properties
      assert.equal("$" .. site:match "[^/]+$", publisher.publishingUserName)
    end)
  end

  it("moves every address if its port has been taken", function()
    local dir = shell.scratch()
    local before <close> = start { dir = dir }
    fill(before)
    before.emulator:close()

    local _ <close> = start { port = tonumber(before.emulator.url:match "%d+$") }
    local after <close> = start { dir = dir }
    assert.not_equal(before.emulator.url, after.emulator.url)
    local address = after:get(after:id "Microsoft.KeyVault/vaults/safe/secrets/word").properties.secretUri
    assert.equal(CANARY, after:raw("GET", address .. "?api-version=7.4").body.value)
  end)

  for _, strict in ipairs { false, true } do
    it("has nothing of a deleted group, with strict = " .. tostring(strict), function()
      local dir = shell.scratch()
      local world <close> = start { dir = dir, strict = strict }
      fill(world)
      local id = world:id "Microsoft.Network/routeTables/routes"
      world:put(id, { location = "eastus", tags = { joined = "user:" .. CANARY } })
      assert.matches(CANARY, saved(dir), 1, true)

      world:delete(world.group)
      for _, trace in ipairs { CANARY, '"sealed"', '"content"' } do
        assert.is_nil(saved(dir):find(trace, 1, true), trace)
      end
    end)
  end

  it("loses one deleted among many, and a soft-deleted secret's value, by the time it closes", function()
    local dir = shell.scratch()
    local world <close> = start { dir = dir }
    local vault = fill(world)
    for number = 1, 100 do
      world.emulator:set(world.group .. number, { tags = { own = "value" .. number .. "." } })
    end

    world:delete(world.group .. 7)
    world:raw("DELETE", vault .. SECRET)
    world.emulator:close()
    assert.is_nil(saved(dir):find("value7.", 1, true))
    assert.is_nil(saved(dir):find('"sealed"', 1, true))
  end)

  it("loses an overwritten value by the time it closes, though nothing was deleted", function()
    local dir = shell.scratch()
    local world <close> = start { dir = dir }
    world:put(world.group, { location = "eastus", tags = { joined = CANARY } })
    world:put(world.group, { location = "eastus" })
    world.emulator:close()
    assert.is_nil(saved(dir):find(CANARY, 1, true))
  end)

  it("opens as the first release wrote it, and changes no address that something has copied", function()
    local world <close> = fromSample "first"
    local function blobAddress(name)
      return world:get(OLD .. "Microsoft.Storage/storageAccounts/" .. name).properties.primaryEndpoints.blob
    end
    assert.equal(6, #world.emulator:resources())
    assert.equal("https://copied.blob.azure.invalid/", blobAddress "copied")
    assert.equal(world.emulator.url .. "/files/", blobAddress "files")

    local vault = world:get(OLD .. "Microsoft.KeyVault/vaults/safe").properties.vaultUri
    assert.equal(200, world:raw("DELETE", vault .. SECRET).status)
  end)

  it("opens as it was first written with data planes", function()
    local world <close> = fromSample "planes"
    assert.equal("sesame", world:raw("GET", "/safe.vault/" .. SECRET).body.value)
    assert.equal("bytes", world:raw("GET", "/files/docs/b").text)
  end)
end)
