-- Every function of the library that the C module calls. It takes this table once, as it loads, and names no other
-- module. Each function's own module is loaded at its first call, so that a script pays only for what it uses.
local require = require -- a host may take it away from scripts later

---@param module string
---@param name string
local function lazy(module, name)
  return function(...)
    return require(module)[name](...)
  end
end

return {
  ---While this is on the stack, as while `require` is, a module is loading. The brackets keep it there.
  runLoader = function(loader, ...)
    return (loader(...))
  end,
  catalogPaths = lazy("azure.catalog.paths", "catalogs"),
  pulumiVersion = lazy("azure.classes", "pulumiVersion"),
  awaitProgress = lazy("azure.loop", "awaitProgress"),
  awaitRequest = lazy("azure.loop", "awaitRequest"),
  beforeClosingClient = lazy("azure.loop", "beforeClosing"),
  pollable = lazy("azure.loop", "pollable"),
  sleep = lazy("azure.loop", "sleep"),
  step = lazy("azure.loop", "step"),
  awaitCall = lazy("azure.loop.calls", "await"),
  newCalls = lazy("azure.loop.calls", "new"),
  review = lazy("azure.loop.calls", "review"),
  startCall = lazy("azure.loop.calls", "start"),
  enclose = lazy("azure.program.components", "enclose"),
  encloseRead = lazy("azure.program.components", "encloseRead"),
  functionFingerprint = lazy("azure.program.fingerprint", "ofFunction"),
  formatParts = lazy("azure.program.format", "parts"),
  flattenOptions = lazy("azure.program.options", "flatten"),
  runProgram = lazy("azure.program.runner", "call"),
  noteLoading = lazy("azure.program.runner", "noteLoading"),
  cancelForProvider = lazy("azure.provider.calls", "cancel"),
  findForProvider = lazy("azure.provider.calls", "find"),
  startForProvider = lazy("azure.provider.calls", "start"),
  takeForProvider = lazy("azure.provider.calls", "take"),
  providerFingerprint = lazy("azure.provider.registry", "fingerprint"),
  renderPlan = lazy("azure.render", "plan"),
  getSecret = lazy("azure.script", "getSecret"),
  listBuiltIn = lazy("azure.script", "listBuiltIn"),
  startBuiltIn = lazy("azure.script", "startBuiltIn"),
  waitUntil = lazy("azure.script", "waitUntil"),
  pathArgumentOfId = lazy("azure.script.path_arguments", "ofId"),
  pathArgumentOfResource = lazy("azure.script.path_arguments", "ofResource"),
  afterClosingStack = lazy("azure.stack.methods", "afterClosing"),
  setUpStack = lazy("azure.stack.setup", "create"),
  expandTemplate = lazy("azure.template", "expand"),

  catalogRules = function()
    return (require "azure.catalog.rules")
  end,
  stackMethod = function(name, ...)
    return require("azure.stack.methods")[name](...)
  end,
}
