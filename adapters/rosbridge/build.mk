# libros.a is the ROS wire formats without the reader, so that it needs no library.
$(BUILD)/obj/libros.a: $(filter-out %/ros_read.o,$(call objects,proto/ros*.c))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/proto/ros_read.o: | need-rosbridge
tidy-inputs: | need-rosbridge
