# MAVLINK_PYTHON=python3 generates the MAVLink code with a pymavlink that you have installed.
MAVLINK_PYTHON ?= $(VENV)/bin/python
MAVLINK := $(BUILD)/generated/mavlink
MAVLINK_HEADER := $(MAVLINK)/common/mavlink.h
PX4_OBJECTS := $(call objects,adapters/px4/px4.c proto/mavlink/*.c)

all: $(LIBEXEC)/yoke-px4
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-px4

$(MAVLINK_HEADER): proto/mavlink/generate.py | $(if $(filter $(VENV)/%,$(MAVLINK_PYTHON)),$(VENV)/build.installed)
	$(call say,GEN,$(MAVLINK))
	$(Q)$(MAVLINK_PYTHON) -B $< $(MAVLINK)

$(PX4_OBJECTS): private INCLUDES = -isystem $(MAVLINK)
$(PX4_OBJECTS): $(MAVLINK_HEADER)

$(LIBEXEC)/yoke-px4: $(call objects,adapters/px4/main.c) $(PX4_OBJECTS) $(BUILD)/obj/libadapters.a $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@

TIDY_INCLUDES += -isystem $(MAVLINK)
tidy-inputs: $(MAVLINK_HEADER)

AUTOPILOT_EXCHANGE := $(call objects,tools/bench/autopilot_exchange.c)
bench-programs: $(BUILD)/bench/autopilot_exchange

$(AUTOPILOT_EXCHANGE): private INCLUDES = -isystem $(MAVLINK)
$(AUTOPILOT_EXCHANGE): $(MAVLINK_HEADER)

$(BUILD)/bench/autopilot_exchange: $(AUTOPILOT_EXCHANGE) $(call objects,proto/mavlink/*.c)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -o $@
