# Formatters, linters and type checkers. For C, the type checker is the build with WERROR=1.

SOURCE_FOLDERS := $(wildcard shm kernel adapters proto tools examples tests)
# The files of past releases are frozen, so they are neither checked nor formatted.
UNTOUCHED := \( -name node_modules -o -path 'tests/compatibility/[0-9]*' \) -prune -o
C_FILES = $(shell find $(SOURCE_FOLDERS) $(UNTOUCHED) -name '*.[ch]' -print | sort)
CXX_FILES = $(wildcard adapters/ros2/*.cc adapters/ros2/*.hh adapters/ros2_control/*.cc tools/bench/*.cc tools/bench/*.hh)
TYPED_PYTHON = $(shell find fixtures $(filter-out tests,$(SOURCE_FOLDERS)) -name node_modules -prune -o -name '*.py' -print)
SCRIPTS = .ci/run $(shell find $(SOURCE_FOLDERS) -name node_modules -prune -o -name '*.sh' -print)
TIDIED := $(addprefix tidy/,$(filter %.c,$(C_FILES)))

# A part adds to TIDY_INCLUDES what its files need, and to `tidy-inputs` what must exist first.
.PHONY: tidy-inputs lint lint-python lint-scripts lint-format format $(TIDIED)
lint: lint-python lint-scripts lint-format $(TIDIED)

# mypy reads the types of the packages that the tests install.
lint-python: $(VENV)/lint.installed $(VENV)/test.installed
	$(VENV)/bin/ruff format --check --quiet
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/mypy --strict $(TYPED_PYTHON)

lint-scripts: $(VIEWER_MODULES) | need-lint
	shellcheck $(SCRIPTS)
	$(VIEWER)/$(VIEWER_TOOLS)/eslint --no-config-lookup --global console,process \
	    --rule '{no-undef: 2, no-unused-vars: 2, no-unreachable: 2, prefer-const: 2, eqeqeq: 2}' \
	    $(wildcard tests/adapters/*/*.js)

lint-format: $(VENV)/lint.installed
	@echo clang-format && $(VENV)/bin/clang-format --dry-run --Werror $(C_FILES) $(CXX_FILES)

# The static analyser gives up on a function after this many steps. Its own default, 225000, takes
# six times as long and reaches only 2% more of the branches: most of it goes on repeating loops.
TIDY_STEPS ?= 15000
TIDY_BUDGET = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)

# These flags come from pkg-config and Python, so they are worked out once, at their first use.
TIDY_FLAGS = $(eval TIDY_FLAGS := $$(LANGUAGE) -Ishm -DBUILD='"$$(BUILD)"' $$(TIDY_INCLUDES) \
    -isystem $$(MUJOCO_DIR)/include $$(call includes,$$(KERNEL_PACKAGES)))$(TIDY_FLAGS)

# clang-tidy counts the warnings that it hides, so its output is shown only when it fails.
tidy = output=$$(clang-tidy --quiet $(1) -- $(TIDY_BUDGET) $(2) 2>&1) \
    || { printf '%s\n' "$$output"; false; }

$(TIDIED): tidy/%: | tidy-inputs need-lint need-kernel need-test $(MUJOCO_HEADER)
	@printf '  TIDY %s\n' $*
	$(Q)$(call tidy,$*,$(TIDY_FLAGS))

# The benchmarks' C++ needs Gazebo's headers: `make lint GAZEBO=DIR`. That of ros2_control
# needs ROS's, and is only formatted.
CXX_TIDIED := $(addprefix tidy/,$(filter-out adapters/ros2_control/%,$(filter %.cc,$(CXX_FILES))))
.PHONY: $(CXX_TIDIED)
lint: $(filter $(if $(GAZEBO),%,tidy/adapters/%),$(CXX_TIDIED))
$(CXX_TIDIED): tidy/%: | tidy-inputs need-lint
	@printf '  TIDY %s\n' $*
	$(Q)$(call tidy,$*,-std=c++17 -I. $(GAZEBO_INCLUDES:-I%=-isystem %))

format: $(VENV)/lint.installed
	@$(VENV)/bin/clang-format -i $(C_FILES) $(CXX_FILES)
	@$(VENV)/bin/ruff format --quiet
