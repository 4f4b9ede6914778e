/* The top level of a scene, and what the command line has to say about it. */
#include "kernel/scene/scene.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"
#include "kernel/scene/secrets.h"
#include "shm/base/number.h"

enum { MOST_COPIES = 65536 };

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

const struct key CLOCK_KEYS[] = {
    {"step", read_step, offsetof(struct scene, world.step_size),
     DOC("number from 1e-9 to 3600", "`0.001`, unless a file gives another",
         "The simulated seconds of one physics step.")},
    {"mode", read_mode, offsetof(struct scene, mode),
     DOC("`lockstep` or `realtime`", "`lockstep`",
         "In lockstep, time waits for the controllers; in realtime it follows the wall clock and "
         "waits for nobody.")},
    {"real_time_factor", read_factor, offsetof(struct scene, real_time_factor),
     DOC("number from 0", "`0` in lockstep, `1` in realtime",
         "Simulated seconds for each second of the wall clock; 0 is as fast as possible, which "
         "realtime cannot be.")},
    {"wait_for",
     DOC("text or list of texts", "the claims of each object with `controls`, and all channels",
         "The claims without which lockstep time stands still.")},
    {0},
};

static int read_clock(struct loader *loader, const struct entry *entry, void *scene)
{
    return read_keys(loader, entry, CLOCK_KEYS, scene);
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

static int read_copies(struct loader *loader, const struct entry *entry, void *to)
{
    return read_count(loader, entry, 0, MOST_COPIES, to);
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
const struct key SCENE_KEYS[] = {
    {"version", DOC("whole number from 1 to 1", "`1`",
                    "The version of the scene format; a newer one than Yoke knows is an error.")},
    {"engine", read_engine,
     DOC("text", "`mujoco`",
         "The physics engine: `mujoco`, `ode`, or one that you have installed.")},
    {"paths", read_paths,
     DOC("text or list of texts", "",
         "Folders in which to look for `package://` and `model://` URIs, relative to the scene "
         "file.")},
    {"world", read_world,
     DOC("text", "", "An SDF world file, each of whose models becomes an object.")},
    {"clock", read_clock,
     DOC("[clock]", "",
         "The step size, and how simulated time follows the controllers or the wall clock.")},
    {"gravity", read_vector, offsetof(struct scene, world.gravity),
     DOC("list of 3 numbers", "`[0, 0, -9.81]`, unless a file gives another",
         "The acceleration of gravity in m/s², in the world's axes.")},
    {"origin", read_origin,
     DOC("[origin]", "", "Where the world's origin is on Earth, which a GPS needs.")},
    {"wind", read_air_group, offsetof(struct scene, air),
     DOC("list of 3 numbers from -1000 to 1000 or [wind]", "still air",
         "The wind; a list is its mean velocity east, north and up in m/s.")},
    {"atmosphere", read_air_group, offsetof(struct scene, air),
     DOC("[atmosphere]", "the standard atmosphere",
         "The temperature and the pressure of the air.")},
    {"magnetic_field", read_magnetic_field,
     DOC("list of 3 numbers from -100 to 100", "the Earth's at the `origin`",
         "The magnetic field east, north and up, in tesla.")},
    {"ground", read_ground, offsetof(struct scene, world),
     DOC("boolean or [surface]", "`false`", "Adds an endless plane at z = 0.")},
    {"seed", read_whole, offsetof(struct scene, seed),
     DOC("whole number from 0", "`0`", "The seed of sensor noise and turbulence, below 2^64.")},
    {"copies", read_copies, offsetof(struct scene, copies),
     DOC("whole number from 0 to 65536", "`0`",
         "Runs this many independent copies of the world; 0 is a single run.")},
    {"limits", read_limits,
     DOC("[limits]", "",
         "How much room is set aside for processes, for rewinding, and for what is added at run "
         "time.")},
    {"objects", DOC("map of [object]", "", "The robots and all other bodies, by name.")},
    {"channels", DOC("map of [channel]", "", "Values that one process passes to others, by name.")},
    {"adapters",
     DOC("[adapters]", "",
         "The programs that `yoke run` starts beside the simulation, with their settings.")},
    {"fmus", DOC("map of [FMU]", "", "The co-simulation FMUs to run, by name.")},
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
        .air = STILL_AIR,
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
    set_default_limits(scene);
    if (take_argument_flags(&loader, flags->arguments) < 0 || read_file(&loader, flags, scene) < 0)
        return -1;
    settle_magnetic_field(scene);
    if (scene->copies) /* nothing can be added to them */
        scene->spare_values = scene->spare_geometry = scene->spare_images = 0;
    record_sources(&loader, flags, scene);
    return 0;
}
