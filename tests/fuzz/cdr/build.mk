$(BUILD)/obj/tests/fuzz/cdr/target.o: | need-adapters
$(FUZZ)/cdr/target: $(filter-out %/read_json.o,$(call objects,proto/ros/*.c)) $(UTIL)
