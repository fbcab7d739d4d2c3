-- Shows a run as it goes, on standard error. On a terminal, finished resources scroll by above a block that
-- is redrawn with those still under way; elsewhere there are only plain lines.
local console = require "azure.cli.console"
local render = require "azure.render"
local step = require "azure.render.step"
local terminal = require "azure.cli.terminal"
local text = require "azure.render.text"

local FRAME = 0.1 -- seconds between writes
local LIVE_ROWS = 10
local LARGE_HEAP_KIB, YOUNG_PERCENT = 16 * 1024, 8
local FIRST_REMINDER, REMINDER = 2, 30 -- seconds after which a log hears of a slow resource, and hears again

---@class azure.cli.Progress
---@field private live boolean
---@field private quiet boolean
---@field private style azure.Style
---@field private widths { name: integer, type: integer }
---@field private pending string[] # lines that have not been written yet
---@field private running table<string, table>
---@field private kinds table<string, string>
---@field private began number
---@field private flushed number
---@field private drawn integer # rows of the block that are on the screen
---@field private ring table # its `after` is the oldest of `running`, its `before` the newest
---@field private underWay integer
---@field private reminded number
---@field private finished integer
---@field private total? integer
---@field private isApplying? boolean
---@field private stopping? boolean
local Progress = {}
Progress.__index = Progress

local function duration(seconds)
  if seconds < 59.95 then
    return ("%.1fs"):format(seconds)
  end
  seconds = math.floor(seconds + 0.5)
  return ("%dm%02ds"):format(seconds // 60, seconds % 60)
end

---The plan that was shown has been let go of, which makes room for the requests. Lua lets the young generation grow
---with the heap, and one that has outgrown the processor's caches is slow to sweep.
local function makeRoom()
  collectgarbage()
  if collectgarbage "count" > LARGE_HEAP_KIB then
    collectgarbage("generational", YOUNG_PERCENT)
  end
end

local function keyOf(event)
  return tostring(event.name) .. " " .. tostring(event.op)
end

-- A row never wraps, or the block could not be erased: two columns are kept spare, and the name gives way.
function Progress:row(event, word, color, elapsed)
  local width = self.style.width and self.style.width - 2
  local name = text.pad(text.fit(text.line(event.name), width and math.max(width - 40, 8)), self.widths.name)
  local head = ("  %-10s %6s  "):format(word, elapsed and duration(elapsed) or "")
  local kind = text.fit(text.line(event.type), width and width - #head - text.length(name) - 2)
  return text.paint(self.style, color, head) .. name .. "  " .. text.paint(self.style, "dim", kind)
end

function Progress:action(event)
  return step.ACTIONS[self.kinds[keyOf(event)] or event.op] or step.ACTIONS.same
end

---The plan is agreed, and writing starts.
---@param plan azure.Plan
function Progress:begin(plan)
  self.total, self.began = 0, terminal.now()
  for _, group in ipairs(step.groups(plan)) do
    self.widths = render.columns(group.steps, self.widths)
    for _, item in ipairs(group.steps) do
      self.total = self.total + (item.op == "same" and not item.import and 0 or 1)
      self.kinds[keyOf(item)] = group.kind
    end
  end
end

-- Those under way form a ring, so that a frame costs the same however many there are.
function Progress:start(event)
  local last = self.ring.before
  local task =
    { event = event, since = terminal.now(), due = FIRST_REMINDER, before = last, after = self.ring }
  last.after, self.ring.before = task, task
  self.running[event.id or event.name], self.underWay = task, self.underWay + 1
end

function Progress:stop(event)
  local task = self.running[event.id or event.name]
  if task then
    task.before.after, task.after.before = task.after, task.before
    self.running[event.id or event.name], self.underWay = nil, self.underWay - 1
  end
end

---@param event azure.Event
function Progress:event(event)
  if event.kind == "warning" then
    return
  elseif not self.isApplying then
    self.isApplying = true
    makeRoom()
  end

  if self.quiet then
    return
  elseif event.kind == "start" then
    return self:start(event)
  elseif event.kind == "waiting" then
    local line = ("  %-10s %6s  %s: %s"):format("waiting", "", event.name or event.id, event.message)
    return table.insert(self.pending, text.paint(self.style, "yellow", text.line(line)) .. "\n")
  end
  self:stop(event)
  local isHalf = event.op == "delete" and self.total and not self.kinds[keyOf(event)] -- of a replacement, which counts once
  self.finished = self.finished + (isHalf and 0 or 1)
  if self.finished == self.total then
    collectgarbage() -- the events that are over make room for the result
  end
  local action = self:action(event)
  local word, color = action.done, action.color
  if event.kind ~= "done" then
    word, color =
      event.kind == "failed" and "FAILED" or "skipped", event.kind == "failed" and "alarm" or "dim"
  end
  self.pending[#self.pending + 1] = self:row(event, word, color, event.elapsed) .. "\n"
end

---The resources under way, in the order that they started.
---@return fun(): table?
function Progress:oldestFirst()
  local task = self.ring
  return function()
    task = task.after
    return task ~= self.ring and task or nil
  end
end

function Progress:remind(now)
  self.reminded = now
  for task in self:oldestFirst() do
    if now - task.since >= task.due then
      task.due = now - task.since + REMINDER
      self.pending[#self.pending + 1] = self:row(
        task.event,
        self:action(task.event).doing,
        "dim",
        now - task.since
      ) .. "\n"
    end
  end
end

function Progress:block(now, rows)
  local lines, nextTask = {}, self:oldestFirst()
  for index = 1, math.min(self.underWay, LIVE_ROWS, rows - 3) do
    local task = assert(nextTask())
    lines[index] = self:row(task.event, self:action(task.event).doing, "cyan", now - task.since)
  end
  local status = "Reading Azure"
  if self.total then
    status = ("%d of %d done, %d under way"):format(
      self.finished,
      math.max(self.total, self.finished),
      self.underWay
    )
  elseif self.isApplying then -- a saved plan, which is not shown again first
    status = ("%d done, %d under way"):format(self.finished, self.underWay)
  end
  lines[#lines + 1] = text.paint(self.style, "bold", ("%s, %s"):format(status, duration(now - self.began)))
  return lines
end

-- Replace the block on the screen by the pending lines and a new block, in one write.
function Progress:flush(block)
  local erase = self.drawn > 0 and ("\r\27[%dA\27[J"):format(self.drawn) or ""
  -- Wrapping is switched off for the block, since wide characters make a row longer than it counts.
  local drawn = #block > 0 and "\27[?7l" .. table.concat(block, "\n") .. "\n\27[?7h" or ""
  io.stderr:write(erase .. table.concat(self.pending) .. drawn)
  self.pending, self.drawn = {}, #block
end

---Bring the screen up to date. It is the run's `interrupt` function, so it is called many times a second.
---@return boolean interrupted
function Progress:tick()
  local now, interrupted = terminal.now(), terminal.interrupted()
  if interrupted and not self.stopping then
    self.stopping, self.flushed = true, 0
    local notice = "Stopping once the writes under way have ended. Ctrl-C again exits at once."
    self.pending[#self.pending + 1] = text.paint(self.style, "yellow", notice) .. "\n"
  end
  if now - self.flushed >= FRAME then
    local columns, rows = terminal.size(io.stderr)
    self.flushed, self.style.width = now, columns
    if not self.live and now - self.reminded >= 1 then
      self:remind(now)
    end
    self:flush(self.live and self:block(now, rows or 24) or {})
  end
  return interrupted
end

---Write what is pending and take the block off the screen, so that something else can be written.
function Progress:clear()
  self:flush {}
end

Progress.__close = Progress.clear

---@param quiet? boolean # show nothing but an interruption
---@return azure.cli.Progress
return function(quiet)
  local now, ring = terminal.now(), {}
  ring.before, ring.after = ring, ring
  return setmetatable({
    quiet = quiet or false,
    live = not quiet and console.isLive(io.stderr),
    style = console.style(io.stderr),
    widths = render.columns {},
    pending = {},
    running = {},
    kinds = {},
    began = now,
    flushed = now,
    drawn = 0,
    ring = ring,
    underWay = 0,
    reminded = now,
    finished = 0,
  }, Progress)
end
