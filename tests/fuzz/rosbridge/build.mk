$(BUILD)/obj/tests/fuzz/rosbridge/target.o: | need-rosbridge
$(FUZZ)/rosbridge/target: $(filter-out %/main.o %/network.o %/listener.o %/dialer.o,$(VIEW_OBJECTS) $(ROSBRIDGE_PARTS))
$(FUZZ)/rosbridge/target: FUZZ_LIBRARIES = $(ROSBRIDGE_LIBRARIES) -Wl,--wrap=yoke_advance
