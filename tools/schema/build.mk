# The JSON Schema of scenes and their reference page, from the tables of the kernel and the adapters.

SCENE_ADAPTERS := view record optics click ros2 rosbridge px4 ardupilot
SCENE_SCHEMA := $(BUILD)/share/yoke/scene.schema.json
SCENE_REFERENCE := $(BUILD)/reference/scene.md
KEY_PROGRAMS := $(addprefix $(LIBEXEC)/yoke-,kernel $(SCENE_ADAPTERS))

all: $(SCENE_SCHEMA) $(SCENE_REFERENCE)

$(SCENE_SCHEMA): tools/schema/json_schema.py
$(SCENE_REFERENCE): tools/schema/scene_page.py
$(SCENE_SCHEMA) $(SCENE_REFERENCE): $(KEY_PROGRAMS) $(wildcard tools/schema/key_*.py) | need-binding
	$(call say,GEN,$@)
	$(Q)python3 -B -X utf8 $(filter-out tools/schema/key_%,$(filter %.py,$^)) $(KEY_PROGRAMS) >$@

.PHONY: reference reference-scene
reference: reference-scene
reference-scene: $(SCENE_SCHEMA) $(SCENE_REFERENCE)
	$(Q)cp $^ docs/reference/
