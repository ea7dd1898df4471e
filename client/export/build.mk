# The OpenVDB exporter, which is built only where a C++ compiler finds OpenVDB's headers.
VDB_MODULE := lib/simd/vdb.so
HAS_OPENVDB := $(shell $(CXX) $(CPPFLAGS) -E -x c++ -include openvdb/PlatformConfig.h /dev/null >/dev/null 2>&1 && echo yes)

# Not -fvisibility=hidden: the static members of OpenVDB's templates must be those of its library.
$(BUILD)/$(VDB_MODULE): client/export/vdb/module.cpp client/export/vdb.h client/export/subject.h client/lib/client.h
	mkdir -p $(@D)
	$(CXX) -std=c++17 -I. $(filter-out %-prototypes,$(WARNINGS)) $(CPPFLAGS) -O1 $(CXXFLAGS) -fPIC \
		-shared $(LDFLAGS) $< -lopenvdb -ltbb -o $@ $(call announce,compile)

.PHONY: install-vdb uninstall-vdb
ifeq ($(HAS_OPENVDB),yes)
all: $(BUILD)/$(VDB_MODULE)
install: install-vdb
endif
install-vdb: $(BUILD)/$(VDB_MODULE)
	install -D -m 644 $< "$(DESTDIR)$(PREFIX)/$(VDB_MODULE)"

uninstall: uninstall-vdb
uninstall-vdb:
	rm -f "$(DESTDIR)$(PREFIX)/$(VDB_MODULE)"
	-rmdir "$(DESTDIR)$(PREFIX)/$(dir $(VDB_MODULE))"
