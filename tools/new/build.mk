NEW_TEMPLATES := $(patsubst tools/new/%,$(BUILD)/share/yoke/%,$(wildcard tools/new/templates/*))

all: $(LIBEXEC)/yoke-new $(NEW_TEMPLATES)
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-new

$(LIBEXEC)/yoke-new: $(call objects,tools/new/*.c) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@

$(NEW_TEMPLATES): $(BUILD)/share/yoke/%: tools/new/%
	$(Q)install -D -m 644 $< $@
