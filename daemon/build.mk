# The daemon. All of it but main() is also an archive, for the tests to link.
WIDTHS := baseline $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
WIDTH_FLAGS_baseline := -DLANES=4
WIDTH_FLAGS_avx2 := -DLANES=8 -mavx2
WIDTH_FLAGS_avx512 := -DLANES=16 -mavx512f -mavx512dq

# GCC would keep a pointer of its own for every load of a stencil, and most of those on the stack.
KERNEL_FLAGS := $(shell $(CC) -Werror -fno-ivopts -E -x c /dev/null >/dev/null 2>&1 && echo -fno-ivopts)

$(BUILD)/obj/kernels/cpu_%.o: daemon/backend/cpu_kernels.c
	@mkdir -p $(@D)
	$(COMPILE) $(KERNEL_FLAGS) $(WIDTH_FLAGS_$*) -DCPU_KERNELS=cpu_kernels_$* -c $< -o $@

DAEMON := $(BUILD)/lib/daemon.a
DAEMON_SOURCES := $(filter-out daemon/main.c daemon/backend/cpu_kernels.c,$(wildcard daemon/*.c daemon/*/*.c $(addsuffix /*/*.c,daemon/cloth daemon/scene daemon/smoke daemon/world)))
DAEMON_LIBRARIES = $(call libraries,libuv libsystemd libxxhash $(MSGPACK)) -ldl
$(DAEMON): $(call objects,$(DAEMON_SOURCES)) $(WIDTHS:%=$(BUILD)/obj/kernels/cpu_%.o)

all: $(BUILD)/bin/simd
$(BUILD)/bin/simd: $(call objects,daemon/main.c) $(DAEMON) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $^ $(DAEMON_LIBRARIES) -o $@
