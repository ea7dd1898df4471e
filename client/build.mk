# The client library, simctl and simview. The programs link the library's archive, so they run from anywhere.
SONAME := libsimd-client.so.0
SHARED_LIBRARY := libsimd-client.so.$(VERSION)

CLIENT_OBJECTS := $(call objects,$(wildcard client/lib/*.c))
CLIENT_LIBRARIES = $(call libraries,$(MSGPACK) yaml-0.1)
$(BUILD)/obj/client/lib/%.o: PART_FLAGS = -fPIC -fvisibility=hidden

CLIENT := $(BUILD)/lib/client.a
$(CLIENT): $(CLIENT_OBJECTS) $(call objects,$(wildcard client/common/*.c))

LOADER := $(BUILD)/lib/loader.a
# libresolv has the C library's base64 decoder.
LOADER_LIBRARIES = $(call libraries,jansson draco) -lmeshoptimizer -lresolv -lstdc++
$(LOADER): $(call objects,$(wildcard client/loader/*.c client/loader/*/*.c)) $(BUILD)/obj/client/loader/gltf/draco.o

$(BUILD)/obj/%.o: %.cpp | toolchain
	mkdir -p $(@D)
	$(CXX) -std=c++17 -I. $(filter-out %-prototypes,$(WARNINGS)) $(CPPFLAGS) -O1 $(CXXFLAGS) -MMD -MP -c $< -o $@ \
		$(call announce,compile)

all: $(BUILD)/lib/$(SHARED_LIBRARY) $(BUILD)/bin/simctl $(BUILD)/bin/simview

$(BUILD)/lib/$(SHARED_LIBRARY): $(CLIENT_OBJECTS) $(PROTO)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(CLIENT_LIBRARIES) -o $@
	ln -sf $(SHARED_LIBRARY) $(@D)/$(SONAME)
	ln -sf $(SONAME) $(@D)/libsimd-client.so

$(BUILD)/bin/simctl: $(call objects,$(wildcard client/simctl/*.c client/export/*.c)) $(LOADER) $(CLIENT) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $^ $(LOADER_LIBRARIES) $(CLIENT_LIBRARIES) -o $@

$(BUILD)/obj/client/simview/drawing/programs.o: $(wildcard shaders/view/*)
VIEWER_MODULES := egl glesv2 libpng sdl2 cairo
$(BUILD)/obj/client/simview/%.o: PART_FLAGS = -DEGL_NO_X11 $(shell pkg-config --cflags $(VIEWER_MODULES))
$(BUILD)/bin/simview: $(call objects,$(wildcard client/simview/*.c client/simview/*/*.c)) $(CLIENT) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $^ $(call libraries,$(VIEWER_MODULES)) $(CLIENT_LIBRARIES) -o $@

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
PROGRAMS := simd simctl simview
EXAMPLES = $(shell find examples -type f -not -path '*/__pycache__/*')
UNITS := $(wildcard systemd/user/* systemd/system/*)
INSTALLED_PREFIX = "$(DESTDIR)$(PREFIX)"
INSTALLED_LIBDIR = "$(DESTDIR)$(LIBDIR)"
INSTALL_INPUT := install -D -m 644 /dev/stdin
# The loader finds a library in /usr/local/lib only through its cache.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ "$(PREFIX)" = /usr/local ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

MANUAL_PAGES := $(PROGRAMS:%=$(BUILD)/share/man/%.1)
install: $(MANUAL_PAGES)
$(BUILD)/share/man/%.1: $(BUILD)/bin/% docs/man/%.1.in docs/man/page
	mkdir -p $(@D)
	docs/man/page $< > $@

.PHONY: install uninstall
install: all
	install -D -t $(INSTALLED_PREFIX)/bin $(PROGRAMS:%=$(BUILD)/bin/%)
	install -D -m 644 -t $(INSTALLED_PREFIX)/include/simd client/lib/client.h
	install -D -m 644 -t $(INSTALLED_LIBDIR) $(BUILD)/lib/$(SHARED_LIBRARY)
	ln -sf $(SHARED_LIBRARY) $(INSTALLED_LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(INSTALLED_LIBDIR)/libsimd-client.so
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		client/lib/simd-client.pc.in | $(INSTALL_INPUT) $(INSTALLED_LIBDIR)/pkgconfig/simd-client.pc
	set -e; for unit in $(UNITS); do \
		sed 's|=/usr/bin/simd|=$(PREFIX)/bin/simd|' $$unit | $(INSTALL_INPUT) $(INSTALLED_PREFIX)/lib/$$unit; \
	done
	install -D -m 644 -t $(INSTALLED_PREFIX)/lib/sysusers.d systemd/sysusers/simd.conf
	install -D -m 644 -t $(INSTALLED_PREFIX)/share/man/man1 $(MANUAL_PAGES)
	set -e; for file in $(EXAMPLES); do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file $(INSTALLED_PREFIX)/share/simd/$$file; \
	done
	$(REFRESH_LOADER)

uninstall:
	rm -f $(addprefix $(INSTALLED_PREFIX)/,$(PROGRAMS:%=bin/%) include/simd/client.h $(UNITS:%=lib/%))
	rm -f $(addprefix $(INSTALLED_LIBDIR)/,$(SHARED_LIBRARY) $(SONAME) libsimd-client.so pkgconfig/simd-client.pc)
	rm -f $(addprefix $(INSTALLED_PREFIX)/,lib/sysusers.d/simd.conf $(PROGRAMS:%=share/man/man1/%.1))
	rm -f $(addprefix $(INSTALLED_PREFIX)/share/simd/,$(EXAMPLES))
	find $(INSTALLED_PREFIX)/include/simd $(INSTALLED_PREFIX)/share/simd -type d -empty -delete 2>/dev/null || true
	$(REFRESH_LOADER)
