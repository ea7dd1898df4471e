# The client library, simctl and simview. The programs link the library's archive, so they run from anywhere.
VERSION := $(shell sed -n 's/.*SIMD_VERSION "\(.*\)"/\1/p' proto/version.h)
SONAME := libsimd-client.so.0
SHARED_LIBRARY := libsimd-client.so.$(VERSION)

CLIENT_OBJECTS := $(call objects,$(wildcard client/lib/*.c))
CLIENT_LIBRARIES = $(call libraries,$(MSGPACK) yaml-0.1)
$(BUILD)/obj/client/lib/%.o: PART_FLAGS = -fPIC -fvisibility=hidden

CLIENT := $(BUILD)/lib/client.a
$(CLIENT): $(CLIENT_OBJECTS) $(call objects,$(wildcard client/common/*.c))

LOADER := $(BUILD)/lib/loader.a
LOADER_LIBRARIES = $(call libraries,assimp)
$(LOADER): $(call objects,$(wildcard client/loader/*.c))

all: $(BUILD)/lib/$(SHARED_LIBRARY) $(BUILD)/bin/simctl $(BUILD)/bin/simview

$(BUILD)/lib/$(SHARED_LIBRARY): $(CLIENT_OBJECTS) $(PROTO)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(CLIENT_LIBRARIES) -o $@
	ln -sf $(SHARED_LIBRARY) $(@D)/$(SONAME)
	ln -sf $(SONAME) $(@D)/libsimd-client.so

$(BUILD)/bin/simctl: $(call objects,$(wildcard client/simctl/*.c)) $(LOADER) $(CLIENT) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $^ $(LOADER_LIBRARIES) $(CLIENT_LIBRARIES) -o $@

$(BUILD)/obj/client/simview/programs.o: $(wildcard shaders/view/*)
$(BUILD)/obj/client/simview/headless.o: PART_FLAGS = -DEGL_NO_X11 $(shell pkg-config --cflags libpng)
$(BUILD)/bin/simview: $(call objects,$(wildcard client/simview/*.c)) $(CLIENT) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) $^ $(call libraries,egl glesv2 libpng) $(CLIENT_LIBRARIES) -o $@

