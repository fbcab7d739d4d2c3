# The whole estate of mixed_estate.lua, for Terraform.
variable "groups" { type = number }

provider "azurerm" {
  use_cli                         = false
  resource_provider_registrations = "none"
  features {
    # The emulator has no host name for each account. This spares Terraform the requests to the data planes.
    storage { data_plane_available = false }
  }
}

locals {
  teams     = toset([for number in range(1, var.groups + 1) : "team${number}"])
  workloads = toset([for number in range(5, var.groups + 1, 5) : "team${number}"])
  subnets   = { for pair in setproduct(local.teams, [1, 2]) : "${pair[0]}subnet${pair[1]}" => pair }
}

resource "azurerm_resource_group" "team" {
  for_each = local.teams
  name     = each.key
  location = "eastus"
}

resource "azurerm_user_assigned_identity" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}identity"
  resource_group_name = each.value.name
  location            = each.value.location
}

resource "azurerm_network_security_group" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}nsg"
  resource_group_name = each.value.name
  location            = each.value.location
}

resource "azurerm_route_table" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}routes"
  resource_group_name = each.value.name
  location            = each.value.location
}

resource "azurerm_public_ip" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}address"
  resource_group_name = each.value.name
  location            = each.value.location
  allocation_method   = "Static"
}

resource "azurerm_log_analytics_workspace" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}logs"
  resource_group_name = each.value.name
  location            = each.value.location
}

resource "azurerm_virtual_network" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}net"
  resource_group_name = each.value.name
  location            = each.value.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_servicebus_namespace" "team" {
  for_each            = azurerm_resource_group.team
  name                = "${each.key}bus"
  resource_group_name = each.value.name
  location            = each.value.location
  sku                 = "Standard"
}

resource "azurerm_storage_account" "team" {
  for_each                 = azurerm_resource_group.team
  name                     = "${each.key}files"
  resource_group_name      = each.value.name
  location                 = each.value.location
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

data "azurerm_subscription" "own" {}

resource "azurerm_role_assignment" "team" {
  for_each           = azurerm_resource_group.team
  scope              = each.value.id
  principal_id       = azurerm_user_assigned_identity.team[each.key].principal_id
  principal_type     = "ServicePrincipal"
  role_definition_id = "${data.azurerm_subscription.own.id}/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"
}

resource "azurerm_subnet" "team" {
  for_each             = local.subnets
  name                 = each.key
  resource_group_name  = each.value[0]
  virtual_network_name = azurerm_virtual_network.team[each.value[0]].name
  address_prefixes     = ["10.0.${each.value[1]}.0/24"]
}

resource "azurerm_servicebus_queue" "team" {
  for_each     = local.workloads
  name         = "orders"
  namespace_id = azurerm_servicebus_namespace.team[each.key].id
}

resource "azurerm_storage_container" "team" {
  for_each           = local.workloads
  name               = "uploads"
  storage_account_id = azurerm_storage_account.team[each.key].id
}

resource "azurerm_service_plan" "team" {
  for_each            = local.workloads
  name                = "${each.key}plan"
  resource_group_name = azurerm_resource_group.team[each.key].name
  location            = "eastus"
  os_type             = "Windows"
  sku_name            = "B1"
}

resource "azurerm_windows_web_app" "team" {
  for_each            = azurerm_service_plan.team
  name                = "${each.key}site"
  resource_group_name = each.value.resource_group_name
  location            = each.value.location
  service_plan_id     = each.value.id
  app_settings        = { MODE = "live" }
  site_config { always_on = true }

  # The emulator does not answer these as the provider expects. It reads them all the same.
  lifecycle { ignore_changes = [backup, logs, site_config] }
}
