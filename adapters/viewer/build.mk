# The page is in src/, and its server, yoke-view, in server/.
VIEWER := adapters/viewer
VIEWER_PAGES := $(BUILD)/share/yoke/viewer
VIEWER_MODULES := $(VIEWER)/node_modules/.package-lock.json
VIEW_OBJECTS := $(call objects,$(VIEWER)/server/*.c)
VIEWER_TOOLS := node_modules/.bin

.PHONY: viewer viewer-if-possible lint-viewer format-viewer
viewer: $(LIBEXEC)/yoke-view $(VIEWER_PAGES)/index.html
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-view

$(VIEW_OBJECTS): | need-adapters
$(LIBEXEC)/yoke-view: $(VIEW_OBJECTS) $(ADAPTER_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(ADAPTER_LIBRARIES) -o $@

# Nothing else needs Node.js, so nothing else fails for want of it.
all: $(LIBEXEC)/yoke-view viewer-if-possible
viewer-if-possible:
	@if $(MAKE) -s $(VIEWER_MODULES); then $(MAKE) -s $(VIEWER_PAGES)/index.html; else \
	    echo "The page of 'yoke view' is left out: it needs Node.js, npm and npm's registry." >&2; fi

$(VIEWER_MODULES): $(VIEWER)/package-lock.json
	@tools/setup/packages.sh viewer
	@test "$(SETUP)" != no || { echo "Run 'npm ci' in $(VIEWER)." >&2; false; }
	@echo "Installing three.js, uPlot and their tools into $(@D)"
	@cd $(VIEWER) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null

$(VIEWER_PAGES)/index.html: $(VIEWER)/index.html $(wildcard $(VIEWER)/src/*.* $(VIEWER)/src/*/*) $(VIEWER_MODULES)
	$(call say,PAGE,$(@D))
	$(Q)cd $(VIEWER) && $(VIEWER_TOOLS)/esbuild src/main.ts --bundle --minify --format=esm \
	    --target=chrome111,firefox115,safari16.4 --log-level=warning --outdir=$(abspath $(@D))
	$(Q)cd $(VIEWER)/node_modules && tail -n +1 three/LICENSE uplot/LICENSE >$(abspath $(@D))/licenses.txt
	$(Q)cp $< $@

test-programs: | need-viewer-test

# mypy reads the types of Playwright, which the benchmark uses.
lint: lint-viewer $(VENV)/test.installed
lint-viewer: $(VIEWER_MODULES)
	cd $(VIEWER) && $(VIEWER_TOOLS)/tsc && $(VIEWER_TOOLS)/eslint src
	cd $(VIEWER) && $(VIEWER_TOOLS)/prettier --log-level warn --check .

format: format-viewer
format-viewer: $(VIEWER_MODULES)
	@cd $(VIEWER) && $(VIEWER_TOOLS)/prettier --log-level warn --write .
