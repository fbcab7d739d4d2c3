local azure = require "azure"
local entra = require "spec.support.entra"
local fixture = require "spec.support.fixture"

local ops, step, get, send = fixture.ops, fixture.step, entra.get, entra.send

local function appProgram(args, opts)
  return function()
    local app = entra.app(args, opts)
    return { id = app.id, appId = app.appId, uniqueName = app.uniqueName }
  end
end

local function groupProgram(args, opts)
  return function()
    return { id = entra.group("team", args, opts).id }
  end
end

local function assertFails(text, result, err)
  assert.is_nil(result)
  assert.matches(text, tostring(err), 1, true)
end

describe("azure.entra", function()
  it("makes one of each kind, previews clean, and destroys them", function()
    local world <close> = entra.start()
    local made = assert(world:up(entra.everything)).outputs
    assert.equal(made.appId, get(world, "applications/" .. made.app).appId)
    assert.equal(made.appId, get(world, "servicePrincipals/" .. made.principal).appId)
    assert.equal(
      made.group,
      get(world, "servicePrincipals/" .. made.principal .. "/appRoleAssignedTo")[1].principalId
    )
    assert.equal(1, #get(world, "applications/" .. made.app .. "/federatedIdentityCredentials"))
    assert.same({}, ops(world:preview()))
    assert.same({}, ops(world:preview(nil, { refresh = false })))

    assert(world:destroy())
    assert.same({}, world:recorded())
    for _, collection in ipairs { "applications", "groups", "oauth2PermissionGrants" } do
      assert.equal(0, #get(world, collection))
    end
  end)

  it("applies a saved plan", function()
    local world <close> = entra.start()
    local file = world.state .. "/plan"
    assert(assert(world:preview(entra.everything)):save(file))
    assert(world:up(nil, { plan = file }))
    assert.same({}, ops(world:preview()))
  end)

  it("checks arguments against Graph's types", function()
    local world <close> = entra.start()
    assertFails("did you mean 'redirectUris'", world:preview(appProgram { web = { redirectUri = {} } }))
    assertFails("appId is read-only", world:preview(appProgram { appId = "x" }))
    assertFails("appRoles[1].id: expected a GUID", world:preview(appProgram { appRoles = { { id = "x" } } }))
    assertFails("mailEnabled: expected boolean", world:preview(groupProgram { mailEnabled = "no" }))
    assert(world:preview(appProgram({ newerThanTheTypes = true }, { validate = false })))
  end)

  it("keeps its automatic name, which is a stored format, through a rename", function()
    local world <close> = entra.start()
    local made = assert(world:up(appProgram())).outputs
    assert.equal("app-" .. azure.uniqueString("default", "dev", "app", "1"), made.uniqueName)
    local renamed = assert(world:up(function()
      return { id = azure.entra.Application("web", { displayName = "App" }, { aliases = { "app" } }).id }
    end))
    assert.equal(made.id, renamed.outputs.id)
    assert.same({}, world:writes())
  end)

  it("keeps a uniqueName text, whatever is in it", function()
    local world <close> = entra.start()
    local name = "it's a/b?c=%41+#é"
    local made = assert(world:up(appProgram { uniqueName = name })).outputs
    assert.equal(name, get(world, "applications/" .. made.id).uniqueName)
  end)

  it("undoes drift, keeps what others have set, and resets what is no longer declared", function()
    local world <close> = entra.start()
    local args = { notes = "ours", tags = { "a" }, web = { redirectUris = { "https://a", "https://b" } } }
    local path = "applications/" .. assert(world:up(appProgram(args))).outputs.id
    local theirs = { description = "theirs", tags = { "a", "z" }, web = { logoutUrl = "https://out" } }
    theirs.web.redirectUris = { "https://b", "https://a" }
    assert(send(world, "PATCH", path, theirs))
    assert.same({}, ops(world:preview()))

    assert(send(world, "PATCH", path, { displayName = "Other" }))
    local change = step(assert(world:preview()), "app").changes[1]
    assert.same({ "displayName", "Other", true }, { change.path, change.before, change.drift })

    assert(world:up(appProgram { tags = { "b" } }))
    local live = get(world, path)
    assert.same({ "App", "theirs", azure.null, "https://out", 0, "b z" }, {
      live.displayName,
      live.description,
      live.notes,
      live.web.logoutUrl,
      #live.web.redirectUris,
      table.concat(live.tags, " "),
    })
    assert.same({}, ops(world:preview()))
  end)

  it("tells of all that others have changed or added, until that is accepted", function()
    local world <close> = entra.start()
    local made = assert(world:up(entra.everything)).outputs
    local function drifted(options)
      local paths = {}
      for _, found in ipairs(assert(world:stack():drift(options))) do
        paths[found.name] = fixture.paths(found)
      end
      return paths
    end
    assert.same({}, drifted())

    local path, user = "applications/" .. made.app, entra.user(world, "user")
    assert(
      send(
        world,
        "PATCH",
        path,
        { signInAudience = "AzureADMultipleOrgs", web = { redirectUris = { "https://x" } } }
      )
    )
    local keyId = assert(send(world, "POST", path .. "/addPassword", {})).keyId
    assert(
      send(
        world,
        "POST",
        "groups/" .. made.group .. "/members/$ref",
        { ["@odata.id"] = "https://graph/" .. user }
      )
    )
    local expected = {
      app = { "passwordCredentials[" .. keyId .. "]", "signInAudience", "web.redirectUris" },
      operators = { "groupMembers[" .. user .. "]" },
    }
    assert.same(expected, drifted())
    assert(world:up())
    assert(world:stack():refresh())
    assert.same(expected, drifted { accept = true })
    assert.same({}, drifted())

    assert(send(world, "PATCH", path, { displayName = "Other", notes = "theirs" }))
    assert.same({ app = { "displayName", "notes" } }, drifted())
    assert.same(
      { "notes", "signInAudience", "web.redirectUris" },
      step(assert(world:preview()), "app").carried
    )
    assert(world:up())
    assert.same({}, drifted())
  end)

  it("gives the arguments and declarations that would keep a drift", function()
    local world <close> = entra.start()
    local own, other = entra.user(world, "own"), entra.user(world, "other")
    local function program(args, source)
      return function()
        local made = { app = entra.app(args).id, group = entra.group("team", { members = { own } }).id }
        assert(load(source or "", "keep", "t", { azure = azure }))()
        return made
      end
    end
    local made = assert(world:up(program())).outputs
    local path, reference = "applications/" .. made.app, { ["@odata.id"] = "https://graph/" .. other }
    assert(send(world, "PATCH", path, { displayName = "Other", web = { redirectUris = { "https://x" } } }))
    assert(send(world, "POST", "groups/" .. made.group .. "/members/$ref", reference))
    local credential = { name = "ci", issuer = "https://issuer", subject = "s", audiences = { "a" } }
    assert(send(world, "POST", path .. "/federatedIdentityCredentials", credential))

    local args, declarations = {}, {}
    for _, found in ipairs(assert(world:stack():drift())) do
      for _, change in ipairs(found.changes) do
        table.insert(change.child and declarations or args, (assert(change.keep)))
      end
    end
    assert.same({ 2, 2, 'displayName = "Other"' }, { #args, #declarations, args[1] })
    local kept = assert(load("return {" .. table.concat(args, ",") .. "}"))()
    local plan = assert(world:preview(program(kept, table.concat(declarations, "\n"))))
    assert.equal("same", step(plan, "app").op)
    assert(world:up())
    assert.same({}, world:writes())
    assert.same({}, world:stack():drift())

    assert(send(world, "POST", path .. "/owners/$ref", reference))
    assert.matches("^owners = {.*" .. other:sub(1, 8), assert(world:stack():drift())[1].changes[1].keep)
  end)

  it("lists in an update the members, owners and tags that are other people's", function()
    local world <close> = entra.start()
    local ids = {}
    for _, name in ipairs { "leaving", "alone", "joining", "other" } do
      ids[name] = entra.user(world, name)
    end
    local function program(member, notes)
      return function()
        local group = entra.group("team", { members = { member } })
        azure.entra.GroupMember("alone", { groupId = group.id, memberId = ids.alone })
        return { group = group.id, app = entra.app({ notes = notes, tags = { "ours" } }).id }
      end
    end
    local made = assert(world:up(program(ids.leaving))).outputs
    for id, relations in pairs { [ids.joining] = { "members" }, [ids.other] = { "members", "owners" } } do
      for _, relation in ipairs(relations) do
        local path = ("groups/%s/%s/$ref"):format(made.group, relation)
        assert(send(world, "POST", path, { ["@odata.id"] = "https://graph/" .. id }))
      end
    end
    assert(send(world, "PATCH", "applications/" .. made.app, { tags = { "ours", "Theirs" } }))

    local plan = assert(world:preview(program(ids.joining, "new")))
    assert.same({ "members[" .. ids.other .. "]", "owners[" .. ids.other .. "]" }, step(plan, "team").foreign)
    assert.same({ "tags[Theirs]" }, step(plan, "app").foreign)
  end)

  it("keeps other people's members and certificates, and adds members 20 at a time", function()
    local world <close> = entra.start()
    local users, other = {}, entra.user(world, "other")
    for index = 1, 45 do
      users[index] = entra.user(world, "user" .. index)
    end
    local id = assert(world:up(groupProgram { members = users })).outputs.id
    assert.equal(3, #world:writes())
    local reference = { ["@odata.id"] = world.emulator.url .. "/v1.0/directoryObjects/" .. other }
    assert(send(world, "POST", "groups/" .. id .. "/members/$ref", reference))
    table.sort(users)
    assert.same({}, ops(world:preview()))

    assert(send(world, "DELETE", ("groups/%s/members/%s/$ref"):format(id, users[1])))
    assert.same({ team = "update" }, ops(world:preview()))
    assert(world:up(groupProgram { members = { users[1] } }))
    local expected = { users[1], other }
    table.sort(expected)
    assert.same(expected, entra.members(world, id))

    local path = "applications/"
      .. assert(world:up(appProgram { keyCredentials = { { key = "AAAA" } } }, { force = true })).outputs.id
    local certificates = get(world, path).keyCredentials
    certificates[2] = { key = "BBBB", displayName = "theirs" }
    assert(send(world, "PATCH", path, { keyCredentials = certificates }))
    assert.same({}, ops(world:preview()))
    assert(world:up(appProgram()))
    assert.equal(1, #get(world, path).keyCredentials)
    assert.equal("theirs", get(world, path).keyCredentials[1].displayName)
  end)

  it("takes out a certificate whose key was secret when another takes its place", function()
    local world <close> = entra.start()
    local function program(key)
      return appProgram { keyCredentials = { { key = azure.secret(key), displayName = key:lower() } } }
    end
    assert(world:up(program "T0xET0xET0xE"))
    local id = assert(world:up(program "TkVXTkVXTkVX")).outputs.id
    local certificates = get(world, "applications/" .. id).keyCredentials
    assert.same({ 1, "tkvxtkvxtkvx" }, { #certificates, certificates[1].displayName })
    assert.same({}, ops(world:preview()))
  end)

  it("removes a member from one group while it adds it to another", function()
    local world <close> = entra.start()
    local user = entra.user(world, "user")
    local function program(name)
      return function()
        local groups = { a = entra.group("a").id, b = entra.group("b").id }
        azure.entra.GroupMember("member", { groupId = groups[name], memberId = user })
        return groups
      end
    end
    assert(world:up(program "a"))
    local groups = assert(world:up(program "b")).outputs
    assert.same({ {}, { user } }, { entra.members(world, groups.a), entra.members(world, groups.b) })
  end)

  it("keeps a member that moves between a group's list and a GroupMember", function()
    local world <close> = entra.start()
    local user = entra.user(world, "user")
    local function alone()
      local id = entra.group("team").id
      azure.entra.GroupMember("member", { groupId = id, memberId = user }, { import = true })
      return { id = id }
    end
    local id = assert(world:up(groupProgram { members = { user } })).outputs.id
    for _, program in ipairs { alone, groupProgram { members = { user } } } do
      assert(world:up(program))
      assert.same({ {}, { user } }, { world:writes(), entra.members(world, id) })
      assert.same({}, ops(world:preview()))
    end
  end)

  it("is replaced under another uniqueName, with all that belongs to it", function()
    local world <close> = entra.start()
    local function program(name)
      return function()
        local app = entra.app { uniqueName = name }
        azure.entra.ServicePrincipal("principal", { appId = app.appId })
        azure.entra.ApplicationPassword("password", { applicationId = app.id })
      end
    end
    assert(world:up(program "old"))
    assert(world:up(program "new"))
    assert(world:up())
    assert.same({}, ops(world:preview()))
    assert.same({ 1, "new" }, { #get(world, "applications"), get(world, "applications")[1].uniqueName })
  end)

  it("is judged by policies", function()
    local world <close> = entra.start()
    world.options.policies = {
      function(each)
        return each.type == "entra.Application" and each.body.signInAudience and "must be single-tenant"
          or nil
      end,
    }
    assertFails("must be single-tenant", world:up(appProgram { signInAudience = "AzureADMultipleOrgs" }))
    assert.equal(0, #get(world, "applications"))
  end)

  it("disables a role or a scope before it removes it", function()
    local world <close> = entra.start()
    local entry = { { id = entra.ROLE, value = "Read" } }
    local id =
      assert(world:up(appProgram { appRoles = entry, api = { oauth2PermissionScopes = entry } })).outputs.id
    assert(world:up(appProgram { appRoles = {} }))
    assert.equal(2, #world:writes())
    local live = get(world, "applications/" .. id)
    assert.same({ 0, 0 }, { #live.appRoles, #live.api.oauth2PermissionScopes })
  end)

  it("takes over nothing without import, which also names an object that has no uniqueName", function()
    local world <close> = entra.start()
    local named = assert(send(world, "POST", "applications", { displayName = "App", uniqueName = "taken" }))
    assertFails("import = true", world:up(appProgram { uniqueName = "taken" }))
    local imported = assert(world:up(appProgram({ uniqueName = "taken" }, { import = true })))
    assert.same({ named.id, {} }, { imported.outputs.id, world:writes() })

    local body = { displayName = "team", mailEnabled = false, mailNickname = "team", securityEnabled = true }
    local id = assert(send(world, "POST", "groups", body)).id
    assert.equal(
      id,
      assert(world:up(groupProgram({ uniqueName = "team" }, { import = id }), { force = true })).outputs.id
    )
    assert.equal("team", get(world, "groups/" .. id).uniqueName)
    assert.same({}, ops(world:preview()))
  end)

  it("has the safeguards", function()
    local world <close> = entra.start()
    assert(world:up(appProgram(nil, { protect = true })))
    assert.equal("protected", select(2, world:destroy()).kind)
    assert(world:up(appProgram(nil, { retainOnDelete = true })))
    assert(world:destroy())
    assert.equal(1, #get(world, "applications"))
  end)

  it("restores an application that it deleted, and says so, but nobody else's", function()
    local world <close> = entra.start()
    local first = assert(world:up(appProgram { uniqueName = "app" })).outputs
    assert(world:destroy())
    assert.is_true(step(assert(world:preview()), "app").recover)
    assert.same(first, assert(world:up()).outputs)
    assert.equal(0, #get(world, "applications/" .. first.id).tags)

    local theirs = assert(send(world, "POST", "applications", { displayName = "App", uniqueName = "theirs" }))
    assert(send(world, "DELETE", "applications/" .. theirs.id))
    assertFails("this stack did not delete it", world:preview(appProgram { uniqueName = "theirs" }))
  end)

  it("restores none of the members, owners and certificates that have left the program meanwhile", function()
    local world <close> = entra.start()
    local users = { entra.user(world, "old") }
    local function program(listed, certificates)
      return function()
        local app = entra.app { owners = listed, keyCredentials = certificates }
        return { app = app.id, group = entra.group("team", { members = listed, owners = listed }).id }
      end
    end
    local first =
      assert(world:up(program(users, { { key = "AAAA" }, { key = azure.secret "QkJCQkJC" } }))).outputs
    assert(world:destroy())
    assert.same(first, assert(world:up(program())).outputs)
    assert.same({}, entra.members(world, first.group))
    assert.equal(0, #get(world, "applications/" .. first.app).keyCredentials)
    assert(world:destroy())
  end)

  it("names what a restore brings back undeclared, and sets back what the state knows to be ours", function()
    local world <close> = entra.start()
    local args = {
      tags = { "old" },
      web = { redirectUris = { "https://old" }, logoutUrl = "https://out" },
      requiredResourceAccess = { { resourceAppId = entra.ROLE, resourceAccess = { { id = entra.ROLE } } } },
    }
    local path = "applications/" .. assert(world:up(appProgram(args))).outputs.id
    assert(world:destroy())
    local smaller = appProgram { web = { logoutUrl = "https://out" } }
    assert.same(
      { "tags[old]", "requiredResourceAccess", "web.redirectUris" },
      step(assert(world:preview(smaller)), "app").foreign
    )

    assert.is_nil(step(assert(world:up(appProgram(args))), "app").foreign)
    assert(send(world, "PATCH", path, { notes = "theirs" }))
    assert(send(world, "DELETE", path))
    assert.same({ "notes" }, step(assert(world:up(smaller)), "app").foreign)
    local live = get(world, path)
    assert.same(
      { 0, 0, 0, "theirs" },
      { #live.tags, #live.web.redirectUris, #live.requiredResourceAccess, live.notes }
    )
  end)

  it("brings back an application that somebody has deleted, with its service principal #slow", function()
    local world <close> = entra.start()
    local first = assert(world:up(entra.everything)).outputs
    assert(send(world, "DELETE", "applications/" .. first.app))
    assert.same(first, assert(world:up()).outputs)
    assert.same({}, ops(world:preview()))
  end)

  it("names the permission that a 403 lacks", function()
    local world <close> = entra.start()
    world.emulator:inject {
      method = "POST",
      path = "/groups",
      status = 403,
      code = "Authorization_RequestDenied",
    }
    assertFails("Group.ReadWrite.All", world:up(groupProgram()))
    assert.same({}, world:recorded())
  end)

  it("looks up exactly one", function()
    local world <close> = entra.start()
    local id = entra.user(world, "ada")
    local function program(name)
      return function()
        return { id = azure.entra.getUser({ displayName = name }).id }
      end
    end
    assert.equal(id, assert(world:up(program "ada")).outputs.id)
    assertFails("none has the displayName", world:up(program "ada' or 'x"))
    assert(send(world, "POST", "users", { displayName = "ada", userPrincipalName = "second@example.com" }))
    assertFails("2 have the displayName", world:up(program "ada"))
    assert.equal(id, azure.entra.getUser({ userPrincipalName = "ada@example.com", client = world.client }).id)
  end)

  it("reads many lookups together, and still finds exactly one for each", function()
    local world <close> = entra.start()
    local ids = {}
    for index = 1, 40 do
      ids["user" .. index] = entra.user(world, "user" .. index)
    end
    local function program()
      local found = {}
      for name in pairs(ids) do
        found[name] = azure.entra.getUser({ displayName = name:upper() }).id
      end
      return found
    end
    assert.same(ids, assert(world:up(program)).outputs)
    assert.equal(1, #world.emulator:requests())

    assert(send(world, "POST", "users", { displayName = "user7", userPrincipalName = "second@example.com" }))
    assertFails("2 have the displayName 'USER7'", world:preview())
    ids.user7, ids.nobody = nil, ""
    assertFails("none has the displayName 'NOBODY'", world:preview())
  end)

  it("reads an object by its id with Class.get, and does not delete what that reads", function()
    local world <close> = entra.start()
    local made = assert(world:up(appProgram())).outputs
    local function reader()
      return { appId = azure.entra.Application.get("theirs", made.id).appId }
    end
    assertFails("which a lookup still reads", world:up(reader))
    assert(world:up(appProgram(nil, { retainOnDelete = true })))
    assert.same(
      { made.appId, {} },
      { assert(world:up(reader, { force = true })).outputs.appId, world:writes() }
    )
    assertFails("none has the id", azure.entra.Group.get("g", made.id, { client = world.client }))
    assert.error_matches(function()
      azure.entra.Group.get("g", "team")
    end, "expected its object id")
  end)

  it("previews 500 objects in a few batches #slow", function()
    local world <close> = entra.start()
    local user = entra.user(world, "user")
    local function program()
      for index = 1, 100 do
        local app = azure.entra.Application("app" .. index, { displayName = "App", owners = { user } })
        local principal = azure.entra.ServicePrincipal("principal" .. index, { appId = app.appId })
        local group = entra.group("group" .. index, { members = { user }, owners = { user } })
        azure.entra.GroupMember("member" .. index, { groupId = group.id, memberId = principal.id })
        azure.entra.FederatedIdentityCredential(
          "credential" .. index,
          { applicationId = app.id, issuer = "https://issuer", subject = "s", audiences = { "a" } }
        )
      end
    end
    assert(world:preview(program))
    assert.is_true(#world.emulator:requests() <= 30)
    assert(world:up())
    assert.same({}, ops(world:preview()))
    assert.is_true(#world.emulator:requests() <= 20, #world.emulator:requests())
  end)
end)
