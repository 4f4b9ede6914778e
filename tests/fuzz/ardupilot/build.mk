$(FUZZ)/ardupilot/target: $(call objects,adapters/ardupilot/ardupilot.c)
