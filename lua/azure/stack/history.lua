-- Who has run what. The history is one file beside the state, with a header line and then a line for each run,
-- the oldest first; docs/state.md has the format. A run is entered as cut short before its first change, and
-- again when it has ended. It names paths and holds no value, and no failure to keep it fails a run.
local core = require "azure.core"
local sessions = require "azure.stack.session"

local history = {}

local FORMAT, VERSION = "lua-azure history", 1
local MOST_RUNS, MOST_STEPS, MOST_PATHS, LONGEST_MESSAGE = 100, 200, 10, 2000
local ROOM_FOR_STEPS = 256 << 10 -- every run that changes something writes the whole file twice

local function decoded(line)
  local ok, value = pcall(core.decode, line or "")
  return ok and type(value) == "table" and value or {}
end

---The lines of the runs. A file with no header of ours has none; one of a later release is an error.
---@return string[]?
---@return azure.Error? err
local function readLines(session)
  local text, err = sessions.call(session, "readHistory")
  if not text then
    return nil, err
  end

  local lines = {}
  for line in text:gsub("^\u{FEFF}", ""):gmatch "[^\r\n]+" do
    lines[#lines + 1] = line
  end
  local header = decoded(table.remove(lines, 1))
  if header.format == FORMAT and header.version ~= VERSION then
    local message = "the history has format version %s, from a newer release of lua-azure; this one reads %d"
    return nil, core.failure { kind = "state", message = message:format(header.version, VERSION) }
  end
  return header.format == FORMAT and lines or {}
end

---stack:history. A line that is damaged is left out.
---@param session azure.Session
---@return azure.PastRun[]?
---@return azure.Error? err
function history.read(session)
  local lines, err = readLines(session)
  if not lines then
    return nil, err
  end

  local runs = core.array()
  for index = #lines, 1, -1 do
    local run = decoded(lines[index])
    runs[#runs + 1] = math.type(run.run) == "integer" and type(run.steps) == "table" and run or nil
  end
  return runs
end

local function firstLine(path)
  local file <close> = io.open(path)
  return file and file:read "l"
end

local function packedRef(repository, ref)
  local file <close> = io.open(repository .. "/packed-refs")
  for commit, name in (file and file:read "a" or ""):gmatch "(%x+) (%S+)" do
    if name == ref then
      return commit
    end
  end
end

---Read from the checkout's own files, since starting `git` would hold up a host's loop.
local function commitAt(directory)
  local linked = (firstLine(directory .. ".git") or ""):match "^gitdir: (.-)%s*$"
  local own = linked and (linked:find "^/" and linked or directory .. linked) or directory .. ".git"
  local head = firstLine(own .. "/HEAD")
  local ref = head and head:match "^ref: (%S+)"
  if not ref then
    return head
  end

  local common = firstLine(own .. "/commondir")
  local repository = common and own .. "/" .. common or own
  return firstLine(repository .. "/" .. ref) or packedRef(repository, ref) or ""
end

local function findCommit(root)
  local MOST_LEVELS = 12
  local found
  for level = 0, MOST_LEVELS do
    found = found or commitAt(root .. ("../"):rep(level))
  end
  return (found or os.getenv "GITHUB_SHA" or os.getenv "BUILD_SOURCEVERSION" or ""):match "^%x+"
end

local function describeStep(step)
  local paths = {}
  for index = 1, math.min(#step.changes, MOST_PATHS) do
    paths[index] = step.changes[index].path
  end
  return {
    op = step.op,
    name = step.name,
    type = step.type,
    id = step.id,
    action = step.action,
    status = step.status,
    paths = paths[1] and paths or nil,
  }
end

---Failures come first, since they are what people look for in a run of many steps.
local function noteSteps(run, steps)
  local kept, count = core.array(), 0
  for _, failed in ipairs { true, false } do
    for _, step in ipairs(steps) do
      if
        (step.status == "failed") == failed
        and (step.op ~= "same" or step.import or step.safeguards or failed)
      then
        count = count + 1
        kept[count] = count <= MOST_STEPS and describeStep(step) or nil
      end
    end
  end
  run.steps, run.moreSteps = kept, count > MOST_STEPS and count - MOST_STEPS or nil
end

---@class azure.HistoryEntry
---@field package session azure.Session
---@field package run table
---@field package earlier? string # the file up to this run's line
---@field package failure? azure.Error
local Entry = {}
Entry.__index = Entry

---@package
function Entry:write()
  if not self.earlier then
    return
  end

  local text = self.earlier .. core.encode(self.run) .. "\n"
  self.failure = select(2, sessions.call(self.session, "writeHistory", text))
end

---@param result? azure.Plan
---@param err? azure.Error
function Entry:finish(result, err)
  local run, outcome = self.run, result or err --[[@as table]]
  run.succeeded, run.cutShort = result ~= nil, nil
  noteSteps(run, outcome.steps or {})
  if err then
    local message = err.message:sub(1, (utf8.offset(err.message, LONGEST_MESSAGE + 1) or 0) - 1)
    run.error = { kind = err.kind, code = err.code, resource = err.resource, message = message }
  end

  self:write()
  if self.failure and outcome.warnings then
    table.insert(outcome.warnings, "this run is not in the stack's history: " .. self.failure.message)
  end
end

local function lastNumber(lines)
  for index = #lines, 1, -1 do
    local number = math.tointeger(decoded(lines[index]).run)
    if number then
      return number
    end
  end
  return 0
end

---@return string? # nil for a line that is damaged
local function withoutSteps(line)
  local run = decoded(line)
  if type(run.steps) ~= "table" then
    return nil
  elseif run.steps[1] then
    run.steps, run.moreSteps = core.array(), #run.steps + (math.tointeger(run.moreSteps) or 0)
  end
  return core.encode(run)
end

---The file's start for one more run. Who ran what is worth more than the steps, so older runs lose those first.
local function keptOf(lines)
  local kept, size = { "" }, 0
  for index = #lines, math.max(1, #lines - MOST_RUNS + 2), -1 do
    size = size + #lines[index]
    local line = size <= ROOM_FOR_STEPS and lines[index] or withoutSteps(lines[index])
    if line then
      table.insert(kept, 1, line)
    end
  end
  table.insert(kept, 1, core.encode { format = FORMAT, version = VERSION })
  return table.concat(kept, "\n")
end

---Enters a run that is about to make its first change.
---@param session azure.Session
---@param plan azure.Plan
---@return azure.HistoryEntry
function history.begin(session, plan)
  local own = session:options()
  local identity = own.client and own.client:identity() or {}
  local earlier, failure = readLines(session)
  local run = {
    run = lastNumber(earlier or {}) + 1,
    operation = plan.operation,
    time = os.date "!%Y-%m-%dT%H:%M:%SZ",
    by = identity.userPrincipalName or identity.clientId or identity.objectId or os.getenv "USER",
    commit = findCommit(own.root or ""),
    succeeded = false,
    cutShort = true,
  }
  noteSteps(run, plan.steps)

  local entry = setmetatable(
    { session = session, run = run, earlier = earlier and keptOf(earlier), failure = failure },
    Entry
  )
  entry:write()
  return entry
end

return history
