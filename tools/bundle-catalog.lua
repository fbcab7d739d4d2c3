-- Compiles the bundled catalog from the resources extracted from Bicep's assembly; see mk/catalog.mk.
local compiler = require "azure.catalog.compiler"
local zlib = require "zlib"

local directory, origin, output = ...
local RAW_DEFLATE = -15

local compiled = assert(compiler.compile(directory, {
  source = { origin = origin },
  level = 19,
  file = "types.json.deflated",
  unpack = function(deflated)
    return (zlib.inflate(RAW_DEFLATE)(deflated))
  end,
}))
local bytes = compiler.pack(compiled)
local file = assert(io.open(output, "wb"))
assert(file:write(bytes))
assert(file:close())
print(("%s: %d bytes"):format(output, #bytes))
