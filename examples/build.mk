# The examples are built as a user's program would be: against the header and library in $(BUILD).

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

.PHONY: examples run
all: examples
examples: $(EXAMPLES)

$(EXAMPLES): $(BUILD)/%: %.c $(BUILD)/lib/libyoke.so $(HEADERS)
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -I$(BUILD)/include $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' \
	    -lyoke -lm -o $@

# The dump runs while the kernel still stands on the controller's last frame.
run: kernel tools examples
	@$(BUILD)/bin/yoke run --name demo-$$$$ fixtures/arm.yaml -- sh -c \
	    '$(BUILD)/examples/joint_controller arm 60 && \
	     $(BUILD)/bin/yoke dump --only "arm/joints/*" --only "arm/links/tool/*"'
