# `make bench BENCH_FLAGS=smoke` runs only the experiments whose names hold that word. docs/reference/performance.md
# describes JOLT_PREFIX and GARMENT.
JOLT_PREFIX ?= $(CONDA_PREFIX)
HAS_JOLT := $(wildcard $(JOLT_PREFIX)/include/Jolt/Jolt.h)
# Jolt's headers must be compiled as its library was. These are conda-forge's choices for x86-64.
JOLT_FLAGS ?= -DNDEBUG -DJPH_SHARED_LIBRARY -DJPH_OBJECT_STREAM -DJPH_CROSS_PLATFORM_DETERMINISTIC \
	-mavx2 -mbmi -mf16c -mlzcnt -mpopcnt -fno-rtti

$(BUILD)/bench/jolt: tests/bench/jolt.cpp $(HAS_JOLT)
	mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -pthread $(JOLT_FLAGS) -isystem "$(JOLT_PREFIX)/include" $< $(call announce,compile) \
		-L"$(JOLT_PREFIX)/lib" -Wl,-rpath,"$(abspath $(JOLT_PREFIX))/lib" -lJolt -o $@

$(call objects,tests/bench/ceilings.c): PART_FLAGS = -march=native
$(BUILD)/bench/ceilings: $(call objects,tests/bench/ceilings.c)
	mkdir -p $(@D)
	$(LINK) $^ -o $@

$(BUILD)/bench/latency: $(call objects,tests/bench/latency.c) $(BUILD)/lib/$(SHARED_LIBRARY)
	mkdir -p $(@D)
	$(LINK) $^ '-Wl,-rpath,$$ORIGIN/../lib' -o $@

.PHONY: bench bench-programs
test-programs: bench-programs
bench-programs: all $(BUILD)/bench/ceilings $(BUILD)/bench/latency
bench: bench-programs $(if $(HAS_JOLT),$(BUILD)/bench/jolt)
	SIMD_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests$${PYTHONPATH:+:$$PYTHONPATH} \
		$(PYTHON) tests/bench/run.py $(BENCH_FLAGS)
