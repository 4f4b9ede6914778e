/* A scene's `channels`: controls with no body. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/table.h"

static int read_labels(struct loader *loader, const struct entry *entry, void *to)
{
    struct channel *channel = to;
    struct table seen = {0};
    if (expect_list(loader, entry, &channel->control_count) < 0)
        return -1;
    if (!channel->control_count)
        return wrong_value(loader, entry, "at least one name, as in [voltage]");
    channel->controls = ARENA_NEW(loader->arena, struct control, channel->control_count);
    for (size_t i = 0; i < channel->control_count; i++) {
        struct entry item = list_item(entry, i);
        struct control *control = &channel->controls[i];
        *control = (struct control){NULL,     YOKE_CHANNEL,  "",          -INFINITY,
                                    INFINITY, channel->name, .axis = NONE};
        if (read_text(loader, &item, &control->label) < 0 ||
            check_name(loader, "label", control->label, item.place) < 0)
            return -1;
        if (table_get(&seen, control->label))
            return report_error(loader->report, item.place,
                                "the label '%s' is given twice; give each value its own",
                                control->label);
        table_put(&seen, control->label, control, loader->arena);
    }
    return 0;
}

static int expect_one_for_each_label(struct loader *loader, const struct entry *entry,
                                     const struct channel *channel)
{
    size_t count;
    if (expect_list(loader, entry, &count) < 0)
        return -1;
    if (count == channel->control_count)
        return 0;
    return wrong_value(
        loader, entry,
        arena_format(loader->arena, "a list of %zu, one for each label", channel->control_count));
}

static int read_values(struct loader *loader, const struct entry *entry, void *to)
{
    struct channel *channel = to;
    if (expect_one_for_each_label(loader, entry, channel) < 0)
        return -1;
    for (size_t i = 0; i < channel->control_count; i++) {
        struct entry item = list_item(entry, i);
        struct control *control = &channel->controls[i];
        if (read_in_unit(loader, &item, control->unit, read_number, &control->initial) < 0)
            return -1;
    }
    return 0;
}

static int read_units(struct loader *loader, const struct entry *entry, void *to)
{
    struct channel *channel = to;
    if (expect_one_for_each_label(loader, entry, channel) < 0)
        return -1;
    for (size_t i = 0; i < channel->control_count; i++) {
        struct entry item = list_item(entry, i);
        channel->controls[i].unit = item.value->text;
        if (item.value->kind != NODE_SCALAR || strlen(item.value->text) > LONGEST_NAME)
            return wrong_value(loader, &item, "a short unit such as rad/s, or \"\" for none");
    }
    return 0;
}

const struct key CHANNEL_KEYS[] = {
    {"labels", read_labels, .required = true,
     DOC("text or list of texts", "", "The name of each value.")},
    {"units", read_units, DOC("text or list of texts", "none", "The unit of each value.")},
    {"initial", read_values, DOC("value or list of values", "`0`", "Each value at the start.")},
    {0},
};

int read_channels(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    struct table objects = {0};
    struct totals totals = scene_totals(scene);
    if (expect_map(loader, entry) < 0 ||
        check_limit(loader, COUNT_CHANNELS, entry->value->count, entry->key, entry->place) < 0)
        return -1;
    for (size_t i = 0; i < scene->world.model_count; i++)
        table_put(&objects, scene->world.models[i].name, &scene->objects[i], loader->arena);
    scene->channel_count = entry->value->count;
    scene->channels = ARENA_NEW(loader->arena, struct channel, scene->channel_count);
    for (size_t i = 0; i < scene->channel_count; i++) {
        const struct entry *channel = &entry->value->entries[i];
        if (table_get(&objects, channel->key))
            return report_error(loader->report, channel->place,
                                "the channel '%s' has the name of an object; give it another",
                                channel->key);
        scene->channels[i].name = channel->key;
        if (check_name(loader, "channel", channel->key, channel->place) < 0 ||
            read_keys(loader, channel, CHANNEL_KEYS, &scene->channels[i]) < 0)
            return -1;
        totals.of[COUNT_CONTROLS] += scene->channels[i].control_count;
        if (check_totals(loader, &totals, channel->key, channel->place) < 0)
            return -1;
    }
    return 0;
}
