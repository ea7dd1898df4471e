# `make check` runs the unit tests, one program for each tests/unit/test_*.c, and then the tests that
# drive real daemons.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_LIBRARIES = $(DAEMON_LIBRARIES) $(call libraries,check)

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/obj/tests/unit/main.o $(DAEMON) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(UNIT_LIBRARIES) -o $@

.PHONY: check check-unit check-system test-programs
test-programs: all $(UNIT_TESTS)
check: check-unit
	$(MAKE) -o test-programs check-system

check-unit: test-programs
	printf '%s\n' $(UNIT_TESTS) | xargs -n 1 -P $(JOBS) env

# LeakSanitizer can crash on the thread-local storage of a driver that is loaded at run time.
check-system: test-programs
	SIMD_BUILD="$(abspath $(BUILD))" ASAN_OPTIONS=intercept_tls_get_addr=0 MAKEFLAGS= \
		$(PYTHON) -m pytest -q -n $(JOBS) $(if $(SANITIZE),-m 'not slow') $(PYTEST_FLAGS) tests
