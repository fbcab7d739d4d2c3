-- A web app that reads a secret from Key Vault with a managed identity, so that no password is in its settings.
--
--   azlua up examples/web_app.lua --local
local azure = require "azure"

local config = ... or {}
local KEY_VAULT_SECRETS_USER = "4633458b-17de-408a-b874-0445c86b69e6"

local group = azure.resources.ResourceGroup("shop", { location = config.location or "westeurope" })
local identity =
  azure.managedidentity.UserAssignedIdentity("shop-identity", { resourceGroupName = group.name })

local vault = azure.keyvault.Vault("shop-vault", {
  resourceGroupName = group.name,
  properties = {
    tenantId = identity.tenantId,
    sku = { family = "A", name = "standard" },
    enableRbacAuthorization = true,
  },
})
local password = azure.keyvault.Secret("database-password", {
  properties = { value = azure.secret(config.databasePassword or "replace-with-the-database-password") },
}, { parent = vault })

local mayReadSecrets = azure.authorization.RoleAssignment("shop-reads-secrets", {
  scope = vault.id,
  roleDefinitionId = "/providers/Microsoft.Authorization/roleDefinitions/" .. KEY_VAULT_SECRETS_USER,
  principalId = identity.principalId,
  principalType = "ServicePrincipal", -- spares the wait for the new identity to replicate
})

local plan = azure.web.AppServicePlan("shop-plan", {
  resourceGroupName = group.name,
  kind = "linux",
  reserved = true,
  sku = { name = "B1", tier = "Basic" },
})
local app = azure.web.WebApp("shop-app", {
  resourceGroupName = group.name,
  serverFarmId = plan.id,
  httpsOnly = true,
  identity = { type = "UserAssigned", userAssignedIdentities = { identity.id } },
  keyVaultReferenceIdentity = identity.id,
  siteConfig = {
    linuxFxVersion = "NODE|20-lts",
    minTlsVersion = "1.2",
    appSettings = {
      {
        name = "DATABASE_PASSWORD",
        value = azure.format("@Microsoft.KeyVault(VaultName=%s;SecretName=%s)", vault.name, password.name),
      },
    },
  },
}, { dependsOn = { mayReadSecrets } })

return { url = "https://" .. app.defaultHostName, vaultId = vault.id }
