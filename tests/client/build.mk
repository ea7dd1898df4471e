# The clients' tests. Of the daemon they link only the segment writer.
CLIENT_TESTS := $(addprefix $(BUILD)/tests/test_,connection document obj reader torn_frames tween)
CLIENT_TEST_PARTS := $(call objects,tests/unit/main.c daemon/world/publish/segment.c client/simview/window/tween.c) \
	$(LOADER) $(CLIENT) $(PROTO)
LINK_CLIENT_TEST = $(LINK) $^ $(LOADER_LIBRARIES) $(CLIENT_LIBRARIES) $(call libraries,check) -o $@

$(CLIENT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(CLIENT_TEST_PARTS)
	@mkdir -p $(@D)
	$(LINK_CLIENT_TEST)

# The torn-frame test once more, with the reader's sequence check cut out. test_library.py expects it to fail.
$(BUILD)/obj/tests/client/unchecked_mapping.o: client/lib/mapping.c
	@mkdir -p $(@D)
	sed 's/return sequence_now == view->sequence;/return (void)sequence_now, true;/' $< > $(@:.o=.c)
	! cmp -s $< $(@:.o=.c)
	$(COMPILE) -c $(@:.o=.c) -o $@

$(BUILD)/tests/torn_frames_unchecked: $(call objects,tests/unit/test_torn_frames.c) \
		$(BUILD)/obj/tests/client/unchecked_mapping.o $(CLIENT_TEST_PARTS)
	@mkdir -p $(@D)
	$(LINK_CLIENT_TEST)

CLIENT_PROGRAMS := $(addprefix $(BUILD)/tests/,follower watcher)
$(CLIENT_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tests/client/%.o $(BUILD)/lib/$(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ '-Wl,-rpath,$$ORIGIN/../lib' -o $@

test-programs: $(BUILD)/tests/torn_frames_unchecked $(CLIENT_PROGRAMS)
