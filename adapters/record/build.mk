RECORD_SHARED := $(call objects,adapters/record/*.c)
RECORD_OBJECTS := $(call objects,adapters/record/write/*.c)
REPLAY_OBJECTS := $(call objects,adapters/record/replay/*.c)
DIFF_OBJECTS := $(call objects,adapters/record/diff/*.c)
RECORD_PROGRAMS := $(addprefix $(LIBEXEC)/yoke-,record replay diff)

.PHONY: record
all: record
record: $(RECORD_PROGRAMS)
COMMAND_PROGRAMS += $(RECORD_PROGRAMS)

$(RECORD_SHARED) $(RECORD_OBJECTS) $(REPLAY_OBJECTS) $(DIFF_OBJECTS): | need-adapters

$(LIBEXEC)/yoke-record: $(RECORD_OBJECTS)
$(LIBEXEC)/yoke-replay: $(REPLAY_OBJECTS)
$(LIBEXEC)/yoke-diff: $(DIFF_OBJECTS)
$(RECORD_PROGRAMS): $(RECORD_SHARED) $(ADAPTER_PARTS)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(ADAPTER_PARTS) $(ADAPTER_LIBRARIES) -o $@
