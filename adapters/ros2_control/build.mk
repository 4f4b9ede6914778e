# colcon builds this package, in a ROS workspace. Here only its C is built, for the tests.
HARDWARE_OBJECTS := $(call objects,adapters/ros2_control/*.c)
$(HARDWARE_OBJECTS): INCLUDES = -Ishm
$(BUILD)/obj/tests/adapters/ros2_control/test_hardware.o: CPPFLAGS += -Ishm
$(BUILD)/tests/adapters/ros2_control/test_hardware: $(HARDWARE_OBJECTS)
$(BUILD)/tests/adapters/ros2_control/test_hardware: private KERNEL_LIBRARIES += $(LIBYOKE)
