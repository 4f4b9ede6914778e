/* Changing the world's shape, loading another, and saving it. */
#include "kernel/commands/request.h"
#include "kernel/formats/sdf/write/save.h"

enum { MOST_DEEDS = 100000 };

/* The items of an order to build. */
enum { VERB, OWNER, NAME, TEXT, FOLDER, BUILD_ITEMS };

/* What was done to an object that came and went need not be kept, unless others had joints to it.
 */
static bool forget_object(struct situation *next, const struct situation *live, const char *name)
{
    size_t first = next->deed_count, kept;
    for (size_t i = 0; i < next->deed_count; i++)
        if (next->deeds[i]->creates && !strcmp(next->deeds[i]->object, name))
            first = i;
    if (first == next->deed_count)
        return false;
    for (size_t i = first; i < next->deed_count; i++)
        if (next->deeds[i]->joins)
            return false;
    /* What an edit has made of the scene's arrays lies in its deed. */
    next->scene = scene_copy(&next->scene, &next->arena);
    kept = first;
    for (size_t i = first; i < next->deed_count; i++) {
        if (strcmp(next->deeds[i]->object, name) != 0)
            next->deeds[kept++] = next->deeds[i];
        else if (i >= live->deed_count || live->deeds[i] != next->deeds[i])
            arena_free(&(struct arena){next->deeds[i]->arena.newest}); /* a snapshot brought it */
    }
    next->deed_count = kept;
    return true;
}

/* A new joint may have the axes of a broken one, but not the efforts that were added to that. */
static void drop_efforts(struct situation *next, size_t object, const char *joint)
{
    const struct model *model = &next->scene.world.models[object];
    struct owner *owner = &next->owners[object];
    size_t kept = 0;
    for (size_t i = 0; i < owner->push_count; i++) {
        size_t axis = owner->pushes[i].axis;
        if (axis == NONE || strcmp(model->joints[model->axes[axis].joint].name, joint) != 0)
            owner->pushes[kept++] = owner->pushes[i];
    }
    owner->push_count = kept;
}

/* `items` may get another text. */
static int edit_scene(struct request *request, struct situation *next, struct deed *deed,
                      yoke_override *items)
{
    struct scene *scene = &next->scene;
    const char *verb = items[VERB].path, *name = arena_text(&deed->arena, items[NAME].path),
               *rest = NULL;
    struct scene_edit edit = {scene,
                              &request->simulation->flags,
                              items[TEXT].path,
                              items[FOLDER].path,
                              &deed->arena,
                              &request->report,
                              .copy_arena = &next->arena};
    struct part part = {0};
    int status;
    deed->creates = !strcmp(verb, "create");
    deed->joins = !strcmp(verb, "add_joint");
    if (!deed->creates &&
        find_object(request, &scene->world, items[OWNER].path, &rest, &part.object) < 0)
        return -1;
    deed->object = arena_text(&deed->arena, deed->creates ? items[OWNER].path
                                                          : scene->world.models[part.object].name);
    if (deed->creates) {
        status = scene_add_object(&edit, deed->object);
    } else if (!strcmp(verb, "add_shape")) {
        status = find_link(request, &scene->world, items[OWNER].path, &part) < 0
                     ? -1
                     : scene_add_shape(&edit, deed->object,
                                       scene->world.models[part.object].links[part.index].name);
    } else if (!strcmp(verb, "break_joint")) {
        if ((status = find_joint(request, &scene->world, items[OWNER].path, &part)) == 0)
            scene_break_joint(scene, part.object, part.index, &deed->arena);
    } else if (rest) {
        return refuse(request, "'%s' is not an object", items[OWNER].path);
    } else if (deed->joins) {
        if ((status = scene_add_joint(&edit, deed->object, name, &items[TEXT].path)) == 0)
            drop_efforts(next, part.object, name);
    } else if (!strcmp(verb, "add_link")) {
        status = scene_add_link(&edit, deed->object, name);
    } else {
        status = strcmp(verb, "remove") ? refuse(request, "'%s' builds nothing", verb)
                                        : scene_remove_object(&edit, deed->object);
    }
    deed->files = edit.files;
    if (status == 0 && !deed->creates)
        next->owners[part.object].engine_state.count = 0;
    return status;
}

static int build(struct request *request, struct situation *next, const yoke_override *given)
{
    if (next->deed_count == MOST_DEEDS)
        return refuse(
            request, "the world has been rebuilt %d times since the last reset, which is the limit",
            MOST_DEEDS);
    struct arena first = {0};
    struct deed *deed = ARENA_NEW(&first, struct deed, 1);
    deed->arena = first;
    yoke_override items[BUILD_ITEMS];
    memcpy(items, given, sizeof items);
    size_t owners = owner_count(next);
    if (edit_scene(request, next, deed, items) < 0) {
        arena_free(&(struct arena){deed->arena.newest});
        return -1;
    }
    deed->order = pack_items(items, BUILD_ITEMS, &deed->arena, &deed->size);
    for (size_t i = 0; i < deed->files.count; i++)
        *ARENA_APPEND(&request->arena, request->files.items, request->files.count) =
            arena_text(&request->arena, deed->files.items[i]);
    next->shape = ++request->simulation->shapes;
    situation_match_owners(next, owners);
    if (!strcmp(items[VERB].path, "remove") &&
        forget_object(next, request->simulation->now, deed->object))
        arena_free(&(struct arena){deed->arena.newest});
    else
        *ARENA_APPEND(&next->arena, next->deeds, next->deed_count) = deed;
    return 0;
}

int deed_repeat(struct request *request, struct situation *next, const void *order, size_t size,
                const char *scene_was_in)
{
    yoke_override *items;
    size_t count;
    if (read_items(request, order, size, &items, &count) < 0)
        return -1;
    if (count != BUILD_ITEMS)
        return refuse(request, "the command is damaged");
    items[FOLDER].path = origin_follow(request, items[FOLDER].path, scene_was_in);
    return build(request, next, items);
}

static int build_now(struct request *request)
{
    struct situation *next = simulation_present(request->simulation);
    return conclude(request, next, build(request, next, request->items));
}

#define BUILDS(name)                                                                               \
    int verb_##name(struct request *request)                                                       \
    {                                                                                              \
        return build_now(request);                                                                 \
    }

BUILDS(create)
BUILDS(remove)
BUILDS(add_link)
BUILDS(add_shape)
BUILDS(add_joint)
BUILDS(break_joint)

int physics_break_joint(struct simulation *simulation, size_t object, size_t joint,
                        struct report *report)
{
    const struct model *model = &simulation->now->scene.world.models[object];
    struct request request = {.simulation = simulation};
    const char *path =
        arena_format(&request.arena, "%s/%s", model->name, model->joints[joint].name);
    request.items = (yoke_override[BUILD_ITEMS]){
        {.path = "break_joint"}, {.path = path}, {.path = ""}, {.path = ""}, {.path = "/"}};
    int status = build_now(&request);
    if (status < 0)
        report_keep(report, NOWHERE, "joint '%s' is overloaded, and cannot break: %s", path,
                    request.report.error);
    arena_free(&request.arena);
    return status;
}

int verb_watch(struct request *request)
{
    struct simulation *simulation = request->simulation;
    const char *name = request->items[OWNER].path;
    size_t object;
    if (find_object(request, &simulation->now->scene.world, name, NULL, &object) < 0)
        return -1;
    request->unrecorded = simulation->now->scene.objects[object].watched;
    if (request->unrecorded)
        return 0;
    struct situation *next = simulation_present(simulation);
    next->scene.objects[object].watched = true;
    keep_values(simulation, next);
    if (conclude(request, next, 0) < 0)
        return -1;
    if (find_object(request, &simulation->pristine->scene.world, name, NULL, &object) == 0)
        simulation->pristine->scene.objects[object].watched = true;
    return 0;
}

static int check_step(struct request *request, const struct situation *loaded)
{
    const char *holder = request->asker.period_holder(request->asker.context);
    if (!holder || loaded->scene.world.step_size == request->simulation->now->scene.world.step_size)
        return 0;
    request->error = YOKE_ERROR_BUSY;
    return refuse(request, "%s has another clock.step, and the period of %s depends on this one",
                  loaded->scene.file, holder);
}

int verb_load(struct request *request)
{
    struct simulation *simulation = request->simulation;
    const struct scene *scene = &simulation->now->scene;
    const char *file = request->items[OWNER].path;
    struct arena files = {0};
    struct scene_flags flags = simulation->flags;
    flags.engine = arena_text(&files, scene->engine);
    flags.mode = yoke_clock_mode_name(scene->mode);
    flags.real_time_factor = scene->real_time_factor;
    flags.base = file[0] ? NULL : flags.base;
    file = !file[0]         ? arena_text(&files, scene->arguments.items[scene->arguments.count - 1])
           : file[0] == '/' ? arena_text(&files, file)
                            : arena_format(&files, "%s/%s", request->items[FOLDER].path, file);
    struct situation *loaded =
        simulation_read_scene(simulation, file, &flags, &files, &request->report);
    if (!loaded || check_step(request, loaded) < 0) {
        situation_free(loaded, NULL);
        arena_free(&files);
        return -1;
    }
    if (simulation_adopt_scene(simulation, loaded, &files, &request->report) < 0)
        return -1;
    simulation->flags.base = flags.base;
    request->files = simulation->pristine->scene.files;
    return 0;
}

/* The scene's sensors take the place of the file's, which are among them. */
static void mount_sensors(struct model *model, const struct object *object, struct arena *arena)
{
    model->sensor_count = object->sensor_count;
    model->sensors = ARENA_NEW(arena, struct file_sensor, object->sensor_count);
    for (size_t i = 0; i < object->sensor_count; i++) {
        const struct sensor *sensor = &object->sensors[i];
        model->sensors[i] = (struct file_sensor){
            sensor->name,  sensor->type->name, model->place,
            sensor->link,  sensor->pose,       {sensor->noise[0], sensor->noise[1]},
            sensor->optics};
    }
}

int verb_save(struct request *request)
{
    struct situation *present = simulation_present(request->simulation);
    const struct scene *scene = &present->scene;
    for (size_t i = 0; i < scene->world.model_count; i++)
        mount_sensors(&scene->world.models[i], &scene->objects[i], &present->arena);
    struct saved_world saved =
        world_save(&scene->world, scene->has_origin ? &scene->origin : NULL, request->items[1].path,
                   &request->arena, &request->report);
    for (const struct saved_file *file = saved.files; file < saved.files + saved.file_count;
         file++) {
        size_t count = 1 + (file->size + sizeof(double) - 1) / sizeof(double);
        double *numbers = ARENA_NEW(&request->arena, double, count);
        numbers[0] = (double)file->size;
        memcpy(numbers + 1, file->bytes, file->size);
        *ARENA_APPEND(&request->arena, request->answer, request->answer_count) =
            (yoke_override){file->name ? file->name : "", numbers, count};
    }
    situation_free(present, request->simulation->now);
    return 0;
}
