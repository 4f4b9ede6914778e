# Formatters, linters and type checkers. For C, the type checker is the build with WERROR=1.

SOURCE_FOLDERS := $(wildcard shm kernel adapters proto tools examples tests)
# What a release has left for later ones to be tested against stays as it was.
UNTOUCHED := \( -name node_modules -o -path 'tests/compatibility/[0-9]*' \) -prune -o
C_FILES = $(shell find $(SOURCE_FOLDERS) $(UNTOUCHED) -name '*.[ch]' -print | sort)
CXX_FILES = $(wildcard tools/bench/*.cc tools/bench/*.hh)
TYPED_PYTHON = $(shell find setup.py fixtures $(filter-out tests,$(SOURCE_FOLDERS)) -name node_modules -prune -o -name '*.py' -print)
SCRIPTS = .ci/run $(shell find $(SOURCE_FOLDERS) -name node_modules -prune -o -name '*.sh' -print)
TIDIED := $(addprefix tidy/,$(filter %.c,$(C_FILES)))

# A part adds to TIDY_INCLUDES what its files need, and to `tidy-inputs` what must exist first.
.PHONY: tidy-inputs lint format $(TIDIED)
lint: $(TIDIED) $(VENV)/lint.installed $(VIEWER_MODULES) | need-lint
	$(VENV)/bin/ruff format --check --quiet
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/mypy --strict $(TYPED_PYTHON)
	shellcheck $(SCRIPTS)
	$(VIEWER)/$(VIEWER_TOOLS)/eslint --no-config-lookup --global console,process \
	    --rule '{no-undef: 2, no-unused-vars: 2, no-unreachable: 2, prefer-const: 2, eqeqeq: 2}' \
	    $(wildcard tests/adapters/*/*.js)
	@echo clang-format && $(VENV)/bin/clang-format --dry-run --Werror $(C_FILES) $(CXX_FILES)

# clang-tidy counts the warnings that it hides, so its output is shown only when it fails.
$(TIDIED): tidy/%: | tidy-inputs need-lint need-kernel need-test $(MUJOCO_HEADER)
	@printf '  TIDY %s\n' $*
	$(Q)said=$$(clang-tidy --quiet $* -- $(LANGUAGE) -Ishm -DBUILD='"$(BUILD)"' \
	    $(TIDY_INCLUDES) -isystem $(MUJOCO_DIR)/include $(call includes,$(KERNEL_PACKAGES)) 2>&1) \
	    || { printf '%s\n' "$$said"; false; }

# The C++ needs Gazebo's headers: `make lint GAZEBO=DIR`.
CXX_TIDIED := $(addprefix tidy/,$(filter %.cc,$(CXX_FILES)))
.PHONY: $(CXX_TIDIED)
lint: $(if $(GAZEBO),$(CXX_TIDIED))
$(CXX_TIDIED): tidy/%: | need-lint
	@printf '  TIDY %s\n' $*
	$(Q)said=$$(clang-tidy --quiet $* -- -std=c++17 -I. $(GAZEBO_INCLUDES:-I%=-isystem %) 2>&1) \
	    || { printf '%s\n' "$$said"; false; }

format: $(VENV)/lint.installed
	@$(VENV)/bin/clang-format -i $(C_FILES) $(CXX_FILES)
	@$(VENV)/bin/ruff format --quiet
