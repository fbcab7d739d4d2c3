# The specs fail a sample of the allocations; `make allocation-sweep` fails every one, under the sanitizers.
.PHONY: allocation-sweep
allocation-sweep:
	@$(MAKE) --no-print-directory sanitize SPECS=spec/hardening/allocation_spec.lua SWEEP_STRIDE=1

specs: $(BUILD)/lib/allocator.so
specs: override SPEC_ENV += SWEEP_STRIDE=$(SWEEP_STRIDE)

# Never sanitized: it stands in front of the sanitizer's allocator. Lua is bound late, since the programs
# that a spec starts inherit it.
$(BUILD)/lib/allocator.so: spec/hardening/allocator.c
	@mkdir -p $(@D)
	@$(CC) $(OWN_CFLAGS) -O2 -g -fno-builtin -shared -Wl,-z,lazy -o $@ $<
