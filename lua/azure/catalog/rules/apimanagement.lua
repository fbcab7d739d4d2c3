local madeByAzure = require "azure.catalog.rules.common.made_by_azure"
local AUTOSCALED = require "azure.catalog.rules.common.autoscaled"

local SERVICE = "Microsoft.ApiManagement/service"

-- A link between two entities, which answers a GET with 405.
local LINK = { source = "Microsoft's types; a recorded 405", readBy = { listing = true } }

-- A product's APIs and groups are each listed in two ways, so one that we declare would be foreign in the other.
local PRODUCT_LINK = { source = LINK.source, readBy = LINK.readBy, madeByAzure = { named = { "*" } } }
local LINK_OBJECT = madeByAzure "Microsoft's types, in which it is another view of a link"
local OLD_NAME = madeByAzure "Microsoft's types, in which it is an old version's name for another type"
local PORTAL = madeByAzure "Microsoft's types; unconfirmed: that every service has these"
local FROM_DEFINITION =
  madeByAzure("Microsoft's types, in which an API's `value` is imported", { from = "properties.value" })

local SUBSCRIPTION = {
  source = "Microsoft's types; azurerm's docs; unconfirmed: the name of the built-in one",
  secrets = { "properties.primaryKey", "properties.secondaryKey" },
  withheld = { "properties.primaryKey", "properties.secondaryKey" },
  madeByAzure = { named = { "master" } },
}

---@type table<string, azure.Rules>
return {
  [SERVICE] = {
    source = "azurerm's soft deletion of API Management",
    softDelete = {
      at = "providers/Microsoft.ApiManagement/locations/{location}/deletedservices/{name}",
      idAt = "properties.serviceId",
      recover = { ["properties.restore"] = true },
      purge = "DELETE",
    },
    globalName = true,
    nameCheck = { at = "checkNameAvailability", apiVersion = "2022-08-01", unless = { "properties.restore" } },
    movedBy = AUTOSCALED,
    withheld = { "properties.restore" },
    secrets = {
      "properties.certificates.*.encodedCertificate",
      "properties.hostnameConfigurations.*.encodedCertificate",
    },
  },
  [SERVICE .. "/api-version-sets"] = OLD_NAME,
  [SERVICE .. "/apis"] = {
    source = "Pulumi's names; the sample API in Microsoft's examples",
    madeByAzure = { named = { "echo-api" } },
    renames = {
      soapApiType = "apiType",
      translateRequiredQueryParametersConduct = "translateRequiredQueryParameters",
    },
    withheld = { "properties.format", "properties.value" },
  },
  [SERVICE .. "/apis/operations"] = FROM_DEFINITION,
  [SERVICE .. "/apis/schemas"] = FROM_DEFINITION,
  [SERVICE .. "/apis/tagDescriptions"] = FROM_DEFINITION,
  [SERVICE .. "/apis/tags"] = FROM_DEFINITION,
  [SERVICE .. "/backends"] = {
    source = "Microsoft's types",
    secrets = {
      "properties.credentials.authorization.parameter",
      "properties.credentials.header",
      "properties.credentials.query",
    },
  },
  [SERVICE .. "/caches"] = { source = "Microsoft's types", secrets = { "properties.connectionString" } },
  [SERVICE .. "/certificates"] = {
    source = "Microsoft's types",
    secrets = { "properties.data" },
    withheld = { "properties.data" },
  },
  [SERVICE .. "/contentTypes"] = PORTAL,
  [SERVICE .. "/gateways/apis"] = LINK,
  [SERVICE .. "/groups"] = madeByAzure(
    "Microsoft's types",
    { marked = { ["properties.builtIn"] = { "true" } } }
  ),
  [SERVICE .. "/groups/users"] = LINK,
  [SERVICE .. "/loggers"] = { source = "Microsoft's types", secrets = { "properties.credentials.*" } },
  [SERVICE .. "/namedValues"] = { source = "Microsoft's types", secrets = { "properties.value" } },
  [SERVICE .. "/notifications"] = PORTAL,
  [SERVICE .. "/notifications/recipientEmails"] = LINK,
  [SERVICE .. "/notifications/recipientUsers"] = LINK,
  [SERVICE .. "/portalconfigs"] = PORTAL,
  [SERVICE .. "/portalRevisions"] = PORTAL,
  [SERVICE .. "/portalsettings"] = PORTAL,
  -- Its own DELETE wants leave to delete its subscriptions too, which may be other people's.
  [SERVICE .. "/products"] = {
    source = "azurerm's delete of a product; the sample products in Microsoft's tutorials",
    goesWithParent = true,
    madeByAzure = { named = { "starter", "unlimited" } },
  },
  [SERVICE .. "/products/apiLinks"] = LINK_OBJECT,
  [SERVICE .. "/products/apis"] = PRODUCT_LINK,
  [SERVICE .. "/products/groupLinks"] = LINK_OBJECT,
  [SERVICE .. "/products/groups"] = PRODUCT_LINK,
  [SERVICE .. "/properties"] = OLD_NAME,
  [SERVICE .. "/subscriptions"] = SUBSCRIPTION,
  [SERVICE .. "/templates"] = madeByAzure(
    "Microsoft's types",
    { marked = { ["properties.isDefault"] = { "true" } } }
  ),
  [SERVICE .. "/tenant"] = PORTAL,
  [SERVICE .. "/users"] = madeByAzure("unconfirmed: the administrator's name", { named = { "1" } }),
  [SERVICE .. "/workspaces/groups/users"] = LINK,
  [SERVICE .. "/workspaces/notifications/recipientEmails"] = LINK,
  [SERVICE .. "/workspaces/notifications/recipientUsers"] = LINK,
  [SERVICE .. "/workspaces/subscriptions"] = SUBSCRIPTION,
}
