#include "kernel/scene/names.h"

/* Backwards, so that the first of a name wins. */
struct names names_of(struct model *model)
{
    struct names names = {.model = model};
    for (size_t i = model->link_count; i--;)
        if (!model->links[i].hidden)
            table_put(&names.links, model->links[i].name, &model->links[i], &names.arena);
    for (size_t i = model->joint_count; i--;)
        if (!model->joints[i].hidden)
            table_put(&names.joints, model->joints[i].name, &model->joints[i], &names.arena);
    for (size_t i = model->axis_count; i--;)
        if (!model->axes[i].hidden)
            table_put(&names.axes, model->axes[i].name, &model->axes[i], &names.arena);
    return names;
}

static struct span span_for(const char *key, size_t named, size_t count)
{
    if (is_pattern(key))
        return (struct span){0, count};
    return named == NONE ? (struct span){0} : (struct span){named, named + 1};
}

static size_t axis_named(const struct names *names, const char *name)
{
    const struct axis *axis = table_get(&names->axes, name);
    return axis ? (size_t)(axis - names->model->axes) : NONE;
}

struct span links_to_try(const struct names *names, const char *key)
{
    const struct link *link = table_get(&names->links, key);
    return span_for(key, link ? (size_t)(link - names->model->links) : NONE,
                    names->model->link_count);
}

struct span joints_to_try(const struct names *names, const char *key)
{
    const struct model *model = names->model;
    const struct joint *joint = table_get(&names->joints, key);
    size_t axis = axis_named(names, key), named = axis == NONE ? NONE : model->axes[axis].joint;
    return span_for(key, joint ? (size_t)(joint - model->joints) : named, model->joint_count);
}

struct span axes_to_try(const struct names *names, const char *key)
{
    return span_for(key, axis_named(names, key), names->model->axis_count);
}

size_t find_named_axis(struct loader *loader, const struct entry *entry, const struct names *names)
{
    size_t axis = axis_named(names, entry->key);
    return axis != NONE ? axis
                        : model_find_axis(names->model, entry->key, entry->place, loader->report);
}

size_t find_independent_axis(struct loader *loader, const struct entry *entry,
                             const struct names *names)
{
    const struct model *model = names->model;
    size_t index = find_named_axis(loader, entry, names);
    if (index == NONE || model->axes[index].leader == NONE)
        return index;
    const char *leader = model->axes[model->axes[index].leader].name;
    report_keep(loader->report, entry->place,
                "the joint '%s' mimics '%s' and cannot be moved by itself; name '%s' instead",
                entry->key, leader, leader);
    return NONE;
}

int read_named_entries(struct loader *loader, const struct entry *map, struct model *model,
                       named_entry_reader *read)
{
    struct names names = names_of(model);
    int result = expect_map(loader, map);
    for (size_t i = 0; result == 0 && i < map->value->count; i++)
        result = read(loader, &map->value->entries[i], model, &names);
    arena_free(&names.arena);
    return result;
}
