# Regenerates data/. Only a maintainer runs these; docs/catalog.md says what they need.
BICEP_TYPES = $(TOOLS)/bicep/libexec/bicep/Azure.Bicep.Types.Az.dll
BICEP_TYPES_SHA256 = 11448663ea99c914db11c3972c694dbbfb5d77d9189db03177fbb50c16f5a2e4
DATA ?= data

.PHONY: catalog classes
# monodis extracts a resource only if its folder exists.
catalog: all
	@echo "$(BICEP_TYPES_SHA256)  $(BICEP_TYPES)" | sha256sum --check --quiet
	@types=$$(mktemp -d) && trap 'rm -rf "$$types"' EXIT && \
	  (cd "$$types" && monodis --manifest "$(BICEP_TYPES)" | sed -n "s|.*public '\(.*\)/.*' at .*|\1|p" | \
	    xargs mkdir -p && monodis --mresources "$(BICEP_TYPES)" > /dev/null) && \
	  $(CHECKOUT_ENV) $(LUA) tools/bundle-catalog.lua "$$types" "Bicep 0.29.47" "$(DATA)/catalog.bin"

classes: all
	@$(CHECKOUT_ENV) $(LUA) tools/names/generate.lua "$(TOOLS)/node_modules/@pulumi/azure-native" "$(DATA)"
