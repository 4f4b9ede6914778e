$(BUILD)/obj/tests/fuzz/click/target.o: private INCLUDES = $(CLICK_INCLUDES)
$(BUILD)/obj/tests/fuzz/click/target.o: $(CLICK_SCHEMA).h
$(FUZZ)/click/target: $(filter-out %/main.o,$(CLICK_OBJECTS)) $(CLICK_SCHEMA).o $(LIBYOKE) $(UTIL)
$(FUZZ)/click/target: FUZZ_LIBRARIES = $(call libraries,$(CLICK_PACKAGES)) \
    -Wl,--wrap=listener_receive,--wrap=listener_reply,--wrap=yoke_stop
