$(FUZZ)/recording/target: $(filter-out %/process.o %/main.o,$(RECORD_SHARED) $(REPLAY_OBJECTS)) \
    $(call objects,adapters/record/write/export.c tests/fuzz/fence.c) \
    $(BUILD)/obj/libros.a $(LIBYOKE) $(UTIL)
$(FUZZ)/recording/target: FUZZ_LIBRARIES = $(call libraries,libzstd) $(FUZZ_FENCE) \
    $(patsubst %,-Xlinker --wrap=yoke_%,attach claim step journal_apply)
