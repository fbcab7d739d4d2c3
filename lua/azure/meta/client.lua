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
---@field arcTokenDirectory? string # where the Arc agent keeps its keys
---@field cloudShellEndpoint? string
---@field useCli? boolean
---@field cloud? "public"|"usgovernment"|"china"|string
---@field endpoint? string
---@field authority? string
---@field audience? string
---@field storageSuffix? string # as "core.windows.net"
---@field keyVaultSuffix? string # as "vault.azure.net"
---@field graphEndpoint? string # of Microsoft Graph, as "https://graph.microsoft.com"
---@field metadataHost? string # a custom cloud that describes itself
---@field caFile? string
---@field skipProviderRegistration? boolean
---@field correlationId? string
---@field parallel? integer # requests in flight (100)
---@field pollInterval? number|string # when Azure names none
---@field requestTimeout? number|string # for one HTTP exchange (2 minutes)
---@field retry? azure.RetryOptions|boolean # false for no retries
---@field wait? fun(descriptor: integer, seconds: number) # called wherever the library would sleep; may yield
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
---@field retryOn? (string|azure.Refusal)[] # further error codes or refusals to wait out
---@field idempotent? boolean # an action that may safely be sent twice

---An answer matches if it agrees with every field that is given.
---@class azure.Refusal
---@field status? integer
---@field code? string # a whole error code, or "*Part*"
---@field text? string # a part of Azure's message

---@class azure.DataRequest
---@field method? "GET"|"HEAD"|"PUT"|"PATCH"|"POST"|"DELETE" # GET by default
---@field url string|azure.Secret # already escaped
---@field scope? string # of its token, as "https://graph.microsoft.com/.default"
---@field service? "storage"|"keyVault"|"graph" # in place of `scope`; the URL must then be that service's
---@field query? table<string, string|number|boolean|azure.Secret>
---@field headers? table<string, string|number|boolean|azure.Secret>
---@field body? table|string|azure.Secret # a table is sent as JSON
---@field file? string|{ path: string, offset?: integer, length?: integer } # streamed as the body
---@field timeout? number|string
---@field retryOn? (string|azure.Refusal)[]
---@field idempotent? boolean # a POST or PATCH that may safely be sent twice
---@field afterGrant? boolean # its role is new, so a 403 is waited out, unless it is a firewall's

---@class azure.Response
---@field status integer
---@field headers table<string, string> # names are in lower case
---@field spellings table<string, string> # those names as they were sent
---@field body string

---@class azure.Identity
---@field tenantId? string
---@field objectId? string
---@field userPrincipalName? string # of a user
---@field clientId? string

---@class azure.QueryOptions
---@field subscriptions? string[]
---@field managementGroups? string[]
---@field apiVersion? string
---@field timeout? number|string # for each page

---@class azure.Restriction
---@field scopes? string[] # ids of subscriptions, groups or resources
---@field readOnly? boolean

---An id, an answer, or a resource that a constructor has made.
---@alias azure.Target string|azure.Id|azure.Resource|{ id: string }

-- A method below that takes `T[]` takes no list. `azlua schema --annotations` describes each class, resource and
-- answer so that an editor infers the type of its answer that way.

---@class azure.CheckedOptions: azure.RequestOptions
---@field validate? boolean|"warn"

---@class azure.ListOptions: azure.RequestOptions
---@field resourceGroupName? string
---@field parent? azure.Target # for a child resource, or one that is attached to another
---@field subscriptions? (string|{ id: string })[] # read side by side; the client's by default
---@field tags? table<string, string> # each item has all of these

---@class azure.WaitOptions
---@field timeout? number|string # (2 hours)
---@field interval? number|string # between reads; by default it grows from 0.5 s to 30 s
---@field apiVersion? string

---@class azure.Client
local Client = {}

---Creates a resource that was constructed outside any stack. If it exists, what it does not declare is kept.
---@generic T
---@param resource azure.Resource|T[]
---@param options? azure.RequestOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:create(resource, options) end

---@generic T
---@param target azure.Target|T[]
---@param body table
---@param options? azure.RequestOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:put(target, body, options) end

---@generic T
---@param target azure.Target|T[]
---@param body? table
---@param options? azure.RequestOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:patch(target, body, options) end

---@generic T
---@param target azure.Target|T[]
---@param options? azure.RequestOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:get(target, options) end

---@param target azure.Target
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:delete(target, options) end

---POSTs to the target's `id`/`name`, whether or not the catalog has that action.
---@param target azure.Target
---@param name string
---@param body? table
---@param options? azure.CheckedOptions
---@return azure.Operation
function Client:action(target, name, body, options) end

---Reads the resource, merges the arguments into it, and writes it unless someone has changed it meanwhile.
---@generic T
---@param target azure.Target|T[]
---@param args table # as for its constructor, flat or in wire shape
---@param options? azure.CheckedOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:update(target, args, options) end

---Merges tags, and touches nothing else.
---@param target azure.Target
---@param tags table<string, string|lightuserdata> # azure.null removes one
---@param options? azure.RequestOptions
---@return azure.Operation
function Client:tag(target, tags, options) end

---Reads the resource until the test holds, and gives that answer.
---@generic T
---@param target azure.Target|T[]
---@param test fun(answer: T): any
---@param options? azure.WaitOptions
---@return azure.Operation|{ wait: fun(self: any, seconds?: azure.Duration): (T, azure.Error?) }
function Client:waitUntil(target, test, options) end

---Gives the text of a vault's secret.
---@param vault azure.Target # or its vaultUri
---@param name string
---@param options? { version?: string }
---@return azure.Operation
function Client:getSecret(vault, name, options) end

---Iterates over the items of every page. The iterator raises an `azure.Error` if a page fails.
---@generic T
---@param what string|table|T[] # a class, the path of a collection, or a `nextLink`
---@param options? azure.ListOptions|azure.entra.Listing
---@return fun(): T?
function Client:list(what, options) end

---Gives the whole list, or fails.
---@param what any # as for `list`
---@param options? azure.ListOptions|azure.entra.Listing
---@return azure.Operation
function Client:listAll(what, options) end

---Iterates over the rows of a Resource Graph query, as `list` does.
---@param query string
---@param options? azure.QueryOptions
---@return fun(): table?
function Client:query(query, options) end

---Gives all the rows, or fails.
---@param query string
---@param options? azure.QueryOptions
---@return azure.Operation
function Client:queryAll(query, options) end

---A request to a URL that is not Resource Manager's.
---@param request azure.DataRequest
---@return azure.Operation
function Client:request(request) end

---Who is signed in, by the claims of the access token.
---@return azure.Identity?
---@return azure.Error? err
function Client:identity() end

---@param token string # from `operation:token()`, in any process
---@param options? { timeout?: number|string }
---@return azure.Operation
function Client:resume(token, options) end

---One turn of the loop.
---@param seconds? number|string # the longest that it may wait (0)
---@return integer pending # requests and runs that have not ended
function Client:step(seconds) end

---What a host's loop watches. After either, it calls `step`.
---@return integer descriptor # to watch for reading
---@return number? seconds # until the next timer
function Client:pollable() end

---A client with the same sign-in that refuses, before sending, what lies outside the scopes or changes something.
---@param limits azure.Restriction
---@return azure.Client
function Client:restrict(limits) end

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

---Waits for the end of a `client:request`, and gives its last answer, a refusal too.
---@return azure.Response? response # nil if none came
---@return azure.Error? err
function Operation:response() end

---Waits for the end, and gives the ETag of the final answer.
---@return string?
function Operation:etag() end
