local azure = require "azure"
local entra = require "spec.support.entra"

local function valuesOf(name, answers)
  local values = {}
  for index, answer in ipairs(answers) do
    values[index] = answer[name]
  end
  table.sort(values)
  return values
end

describe("azure.entra, in a script,", function()
  it("creates, reads and deletes", function()
    local world <close> = entra.start()
    local client, app = world.client, entra.app { uniqueName = "app" }
    local made = assert(client:create(app):wait())
    assert.equal(made.id, assert(client:create(entra.app { uniqueName = "app", notes = "n" }):wait()).id)
    assert.equal("n", assert(client:get(app):wait()).notes)
    local password = client:create(azure.entra.ApplicationPassword("p", { applicationId = made.id })):wait()
    assert.is_string(password.secretText)
    assert(client:delete(app):wait())
    assert.equal(404, select(2, client:get(app):wait()).status)
    assert.equal(404, select(2, client:update(made, { notes = "m" }):wait()).status)
  end)

  it("updates only what it is given", function()
    local world <close> = entra.start()
    local web = { redirectUris = { "https://a" }, logoutUrl = "https://out" }
    local client, app = world.client, entra.app { uniqueName = "app", notes = "n", tags = { "a" }, web = web }
    local made = assert(client:create(app):wait())
    assert(client:update(made, { displayName = "New", description = azure.secret "hidden" }):wait())
    local args = { notes = azure.null, tags = { "b" }, web = { redirectUris = {} } }
    assert.equal("New", assert(client:update(app, args):wait()).displayName)
    local live = entra.get(world, "applications/" .. made.id)
    assert.same(
      { "hidden", azure.null, { "b" }, 0, "https://out" },
      { live.description, live.notes, live.tags, #live.web.redirectUris, live.web.logoutUrl }
    )

    for message, wrong in pairs {
      ["did you mean 'notes'"] = { note = "" },
      ["cannot change"] = { uniqueName = "b" },
    } do
      assert.error_matches(function()
        client:update(made, wrong)
      end, message)
    end
  end)

  it("refuses a list that leaves out a member", function()
    local world <close> = entra.start()
    local client, first, second = world.client, entra.user(world, "first"), entra.user(world, "second")
    local group = assert(client:create(entra.group("team", { members = { first } })):wait())
    local _, err = client:update(group, { members = { second } }):wait()
    assert.matches("leaves out " .. first, err.message, 1, true)
    assert(client:update(group, { members = { first, second } }):wait())

    for member in client:list(azure.entra.GroupMember, { parent = group }) do
      assert(member.memberId == second or client:delete(member):wait())
    end
    assert.same({ second }, entra.members(world, group.id))
    assert(entra.get(world, "users/" .. first))
  end)

  it("lists each class, and takes what it lists as a target", function()
    local world <close> = entra.start()
    local client, made = world.client, assert(world:up(entra.everything)).outputs
    for class, parent in pairs {
      AppRoleAssignment = made.principal,
      FederatedIdentityCredential = made.app,
      GroupMember = made.group,
      PermissionGrant = made.principal,
    } do
      local all = assert(client:listAll(azure.entra[class], { parent = parent }):wait())
      assert.same({ 1, all[1].id }, { #all, assert(client:get(all[1]):wait()).id })
    end

    assert(entra.send(world, "POST", "applications", { displayName = "Made & by hand" }))
    for app in client:list(azure.entra.Application, { filter = "startswith(displayName, 'Made &')" }) do
      assert(client:update(app, { displayName = "Renamed" }):wait())
    end
    assert.same({ "App", "Renamed" }, valuesOf("displayName", client:listAll(azure.entra.Application):wait()))
  end)

  it("fails a list that is not whole, and names the permission", function()
    local world <close> = entra.start()
    world.emulator:inject { path = "/groups", status = 403, code = "Authorization_RequestDenied" }
    local nextGroup = world.client:list(azure.entra.Group)
    assert.matches("permission Group%.", select(2, pcall(nextGroup)).message)
    assert.is_nil(nextGroup())

    local _, err = world.client:listAll(azure.entra.GroupMember, { parent = entra.ROLE }):wait()
    assert.equal(404, err.status)
    assert.error_matches(function()
      world.client:list(azure.entra.GroupMember)
    end, "give the option parent")
  end)
end)
