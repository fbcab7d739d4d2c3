---@meta azure.core
-- The C module, for the library's own Lua. Programs use `azure` instead. A spec compares these names with the
-- real ones.

local core = {}

-- Errors

---Frames whose source starts like this are never blamed for a mistake.
---@param source string
function core.setFolder(source) end

---Raises, with the file and line of the nearest caller outside the library. It never returns.
---@param message string
---@return any
function core.raise(message) end

---@return string where # the "file:line" that `raise` would blame, or ""
function core.caller() end

---Makes the table an error like any other.
---@param fields table
---@return azure.Error
function core.failure(fields) end

---@param raised any
---@return string # whatever it is
function core.describe(raised) end

---@param word string
---@param candidates string[]
---@return string? nearest
function core.suggest(word, candidates) end

-- Arguments. Each raises, naming `what`, for a wrong value.

---@param value any # seconds, or text such as "5m"
---@param what string
---@return number
function core.seconds(value, what) end

---@param value any
---@param what string
---@return string # valid UTF-8 with no NUL byte
function core.text(value, what) end

---@param value any
---@return string # "table", or "azure.Output" for a userdata of ours
function core.typeName(value) end

-- JSON

---@type lightuserdata
core.null = nil

---@param value any
---@param options? { indent?: integer }
---@return string
function core.encode(value, options) end

---@param text string
---@return any
function core.decode(text) end

---@param items? table
---@return table
function core.array(items) end

---@param members? table
---@return table
function core.object(members) end

-- Ids

---Raises unless the value is an id, or the text of one.
---@param value any
---@return azure.Id
function core.id(value) end

---@param value any
---@return azure.Id? # nil for anything but the text of an id
function core.parseId(value) end

---@param inner string
---@param outer string
---@return boolean # whether one is the other, or lies in it
function core.idWithin(inner, outer) end

---@param sketch string # an id, parts of which may not be known yet
---@return string? # nil for a subscription, or if the part that tells the type is not known
function core.idType(sketch) end

---@param sketch string
---@return string? # that of the group that it is, or lies in
function core.idGroup(sketch) end

---@param sketch string
---@return string? # that of its parent, or else of its scope
function core.idContainer(sketch) end

---@param value any
---@return string? # "group/parent/name"; nil for anything but the text of an id
function core.idNames(value) end

-- Files and bytes

---@param path string # made with its parents, durably
---@return true?
---@return azure.Error? err
function core.makeDirectory(path) end

---Swaps in new contents, whole or not at all.
---@param path string
---@param bytes string
---@return true?
---@return azure.Error? err
function core.replaceFile(path, bytes) end

---@param bytes string
---@param level integer
---@return string frame # of zstd
function core.compress(bytes, level) end

---@param frame string
---@param path string # of the file that it is from, for the error
---@return string? bytes
---@return azure.Error? err
function core.decompress(frame, path) end

core.cipher = {}

---@param size integer
---@return string
function core.cipher.random(size) end

---@param key string # 32 bytes
---@param boundTo string
---@param plain string
---@return string
function core.cipher.encrypt(key, boundTo, plain) end

---@param key string
---@param boundTo string
---@param encrypted string
---@return string? plain # nil unless all three belong together
function core.cipher.decrypt(key, boundTo, encrypted) end

---@param passphrase string
---@param salt string
---@param cost integer # of scrypt, as a power of 2
---@return string key
function core.cipher.fromPassphrase(passphrase, salt, cost) end

---@param key string
---@param purpose string
---@param size integer
---@return string
function core.cipher.derive(key, purpose, size) end

---@param bytes string
---@return string
function core.cipher.toBase64(bytes) end

---@param text string
---@return string? bytes
function core.cipher.fromBase64(text) end

---Waits until no other process holds the file or directory. Closing it lets go.
---@param file file*
---@return true?
---@return string? err
function core.cipher.lock(file) end

core.content = {}

---@param bytes string
---@return string
function core.content.md5(bytes) end

---@param path string
---@return string? digest
---@return azure.Error? err
function core.content.fileMd5(path) end

---@param path string
---@return integer? size
---@return any stamp # text that changes whenever the file is written or replaced; or the error
function core.content.fileStamp(path) end

---@param key string
---@param bytes string
---@return string
function core.content.hmacSha256(key, bytes) end

---@param text string
---@return string # as one segment of a URL, or one value of its query
function core.content.escape(text) end

-- Blob storage's protocol

core.blob = {}

---@param verb string
---@param url string
---@param details? table
---@return azure.DataRequest
function core.blob.request(verb, url, details) end

---@param response azure.Response
---@return table
function core.blob.properties(response) end

---@param response azure.Response
---@return table<string, string>
function core.blob.tags(response) end

---@param response azure.Response
---@return table?
function core.blob.website(response) end

---@param response azure.Response
---@return table
function core.blob.listing(response) end

---@param grant table
---@return string? query # a shared access signature
---@return azure.Error? err
function core.blob.sign(grant) end

-- The catalog

---@class azure.core.Catalog
local Catalog = {}

---@param name string
---@param version? string
---@param described? boolean # with Microsoft's descriptions
---@return table? type
---@return azure.Error? err
function Catalog:type(name, version, described) end

---@param name string
---@param day string
---@return table? type # at the version that was the default then
---@return azure.Error? err
function Catalog:typeOn(name, day) end

---@param name string
---@return string[]?
---@return azure.Error? err
function Catalog:versions(name) end

---@param namespace string
---@return string[]?
---@return azure.Error? err
function Catalog:types(namespace) end

---@param name string
---@param version string
---@return table?
---@return azure.Error? err
function Catalog:children(name, version) end

---@param typeName string
---@param version string
---@param name string
---@param answer table
---@return boolean?
---@return azure.Error? err
function Catalog:madeByAzure(typeName, version, name, answer) end

---@return string[]?
---@return azure.Error? err
function Catalog:namespaces() end

---@return table?
---@return azure.Error? err
function Catalog:directory() end

---@return true?
---@return azure.Error? err
function Catalog:verify() end

---This Lua state's, opened at first use.
---@type azure.core.Catalog
core.catalog = nil

---@param paths string[]
---@return azure.core.Catalog?
---@return azure.Error? err
function core.openCatalog(paths) end

---@param name string # "Namespace/type" or "Namespace/type@version"
---@return any constructor
function core.type(name) end

---@param descriptor table
---@return any constructor
function core.class(descriptor) end

---@param class any
---@param apiVersions? string
---@return string
function core.defaultVersion(class, apiVersions) end

---@param text string
---@return boolean
function core.validApiVersions(text) end

---@param typeName string
---@param version string
---@param answer table
---@return table? body # what may be sent back, with "[secret]" for each secret
---@return azure.Error? err
function core.writable(typeName, version, answer) end

---@param typeName string
---@param version string
---@param answer table
---@return table? answer # with "[secret]" for each secret
---@return azure.Error? err
function core.maskSecrets(typeName, version, answer) end

---@param kind "property"|"setting"|"parameter"
---@param name string
---@param text? string # without it, the name alone decides
---@return boolean
function core.isSecret(kind, name, text) end

-- Outputs and resources

---@param values table
---@return azure.Output
function core.all(values) end

---@param format string
---@return azure.Output
function core.format(format, ...) end

---@param resource azure.Resource
---@param action string
---@param body? table
---@param options? table
---@return azure.Output
function core.invoke(resource, action, body, options) end

---@param value any
---@return azure.Secret
function core.secret(value) end

---@return azure.Secret
function core.withheld() end

---@param text string
---@return azure.Output
function core.verbatim(text) end

---@param value any
---@return azure.Resource? resource # if the value is the Output of one of its top-level properties
---@return string key
function core.outputSource(value) end

---@param value any
---@param secrets azure.Output[] # takes each secret, which is not revealed
---@return table? expression # nil unless the value is an Output or a resource
function core.expressionOf(value, secrets) end

---@param resource azure.Resource
---@param client? azure.Client # whose subscription it lies in
---@return azure.Inspection
function core.inspect(resource, client) end

---@param resource azure.Resource
---@return string name
---@return string type
---@return string where
---@return boolean mayBeCached # the running stack's state holds it, and no open run accounts for it
function core.identify(resource) end

-- What a module needs to know of the running stack

---@return azure.RecordSummary[]
function core.records() end

---@param id string
---@return table? body # the one last applied, with its secrets masked
function core.recordedBody(id) end

---@param id string
---@param value any
---@return boolean
function core.recordHolds(id, value) end

---@param value any
---@return azure.Output
function core.wasApplied(value) end

---@param resource azure.Resource
---@param derived table # what its record keeps of the values that a template derived
function core.setDerived(resource, derived) end

---@param value any
---@return string # as safe to store as the digest of a secret
function core.stateDigest(value) end

---@param resource azure.Resource
---@param paths string[] # more for that option, in wire shape
function core.ignoreChanges(resource, paths) end

---@param resource azure.Resource
---@param text string
function core.setNote(resource, text) end

---@param resource azure.Resource
---@return boolean # whether it comes from Class.get
function core.isOnlyRead(resource) end

---@param resource azure.Resource
---@param known table<string, any> # by the text of a secret
---@return table<string, any> # the same values, by the path of that secret in the body
function core.findSecrets(resource, known) end

---@param id string
---@param count integer # only so many of the first resources that the program declared are looked at
---@return azure.Output? # unknown while that resource is yet to be written
function core.afterWrite(id, count) end

-- Providers written in Lua

---@param name string
---@param traits table
---@return userdata
function core.luaType(name, traits) end

---@param live any
---@param wanted any
---@return boolean # whether an output has all that an input asks for, in any order
function core.covers(live, wanted) end

---@param client azure.Client
---@return string? endpoint # of Microsoft Graph
---@return number seconds # the longest delay between retries
function core.graphOf(client) end

---@param luaType userdata
---@param name string
---@param inputs table
---@param options table
---@param placement? azure.Output # of its id
---@param import any
---@return azure.Resource
function core.declareLuaType(luaType, name, inputs, options, placement, import) end

---Raises if the outputs cannot be JSON.
---@param outputs table
---@return userdata
function core.holdAnswer(outputs) end

---@return boolean # whether the running stack has just given someone a role or an access policy
function core.accessGranted() end

-- ARM's template language. A failure is nil and a text.

---@param name string
---@return any result
---@return string? problem
function core.templateCall(name, ...) end

---@param path string
---@return any document
---@return string? problem
function core.templateRead(path) end

---@class azure.PolicyLibrary
local PolicyLibrary = {}

---@param document table|string # or its JSON
---@param name string # for one that has none
---@return integer? count # of the definitions, sets, assignments and exemptions in it
---@return azure.Error? err
function PolicyLibrary:add(document, name) end

---@param aliases table
---@return true?
---@return azure.Error? err
function PolicyLibrary:addAliases(aliases) end

---Call it once, after the last document.
---@param what "assigned"|"all"|"one" # the assignments; failing those, all else; or the one definition
---@param parameters? table<string, any>
---@return true?
---@return azure.Error? err
function PolicyLibrary:assign(what, parameters) end

---@param request azure.PolicyRequest
---@return { findings: azure.PolicyFinding[], modified?: table }? # `modified` only if the request `explains`
---@return azure.Error? err
function PolicyLibrary:judge(request) end

---@return azure.PolicyLibrary # an empty one
function core.policyLibrary() end

---@param text string # JSON, perhaps in ARM's looser form
---@return any document
---@return azure.Error? err
function core.policyDecode(text) end

---@param text string
---@return boolean
function core.isUtf8(text) end

---Runs a program to its end.
---@param program string
---@param ... string
---@return string? output
---@return string? problem
function core.templateCompile(program, ...) end

---@param request table
---@return any expansion
---@return string? problem
function core.templateFlatten(request) end

-- Stacks

---@param options? azure.StackOptions
---@return azure.Stack
function core.stack(options) end

---Raises unless the value is an open stack.
---@param stack any
---@return azure.OwnOptions
function core.ownOptions(stack) end

---@return string[]
function core.stackOptionNames() end

---@return azure.Running
---@return boolean mayDeclare
function core.running() end

---@return azure.Running # of what happens outside every stack
function core.outside() end

---@return azure.OwnOptions? # of the running stack
function core.currentOptions() end

---Adds a warning to the running stack's plan.
---@param text string
function core.warn(text) end

---One call of a stack's method: its state, its run and its program. Closing it gives up its lock. A method that
---gives false is waiting for the state's store, and is to be asked again.
---@class azure.Session
local Session = {}

---@param own azure.OwnOptions
---@return azure.Session
function core.session(own) end

---@return azure.OwnOptions
function Session:options() end

---@return table # the copy that `order` has made
function Session:callOptions() end

---@return table<azure.Client, true>? # those that cannot be closed while it is open
function Session:clients() end

---@return azure.Client?
function Session:stateClient() end

---Checks the options of that method of a stack.
---@param method string
---@param options any
---@return azure.Opening
function Session:order(method, options) end

---@param opening azure.Opening
---@param carrier? azure.Client # for a store's requests, if the stack has no client
---@return boolean?
---@return azure.Error? err
function Session:open(opening, carrier) end

---@return boolean
function Session:unlock() end

---@return string|false|nil text
---@return azure.Error? err
function Session:readHistory() end

---@param text string
---@return boolean?
---@return azure.Error? err
function Session:writeHistory(text) end

---@return "unused"|"needed"|"helps"|nil use # what the program is to the run
---@return azure.Error? err
function Session:begin() end

---Yields when the program waits.
---@param isExport? boolean # sets that field of its azure.Running
---@return true?
---@return azure.Error? err
function Session:runProgram(isExport) end

---@param withOutputs boolean
function Session:start(withOutputs) end

---@return "ready"|"waiting"|"asking"|nil # nil once the run is over
function Session:advance() end

---@return azure.Plan
function Session:plan() end

---@param agreed any
---@param raised? string # by `confirm`
function Session:answer(agreed, raised) end

function Session:cancel() end

---@return any # what the stack's method gives
---@return azure.Error? err
function Session:result() end

---@return table outputs # as they are stored
---@return nil
---@return table? outdated
function Session:outputs() end

---What is cheap to tell of a plan.
---@class azure.Outline
---@field deploys boolean
---@field destroys boolean
---@field applies boolean
---@field force boolean
---@field isPartial boolean # it has targets
---@field hasWork boolean
---@field outputChanges? azure.OutputChange[]

---@return azure.Outline
function Session:outline() end

---Refuses the plan, once `advance` has given "planned".
---@param message string
function Session:refuse(message) end

---@param message string
function Session:warn(message) end

---@return azure.References? # as they are stored
function Session:references() end

---@param references azure.References
---@return boolean hasChanged
function Session:setReferences(references) end

---Another stack will have written or removed that resource before this one is applied.
---@param id string
---@param isRemoved boolean
function Session:expect(id, isRemoved) end

---Gives the Outputs of `core.earlierOutput` their values.
---@param outputs table<string, table> # by stack
function Session:supply(outputs) end

---Has the run do what a saved plan shows.
---@param contents userdata # from `core.loadPlans`
function Session:follow(contents) end

---Deletes a state that holds no resource, with its history.
---@return boolean?
---@return azure.Error? err
function Session:erase() end

---@return string|false|nil lines # the name of each stack of the project that has a state in the container
---@return azure.Error? err
function Session:listBlobStacks() end

---An Output that is unknown until `session:supply`.
---@param path (string|integer)[] # a stack's name, then a path in its outputs
---@return azure.Output
function core.earlierOutput(path) end

---@param plans azure.Plan[]
---@param path string
---@return true?
---@return azure.Error? err
function core.savePlans(plans, path) end

---@param path string # of a saved plan of one stack or of several
---@return { [integer]: { stack: string, destroys: boolean, contents: userdata }, isForSeveral?: true }?
---@return azure.Error? err
function core.loadPlans(path) end

---@param glob string
---@param name string
---@return boolean
function core.globMatches(glob, name) end

---@param target? string # with one, it may give nil and an error
---@return table[] records
---@return table? lastRun
function Session:resources(target) end

---@param target string
---@return table?
---@return azure.Error? err
function Session:forget(target) end

---@param target string
---@param name string
---@return table?
---@return azure.Error? err
function Session:rename(target, name) end

---@param other azure.Session
---@param target string
---@return table?
---@return azure.Error? err
function Session:handOver(other, target) end

---@param other azure.Session
---@return true?
---@return azure.Error? err
function Session:copy(other) end

---Makes the four edits above durable.
---@return boolean?
---@return azure.Error? err
function Session:save() end

---@return boolean?
---@return azure.Error? err
function Session:breakLock() end

---@return any ... # what stack:template() gives
function Session:template() end

---@param scope? string
---@return any ... # the template's text, its parameters and what it uses; or nil and an error
function Session:export(scope) end

-- Clients and the loop. These take a closed client for one with nothing to do.

---@param options? azure.ClientOptions
---@return azure.Client?
---@return azure.Error? err
function core.client(options) end

---@param client azure.Client
---@return azure.Client base # the one that it was restricted from, or itself
---@return function? wait # its option
function core.baseClient(client) end

---@param operation azure.Operation # a request
---@return azure.Client? # nil once it is done
function core.clientOf(operation) end

---@param clients azure.Client[]
---@param seconds number # the longest that it may sleep
function core.step(clients, seconds) end

---@param client azure.Client
---@return integer? # counts the turns in which something has ended or a timer has fired
function core.progress(client) end

---@param client azure.Client
---@return integer # requests that have not ended
function core.pending(client) end

---@param client azure.Client
---@return number seconds # until a step has work even if no socket is ready
function core.due(client) end

---Makes a step due after that time, in place of the last such reminder.
---@param client azure.Client
---@param seconds number
function core.remind(client, seconds) end

---@param client azure.Client
---@return integer
function core.descriptor(client) end

---Puts the other client behind this one's descriptor, or takes it away.
---@param client azure.Client
---@param other azure.Client
---@param watches boolean
function core.watch(client, other, watches) end

---@return number seconds # on a clock that never goes back
function core.now() end

---@param origin? string # the "file:line" that starts a run; without it, the present context is copied
---@return userdata
function core.newContext(origin) end

---@param thread thread
---@param context userdata
---@return boolean ran
---@return any raised
function core.resume(thread, context) end

---@return boolean # whether a task, or a callback of the core, is running further up the call stack
function core.isCalledBack() end

return core
