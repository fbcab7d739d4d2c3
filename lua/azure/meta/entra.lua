---@meta
-- Entra ID. The classes take Microsoft Graph's arguments; docs/entra.md has the rest.

---@class azure.entra.Lookup
---@field dependsOn? any
---@field client? azure.Client
---@field displayName? any

---@class azure.entra.UserLookup: azure.entra.Lookup
---@field userPrincipalName? any

---@class azure.entra.GroupLookup: azure.entra.Lookup
---@field uniqueName? any

---@class azure.entra.ServicePrincipalLookup: azure.entra.Lookup
---@field appId? any

---The options of client:list for these classes.
---@class azure.entra.Listing
---@field filter? string # Graph's $filter, for applications, groups and service principals
---@field parent? string|table # an object id or an answer, for the others

---@class azure.entra.DirectoryClass: azure.Provider
---@field get fun(name: string, objectId: any, opts?: { client?: azure.Client, dependsOn?: any }): any, azure.Error?
---@overload fun(name: string, args?: table, opts?: table): any

---@class azure.entra.Module
---@field AppRoleAssignment azure.Provider
---@field Application azure.entra.DirectoryClass
---@field ApplicationPassword azure.Provider
---@field FederatedIdentityCredential azure.Provider
---@field Group azure.entra.DirectoryClass
---@field GroupMember azure.Provider
---@field PermissionGrant azure.Provider
---@field ServicePrincipal azure.entra.DirectoryClass
---@field getGroup fun(args: azure.entra.GroupLookup): any, azure.Error?
---@field getServicePrincipal fun(args: azure.entra.ServicePrincipalLookup): any, azure.Error?
---@field getUser fun(args: azure.entra.UserLookup): any, azure.Error?

---@class azure.Running
---@field entraNames? table<azure.EntraKind, table> # the automatic names that the state holds
---@field entraLookups? table<any, table<string, azure.EntraLookups>> # by client
---@field entraReads? table<string, table> # what its lookups have found, by object id and by appId

---@class azure
---@field entra azure.entra.Module
