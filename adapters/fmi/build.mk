FMI_PACKAGES := libzip libxml-2.0
FMI_IMPORT := $(call objects,adapters/fmi/import/*.c)

.PHONY: fmi
all: fmi
fmi: $(LIBEXEC)/yoke-fmi $(BUILD)/examples/motor.fmu

$(FMI_IMPORT): INCLUDES = $(call includes,$(FMI_PACKAGES))
$(FMI_IMPORT): | need-fmi
TIDY_INCLUDES += $(call includes,$(FMI_PACKAGES))
tidy-inputs: | need-fmi

$(LIBEXEC)/yoke-fmi: $(FMI_IMPORT) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,$(FMI_PACKAGES)) -pthread -ldl -lm -o $@

# Other people's programs load an FMU's library, so it is never built with a sanitizer.
FMI_LIBRARY = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared \
              -fvisibility=hidden -Wl,-Bsymbolic,--no-undefined $(filter %.c,$^) -lm -o $@
FMI_LIBRARY_PARTS := adapters/fmi/fmi2_unused.c adapters/fmi/fmi2.h
MOTOR_FOLDER := $(BUILD)/obj/examples/motor_fmu

$(MOTOR_FOLDER)/binaries/linux64/motor.so: examples/motor_fmu/motor.c $(FMI_LIBRARY_PARTS) | need-fmi
	$(call say,CC,$<)
	$(Q)$(FMI_LIBRARY)

$(BUILD)/examples/motor.fmu: examples/motor_fmu/modelDescription.xml \
                             $(MOTOR_FOLDER)/binaries/linux64/motor.so
	$(call say,ZIP,$@)
	$(Q)rm -f $@ && zip -qjX $@ $< && cd $(MOTOR_FOLDER) && zip -qrXD $(abspath $@) binaries
