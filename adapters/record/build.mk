RECORD_SHARED := $(call objects,adapters/record/*.c)
RECORD_OBJECTS := $(call objects,adapters/record/write/*.c)
REPLAY_OBJECTS := $(call objects,adapters/record/replay/*.c)

.PHONY: record
all: record
record: $(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay

$(RECORD_SHARED) $(RECORD_OBJECTS) $(REPLAY_OBJECTS): | need-adapters

$(LIBEXEC)/yoke-record: $(RECORD_OBJECTS)
$(LIBEXEC)/yoke-replay: $(REPLAY_OBJECTS)
$(LIBEXEC)/yoke-record $(LIBEXEC)/yoke-replay: $(RECORD_SHARED) $(ADAPTER_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(ADAPTER_PARTS) $(ADAPTER_LIBRARIES) -o $@
