$(FUZZ)/urdf/target: $(call objects,kernel/model/*.c $(FORMAT_SOURCES) $(DEVICE_SOURCES) shm/base/*.c \
                                     shm/layout/names.c)
$(FUZZ)/urdf/target: FUZZ_LIBRARIES = $(KERNEL_LIBRARIES) -Wl,--wrap=importer_read
