-- Makes, changes and deletes an extension of an Azure Stack HCI cluster.
--
--   lua5.4 hci_extension.lua ARC_SETTING_ID
local azure = require "azure"

local arcId = assert(..., "usage: hci_extension.lua ARC_SETTING_ID")
local client <close> = assert(azure.client())

local declared = azure.azurestackhci.Extension("example", {
  publisher = "Microsoft.Azure.Monitor",
  type = "AzureMonitorWindowsAgent",
}, { parent = arcId })
local extension = assert(client:create(declared):wait())

extension = assert(client:update(extension, { enableAutomaticUpgrade = true }):wait())
print(extension.name, extension.publisher, extension.enableAutomaticUpgrade)
assert(client:delete(extension):wait())
