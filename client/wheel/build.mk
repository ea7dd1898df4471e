# A wheel that needs no compiler and no packages: pip builds it, and auditwheel copies its libraries in.
WHEEL_TOOLS := $(BUILD)/wheel-tools
WHEELS := $(BUILD)/wheel

$(WHEEL_TOOLS)/bin/auditwheel: client/wheel/requirements.txt
	$(PYTHON) -m venv $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

.PHONY: wheel wheel-repaired wheel-programs
wheel:
	debian/dependencies install build wheel
	$(MAKE) wheel-repaired
	ls $(WHEELS)/*.whl

wheel-repaired: $(WHEEL_TOOLS)/bin/auditwheel
	rm -rf $(WHEELS)
	MAKEFLAGS= $(WHEEL_TOOLS)/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir $(WHEELS)/bare .
	PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH" auditwheel repair --wheel-dir $(WHEELS) $(WHEELS)/bare/*.whl \
		2> $(WHEELS)/bare/log || { cat $(WHEELS)/bare/log; exit 1; }
	rm -r $(WHEELS)/bare

# For client/wheel/hooks.py.
wheel-programs: $(BUILD)/bin/simd $(BUILD)/bin/simctl
	install --strip $^ "$(WHEEL_BIN)"
