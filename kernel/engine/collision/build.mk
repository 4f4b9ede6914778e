COLLISION := $(BUILD)/obj/libcollision.a
COLLISION_LIBRARIES := -lqhull_r
COLLISION_OBJECTS := $(call objects,kernel/engine/collision/*.c)

kernel: $(COLLISION)
tidy-inputs: | need-collision

$(COLLISION_OBJECTS): INCLUDES = -fvisibility=hidden -fno-math-errno
$(COLLISION_OBJECTS): | need-collision

$(COLLISION): $(COLLISION_OBJECTS)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

COLLISION_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/kernel/engine/collision/test_*.c))
$(COLLISION_TESTS): $(COLLISION)
$(COLLISION_TESTS): private KERNEL_LIBRARIES += $(KERNEL_PARTS) $(UTIL) $(COLLISION_LIBRARIES)
