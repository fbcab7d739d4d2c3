local core = require "azure.core"
local types = require "spec.catalog.types"

local STRING, literal, object, resource = types.STRING, types.literal, types.object, types.resource
local THING = "Example.Shop/things"

local function schemaOf(node, flags)
  local type = assert(types.catalog(resource(THING .. "@2024-01-01", { it = { node, flags } })):type(THING))
  local property = types.property(type.body, "properties.it")
  return property.schema, property
end

local function union(...)
  return { ["$type"] = "UnionType", elements = { ... } }
end

describe("the catalog compiler", function()
  it("keeps limits, patterns and sensitivity", function()
    local node =
      { ["$type"] = "StringType", minLength = 1, maxLength = 9, pattern = '^\\w/"$', sensitive = true }
    assert.same(
      { kind = "string", min = 1, max = 9, pattern = '^\\w/"$', sensitive = true },
      (schemaOf(node))
    )
  end)

  it("keeps a wide limit exact, and drops one that no 64-bit value can pass", function()
    local node = { ["$type"] = "IntegerType", minValue = -2638827906662401, maxValue = 1e19 }
    assert.same({ kind = "integer", min = -2638827906662401 }, (schemaOf(node)))
  end)

  it("makes a closed enum of literals, and an open one if a string is allowed too", function()
    local choices = { { name = "b" }, { name = "a" } }
    assert.same({ kind = "enum", choices = choices }, (schemaOf(union(literal "b", literal "a"))))
    local open = union(literal "b", union(literal "a", STRING))
    assert.same({ kind = "enum", choices = choices, open = true }, (schemaOf(open)))
  end)

  it("flattens a union that holds itself", function()
    local node = union({ ["$type"] = "BooleanType" }, STRING)
    node.elements[3] = node
    local schema = schemaOf(node)
    assert.same({ "union", 2, "boolean" }, { schema.kind, #schema.choices, schema.choices[1].schema.kind })
  end)

  it("lets read-only win over required", function()
    local _, property = schemaOf(STRING, 3)
    assert.same({ true }, { property.readOnly, property.required })
  end)

  it("allows anything where it does not know the kind of node", function()
    assert.equal("any", schemaOf({ ["$type"] = "SomethingNew" }).kind)
  end)

  it("keeps a recursive type a cycle", function()
    local tree = object("Tree", { label = STRING })
    tree.properties.children = { type = { ["$type"] = "ArrayType", itemType = tree }, flags = 0 }
    local schema = schemaOf(tree)
    assert.equal(schema, types.property(schema, "children").schema.item)
  end)

  it("tells apart versions whose cycles differ only deep inside", function()
    local function version(name, leaf)
      local inner = object("Inner", { leaf = leaf })
      local outer = object("Outer", { inner = inner })
      inner.properties.outer = { type = outer, flags = 0 }
      return { resource(THING .. "@" .. name, { outer = outer }) }
    end
    local files =
      { a = version("2023-01-01", STRING), b = version("2024-01-01", { ["$type"] = "BooleanType" }) }
    local catalog = core.openCatalog { types.file(types.compile(files)) }
    for name, kind in pairs { ["2023-01-01"] = "string", ["2024-01-01"] = "boolean" } do
      local leaf = types.property(catalog:type(THING, name).body, "properties.outer.inner.outer.inner.leaf")
      assert.equal(kind, leaf.schema.kind)
    end
  end)

  it("takes the name rule from the variants of a body discriminated by name", function()
    local node = resource(THING .. "@2024-01-01")
    node.body =
      { ["$type"] = "DiscriminatedObjectType", name = "T", discriminator = "name", baseProperties = {} }
    node.body.elements = { web = object("Web", { port = STRING }), logs = object("Logs", {}) }
    assert.same({ { name = "logs" }, { name = "web" } }, types.catalog(node):type(THING).nameRule.choices)
  end)

  it("reads both forms of scopes", function()
    local all = { tenant = true, managementGroup = true, subscription = true, group = true, extension = true }
    for _, case in ipairs {
      {
        { readableScopes = 12, writableScopes = 8 },
        { subscription = true, group = true },
        { group = true },
      },
      { { readableScopes = 0, writableScopes = 0 }, {}, {} },
      { { scopeType = 0, flags = 0 }, all, all },
      { { scopeType = 8, flags = 1 }, { group = true }, {} },
      {
        { scopeType = 5, readOnlyScopes = 1 },
        { tenant = true, subscription = true },
        { subscription = true },
      },
    } do
      local type = types.catalog(resource(THING .. "@2024-01-01", {}, case[1])):type(THING)
      assert.same({ case[2], case[3] }, { type.readable, type.writable })
    end
  end)

  it("gives a type its actions, whatever their letter case says of it", function()
    local action =
      { ["$type"] = "ResourceFunctionType", name = "listKeys", output = object("Keys", { key = STRING }) }
    action.resourceType, action.apiVersion = THING:upper(), "2024-01-01"
    local found = types.catalog(resource(THING .. "@2024-01-01"), action):type(THING).actions[1]
    assert.same({ "listKeys", "Keys" }, { found.name, found.output.name, found.input })
  end)

  it("keeps the first by path of a version that is defined twice", function()
    local name = THING .. "@2024-01-01"
    local files =
      { ["b/2024-01-01"] = { resource(name) }, ["a/2024-01-01"] = { resource(name, { it = STRING }) } }
    local catalog = core.openCatalog { types.file(types.compile(files)) }
    assert.is_table(types.property(catalog:type(THING).body, "properties.it"))
  end)

  it("keeps descriptions only when asked to", function()
    local files = { all = { resource(THING .. "@2024-01-01", { it = { STRING, 0, "What it is." } }) } }
    local function description(wanted)
      local catalog = core.openCatalog { types.file(types.compile(files, wanted)) }
      return types.property(catalog:type(THING, nil, true).body, "properties.it").description
    end
    assert.equal("What it is.", description(true))
    assert.is_nil(description(false))
  end)

  it("follows a chain of references that spans many blocks", function()
    local node = STRING
    for index = 1, 3000 do
      node = object("Link" .. index, { next = node })
    end
    local schema, length = schemaOf(node), 0
    while schema.kind == "object" do
      schema, length = schema.properties[1].schema, length + 1
    end
    assert.equal(3000, length)
  end)

  it("names the file and the cause when the data is bad", function()
    for text, cause in pairs {
      ["[{"] = "",
      ['{"a":1}'] = "not an array",
      ['["\xff"]'] = "not UTF%-8",
      ['[{"$type":"ResourceType","name":"A.B/c@2024-01-01","body":{"$ref":"#/7"}}]'] = "#/7 leads nowhere",
      ['[{"$type":"ResourceType","name":"A.B/c d"}]'] = "not a type with an API version",
    } do
      local bytes, problem = types.compile { bad = text }
      assert.is_nil(bytes)
      assert.matches("^generated/bad/types.json is not valid type data: .*" .. cause, problem)
    end
  end)
end)
