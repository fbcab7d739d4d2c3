-- One phase of an estate's life, as a process that a spec can kill. Arguments: state directory, seed, phase.
local azure = require "azure"
local estate = require "spec.support.estate"

local phase = tonumber(arg[3])
local stack =
  azure.stack { state = arg[1], program = estate.program(estate.atPhase(tonumber(arg[2]), phase)) }
io.stdout:setvbuf "no"
print "starting"
local result, err
if phase == 4 then
  result, err = stack:destroy()
else
  result, err = stack:up { allowReplace = true }
end
print(result and "finished" or err.kind)
