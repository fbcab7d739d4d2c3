---@meta azure.cli.terminal

---What the command needs of its process. The library never loads it.
local terminal = {}

---@param file file*
---@return boolean
function terminal.isTerminal(file) end

---@param file file*
---@return integer? columns # nil if it is not a terminal
---@return integer? rows
function terminal.size(file) end

---Whether the terminal shows what is typed.
---@param file file*
---@param on boolean
---@return true? done
---@return string? err
function terminal.setEcho(file, on) end

---@return number seconds # on a clock that never goes back
function terminal.now() end

---From now on the first SIGINT or SIGTERM sets a flag and the second exits at once. So does the first, if nothing
---has looked at the flag two seconds later.
---A closed pipe makes a write fail instead of ending the process.
---@return true? caught
---@return string? err
function terminal.catchSignals() end

---@return boolean
function terminal.interrupted() end

---@param file file*
---@return boolean readable # false if a signal came first
function terminal.awaitInput(file) end

---Sleep until the first signal.
function terminal.awaitInterrupt() end

---Sets up the process's allocator for a run's many small values.
function terminal.tuneAllocator() end

return terminal
