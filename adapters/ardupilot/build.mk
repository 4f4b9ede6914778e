all: $(LIBEXEC)/yoke-ardupilot
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-ardupilot

$(LIBEXEC)/yoke-ardupilot: $(call objects,adapters/ardupilot/*.c) $(BUILD)/obj/libadapters.a $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@
