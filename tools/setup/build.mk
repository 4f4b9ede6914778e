# What the build needs from outside. System packages are installed on demand; MuJoCo and the
# Python tools go into .deps/, which `make clean` leaves alone.

MUJOCO_VERSION := 4.2.0
MUJOCO_DIR ?= .deps/mujoco-$(MUJOCO_VERSION)
MUJOCO_HEADER := $(MUJOCO_DIR)/include/mujoco/mujoco.h
VENV := .deps/venv
export SETUP

# need-X installs the system packages that the packages.txt files list in group X.
need-%:
	@tools/setup/packages.sh $*

.deps/mujoco-$(MUJOCO_VERSION)/include/mujoco/mujoco.h: | .deps/mujoco-$(MUJOCO_VERSION)/plugin ;
.deps/mujoco-$(MUJOCO_VERSION)/plugin: | $(VENV)/bin/pip
	@tools/setup/mujoco.sh fetch $(VENV) $(MUJOCO_VERSION) .deps/mujoco-$(MUJOCO_VERSION)

$(VENV)/bin/pip:
	@tools/setup/packages.sh python
	@echo "Making a Python environment in $(VENV)"
	@python3 -m venv $(VENV)

# A folder of tests lists the Python packages that it needs in its own requirements.txt.
$(VENV)/test.installed: $(shell find tests -name requirements.txt -not -path '*/node_modules/*')

# $(VENV)/X.installed is a stamp file: tools/setup/requirements-X.txt has been installed.
$(VENV)/%.installed: tools/setup/requirements-%.txt | $(VENV)/bin/pip
	@echo "Installing into $(VENV):" $$(grep -hv '^#' $^)
	@flock $(VENV) $(VENV)/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	@touch $@
