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

# pytest runs the CUnit programs too, so that one closing line counts everything.
.PHONY: test
test: need-test all $(UNIT_TESTS) $(TEST_PROGRAMS) $(BENCH_PROGRAMS) $(VENV)/test.installed
	@YOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest $(PYTEST)

# The long form of what `make test` runs briefly.
.PHONY: stress
stress:
	@YOKE_STORM=10000 $(MAKE) test PYTEST=tests/stress
