RECORD_SHARED := $(call objects,adapters/record/*.c)
RECORD_OBJECTS := $(call objects,adapters/record/write/*.c)
REPLAY_OBJECTS := $(call objects,adapters/record/replay/*.c)

.PHONY: record
all: record
record: $(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay

$(RECORD_SHARED) $(RECORD_OBJECTS) tidy-inputs: | need-record

$(LIBEXEC)/yoke-record: $(RECORD_OBJECTS)
$(LIBEXEC)/yoke-replay: $(REPLAY_OBJECTS)
$(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay: $(RECORD_SHARED) $(BUILD)/obj/libros.a $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(call libraries,libzstd) -pthread -lm -o $@
