-- A container's listing, which the reads of one run share. An entry can only confirm that a blob is as it was last
-- seen: its ETag changes with its content, its settings and its metadata, and the entry has the tier besides. Every
-- doubt is settled by the blob's own request, so a listing that fails costs nothing but what it would have saved.
local core = require "azure.core"
local loop = require "azure.loop"

-- A page has up to 5,000 entries, which may all be other people's.
local READS_FOR_FIRST_PAGE, READS_PER_PAGE = 20, 100
local PAGES_ON_TRUST, CONFIRMED_PER_PAGE = 3, 10

---@class azure.BlobListing
---@field service? azure.BlobService # for the first of the reads to set, with `container`
---@field container string
---@field versions table<string, string> # by name, as core.blob.listing gives them
---@field reads integer # that have begun
---@field confirmed integer
---@field pages integer # that have been asked for
---@field operation? azure.Operation # for the page on its way
---@field marker? string
---@field hasEnded? boolean
local Listing = {}
Listing.__index = Listing

---The listing for a blob's container, with that read counted. The first reads wait a moment, so
---that those which begin together know of each other.
---@param context azure.ProviderContext
---@param blobId string
---@return azure.BlobListing
function Listing.join(context, blobId)
  local byContainer = context.cache[context.client] or {} -- one identity may list what another may not read
  local key = blobId:match "^.*/"
  local self = byContainer[key]
    or setmetatable({ versions = {}, reads = 0, confirmed = 0, pages = 0 }, Listing)
  context.cache[context.client], byContainer[key], self.reads = byContainer, self, self.reads + 1
  if self.reads < READS_FOR_FIRST_PAGE then
    loop.sleep(0.001)
  end
  return self
end

---@private
function Listing:isWorthAPage()
  return self.reads >= READS_FOR_FIRST_PAGE + self.pages * READS_PER_PAGE
    and self.pages < PAGES_ON_TRUST + self.confirmed // CONFIRMED_PER_PAGE
end

---The first of those who wait for a page takes it in. `operation:wait()` would give each a copy of its megabytes.
---@private
---@param client azure.Client
function Listing:awaitPage(client)
  local operation = assert(self.operation)
  loop.await {
    clients = { client },
    isOver = function()
      return operation:done()
    end,
  }
  if self.operation ~= operation then
    return
  end

  local response = operation:response()
  local page = response and response.status == 200 and core.blob.listing(response)
    or { names = {}, versions = {} }
  for index, name in ipairs(page.names) do
    self.versions[name] = page.versions[index]
  end
  self.hasEnded = not page.marker or page.marker == self.marker
  self.operation, self.marker = nil, page.marker
end

---An account that has got another address is read anew, since the blob's `url` changes with it.
---@param seen table # the blob's outputs
---@return boolean
function Listing:confirms(seen)
  local service, name = self.service, seen.name
  if not service or seen.url:sub(1, #service.address) ~= service.address then
    return false
  end

  while not self.versions[name] and not self.hasEnded and (self.operation or self:isWorthAPage()) do
    if not self.operation then
      self.operation, self.pages = service:startList(self.container, self.marker), self.pages + 1
    end
    self:awaitPage(service.client)
  end

  local etag = seen.etag and seen.etag:match '^"?(.-)"?$'
  local confirms = etag ~= nil and self.versions[name] == etag .. " " .. (seen.accessTier or "")
  self.confirmed = self.confirmed + (confirms and 1 or 0)
  return confirms
end

return Listing
