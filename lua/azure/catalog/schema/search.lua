-- Finds classes by words of their names and types.
local classes = require "azure.classes"
local naming = require "azure.catalog.naming"

---How much of the class's own name and of the type's last segment the words leave unexplained.
local function distance(class, words)
  local best = math.maxinteger
  for _, name in ipairs { class.name:match "[^.]*$", class.type:match "[^/]*$" } do
    local rest = naming.singular(name):lower()
    local size = #rest
    for _, word in ipairs(words) do
      local first, last = rest:find(word, 1, true)
      rest = first and rest:sub(1, first - 1) .. rest:sub(last + 1) or rest
    end
    local named = name:lower():find(words[#words] or "", 1, true) -- the last word is usually the thing itself
    best = math.min(best, #rest + (#rest == size and 100 or 0) + (named and 0 or 1))
  end
  return best
end

---@param query string
---@return { class: string, type: string }[] # those that hold every word, the nearest first
return function(query)
  local words, hits = {}, {}
  for word in query:lower():gmatch "[^%s./]+" do
    local singular = naming.singular(word)
    words[#words + 1] = word ~= "azure" and (#singular > 2 and singular or word) or nil
  end
  for _, module in ipairs(classes.modules()) do
    for _, class in ipairs(classes.list(module)) do
      local text, matches = (class.name .. " " .. class.type .. " " .. naming.class(class.type)):lower(), true
      for _, word in ipairs(words) do
        matches = matches and text:find(word, 1, true) ~= nil
      end
      hits[#hits + 1] = matches
          and { class = class.name, type = class.type, distance = distance(class, words) }
        or nil
    end
  end
  table.sort(hits, function(a, b)
    if a.distance ~= b.distance then
      return a.distance < b.distance
    end
    return #a.class < #b.class or #a.class == #b.class and a.class < b.class
  end)
  for _, hit in ipairs(hits) do
    hit.distance = nil
  end
  return hits
end
