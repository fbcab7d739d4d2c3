-- Where one history takes place: the emulator, the states of both stacks, the model and the ledger.
local Note = require "spec.simulation.notes"
local azure = require "azure"
local host = require "spec.simulation.host"
local kinds = require "spec.simulation.kinds"
local ledger = require "spec.simulation.ledger"
local lfs = require "lfs"
local model = require "spec.simulation.model"
local shell = require "spec.support.shell"
local view = require "spec.simulation.azure_view"

local world = {}

local World = {}
World.__index = World

local PAGE_SIZE = 5

-- One directory serves history after history. One that needs `refusedExcuse` counts as broken.
function world.start(refusedExcuse)
  local dir = shell.scratch()
  return setmetatable(
    { dir = dir, plan = dir .. "/saved.plan", tally = {}, refusedExcuse = refusedExcuse },
    World
  )
end

function World:__close()
  self:closeEmulator()
  shell.check { "rm", "-rf", self.dir }
end

function World:closeEmulator()
  for _, name in ipairs { "client", "outsider", "emulator" } do
    if self[name] then
      self[name]:close()
      self[name] = nil
    end
  end
end

-- Gives the new count.
function World:count(what, more)
  self.tally[what] = (self.tally[what] or 0) + (more or 1)
  return self.tally[what]
end

function World:say(format, ...)
  self.story[#self.story + 1] = format:format(...)
end

-- Starts with an empty Azure and no state. With a `parallel` of 1 a history comes out the same every time.
function World:reset(theme, parallel)
  self:closeEmulator()
  for _, stack in ipairs(model.STACKS) do
    self:restore(stack, {})
  end

  local settle = theme.strict and 0
  self.emulator =
    assert(azure.emulator.start { lro = false, pageSize = PAGE_SIZE, strict = theme.strict, settle = settle })
  self.client = self.emulator:client {
    parallel = parallel,
    retry = false,
    pollInterval = 0.001,
    wait = theme.cooperates and host.wait,
    log = function()
      return self.onRequest and self.onRequest()
    end,
  }
  self.theme, self.parallel, self.onRequest, self.isRunning = theme, parallel, nil, false
  self.estate, self.ledger = model.new(self.emulator.subscriptionId), ledger.new()
  self.story, self.records, self.outputs = {}, { blue = {}, green = {} }, { blue = {}, green = {} }
  self.namesTaken, self.filesRead = {}, { blue = {}, green = {} }
  self.emulator:set(model.noteGroup(self.estate), { location = "eastus" })
  self:lookAtAzure()
end

function World:stack(name, program, onEvent, listings)
  return azure.stack {
    name = name,
    state = self.dir,
    client = self.client,
    program = program,
    providers = { Note },
    onEvent = onEvent,
    listings = listings,
  }
end

-- Takes a new `view`, whose facts are also `self.azure`. With `touched`, only those ids may have changed.
function World:lookAtAzure(touched)
  self.view = view.take(self, self.view, touched)
  self.azure, self.spelling = self.view.facts, self.view.spelling
end

-- Whether a deployment stack manages the id; with `counts`, one of those that it accepts.
function World:isManaged(id, counts)
  for deployment, managed in pairs(self.view.manages) do
    if managed[id] and (not counts or counts(deployment)) then
      return true
    end
  end
  return false
end

-- Someone changes a resource's body in place.
function World:tamper(id, change)
  local body = self.emulator:get(self.spelling[id])
  change(body)
  self.emulator:set(self.spelling[id], body)
end

-- Someone deletes what has this id, and all that is in it.
function World:remove(id)
  local principal = id:match "/accesspolicy/(.*)"
  if principal then
    self:tamper(model.holderOf(id), function(vault)
      local policies = vault.properties.accessPolicies
      for index = #policies, 1, -1 do
        if policies[index].objectId == principal then
          table.remove(policies, index)
        end
      end
    end)
  elseif id:find "/blobs/" then
    view.storage(self, self.spelling[id], { method = "DELETE" })
  else
    self.emulator:remove(self.spelling[id])
    self.ledger:noteOrphans(id, self.view.manages[id] or {}, self.records)
  end
  self:lookAtAzure { [id] = true }
end

local function isSame(files, others)
  for _, name in ipairs { "state.json", "journal" } do
    if files[name] ~= others[name] then
      return false
    end
  end
  return true
end

-- Reads a stack's state into `self.records[stack]`, by id. A note goes by the id that it is kept under, `keptAs`.
-- After a rename two records may have the same, and then the one that is less complete goes by its own.
-- Gives the state's files.
function World:lookAtState(stack)
  local files = self:files(stack)
  if isSame(files, self.filesRead[stack]) then
    return files
  end

  local reader <close> = self:stack(stack)
  local records = {}
  for _, record in ipairs(assert(reader:resources())) do
    if record.type == kinds.note.provider then
      record.keptAs = model.fold(model.noteId(self.estate, record.declared.name))
    end

    record.inModule = record.name:find "/" and true
    record.name = model.logical(record.name)
    local id = record.keptAs or model.fold(record.id)
    local first, second = record, records[id]
    if second and second.baseline then
      first, second = second, first
    end
    records[id] = first
    if second then
      records[model.fold(second.id)] = second
    end
  end
  self.records[stack], self.outputs[stack] = records, assert(reader:outputs())
  self.filesRead[stack] = files
  return files
end

-- The files of a stack's state, as { name = content }.
function World:files(stack)
  local dir, files = self.dir .. "/default/" .. stack, {}
  if shell.exists(dir) then
    for name in lfs.dir(dir) do
      files[name] = name ~= "." and name ~= ".." and shell.read(dir .. "/" .. name) or nil
    end
  end
  return files
end

function World:restore(stack, files)
  local dir = self.dir .. "/default/" .. stack .. "/"
  for name in pairs(self:files(stack)) do
    assert(os.remove(dir .. name))
  end
  for name, content in pairs(files) do
    shell.write(dir .. name, content)
  end
end

-- The set of the territories that a run of the stack may touch.
function World:territory(stack)
  local territory = {}
  for _, declaration in ipairs(model.declarations(self.estate, stack)) do
    territory[model.territoryOf(declaration.id or declaration.stem)] = true
  end
  for id in pairs(self.ledger[stack]) do
    territory[model.territoryOf(id)] = true
  end
  return territory
end

-- `state remove`.
function World:forget(stack, id)
  local owner <close> = self:stack(stack)
  assert(owner:forget(self.records[stack][id].id))
  self:lookAtState(stack)
  self.ledger:release(stack, id, self.records[stack], self.view)
end

-- `state move --to-stack`. Gives whether it was accepted.
function World:handOver(from, to, id)
  local giver <close> = self:stack(from)
  local taker <close> = self:stack(to)
  if not giver:move(self.records[from][id].id, taker) then
    return false
  end

  self:lookAtState(from)
  self:lookAtState(to)
  self.ledger:transfer(from, to, id, self.view, self.records[from])
  return true
end

return world
