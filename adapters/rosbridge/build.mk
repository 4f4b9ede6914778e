ROSBRIDGE_OBJECTS := $(call objects,adapters/rosbridge/*.c)
CLOUDS_OBJECT := $(call objects,tools/bench/rosbridge_clouds.c)

.PHONY: rosbridge
all: rosbridge
rosbridge: $(LIBEXEC)/yoke-rosbridge
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-rosbridge
bench-programs: $(BUILD)/bench/rosbridge_clouds

$(ROSBRIDGE_OBJECTS) $(CLOUDS_OBJECT): | need-adapters

$(LIBEXEC)/yoke-rosbridge: $(ROSBRIDGE_OBJECTS)
$(BUILD)/bench/rosbridge_clouds: $(CLOUDS_OBJECT)
$(LIBEXEC)/yoke-rosbridge $(BUILD)/bench/rosbridge_clouds: $(ADAPTER_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(ADAPTER_PARTS) $(ADAPTER_LIBRARIES) -o $@

ROSLIB := tests/adapters/rosbridge/node_modules/.package-lock.json
test-programs: $(ROSLIB)
$(ROSLIB): tests/adapters/rosbridge/package-lock.json | need-ros-test
	@echo "Installing roslib into $(@D)"
	@cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
