local azure = require "azure"
local shell = require "spec.support.shell"

-- Each fenced Lua block of a page, with the line that it starts on.
local function samples(page)
  local content, found = shell.read(page), {}
  for position, source in content:gmatch("()\n *```lua\n(.-\n) *```") do
    found[#found + 1] = { line = select(2, content:sub(1, position):gsub("\n", "")) + 1, source = source }
  end
  return found
end

-- A sample is a spec, a program for azlua (it takes `...` or returns outputs), or a script.
local function commandFor(source)
  source = "\n" .. source
  if source:find("\ndescribe%(") then
    return { "busted", "--lua=lua5.4", "sample.lua" }
  elseif source:find("\nlocal [%w_]+ = %.%.%.") or source:find("\nreturn ") then
    return { os.getenv("AZLUA"), "up", "sample.lua", "--yes" }
  end
  return { "lua5.4", "sample.lua" }
end

describe("the manual", function()
  local pages = shell.check { "find", ".", "(", "-path", "./README.md", "-o", "-path", "./docs/*.md", ")" }
  for page in pages:gmatch("%./([^\n]+)") do
    for _, sample in ipairs(samples(page)) do
      it(("has a sample that runs at %s:%d"):format(page, sample.line), function()
        local emulator <close> = assert(azure.emulator.start {})
        local dir = shell.scratch()
        shell.write(dir .. "/sample.lua", sample.source)
        local result =
          shell.run(commandFor(sample.source), { dir = dir, env = emulator:env(), sanitized = true })
        assert.equal(0, result.status, result.stdout .. result.stderr)
      end)
    end

    it("links only to files that exist, in " .. page, function()
      local missing = {}
      for target in shell.read(page):gsub("```.-```", ""):gmatch("%]%(([%w%./_-]+)[#)]") do
        missing[#missing + 1] = not shell.exists((page:match(".*/") or "") .. target) and target or nil
      end
      assert.same({}, missing)
    end)
  end
end)
