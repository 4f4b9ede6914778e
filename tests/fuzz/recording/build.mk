$(FUZZ)/recording/target: $(filter-out %/system.o %/main.o,$(RECORD_SHARED) $(REPLAY_OBJECTS)) \
    $(call objects,adapters/record/write/export.c tests/fuzz/fence.c) \
    $(ADAPTER_PARTS)
$(FUZZ)/recording/target: FUZZ_LIBRARIES = $(call libraries,libzstd) $(FUZZ_FENCE) -Wl,--wrap=process_spawn \
    $(patsubst %,-Xlinker --wrap=yoke_%,attach claim step journal_apply play)
