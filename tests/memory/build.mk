# Never under a sanitizer, which has an allocator of its own.
$(BUILD)/tests/tally.so: tests/memory/tally.c
	mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -fPIC -shared $< $(call announce,compile) -o $@

test-programs: $(BUILD)/tests/tally.so
