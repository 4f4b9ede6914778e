KERNEL_PACKAGES := yaml-0.1 libxml-2.0 assimp
KERNEL_OBJECTS := $(call objects,kernel/*.c kernel/scene/*.c kernel/model/*.c kernel/devices/*.c \
                                 kernel/engine/*.c kernel/server/*.c shm/wait.c shm/lock.c shm/names.c)
KERNEL_PARTS := $(BUILD)/obj/libkernel.a
KERNEL_LIBRARIES = $(call libraries,$(KERNEL_PACKAGES)) -ldl -lm
MUJOCO_OBJECTS := $(call objects,kernel/engine/mujoco/*.c)

.PHONY: kernel
all: kernel
kernel: $(LIBEXEC)/yoke-kernel $(LIBEXEC)/engine-mujoco.so

$(BUILD)/obj/kernel/%.o: INCLUDES = $(call includes,$(KERNEL_PACKAGES))
$(filter $(BUILD)/obj/kernel/%,$(KERNEL_OBJECTS)): | need-kernel

$(KERNEL_PARTS): $(filter-out %/main.o,$(KERNEL_OBJECTS))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(LIBEXEC)/yoke-kernel: $(BUILD)/obj/kernel/main.o $(KERNEL_PARTS) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(KERNEL_LIBRARIES) -o $@

$(MUJOCO_OBJECTS): INCLUDES = -isystem $(MUJOCO_DIR)/include -fvisibility=hidden
$(MUJOCO_OBJECTS): | $(MUJOCO_HEADER)

# MuJoCo's library goes beside the plugin, under its soname.
$(LIBEXEC)/libmujoco.so: | $(MUJOCO_HEADER)
	$(call say,CP,$@)
	$(Q)tools/setup/mujoco.sh copy $(MUJOCO_DIR) $(@D)

$(LIBEXEC)/engine-mujoco.so: $(MUJOCO_OBJECTS) $(UTIL) $(LIBEXEC)/libmujoco.so
	$(call say,LD,$@)
	$(Q)$(LINK) -shared -Wl,--exclude-libs,ALL,-rpath,'$$ORIGIN' $^ -lm -o $@
