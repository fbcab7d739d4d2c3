-- Makes, changes and deletes a deployment stack that holds one resource group.
--
--   lua5.4 deployment_stack.lua
local azure = require "azure"

local client <close> = assert(azure.client())

local declared = azure.resources.DeploymentStackAtSubscription("example", {
  location = "eastus",
  actionOnUnmanage = { resources = "delete", resourceGroups = "delete" },
  denySettings = { mode = "none" },
  template = azure.template(function()
    azure.resources.ResourceGroup("group", { resourceGroupName = "lua-azure-example", location = "eastus" })
  end),
})
local stack = assert(client:create(declared):wait())

assert(client:tag(stack, { reviewed = "yes" }):wait())
stack = assert(client:get(stack):wait())
print(stack.name, #stack.resources, stack.tags.reviewed)
assert(client:delete(stack):wait())
