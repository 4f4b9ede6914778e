$(FUZZ)/fmu/target: $(filter-out %/main.o %/worker.o %/instance.o,$(FMI_IMPORT)) \
    $(call objects,adapters/fmi/export/manifest.c tests/fuzz/fence.c) $(LIBYOKE) $(UTIL)
$(FUZZ)/fmu/target: FUZZ_LIBRARIES = $(call libraries,$(FMI_PACKAGES)) $(FUZZ_FENCE)
$(call objects,tests/fuzz/fmu/target.c): CPPFLAGS += $(call includes,$(FMI_PACKAGES))
$(call objects,tests/fuzz/fmu/target.c): | need-fmi
