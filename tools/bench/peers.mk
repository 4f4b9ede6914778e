# peers.py asks for these once it has found Gazebo, whose prefix it gives as GAZEBO.
GAZEBO_FLAGS = $(shell PKG_CONFIG_PATH=$(GAZEBO)/lib/pkgconfig:$(GAZEBO)/share/pkgconfig \
                       pkg-config --cflags --libs $(1)) -Wl,-rpath,$(GAZEBO)/lib
GAZEBO_PARTS = tools/bench/peers_gazebo.hh $(call objects,tools/bench/workload.c) $(UTIL)

# gz-sim's own pkg-config file asks for a Qt that conda-forge does not pair it with.
$(BENCH)/gazebo_system.so: tools/bench/peers_gazebo_system.cc $(GAZEBO_PARTS)
	$(call say,CXX,$@)
	$(Q)$(CXX) -O2 -I. -fPIC -shared $(filter-out %.hh,$^) -I$(wildcard $(GAZEBO)/include/gz/sim*) \
	    $(call GAZEBO_FLAGS,gz-transport gz-plugin-register gz-common-events sdformat) -lgz-sim -o $@

$(BENCH)/gazebo_controller: tools/bench/peers_gazebo_controller.cc $(GAZEBO_PARTS)
	$(call say,CXX,$@)
	$(Q)$(CXX) -O2 -I. $(filter-out %.hh,$^) $(call GAZEBO_FLAGS,gz-transport) -o $@
