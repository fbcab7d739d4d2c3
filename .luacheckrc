std = "lua54"
max_line_length = false -- StyLua owns the layout
exclude_files = { "build" }
files["**/*_spec.lua"] = { std = "+busted" }
files["spec/support"] = { std = "+busted" }
files["lua/azure/meta"] = { unused = false }
