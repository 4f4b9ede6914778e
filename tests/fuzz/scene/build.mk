$(FUZZ)/scene/target: $(KERNEL_PARTS) $(UTIL) | $(LIBEXEC)/engine-mujoco.so $(LIBEXEC)/engine-ode.so
$(FUZZ)/scene/target: FUZZ_LIBRARIES = $(KERNEL_LIBRARIES)

# The engines walk empty arrays from NULL to NULL + 0, which is sound but which clang's check stops.
$(BUILD)/obj/kernel/engine/%.o: SANITIZERS += $(if $(FUZZING),-fno-sanitize=pointer-overflow)
