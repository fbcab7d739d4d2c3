# Regenerates the bundled data. Only a maintainer runs these targets, which need the .NET SDK, micromamba and Node.js.
#
#   make catalog      data/catalog.bin, from NuGet's Azure.Bicep.Types.Az and the older copy in conda-forge's Bicep
#   make entra-types  lua/azure/provider/builtin/entra/types.lua, from the Graph types in that Bicep
#   make classes      data/classes.txt and data/enums.bin, from @pulumi/azure-native
#
# Each gives the same bytes every time; those of the two .bin files depend on the version of zstd, which was 1.5.4.
# src/core/catalog/archive.h and lua/azure/catalog/enums.lua describe the formats.
#
# Pulumi's package does not say which ARM type a class is, so `make classes` compares each class's API versions, path
# arguments and property names with the catalog. What that cannot settle is model-labelled, in tools/names/settled.txt;
# add a line there to correct a class. A class that has a type keeps it.
DATA ?= data

# Microsoft's assembly of types and the day it was published; and an earlier one, for the versions that Microsoft has
# dropped since, which deployed resources may still have, and for the letter case of its types, which their ids have.
TYPES = $(TOOLS)/nuget/azure.bicep.types.az/0.2.972/lib/netstandard2.0/Azure.Bicep.Types.Az.dll
TYPES_SHA256 = ce08193659d798083d99611f2d2895e8cc8bd27986f72d8b7b8180c77cf42066
TYPES_DAY = 2026-11-02
EARLIER_TYPES = $(TOOLS)/bicep-0.29/libexec/bicep/Azure.Bicep.Types.Az.dll
EARLIER_TYPES_SHA256 = 11448663ea99c914db11c3972c694dbbfb5d77d9189db03177fbb50c16f5a2e4
TYPES_ORIGIN = Azure.Bicep.Types.Az 0.2.698 and 0.2.972
DOTNET_RUN = DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 dotnet run --disable-build-servers --file

.PHONY: catalog classes entra-types
catalog: all
	@$(SETUP) catalog
	@printf '%s  %s\n' $(TYPES_SHA256) "$(TYPES)" $(EARLIER_TYPES_SHA256) "$(EARLIER_TYPES)" | sha256sum --check --quiet
	@set -e; types=$$(mktemp -d); trap 'rm -rf "$$types"' EXIT; \
	  $(DOTNET_RUN) tools/unpack-types.cs -- "$(TYPES)" "$$types/now"; \
	  $(DOTNET_RUN) tools/unpack-types.cs -- "$(EARLIER_TYPES)" "$$types/earlier"; \
	  $(CHECKOUT_ENV) $(LUA) tools/bundle-catalog.lua "$(DATA)/catalog.bin" "$(TYPES_ORIGIN)" $(TYPES_DAY) \
	    "$$types/now" "$$types/earlier"

entra-types: all
	@$(SETUP) catalog
	@set -e; types=$$(mktemp -d); trap 'rm -rf "$$types"' EXIT; \
	  $(DOTNET_RUN) tools/unpack-types.cs -- "$(dir $(EARLIER_TYPES))Microsoft.Graph.Bicep.Types.dll" "$$types"; \
	  $(CHECKOUT_ENV) $(LUA) tools/entra-types.lua "$$types/microsoftgraph/microsoft.graph/v1.0/types.json" \
	    > lua/azure/provider/builtin/entra/types.lua

classes: all
	@$(SETUP) catalog
	@$(CHECKOUT_ENV) $(LUA) tools/names/generate.lua "$(TOOLS)/node_modules/@pulumi/azure-native" "$(DATA)"
