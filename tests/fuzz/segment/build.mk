$(FUZZ)/segment/target: $(call objects,tools/cli/print*.c) $(LIBYOKE) $(UTIL) \
    $(call objects,$(patsubst %,tools/cli/%.c,cli frame_copy table terminal))
