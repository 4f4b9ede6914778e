CLICK_PACKAGES := libzmq libprotobuf-c
CLICK_SCHEMA := $(BUILD)/generated/proto/click/Messaging.pb-c
CLICK_OBJECTS := $(call objects,adapters/click/*.c)
CLICK_INCLUDES = -isystem $(BUILD)/generated $(call includes,$(CLICK_PACKAGES))

.PHONY: click
all: click
click: $(LIBEXEC)/yoke-click
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-click

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto | need-click
	$(call say,GEN,$<)
	$(Q)protoc-c --c_out=$(BUILD)/generated $<

$(CLICK_SCHEMA).o: $(CLICK_SCHEMA).c
	$(call say,CC,$<)
	$(Q)$(COMPILE) $(CLICK_INCLUDES) -w -fmacro-prefix-map=$(BUILD)/= -c $< -o $@

$(CLICK_OBJECTS): INCLUDES = $(CLICK_INCLUDES)
$(CLICK_OBJECTS): $(CLICK_SCHEMA).h

$(LIBEXEC)/yoke-click: $(CLICK_OBJECTS) $(CLICK_SCHEMA).o $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,$(CLICK_PACKAGES)) -pthread -lm -o $@

TIDY_INCLUDES += $(CLICK_INCLUDES)
tidy-inputs: $(CLICK_SCHEMA).h
lint: $(VENV)/test.installed # mypy looks at pclick

CLICK_ROUND_TRIP := $(BUILD)/obj/tools/bench/click_round_trip.o
bench-programs: $(BUILD)/bench/click_round_trip

$(CLICK_ROUND_TRIP): INCLUDES = $(call includes,libzmq)
$(CLICK_ROUND_TRIP): | need-click

$(BUILD)/bench/click_round_trip: $(CLICK_ROUND_TRIP)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,libzmq) -o $@

test-programs: $(BUILD)/tests/adapters/click/reshape
$(BUILD)/tests/adapters/click/reshape: $(BUILD)/obj/tests/adapters/click/reshape.o $(LIBYOKE)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -lm -o $@
