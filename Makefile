# Each part keeps its own rules in a build.mk. `make BUILD=build/asan SANITIZE=address,undefined` makes
# a second build beside the first.
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# Without -ffp-contract=off, results would depend on which processor has fused multiply-add.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -ffp-contract=off -fno-math-errno -pthread
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(PART_FLAGS) -MMD -MP
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
libraries = $(shell pkg-config --libs $(1)) -lm
MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

PROTO := $(BUILD)/lib/proto.a
$(PROTO): $(call objects,$(wildcard proto/*.c))
$(BUILD)/obj/proto/%.o: PART_FLAGS = -fPIC -fvisibility=hidden

include daemon/build.mk $(filter-out daemon/build.mk,$(wildcard */build.mk)) $(wildcard */*/build.mk)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
