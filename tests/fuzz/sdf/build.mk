$(FUZZ)/sdf/target: $(call objects,kernel/model/*.c shm/util/*.c)
$(FUZZ)/sdf/target: FUZZ_LIBRARIES = $(KERNEL_LIBRARIES) -Wl,--wrap=importer_read
