-- What a storage account has beside its ARM resources: blobs, the static website, and legal holds.
local Listing = require "azure.provider.builtin.storage.listing"
local Service = require "azure.provider.builtin.storage.service"
local blobContent = require "azure.provider.builtin.storage.content"
local core = require "azure.core"
local manager = require "azure.provider.builtin.protocol.manager"
local options = require "azure.program.options"
local path = require "azure.provider.path"
local provider = require "azure.provider"

local storage = {}

local ACCOUNT = "Microsoft.Storage/storageAccounts/{accountName}"
local CONTAINER = ACCOUNT .. "/blobServices/default/containers/{containerName}"

---The ids here are made from a path, and a site has so many that parsing each would show.
local function accountOf(id)
  return id:match "^/[^/]+/[^/]+/[^/]+/[^/]+/[^/]+/[^/]+/[^/]+/[^/]+"
end

---The Blob service of the account that `id` lies in, at the address that Resource Manager gives.
---@return azure.BlobService?
---@return azure.Error? err
local function serviceOf(id, context)
  local account, err = manager.shared(context, accountOf(id))
  if not account then
    return nil, err
  end

  local address = (account.properties.primaryEndpoints or {}).blob
  if type(address) ~= "string" then
    return manager.fail("validation", "the account %s has no Blob service", account.name)
  end
  return (Service.new(context.client, address, context.accessGranted))
end

---A provider's function from one that takes the service first. The context is the last argument of each.
local function withService(work)
  return function(id, ...)
    local service, err = serviceOf(id, (select(-1, ...)))
    if not service then
      return nil, err
    end
    return work(service, id, ...)
  end
end

---The same for a read or a delete, to which what is gone is no failure. The service names the cause of each 404 of
---its own, so one with no code proves nothing.
local function withServiceUnlessGone(work)
  local call = withService(work)
  return function(...)
    local result, err = call(...)
    if err and not err.code then
      return nil, err
    end
    return manager.unlessGone(result, err)
  end
end

-- Blobs

---A blob's inputs hold only the digest of its content. The content itself is found here by that, for as long as a
---declaration keeps its holder alive.
---@type table<string, { content: azure.BlobContent }>
local holders = setmetatable({}, { __mode = "v" })

---@param root string # where a relative path starts
local function contentOf(source, root)
  if type(source) == "string" then
    source = { path = source }
  end
  if
    type(source) ~= "table"
    or type(source.path or source.text) ~= "string"
    or source.path and source.text
  then
    error("source: expected a path, { path = ... } or { text = ... }", 0)
  elseif source.text then
    return blobContent.ofText(source.text)
  end

  local content, err = blobContent.ofFile(source.path:find "^/" and source.path or root .. source.path)
  return content or error(err, 0)
end

---An Output that is known at once, for work that is to wait for the plan.
local PLANNED = core.all {}

---An Output of the content's digest, which is secret if the content is.
local function digestOf(source, expected)
  -- Plain text stays out of the Output, as it may be any bytes. A plain path only saves memory that way.
  local isPlain = type(source) == "string"
    or type(source) == "table" and type(source.text) == "string" and not source.path
  local plain = isPlain and (type(source) == "string" and source or { text = source.text })
  local given = plain and not expected and PLANNED
    or core.all { source = not plain and source, expected = expected }

  local root, holder = (core.currentOptions() or {}).root or "", nil
  return given:apply(function(known)
    local content = contentOf(plain or known.source, root)
    if known.expected and known.expected ~= content.md5 then
      error("contentMd5 is not the digest of the source", 0)
    end

    holder = holders[content.md5] or {}
    holder.content, holders[content.md5] = content, holder
    return content.md5
  end)
end

local function declareBlob(args, name, what)
  args.type = args.type or "Block"
  if args.type ~= "Block" and args.type ~= "Append" then
    core.raise(what .. ': type: expected "Block" or "Append"')
  elseif args.type == "Append" and (args.source or args.contentMd5) then
    core.raise(what .. ": an append blob starts empty, and takes no source or contentMd5")
  elseif args.type == "Block" then
    args.contentMd5 = digestOf(args.source or { text = "" }, args.contentMd5)
  end

  args.source = nil
  args.blobName = args.blobName or name
  args.contentType = args.contentType or "application/octet-stream"
  return args
end

local function containerId(inputs, subscriptionId)
  return path.id(CONTAINER, inputs, subscriptionId)
end

local function pathOfName(name)
  if type(name) ~= "string" or ("/" .. name .. "/"):find "/%.?%.?/" then
    error("blobName: expected a name in which no part between slashes is empty, '.' or '..'", 0)
  end
  return "/blobs/" .. core.content.escape(name)
end

---The plan reports a bad name, with those of the other resources.
local function blobPath(inputs)
  local isGood, rest = pcall(pathOfName, inputs.blobName)
  return isGood and rest
    or core.all({ name = inputs.blobName }):apply(function(known)
      return pathOfName(known.name)
    end)
end

---@return string container
---@return string name
local function partsOf(id)
  -- What follows a "+" tells it from a name in another letter case.
  local container, escaped = id:match("^/[^/]+/[^/]+/[^/]+/([^/]+)/[^/]+/([^/+]*)", #accountOf(id) + 1)
  return container, (escaped:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

local function describeBlob(service, id)
  local container, name = partsOf(id)
  local url = service:url(container, name)
  local found, err = service:inspect(url)
  if not found then
    return nil, err
  end

  found.name, found.url, found.tagCount = name, url, nil
  found.metadata = core.object(Service.byLowerName(found.metadata))
  return found
end

---The role that a new blob needs may be a step of the same plan. Its upload overwrites nothing in any case.
local function readBlob(service, id, outputs, context)
  local isNew = not outputs and not context.importing
  service.afterGrant = service.afterGrant and not isNew
  local found, err = describeBlob(service, id)
  if err and err.status == 403 and isNew then
    return nil
  end
  return found, err
end

local readAlone = withServiceUnlessGone(readBlob)

local function readOrConfirm(id, outputs, context)
  local listing = context.mayList and Listing.join(context, id)
  local service = listing and not listing.service and serviceOf(id, context)
  if listing and service then
    service.afterGrant = false -- a listing that is refused is not worth waiting for
    listing.service, listing.container = service, partsOf(id)
  end
  if listing and listing:confirms(outputs) then
    return outputs
  end
  return readAlone(id, outputs, context)
end

---@return azure.BlobContent? # nothing for an append blob
local function sourceOf(inputs)
  if inputs.type == "Append" then
    return nil
  end
  return (holders[inputs.contentMd5] or error("the blob's source has not been read in this run", 0)).content
end

local function createBlob(service, id, inputs)
  local done, err = service:create(service:url(partsOf(id)), sourceOf(inputs), inputs)
  if not done then
    return nil, err
  end
  return describeBlob(service, id)
end

local function updateBlob(service, id, inputs, _, context)
  local done, err = service:update(service:url(partsOf(id)), sourceOf(inputs), inputs, context.applied or {})
  if not done then
    return nil, err
  end
  return describeBlob(service, id)
end

storage.Blob = provider.builtIn {
  type = "storage.Blob",
  arguments = {
    resourceGroupName = "string",
    accountName = "string",
    containerName = "string",
    blobName = "string?",
    source = "any?",
    type = "string?",
    contentMd5 = "string?",
    contentType = "string?",
    cacheControl = "string?",
    contentDisposition = "string?",
    contentEncoding = "string?",
    contentLanguage = "string?",
    accessTier = "string?",
    metadata = "table?",
  },
  declare = declareBlob,
  replaceOn = { "blobName", "type" },
  caseSensitive = true,
  onDataPlane = true,
  stable = { "name", "type", "url" },
  goesWithContainer = true,
  id = function(inputs, subscriptionId)
    return containerId(inputs, subscriptionId) .. pathOfName(inputs.blobName)
  end,
  container = {
    keys = { "resourceGroupName", "accountName", "containerName" },
    id = containerId,
    rest = blobPath,
  },
  create = withService(createBlob),
  read = readOrConfirm,
  update = withService(updateBlob),
  delete = withServiceUnlessGone(function(service, id)
    return service:delete(service:url(partsOf(id)))
  end),
}

---How long the account lets a signature last, if it refuses longer ones. Raises if it refuses all.
local function longestSignature(account)
  local properties = account.properties
  if properties.allowSharedKeyAccess == false then
    local cause =
      "the account %s has allowSharedKeyAccess = false, so it would refuse a URL that its key signs"
    error(select(2, manager.fail("validation", cause, account.name)), 0)
  end

  local policy = type(properties.sasPolicy) == "table" and properties.sasPolicy or {}
  return tostring(policy.expirationAction):lower() == "block" and policy.sasExpirationPeriod or nil
end

local function orRaise(result, err)
  return result or error(err, 0)
end

local function signUrl(known, context)
  local id, client = manager.topOf(known.id), context.client
  local reading, listing = client:get(id), client:action(id, "listKeys")
  local account = orRaise(reading:wait())

  local container, name = partsOf(known.id)
  local query = orRaise(core.blob.sign {
    longest = longestSignature(account),
    account = account.name:lower(),
    key = orRaise(listing:wait()).keys[1].value,
    container = container,
    name = name,
    permissions = known.permissions,
    expiry = known.expiry,
  })
  return core.secret(known.url .. "?" .. query)
end

---A secret Output of the blob's URL with a signature, which stays the same until the account's first key is rotated.
---@param signed any # a storage.Blob
---@param given { expiry: string, permissions?: string, client?: azure.Client }
---@return azure.Output
function storage.signedBlobUrl(signed, given)
  local what = "storage.signedBlobUrl"
  if not storage.Blob.isInstance(signed) then
    core.raise(what .. ": expected a storage.Blob")
  end

  local args = options.check(given, what, { "expiry", "permissions", "client" })
  local expiry, permissions = options.text(args.expiry, what .. ": expiry"), args.permissions or "r"
  if not (expiry:find "^%d%d%d%d%-%d%d%-%d%d$" or expiry:find "^%d%d%d%d%-%d%d%-%d%dT%d%d:%d%d:%d%dZ$") then
    core.raise(
      what .. ': expiry: expected a day such as "2030-01-01", or a time such as "2030-01-01T12:00:00Z"'
    )
  elseif not options.text(permissions, what .. ": permissions"):find "^r?a?c?w?d?$" then
    core.raise(what .. ': permissions: expected some of the letters "racwd", in that order')
  end

  local inputs = { id = signed.id, url = signed.url, expiry = expiry, permissions = permissions }
  return provider.lookUp(what, inputs, args, signUrl)
end

-- The static website

local function readWebsite(service)
  local site, err = service:website()
  if site then
    site.containerName = "$web"
  end
  return site, err
end

local function writeWebsite(service, _, site)
  local done, err = service:setWebsite(site)
  if not done then
    return nil, err
  end
  return {
    containerName = "$web",
    indexDocument = site.indexDocument,
    error404Document = site.error404Document,
  }
end

local listBlobs = withServiceUnlessGone(function(service, id)
  local prefix, ids, marker = manager.topOf(id) .. "/blobServices/default/containers/$web/blobs/", {}, nil
  service.afterGrant = false -- a plan does not wait ten minutes to learn that it may not look
  repeat
    local page, err = service:list("$web", marker)
    if not page then
      return nil, err
    end
    for _, name in ipairs(page.names) do
      ids[#ids + 1] = prefix .. core.content.escape(name)
    end
    marker = page.marker ~= marker and page.marker or nil
  until not marker
  return ids
end)

---The container `$web` goes with the account, and so would the pages that others have put in it.
local function listPages(id, outputs, context)
  local ids, err = listBlobs(id, outputs, context)
  if err then
    return nil, err
  end
  return { ids = ids }
end

storage.StorageAccountStaticWebsite = provider.builtIn {
  type = "storage.StorageAccountStaticWebsite",
  arguments = {
    resourceGroupName = "string",
    accountName = "string",
    indexDocument = "string?",
    error404Document = "string?",
  },
  stable = { "containerName" },
  goesWithContainer = true,
  onDataPlane = true,
  path = ACCOUNT .. "/staticWebsite/default",
  create = withService(writeWebsite),
  read = withServiceUnlessGone(readWebsite),
  contents = listPages,
  update = withService(writeWebsite),
  delete = withServiceUnlessGone(function(service)
    return service:setWebsite(nil)
  end),
}

-- Legal holds

local function containerOf(id)
  return tostring(core.id(id).parent)
end

---Azure keeps the tags in lower case.
local function setOf(tags)
  local set = {}
  for _, tag in ipairs(tags or {}) do
    set[tag:lower()] = true
  end
  return set
end

---Other people's tags are no part of our hold, unless it is being imported.
local function readHold(id, outputs, context)
  local container, err = context.client:get(containerOf(id)):wait()
  if not container then
    return manager.unlessGone(nil, err)
  end

  local hold, ours, tags = container.properties.legalHold or {}, outputs and setOf(outputs.tags), {}
  for _, entry in ipairs(hold.tags or {}) do
    tags[entry.tag:lower()] = (not ours or ours[entry.tag:lower()]) or nil
  end
  if not next(tags) then
    return nil
  end

  local account = core.id(manager.topOf(id))
  return {
    resourceGroupName = account.resourceGroupName,
    accountName = account.name,
    containerName = container.name,
    tags = options.sortedKeys(tags),
    allowProtectedAppendWritesAll = (hold.protectedAppendWritesHistory or {}).allowProtectedAppendWritesAll
      == true,
  }
end

local function changeHold(id, action, body, context)
  return context.client:action(containerOf(id), action, body, { idempotent = true }):wait()
end

---The new tags go on before the old ones come off, so the container is never without a hold.
local function writeHold(id, inputs, before, context)
  if not inputs.tags[1] then
    return manager.fail("validation", "tags: a legal hold needs at least one")
  end
  local body = { tags = inputs.tags, allowProtectedAppendWritesAll = inputs.allowProtectedAppendWritesAll }
  local done, err = changeHold(id, "setLegalHold", body, context)

  local dropped = setOf(before and before.tags)
  for tag in pairs(setOf(inputs.tags)) do
    dropped[tag] = nil
  end
  if done and next(dropped) then
    done, err = changeHold(id, "clearLegalHold", { tags = options.sortedKeys(dropped) }, context)
  end

  if not done then
    return nil, err
  end
  return readHold(id, inputs, context)
end

storage.BlobContainerLegalHold = provider.builtIn {
  type = "storage.BlobContainerLegalHold",
  arguments = {
    resourceGroupName = "string",
    accountName = "string",
    containerName = "string",
    tags = "table",
    allowProtectedAppendWritesAll = "boolean?",
  },
  stable = { "accountName", "containerName", "resourceGroupName" },
  removedByWrite = true,
  path = CONTAINER .. "/legalHold/default",
  create = writeHold,
  read = readHold,
  update = writeHold,
  delete = function(id, outputs, context)
    return manager.unlessGone(changeHold(id, "clearLegalHold", { tags = outputs.tags }, context))
  end,
}

return storage
