# `make cross-check` builds the daemon for ARM64, runs it under qemu, and compares its bits with this machine's.
CROSS := $(abspath $(BUILD))/arm64
SYSROOT := $(CROSS)/sysroot
CROSS_PACKAGES := libc6-dev libuv1-dev libsystemd-dev libxxhash-dev lib$(MSGPACK)-dev

$(CROSS)/unpacked: tests/cross/sysroot
	tests/cross/sysroot $(SYSROOT) $(CROSS_PACKAGES)
	touch $@

# The headers of EGL and GLES are the same everywhere, so those of this machine serve.
.PHONY: cross-check
cross-check:
	debian/dependencies install build test cross
	$(MAKE) $(IN_PARALLEL) all $(CROSS)/unpacked
	PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) $(IN_PARALLEL) -o toolchain BUILD=$(CROSS) NVCC= AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' CPPFLAGS='-idirafter /usr/include' $(CROSS)/bin/simd
	SIMD_BUILD="$(abspath $(BUILD))" SIMD_ARM64=$(CROSS) MAKEFLAGS= \
		$(PYTHON) -m pytest -q -n $(JOBS) $(PYTEST_FLAGS) tests/cross
