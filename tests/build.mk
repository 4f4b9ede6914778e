# Every tests/**/test_*.c is one CUnit program. Every tests/programs/*.c is a client for pytest.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests -name 'test_*.c' | sort))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
TEST_SUPPORT := $(call objects,tests/support/*.c)

$(BUILD)/obj/tests/%.o: INCLUDES = -DBUILD='"$(BUILD)"'
$(call objects,$(shell find tests -name '*.c')): | need-test

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(KERNEL_PARTS) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(KERNEL_LIBRARIES) $(call libraries,cunit) -pthread -o $@

$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@

# How many tests run at once. Chosen tests (PYTEST=...) run in pytest's own process, where -s and
# --pdb work.
JOBS ?= $(if $(PYTEST),0,$(shell nproc))

# pytest runs the CUnit programs too, so that one closing line counts everything.
# The Python packages come first, so that they are installed while the rest compiles.
.PHONY: test test-programs test-sanitized test-programs-sanitized
test-programs: $(VENV)/test.installed need-test all $(UNIT_TESTS) $(TEST_PROGRAMS) $(BENCH_PROGRAMS)
test: test-programs
	@YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest -n $(JOBS) --dist=worksteal $(PYTEST)

# Under sanitizers, -O1 compiles in 60% of the time of -O2, and -g1 gives their reports' lines.
# Undefined behaviour traps, and ASan reports where: programs start sooner without UBSan's library.
test-sanitized test-programs-sanitized: %-sanitized:
	@$(MAKE) $* BUILD=$(BUILD)-sanitized SANITIZE=address,undefined JOBS=$(JOBS) \
	    CFLAGS='-O1 -g1 -fsanitize-undefined-trap-on-error' PYTEST="-m 'not plain_only' $(PYTEST)"

# The long form of what `make test` runs briefly.
.PHONY: stress
stress:
	@YOKE_STORM=10000 $(MAKE) test PYTEST=tests/stress
