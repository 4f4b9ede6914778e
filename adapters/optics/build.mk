OPTICS_OBJECTS := $(call objects,adapters/optics/*.c adapters/lib/lens.c)
OPTICS_PARTS := $(filter-out %/main.o %/snap.o,$(OPTICS_OBJECTS))
EMBREE = embree$(if $(shell $(CC) -E -include embree4/rtcore.h - </dev/null >/dev/null 2>&1 || echo no),3,4)
OPTICS_LIBRARIES = -l$(EMBREE) $(call libraries,libpng) -lturbojpeg -pthread -lm

.PHONY: optics
all: optics
optics: $(LIBEXEC)/yoke-optics $(LIBEXEC)/yoke-snap
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-snap

# These let loops over a packet's rays become vector code, and change no result. With the
# second set, where the compiler has it, they are not cleared or copied in narrower pieces.
WIDE_MOVES := $(shell for flag in -fno-tree-loop-distribute-patterns -mmove-max=256 -mstore-max=256; do \
                  $(CC) -Werror $$flag -E - </dev/null >/dev/null 2>&1 && echo $$flag; done)
$(OPTICS_OBJECTS) $(BUILD)/obj/tools/bench/optics_trace.o: \
    override CFLAGS += -O3 -fno-math-errno -fno-trapping-math $(WIDE_MOVES)
$(OPTICS_OBJECTS): INCLUDES = $(call includes,libpng)
$(OPTICS_OBJECTS): | need-optics
tidy-inputs: | need-optics

$(LIBEXEC)/yoke-optics: $(BUILD)/obj/adapters/optics/main.o
$(LIBEXEC)/yoke-snap: $(BUILD)/obj/adapters/optics/snap.o
$(LIBEXEC)/yoke-optics $(LIBEXEC)/yoke-snap: $(OPTICS_PARTS) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(OPTICS_LIBRARIES) -o $@

bench-programs: $(BUILD)/bench/optics_trace $(BUILD)/bench/optics_flight

$(BUILD)/obj/tools/bench/optics_trace.o: | need-optics

$(BUILD)/bench/optics_trace: $(call objects,tools/bench/optics_trace.c adapters/lib/jpeg.c proto/ros/buffer.c) \
                             $(OPTICS_PARTS) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(OPTICS_LIBRARIES) -o $@

$(BUILD)/bench/optics_flight: $(BUILD)/obj/tools/bench/optics_flight.o $(LIBYOKE)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ -pthread -o $@
