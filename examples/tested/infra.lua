-- Storage for uploads. infra_spec.lua, beside this file, tests it with no Azure account.
local azure = require "azure"

local config = ... or {}
local production = config.environment == "production"

local group = azure.resources.ResourceGroup("uploads", { location = config.location or "westeurope" })
local account = azure.storage.StorageAccount("files", {
  resourceGroupName = group.name,
  kind = "StorageV2",
  sku = { name = production and "Standard_GZRS" or "Standard_LRS" },
  allowBlobPublicAccess = false,
  minimumTlsVersion = "TLS1_2",
}, { protect = production })
local container = azure.storage.BlobContainer("incoming", { publicAccess = "None" }, { parent = account })

return { accountId = account.id, containerId = container.id }
