# The stand-in for the NVIDIA driver. It catches its kernels' faults itself, so it is built without the
# sanitizers, but for a trap on the misaligned accesses that a GPU refuses.
STANDIN := $(BUILD)/tests/standin/libcuda.so.1
STANDIN_OBJECTS := $(call objects,$(wildcard tests/gpu/standin/*.c))
$(STANDIN_OBJECTS) $(STANDIN): SANITIZER_FLAGS =
$(STANDIN_OBJECTS): PART_FLAGS = $(CUDA_INCLUDE) -fPIC -fvisibility=hidden -fsanitize=alignment \
	-fsanitize-undefined-trap-on-error
$(STANDIN): $(STANDIN_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F) $^ -lm -o $@

ifneq ($(NVCC),)
test-programs: $(STANDIN)
endif
