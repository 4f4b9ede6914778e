# Fast DDS 3 renamed its library.
DDS_SHIM := $(BUILD)/obj/adapters/ros2/dds.o
DDS_LIBRARIES = $(shell test -d /usr/include/fastrtps && echo -lfastrtps || echo -lfastdds) \
    -lfastcdr -lstdc++
ROS2_OBJECTS := $(call objects,adapters/ros2/*.c) $(DDS_SHIM)

.PHONY: ros2
all: ros2
ros2: $(LIBEXEC)/yoke-ros2
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-ros2

$(ROS2_OBJECTS) tidy-inputs: | need-ros2

$(DDS_SHIM): adapters/ros2/dds.cc
	$(call say,CXX,$<)
	$(Q)$(CXX) -std=c++17 -I. $(filter-out %-prototypes,$(WARNINGS)) $(SANITIZERS) -fPIC \
	    $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

bench-programs: $(BUILD)/bench/ros2_ends
$(LIBEXEC)/yoke-ros2: $(ROS2_OBJECTS)
$(BUILD)/bench/ros2_ends: $(call objects,tools/bench/ros2_ends.c) $(filter-out %/main.o,$(ROS2_OBJECTS))
$(LIBEXEC)/yoke-ros2 $(BUILD)/bench/ros2_ends: $(ADAPTER_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(ADAPTER_PARTS) $(DDS_LIBRARIES) $(call libraries,libcrypto) \
	    $(ADAPTER_LIBRARIES) -o $@

# The tests' peers: rclpy of each release, in a folder that is named after its pinned list.
RCLPY_LISTS := $(wildcard tests/adapters/ros2/rclpy-*.txt)
rclpy_folder = .deps/$(basename $(notdir $(1)))-$(shell sha256sum $(1) | cut -c1-8)
RCLPY_FOLDERS := $(foreach list,$(RCLPY_LISTS),$(call rclpy_folder,$(list)))
.PHONY: rclpy
test-programs: rclpy
rclpy: $(RCLPY_FOLDERS)

$(RCLPY_FOLDERS): | $(VENV)/bin/pip
	@echo "Downloading rclpy into $@"
	@part=$$(mktemp -d $@.XXXXXX) && chmod 755 $$part && \
	    $(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
	        --ignore-installed --no-warn-script-location --prefix $$part \
	        -r tests/adapters/ros2/$$(basename $@ | sed 's/-[^-]*$$//').txt && \
	    mv -T $$part $@
