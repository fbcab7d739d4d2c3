local azure = require "azure"
local entra = require "spec.support.entra"
local fixture = require "spec.support.fixture"

local ops, step, get = fixture.ops, fixture.step, entra.get

local RETAIN, FORCE = { retainOnDelete = true }, { force = true }

local function assertFails(text, result, err)
  assert.is_nil(result)
  assert.matches(text, tostring(err), 1, true)
end

-- Each declares "held" in the application, or in the group.
local HELD = {
  servicePrincipals = function(app, _, opts)
    azure.entra.ServicePrincipal("held", { appId = app.appId }, opts)
  end,
  federatedIdentityCredentials = function(app, _, opts)
    local args = { applicationId = app.id, issuer = "https://issuer", subject = "s", audiences = { "a" } }
    azure.entra.FederatedIdentityCredential("held", args, opts)
  end,
  passwordCredentials = function(app, _, opts)
    azure.entra.ApplicationPassword("held", { applicationId = app.id }, opts)
  end,
  groupMembers = function(app, group, opts)
    local principal = azure.entra.ServicePrincipal("principal", { appId = app.appId })
    azure.entra.GroupMember("held", { groupId = group.id, memberId = principal.id }, opts)
  end,
  appRoleAssignedTo = function(app, group, opts)
    local principal = azure.entra.ServicePrincipal("principal", { appId = app.appId })
    local args = { appRoleId = entra.ROLE, principalId = group.id, resourceId = principal.id }
    azure.entra.AppRoleAssignment("held", args, opts)
  end,
  oauth2PermissionGrants = function(app, _, opts)
    local id = azure.entra.ServicePrincipal("principal", { appId = app.appId }).id
    local args = { clientId = id, resourceId = id, consentType = "AllPrincipals", scope = "Read" }
    azure.entra.PermissionGrant("held", args, opts)
  end,
}

local function program(declare, opts, args)
  return function()
    local role = { id = entra.ROLE, value = "Read", allowedMemberTypes = { "Application", "User" } }
    local app = entra.app(fixture.with({ appRoles = { role } }, args))
    local group = entra.group "team"
    if declare then
      declare(app, group, opts)
    end
    return { id = app.id, appId = app.appId }
  end
end

local function groupAlone()
  entra.group "team"
end

local function named(plan, field)
  local ids = {}
  for _, each in ipairs(plan.steps) do
    table.move(each[field] or {}, 1, #(each[field] or {}), #ids + 1, ids)
  end
  return table.concat(ids, " ")
end

describe("what an object of Entra ID holds", function()
  for collection, declare in pairs(HELD) do
    it("stops a delete or a replacement if it is retained, until force: " .. collection, function()
      local world <close> = entra.start()
      assert(world:up(program(declare, RETAIN)))
      local replaced = program(declare, RETAIN, { uniqueName = "new" })
      assertFails("has retainOnDelete, but would go with", world:destroy())
      assertFails("has retainOnDelete, but would go with", world:up(replaced))
      assert.same({}, world:writes())

      assert.matches(collection, named(assert(world:preview(replaced, FORCE)), "takes"), 1, true)
      assert(world:up(replaced, FORCE))
      assert.same({}, ops(world:preview(replaced)))
      assert.equal(1, #get(world, "applications"))
    end)

    it("stops a delete after it was forgotten, until force: " .. collection, function()
      local world <close> = entra.start()
      assert(world:up(program(declare)))
      assert(world:stack():forget "held")
      assert.matches(collection, named(assert(world:preview(groupAlone)), "foreign"), 1, true)
      assertFails("holds resources that are not in this stack", world:up(groupAlone))
      assert.equal(1, #get(world, "applications"))

      assert.matches(collection, named(assert(world:preview(groupAlone, FORCE)), "takes"), 1, true)
      assert(world:up(groupAlone, FORCE))
      assert.equal(0, #get(world, "applications"))
    end)
  end

  it("stops a delete in a later run than the one that retained it, while it exists", function()
    local world <close> = entra.start()
    local made = assert(world:up(program(HELD.servicePrincipals, RETAIN))).outputs
    assert(world:up(program()))
    assert(world:up(program(nil, nil, { notes = "updated" })))
    assertFails("servicePrincipals/" .. made.appId, world:destroy())

    local principal = get(world, ("servicePrincipals(appId='%s')"):format(made.appId))
    assert(entra.send(world, "DELETE", "servicePrincipals/" .. principal.id))
    assert(world:destroy())
  end)

  it("stops the delete of its group", function()
    local world <close> = entra.start()
    local user = entra.user(world, "user")
    assert(world:up(function()
      azure.entra.GroupMember("held", { groupId = entra.group("team").id, memberId = user }, RETAIN)
    end))
    assertFails("has retainOnDelete, but would go with", world:destroy())
    assert(world:up(groupAlone))
    assertFails("groupMembers", world:destroy())
  end)

  it("stays with a holder that is retained too", function()
    local world <close> = entra.start()
    assert(world:up(function()
      HELD.servicePrincipals(entra.app(nil, RETAIN), nil, RETAIN)
    end))
    assert(world:destroy())
    assert.same({}, world:writes())
  end)

  it("stops a replacement if it is protected, also with force", function()
    local world <close> = entra.start()
    assert(world:up(program(HELD.passwordCredentials, { protect = true })))
    local replaced = program(HELD.passwordCredentials, { protect = true }, { uniqueName = "new" })
    assertFails("is protected", world:up(replaced, FORCE))
    assert.same({}, world:writes())
  end)

  it("is replaced with its holder in one run", function()
    local world <close> = entra.start()
    assert(world:up(program(HELD.groupMembers)))
    local replaced = program(HELD.groupMembers, nil, { uniqueName = "new" })
    assert.equal("replace", step(assert(world:preview(replaced)), "held").op)
    assert(world:up(replaced))
    assert.same({}, ops(world:preview(replaced)))
  end)

  it("is not deleted for a holder that cannot be made again under the same name", function()
    local world <close> = entra.start()
    local again = { replace = { "app" }, allowReplace = true }
    assert(world:up(program(HELD.servicePrincipals)))
    assertFails("cannot be replaced under the same name", world:up(nil, again))
    assert.same({}, world:writes())
  end)

  it("stops a delete while it is declared or read, also with force", function()
    local world <close> = entra.start()
    local made = assert(world:up(program(HELD.servicePrincipals))).outputs
    local function declared()
      HELD.servicePrincipals { appId = made.appId:upper() }
    end
    local function read()
      return { id = azure.entra.getServicePrincipal({ appId = made.appId }).id }
    end
    assertFails("would be deleted along with app", world:up(declared, FORCE))
    assertFails("a lookup still reads", world:up(read, FORCE))
    assert.same({}, world:writes())

    assert(world:up(function()
      program(HELD.servicePrincipals)()
      return read()
    end))
    assert(world:destroy())
  end)
end)

local function refer(world, path, id)
  assert(
    entra.send(world, "POST", path .. "/$ref", { ["@odata.id"] = "https://graph/directoryObjects/" .. id })
  )
  return id
end

-- Each adds something as another person would, and gives the end of its id.
local OTHERS = {
  ["a member"] = function(world, made)
    return made.group .. "+" .. refer(world, "groups/" .. made.group .. "/members", entra.user(world, "u"))
  end,
  ["an owner of a group"] = function(world, made)
    return made.group .. "+" .. refer(world, "groups/" .. made.group .. "/owners", entra.user(world, "u"))
  end,
  ["an owner of a service principal"] = function(world, made)
    return refer(world, "servicePrincipals/" .. made.principal .. "/owners", entra.user(world, "u"))
  end,
  ["a password"] = function(world, made)
    return assert(entra.send(world, "POST", "applications/" .. made.app .. "/addPassword", {})).keyId
  end,
  ["a password of a service principal"] = function(world, made)
    return assert(entra.send(world, "POST", "servicePrincipals/" .. made.principal .. "/addPassword", {})).keyId
  end,
  ["a certificate"] = function(world, made)
    assert(entra.send(world, "PATCH", "applications/" .. made.app, { keyCredentials = { { key = "AAAA" } } }))
    return get(world, "applications/" .. made.app).keyCredentials[1].keyId
  end,
  ["a federated credential"] = function(world, made)
    local body = { name = "theirs", issuer = "https://other", subject = "s", audiences = { "a" } }
    assert(entra.send(world, "POST", "applications/" .. made.app .. "/federatedIdentityCredentials", body))
    return made.app .. "+theirs"
  end,
}

describe("what other people have put in an object of Entra ID", function()
  for what, add in pairs(OTHERS) do
    it("is named, and stops the delete until force: " .. what, function()
      local world <close> = entra.start()
      local made = assert(world:up(entra.everything)).outputs
      assert.equal("", named(assert(world:preview(nil, { destroy = true })), "foreign"))
      local id = add(world, made)

      assert.equal(
        id,
        named(assert(world:preview(nil, { destroy = true })), "foreign"):match "^%S*$":sub(-#id)
      )
      assertFails(id, world:destroy())
      local holder = id:find(made.group, 1, true) and "groups/" .. made.group or "applications/" .. made.app
      assert(entra.send(world, "GET", holder))

      assert.matches(
        id,
        named(assert(world:preview(nil, { destroy = true, force = true })), "takes"),
        1,
        true
      )
      assert(world:destroy(FORCE))
      assert.same({}, world:recorded())
    end)
  end

  it("includes the application's service principal", function()
    local world <close> = entra.start()
    local made = assert(world:up(program())).outputs
    assert(entra.send(world, "POST", "servicePrincipals", { appId = made.appId }))
    assertFails("servicePrincipals/" .. made.appId, world:destroy())
  end)

  it("stops a forced delete if it came after the plan", function()
    local world <close> = entra.start()
    local made = assert(world:up(entra.everything)).outputs
    local function confirm()
      return OTHERS["a member"](world, made) ~= nil
    end
    assertFails("the plan did not show", world:destroy { force = true, confirm = confirm })
  end)

  it("is not what the stack lists, the owner that made it, or a member by rule", function()
    local world <close> = entra.start()
    local user = entra.user(world, "user")
    local made = assert(world:up(function()
      local certificates = { { key = "AAAA" }, { key = azure.secret "QkJCQkJCQkJC" } }
      entra.group("listed", { members = { user:upper() }, owners = { user } })
      return {
        app = entra.app({ owners = { user }, keyCredentials = certificates }).id,
        ruled = entra.group("ruled", { groupTypes = { "DynamicMembership" }, membershipRule = "x" }).id,
      }
    end)).outputs
    refer(world, "applications/" .. made.app .. "/owners", world.client:identity().objectId)
    refer(world, "groups/" .. made.ruled .. "/members", user)
    assert(world:destroy())
  end)
end)
