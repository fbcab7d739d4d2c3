# Benchmarks; docs/benchmarks.md has the method. A peer that is not installed under these paths is left out.
# BASELINE is the build/azlua of another checkout, to compare with.
PEERS_TERRAFORM ?= $(wildcard $(TOOLS)/terraform)
PEERS_BICEP ?= $(wildcard $(TOOLS)/bicep)
PEERS_NODE_MODULES ?= $(if $(wildcard $(TOOLS)/node_modules/@pulumi),$(TOOLS)/node_modules)

BENCH = tools/isolated $(CHECKOUT_ENV) AZLUA="$(CURDIR)/$(BUILD)/azlua" $(if $(ONLY),ONLY="$(ONLY)") \
        $(if $(BASELINE),BASELINE="$(abspath $(BASELINE))") $(if $(ROUNDS),ROUNDS=$(ROUNDS)) \
        PEERS_TERRAFORM="$(PEERS_TERRAFORM)" PEERS_BICEP="$(PEERS_BICEP)" \
        PEERS_NODE_MODULES="$(PEERS_NODE_MODULES)" REFERENCE_DATA="$(REFERENCE_DATA)" $(LUA)

.PHONY: bench bench-scale bench-growth bench-path bench-commands
bench bench-scale bench-growth bench-path bench-commands:
	@$(SETUP) test bench
	+@$(SUBMAKE) all
	@$(BENCH) $(BENCH_SCRIPT)
bench: BENCH_SCRIPT = bench/peers.lua
bench-scale: BENCH_SCRIPT = bench/scale.lua
bench-growth: BENCH_SCRIPT = bench/growth.lua
bench-path: BENCH_SCRIPT = bench/longest_path.lua
bench-commands: BENCH_SCRIPT = bench/commands.lua

# POLICIES is a folder of Azure Policy definitions, such as built-in-policies/policyDefinitions of Azure/azure-policy.
PEERS_CHECKOV ?= $(TOOLS)/checkov/bin/checkov
.PHONY: bench-policy
bench-policy:
	@test -d "$(POLICIES)" || { echo "give a folder of definitions: make bench-policy POLICIES=..." >&2; exit 1; }
	@$(SETUP) test bench $(if $(wildcard $(PEERS_CHECKOV)),,checkov)
	+@$(SUBMAKE) all
	@$(BENCH) bench/policy.lua "$(POLICIES)" "$(PEERS_CHECKOV)"
