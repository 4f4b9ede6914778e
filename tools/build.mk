.PHONY: tools
all: tools
tools: $(BUILD)/bin/yoke

$(BUILD)/bin/yoke: $(call objects,tools/cli/*.c) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@

include tools/schema/build.mk

TOP_OBJECTS := $(call objects,tools/top/*.c)

.PHONY: top
all: top
top: $(LIBEXEC)/yoke-top
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-top

$(TOP_OBJECTS): | need-top
tidy-inputs: need-top

$(LIBEXEC)/yoke-top: $(TOP_OBJECTS) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,ncursesw) -pthread -lm -o $@

include tools/new/build.mk

test-programs: $(BUILD)/tests/tools/cli/skip_sleeps.so
$(BUILD)/tests/tools/cli/skip_sleeps.so: tests/tools/cli/skip_sleeps.c | need-compiler
	$(call say,CC,$<)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -fPIC -shared $< -o $@
