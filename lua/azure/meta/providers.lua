---@meta
-- Resources that are written in Lua: the user's own, and the library's.

---Each function may give `nil, err`, and may wait for the client's operations.
---@class azure.ProviderDefinition
---@field type string # such as "acme.Record"
---@field create fun(inputs: table, context: azure.ProviderContext): string?, any # an id, and outputs
---@field read? fun(id: string, outputs: table?, context: azure.ProviderContext): table?, any # nil if it is gone
---@field update? fun(id: string, inputs: table, outputs: table, context: azure.ProviderContext): table?, any
---@field delete fun(id: string, outputs: table, context: azure.ProviderContext): any, any
---@field replaceOn? string[] # inputs that cannot change in place
---@field secrets? string[] # inputs and outputs that are secret
---@field stable? string[] # outputs that no update changes

---@class azure.ProviderContext
---@field client azure.Client # the resource's, else the stack's
---@field name string # the logical name
---@field id? string
---@field importing? boolean
---@field mayList? boolean # in `read`: a listing that shows no change will do, and `outputs` may be given back
---@field applied? table # in `update`: the inputs that were last applied, with secrets masked
---@field cache table # shared by the calls of one run
---@field accessGranted boolean # this run, or one just before it, has made a role assignment or an access policy
---@field attempted? table[] # the inputs of writes that were cut short
---@field declared? table # in `foreign` and `recoverable`: the inputs, with secrets and unknowns masked
---@field recorded? table # the outputs that the state has
---@field since? number # when a create began that has not ended
---@field importId? string
---@field released? string[] # in `contents`, before a delete: the ids of what the stack has let go of in it
---@field recovers? boolean # the plan has shown that this create restores; nil in a script
---@field takesOne? boolean # in `discover`: what goes with the resource is not wanted
---@field isScript? boolean
---@field isAlone? boolean # no other task shares its cache

---@class azure.Provider
---@field isInstance fun(value: any): boolean
---@overload fun(name: string, args?: table, opts?: table): any

---@class azure.Running
---@field providers? table<string, azure.ProviderEntry>
---@field providerCalls? azure.ProviderCalls
---@field isExport? boolean # the program runs for `stack:template()`
---@field exportedPolicy? azure.Resource # the deployment of the last access policy, in an export

---@class azure.StackOptions
---@field providers? azure.Provider[] # for deleting what the program no longer has a provider for

---@class azure.modules.storage
---@field Blob azure.Provider
---@field BlobContainerLegalHold azure.Provider
---@field StorageAccountStaticWebsite azure.Provider
---@field signedBlobUrl fun(blob: any, options: { expiry: string, permissions?: string, client?: azure.Client }): any

---@class azure.modules.keyvault
---@field AccessPolicy azure.Provider
---@field getSecret fun(args: { vault: any, name: any, version?: any, dependsOn?: any, client?: azure.Client }): any

---@class azure.modules.authorization
---@field RoleSettings azure.Provider

---@class azure.modules.resources
---@field Resource fun(name: string, args: table, opts?: table): any

---@class azure.modules.servicebus
---@field DefaultRule azure.Provider

---@class azure.modules.eventgrid
---@field PrivateEndpointConnection fun(name: string, args: table, opts?: table): any

---@class azure.modules.applicationinsights
---@field ComponentCurrentBillingFeature azure.Provider

---@class azure.modules.hdinsight
---@field Extension azure.Provider
---@field ExtensionAzureMonitorAgentStatus azure.Provider
---@field ExtensionAzureMonitorStatus azure.Provider
---@field ExtensionMonitoringStatus azure.Provider

---@class azure.modules.monitor
---@field TenantActionGroup fun(name: string, args: table, opts?: table): any

---@class azure.modules.quota
---@field GroupQuotaSubscription fun(name: string, args: table, opts?: table): any

---@class azure.modules.security
---@field SqlVulnerabilityAssessmentBaselineRule azure.Provider

---@class azure.modules.sql
---@field SqlVulnerabilityAssessmentRuleBaseline azure.Provider
