#include "kernel/scene/limits.h"

#include "kernel/scene/readers.h"
#include "shm/layout/layout.h"

static const struct {
    const char *words;
    size_t most;
} LIMITS[COUNTED_KINDS] = {
    [COUNT_OBJECTS] = {"objects", 10000},
    [COUNT_LINKS] = {"links", 200000},
    [COUNT_SHAPES] = {"shapes", 500000},
    [COUNT_TRIALS] = {"trials of a pattern on a link, joint or shape", 10000000},
    [COUNT_SENSORS] = {"sensors", 100000},
    [COUNT_OPTICS] = {"cameras and lidars", MOST_OPTICS},
    [COUNT_READINGS] = {"numbers from sensors in a frame", 1000000},
    [COUNT_CHANNELS] = {"channels", 10000},
    [COUNT_CONTROLS] = {"controls and values of channels", 200000},
    [COUNT_ADAPTERS] = {"adapters", 256},
    [COUNT_FMUS] = {"FMUs", 256},
    [COUNT_PATHS] = {"paths", 1000},
};

int check_limit(struct loader *loader, enum counted kind, size_t count, const char *name,
                struct place place)
{
    if (count <= LIMITS[kind].most)
        return 0;
    return report_error(loader->report, place,
                        "with '%.80s' there are %zu %s; a scene holds at most %zu", name, count,
                        LIMITS[kind].words, LIMITS[kind].most);
}

int check_totals(struct loader *loader, const struct totals *totals, const char *name,
                 struct place place)
{
    for (enum counted kind = 0; kind < COUNTED_KINDS; kind++)
        if (check_limit(loader, kind, totals->of[kind], name, place) < 0)
            return -1;
    return 0;
}

static size_t count_patterns(const struct entry *entry, const char *key)
{
    const struct entry *map = entry_find(entry, key);
    size_t count = 0;
    for (size_t i = 0; map && map->value->kind == NODE_MAP && i < map->value->count; i++)
        count += is_pattern(map->value->entries[i].key);
    return count;
}

void count_model(struct totals *totals, const struct model *model, const struct entry *entry)
{
    size_t shapes = 0;
    for (size_t i = 0; i < model->link_count; i++)
        shapes += model->links[i].collision_count + model->links[i].visual_count;
    totals->of[COUNT_OBJECTS]++;
    totals->of[COUNT_LINKS] += model->link_count;
    totals->of[COUNT_SHAPES] += shapes;
    totals->of[COUNT_TRIALS] +=
        count_patterns(entry, "links") * (model->link_count + shapes) +
        count_patterns(entry, "joints") * (model->joint_count + model->axis_count) +
        (count_patterns(entry, "rotors") + count_patterns(entry, "controls")) * model->axis_count;
}

void count_devices(struct totals *totals, const struct model *model, const struct object *object)
{
    totals->of[COUNT_CONTROLS] += object->control_count;
    for (const struct device *d = object->devices; d < object->devices + object->device_count;
         d++) {
        totals->of[COUNT_SENSORS] += d->type->kind == DEVICE_SENSOR;
        totals->of[COUNT_OPTICS] += d->optics && !d->optics->on_demand;
        for (const struct output *output = d->outputs; output->name; output++)
            totals->of[COUNT_READINGS] += output_size(output, model);
    }
}

struct totals scene_totals(const struct scene *scene)
{
    struct totals totals = {0};
    for (size_t i = 0; i < scene->world.model_count; i++) {
        count_model(&totals, &scene->world.models[i], NULL);
        count_devices(&totals, &scene->world.models[i], &scene->objects[i]);
    }
    for (size_t i = 0; i < scene->channel_count; i++)
        totals.of[COUNT_CONTROLS] += scene->channels[i].control_count;
    return totals;
}
