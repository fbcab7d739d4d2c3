local catalog = require "azure.catalog"
local rules = require "azure.catalog.rules"

---Whether a dotted path, in which `*` is any item or key, leads anywhere in a schema.
local function reaches(schema, path)
  if path == "" or schema.kind == "any" then
    return true
  end
  local step, rest = path:match "^([^.]*)%.?(.*)$"
  for _, property in ipairs(schema.properties or {}) do
    if (step == "*" or property.name == step) and reaches(property.schema, rest) then
      return true
    end
  end
  for _, choice in ipairs(schema.choices or {}) do
    if choice.schema and reaches(choice.schema, path) then
      return true
    end
  end
  return (step == "*" or schema.kind == "object") and schema.item ~= nil and reaches(schema.item, rest)
end

local PATH_LISTS =
  "createOnly likelyCreateOnly addOnly growOnly secrets withheld ordered volatile deprecated assigned unique maps"
local RECORD_LISTS = "checks deleteQuery movedByAzure takes leaves parts"

local function pathsOf(rule)
  local paths = {}
  local function add(path)
    paths[path or ""] = true
  end
  local function addKeys(map)
    for path in pairs(map or {}) do
      add(path)
    end
  end

  for field in PATH_LISTS:gmatch "%S+" do
    for _, path in ipairs(rule[field] or {}) do
      add(path)
    end
  end
  for field in RECORD_LISTS:gmatch "%S+" do
    for _, record in pairs(rule[field] or {}) do
      for key in ("path when excludes from nameAt"):gmatch "%S+" do
        add(record[key])
      end
    end
  end
  for path, from in pairs(type(rule.builtIn) == "table" and rule.builtIn.copy or {}) do
    add(path)
    add(from)
  end
  addKeys(rule.defaults)
  addKeys(rule.implied)
  addKeys(rule.collections)
  addKeys(rule.softDelete and rule.softDelete.recover)
  addKeys(rule.retired and rule.retired.keep)
  add(rule.nameFrom)
  add(rule.lock and rule.lock.level)
  add(type(rule.noDelete) == "table" and rule.noDelete.url)
  add(type(rule.turn) == "table" and rule.turn.sharing)
  return paths
end

local function someVersionHas(name, path)
  local versions = catalog:versions(name)
  for index = #versions, 1, -1 do
    if reaches(catalog:type(name, versions[index]).body, path) then
      return true
    end
  end
  return false
end

describe("the curated rules", function()
  it("name only types and paths that the catalog has", function()
    local strays = {}
    for name, rule in pairs(rules) do
      local type = catalog:type(name)
      strays[#strays + 1] = not type and name or nil
      for path in pairs(type and pathsOf(rule) or {}) do
        if not reaches(type.body, path) and not someVersionHas(name, path) then
          strays[#strays + 1] = name .. " " .. path
        end
      end
    end
    assert.equal("", table.concat(strays, "\n"))
  end)

  it("each name their source", function()
    for name, rule in pairs(rules) do
      assert.truthy(rule.source and #rule.source >= 10, name)
    end
  end)

  it("lie in the file of their namespace, where they are found in any letter case", function()
    local files <close> = assert(io.popen "ls lua/azure/catalog/rules")
    for namespace in files:read("a"):gsub("init%.lua", ""):gmatch "(%w+)%.lua" do
      for name, rule in pairs(require("azure.catalog.rules." .. namespace)) do
        assert.equal(namespace, name:lower():match "^microsoft%.(%w+)/")
        assert.equal(rule, rules[name:upper()], name)
      end
    end
  end)

  -- The linter finds a repeated key only where both are plain text.
  it("give no type twice, since the later rule would drop the earlier", function()
    local files <close> = assert(io.popen "ls lua/azure/catalog/rules/*.lua")
    for path in files:lines() do
      local file <close> = assert(io.open(path))
      local seen = {}
      local function once(name)
        assert.is_nil(name:find "^Microsoft%." and seen[name:lower()] or nil, name)
        seen[name:lower()] = true
        return name
      end
      local source = file:read("a"):gsub("\n  %[([^\n]-)%] =", "\n  [once(%1)] =")
      assert(load(source, path, "t", setmetatable({ once = once }, { __index = _G })))()
    end
  end)

  it("are loaded only for the namespaces in use", function()
    local script = [[
      require("azure").resources.ResourceGroup("shop", { location = "eastus" })
      for name in pairs(package.loaded) do io.write(name:match "^azure%.catalog%.rules%.(.*)" or "") end]]
    local child <close> = assert(io.popen(("lua5.4 -e '%s'"):format(script)))
    assert.equal("resources", child:read "a")
  end)

  it("name only child types that exist", function()
    for name, rule in pairs(rules) do
      for _, collection in pairs(rule.collections or {}) do
        assert.truthy(
          not collection.child or collection.virtual or catalog:type(name .. "/" .. collection.child),
          name
        )
      end
      for _, leftover in ipairs(rule.leaves or {}) do
        assert(catalog:type(leftover.type))
      end
    end
  end)
end)

describe("compiling rules", function()
  local NAME = "Contoso.Things/things"

  local function compile(rule)
    rules[NAME] = rule
    local own = assert(require("azure.core").openCatalog(require("azure.catalog.paths").catalogs()))
    local type, err = own:type(NAME, "2024-01-01")
    rules[NAME] = nil
    return type, err
  end

  it("succeeds for every curated type", function()
    for name in pairs(rules) do
      assert(catalog:type(name))
    end
  end)

  it("knows every key that the annotations describe", function()
    local file <close> = assert(io.open "lua/azure/meta/rules.lua")
    for key in file:read("a"):match("@class azure.Rules(.-)\n\n"):gmatch "@field (%w+)" do
      local _, err = compile { [key] = -1 }
      assert.matches(", at " .. key .. ": expected", err.message)
    end
  end)

  for message, rule in pairs {
    [": unknown key createonly"] = { createonly = { "sku" } },
    [", at nameRule: unknown key maximum"] = { nameRule = { maximum = 3 } },
    [", at checks: missing key path"] = { checks = { { max = 3 } } },
    [", at secrets: expected a list of texts"] = { secrets = "properties.key" },
    [", at globalName: expected true or false"] = { globalName = "yes" },
    [", at collections.a.key: expected text"] = { collections = { a = { key = 1 } } },
    [', at turn: expected "parent" or "self" or "type"'] = { turn = "Parent" },
    [", at ordered: expected a path such as properties.rules.*.priority"] = { ordered = { "a..b" } },
    [", at versions.2025-01-01.set.a: unknown key readonly"] = {
      versions = { ["2025-01-01"] = { like = "2024-01-01", set = { a = { readonly = true } } } },
    },
  } do
    it("refuses with" .. message, function()
      local _, err = compile(rule)
      assert.same({ "catalog", "the rules of " .. NAME .. message }, { err.kind, err.message })
    end)
  end
end)
