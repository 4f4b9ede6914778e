bench-programs: $(BENCH)/realtime_ticks

$(BENCH)/realtime_ticks: $(call objects,tools/bench/realtime_ticks.c tools/bench/workload.c) $(UTIL) \
                         $(BUILD)/lib/libyoke.so
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' -o $@
