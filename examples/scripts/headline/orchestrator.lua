-- Makes, changes and deletes an orchestrator of a delegated network's controller, in the controller's group.
--
--   lua5.4 orchestrator.lua CONTROLLER_ID
local azure = require "azure"

local controllerId = assert(..., "usage: orchestrator.lua CONTROLLER_ID")
local client <close> = assert(azure.client())

local Orchestrator = azure.delegatednetwork.OrchestratorInstanceServiceDetails
local declared = Orchestrator("example", {
  resourceGroupName = azure.id(controllerId).resourceGroupName,
  kind = "Kubernetes",
  controllerDetails = { id = controllerId },
})
local orchestrator = assert(client:create(declared):wait())

orchestrator = assert(client:update(orchestrator, { tags = { reviewed = "yes" } }):wait())
print(orchestrator.name, orchestrator.kind, orchestrator.tags.reviewed)
assert(client:delete(orchestrator):wait())
