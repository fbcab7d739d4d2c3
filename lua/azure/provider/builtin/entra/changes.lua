-- What an update sends: only what differs, with other people's items kept in the lists that are shared.
local core = require "azure.core"
local graph = require "azure.provider.builtin.entra.graph"
local lag = require "azure.provider.builtin.entra.lag"

local changes = {}

local MOST_IN_A_WRITE, MARK_BYTES = 20, 13

---What a property is when nothing has set it, where that is not null, false or empty.
local DEFAULTS = { accountEnabled = true, signInAudience = "AzureADMyOrg", legalAgeGroupRule = "Allow" }

local function isList(value)
  return type(value) == "table" and (value[1] ~= nil or core.encode(value) == "[]")
end

local function isObject(value)
  return type(value) == "table" and not isList(value)
end

local function tableOf(value)
  return type(value) == "table" and value or {}
end

---@param item any # of a shared list
---@return string
function changes.identityOf(item)
  return tostring(type(item) == "table" and item.keyId or item):lower()
end

local identityOf = changes.identityOf

local function setOf(list)
  local set = {}
  for _, item in ipairs(tableOf(list)) do
    set[identityOf(item)] = true
  end
  return set
end

---How the keyId starts that a write gives a certificate of this resource. A stored format.
local function markOf(id)
  return core.templateCall("guid", id:lower()):sub(1, MARK_BYTES)
end

---Gives each certificate whose key is plain text a keyId, by which it is told from other people's. One that derived
---from a secret Output would be secret too, so the others get theirs when they are written. The state does not have
---those, so they bear the resource's mark.
---@param inputs table
---@param id? string # the resource's, in a write
function changes.nameCertificates(inputs, id)
  for _, certificate in ipairs(tableOf(inputs.keyCredentials)) do
    if type(certificate) == "table" and type(certificate.key) == "string" and not certificate.keyId then
      local guid = core.templateCall("guid", certificate.key) --[[@as string]]
      certificate.keyId = id and markOf(id) .. guid:sub(MARK_BYTES + 1) or guid
    end
  end
end

---The declared value, with what has left the declaration set back.
local function withResets(name, declared, applied)
  local model = declared == nil and applied or declared
  if isObject(model) then
    local object = core.object {}
    for _, side in ipairs { tableOf(declared), tableOf(applied) } do
      for key in pairs(side) do
        object[key] = withResets(key, tableOf(declared)[key], tableOf(applied)[key])
      end
    end
    return object
  elseif declared ~= nil then
    return declared
  elseif DEFAULTS[name] or type(applied) == "boolean" then
    return DEFAULTS[name] or false
  end
  return isList(applied) and core.array {} or core.null
end

---The inputs that this stack has written, or has tried to.
---@param context azure.ProviderContext
---@return table[]
function changes.written(context)
  return { context.applied or {}, table.unpack(context.attempted or {}) }
end

---@param paths string[] # takes those at which `live` has a value that none of the bodies has, and that is no default
---@param live table
---@param bodies table[]
---@param prefix string
function changes.addUndeclared(paths, live, bodies, prefix)
  for name, value in pairs(live) do
    local inner, isDeclared = {}, false
    for _, body in ipairs(bodies) do
      inner[#inner + 1] = isObject(body[name]) and body[name] or nil
      isDeclared = isDeclared or body[name] ~= nil and not isObject(body[name])
    end
    if isObject(value) and not isDeclared then
      changes.addUndeclared(paths, value, inner, prefix .. name .. ".")
    elseif value and value ~= DEFAULTS[name] and not isDeclared then
      paths[#paths + 1] = prefix .. name
    end
  end
end

---The items of a shared list that this stack has written, or has tried to.
---@param context azure.ProviderContext
---@param name string
---@param live? any[] # for those that are known by a mark
---@return table<string, true> # by identity
function changes.ownItems(context, name, live)
  local own = {}
  for _, body in ipairs(changes.written(context)) do
    for identity in pairs(setOf(body[name])) do
      own[identity] = true
    end
  end
  for identity in pairs(setOf(name == "keyCredentials" and live)) do
    own[identity] = own[identity] or identity:sub(1, MARK_BYTES) == markOf(context.id) or nil
  end
  return own
end

---The declared items of a shared list, and the live ones that are other people's.
---@param context azure.ProviderContext
---@param name string
---@param declared? any[]
---@param live? any[]
---@return any[]
function changes.withOthers(context, name, declared, live)
  local list, wanted = core.array { table.unpack(tableOf(declared)) }, setOf(declared)
  local own = changes.ownItems(context, name, live)
  for _, item in ipairs(tableOf(live)) do
    list[#list + 1] = not (own[identityOf(item)] or wanted[identityOf(item)]) and item or nil
  end
  return list
end

---A read may agree with a list and yet not show its edit: an item has lost a member, or has one that Graph withholds.
local function needsWriting(name, wanted, declared, applied, live)
  if isList(declared) and type(declared[1]) == "table" and applied then
    if not (core.covers(declared, applied) and core.covers(applied, declared)) then
      return true
    end
  end

  local readable = graph.plain(wanted)
  for _, certificate in ipairs(name == "keyCredentials" and readable or {}) do
    certificate.key = nil
  end
  return not core.covers(live, name == "keyCredentials" and readable or wanted)
end

---@param kind azure.EntraKind
---@param inputs table
---@param found table
---@param context azure.ProviderContext
---@return table # the body of a PATCH, which may be empty
function changes.patch(kind, inputs, found, context)
  local patch, applied, whole = core.object {}, context.applied or {}, inputs
  for _, body in ipairs(changes.written(context)) do
    whole = withResets(nil, core.object(whole), body) --[[@as table]]
  end

  for name, value in pairs(whole) do
    local wanted = value
    if kind.shared[name] then
      wanted = changes.withOthers(context, name, inputs[name], found[name])
    end
    if not kind.relations[name] and needsWriting(name, wanted, inputs[name], applied[name], found[name]) then
      patch[name] = wanted
    end
  end
  return patch
end

---Whether a read shows what was applied as it was recorded. What others have added to a shared list does not count.
---@param kind azure.EntraKind
---@param found table
---@param recorded table
---@param applied table
---@return boolean
function changes.isAsRecorded(kind, found, recorded, applied)
  for name, value in pairs(applied) do
    if kind.shared[name] then
      local present, expected = setOf(found[name]), setOf(recorded[name])
      for identity in pairs(setOf(value)) do
        if expected[identity] and not present[identity] then
          return false
        end
      end
    elseif not core.covers(found[name], recorded[name]) then
      return false
    end
  end
  return true
end

---The live roles or scopes, with those switched off that `wanted` drops or renames. Nil if there are none.
local function disabled(live, wanted)
  local values, list, any = {}, core.array {}, false
  for _, item in ipairs(tableOf(wanted)) do
    values[tostring(item.id):lower()] = item.value or core.null
  end
  for index, item in ipairs(wanted and tableOf(live) or {}) do
    list[index] = graph.plain(item)
    list[index].origin = nil
    if item.isEnabled and values[item.id:lower()] ~= (item.value or core.null) then
      list[index].isEnabled, any = false, true
    end
  end
  return any and list or nil
end

---Graph removes a role or a scope only once it is disabled.
---@param patch table
---@param found table
---@return table? # the body of the PATCH that has to come first
function changes.disabling(patch, found)
  local scopes =
    disabled(tableOf(found.api).oauth2PermissionScopes, tableOf(patch.api).oauth2PermissionScopes)
  local first = {
    appRoles = disabled(found.appRoles, patch.appRoles),
    oauth2PermissionScopes = disabled(found.oauth2PermissionScopes, patch.oauth2PermissionScopes),
    api = scopes and { oauth2PermissionScopes = scopes },
  }
  return next(first) and first or nil
end

---@param context azure.ProviderContext
---@param ids string[]
---@param first integer
---@return string[] # the addresses of as many of those objects as one write takes
function changes.references(context, ids, first)
  local urls = {}
  for index = first, math.min(first + MOST_IN_A_WRITE - 1, #ids) do
    urls[#urls + 1] = graph.url(context.client, "directoryObjects/" .. core.content.escape(ids[index]))
  end
  return urls
end

---Only a group's members can be added several at a time, and one that is there already fails them all.
local function add(context, path, relation, ids)
  for first = 1, #ids, MOST_IN_A_WRITE do
    local urls = changes.references(context, ids, first)
    if relation == "members" then
      local _, err = lag.write(context, "PATCH", path, { ["members@odata.bind"] = urls })
      urls = err and (lag.isDuplicate(err) and urls or error(err, 0)) or {}
    end

    for _, url in ipairs(urls) do
      local _, err = lag.post(context, ("%s/%s/$ref"):format(path, relation), { ["@odata.id"] = url })
      if err and not lag.isDuplicate(err) then
        error(err, 0)
      end
    end
  end
end

---How this run has seen a group's members declared. One that moves between the group's list and a GroupMember is
---not removed by the side that it leaves.
---@param context azure.ProviderContext
---@param path string # of the group
---@param listed? string[] # what its list is now
---@return { listed: table<string, true>, imported: table<string, true> }
function changes.membersOf(context, path, listed)
  local key = "members of " .. path:lower()
  local members = context.cache[key] or { listed = {}, imported = {} }
  context.cache[key], members.listed = members, listed and setOf(listed) or members.listed
  return members
end

---Adds the declared members or owners, and removes those that the stack no longer declares.
---@param context azure.ProviderContext
---@param path string # of the object
---@param relation string
---@param declared? string[]
---@param live string[]
---@return fun(ids: string[]): boolean # whether a later read shows that
function changes.relate(context, path, relation, declared, live)
  local wanted, present, own = setOf(declared), setOf(live), changes.ownItems(context, relation)
  local missing, unwanted = {}, {}
  for _, id in ipairs(tableOf(declared)) do
    missing[#missing + 1], present[id:lower()] = not present[id:lower()] and id or nil, true
  end
  for _, id in ipairs(live) do
    local hasMoved = relation == "members" and changes.membersOf(context, path).imported[id:lower()]
    unwanted[#unwanted + 1] = own[id:lower()] and not (wanted[id:lower()] or hasMoved) and id or nil
  end

  add(context, path, relation, missing)
  for _, id in ipairs(unwanted) do
    lag.remove(context, "DELETE", ("%s/%s/%s/$ref"):format(path, relation, id), nil, function()
      local collection, objectId = path:match "(.*)/(.*)"
      return not setOf(graph.related(context, collection, objectId, relation))[id:lower()]
    end)
  end

  return function(ids)
    local shown = setOf(ids)
    for _, side in ipairs { missing, unwanted } do
      for _, id in ipairs(side) do
        if (shown[id:lower()] or false) ~= (side == missing) then
          return false
        end
      end
    end
    return true
  end
end

return changes
