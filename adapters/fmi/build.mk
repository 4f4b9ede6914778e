FMI_PACKAGES := libzip libxml-2.0
FMI_SHARED := adapters/fmi/units.c adapters/fmi/signals.c
FMI_IMPORT := $(call objects,adapters/fmi/import/*.c $(FMI_SHARED) proto/xml/*.c)
FMI_EXPORT := $(call objects,adapters/fmi/export/*.c $(FMI_SHARED) adapters/fmi/protocol.c \
                             proto/xml/writer.c)

.PHONY: fmi
all: fmi
fmi: $(LIBEXEC)/yoke-fmi $(LIBEXEC)/yoke-fmu $(LIBEXEC)/exported-fmu.so $(BUILD)/examples/motor.fmu
COMMAND_PROGRAMS += $(LIBEXEC)/yoke-fmu

$(FMI_IMPORT) $(FMI_EXPORT): INCLUDES = $(call includes,$(FMI_PACKAGES))
$(FMI_IMPORT) $(FMI_EXPORT): | need-fmi
TIDY_INCLUDES += $(call includes,$(FMI_PACKAGES))
tidy-inputs: | need-fmi

$(LIBEXEC)/yoke-fmi: $(FMI_IMPORT) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,$(FMI_PACKAGES)) -pthread -ldl -lm -o $@

$(LIBEXEC)/yoke-fmu: $(FMI_EXPORT) $(LIBYOKE) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(call libraries,$(FMI_PACKAGES)) -pthread -lm -o $@

# Other people's programs load an FMU's library, so it is never built with a sanitizer.
# It is handed on, so it does not say where it was built.
FMI_LIBRARY = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared \
              -ffile-prefix-map="$$PWD"=. \
              -fvisibility=hidden -Wl,-Bsymbolic,--no-undefined $(filter %.c,$^) -lm -o $@
FMI_LIBRARY_PARTS := adapters/fmi/fmi2_unused.c adapters/fmi/fmi2.h
MOTOR_FOLDER := $(BUILD)/obj/examples/motor_fmu

$(LIBEXEC)/exported-fmu.so: $(wildcard adapters/fmi/library/*.[ch]) adapters/fmi/protocol.c \
                            adapters/fmi/protocol.h shm/base/process.c shm/base/process.h \
                            $(FMI_LIBRARY_PARTS) | need-compiler
	$(call say,CC,adapters/fmi/library)
	$(Q)$(FMI_LIBRARY)

$(MOTOR_FOLDER)/binaries/linux64/motor.so: examples/motor_fmu/motor.c $(FMI_LIBRARY_PARTS) | need-fmi
	$(call say,CC,$<)
	$(Q)$(FMI_LIBRARY)

$(BUILD)/examples/motor.fmu: examples/motor_fmu/modelDescription.xml \
                             $(MOTOR_FOLDER)/binaries/linux64/motor.so
	$(call say,ZIP,$@)
	$(Q)rm -f $@ && zip -qjX $@ $< && cd $(MOTOR_FOLDER) && zip -qrXD $(abspath $@) binaries

$(BUILD)/tests/adapters/fmi/test_units: $(call objects,adapters/fmi/units.c)
