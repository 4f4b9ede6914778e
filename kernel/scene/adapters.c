/* A scene's `adapters`. Their settings are only stored: each adapter checks its own, as flags. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel/formats/common/file.h"
#include "kernel/scene/readers.h"

int add_setting(struct loader *loader, struct adapter *adapter, struct setting setting)
{
    if (adapter->setting_count == MOST_SETTINGS)
        return report_error(loader->report, setting.place,
                            "'%s' has too many settings, parameters and wires; keep to %d",
                            adapter->name, MOST_SETTINGS);
    *ARENA_APPEND(loader->arena, adapter->settings, adapter->setting_count) = setting;
    return 0;
}

static bool is_key_of_input(const char *key)
{
    static const char *const patterns[] = {"ca",    "pages",  "config", "*file",  "*files",
                                           "*path", "*paths", "*dir",   "*folder"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], key, 0))
            return true;
    return false;
}

/* Only an adapter knows which of its settings are files, and it runs in the working folder. So a
 * value that names something beside the scene becomes the path of that, if its key or its form says
 * that it is a file. A recording is an output, and goes where `--record` would put it. */
static const char *find_input(struct loader *loader, const struct adapter *adapter,
                              struct setting setting)
{
    const char *value = setting.value;
    if (!*value || *value == '/' || !strcmp(adapter->name, "record") ||
        options_is_secret(setting.key, value))
        return value;
    const char *folder = file_folder(setting.place.file, loader->arena);
    const char *path = arena_format(loader->arena, "%s/%s", folder, value);
    struct stat beside, here;
    if (stat(path, &beside) < 0)
        return value;
    bool is_also_here = stat(value, &here) == 0;
    bool looks_like_file = strpbrk(value, "./") && (S_ISREG(beside.st_mode) || !is_also_here);
    if (!is_key_of_input(setting.key) && !looks_like_file)
        return value;
    if (S_ISREG(beside.st_mode))
        loader_note_file(loader, path);
    if (is_also_here && here.st_dev == beside.st_dev && here.st_ino == beside.st_ino)
        return value;
    if (is_also_here)
        report_warning(loader->report, setting.place,
                       "'%s' is both beside the scene and in the working folder; taking %s", value,
                       path);
    return path;
}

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
        struct setting setting = {entry->key, value, item.place};
        setting.value = find_input(loader, adapter, setting);
        if (add_setting(loader, adapter, setting) < 0)
            return -1;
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

static bool has_optics(const struct scene *scene)
{
    for (size_t i = 0; i < scene->world.model_count; i++)
        for (size_t s = 0; s < scene->objects[i].device_count; s++)
            if (scene->objects[i].devices[s].optics)
                return true;
    return false;
}

int read_adapters(struct loader *loader, const struct entry *adapters, struct scene *scene)
{
    static const struct node no_settings = {.kind = NODE_NULL, .text = ""};
    size_t count = adapters ? adapters->value->count : 0;
    if (adapters &&
        (expect_map(loader, adapters) < 0 ||
         check_limit(loader, COUNT_ADAPTERS, count, adapters->key, adapters->place) < 0))
        return -1;
    scene->adapters = ARENA_NEW(loader->arena, struct adapter, count + 1);
    for (size_t i = 0; i < count; i++) {
        struct entry entry = adapters->value->entries[i];
        bool wanted = true;
        if (entry.value->kind == NODE_SCALAR) {
            if (read_switch(loader, &entry, &wanted) < 0)
                return wrong_value(loader, &entry, "a map of settings, or true or false");
            entry.value = &no_settings;
        }
        if (wanted && read_adapter(loader, &entry, &scene->adapters[scene->adapter_count++]) < 0)
            return -1;
    }
    scene->renders_later = !entry_find(adapters, "optics") && !has_optics(scene);
    if (!entry_find(adapters, "optics") && has_optics(scene))
        scene->adapters[scene->adapter_count++] =
            (struct adapter){.name = "optics", .place = {scene->file, 1}};
    return 0;
}
