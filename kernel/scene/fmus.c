/* A scene's `fmus`. The kernel opens no FMU: each becomes an adapter that runs it, a channel that
 * shows its outputs, and a claim FMU/OWNER on the controls that it sets in each object or channel.
 * The adapter checks the variables and the inputs. */
#include "kernel/scene/fmus.h"

#include <string.h>
#include <sys/stat.h>

#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

#define FMU_ADAPTER "fmi/"

enum { LONGEST_VARIABLE = 255, LONGEST_VALUE = 2000 };

struct fmu {
    const struct entry *entry;
    const char *name, *file;
    struct adapter adapter;
};

/* A control of an object or of a channel of the user's, which an output can set. */
struct target {
    const char *path, *owner;
    struct control *control;
};

struct fmu_reader {
    struct loader *loader;
    struct fmu *fmus;
    struct target *targets;
    size_t fmu_count, target_count;
    struct table owners, targets_by_path;
    struct table outputs; /* of all FMUs: "VARIABLE=UNIT=FILE" by path */
};

const struct key FMU_KEYS[] = {
    {"file", .required = true,
     DOC("text", "", "The FMU's archive, as a `package://` URI or a path from the scene file.")},
    {"period",
     DOC("number above 0", "the scene's step",
         "The seconds of each communication step, which must be a whole number of steps.")},
    {"parameters", DOC("map of text or list of texts", "",
                       "Values for its variables, which are set before it is initialised.")},
    {"inputs",
     DOC("map of text", "",
         "For each input variable, the element of a signal that it reads, as `PATH[LABEL]`.")},
    {"outputs", DOC("map of text or list of texts or nothing", "",
                    "For each of one or more variables, the controls that it sets, as "
                    "`OWNER/control[LABEL]`; `[]` only publishes it.")},
    {"units", DOC("map of text", "the FMU's own", "The units of wired variables.")},
    {"timeout",
     DOC("number above 0 or infinity", "`60`",
         "The seconds on the wall clock after which a call into the FMU counts as a failure.")},
    {"log", DOC("boolean", "`false`",
                "Prints the FMU's debug messages, besides its warnings and errors.")},
    {0},
};

/* Adds --FLAG=VARIABLE=VALUE. */
static int add_pair(struct loader *loader, struct fmu *fmu, const char *flag,
                    const struct entry *variable, const char *value)
{
    if (!*variable->key || strchr(variable->key, '=') || strlen(variable->key) > LONGEST_VARIABLE)
        return report_error(loader->report, variable->place,
                            "'%.80s' cannot name a variable; use 1 to %d bytes without '='",
                            variable->key, LONGEST_VARIABLE);
    if (strlen(value) > LONGEST_VALUE)
        return report_error(loader->report, variable->place,
                            "the value of '%.80s' is too long; use at most %d bytes", variable->key,
                            LONGEST_VALUE);
    const char *pair = arena_format(loader->arena, "%s=%s", variable->key, value);
    return add_setting(loader, &fmu->adapter, (struct setting){flag, pair, variable->place});
}

/* The items of a list are passed on with spaces between, as FMI writes an array. */
static int read_parameter(struct fmu_reader *reader, struct fmu *fmu, const struct entry *entry)
{
    static const char expected[] = "a value, or a list of values for an array";
    struct loader *loader = reader->loader;
    char value[LONGEST_VALUE + 2] = "";
    size_t count;
    if (expect_list(loader, entry, &count) < 0 || count == 0)
        return wrong_value(loader, entry, expected);
    for (size_t i = 0; i < count; i++) {
        struct entry item = list_item(entry, i);
        if (item.value->kind != NODE_SCALAR)
            return wrong_value(loader, &item, expected);
        text_append(value, sizeof value, "%s%s", i ? " " : "", item.value->text);
    }
    return add_pair(loader, fmu, "parameter", entry, value);
}

/* An element such as y[2] becomes y(2), since a path has brackets around the label. */
static const char *label_of_variable(struct arena *arena, const char *variable)
{
    char *label = arena_text(arena, variable);
    text_make_printable(label);
    for (char *at = label; (at = strpbrk(at, NOT_IN_NAMES));)
        *at = (char)(*at == '[' ? '(' : *at == ']' ? ')' : '_');
    return label;
}

static const char *control_path(struct arena *arena, const char *owner, const char *label)
{
    return arena_format(arena, "%s/control[%s]", owner, label);
}

/* Only its file knows the unit of another FMU's output, so the adapter is told where to look. */
static void list_outputs(struct fmu_reader *reader, const struct fmu *fmu)
{
    struct arena *arena = reader->loader->arena;
    const struct entry *outputs = entry_find(fmu->entry, "outputs");
    size_t count = outputs && outputs->value->kind == NODE_MAP ? outputs->value->count : 0;
    for (size_t i = 0; i < count && i < MOST_SETTINGS; i++) {
        const char *variable = outputs->value->entries[i].key;
        const struct entry *unit = entry_find(entry_find(fmu->entry, "units"), variable);
        char *peer =
            arena_format(arena, "%s=%s=%s", variable, unit ? unit->value->text : "", fmu->file);
        table_put(&reader->outputs,
                  control_path(arena, fmu->name, label_of_variable(arena, variable)), peer, arena);
        if (count == 1)
            table_put(&reader->outputs, arena_format(arena, "%s/control", fmu->name), peer, arena);
    }
}

static int read_input(struct fmu_reader *reader, struct fmu *fmu, const struct entry *entry)
{
    struct loader *loader = reader->loader;
    const char *source = entry->value->text;
    if (entry->value->kind != NODE_SCALAR || !*source)
        return wrong_value(loader, entry,
                           "a signal in quotes, as in \"arm/joints/position[elbow]\"");
    const char *peer = table_get(&reader->outputs, source);
    if (peer && add_pair(loader, fmu, "peer", entry, peer) < 0)
        return -1;
    return add_pair(loader, fmu, "input", entry, source);
}

static int read_unit(struct fmu_reader *reader, struct fmu *fmu, const struct entry *entry)
{
    const char *unit = entry->value->text;
    if (entry->value->kind != NODE_SCALAR || !*unit || strchr(unit, '='))
        return wrong_value(reader->loader, entry, "a unit, such as rev/min");
    if (!entry_find(entry_find(fmu->entry, "inputs"), entry->key) &&
        !entry_find(entry_find(fmu->entry, "outputs"), entry->key))
        return report_error(reader->loader->report, entry->place,
                            "'%.80s' is not wired; name one of 'inputs' or 'outputs'", entry->key);
    return add_pair(reader->loader, fmu, "unit", entry, unit);
}

/* NULL with an error. */
static const struct target *find_target(const struct fmu_reader *reader, const struct entry *entry)
{
    struct hint hint = {.wrong = entry->value->text};
    const struct target *target = table_get(&reader->targets_by_path, hint.wrong);
    if (target)
        return target;
    for (size_t i = 0; i < reader->target_count; i++)
        hint_offer(&hint, reader->targets[i].path);
    report_keep(reader->loader->report, entry->place,
                "'%.200s' is not a control of an object, nor a value of a channel; %s", hint.wrong,
                strstr(hint.wrong, "/links/")
                    ? "to push a link, give its object a device of the type 'force'"
                    : hint_text(&hint));
    return NULL;
}

static int read_target(struct fmu_reader *reader, struct fmu *fmu, const struct entry *target)
{
    struct loader *loader = reader->loader;
    if (target->value->kind != NODE_SCALAR)
        return wrong_value(loader, target, "a control in quotes, as in \"arm/control[elbow]\"");
    const struct target *found = find_target(reader, target);
    if (!found)
        return -1;
    struct control *control = found->control;
    if (control->fmu)
        return report_error(loader->report, target->place,
                            "'%s' is already set by the FMU '%s'; wire one output to it",
                            target->value->text, control->fmu);
    control->fmu = fmu->name;
    control->claim = arena_format(loader->arena, "%s/%s", fmu->name, found->owner);
    return add_pair(loader, fmu, "output", target, target->value->text);
}

static int read_output(struct fmu_reader *reader, struct fmu *fmu, const struct entry *entry)
{
    struct loader *loader = reader->loader;
    size_t count;
    if (expect_list(loader, entry, &count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct entry target = list_item(entry, i);
        if (read_target(reader, fmu, &target) < 0)
            return -1;
    }
    return count ? 0 : add_pair(loader, fmu, "output", entry, "");
}

/* Labels are in the order of `outputs`, which is how the adapter knows them. */
static int add_channel(struct loader *loader, const struct fmu *fmu, struct scene *scene)
{
    const struct entry *outputs = entry_find(fmu->entry, "outputs");
    size_t count = outputs ? outputs->value->count : 0;
    if (count == 0)
        return report_error(loader->report, (outputs ? outputs : fmu->entry)->place,
                            "the FMU '%s' has no 'outputs'; list at least one, as in {speed: []}",
                            fmu->name);
    struct table labels = {0};
    struct channel *channel = &scene->channels[scene->channel_count++];
    *channel = (struct channel){fmu->name, count, ARENA_NEW(loader->arena, struct control, count)};
    for (size_t i = 0; i < count; i++) {
        const struct entry *output = &outputs->value->entries[i];
        const char *label = label_of_variable(loader->arena, output->key);
        if (table_get(&labels, label))
            return report_error(loader->report, output->place,
                                "two outputs would both be labelled '%s'; keep one", label);
        table_put(&labels, label, channel, loader->arena);
        channel->controls[i] =
            (struct control){label,    YOKE_CHANNEL, "",           -INFINITY,
                             INFINITY, fmu->name,    .axis = NONE, .fmu = fmu->name};
    }
    return 0;
}

static int read_variables(struct fmu_reader *reader, struct fmu *fmu, const char *key,
                          int (*read)(struct fmu_reader *, struct fmu *, const struct entry *))
{
    const struct entry *map = entry_find(fmu->entry, key);
    if (map && expect_map(reader->loader, map) < 0)
        return -1;
    for (size_t i = 0; map && i < map->value->count; i++)
        if (read(reader, fmu, &map->value->entries[i]) < 0)
            return -1;
    return 0;
}

static int read_period(struct loader *loader, struct fmu *fmu, double step_size)
{
    const struct entry *entry = entry_find(fmu->entry, "period");
    double period;
    if (!entry)
        return 0;
    if (read_positive(loader, entry, &period) < 0)
        return -1;
    double steps = round(period / step_size);
    if (steps < 1 || steps > UINT32_MAX || fabs(period / step_size - steps) > 1e-6)
        return wrong_value(
            loader, entry,
            arena_format(loader->arena, "a whole number of steps of %s s", NUMBER(step_size)));
    return add_setting(loader, &fmu->adapter,
                       (struct setting){"period", entry->value->text, entry->place});
}

static int read_timeout(struct loader *loader, struct fmu *fmu)
{
    const struct entry *entry = entry_find(fmu->entry, "timeout");
    double seconds;
    if (!entry)
        return 0;
    if (read_positive_limit(loader, entry, &seconds) < 0)
        return -1;
    const char *text = arena_text(loader->arena, NUMBER(isinf(seconds) ? 0 : seconds));
    return add_setting(loader, &fmu->adapter, (struct setting){"timeout", text, entry->place});
}

static int read_log(struct loader *loader, struct fmu *fmu)
{
    const struct entry *entry = entry_find(fmu->entry, "log");
    bool on = false;
    if (entry && read_switch(loader, entry, &on) < 0)
        return -1;
    return on ? add_setting(loader, &fmu->adapter, (struct setting){"log", "true", entry->place})
              : 0;
}

static int begin_fmu(struct fmu_reader *reader, const struct entry *entry, struct fmu *fmu)
{
    struct loader *loader = reader->loader;
    const struct entry *file = entry_find(entry, "file");
    *fmu = (struct fmu){entry, entry->key, .adapter.place = entry->place};
    fmu->adapter.name = arena_format(loader->arena, FMU_ADAPTER "%s", fmu->name);
    if (check_name(loader, "FMU", fmu->name, entry->place) < 0 ||
        check_keys(loader, entry, FMU_KEYS) < 0 || read_text(loader, file, &fmu->file) < 0)
        return -1;
    if (table_get(&reader->owners, fmu->name))
        return report_error(loader->report, entry->place,
                            "the FMU '%s' has the name of an object or a channel; give it "
                            "another",
                            fmu->name);
    if (!(fmu->file = uri_find(loader, fmu->file, file->place, URI_STRICT)))
        return report_error(loader->report, file->place, "%s", loader->report->error);
    struct stat status;
    if (stat(fmu->file, &status) == 0 && !S_ISREG(status.st_mode))
        return report_error(loader->report, file->place,
                            "'%s' is a folder, a pipe or a device; name the FMU's zip file",
                            fmu->file);
    loader_keep(loader, fmu->file, NULL, 0);
    list_outputs(reader, fmu);
    add_setting(loader, &fmu->adapter, (struct setting){"fmu", fmu->name, entry->place});
    return add_setting(loader, &fmu->adapter, (struct setting){"file", fmu->file, file->place});
}

static void add_owner(struct fmu_reader *reader, const char *name, struct control *controls,
                      size_t count)
{
    struct arena *arena = reader->loader->arena;
    table_put(&reader->owners, name, reader, arena);
    for (size_t i = 0; i < count; i++) {
        struct target *target = &reader->targets[reader->target_count++];
        *target = (struct target){control_path(arena, name, controls[i].label), name, &controls[i]};
        table_put(&reader->targets_by_path, target->path, target, arena);
    }
}

static void gather_owners(struct fmu_reader *reader, const struct scene *scene)
{
    reader->targets =
        ARENA_NEW(reader->loader->arena, struct target, scene_totals(scene).of[COUNT_CONTROLS]);
    for (size_t i = 0; i < scene->world.model_count; i++)
        add_owner(reader, scene->world.models[i].name, scene->objects[i].controls,
                  scene->objects[i].control_count);
    for (size_t i = 0; i < scene->channel_count; i++)
        add_owner(reader, scene->channels[i].name, scene->channels[i].controls,
                  scene->channels[i].control_count);
}

/* Its file may be reached by another path. */
static bool same_settings(const struct adapter *one, const struct adapter *other)
{
    bool same = one->setting_count == other->setting_count;
    for (size_t i = 0; same && i < one->setting_count; i++) {
        const struct setting *a = &one->settings[i], *b = &other->settings[i];
        bool is_path = !strcmp(a->key, "file") || !strcmp(a->key, "peer");
        same = !strcmp(a->key, b->key) && (is_path ? !strcmp(basename(a->value), basename(b->value))
                                                   : !strcmp(a->value, b->value));
    }
    return same;
}

int scene_check_same_fmus(const struct scene *running, const struct scene *next,
                          struct report *report)
{
    for (const struct adapter *a = next->adapters; a < next->adapters + next->adapter_count; a++)
        for (size_t i = 0;
             !strncmp(a->name, FMU_ADAPTER, strlen(FMU_ADAPTER)) && i < running->adapter_count; i++)
            if (!strcmp(a->name, running->adapters[i].name) &&
                !same_settings(a, &running->adapters[i]))
                return report_error(report, a->place,
                                    "the FMU '%s' has other settings than the one that runs; start "
                                    "the run again to change them",
                                    a->name + strlen(FMU_ADAPTER));
    return 0;
}

int read_fmus(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    size_t count = entry->value->count;
    if (expect_map(loader, entry) < 0 ||
        check_limit(loader, COUNT_FMUS, count, entry->key, entry->place) < 0)
        return -1;
    struct fmu_reader reader = {loader, .fmus = ARENA_NEW(loader->arena, struct fmu, count),
                                .fmu_count = count};
    gather_owners(&reader, scene);
    for (size_t i = 0; i < count; i++)
        if (begin_fmu(&reader, &entry->value->entries[i], &reader.fmus[i]) < 0)
            return -1;
    scene->channels = ARENA_WIDEN(loader->arena, scene->channels, scene->channel_count, count);
    scene->adapters = ARENA_WIDEN(loader->arena, scene->adapters, scene->adapter_count, count);
    for (struct fmu *fmu = reader.fmus; fmu < reader.fmus + count; fmu++) {
        if (read_period(loader, fmu, scene->world.step_size) < 0 || read_log(loader, fmu) < 0 ||
            read_timeout(loader, fmu) < 0 || read_variables(&reader, fmu, "units", read_unit) < 0 ||
            read_variables(&reader, fmu, "parameters", read_parameter) < 0 ||
            read_variables(&reader, fmu, "inputs", read_input) < 0 ||
            read_variables(&reader, fmu, "outputs", read_output) < 0 ||
            add_channel(loader, fmu, scene) < 0)
            return -1;
        scene->adapters[scene->adapter_count++] = fmu->adapter;
    }
    return check_limit(loader, COUNT_CONTROLS, scene_totals(scene).of[COUNT_CONTROLS], entry->key,
                       entry->place);
}
