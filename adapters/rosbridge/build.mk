ROSBRIDGE_PACKAGES := libwebsockets libcjson libturbojpeg libpng
ROSBRIDGE_OBJECTS := $(call objects,adapters/rosbridge/*.c adapters/rosbridge/*/*.c proto/ros/read.c)
VIEW_OBJECTS := $(call objects,adapters/rosbridge/view/*.c)

# All but the programs' own, for other programs that serve a simulation; link with $(ROSBRIDGE_LIBRARIES).
ROSBRIDGE_PARTS := $(filter-out %/main.o $(VIEW_OBJECTS),$(ROSBRIDGE_OBJECTS)) $(BUILD)/obj/libros.a $(LIBYOKE) $(UTIL)
ROSBRIDGE_LIBRARIES = $(call libraries,$(ROSBRIDGE_PACKAGES)) -pthread -lm

.PHONY: rosbridge
all: rosbridge
rosbridge: $(LIBEXEC)/yoke-rosbridge
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-rosbridge

# The ROS wire formats without the reader, so that they need no library.
$(BUILD)/obj/libros.a: $(filter-out %/read.o,$(call objects,proto/ros/*.c))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(ROSBRIDGE_OBJECTS) tidy-inputs: | need-rosbridge

$(LIBEXEC)/yoke-rosbridge: $(BUILD)/obj/adapters/rosbridge/main.o $(ROSBRIDGE_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(ROSBRIDGE_LIBRARIES) -o $@

$(LIBEXEC)/yoke-view: $(VIEW_OBJECTS) $(ROSBRIDGE_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(ROSBRIDGE_LIBRARIES) -o $@

ROSLIB := tests/adapters/rosbridge/node_modules/.package-lock.json
test: $(ROSLIB)
$(ROSLIB): tests/adapters/rosbridge/package-lock.json | need-ros-test
	@echo "Installing roslib into $(@D)"
	@cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null

bench-programs: $(BUILD)/bench/rosbridge_clouds
$(BUILD)/obj/tools/bench/rosbridge_clouds.o: | need-rosbridge
$(BUILD)/bench/rosbridge_clouds: $(BUILD)/obj/tools/bench/rosbridge_clouds.o $(ROSBRIDGE_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(ROSBRIDGE_LIBRARIES) -o $@

$(BUILD)/obj/tests/proto/ros/test_ros.o: | need-rosbridge
$(BUILD)/tests/proto/ros/test_ros: $(call objects,proto/ros/*.c)
$(BUILD)/tests/proto/ros/test_ros: private KERNEL_LIBRARIES += $(UTIL) $(call libraries,libcjson)
