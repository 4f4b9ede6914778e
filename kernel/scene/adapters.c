/* A scene's `adapters`. Their settings are only stored: each adapter checks its own, as flags. */
#include <string.h>

#include "kernel/scene/parts.h"

static int read_setting(struct loader *loader, const struct entry *entry, struct adapter *adapter)
{
    static const char expected[] = "a value, or a list of values";
    size_t count;
    if (!*entry->key || strchr(entry->key, '='))
        return report_error(loader->report, entry->place,
                            "'%.80s' cannot be the name of a flag; write 'name: value'",
                            entry->key);
    if (entry->value->kind == NODE_NULL || expect_list(loader, entry, &count) < 0)
        return wrong_value(loader, entry, expected);
    for (size_t i = 0; i < count; i++) {
        struct entry item = list_item(entry, i);
        if (item.value->kind == NODE_LIST || item.value->kind == NODE_MAP)
            return wrong_value(loader, &item, expected);
        /* A gap in a list has to keep its rank, however it was spelt. */
        const char *value = item.value->kind == NODE_NULL ? "null" : item.value->text;
        *ARENA_APPEND(loader->arena, adapter->settings, adapter->setting_count) =
            (struct setting){entry->key, value, item.place};
    }
    return 0;
}

static int read_adapter(struct loader *loader, const struct entry *entry, struct adapter *adapter)
{
    *adapter = (struct adapter){.name = entry->key, .place = entry->place};
    if (check_name(loader, "adapter", entry->key, entry->place) < 0 ||
        expect_map(loader, entry) < 0)
        return -1;
    for (size_t i = 0; i < entry->value->count; i++)
        if (read_setting(loader, &entry->value->entries[i], adapter) < 0)
            return -1;
    return 0;
}

int read_adapters(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    if (expect_map(loader, entry) < 0)
        return -1;
    scene->adapter_count = entry->value->count;
    scene->adapters = ARENA_NEW(loader->arena, struct adapter, scene->adapter_count);
    for (size_t i = 0; i < scene->adapter_count; i++)
        if (read_adapter(loader, &entry->value->entries[i], &scene->adapters[i]) < 0)
            return -1;
    return 0;
}
