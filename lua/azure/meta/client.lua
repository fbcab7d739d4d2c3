---@meta
-- The client and its operations. A duration is seconds, or text such as "5m".

---What is left out comes from the environment; docs/signing-in.md lists the variables.
---@class azure.ClientOptions
---@field subscriptionId? string
---@field tenantId? string
---@field auxiliaryTenantIds? string[] # at most three
---@field clientId? string
---@field clientIdFilePath? string
---@field token? string|fun(audience: string): string, number|string|nil # may also give its lifetime
---@field clientSecret? string
---@field clientSecretFilePath? string
---@field clientCertificate? string # PEM text, or PKCS#12 in base64
---@field clientCertificatePath? string # PEM or PKCS#12
---@field clientCertificatePassword? string
---@field sendCertificateChain? boolean
---@field useOidc? boolean
---@field oidcToken? string
---@field oidcTokenFilePath? string
---@field oidcRequestUrl? string
---@field oidcRequestToken? string
---@field oidcAudience? string
---@field serviceConnectionId? string # of Azure DevOps
---@field useMsi? boolean
---@field msiEndpoint? string
---@field msiObjectId? string
---@field msiResourceId? string
---@field identityEndpoint? string
---@field identityHeader? string
---@field useCli? boolean
---@field cloud? "public"|"usgovernment"|"china"|string
---@field endpoint? string
---@field authority? string
---@field audience? string
---@field metadataHost? string # a custom cloud that describes itself
---@field caFile? string
---@field skipProviderRegistration? boolean
---@field correlationId? string
---@field parallel? integer # requests in flight (100)
---@field pollInterval? number|string # when Azure names none
---@field requestTimeout? number|string # for one HTTP exchange (2 minutes)
---@field retry? azure.RetryOptions|boolean # false for no retries
---@field log? boolean|fun(line: string) # a line for each request; true writes to standard error

---@class azure.RetryOptions
---@field attempts? integer # for each request, the first included
---@field delay? number|string # before the first retry; it then doubles (0.25 s)
---@field maxDelay? number|string # (10 s)

---@class azure.RequestOptions
---@field apiVersion? string # the catalog's default if left out
---@field query? table<string, string|number|boolean>
---@field headers? table<string, string|number|boolean>
---@field timeout? number|string # for the whole operation (2 hours)
---@field ifMatch? string
---@field ifNoneMatch? string
---@field retryOn? string[] # further error codes to retry
---@field idempotent? boolean # an action that may safely be sent twice

---@class azure.QueryOptions
---@field subscriptions? string[]
---@field managementGroups? string[]
---@field apiVersion? string
---@field timeout? number|string # for each page

---@class azure.Client
local Client = {}

---Creates or overwrites a resource that was constructed outside any stack.
---@param resource any
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:create(resource, options) end

---@param id string
---@param body table
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:put(id, body, options) end

---@param id string
---@param body? table
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:patch(id, body, options) end

---@param id string
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:get(id, options) end

---@param id string
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:delete(id, options) end

---POSTs to `id`/`name`.
---@param id string
---@param name string
---@param body? table
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:action(id, name, body, options) end

---Iterates over the items of every page. The iterator raises an `azure.Error` if a page fails.
---@param path string # a collection, or a `nextLink`
---@param options? azure.RequestOptions
---@return fun(): table?
function Client:list(path, options) end

---Iterates over the rows of a Resource Graph query, as `list` does.
---@param query string
---@param options? azure.QueryOptions
---@return fun(): table?
function Client:query(query, options) end

---@param token string # from `operation:token()`, in any process
---@param options? { timeout?: number|string }
---@return azure.Operation
function Client:resume(token, options) end

---One turn of the loop.
---@param seconds? number|string # the longest that it may wait (0)
---@return integer pending # operations that have not ended
function Client:step(seconds) end

---@return string?
function Client:subscriptionId() end

---@return string
function Client:endpoint() end

---Cancels what is still running.
function Client:close() end

---@class azure.Operation
local Operation = {}

---Drives all of the client's operations until this one has ended.
---@param seconds? number|string # gives a `timeout` error after this long, and leaves the operation running
---@return any result # the final body, or true if there is none; nil on failure
---@return azure.Error? err
function Operation:wait(seconds) end

---Only looks; `wait` and `client:step` are what advance an operation.
---@return boolean
function Operation:done() end

---Stops following the operation. Azure may still carry it out.
function Operation:cancel() end

---Waits until Azure has accepted the request, and gives text for `client:resume`.
---@return string? token
---@return azure.Error? err
function Operation:token() end

---Waits for the end, and gives the ETag of the final answer.
---@return string?
function Operation:etag() end
