-- Makes, changes and deletes a version of an application type in a Service Fabric managed cluster.
--
--   lua5.4 application_version.lua APPLICATION_TYPE_ID PACKAGE_URL
local azure = require "azure"

local typeId, url = ...
assert(url, "usage: application_version.lua APPLICATION_TYPE_ID PACKAGE_URL")
local client <close> = assert(azure.client())

local declared = azure.servicefabric.ManagedClusterApplicationTypeVersion("example", {
  version = "0.0.1-example",
  appPackageUrl = url,
}, { parent = typeId })
local version = assert(client:create(declared):wait())

version = assert(client:update(version, { tags = { reviewed = "yes" } }):wait())
print(version.name, version.provisioningState, version.tags.reviewed)
assert(client:delete(version):wait())
