---Like `pairs`, in the order of the keys, so that what is generated does not depend on hashing.
---@generic K, V
---@param map table<K, V>
---@return fun(): K, V
return function(map)
  local keys, index = {}, 0
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return function()
    index = index + 1
    return keys[index], map[keys[index]]
  end
end
