-- Operations on a container, which is the same record that ARM has.
local host = require "azure.emulator.host"
local store = require "azure.emulator.store"
local value = require "azure.emulator.value"
local wire = require "azure.emulator.blob.wire"

local MOST_RESULTS = 5000
local PUBLIC_ACCESS = { blob = "Blob", container = "Container" }

local containers = {}

---@param account string
---@return string
function containers.path(account)
  return account .. "/blobServices/default/containers"
end

local function stampsOf(id)
  local text = assert(host.read(id))
  return { ETag = ('"0x%s"'):format(host.key(text):sub(1, 15):upper()), ["Last-Modified"] = wire.date(0) }
end

---One page of a listing. A marker is the name to go on from.
---@param call azure.emulator.Call
---@param element string
---@param entries table<string, fun(): string> # by name, what gives each one's XML
function containers.page(call, element, entries)
  local query, names = call.query, {}
  for name in pairs(entries) do
    local matches = name:sub(1, #(query.prefix or "")) == (query.prefix or "")
    names[#names + 1] = matches and name >= (query.marker or "") and name or nil
  end
  table.sort(names)

  local size = math.tointeger(tonumber(query.maxresults or MOST_RESULTS)) or 0
  if size < 1 then
    wire.refuse(400, "OutOfRangeQueryParameterValue", "maxresults must be a positive whole number.")
  end
  local items = {}
  for i = 1, math.min(size, MOST_RESULTS, #names) do
    items[i] = entries[names[i]]()
  end
  return wire.answer(
    200,
    wire.element("EnumerationResults", {
      wire.text("Prefix", query.prefix),
      wire.text("Marker", query.marker),
      wire.element(element, items),
      wire.text("NextMarker", names[#items + 1] or ""),
    })
  )
end

---@param id string
---@return string
function containers.describe(id)
  local stamps = stampsOf(id)
  return wire.element("Container", {
    wire.text("Name", store.name(id)),
    wire.element(
      "Properties",
      { wire.text("Last-Modified", stamps["Last-Modified"]), wire.text("Etag", stamps.ETag) }
    ),
  })
end

local function describeBlob(call, blob)
  local created = wire.date(blob.created)
  local properties = {
    wire.text("Creation-Time", created),
    wire.text("Last-Modified", blob.modified == blob.created and created or wire.date(blob.modified)),
    wire.text("Etag", blob.etag:sub(2, -2)),
    wire.text("Content-Length", blob.size),
    wire.text("BlobType", blob.kind),
    wire.text("AccessTier", blob.tier),
  }
  for name, text in pairs(blob.headers) do
    properties[#properties + 1] = wire.text(name, text)
  end

  local metadata = {}
  for name, text in pairs((call.query.include or ""):find "metadata" and blob.metadata or {}) do
    metadata[#metadata + 1] = wire.text(name, text)
  end
  return wire.element("Blob", {
    wire.text("Name", blob.name),
    wire.element("Properties", properties),
    metadata[1] and wire.element("Metadata", metadata),
  })
end

local function listBlobs(call, request)
  local entries, delimiter, start = {}, call.query.delimiter or "", #(call.query.prefix or "") + 1
  for _, id in ipairs(store.members(store.private(request.container, "blobs"))) do
    local blob = assert(store.get(id))
    local folderEnd = delimiter ~= "" and select(2, blob.name:find(delimiter, start, true))
    local name = blob.name:sub(1, folderEnd or -1)
    entries[name] = function()
      return folderEnd and wire.element("BlobPrefix", { wire.text("Name", name) }) or describeBlob(call, blob)
    end
  end
  return containers.page(call, "Blobs", entries)
end

local function create(call, request)
  if host.status(request.container) then
    wire.refuse(409, "ContainerAlreadyExists", "The specified container already exists.")
  end

  local access = PUBLIC_ACCESS[call.headers["x-ms-blob-public-access"]]
  if access and value.at(request.accountBody, "properties.allowBlobPublicAccess") == false then
    wire.refuse(409, "PublicAccessNotPermitted", "Public access is not permitted on this storage account.")
  end
  local metadata = wire.metadata(call.headers)
  store.save(
    request.container,
    { properties = { publicAccess = access or "None", metadata = next(metadata) and metadata } }
  )
  return { status = 201, headers = stampsOf(request.container) }
end

local function get(_, request)
  local body = store.get(request.container)
  local headers = wire.addMetadata(stampsOf(request.container), value.table(body, "properties.metadata"))
  local access = value.word(body, "properties.publicAccess")
  headers["x-ms-blob-public-access"] = PUBLIC_ACCESS[access] and access
  headers["x-ms-has-legal-hold"] = tostring(value.at(body, "properties.hasLegalHold") == true)
  return { status = 200, headers = headers }
end

local function setMetadata(call, request)
  store.amend(request.container, { metadata = wire.metadata(call.headers) })
  return { status = 200, headers = stampsOf(request.container) }
end

local function delete(_, request)
  if value.at(store.get(request.container), "properties.hasLegalHold") then
    wire.refuse(409, "ContainerHasLegalHold", "The container has a legal hold.")
  end
  host.remove(request.container)
  return { status = 202 }
end

---By method, then the `comp` parameter.
containers.operations = {
  GET = get,
  HEAD = get,
  ["GET list"] = listBlobs,
  ["GET metadata"] = get,
  PUT = create,
  ["PUT metadata"] = setMetadata,
  DELETE = delete,
}

return containers
