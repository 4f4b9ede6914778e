$(FUZZ)/urdf/target: $(call objects,kernel/model/*.c shm/util/*.c)
$(FUZZ)/urdf/target: FUZZ_LIBRARIES = $(KERNEL_LIBRARIES) -Wl,--wrap=importer_read
