# The client as a guest in a C program, and against ARM's rate limits.
.PHONY: host-example thread-check bench-hosting bench-throttle bench-limits bench-limits-terraform bench-blob \
        bench-scripts bench-stacks
CI_TARGETS += thread-check

$(BUILD)/host-threads: examples/hosts/threads.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 -pthread $(WARNINGS) $(LUA_CFLAGS) $(CFLAGS) -o $@ $< $$(pkg-config --libs lua5.4)

host-example: all $(BUILD)/host-threads
	@tools/isolated $(CHECKOUT_ENV) sh -c '$(HOST_LAUNCHER) $(BUILD)/host-threads "$$TMPDIR"'

# ThreadSanitizer cannot start under the widest address randomisation, which setarch turns off.
thread-check:
	@$(MAKE) --no-print-directory host-example BUILD=build/tsan CC=gcc CFLAGS="-O1 -g -fsanitize=thread" \
	  HOST_LAUNCHER="$$(setarch -R true 2>/dev/null && echo setarch -R)"

# docs/hosting.md has the method.
bench-hosting: all
	@$(SETUP) test
	@$(BENCH) bench/hosting.lua

# docs/projects.md has the method.
bench-stacks: all
	@$(SETUP) test
	@$(BENCH) bench/stacks.lua

bench-throttle: all
	@tools/isolated $(CHECKOUT_ENV) $(LUA) bench/throttle.lua

# docs/reading.md has the method of these. Two need Terraform, and the second of those the peers' harness (mk/bench.mk).
bench-limits: all
	@$(BENCH) bench/limits.lua

.PHONY: bench-mixed-terraform
bench-mixed-terraform: all
	@$(BENCH) bench/mixed_terraform.lua

.PHONY: bench-site bench-import bench-bicep
bench-site bench-import bench-bicep: bench-%: all
	@$(BENCH) bench/$*.lua

bench-limits-terraform: all
	@tools/isolated AZLUA="$(CURDIR)/$(BUILD)/azlua" PEERS_TERRAFORM="$(PEERS_TERRAFORM)" \
	  REFERENCE_DATA="$(REFERENCE_DATA)" node bench/limits_terraform.mjs

bench-scripts: all
	@$(SETUP) test bench conformance
	@tools/isolated $(CHECKOUT_ENV) TOOLS="$(TOOLS)" ROUNDS=$(ROUNDS) $(LUA) bench/scripts.lua $(ONE_FILE)

bench-blob: all
	@$(SETUP) test bench conformance
	@tools/isolated $(CHECKOUT_ENV) TOOLS="$(TOOLS)" BLOB_MIB=$(BLOB_MIB) ROUNDS=$(ROUNDS) $(LUA) bench/blob.lua

# spec/client/retry_rules_spec.lua drives the client from C, to pass it a clock.
specs: $(BUILD)/fake-clock
$(BUILD)/fake-clock: spec/client/fake_clock.c $(MODEL_OBJECTS) $(call objects,core/client core/client/*)
	@$(CC) $(OWN_CFLAGS) $(CFLAGS) -o $@ $^ $(LIBS)
