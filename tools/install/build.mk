# Files that only an installation needs, and the targets that install. layout.py says what goes where.

PREFIX ?= /usr/local
INSTALLER := python3 -B tools/install
INSTALL_FOLDER = '$(subst ','\'',$(DESTDIR)$(PREFIX))'

CMAKE_FILES := $(addprefix $(BUILD)/lib/cmake/Yoke/,YokeConfig.cmake YokeConfigVersion.cmake)
MAN_PAGE := $(BUILD)/share/man/man1/yoke.1
COMPLETIONS := $(addprefix $(BUILD)/share/,bash-completion/completions/yoke \
                 zsh/site-functions/_yoke fish/vendor_completions.d/yoke.fish)
MUJOCO_LICENCES := $(BUILD)/share/doc/yoke/mujoco
INSTALLED_EXAMPLES := $(patsubst %.c,$(BUILD)/install/%,$(wildcard examples/*.c examples/cosim/*.c))

# They are built with `all`, so that `sudo make install` creates no root-owned files in the build.
all: $(CMAKE_FILES) $(MAN_PAGE) $(COMPLETIONS) $(MUJOCO_LICENCES) $(INSTALLED_EXAMPLES) \
     $(BUILD)/install/examples/motor.fmu

$(CMAKE_FILES): $(BUILD)/lib/cmake/Yoke/%: tools/install/%.in shm/yoke.h
	$(call say,GEN,$@)
	$(Q)sed 's/@VERSION@/$(VERSION)/; s/@SONAME@/$(SONAME)/' $< >$@

$(MAN_PAGE) $(COMPLETIONS): $(BUILD)/bin/yoke $(COMMAND_PROGRAMS) tools/install/usage.py | need-binding

$(MAN_PAGE): tools/install/man.py tools/install/yoke.1.in
	$(call say,GEN,$@)
	$(Q)$(INSTALLER)/man.py $(BUILD)/bin/yoke $(VERSION) >$@

$(COMPLETIONS): $(BUILD)/share/%: tools/install/completion.py tools/install/completion.bash.in
	$(call say,GEN,$@)
	$(Q)$(INSTALLER)/completion.py $(BUILD)/bin/yoke $(firstword $(subst /, ,$(subst -, ,$*))) >$@

$(MUJOCO_LICENCES): | $(MUJOCO_HEADER)
	$(call say,CP,$@)
	$(Q)tools/setup/mujoco.sh licences $(MUJOCO_DIR) $@

# Linked statically: they are installed deeper than they are built, which would break their rpath.
$(INSTALLED_EXAMPLES): $(BUILD)/install/%: %.c $(LIBYOKE) $(HEADERS)
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -I$(BUILD)/include $< $(LIBYOKE) -pthread -lm -o $@

$(BUILD)/install/examples/motor.fmu: $(BUILD)/examples/motor.fmu
	$(Q)install -D -m 644 $< $@

.PHONY: install uninstall deb wheel test-install test-wheel
install: all
	@$(INSTALLER)/install.py install $(INSTALL_FOLDER) $(BUILD)

uninstall:
	@$(INSTALLER)/install.py uninstall $(INSTALL_FOLDER)

deb: all | need-deb
	@$(INSTALLER)/deb.py $(BUILD) $(VERSION)

wheel: all $(VENV)/wheel.installed
	@rm -f $(BUILD)/dist/*.whl
	@YOKE_BUILD=$(BUILD) $(VENV)/bin/python -B -m hatchling build -t wheel -d $(BUILD)/dist

# It sets up and builds a clone, which is too slow for `make test`.
test-install: all $(VENV)/test.installed | need-test need-deb-test
	@YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest tests/install/from_a_clone.py $(PYTEST)

# Debian with nothing but Python, and the wheels of the packages that the test installs in it.
BARE_ROOT := .deps/bare-root
$(BARE_ROOT): | need-wheel-test $(VENV)/bin/pip
	@echo "Making a Debian root in $@"
	@rm -rf $@.part
	@unshare --mount debootstrap --variant=minbase --include=python3-venv bookworm $@.part >/dev/null
	@$(VENV)/bin/pip download --quiet --disable-pip-version-check --only-binary :all: \
	    --python-version 3.11 --dest $@.part/opt/wheels numpy tqdm pytest
	@mv -T $@.part $@

# It needs root, and takes minutes.
test-wheel: wheel $(VENV)/test.installed | need-test $(BARE_ROOT)
	@YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest tests/install/from_a_wheel.py $(PYTEST)
