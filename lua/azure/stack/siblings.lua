-- The other stacks of a stack's project: which there are, what they manage, and which of its outputs they use. Their
-- states tell that, so this needs no program and no key.
local core = require "azure.core"
local lfs = require "lfs"
local options = require "azure.program.options"
local sessions = require "azure.stack.session"

---For each stack that is referred to, the names of the outputs that are used, sorted.
---@alias azure.References table<string, string[]>

local siblings = {}

---Calls the method of a session on a state of the project. `entry` is the stack or the pattern that says where it is.
---@param own azure.OwnOptions
local function ask(own, entry, name, opening, method)
  local state = own.stateOf(entry)
  local stack <close> = core.stack {
    project = own.project,
    name = name,
    state = state,
    stateKey = state == own.state and own.stateKey or own.listing.stateKeyOf(entry),
    client = own.client,
  }
  local session <close> = core.session(core.ownOptions(stack))
  return sessions.using(session, opening, method)
end

local function namesInDirectory(directory)
  local names = {}
  if lfs.attributes(directory, "mode") ~= "directory" then
    return names
  end

  local listed, entries, handle = pcall(lfs.dir, directory)
  if not listed then
    return nil, core.failure { kind = "io", message = entries }
  end
  for name in entries, handle do
    names[#names + 1] = lfs.attributes(("%s/%s/state.json"):format(directory, name), "mode") and name or nil
  end
  return names
end

local function namesInContainer(session)
  local lines, err = sessions.call(session, "listBlobStacks")
  local names = {}
  for name in (lines or ""):gmatch "[^\n]+" do
    names[#names + 1] = name
  end
  return lines and names, err
end

local function namesAt(own, pattern)
  local state = own.stateOf(pattern) --[[@as string]]
  if state:find "^%a+://" then
    return ask(own, pattern, "_", { unread = true }, namesInContainer)
  end
  return namesInDirectory(state .. "/" .. own.project)
end

---The stacks that the project lists, and those of its patterns that have a state; sorted.
---@param own azure.OwnOptions # of any stack of the project
---@return string[]?
---@return azure.Error? err
function siblings.names(own)
  local all, byState = {}, {}
  for _, name in ipairs(own.listing.stacks) do
    all[name] = true
  end

  for _, pattern in ipairs(own.memory and {} or own.listing.patterns) do
    local state, err = assert(own.stateOf(pattern)), nil
    if not byState[state] then
      byState[state], err = namesAt(own, pattern)
    end
    if err then
      return nil, err
    end
    for _, name in ipairs(byState[state]) do
      all[name] = all[name] or not name:find "^%." and own.listing.entryOf(name) == pattern or nil
    end
  end
  return options.sortedKeys(all)
end

---The ids, in lower case, of what the project's stacks manage by a record or a template. A state that cannot be read
---adds none.
---@param own azure.OwnOptions # of any stack
---@return table<string, true>
function siblings.managed(own)
  local ids = {}
  for _, name in ipairs(own.listing and not own.memory and (siblings.names(own) or own.listing.stacks) or {}) do
    local records = ask(own, name, name, {}, function(session)
      return session:resources()
    end)
    for _, record in ipairs(records or {}) do
      ids[record.id:lower()] = true
      for id, owner in pairs(record.owners or {}) do
        ids[id] = ids[id] or owner == "ours" or nil
      end
    end
  end
  return ids
end

---What the state says that its stack uses. One that holds nothing uses nothing.
---@param session azure.Session
---@return azure.References
function siblings.referencesIn(session)
  local references = session:references()
  return references and (next(session:outputs()) or session:resources()[1]) and references or {}
end

---@param uses table<string, table<string, true>> # as a run collects them
---@param more? azure.References
---@return azure.References
function siblings.references(uses, more)
  local all = {}
  for stack, outputs in pairs(uses) do
    all[stack] = options.flatten(outputs)
  end
  for stack, outputs in pairs(more or {}) do
    all[stack] = all[stack] or {}
    for _, output in ipairs(outputs) do
      all[stack][output] = true
    end
  end

  for stack, outputs in pairs(all) do
    all[stack] = core.array(options.sortedKeys(outputs))
  end
  return all
end

---@param outputChanges azure.OutputChange[]?
---@return table<string, true>
function siblings.removedOutputs(outputChanges)
  local removed = {}
  for _, change in ipairs(outputChanges or {}) do
    removed[change.name] = change.after == nil or nil
  end
  return removed
end

---@param references azure.References
---@param stack string
---@param outputs table<string, true>
---@return string[] # those of the stack's `outputs` that the references use
function siblings.usedOf(references, stack, outputs)
  local used = {}
  for _, output in ipairs(references[stack] or {}) do
    used[#used + 1] = outputs[output] and output or nil
  end
  return used
end

---What the project's stacks use, by their states. A team may have no right to read another's state, which gives a
---warning; any other failure leaves nothing known.
---@param own azure.OwnOptions
---@param known table<string, azure.References> # those that need not be read; it gets the others
---@param warn fun(message: string)
---@return true?
---@return azure.Error? err
function siblings.readReferences(own, known, warn)
  local function excuses(err, whom)
    if err.kind == "auth" then
      warn(("cannot tell whether %s uses the outputs that go: %s"):format(whom, err.message))
    end
    return err.kind == "auth"
  end

  local names, unlisted = siblings.names(own)
  if unlisted and not excuses(unlisted, "a short-lived stack") then
    return nil, unlisted
  end
  for _, name in ipairs(own.memory and {} or names or own.listing.stacks) do
    if not known[name] then
      local references, err = ask(own, name, name, {}, siblings.referencesIn)
      if err and not excuses(err, name) then
        return nil, err
      end
      known[name] = references or {}
    end
  end
  return true
end

---Why the stack's plan must not go ahead, if another stack would lose an output that it uses.
---@param stack string
---@param outline azure.Outline
---@param known table<string, azure.References>
---@param unread? azure.Error # from `readReferences`
---@return string?
function siblings.objection(stack, outline, known, unread)
  if unread then
    local message = "cannot tell whether another stack uses the outputs that %s would lose: %s"
    return message:format(stack, unread.message)
  end

  local removed, users = siblings.removedOutputs(outline.outputChanges), {}
  for _, user in ipairs(options.sortedKeys(known)) do
    local used = siblings.usedOf(known[user], stack, removed)
    users[#users + 1] = used[1] and ("%s uses '%s'"):format(user, table.concat(used, "', '")) or nil
  end
  local message = outline.destroys
      and "%s is not destroyed, because other stacks use its outputs: %s. Destroy those first or with it"
    or "%s would lose outputs that other stacks use: %s. Deploy those without them first or with it"
  return users[1] and message:format(stack, table.concat(users, "; ")) .. ", or use force (azlua: --force)"
end

---Whether the plan has to be held against what other stacks use.
---@param outline azure.Outline
---@return boolean
function siblings.mayBreakOthers(outline)
  return not outline.force and next(siblings.removedOutputs(outline.outputChanges)) ~= nil
end

---Refuses the plan of a stack that runs alone, if it removes an output that another uses.
---@param session azure.Session
---@param outline azure.Outline
function siblings.guard(session, outline)
  local own = session:options()
  local known = { [own.name] = {} }
  local _, unread = siblings.readReferences(own, known, function(message)
    session:warn(message)
  end)

  local objection = siblings.objection(own.name, outline, known, unread)
  if objection then
    session:refuse(objection)
  end
end

return siblings
