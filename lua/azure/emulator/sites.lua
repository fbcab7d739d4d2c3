-- A site's settings are read by the action `list` of `config/<name>`, whichever way they were written.
local host = require "azure.emulator.host"
local power = require "azure.emulator.power"
local settingsIn = require "azure.emulator.site_settings"
local store = require "azure.emulator.store"
local value = require "azure.emulator.value"

local function publishingCredentials(site)
  return {
    publishingUserName = "$" .. site.name,
    publishingPassword = host.base64(host.hmac(site.id:lower(), "publishing")),
  }
end

local function list(call)
  local name, site = store.name(call.id), store.get(store.parent(call.id))
  if call.action ~= "list" or not site then
    return nil
  end

  local properties = name:lower() == "publishingcredentials" and publishingCredentials(site)
    or value.at(store.get(call.id), "properties")
    or settingsIn(name, value.at(site, "properties.siteConfig." .. name))
  return {
    status = 200,
    body = { id = call.id, name = name, type = host.type(call.id), properties = properties or {} },
  }
end

---What the action gives must outlive a restart, or it would then look changed.
local function keepWithheld(call)
  local shown, whole = host.read(call.id)
  if shown and whole then
    host.write(call.id, shown, whole, true)
  end
end

local function writeSite(call)
  power[call.type].written(call)
  keepWithheld(call)
end

local SITE = { written = writeSite, act = power["microsoft.web/sites"].act }
local CONFIG = { route = list, written = keepWithheld }

---@type table<string, azure.emulator.Stages>
return {
  ["microsoft.web/sites"] = SITE,
  ["microsoft.web/sites/config"] = CONFIG,
  ["microsoft.web/sites/slots"] = SITE,
  ["microsoft.web/sites/slots/config"] = CONFIG,
}
