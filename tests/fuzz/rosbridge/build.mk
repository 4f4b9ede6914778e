$(BUILD)/obj/tests/fuzz/rosbridge/target.o: | need-adapters
$(FUZZ)/rosbridge/target: $(filter-out %/main.o,$(VIEW_OBJECTS) $(ROSBRIDGE_OBJECTS)) $(ADAPTER_PARTS)
$(FUZZ)/rosbridge/target: FUZZ_LIBRARIES = $(ADAPTER_LIBRARIES) -Wl,--wrap=yoke_advance
