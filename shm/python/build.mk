# The package `yoke`, ready to import from $(BUILD)/python.

PYTHON_PACKAGE := $(BUILD)/python/yoke
PYTHON_FILES := $(patsubst shm/python/yoke/%,$(PYTHON_PACKAGE)/%, \
                  $(wildcard shm/python/yoke/*.py shm/python/yoke/*.pyi shm/python/yoke/py.typed))
PYTHON_INCLUDES = -isystem $(shell python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_OBJECTS := $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/python/%, \
                    $(LIBYOKE_OBJECTS) $(call objects,shm/python/*.c))

.PHONY: python
all: python
python: $(PYTHON_FILES) $(PYTHON_PACKAGE)/_native.abi3.so

$(PYTHON_FILES): $(PYTHON_PACKAGE)/%: shm/python/yoke/%
	$(Q)install -D -m 644 $< $@

# The interpreter loads it, so it is never built with a sanitizer.
$(PYTHON_OBJECTS) $(PYTHON_PACKAGE)/_native.abi3.so: SANITIZERS =
$(PYTHON_OBJECTS): $(BUILD)/obj/python/%.o: %.c | need-binding
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(if $(filter shm/python/%,$<),$(PYTHON_INCLUDES)) -fvisibility=hidden -MMD -MP \
	    -c $< -o $@

$(PYTHON_PACKAGE)/_native.abi3.so: $(PYTHON_OBJECTS)
	$(call say,LD,$@)
	$(Q)$(LINK) -shared $^ -pthread -lm -o $@

TIDY_INCLUDES += $(PYTHON_INCLUDES)
tidy-inputs: | need-binding
# mypy reads the types of NumPy and Gymnasium.
lint: $(VENV)/test.installed

# Only `make bench` and `make accuracy` need PyBullet, which some Pythons must compile.
bench: $(VENV)/python-bench.installed
$(VENV)/python-bench.installed: tools/bench/python-requirements.txt | $(VENV)/bin/pip
	@echo "Installing into $(VENV):" $$(cat $<)
	@flock $(VENV) $(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

include examples/cosim/build.mk
