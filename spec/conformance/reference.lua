-- The outside data that conformance specs and benchmarks read. docs/reference-data.md says where it comes from.
--
-- azure-types/bicep-types-az-1f896de.tar.xz  Azure/bicep-types-az at that commit, of August 2026
-- declarations/<module>.<Class>.txt          the five headline classes in TypeScript, from @pulumi/azure-native
-- peers/arm-stub.mjs                         a stand-in ARM server for Node.js, independent of our emulator
-- peers/run.mjs                              times curl, Microsoft's SDK, Pulumi, Bicep and Terraform against it
--
-- Each file corpus/<name>.jsonl has one JSON object on each line:
--
-- roundtrips       creates and the first settled read: source, type, apiVersion, id, request, response
-- rereads          the same, with a later read as `later`
-- listings         the same, with the entry in a later listing as `listed`
-- edits            the same, with the `path` (a list of keys) and `value` of a later edit made in place
-- actions          POSTs that Azure accepted: source, type, apiVersion, id, action, request, response
-- operations       one write with its polls: source, shape, exchanges, outcome
-- checks           validations, checks of names and a list of permissions: source, url, exchanges
-- graph            what one test said to Microsoft Graph, less its requests about users: source, exchanges
-- errors           refusals: source, method, url, status, headers, body
-- pulumi-examples  the documented examples of Pulumi's azure-native 2.x: class, args, armType
local lfs = require "lfs"

---@param name string # within the folder that REFERENCE_DATA names, such as "corpus/roundtrips.jsonl"
---@return string path
return function(name)
  local folder =
    assert(os.getenv "REFERENCE_DATA", "REFERENCE_DATA is not set; run this with `make conformance`")
  local path = folder .. "/" .. name
  assert(lfs.attributes(path), path .. " is absent, so this cannot be checked")
  return path
end
