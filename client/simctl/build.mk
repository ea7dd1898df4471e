# What simctl prints for shells and editors, installed where they look for it.
SIMCTL_SHARE = $(DESTDIR)$(PREFIX)/share
SIMCTL_EXTRAS := bash-completion/completions/simctl \
	zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_simctl \
	fish/vendor_completions.d/simctl.fish simd/scene.schema.json

$(BUILD)/share/simd/scene.schema.json: $(BUILD)/bin/simctl $(BUILD)/bin/simd
	mkdir -p $(@D)
	$< schema > $@

$(addprefix $(BUILD)/share/,$(filter-out %.json,$(SIMCTL_EXTRAS))): $(BUILD)/share/%: $(BUILD)/bin/simctl
	mkdir -p $(@D)
	$< completion $(firstword $(subst -, ,$(subst /, ,$*))) > $@

.PHONY: install-simctl-extras uninstall-simctl-extras
install: install-simctl-extras
install-simctl-extras: $(addprefix $(BUILD)/share/,$(SIMCTL_EXTRAS))
	set -e; for file in $(SIMCTL_EXTRAS); do install -D -m 644 $(BUILD)/share/$$file "$(SIMCTL_SHARE)/$$file"; done

uninstall: uninstall-simctl-extras
uninstall-simctl-extras:
	for file in $(SIMCTL_EXTRAS); do rm -f "$(SIMCTL_SHARE)/$$file"; done
