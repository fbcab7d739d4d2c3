local catalog = require "azure.catalog"
local rules = require "azure.rules"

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
  return step == "*" and schema.item ~= nil and reaches(schema.item, rest)
end

local function pathsOf(rule)
  local paths = {}
  for _, field in ipairs { "createOnly", "secrets", "withheld", "ordered", "volatile", "deprecated" } do
    for _, path in ipairs(rule[field] or {}) do
      paths[path] = true
    end
  end
  for _, field in ipairs { "defaults", "collections" } do
    for path in pairs(rule[field] or {}) do
      paths[path] = true
    end
  end
  for _, check in ipairs(rule.checks or {}) do
    paths[check.path], paths[check.excludes or check.path], paths[check.when or check.path] = true, true, true
  end
  for _, parameter in pairs(rule.deleteQuery or {}) do
    paths[parameter.from] = true
  end
  return paths
end

describe("the curated rules", function()
  it("name only types and paths that the catalog has", function()
    local strays = {}
    for name, rule in pairs(rules) do
      local type = catalog:type(name)
      strays[#strays + 1] = not type and name or nil
      for path in pairs(type and pathsOf(rule) or {}) do
        strays[#strays + 1] = not reaches(type.body, path) and name .. " " .. path or nil
      end
    end
    assert.same({}, strays)
  end)

  it("name only child types that exist", function()
    for name, rule in pairs(rules) do
      for _, collection in pairs(rule.collections or {}) do
        assert.truthy(not collection.child or catalog:type(name .. "/" .. collection.child), name)
      end
    end
  end)
end)
