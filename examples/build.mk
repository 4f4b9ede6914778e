# The examples are built as a user's program would be: against the header and library in $(BUILD).

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

.PHONY: examples run
all: examples
examples: $(EXAMPLES)

$(EXAMPLES): $(BUILD)/%: %.c $(BUILD)/lib/libyoke.so $(HEADERS)
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -I$(BUILD)/include $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' \
	    -lyoke -lm -o $@

define AFTER_RUN

A 7-axis arm picked up a box and set it down 0.3 m away. The physics ran in one process, and the
controller, examples/pick_and_place.c, in another. To go on:

  export PATH=$(abspath $(BUILD))/bin:$$PATH

  # Watch this run in a browser.
  yoke replay $(BUILD)/demo.mcap --view

  # Get a scene, a controller and a test for your own URDF, xacro, SDF or MJCF file.
  yoke new my_robot path/to/robot.urdf

docs/getting-started.md takes ten minutes, and README.md lists the rest of the manual.
endef

# It builds everything, since the next steps need the viewer and Python.
run: export NEXT_STEPS = $(AFTER_RUN)
run: all
	@$(BUILD)/bin/yoke run --name demo-$$$$ fixtures/arm.yaml --record $(BUILD)/demo.mcap \
	    --overwrite -- $(BUILD)/examples/pick_and_place
	@printf '%s\n' "$$NEXT_STEPS"
