-- Imports each recorded answer from a server that gives nothing else, and previews the program.
--
--   lua5.4 spec/support/imports.lua FILE
--
-- It writes a line for each miss, then its counts as one line of JSON.
local azure = require "azure"
local import = require "azure.import"
local shell = require "spec.support.shell"

local emulator <close> = assert(azure.emulator.start {})
local state = shell.scratch()
local counts = { answers = 0, clean = 0, waived = 0 }

local function whyNotClean(line)
  local client <close> = emulator:client { subscriptionId = line.id:match "^/subscriptions/([^/]+)" }
  local program = assert(import(client, line.id)).program
  counts.waived = counts.waived + (program:find('validate = "warn"', 1, true) and 1 or 0)
  local stack <close> = azure.stack { program = assert(load(program)), client = client, state = state }
  local step = assert(stack:preview()).steps[1]
  if step.op ~= "same" or step.id:lower() ~= line.id:lower() then
    return step.op .. " " .. (step.changes[1] and step.changes[1].path or step.reason or step.id)
  end
end

for text in io.lines(arg[1]) do
  local line = azure.json.decode(text)
  emulator:clearFaults()
  emulator:inject { method = "GET", path = line.id, status = 200, body = line.response, times = math.huge }
  local _, why = pcall(whyNotClean, line)
  counts.answers, counts.clean = counts.answers + 1, counts.clean + (why and 0 or 1)
  if why then
    print(line.type, (tostring(why):gsub("\n", " ")))
  end
end
print(azure.json.encode(counts))
