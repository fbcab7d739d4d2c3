local madeByAzure = require "azure.catalog.rules.common.made_by_azure"
local AUTOSCALED = require "azure.catalog.rules.common.autoscaled"

local function extension(made)
  return {
    source = "Microsoft's types; azurerm's docs",
    turn = "parent",
    secrets = { "properties.protectedSettings" },
    withheld = { "properties.protectedSettings" },
    likelyCreateOnly = { "properties.publisher" },
    madeByAzure = made,
  }
end
local SCALE_SET_SECRETS = {
  "properties.virtualMachineProfile.extensionProfile.extensions.*.properties.protectedSettings",
  "properties.virtualMachineProfile.osProfile.adminPassword",
  "properties.virtualMachineProfile.osProfile.customData",
}
local MACHINE_SECRETS = { "properties.osProfile.adminPassword", "properties.osProfile.customData" }

local IMAGE = "properties.storageProfile.imageReference."
local OS_DISK = "properties.storageProfile.osDisk."
local DATA_DISK = "properties.storageProfile.dataDisks.*."
local INTERFACE = "properties.networkProfile.networkInterfaces.*."
local PROFILE = "properties.virtualMachineProfile."
local DISKS = "Microsoft.Compute/disks"

---@type table<string, azure.Rules>
return {
  ["Microsoft.Compute/availabilitySets"] = {
    source = "azurerm's docs",
    likelyCreateOnly = { "properties.platformFaultDomainCount", "properties.platformUpdateDomainCount" },
  },
  [DISKS] = {
    source = "Microsoft's types; azurerm's docs",
    createOnly = { "extendedLocation", "properties.creationData" },
    growOnly = { "properties.diskSizeGB" },
    likelyCreateOnly = { "properties.hyperVGeneration", "properties.securityProfile", "zones" },
  },
  ["Microsoft.Compute/snapshots"] = {
    source = "Microsoft's types; azurerm's docs",
    createOnly = { "extendedLocation", "properties.creationData" },
    likelyCreateOnly = { "properties.incremental" },
    implied = { ["properties.incremental"] = false },
  },
  ["Microsoft.Compute/virtualMachines"] = {
    source = "Microsoft's types; the refusal to change `imageReference` in its docs; azurerm's docs; recordings; pulumi/pulumi-azure-native#1117",
    nameRule = { max = 64 },
    turn = "self",
    -- Microsoft's types say so of the names. Azure refuses another image with PropertyChangeNotAllowed.
    createOnly = {
      "properties.osProfile.adminUsername",
      "properties.osProfile.computerName",
      IMAGE .. "id",
      IMAGE .. "offer",
      IMAGE .. "publisher",
      IMAGE .. "sku",
      IMAGE .. "version",
    },
    likelyCreateOnly = {
      "extendedLocation",
      "plan",
      "properties.availabilitySet",
      "properties.evictionPolicy",
      "properties.osProfile.adminPassword",
      "properties.osProfile.customData",
      "properties.osProfile.linuxConfiguration.disablePasswordAuthentication",
      "properties.osProfile.linuxConfiguration.ssh",
      "properties.osProfile.windowsConfiguration.timeZone",
      "properties.platformFaultDomain",
      "properties.priority",
      IMAGE .. "communityGalleryImageId",
      IMAGE .. "sharedGalleryImageId",
      OS_DISK .. "diffDiskSettings",
      OS_DISK .. "managedDisk.storageAccountType",
      OS_DISK .. "name",
      "zones",
    },
    implied = { ["properties.priority"] = "Regular" },
    secrets = MACHINE_SECRETS,
    withheld = MACHINE_SECRETS,
    takes = {
      { path = INTERFACE .. "id", when = INTERFACE .. "properties.deleteOption", is = { "Delete" } },
      { path = OS_DISK .. "managedDisk.id", when = OS_DISK .. "deleteOption", is = { "Delete" } },
      { path = DATA_DISK .. "managedDisk.id", when = DATA_DISK .. "deleteOption", is = { "Delete" } },
    },
    -- The disk that Azure made from the image outlives the machine, and then no longer says `managedBy`.
    leaves = {
      { type = DISKS, name = "{name}_OsDisk_1_*" },
      { type = DISKS, name = "{name}_disk1_*" },
      { type = DISKS, nameAt = OS_DISK .. "name", when = OS_DISK .. "createOption", is = { "FromImage" } },
    },
  },
  ["Microsoft.Compute/virtualMachines/extensions"] = extension(),
  ["Microsoft.Compute/virtualMachines/runCommands"] = {
    source = "Microsoft's types",
    secrets = { "properties.protectedParameters" },
  },
  ["Microsoft.Compute/virtualMachineScaleSets"] = {
    source = "Microsoft's types; azurerm's docs; recordings",
    nameRule = { max = 64 },
    turn = "self",
    collections = { [PROFILE .. "extensionProfile.extensions"] = { key = "name", child = "extensions" } },
    likelyCreateOnly = {
      "plan",
      "properties.orchestrationMode",
      "properties.platformFaultDomainCount",
      "properties.zoneBalance",
      PROFILE .. "evictionPolicy",
      PROFILE .. "osProfile.adminUsername",
      PROFILE .. "osProfile.computerNamePrefix",
      PROFILE .. "priority",
      PROFILE .. "storageProfile.imageReference.offer",
      PROFILE .. "storageProfile.imageReference.publisher",
      PROFILE .. "storageProfile.osDisk.managedDisk.storageAccountType",
    },
    implied = { [PROFILE .. "priority"] = "Regular" },
    movedBy = AUTOSCALED,
    secrets = SCALE_SET_SECRETS,
    withheld = SCALE_SET_SECRETS,
  },
  ["Microsoft.Compute/virtualMachineScaleSets/extensions"] = extension {
    from = "properties.virtualMachineProfile.extensionProfile",
  },
  ["Microsoft.Compute/virtualMachineScaleSets/virtualMachines"] = madeByAzure "Microsoft's types, in which it is an instance of the set",
  ["Microsoft.Compute/virtualMachineScaleSets/virtualMachines/extensions"] = extension(),
}
