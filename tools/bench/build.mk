BENCH := $(BUILD)/bench
BENCH_PROGRAMS := $(addprefix $(BENCH)/,controller barrier handover mujoco_alone count_allocations.so)

$(BENCH)/controller $(BENCH)/mujoco_alone: $(BUILD)/obj/tools/bench/workload.o $(UTIL)

$(addprefix $(BENCH)/,controller barrier handover): $(BENCH)/%: $(BUILD)/obj/tools/bench/%.o $(BUILD)/lib/libyoke.so
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' -o $@

$(BUILD)/obj/tools/bench/mujoco_alone.o: INCLUDES = -isystem $(MUJOCO_DIR)/include
$(BUILD)/obj/tools/bench/mujoco_alone.o: | $(MUJOCO_HEADER)

$(BENCH)/mujoco_alone: $(BUILD)/obj/tools/bench/mujoco_alone.o $(LIBEXEC)/libmujoco.so
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../libexec/yoke' -o $@

$(BENCH)/count_allocations.so: $(BUILD)/obj/tools/bench/count_allocations.o
	$(call say,LD,$@)
	$(Q)$(LINK) -shared $^ -ldl -o $@

# CASES="core click" picks modules of this folder. Each part adds its programs to `bench-programs`.
.PHONY: bench bench-programs
bench-programs: $(BENCH_PROGRAMS)
bench: all bench-programs $(VENV)/test.installed
	@YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python tools/bench/bench.py $(CASES)

include tools/bench/batch.mk tools/bench/copies.mk tools/bench/peers.mk tools/bench/realtime.mk
