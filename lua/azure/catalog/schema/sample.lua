-- Makes a short text that an ECMAScript pattern matches. Look-around is ignored, so a few do not.
local PREFERRED = "axAX01" .. "bcdefghijklmnopqrstuvwyzBCDEFGHIJKLMNOPQRSTUVWYZ23456789-_./:@ "
local CLASSES = { d = "%d", w = "[%w_]", s = "%s", D = "%D", W = "[^%w_]", S = "%S", p = "%a" }

---The first preferred character that one of the tests accepts, or that none does if `negated`.
local function pick(tests, negated)
  for character in PREFERRED:gmatch "." do
    local accepted = false
    for _, test in ipairs(tests) do
      accepted = accepted or test(character)
    end
    if accepted ~= negated then
      return character
    end
  end
  return tests.first or "a"
end

---@return fun(character: string): boolean test
---@return string? literal
---@return integer next
local function readCharacter(pattern, at)
  local escaped = pattern:match("^\\(.)", at)
  local class = CLASSES[escaped]
  local literal = not class and (escaped or pattern:sub(at, at)) or nil
  local after = pattern:match("^\\p%b{}()", at) or at + (escaped and 2 or 1)
  return function(character)
    return character == literal or class ~= nil and character:find(class) ~= nil
  end,
    literal,
    after
end

local function readSet(pattern, at)
  local negated, tests = pattern:sub(at, at) == "^", {}
  at = at + (negated and 1 or 0)
  while at <= #pattern and pattern:sub(at, at) ~= "]" do
    local test, low, high
    test, low, at = readCharacter(pattern, at)
    if low and pattern:find("^%-[^]\\]", at) then
      high, at = pattern:sub(at + 1, at + 1), at + 2
      test = function(character)
        return low:byte() <= character:byte() and character:byte() <= high:byte()
      end
    end
    tests[#tests + 1], tests.first = test, tests.first or low
  end
  return pick(tests, negated), at + 1
end

---@return integer least, integer most, integer next
local function readQuantifier(pattern, at)
  local least, comma, most, after = pattern:match("^{(%d%d?%d?%d?)(,?)(%d*)}%??()", at)
  if least then
    return tonumber(least, 10), tonumber(comma == "" and least or most, 10) or math.maxinteger, after
  end
  local mark, next = pattern:match("^([*+?])%??()", at)
  return (mark == "*" or mark == "?") and 0 or 1,
    (mark == "*" or mark == "+") and math.maxinteger or 1,
    next or at
end

---Reads up to the end of the group, and gives the text of its first alternative. `wanted.more` is how many
---characters repeats should still add.
local function readGroup(pattern, at, wanted)
  local text, first = "", nil
  while at <= #pattern and pattern:sub(at, at) ~= ")" do
    local character = pattern:sub(at, at)
    local atom
    local sink = first and { more = 0 } or wanted
    local wantedBefore = sink.more
    if character == "(" then
      local around = pattern:find("^%(%?<?[=!]", at) or pattern:find("^%(%?%a+%)", at)
      local inside = pattern:match("^%(%?<%w+>()", at) or pattern:match("^%(%?:()", at) or at + 1
      atom, at = readGroup(pattern, inside, around and { more = 0 } or sink)
      atom = around and "" or atom
    elseif character == "[" then
      atom, at = readSet(pattern, at + 1)
    elseif character:find "[|^$.]" or pattern:find("^\\[bB]", at) then
      first = first or character == "|" and text or nil
      atom, at = character == "." and "a" or "", at + (character == "\\" and 2 or 1)
    else
      local test, literal
      test, literal, at = readCharacter(pattern, at)
      atom = literal or pick({ test }, false)
    end
    local least, most
    least, most, at = readQuantifier(pattern, at)
    least = sink.more < wantedBefore and math.max(least, 1) or least -- a group that has grown stays
    local extra = #atom > 0 and math.min(most - least, (sink.more + #atom - 1) // #atom) or 0
    sink.more = math.max(sink.more - extra * #atom, 0)
    text = text .. atom:rep(math.min(least + extra, 4096 // math.max(#atom, 1)))
  end
  return first or text, at + 1
end

---@param pattern string
---@param length integer # reached if the pattern allows
---@return string
local function sample(pattern, length)
  local shortest = readGroup(pattern, 1, { more = 0 })
  local text = readGroup(pattern, 1, { more = math.max(length - #shortest, 0) })
  local otherForms = pattern:match "%$|(%^.*)"
  return #text < length and otherForms and sample(otherForms, length) or text
end

return sample
