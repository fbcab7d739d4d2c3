-- One account's Blob service: which requests a change takes, and in what order. core.blob has the requests themselves.
local content = require "azure.provider.builtin.storage.content"
local core = require "azure.core"

local BLOCK_BYTES, MOST_BLOCKS, BLOCKS_AT_ONCE = 8 << 20, 50000, 8
local CONTENT_HEADERS =
  { "cacheControl", "contentDisposition", "contentEncoding", "contentLanguage", "contentType" }
local ADVICE = {
  AuthorizationPermissionMismatch = " The identity needs a role such as Storage Blob Data Contributor; Owner is not one.",
  AuthorizationFailure = " The account's firewall does not let this machine in.",
}

---@class azure.BlobSettings
---@field cacheControl? string
---@field contentDisposition? string
---@field contentEncoding? string
---@field contentLanguage? string
---@field contentType? string
---@field contentMd5? string
---@field metadata? table<string, string>
---@field accessTier? string
---@field tags? table<string, string>

---@class azure.BlobProperties: azure.BlobSettings
---@field type string
---@field etag string
---@field tagCount? string

---@class azure.BlobService
---@field client azure.Client
---@field address string # with a final slash
---@field afterGrant? boolean
local Service = {}
Service.__index = Service

---@param client azure.Client
---@param address string
---@param afterGrant? boolean # as for client:request
---@return azure.BlobService
function Service.new(client, address, afterGrant)
  local self = {
    client = client,
    address = address:sub(-1) == "/" and address or address .. "/",
    afterGrant = afterGrant,
  }
  return setmetatable(self, Service)
end

---The slashes of the name stay, as Azure's own tools have them.
---@param container string
---@param name string
---@return string
function Service:url(container, name)
  return self.address .. core.content.escape(container) .. "/" .. name:gsub("[^/]+", core.content.escape)
end

---@param self azure.BlobService
---@param part? { source: azure.BlobContent, offset: integer, length: integer }
local function start(self, verb, url, details, part)
  local request = core.blob.request(verb, url, details)
  request.service, request.afterGrant = "storage", self.afterGrant
  if part and part.source.path then
    request.file = { path = part.source.path, offset = part.offset, length = part.length }
  elseif part then
    request.body = part.source.text:sub(part.offset + 1, part.offset + part.length)
  end
  return self.client:request(request)
end

---@return azure.Response?
---@return azure.Error? err
local function await(operation)
  local done, err = operation:wait()
  if done then
    return operation:response()
  end
  err.message = err.message .. (ADVICE[err.code] or "")
  return nil, err
end

local function send(self, verb, url, details, part)
  return await(start(self, verb, url, details, part))
end

---Gives what `read` makes of the answer.
local function fetch(self, read, verb, url, details)
  local response, err = send(self, verb, url, details)
  if not response then
    return nil, err
  end
  return read(response)
end

---@param url string
---@return azure.BlobProperties?
---@return azure.Error? err
function Service:inspect(url)
  return fetch(self, core.blob.properties, "inspect", url)
end

---Starts to read one page of a container's blobs, for core.blob.listing.
---@param container string
---@param marker? string # from the page before
---@return azure.Operation
function Service:startList(container, marker)
  return start(self, "list", self.address .. core.content.escape(container), { marker = marker })
end

---One page of the names of a container's blobs.
---@param container string
---@param marker? string # from the page before
---@return { names: string[], marker?: string }?
---@return azure.Error? err
function Service:list(container, marker)
  local response, err = await(self:startList(container, marker))
  return response and core.blob.listing(response), err
end

---Sends the content as blocks, which change nothing until they are committed. Gives their ids.
---@param source azure.BlobContent
local function stage(self, url, source)
  local size = math.max(BLOCK_BYTES, -(-source.size // MOST_BLOCKS))
  local count = -(-source.size // size)
  local running, blocks = {}, {}
  for index = 1, count + BLOCKS_AT_ONCE do
    if running[index - BLOCKS_AT_ONCE] then
      local sent, err = await(running[index - BLOCKS_AT_ONCE])
      running[index - BLOCKS_AT_ONCE] = nil
      if not sent then
        for _, operation in pairs(running) do
          operation:cancel()
        end
        return nil, err
      end
    end

    if index <= count then
      -- The digest in the id keeps these blocks apart from those of another upload to the same name.
      blocks[index] = core.cipher.toBase64(("%s%06d"):format(source.md5, index))
      local offset = (index - 1) * size
      local part = { source = source, offset = offset, length = math.min(size, source.size - offset) }
      running[index] = start(self, "putBlock", url, { block = blocks[index] }, part)
    end
  end
  return blocks
end

local function put(self, url, source, details)
  local unchanged, err = content.checkUnchanged(source)
  if not unchanged then
    return nil, err
  elseif source.size <= BLOCK_BYTES then
    return send(self, "put", url, details, { source = source, offset = 0, length = source.size })
  end

  details.blocks, err = stage(self, url, source)
  if not details.blocks then
    return nil, err
  end
  unchanged, err = content.checkUnchanged(source)
  if not unchanged then
    return nil, err
  end
  return send(self, "commit", url, details)
end

---Makes or replaces a block blob, whole or not at all.
---@param source azure.BlobContent
---@param settings azure.BlobSettings
---@param etag? string # of the blob that it replaces
local function upload(self, url, source, settings, etag)
  settings.contentMd5 = source.md5
  local done, err = put(self, url, source, { settings = settings, ifMatch = etag, ifAbsent = not etag })
  if not err or (err.code ~= "BlobAlreadyExists" and err.code ~= "ConditionNotMet") then
    return done, err
  end

  -- An attempt whose answer was lost may have written it, so that the next one failed its condition.
  local found = self:inspect(url)
  if found and found.contentMd5 == source.md5 then
    return true
  end
  return nil, err
end

---Storage keeps the letter case of a name, but tells no two apart by it.
---@param metadata? table
---@return table<string, string>
local function byLowerName(metadata)
  local named = {}
  for name, value in pairs(metadata or {}) do
    named[name:lower()] = tostring(value)
  end
  return named
end

---Every write sets all the settings of its kind, so it sends back those that we neither declare nor did before.
---@param wanted azure.BlobSettings
---@param found azure.BlobSettings
---@param applied azure.BlobSettings
---@return azure.BlobSettings
local function merged(wanted, found, applied)
  local settings = { metadata = {} }
  for _, name in ipairs { "accessTier", table.unpack(CONTENT_HEADERS) } do
    settings[name] = wanted[name] or not applied[name] and found[name] or nil
  end

  local ours, wereOurs = byLowerName(wanted.metadata), byLowerName(applied.metadata)
  for name, value in pairs(found.metadata or {}) do
    settings.metadata[name] = not ours[name:lower()] and not wereOurs[name:lower()] and value or nil
  end
  for name, value in pairs(wanted.metadata or {}) do
    settings.metadata[name] = value
  end
  return settings
end

---Makes a blob that does not exist: a block blob, or with no source an empty append blob.
---@param url string
---@param source? azure.BlobContent
---@param wanted azure.BlobSettings
---@return any
---@return azure.Error? err
function Service:create(url, source, wanted)
  local settings = merged(wanted, {}, {})
  if source then
    return upload(self, url, source, settings)
  end
  return send(self, "createAppendable", url, { settings = settings, ifAbsent = true })
end

local function differs(a, b, names)
  for _, name in ipairs(names) do
    if a[name] ~= b[name] then
      return true
    end
  end
  return false
end

local function holdsAll(metadata, other)
  for name, value in pairs(other) do
    if metadata[name] ~= value then
      return false
    end
  end
  return true
end

---The requests that give the blob these settings.
local function verbsFor(settings, found)
  local verbs, metadata, present = {}, byLowerName(settings.metadata), byLowerName(found.metadata)
  if differs(settings, found, CONTENT_HEADERS) then
    verbs[#verbs + 1] = "setProperties"
  end
  if not (holdsAll(metadata, present) and holdsAll(present, metadata)) then
    verbs[#verbs + 1] = "setMetadata"
  end
  if settings.accessTier and settings.accessTier ~= found.accessTier then
    -- An archived blob takes no other change, so it leaves that tier first and enters it last.
    table.insert(verbs, settings.accessTier == "Archive" and #verbs + 1 or 1, "setTier")
  end
  return verbs
end

local function configure(self, url, found, settings)
  settings.contentMd5 = found.contentMd5
  for _, verb in ipairs(verbsFor(settings, found)) do
    local done, err = send(self, verb, url, { settings = settings })
    if not done then
      return nil, err
    end
  end
  return true
end

---Changes a blob's settings, and its content if that differs from the source's. What others have set is kept.
---@param url string
---@param source? azure.BlobContent
---@param wanted azure.BlobSettings
---@param applied azure.BlobSettings # what was wanted the last time
---@return any
---@return azure.Error? err
function Service:update(url, source, wanted, applied)
  local found, err = self:inspect(url)
  if not found then
    return nil, err
  end

  local settings = merged(wanted, found, applied)
  if not source or source.md5 == found.contentMd5 then
    return configure(self, url, found, settings)
  elseif (tonumber(found.tagCount) or 0) > 0 then
    settings.tags, err = fetch(self, core.blob.tags, "getTags", url)
    if err then
      err.message = "its index tags would be lost, as they cannot be read: " .. err.message
      return nil, err
    end
  end
  return upload(self, url, source, settings, found.etag)
end

---@param url string
---@return azure.Response?
---@return azure.Error? err
function Service:delete(url)
  return send(self, "delete", url)
end

---@return table? # its indexDocument and error404Document; nothing if the site is switched off
---@return azure.Error? err
function Service:website()
  return fetch(self, core.blob.website, "getWebsite", self.address)
end

---@param site? { indexDocument?: string, error404Document?: string } # nil switches it off
---@return azure.Response?
---@return azure.Error? err
function Service:setWebsite(site)
  return send(self, "setWebsite", self.address, { settings = site })
end

Service.byLowerName = byLowerName

return Service
