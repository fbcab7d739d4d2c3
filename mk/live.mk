# The one target that reaches Azure, with the caller's own credentials. Nothing else calls it.
.PHONY: live
live:
	@$(SETUP) build
	+@$(SUBMAKE) all
	@$(CHECKOUT_ENV) $(LUA) tools/live.lua
