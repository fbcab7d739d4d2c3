---@meta

---@class azure.Error
---@field kind string
---@field message string
---@field code? string # Azure's error code
---@field status? integer # HTTP status
---@field details? table
---@field requestId? string
---@field resource? string # the logical name
---@field id? string # the ARM id
---@field where? string # "file:line" of the declaration
---@field index? any # among the failures of azure.waitAll, the key of the operation
---@field failures? azure.Error[] # one for each resource that failed
---@field steps? azure.Step[] # of a run that stopped part of the way
---@field stack? string # in a run of several
---@field result? azure.ProjectPlan # what has come of the others
---@field plan? azure.Plan # of a run that was refused once its plan was whole
---@field findings? azure.Finding[] # of either

---@class azure.Change
---@field path string
---@field before any # nil if it was absent; a secret reads "[secret]"
---@field after any # nil if it goes; a value that is not known yet reads "[unknown]"
---@field drift boolean # someone changed it in Azure

---@class azure.OutputChange
---@field name string
---@field before any # nil if it is new
---@field after any # nil if it goes; secrets and unknowns read as in a step

---@alias azure.Safeguard { name: "protect"|"retainOnDelete"|"purgeOnDelete", before: boolean, after: boolean }

---@class azure.Step
---@field op "create"|"update"|"replace"|"delete"|"action"|"same"
---@field name string # the logical name
---@field type string # the ARM type
---@field apiVersion string
---@field id? string # nil while it is not known
---@field changes azure.Change[]
---@field body? table # all that it sends, with what others have set; else what is declared. Secrets are masked
---@field dependencies string[] # ids of the other steps that it waits for
---@field where? string
---@field reason? string # why it is replaced, or written although nothing changes
---@field note? string # anything else that a reader should know, such as what a DELETE carries
---@field previousId? string # the id that a replacement does away with
---@field previousName? string # the logical name that the state knew it by
---@field deleteFirst? boolean # a replacement that deletes before it creates
---@field inside? azure.InnerStep[] # what a deployment stack does to the resources of its template
---@field takes? string[] # ids that are deleted along with it
---@field import? boolean # it exists, and is taken over
---@field retained? boolean # a delete that only forgets it, and sends nothing
---@field reset? boolean # a delete that writes the values in `changes` instead
---@field purge? boolean # a delete that also purges, for good
---@field recover? boolean # a create that brings back a deleted resource
---@field action? string # the name of the action that is called
---@field version? string|number # that the program has given the action
---@field safeguards? azure.Safeguard[] # those that it sets or lifts
---@field protect? boolean # a resource that is new to the stack has this safeguard from the start
---@field retainOnDelete? boolean # the same
---@field purgeOnDelete? boolean # the same
---@field foreign? string[] # what others have put in it: paths that an update keeps, or ids that hold up a delete
---@field carried? string[] # paths that others have set, and that the update sends back
---@field kept? table<string, any> # the values that it sends back, by their paths in `carried` and `foreign`
---@field losses? string[] # paths that others have set, and that the update cannot keep
---@field unknown? string[] # what is only known while applying: "id", "contents" or paths in the body
---@field previousApiVersion? string # the version that it moves on from
---@field subscription? string # if the plan has several
---@field component? string # the logical name of the component that it is in
---@field recheck? boolean # uses a value that a write may change; only its unknowns can make it an update
---@field deferred? boolean # applied in a later round, since its id, or one that it waits for, is not known yet
---@field status? "done"|"failed"|"skipped" # after a run

---@class azure.Summary
---@field create integer
---@field update integer
---@field replace integer
---@field delete integer
---@field same integer
---@field action? integer # nil for none
---@field safeguard? integer # the steps that set or lift one; nil for none

---What a check has found before the apply.
---@class azure.Finding
---@field source "azure"|"policy"
---@field severity "error"|"warning" # an error refuses `up`
---@field message string
---@field resource? string # its logical name; nil in the one that says which checks could not be made
---@field id? string
---@field where? string # the program's "file:line"
---@field code? string # of Azure's refusal
---@field policy? string # its name
---@field field? string # what the policy objects to

---What `preview` gives, and what the other runs give once done. `tostring` makes it readable.
---@class azure.Plan
---@field stack string
---@field steps azure.Step[]
---@field summary azure.Summary
---@field warnings string[]
---@field findings azure.Finding[]
---@field outputs table<string, any> # secrets masked
---@field outputChanges azure.OutputChange[] # by name
---@field operation "preview"|"up"|"refresh"|"destroy"
---@field applied boolean # false for a preview
---@field unrelated? boolean # the program shares no resource with a state that has some
local Plan = {}

---Write the plan to a file, for `stack:up { plan = path }`. The file holds no secret.
---@param path string
---@return true? saved
---@return azure.Error? err
function Plan:save(path) end

---@class azure.Event
---@field kind "start"|"waiting"|"done"|"failed"|"skipped"|"warning"
---@field op? string
---@field name? string
---@field type? string
---@field id? string
---@field stack? string # in a run of several
---@field elapsed? number # seconds since its start
---@field message? string

---@class azure.RunOptions
---@field bodies? boolean # false leaves `body` out of the steps, which is faster for a large stack
---@field interrupt? fun(): boolean? # asked at least ten times a second; true stops new work and saves

---@class azure.LockOptions: azure.RunOptions
---@field lockTimeout? number|string # how long to wait for another run's lock

---@class azure.PlanOptions: azure.RunOptions
---@field refresh? boolean # false trusts the state and reads nothing
---@field target? string|string[] # logical names, ids, components or globs
---@field exclude? string|string[] # in the same forms, what is left as it is
---@field replace? string|string[] # and what is deleted and made again
---@field allowReplace? boolean # consent to delete an id in order to create it again
---@field force? boolean # consent to delete what holds other people's resources
---@field preflight? boolean # false does not ask Azure whether it would accept the plan
---@field upgradeApi? boolean # moves resources whose API version the state pins to today's default

---@class azure.PreviewOptions: azure.PlanOptions
---@field destroy? boolean # the plan of a destroy

---@class azure.UpOptions: azure.PlanOptions, azure.LockOptions
---@field confirm? fun(plan: azure.Plan): boolean? # not asked when there is nothing to do
---@field plan? string # the path of a saved plan: do what that shows, without asking, or nothing

---@class azure.DestroyOptions: azure.LockOptions
---@field preflight? boolean
---@field confirm? fun(plan: azure.Plan): boolean?
---@field unattended? boolean # children are looked for only just before each delete; the default with no `confirm`
---@field force? boolean
---@field target? string|string[]
---@field exclude? string|string[]

---@class azure.DriftOptions: azure.LockOptions
---@field accept? boolean # reports what is not declared no more
---@field confirm? fun(drifted: azure.Drift[]): boolean? # asked before that

---A resource that others have changed.
---@class azure.Drift
---@field name string
---@field type string
---@field id string
---@field where? string # the program's file and line
---@field gone? true
---@field by? string
---@field time? string
---@field changes azure.DriftChange[]

---@class azure.DriftChange
---@field path string
---@field before any
---@field after any
---@field declared boolean
---@field keep? string # Lua text that keeps it: an argument, or for a `child` a declaration
---@field child? { id: string, type: string, by?: string, time?: string } # if it is one that its parent does not list

---One run in a stack's history.
---@class azure.PastRun
---@field run integer # its number, from 1
---@field operation "up"|"refresh"|"destroy"
---@field time string # when it began to change things, in UTC
---@field by? string # the signed-in user's name, or the application's id
---@field commit? string
---@field succeeded boolean
---@field cutShort? true # it was killed, or is still running
---@field steps { op: string, name: string, type: string, id?: string, status?: string, paths?: string[] }[]
---@field moreSteps? integer # how many the history leaves out
---@field error? { kind: string, message: string, code?: string, resource?: string }

---What a transform sees. It changes `args` and `opts` in place, or returns new arguments.
---@class azure.Draft
---@field name string
---@field type string
---@field args table
---@field opts azure.ResourceOptions

---What a policy may give, alone or in a list. An error refuses the run, and a warning nothing.
---@alias azure.Verdict { error?: string, warning?: string, policy?: string, field?: string }

---Refuses a step by returning a text, or false and a text. It may also give an azure.Verdict, or several.
---@alias azure.Policy fun(step: azure.Step): any, string?

---@class azure.StackOptions
---@field name? string # default "dev"
---@field project? string # default "default"
---@field program? fun(config: table): table?
---@field config? table
---@field client? azure.Client # default: one made from the environment
---@field clients? azure.Client[] # those that resources were made through, for runs without the program
---@field state? string|false # a directory (default ".azlua") or a Blob container URL; false keeps it in memory
---@field stateKey? string # the storage account's shared key
---@field location? string
---@field tags? table<string, string>
---@field validate? boolean|"warn"
---@field preflight? boolean # false turns it off in every run
---@field listings? boolean # false reads each resource by its own GET
---@field transforms? (fun(draft: azure.Draft): table?)[]
---@field policies? azure.Policy[]
---@field onEvent? fun(event: azure.Event)
---@field references? table<string, table> # outputs that stand in for other stacks, by "project/stack"

---The options of a project's run: those of a stack's run but for `target`, `exclude` and `replace`, and stack options.
---@class azure.ProjectOptions: azure.StackOptions, azure.UpOptions, azure.PreviewOptions
---@field stacks? string|string[] # names and globs; by default all
---@field confirm? fun(plan: azure.ProjectPlan): boolean? # asked once
---@field unattended? boolean # as in azure.DestroyOptions

---The plans of several stacks, or their results. `tostring` makes it readable.
---@class azure.ProjectPlan
---@field project string
---@field operation "preview"|"up"|"refresh"|"destroy"
---@field applied boolean
---@field order string[] # each stack after those that it waits for
---@field stacks table<string, azure.Plan>
---@field summary azure.Summary
---@field warnings string[] # those that are no one stack's
---@field failures azure.Error[]
---@field skipped table<string, string> # for each stack that is left out, the one that did not succeed
---@field save fun(self, path: string): true?, azure.Error?

---@alias azure.LastRun { operation: string, time: string, succeeded: boolean }

---One resource of the state.
---@class azure.Record
---@field id string
---@field name string
---@field type string
---@field apiVersion string
---@field status "ready"|"creating"|"updating"|"deleting"|"failed"
---@field dependencies string[]
---@field protect? boolean
---@field declared? table # the body last applied, secrets masked
---@field baseline? table # Azure's answer just after that, secrets masked

---@class azure.Stack
local Stack = {}

---Read Azure and say what `up` would do. Writes nothing.
---@param options? azure.PreviewOptions
---@return azure.Plan? plan
---@return azure.Error? err
function Stack:preview(options) end

---Plan, then apply that very plan, under one lock.
---@param options? azure.UpOptions
---@return azure.Plan? result
---@return azure.Error? err
function Stack:up(options) end

---Note in the state what Azure holds now. Its steps say what changed there.
---@param options? azure.LockOptions
---@return azure.Plan? result
---@return azure.Error? err
function Stack:refresh(options) end

---All that others have changed since our last write, declared or not.
---@param options? azure.DriftOptions
---@return azure.Drift[]? drifted
---@return azure.Error? err
---@return string[]? warnings # about what could not be checked
function Stack:drift(options) end

---@param options? azure.DestroyOptions
---@return azure.Plan? result
---@return azure.Error? err
function Stack:destroy(options) end

---The outputs of the last `up`. Secrets are not stored: `showSecrets` runs the program and reads Azure.
---@param options? { showSecrets?: boolean }
---@return table<string, any>? outputs
---@return azure.Error? err
---@return table<string, { id?: string, gone: boolean }>? outdated # those whose resource has gone, or was written, since
function Stack:outputs(options) end

---The program as an ARM template. Needs no credentials.
---@return string? json
---@return table<string, any>|azure.Error # the values of its secure parameters, or the error
---@return string[]? warnings
function Stack:template() end

---What the state holds.
---@param target? string # only this logical name, id or component
---@return azure.Record[]? records
---@return azure.Error|azure.LastRun|nil # the error, or the last run that changed the state
function Stack:resources(target) end

---Take a resource out of the state and leave it in Azure.
---@param target string # a logical name or an id
---@return azure.Record? record
---@return azure.Error? err
function Stack:forget(target) end

---The runs that have changed something, the newest first.
---@return azure.PastRun[]?
---@return azure.Error? err
function Stack:history() end

---Give a resource another logical name, or hand it to another stack.
---@param target string
---@param destination string|azure.Stack
---@return azure.Record? record
---@return azure.Error? err
function Stack:move(target, destination) end

---Copy the whole state to a stack that has none.
---@param destination azure.Stack
---@return true? copied
---@return azure.Error? err
function Stack:copy(destination) end

---Break the lock of a run that is gone.
---@return true? unlocked
---@return azure.Error? err
function Stack:unlock() end

function Stack:close() end

---Starts what the method of that name does. The run advances in `client:step` and in any wait.
---@param goal "preview"|"up"|"refresh"|"destroy"
---@param options? table # that method's
---@return azure.Operation # with `done`, `wait` and `cancel`
function Stack:start(goal, options) end
