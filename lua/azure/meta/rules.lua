---@meta
-- The curated rules: what Microsoft's published types do not say. Each file in `azure/rules/` returns a
-- table from ARM type names to `azure.Rules`. A path is in wire shape with dots; `*` is any item or key.

---@class azure.Rules
---@field defaultVersion? string
---@field versions? table<string, azure.VersionRule> # API versions that the catalog may lack
---@field defaults? table<string, any> # by path
---@field createOnly? string[] # changing one of these paths replaces the resource
---@field secrets? string[] # paths that are secret, whichever side the value comes from
---@field withheld? string[] # paths that a GET leaves out although the types do not say so
---@field ordered? string[] # lists in which Azure's order matters
---@field volatile? string[] # outputs that any update may change
---@field collections? table<string, azure.Collection> # by path; the catalog adds those named like a child type
---@field builtIn? true|{ reset: table } # comes with its parent and has no DELETE; `reset` is PUT instead
---@field deleteQuery? table<string, { from: string, default?: string }> # DELETE parameters, from the last body
---@field turn? "parent"|"type"|{ sharing: string } # written one at a time: per parent, per type, or per value at a path

---@class azure.VersionRule
---@field like string # the version in the catalog that it is derived from
---@field set? table<string, azure.PropertyRule> # properties added or changed, by path
---@field remove? string[]

---@class azure.PropertyRule
---@field kind? "any"|"boolean"|"integer"|"string" # left out, the property keeps its shape
---@field required? boolean
---@field readOnly? boolean

---A list whose members others may add to, and that a PUT replaces as a whole.
---@class azure.Collection
---@field key string # the field that identifies a member
---@field child? string # the last segment of the child type, if members are also resources of their own
