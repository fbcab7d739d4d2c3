-- Finds the type data that an update compiles: in a directory as it is, or fetched with git.
local core = require "azure.core"
local lfs = require "lfs"

local source = {}

source.MICROSOFT = "https://github.com/Azure/bicep-types-az.git"

local function isDirectory(path)
  return lfs.attributes(path, "mode") == "directory"
end

local function absolute(path)
  return path:sub(1, 1) == "/" and path or lfs.currentdir() .. "/" .. path
end

---A URL may carry a token before its host.
local function withoutCredentials(text)
  return (text:gsub("(%a://)[^/%s]*@", "%1"))
end

---@return string? output
---@return string? problem
local function git(directory, ...)
  -- A git hook that runs us has these set for its own repository.
  local words = { "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY; exec git -C" }
  for _, word in ipairs { directory, ... } do
    words[#words + 1] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  local pipe = assert(io.popen(table.concat(words, " ") .. " 2>&1"))
  local output = withoutCredentials(pipe:read("a"):gsub("%s+$", ""))
  local succeeded, _, status = pipe:close()
  if succeeded then
    return output
  end
  return nil, status == 127 and "git is not installed" or output
end

local function headOf(directory)
  return (git(directory, "rev-parse", "--verify", "--quiet", "HEAD") or ""):match "%x+$"
end

---@return string? revision
---@return string? problem
local function fetchRevision(clone, url, ref)
  local fetched, problem = git(clone, "fetch", "--quiet", "--depth=1", "--", url, ref)
  if fetched or not ref:find "^%x+$" then
    return fetched and "FETCH_HEAD", problem
  end
  -- A server does not resolve a shortened commit id; only the whole history can.
  fetched, problem =
    git(clone, "fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*")
  return fetched and ref, problem
end

---@return string? commit
---@return string? problem
local function checkOut(clone, url, ref)
  assert(lfs.mkdir(clone))
  local revision, problem = git(clone, "init", "--quiet")
  if revision then
    revision, problem = fetchRevision(clone, url, ref)
  end
  if not revision then
    return nil, problem
  end
  local commit = (git(clone, "rev-parse", "--verify", "--quiet", revision .. "^{commit}") or ""):match "%x+$"
  if not commit then
    return nil, "it has no commit " .. ref
  end
  local written, why = git(clone, "checkout", "--quiet", commit, "--", ":(glob)**/types.json")
  return written and commit, why
end

---In Microsoft's repository the types lie in generated/, and other files of that name are test data.
local function typesIn(directory)
  return isDirectory(directory .. "/generated") and directory .. "/generated" or directory
end

---Raises an error table on failure.
---@param from string # a directory or a git URL; with `ref`, a directory is a repository
---@param ref string? # a branch, a tag or a commit
---@param clone string # a directory that does not exist yet, for a fetch to fill
---@param onFetch fun(origin: string)
---@return string directory
---@return { origin: string, ref?: string, commit?: string }
function source.obtain(from, ref, clone, onFetch)
  local function refuse(message)
    error(core.failure { kind = "usage", message = message })
  end
  if ref and not ref:find "^[%w_][%w_./+@-]*$" then
    refuse(("'%s' is not a branch, a tag or a commit"):format(ref))
  elseif not utf8.len(from) then
    refuse "the name of the source is not UTF-8"
  elseif isDirectory(from) then
    from = absolute(from)
    local bare = lfs.attributes(from .. "/HEAD", "mode") == "file" and isDirectory(from .. "/objects")
    if not ref and not bare then
      local root = from:gsub("/generated/*$", "")
      return typesIn(from), { origin = from, commit = lfs.attributes(root .. "/.git") and headOf(root) }
    end
  elseif not from:find "^%w[^/]*:" then
    refuse(("%s is neither a directory nor a git URL"):format(withoutCredentials(from)))
  end

  local origin = withoutCredentials(from)
  onFetch(origin)
  local commit, problem = checkOut(clone, from, ref or "HEAD")
  if not commit then
    error(
      core.failure { kind = "io", message = ("cannot fetch the types from %s: %s"):format(origin, problem) }
    )
  end
  return typesIn(clone), { origin = origin, ref = ref, commit = commit }
end

return source
