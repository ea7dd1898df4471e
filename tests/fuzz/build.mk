# `make fuzz` gives each fuzzer FUZZ_SECONDS under libFuzzer, ASan and UBSan, and `make fuzz-NAME` just one.
# Their corpora, and any input that fails, stay in $(BUILD)/fuzz. Other builds link them with driver.c.
FUZZERS := message scene mesh snapshot
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/tests/fuzz_%)
HAS_LIBFUZZER := $(findstring fuzzer,$(SANITIZE))

$(FUZZ_PROGRAMS): $(BUILD)/tests/fuzz_%: $(BUILD)/obj/tests/fuzz/%.o $(if $(HAS_LIBFUZZER),,$(call objects,tests/fuzz/driver.c))
	mkdir -p $(@D)
	$(LINK) $(if $(HAS_LIBFUZZER),-fsanitize=fuzzer) $^ $(DAEMON_LIBRARIES) $(LOADER_LIBRARIES) $(CLIENT_LIBRARIES) -o $@

$(BUILD)/tests/fuzz_message: $(PROTO)
$(BUILD)/tests/fuzz_mesh: $(LOADER) $(CLIENT) $(PROTO)
$(BUILD)/tests/fuzz_scene $(BUILD)/tests/fuzz_snapshot: $(call objects,tests/fuzz/stage.c) $(DAEMON) $(PROTO)

.PHONY: fuzz fuzz-programs fuzz-build $(FUZZERS:%=fuzz-%)
test-programs: fuzz-programs
fuzz-programs: $(FUZZ_PROGRAMS)
fuzz: $(FUZZERS:%=fuzz-%)

# Kernels keep only ASan: with the rest they take minutes to compile. Clang counts adding 0 to NULL as an
# overflow, which is how the end of an empty list is found.
fuzz-build:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address,undefined,fuzzer-no-link NVCC= \
		CFLAGS='-O1 -g -fno-sanitize=pointer-overflow' KERNEL_FLAGS=-fno-sanitize=undefined,fuzzer-no-link fuzz-programs
	PYTHONPATH=tests $(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/corpus

$(FUZZERS:%=fuzz-%): fuzz-%: fuzz-build
	$(FUZZ_BUILD)/tests/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ_BUILD)/$*- -close_fd_mask=2 \
		-verbosity=0 -print_final_stats=1 $(FUZZ_BUILD)/corpus/$*
