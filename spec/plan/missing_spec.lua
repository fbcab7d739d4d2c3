-- A deployment stack goes on listing a resource that someone has deleted.
local azure = require "azure"
local fixture = require "spec.support.fixture"
local scenario = require "spec.support.scenario"

local IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities"
local CHILD = IDENTITY .. "/app/federatedIdentityCredentials/main"

local function stack()
  local resources = {}
  for index, name in ipairs { "app", "other" } do
    resources[index] = { type = IDENTITY, apiVersion = "2023-01-31", name = name, location = "eastus" }
  end
  return azure.resources.DeploymentStackAtResourceGroup("stack", {
    deploymentStackName = "stack",
    resourceGroupName = fixture.group().name,
    template = { resources = resources },
    actionOnUnmanage = { resources = "delete" },
    denySettings = { mode = "none" },
  })
end

local function onlyStack()
  stack()
end

local function stackAndChild()
  azure.managedidentity.FederatedIdentityCredential("ci", {
    resourceGroupName = "rg",
    resourceName = "app",
    federatedIdentityCredentialResourceName = "main",
    issuer = "https://example.com",
    subject = "main",
    audiences = { "api://AzureADTokenExchange" },
  }, { dependsOn = stack() })
end

local function delete(world, name)
  assert(world.client:delete(world:id(IDENTITY .. "/" .. name)):wait())
end

describe("a deployment stack's resource that someone has deleted", function()
  for title, before in pairs { ["was there"] = stackAndChild, ["is new"] = onlyStack } do
    it("is made again for a declared child that " .. title, function()
      local world <close> = fixture.start()
      assert(world:up(before))
      delete(world, "app")

      local step = fixture.step(assert(world:preview(stackAndChild)), "stack")
      assert.equal("update", step.op)
      assert.matches("gone from Azure", step.note)
      assert.same({ { op = "create", type = IDENTITY, id = world:id(IDENTITY .. "/app") } }, step.inside)

      assert(world:up(stackAndChild))
      assert.truthy(world.emulator:get(world:id(CHILD)))
      assert.same({}, fixture.ops(world:preview(stackAndChild)))
    end)
  end

  it("is made again once in a run of several rounds", function()
    local world <close> = fixture.start()
    assert(world:up(stackAndChild))
    delete(world, "app")

    local result = assert(world:up(function()
      stackAndChild()
      fixture.identity("late", { name = scenario.late(fixture.identity "source", "late") })
    end))
    assert.same({}, result.warnings)
    assert.truthy(world.emulator:get(world:id(CHILD)))
  end)

  it("is not read while nothing is declared in it", function()
    local world <close> = fixture.start()
    assert(world:up(stackAndChild))
    delete(world, "other")
    assert.same({}, fixture.ops(world:preview(stackAndChild)))
  end)

  it("is not taken for gone when its read is refused", function()
    local world <close> = fixture.start()
    assert(world:up(stackAndChild))
    world.emulator:inject { method = "GET", path = "/app$", status = 403 }
    assert.same({}, fixture.ops(world:preview(stackAndChild)))
  end)
end)
