.PHONY: tools
all: tools
tools: $(BUILD)/bin/yoke

$(BUILD)/bin/yoke: $(call objects,tools/cli/*.c) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@
