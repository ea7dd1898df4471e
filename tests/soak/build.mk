# `make check` runs the tests of this folder in their short form. `make soak` runs the long one, then the
# daemon under ThreadSanitizer, then the fuzzers.
WRAPPED := malloc calloc realloc reallocarray aligned_alloc XXH3_createState mmap solvers_step \
	device_begin_yielding checkpointer_tend clock_now_ns

$(BUILD)/tests/simd_faulty: $(call objects,daemon/main.c tests/soak/faults.c) $(DAEMON) $(PROTO)
	mkdir -p $(@D)
	$(LINK) $(WRAPPED:%=-Wl,--wrap=%) $^ $(DAEMON_LIBRARIES) -o $@

.PHONY: measure soak soak-long soak-threads soak-programs
test-programs: soak-programs
soak-programs: all $(BUILD)/tests/simd_faulty $(BUILD)/tests/follower

soak:
	$(MAKE) soak-long
	$(MAKE) soak-threads
	$(MAKE) fuzz

soak-long: soak-programs
	SIMD_BUILD="$(abspath $(BUILD))" SIMD_SOAK=1 $(PYTHON) -m pytest -q -s $(PYTEST_FLAGS) tests/soak

THREADED_TESTS := $(patsubst %,tests/system/test_%.py,control patches snapshots recovery recording) tests/soak
soak-threads:
	$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g' NVCC= soak-programs
	SIMD_BUILD="$(abspath $(BUILD))/tsan" $(PYTHON) -m pytest -q -m 'not slow' $(PYTEST_FLAGS) $(THREADED_TESTS)

measure: all
	SIMD_BUILD="$(abspath $(BUILD))" PYTHONPATH=tests $(PYTHON) tests/soak/measure.py
