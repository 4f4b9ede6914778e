/* An object's `robot: true`, which stands for the `base` and the `controls` that it would have if a
 * launch file spawned it in Gazebo. */
#include <string.h>

#include "kernel/scene/readers.h"

bool file_drives_joints(const struct model *model)
{
    bool drives = false;
    for (size_t i = 0; i < model->axis_count; i++)
        drives |= model->axes[i].drive && model->axes[i].drive->mode;
    for (size_t i = 0; i < model->device_count; i++)
        drives |= model->devices[i].axis != NONE && !strcmp(model->devices[i].type, "rotor");
    return drives;
}

static void add_entry(struct node *map, const char *key, struct node value, struct place place,
                      struct arena *arena)
{
    *ARENA_APPEND(arena, map->entries, map->count) =
        (struct entry){key, place, ARENA_COPY(arena, &value, 1)};
}

/* The joints that a file leaves undriven are casters and springs on a base that roams, and links of
 * a loop. On any other robot they would only dangle, so servos hold them. */
static struct node controls_for(const struct entry *entry, const struct model *model, bool roams,
                                struct arena *arena)
{
    static const struct node own = {NODE_SCALAR, .text = "model"},
                             held = {NODE_SCALAR, .text = "position"},
                             loose = {NODE_SCALAR, .text = "passive"};
    if (file_moves_base(model) && !file_drives_joints(model))
        return loose;
    if (entry_find(entry, "drive") && !entry_find(entry, "drive")->value->text[0])
        return own;
    if (!file_drives_joints(model))
        return held;
    if (roams || model->weld_count || model->held || entry_find(entry, "events"))
        return own;
    struct node map = {NODE_MAP, .text = ""};
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        if (!axis->hidden && axis->leader == NONE)
            add_entry(&map, axis->name, axis->drive && axis->drive->mode ? own : held, entry->place,
                      arena);
    return map;
}

bool is_fixed_only_by_default(const struct entry *entry, const struct model *model)
{
    return model->urdf && !model->held && !entry_find(entry, "base") &&
           !entry_find(entry, "parent") && strcmp(model->links[model->order[0]].name, "world") != 0;
}

int expand_robot(struct loader *loader, const struct entry **entry, const struct model *model)
{
    const struct entry *given = entry_find(*entry, "robot"), *base = entry_find(*entry, "base");
    bool is_robot = false;
    if (given && read_switch(loader, given, &is_robot) < 0)
        return -1;
    if (!is_robot || model->native)
        return 0;
    struct arena *arena = loader->arena;
    struct node map = {NODE_MAP, .text = ""};
    for (size_t i = 0; i < (*entry)->value->count; i++)
        *ARENA_APPEND(arena, map.entries, map.count) = (*entry)->value->entries[i];
    bool frees = is_fixed_only_by_default(*entry, model);
    bool roams =
        base ? strcmp(base->value->text, "fixed") != 0 : frees || model->base != BASE_FIXED;
    if (frees)
        add_entry(&map, "base", (struct node){NODE_SCALAR, .text = "free"}, given->place, arena);
    if (model->axis_count && !entry_find(*entry, "controls"))
        add_entry(&map, "controls", controls_for(*entry, model, roams, arena), given->place, arena);
    *entry = ARENA_COPY(
        arena, (&(struct entry){(*entry)->key, (*entry)->place, ARENA_COPY(arena, &map, 1)}), 1);
    return 0;
}
