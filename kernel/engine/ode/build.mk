ODE_OBJECTS := $(call objects,kernel/engine/ode/*.c)

kernel: $(LIBEXEC)/engine-ode.so
tidy-inputs: | need-ode

$(ODE_OBJECTS): INCLUDES = $(call includes,ode) -fvisibility=hidden
$(ODE_OBJECTS): | need-ode

$(LIBEXEC)/engine-ode.so: $(ODE_OBJECTS) $(SOLVER_OBJECTS) $(COLLISION) $(ENGINE_HELPERS)
	$(call say,LD,$@)
	$(Q)$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(call libraries,ode) $(COLLISION_LIBRARIES) -lm -o $@
