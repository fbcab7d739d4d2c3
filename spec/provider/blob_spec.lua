local azure = require "azure"
local fixture = require "spec.support.fixture"
local shell = require "spec.support.shell"

local ops = fixture.ops

local function start()
  return fixture.start({ location = "eastus" }, { strict = true, lro = false })
end

-- A program with an account and a container. `declare` is given a function that declares a blob, and the account.
local function site(declare, accountArgs)
  return function()
    local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg" })
    local args = { resourceGroupName = group.name, accountName = "files", kind = "StorageV2" }
    args.sku = { name = "Standard_LRS" }
    for name, value in pairs(accountArgs or {}) do
      args[name] = value
    end
    local account = azure.storage.StorageAccount("files", args)
    local container = azure.storage.BlobContainer("docs", { containerName = "docs" }, { parent = account })

    return declare(function(name, given, opts)
      local all = { resourceGroupName = "rg", accountName = account.name, containerName = container.name }
      for key, value in pairs(given or { source = { text = name } }) do
        all[key] = value
      end
      return azure.storage.Blob(name, all, opts)
    end, account)
  end
end

local function one(args)
  return site(function(blob)
    blob("note", args)
  end)
end

local function named(...)
  local names = { ... }
  return site(function(blob)
    for _, name in ipairs(names) do
      blob(name)
    end
  end)
end

local function storage(world, method, path, headers, body)
  headers = headers or {}
  headers["x-ms-version"] = "2021-12-02"
  local url = world.emulator.url .. "/files/" .. path
  return world.client
    :request({ method = method, url = url, service = "storage", headers = headers, body = body })
    :response()
end

describe("a blob's settings", function()
  it("keep what others have set, whether its metadata or its content changes", function()
    local world <close> = start()
    assert(world:up(one { source = { text = "a" }, metadata = { v = "1", Dropped = "1" } }))
    storage(world, "PUT", "docs/note", {
      ["x-ms-blob-type"] = "BlockBlob",
      ["x-ms-blob-cache-control"] = "no-store",
      ["x-ms-blob-content-encoding"] = "gzip",
      ["x-ms-access-tier"] = "Cool",
      ["x-ms-meta-v"] = "1",
      ["x-ms-meta-dropped"] = "1",
      ["x-ms-meta-Theirs"] = "yes",
    }, "a")

    for _, text in ipairs { "a", "b" } do
      assert(
        world:up(one { source = { text = text }, contentType = "text/" .. text, metadata = { v = text } })
      )
      local headers = storage(world, "HEAD", "docs/note").headers
      assert.same({ "no-store", "gzip", "Cool", "yes", text }, {
        headers["cache-control"],
        headers["content-encoding"],
        headers["x-ms-access-tier"],
        headers["x-ms-meta-theirs"],
        headers["x-ms-meta-v"],
      })
      assert.is_nil(headers["x-ms-meta-dropped"])
    end
  end)

  it("can be declared, are mended when they drift, and go when they are no longer declared", function()
    local world <close> = start()
    assert(world:up(one { cacheControl = "max-age=60", accessTier = "Cold" }))
    local md5 = storage(world, "HEAD", "docs/note").headers["content-md5"]
    storage(world, "PUT", "docs/note?comp=properties", { ["x-ms-blob-content-md5"] = md5 })
    assert.same({ note = "update" }, ops(world:up()))
    assert.equal("max-age=60", storage(world, "HEAD", "docs/note").headers["cache-control"])

    assert(world:up(one { accessTier = "Cold" }))
    assert.is_nil(storage(world, "HEAD", "docs/note").headers["cache-control"])
  end)
end)

describe("a retained blob", function()
  it("stays when its container was let go too, and has been imported again", function()
    local function withContainer(opts, declare)
      return function()
        local group = azure.resources.ResourceGroup("rg", { resourceGroupName = "rg" })
        local args = { resourceGroupName = group.name, accountName = "files", kind = "StorageV2" }
        args.sku = { name = "Standard_LRS" }
        local account = azure.storage.StorageAccount("files", args)
        if opts then
          opts.parent = account
          local container = azure.storage.BlobContainer("docs", { containerName = "docs" }, opts)
          return declare and declare(container)
        end
      end
    end
    local world <close> = start()
    assert(world:up(withContainer({ retainOnDelete = true }, function(container)
      local args = { resourceGroupName = "rg", accountName = "files", containerName = container.name }
      args.source = { text = "kept" }
      azure.storage.Blob("logo.png", args, { retainOnDelete = true })
    end)))
    assert(world:up(withContainer()))
    assert(world:up(withContainer { import = true }))

    assert.matches("blobs/logo.png", select(2, world:destroy()).message)
    assert.matches("blobs/logo.png", select(2, world:up(withContainer())).message)
    assert.equal("kept", storage(world, "GET", "docs/logo.png").body)
  end)
end)

describe("a blob's name", function()
  it("does not pass for that of a retained blob in another letter case", function()
    local world <close> = start()
    assert(world:up(site(function(blob)
      blob("logo.png", nil, { retainOnDelete = true })
    end)))
    assert(world:up(named()))
    assert(world:up(named "Logo.png"))

    assert.matches("blobs/logo.png", select(2, world:destroy()).message)
    assert.equal("logo.png", storage(world, "GET", "docs/logo.png").body)
  end)

  it("may change in letter case alone, there and back", function()
    local world <close> = start()
    assert(world:up(named "Logo.png"))
    for _, names in ipairs { { "logo.png", "Logo.png" }, { "Logo.png", "logo.png" } } do
      assert.same({ [names[1]] = "create", [names[2]] = "delete" }, ops(world:up(named(names[1]))))
      assert.equal(names[1], storage(world, "GET", "docs/" .. names[1]).body)
      assert.equal(404, storage(world, "GET", "docs/" .. names[2]).status)
      assert.same({}, ops(world:preview()))
    end
  end)

  it("is replaced when only the case of blobName changes", function()
    local world <close> = start()
    assert(world:up(one { blobName = "A" }))
    assert.same({ note = "replace" }, ops(world:up(one { blobName = "a" }, { allowReplace = true })))
    assert.same(
      { 404, 200 },
      { storage(world, "GET", "docs/A").status, storage(world, "GET", "docs/a").status }
    )
  end)

  it("may differ from another's in case alone, in any order", function()
    local world <close> = start()
    assert(world:up(named("a", "A")))
    assert.same({ "a", "A" }, { storage(world, "GET", "docs/a").body, storage(world, "GET", "docs/A").body })
    assert.same({}, ops(world:preview(named("A", "a"))))
    assert.same({ a = "delete" }, ops(world:up(named "A")))
    assert.same({}, ops(world:preview()))
  end)
end)

describe("a relative path in a project", function()
  it("starts at the project's folder, for a blob and for a module", function()
    local world <close> = start()
    local folder = shell.scratch()
    shell.write(
      folder .. "/azlua.lua",
      'return { name = "shop", location = "eastus", stacks = { dev = {} } }'
    )
    shell.write(folder .. "/Makefile", "the project's")
    shell.write(
      folder .. "/empty.json",
      '{ "resources": [], "outputs": { "v": { "type": "int", "value": 7 } } }'
    )
    local program = site(function(blob)
      blob("note", { source = "Makefile" })
      return { version = azure.module("m", { template = "empty.json", resourceGroupName = "rg" }).outputs.v }
    end)
    local stack =
      assert(assert(azure.project(folder)):stack("dev", { client = world.client, program = program }))
    assert.equal(7, assert(stack:up()).outputs.version)
    assert.equal("the project's", storage(world, "GET", "docs/note").body)
  end)
end)

describe("a signed URL", function()
  local function signing(expiry, accountArgs)
    return site(function(blob)
      return { url = azure.storage.signedBlobUrl(blob "note", { expiry = expiry }) }
    end, accountArgs)
  end

  it("is refused where the account does not allow its keys", function()
    local world <close> = start()
    local _, err = world:up(signing("2999-01-01", { allowSharedKeyAccess = false }))
    assert.matches("allowSharedKeyAccess = false", err.message)
  end)

  it(
    "has the earliest start that a blocking expiry policy allows, and is refused if that is yet to come",
    function()
      local world <close> = start()
      local policy = { sasPolicy = { sasExpirationPeriod = "2.01:00:00", expirationAction = "Block" } }
      local expiry = os.time() + 86400
      assert(world:up(signing(os.date("!%Y-%m-%dT%H:%M:%SZ", expiry), policy)))
      local url = assert(world:stack():outputs { showSecrets = true }).url
      assert.equal(os.date("!%Y-%m-%dT%H%%3A%M%%3A%SZ", expiry - 49 * 3600), url:match "&st=([^&]*)")
      assert.equal("note", world.client:request({ url = url }):wait())

      assert.matches(
        "lasts longer than 2.01:00:00",
        select(2, world:up(signing("2999-01-01", policy))).message
      )
    end
  )
end)

describe("a management lock", function()
  local function locked(level, declare)
    return site(function(blob, account)
      azure.authorization.ManagementLockByScope("lock", { scope = account.id, level = level })
      declare(blob, account)
    end)
  end

  it("bars no work on the data plane", function()
    local world <close> = start()
    assert(world:up(locked("ReadOnly", function(blob)
      blob "a"
      blob "b"
    end)))
    local result = assert(world:up(locked("ReadOnly", function(blob, account)
      blob("a", { source = { text = "new" } })
      blob "c"
      azure.storage.StorageAccountStaticWebsite(
        "site",
        { resourceGroupName = "rg", accountName = account.name }
      )
    end)))
    assert.same({ a = "update", b = "delete", c = "create", site = "create" }, ops(result))
  end)

  it("bars the removal of a legal hold only if it bars writes", function()
    for level, isBarred in pairs { CanNotDelete = false, ReadOnly = true } do
      local world <close> = start()
      assert(world:up(locked(level, function(_, account)
        local args = { resourceGroupName = "rg", accountName = account.name, containerName = "docs" }
        args.tags = { "case1" }
        azure.storage.BlobContainerLegalHold("hold", args)
      end)))
      local _, err = world:up(locked(level, function() end))
      assert.equal(isBarred, err ~= nil and err.message:find "the lock .* stays" ~= nil)
      assert.equal(isBarred, world:recorded().hold ~= nil)
    end
  end)
end)

describe("the pages of a website", function()
  local PAGE = { ["x-ms-blob-type"] = "BlockBlob" }

  local function deployed()
    local world = start()
    assert(world:up(site(function(blob, account)
      local args = { resourceGroupName = "rg", accountName = account.name }
      local website = azure.storage.StorageAccountStaticWebsite("site", args)
      blob("docs/Index.html", { containerName = website.containerName })
    end)))
    return world
  end

  it("go with the account if they are ours", function()
    local world <close> = deployed()
    assert(world:destroy())
    assert.same({}, world:recorded())
  end)

  it("keep the account from being deleted without force if they are someone else's", function()
    for _, name in ipairs { "theirs.html", "docs/index.html" } do
      local world <close> = deployed()
      storage(world, "PUT", "$web/" .. name, PAGE, "theirs")
      local _, err = world:destroy()
      assert.matches("not in this stack.*$web/blobs/" .. name:gsub("/", "%%%%2F"), err.message)
      assert.equal("theirs", storage(world, "GET", "$web/" .. name).body)
      assert(world:destroy { force = true })
    end
  end)

  it("keep it also if they come after the plan, or cannot be listed", function()
    local world <close> = deployed()
    local function publish()
      return storage(world, "PUT", "$web/late.html", PAGE, "theirs")
    end
    assert.matches("late.html", select(2, world:destroy { confirm = publish }).message)

    world.emulator:inject { method = "GET", path = "/files/$web", status = 403, times = 100 }
    assert.equal(403, select(2, world:destroy()).status)
    assert.is_not_nil(world:recorded().files)
  end)
end)

describe("a refusal from Blob storage", function()
  local function granting(...)
    local names = { ... }
    return site(function(blob, account)
      local role = azure.authorization.RoleAssignment("writer", {
        scope = account.id,
        roleDefinitionId = azure.role "Storage Blob Data Contributor",
        principalId = "11111111-1111-1111-1111-111111111111",
      })
      for _, name in ipairs(names) do
        blob(name, nil, { dependsOn = role })
      end
    end)
  end

  local function refuse(world, code)
    world.emulator:inject { method = "PUT", path = "/files/docs/", status = 403, code = code, times = 2 }
  end

  it("is waited out after a new role, in the next run too", function()
    local world <close> = start()
    assert(world:up(granting()))
    refuse(world, "AuthorizationPermissionMismatch")
    assert.same({ a = "create" }, ops(world:up(granting "a")))
  end)

  it("is final if no role is new, or if the firewall gave it", function()
    local world <close> = start()
    refuse(world, "AuthorizationPermissionMismatch")
    assert.matches("needs a role", select(2, world:up(named "a")).message)

    local walled <close> = start()
    refuse(walled, "AuthorizationFailure")
    assert.matches("firewall", select(2, walled:up(granting "a")).message)
  end)
end)

describe("a new blob", function()
  it("stays in the state if its reads get a 404 that is not the service's", function()
    local world <close> = start()
    assert(world:up(named()))
    world.emulator:inject { method = "HEAD", status = 404, skip = 1, times = math.huge }

    assert.is_nil(world:up(named "note", { refresh = false }))
    assert.truthy(world:request("PUT", "note"))
    assert.truthy(world:recorded().note)
  end)
end)

describe("a container of many blobs", function()
  local names = {}
  for number = 1, 30 do
    names[number] = "b&" .. number
  end
  local program = named(table.unpack(names))

  -- The plan's steps that change something, and how many blobs it has read one by one.
  local function preview(world, given)
    world.emulator:clearRequests()
    local changed, heads = {}, 0
    for _, step in ipairs(assert(world:preview(given or program)).steps) do
      changed[step.name] = step.op ~= "same" and step.op or nil
    end
    for _, request in ipairs(world.emulator:requests()) do
      heads = heads + (request.method == "HEAD" and 1 or 0)
    end
    return changed, heads
  end

  it("is read by a listing, and by a request for each blob that has changed", function()
    local world <close> = start()
    local tiered = site(function(blob)
      for _, name in ipairs(names) do
        blob(name, { source = { text = name }, accessTier = "Hot", metadata = { v = "1" } })
      end
    end)
    assert(world:up(tiered))
    assert.same({ {}, 0 }, { preview(world, tiered) })

    storage(world, "PUT", "docs/b%261", { ["x-ms-blob-type"] = "BlockBlob" }, "other")
    storage(world, "PUT", "docs/b%262?comp=metadata", { ["x-ms-meta-v"] = "2" })
    storage(world, "PUT", "docs/b%263?comp=tier", { ["x-ms-access-tier"] = "Cool" })
    storage(world, "DELETE", "docs/b%264")
    local expected = { ["b&1"] = "update", ["b&2"] = "update", ["b&3"] = "update", ["b&4"] = "create" }
    assert.same({ expected, 4 }, { preview(world, tiered) })
  end)

  it("is read blob by blob if its listing is refused", function()
    local world <close> = start()
    assert(world:up(program))
    world.emulator:inject { method = "GET", path = "/files/docs", status = 403 }
    assert.same({ {}, 30 }, { preview(world) })
  end)

  it("is read blob by blob with listings = false", function()
    local world <close> = fixture.start({ location = "eastus", listings = false }, { lro = false })
    assert(world:up(program))
    assert.same({ {}, 30 }, { preview(world) })
  end)

  it("sends none of the queued blobs once it is cancelled, and the next run sends the rest #slow", function()
    local world <close> = start()
    local large = site(function(blob)
      for number = 1, 600 do
        blob("n" .. number)
      end
    end)
    local function uploads()
      local count = 0
      for _, request in ipairs(world.emulator:requests()) do
        count = count + (request.method == "PUT" and request.path:find "^/files/docs/" and 1 or 0)
      end
      return count
    end

    local operation = world:stack(large):start "up"
    while uploads() == 0 do
      world.client:step(0.01)
    end
    operation:cancel()
    assert.equal("cancelled", select(2, operation:wait()).kind)
    local sent = uploads()
    assert.is_true(sent < 600)

    assert(world:up(large))
    assert.equal(600 - sent, uploads())
    assert.same({ {}, 0 }, { preview(world, large) })
  end)
end)
