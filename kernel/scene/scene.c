/* The top level of a scene, and what the command line has to say about it. */
#include "kernel/scene/scene.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"
#include "kernel/scene/secrets.h"
#include "shm/base/number.h"

enum { FEWEST_PARTICIPANTS = 2, DEFAULT_PARTICIPANTS = 64, MOST_PARTICIPANTS = 1024 };
enum { MOST_COPIES = 65536 };
enum { DEFAULT_SPARE_VALUES = 65536, MOST_SPARE_VALUES = 1 << 22 };
enum { MEGABYTE = 1 << 20, DEFAULT_SPARE_MEGABYTES = 64, MOST_SPARE_MEGABYTES = 1024 };
enum { DEFAULT_HISTORY_MEGABYTES = 64, MOST_HISTORY_MEGABYTES = 4096 };
enum { DEFAULT_IMAGE_MEGABYTES = 256 };

#define DEFAULT_ENGINE "mujoco"
#define SLOWEST_FACTOR 1e-6

static int read_version(struct loader *loader, const struct entry *entry)
{
    uint64_t version;
    if (!number_parse_whole(entry->value->text, &version) || version == 0)
        return wrong_value(loader, entry, "the version of the scene format, such as 1");
    if (version <= SCENE_VERSION)
        return 0;
    return report_error(loader->report, entry->place,
                        "the scene is of version %" PRIu64 ", and Yoke " YOKE_VERSION
                        " reads up to version %d; use a newer Yoke",
                        version, SCENE_VERSION);
}

static int read_engine(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    scene->engine_place = entry->place;
    return read_text(loader, entry, &scene->engine);
}

static int read_step(struct loader *loader, const struct entry *entry, void *to)
{
    return read_between(loader, entry, SHORTEST_STEP, LONGEST_STEP,
                        "seconds from 1e-9 to 3600, such as 0.001", to);
}

static int read_mode(struct loader *loader, const struct entry *entry, void *to)
{
    const char *const words[] = {[YOKE_LOCKSTEP] = yoke_clock_mode_name(YOKE_LOCKSTEP),
                                 [YOKE_REALTIME] = yoke_clock_mode_name(YOKE_REALTIME)};
    size_t index;
    if (read_choice(loader, entry, words, COUNT_OF(words), &index) < 0)
        return -1;
    *(yoke_clock_mode *)to = (yoke_clock_mode)index;
    return 0;
}

static int read_factor(struct loader *loader, const struct entry *entry, void *to)
{
    const double *factor = to;
    if (read_number(loader, entry, to) < 0)
        return -1;
    if (*factor != 0 && *factor < SLOWEST_FACTOR)
        return wrong_value(loader, entry, "at least 1e-6, or 0 to run unthrottled");
    return 0;
}

static int read_clock(struct loader *loader, const struct entry *entry, void *scene)
{
    static const struct key keys[] = {
        {"step", read_step, .offset = offsetof(struct scene, world.step_size)},
        {"mode", read_mode, .offset = offsetof(struct scene, mode)},
        {"real_time_factor", read_factor, .offset = offsetof(struct scene, real_time_factor)},
        {.name = "wait_for"},
        {0},
    };
    return read_keys(loader, entry, keys, scene);
}

static int read_ground(struct loader *loader, const struct entry *entry, void *to)
{
    struct world *world = to;
    if (entry->value->kind == NODE_MAP) {
        world->has_ground = true;
        return read_keys(loader, entry, SURFACE_KEYS, &world->ground);
    }
    if (read_switch(loader, entry, &world->has_ground) < 0)
        return wrong_value(loader, entry, "true, false, or a map such as {friction: 0.8}");
    return 0;
}

static int read_paths(struct loader *loader, const struct entry *entry, void *to)
{
    const char *file = ((const struct scene *)to)->file, *slash = strrchr(file, '/');
    size_t count;
    if (expect_list(loader, entry, &count) < 0 ||
        check_limit(loader, COUNT_PATHS, count, entry->key, entry->place) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct entry item = list_item(entry, i);
        const char *path;
        struct stat status;
        if (read_text(loader, &item, &path) < 0)
            return -1;
        if (*path == '/')
            path = uri_rooted(loader, path, loader->arena);
        else if (slash)
            path = arena_format(loader->arena, "%.*s/%s", (int)(slash - file), file, path);
        /* Not an error: one scene may list where each of several machines keeps its models. */
        if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            report_warning(loader->report, item.place,
                           "'%s' is not a folder; paths are relative to the scene file", path);
        words_add(loader->arena, &loader->paths, path);
    }
    return 0;
}

static int read_participants(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, FEWEST_PARTICIPANTS, MOST_PARTICIPANTS, to);
}

static int read_copies(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 0, MOST_COPIES, to);
}

static int read_spare_values(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 0, MOST_SPARE_VALUES, to);
}

static int read_megabytes(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_count(loader, entry, 0, MOST_SPARE_MEGABYTES, to) < 0)
        return -1;
    *(size_t *)to *= MEGABYTE;
    return 0;
}

static int read_history(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_count(loader, entry, 0, MOST_HISTORY_MEGABYTES, to) < 0)
        return -1;
    *(size_t *)to *= MEGABYTE;
    return 0;
}

static int read_limits(struct loader *loader, const struct entry *entry, void *scene)
{
    static const struct key keys[] = {
        {"participants", read_participants, .offset = offsetof(struct scene, most_participants)},
        {"values", read_spare_values, .offset = offsetof(struct scene, spare_values)},
        {"history", read_history, .offset = offsetof(struct scene, history_bytes)},
        {"geometry", read_megabytes, .offset = offsetof(struct scene, spare_geometry)},
        {"images", read_megabytes, .offset = offsetof(struct scene, spare_images)},
        {0},
    };
    return read_keys(loader, entry, keys, scene);
}

/* Here alone a plain number is in degrees. */
static int read_degrees(struct loader *loader, const struct entry *entry, int most, double *to)
{
    const char *text = entry->value->text;
    const char *expected = arena_format(loader->arena, "degrees from %d to %d", -most, most);
    if (!angle_unit_fits(number_parse_angle(text, to), "rad"))
        return read_between(loader, entry, -most, most, expected, to);
    if (strstr(text, "rad"))
        *to *= 180 / M_PI;
    else
        number_scan(text, to);
    return fabs(*to) <= most ? 0 : wrong_value(loader, entry, expected);
}

static int read_latitude(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 90, to);
}

static int read_longitude(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 180, to);
}

static int read_heading(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 360, to);
}

static int read_origin(struct loader *loader, const struct entry *entry, void *to)
{
    static const struct key keys[] = {
        {"latitude", read_latitude, offsetof(struct geodetic, latitude), .required = true},
        {"longitude", read_longitude, offsetof(struct geodetic, longitude), .required = true},
        {"altitude", read_number, .offset = offsetof(struct geodetic, altitude)},
        {"heading", read_heading, .offset = offsetof(struct geodetic, heading)},
        {0},
    };
    struct scene *scene = to;
    scene->has_origin = true;
    scene->origin = (struct geodetic){0};
    return read_keys(loader, entry, keys, &scene->origin);
}

static int read_world(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    const char *name;
    struct model_file file;
    if (read_text(loader, entry, &name) < 0 ||
        model_file_load(loader, name, entry->place, &file) < 0)
        return -1;
    if (file.kind != FILE_SDF_WORLD)
        return report_error(loader->report, entry->place,
                            "'%.200s' holds one model and no SDF <world>; list it under 'objects'",
                            name);
    scene->step_source = isnan(file.step_size) ? NULL : name;
    scene->gravity_source = file.sets_gravity ? name : NULL;
    return take_models(loader, &file, entry->place, scene);
}

/* The world comes before the keys that win over it. Those without a reader come after the rest. */
static const struct key SCENE_KEYS[] = {
    {.name = "version"},
    {"engine", read_engine, .offset = 0},
    {"paths", read_paths, .offset = 0},
    {"world", read_world, .offset = 0},
    {"clock", read_clock, .offset = 0},
    {"gravity", read_vector, .offset = offsetof(struct scene, world.gravity)},
    {"origin", read_origin, .offset = 0},
    {"wind", read_air_group, .offset = offsetof(struct scene, air)},
    {"atmosphere", read_air_group, .offset = offsetof(struct scene, air)},
    {"magnetic_field", read_magnetic_field, .offset = 0},
    {"ground", read_ground, .offset = offsetof(struct scene, world)},
    {"seed", read_whole, .offset = offsetof(struct scene, seed)},
    {"copies", read_copies, .offset = offsetof(struct scene, copies)},
    {"limits", read_limits, .offset = 0},
    {.name = "objects"},
    {.name = "channels"},
    {.name = "adapters"},
    {.name = "fmus"},
    {0},
};

static int read_scene(struct loader *loader, const struct entry *root, const char *autopilot,
                      struct scene *scene)
{
    const struct entry *version = entry_find(root, "version"), *fmus = entry_find(root, "fmus");
    const struct entry *objects = entry_find(root, "objects");
    const struct entry *channels = entry_find(root, "channels");
    /* The version comes first, since it explains the unknown keys of a newer scene. */
    if ((version && read_version(loader, version) < 0) ||
        read_keys(loader, root, SCENE_KEYS, scene) < 0)
        return -1;
    if (entry_find(entry_find(root, "clock"), "step"))
        scene->step_source = scene->file;
    if (entry_find(root, "gravity"))
        scene->gravity_source = scene->file;
    if (choose_autopilots(loader, autopilot, entry_find(root, "adapters"), scene) < 0 ||
        read_objects(loader, objects, scene) < 0 ||
        (channels && read_channels(loader, channels, scene) < 0) ||
        read_adapters(loader, entry_find(root, "adapters"), scene) < 0 ||
        (fmus && read_fmus(loader, fmus, scene) < 0))
        return -1;
    return read_wait_for(loader, entry_find(entry_find(root, "clock"), "wait_for"), objects, scene);
}

/* `clock` is the scene's entry, or NULL. */
static int apply_flags(struct loader *loader, const struct scene_flags *flags,
                       const struct entry *clock, struct scene *scene)
{
    char text[NUMBER_BYTES];
    const char *factor =
        isnan(flags->real_time_factor) ? NULL : number_format(text, flags->real_time_factor);
    if (read_flag(loader, "--engine", flags->engine, read_engine, scene) < 0 ||
        read_flag(loader, "--mode", flags->mode, read_mode, &scene->mode) < 0 ||
        read_flag(loader, "--copies", flags->copy_count, read_copies, &scene->copies) < 0 ||
        read_flag(loader, "--rtf", factor, read_factor, &scene->real_time_factor) < 0)
        return -1;
    /* A 0 in the file was written for lockstep, so the flag's mode brings its own default. */
    if (isnan(scene->real_time_factor) || (flags->mode && !factor && scene->real_time_factor == 0))
        scene->real_time_factor = scene->mode == YOKE_REALTIME ? 1 : 0;
    if (scene->mode != YOKE_REALTIME || scene->real_time_factor > 0)
        return 0;
    const struct entry *written = factor ? NULL : entry_find(clock, "real_time_factor");
    return report_error(loader->report, written ? written->place : NOWHERE,
                        "realtime mode follows the clock, so its real-time factor cannot be 0; "
                        "give one above 0, as with --rtf 1, or use lockstep to run unthrottled");
}

static struct scene default_scene(const char *file)
{
    return (struct scene){
        .file = file,
        .engine = DEFAULT_ENGINE,
        .mode = YOKE_LOCKSTEP,
        .real_time_factor = NAN, /* until the mode is final */
        .most_participants = DEFAULT_PARTICIPANTS,
        .spare_values = DEFAULT_SPARE_VALUES,
        .spare_geometry = (size_t)DEFAULT_SPARE_MEGABYTES * MEGABYTE,
        .history_bytes = (size_t)DEFAULT_HISTORY_MEGABYTES * MEGABYTE,
        .air = STILL_AIR,
        .spare_images = (size_t)DEFAULT_IMAGE_MEGABYTES * MEGABYTE,
        .world = {.step_size = DEFAULT_STEP_SIZE,
                  .gravity = {0, 0, -9.81},
                  .ground = {.type = YOKE_PLANE,
                             .pose = POSE_IDENTITY,
                             .color = {0.5F, 0.5F, 0.5F, 1},
                             .friction = DEFAULT_FRICTION}},
    };
}

static int read_file(struct loader *loader, const struct scene_flags *flags, struct scene *scene)
{
    char *bytes;
    size_t size;
    if (loader_read_file(loader, scene->file, NOWHERE, &bytes, &size, loader->arena) < 0)
        return -1;
    if (loader_is_model(bytes, size)) {
        if (wrap_bare_file(loader, flags, scene) < 0)
            return -1;
        return apply_flags(loader, flags, NULL, scene);
    }
    const struct node *bare = bare_flags(flags, loader->arena).value;
    if (bare->count)
        return report_error(loader->report, (struct place){scene->file, 0},
                            "--%s is for a bare model, and this is a scene; give the object a "
                            "'%s' key instead",
                            bare->entries->key, bare->entries->key);
    struct entry root;
    if (document_parse(scene->file, bytes, size, &root, loader->arena, loader->report) < 0)
        return -1;
    if (flags->arguments.count && !entry_find(&root, "world"))
        return report_error(loader->report, (struct place){scene->file, 0},
                            "--arg is for a bare xacro file or a scene's 'world'; give the object "
                            "an 'args' key instead");
    const char *public = scene_without_secrets(&root, loader->arena);
    if (public)
        loader_keep(loader, scene->file, public, strlen(public));
    const struct entry *engine = entry_find(&root, "engine");
    if (engine && !flags->engine)
        loader->engine = engine->value->text;
    if (read_scene(loader, &root, flags->autopilot, scene) < 0)
        return -1;
    return apply_flags(loader, flags, entry_find(&root, "clock"), scene);
}

int scene_load(struct scene *scene, const char *file, const struct scene_flags *flags,
               struct arena *arena, struct report *report)
{
    const char *engine = flags->engine ? flags->engine : DEFAULT_ENGINE;
    struct loader loader = scene_loader(flags, flags->paths, engine, arena, report);
    *scene = default_scene(arena_text(arena, with_root(&loader, file)));
    if (take_argument_flags(&loader, flags->arguments) < 0 || read_file(&loader, flags, scene) < 0)
        return -1;
    settle_magnetic_field(scene);
    if (scene->copies) /* nothing can be added to them */
        scene->spare_values = scene->spare_geometry = scene->spare_images = 0;
    record_sources(&loader, flags, scene);
    return 0;
}
