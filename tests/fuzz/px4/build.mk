$(FUZZ)/px4/target: $(PX4_OBJECTS)
