/* A scene's `wind`, `atmosphere` and `magnetic_field`, by the table of the air's keys. */
#include "kernel/scene/readers.h"

static int read_air_key(struct loader *loader, const struct entry *entry, const struct air_key *key,
                        struct air *air)
{
    double values[3];
    if ((key->count == 1 ? read_number(loader, entry, values)
                         : read_numbers(loader, entry, read_number, key->count, "[east, north, up]",
                                        values)) < 0)
        return -1;
    return air_set(air, key, values, entry->place, loader->report);
}

int read_air_group(struct loader *loader, const struct entry *entry, void *air)
{
    const struct air_key *whole = air_key_named(entry->key);
    if (whole && entry->value->kind != NODE_MAP)
        return read_air_key(loader, entry, whole, air);
    struct key *names = NULL;
    size_t count = 0;
    for (const struct air_key *key = AIR_KEYS; key->path; key++)
        if (air_key_name_within(key, entry->key))
            *ARENA_APPEND(loader->arena, names, count) =
                (struct key){.name = air_key_name_within(key, entry->key)};
    *ARENA_APPEND(loader->arena, names, count) = (struct key){0};
    if (check_keys(loader, entry, names) < 0)
        return -1;
    for (const struct air_key *key = AIR_KEYS; key->path; key++) {
        const char *name = air_key_name_within(key, entry->key);
        const struct entry *given = name ? entry_find(entry, name) : NULL;
        if (given && read_air_key(loader, given, key, air) < 0)
            return -1;
    }
    return 0;
}

int read_magnetic_field(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    scene->has_stock_field = false;
    return read_air_key(loader, entry, air_key_named(entry->key), &scene->air);
}

/* An autopilot compares its compass with the field of the place that its GPS gives. So SDF's
 * default field, which nobody chose, gives way to that place's, as it does in Gazebo. */
void settle_magnetic_field(struct scene *scene)
{
    if (isnan(scene->air.magnetic_field.x) || (scene->has_stock_field && scene->has_origin))
        scene->air.magnetic_field = earth_magnetic_field(scene->origin);
}
