bench-programs: $(BENCH)/batch_loop

$(BUILD)/obj/tools/bench/batch_loop.o: INCLUDES = -isystem $(MUJOCO_DIR)/include
$(BUILD)/obj/tools/bench/batch_loop.o: | $(MUJOCO_HEADER)

$(BENCH)/batch_loop: $(BUILD)/obj/tools/bench/batch_loop.o $(UTIL) $(BUILD)/lib/libyoke.so $(LIBEXEC)/libmujoco.so
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../libexec/yoke' -o $@
