---The rules of a child type of which nothing is known but that Azure makes some, or all, by itself.
---@param source string
---@param which? azure.MadeByAzure # without it, all of them: records of work, settings, or views of something else
---@return azure.Rules
return function(source, which)
  return { source = source, madeByAzure = which or { named = { "*" } } }
end
