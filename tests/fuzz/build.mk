# Each folder here is the fuzz target of one reader; test_readers.py says what a folder holds.
# Its build.mk adds prerequisites to $(FUZZ)/NAME/target, and may set FUZZ_LIBRARIES for it.

FUZZ := $(BUILD)/tests/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/%/target.c,%,$(wildcard tests/fuzz/*/target.c))
FUZZ_TARGETS := $(FUZZ_NAMES:%=$(FUZZ)/%/target)
FUZZING := $(findstring fuzzer,$(SANITIZE))
FUZZ_SECONDS ?= 600
FUZZ_FENCE := $(patsubst %,-Xlinker --wrap=%,mkdir mkdirat openat fopen janitor_start)

test-programs: $(FUZZ_TARGETS)
include $(wildcard tests/fuzz/*/build.mk)

$(FUZZ_TARGETS): $(BUILD)/%: $(BUILD)/obj/%.o $(if $(FUZZING),,$(call objects,tests/fuzz/replay.c))
	$(call say,LD,$@)
	$(Q)$(LINK) $(if $(FUZZING),-fsanitize=fuzzer) $(filter %.o,$^) \
	    -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(FUZZ_LIBRARIES) -pthread -lm -o $@

# `make fuzz` runs every target, one on each core; FUZZ_ONLY="urdf sdf" picks some.
FUZZ_RUNS := $(addprefix fuzz/,$(or $(FUZZ_ONLY),$(FUZZ_NAMES)))
.PHONY: fuzz fuzzers $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

fuzzers: all $(TEST_PROGRAMS) $(VENV)/test.installed | need-fuzz
	@$(MAKE) BUILD=$(BUILD)-fuzz CC=clang WERROR= SANITIZE=address,undefined,fuzzer-no-link \
	    $(FUZZ_RUNS:fuzz/%=$(BUILD)-fuzz/tests/fuzz/%/target)

$(FUZZ_RUNS): fuzz/%: fuzzers
	@YOKE_FUZZ=$(FUZZ_SECONDS) YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest -s \
	    'tests/fuzz/test_readers.py::test_no_input_takes_the_reader_down[$*]'
