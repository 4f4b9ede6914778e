all: $(BUILD)/examples/cosim/servo

$(BUILD)/examples/cosim/servo: examples/cosim/servo.c $(BUILD)/lib/libyoke.so $(HEADERS)
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -I$(BUILD)/include $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' \
	    -lyoke -lm -o $@
