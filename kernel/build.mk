KERNEL_PACKAGES := yaml-0.1 libxml-2.0 assimp libpng
FORMAT_SOURCES := $(shell find kernel/formats proto/xml -name '*.c' -not -path '*/mjcf/*' | sort)
DEVICE_SOURCES := $(shell find kernel/devices -name '*.c' | sort) kernel/engine/collision/bvh.c
KERNEL_OBJECTS := $(call objects,$(addsuffix /*.c,$(addprefix kernel/,model engine scene sim commands server)) \
                                 $(FORMAT_SOURCES) $(DEVICE_SOURCES) shm/layout/*.c)
KERNEL_PARTS := $(BUILD)/obj/libkernel.a
KERNEL_LIBRARIES = $(call libraries,$(KERNEL_PACKAGES)) -ldl -lm
MUJOCO_OBJECTS := $(call objects,kernel/engine/mujoco/*.c kernel/formats/mjcf/*.c)

.PHONY: kernel
all: kernel
kernel: $(LIBEXEC)/yoke-kernel $(LIBEXEC)/engine-mujoco.so

$(BUILD)/obj/kernel/%.o: INCLUDES = $(call includes,$(KERNEL_PACKAGES))
$(BUILD)/obj/proto/xml/%.o: INCLUDES = $(call includes,libxml-2.0)
$(filter-out $(BUILD)/obj/shm/%,$(KERNEL_OBJECTS)): | need-kernel

$(KERNEL_PARTS): $(filter-out %/main.o,$(KERNEL_OBJECTS))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(LIBEXEC)/yoke-kernel: $(BUILD)/obj/kernel/server/main.o $(KERNEL_PARTS) $(UTIL)
	$(call say,LD,$@)
	$(Q)$(LINK) $^ $(KERNEL_LIBRARIES) -o $@

# What an engine is built against, inside this tree or outside it.
ENGINE_HEADERS := $(addprefix $(BUILD)/include/yoke/,kernel/engine/engine.h $(wildcard shm/yoke*.h) \
    $(addprefix kernel/model/,model.h kinematics.h inertia.h mounting.h) \
    $(addprefix shm/base/,arena.h options.h report.h spatial.h))
ENGINE_HELPERS := $(BUILD)/lib/libyoke-engine.a
kernel: $(ENGINE_HEADERS) $(ENGINE_HELPERS) $(BUILD)/lib/pkgconfig/yoke-engine.pc

$(ENGINE_HEADERS): $(BUILD)/include/yoke/%: %
	$(Q)install -D -m 644 $< $@

$(ENGINE_HELPERS): $(call objects,$(addprefix kernel/model/,model.c twins.c kinematics.c inertia.c \
                                                            mounting.c) shm/base/*.c)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/lib/pkgconfig/yoke-engine.pc: kernel/engine/yoke-engine.pc.in shm/yoke.h
	$(call say,GEN,$@)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

SOLVER_OBJECTS := $(call objects,kernel/engine/solver/*.c)
$(SOLVER_OBJECTS): INCLUDES = -fvisibility=hidden -fno-math-errno

include kernel/formats/xacro/build.mk $(wildcard kernel/engine/*/build.mk)

$(MUJOCO_OBJECTS): INCLUDES = -isystem $(MUJOCO_DIR)/include $(call includes,libxml-2.0 libpng) \
                              -fvisibility=hidden -fno-math-errno
$(MUJOCO_OBJECTS): | $(MUJOCO_HEADER)

# MuJoCo's library goes beside the engine, under its soname, and so do MuJoCo's own plugins.
kernel: $(LIBEXEC)/mujoco_plugin
$(LIBEXEC)/mujoco_plugin: | $(MUJOCO_HEADER)
	$(call say,CP,$@)
	$(Q)tools/setup/mujoco.sh plugins $(MUJOCO_DIR) $@

$(LIBEXEC)/libmujoco.so: | $(MUJOCO_HEADER)
	$(call say,CP,$@)
	$(Q)tools/setup/mujoco.sh copy $(MUJOCO_DIR) $(@D)

$(LIBEXEC)/engine-mujoco.so: $(MUJOCO_OBJECTS) $(SOLVER_OBJECTS) $(COLLISION) $(KERNEL_PARTS) \
                             $(UTIL) $(LIBEXEC)/libmujoco.so
	$(call say,LD,$@)
	$(Q)$(LINK) -shared -Wl,--exclude-libs,ALL,-rpath,'$$ORIGIN' $^ \
	    $(call libraries,libxml-2.0 libpng) -ldl $(COLLISION_LIBRARIES) -lm -o $@
