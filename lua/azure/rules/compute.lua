local EXTENSION = {
  turn = "parent",
  secrets = { "properties.protectedSettings" },
  withheld = { "properties.protectedSettings" },
}
local SCALE_SET_SECRETS = {
  "properties.virtualMachineProfile.extensionProfile.extensions.*.properties.protectedSettings",
  "properties.virtualMachineProfile.osProfile.adminPassword",
  "properties.virtualMachineProfile.osProfile.customData",
}
local MACHINE_SECRETS = { "properties.osProfile.adminPassword", "properties.osProfile.customData" }

---@type table<string, azure.Rules>
return {
  ["Microsoft.Compute/virtualMachines"] = {
    nameRule = { max = 64 },
    turn = "self",
    createOnly = { "properties.osProfile.adminUsername", "properties.osProfile.computerName" },
    secrets = MACHINE_SECRETS,
    withheld = MACHINE_SECRETS,
  },
  ["Microsoft.Compute/virtualMachines/extensions"] = EXTENSION,
  ["Microsoft.Compute/virtualMachines/runCommands"] = { secrets = { "properties.protectedParameters" } },
  ["Microsoft.Compute/virtualMachineScaleSets"] = {
    nameRule = { max = 64 },
    turn = "self",
    collections = {
      ["properties.virtualMachineProfile.extensionProfile.extensions"] = {
        key = "name",
        child = "extensions",
      },
    },
    secrets = SCALE_SET_SECRETS,
    withheld = SCALE_SET_SECRETS,
  },
  ["Microsoft.Compute/virtualMachineScaleSets/extensions"] = EXTENSION,
  ["Microsoft.Compute/disks"] = { createOnly = { "properties.creationData" } },
  ["Microsoft.HybridCompute/machines/extensions"] = EXTENSION,
}
