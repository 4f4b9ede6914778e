# peers.py asks for these once it has found Gazebo, whose prefix it gives as GAZEBO.
# pkg-config takes a minute over Abseil's files, and refuses gz-sim's for its version of Qt.
GAZEBO_INCLUDES = $(addprefix -I,$(GAZEBO)/include $(wildcard $(GAZEBO)/include/gz/*))
GAZEBO_LIBRARIES = -L$(GAZEBO)/lib -Wl,--as-needed,--copy-dt-needed-entries,-rpath,$(GAZEBO)/lib \
                   -lgz-transport -lgz-sim
GAZEBO_PARTS = $(call objects,tools/bench/workload.c) $(UTIL)

$(BENCH)/gazebo_%.o: tools/bench/peers_gazebo_%.cc tools/bench/peers_gazebo.hh tools/bench/workload.h
	$(call say,CXX,$<)
	$(Q)$(CXX) -std=c++17 -O2 -fPIC -I. $(GAZEBO_INCLUDES) -c $< -o $@

$(BENCH)/gazebo_system.so: $(BENCH)/gazebo_system.o $(GAZEBO_PARTS)
	$(call say,LD,$@)
	$(Q)$(CXX) -shared $^ $(GAZEBO_LIBRARIES) -o $@

$(BENCH)/gazebo_controller: $(BENCH)/gazebo_controller.o $(GAZEBO_PARTS)
	$(call say,LD,$@)
	$(Q)$(CXX) $^ $(GAZEBO_LIBRARIES) -o $@
