# What adapters share, with the wire formats that it uses, as one archive. A program links only the
# objects that it needs, and with --as-needed only their libraries.
ADAPTER_PACKAGES := libwebsockets libcjson libturbojpeg libpng libzstd libxml-2.0 yaml-0.1
ADAPTER_OBJECTS := $(call objects,adapters/lib/*.c adapters/lib/*/*.c adapters/lib/*/*/*.c proto/ros/*.c proto/mcap/*.c proto/xml/writer.c)
ADAPTER_PARTS := $(BUILD)/obj/libadapters.a $(LIBYOKE) $(UTIL)
ADAPTER_LIBRARIES = $(call libraries,$(ADAPTER_PACKAGES)) -pthread -lm

$(ADAPTER_OBJECTS) tidy-inputs: | need-adapters

$(BUILD)/obj/libadapters.a: $(ADAPTER_OBJECTS)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/tests/proto/ros/test_ros.o: | need-adapters
$(BUILD)/tests/proto/ros/test_ros: $(call objects,proto/ros/*.c)
$(BUILD)/tests/proto/ros/test_ros: private KERNEL_LIBRARIES += $(UTIL) $(call libraries,libcjson)
