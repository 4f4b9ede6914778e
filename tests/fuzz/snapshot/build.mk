$(FUZZ)/snapshot/target: $(LIBYOKE_OBJECTS) $(KERNEL_PARTS) $(UTIL) \
                         | $(LIBEXEC)/engine-mujoco.so $(LIBEXEC)/engine-ode.so
$(FUZZ)/snapshot/target: FUZZ_LIBRARIES = $(KERNEL_LIBRARIES)
