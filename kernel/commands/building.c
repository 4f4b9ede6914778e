/* Editing the world's objects, links and joints, loading another, and saving it. */
#include "kernel/commands/request.h"
#include "kernel/devices/forces/pushes.h"
#include "kernel/formats/sdf/write/save.h"
#include "kernel/scene/fmus.h"

enum { MOST_EDITS = 100000 };

/* The items of a command that edits. In a stored "create", NAME holds what its xacro expanded to.
 */
enum { VERB, OWNER, NAME, TEXT, FOLDER, BUILD_ITEMS };

/* Drops the edits of an object that was created and is now removed, so that snapshots stay small.
 * Not if a joint was added since, which may have involved it. */
static bool forget_object(struct draft *next, const char *name)
{
    size_t first = next->edit_count, kept;
    for (size_t i = 0; i < next->edit_count; i++)
        if (next->edits[i]->creates && !strcmp(next->edits[i]->object, name))
            first = i;
    if (first == next->edit_count)
        return false;
    for (size_t i = first; i < next->edit_count; i++)
        if (next->edits[i]->adds_joint)
            return false;
    /* The scene may still point into the arenas of the records that are about to go. */
    next->scene = scene_copy(&next->scene, &next->arena);
    kept = first;
    for (size_t i = first; i < next->edit_count; i++) {
        if (strcmp(next->edits[i]->object, name) != 0)
            next->edits[kept++] = next->edits[i];
        else
            edit_release(next->edits[i]);
    }
    next->edit_count = kept;
    return true;
}

/* A new joint may have the axes of a broken one, but not the efforts that were added to that. */
static void drop_efforts(struct draft *next, size_t object, const char *joint)
{
    const struct model *model = &next->scene.world.models[object];
    struct device_state *state = &next->owners[object].devices[PUSHES_DEVICE];
    struct push *pushes = pushes_in(state);
    size_t kept = 0;
    for (size_t i = 0; i < state->count / PUSH_NUMBERS; i++)
        if (pushes[i].axis < 0 ||
            strcmp(model->joints[model->axes[(size_t)pushes[i].axis].joint].name, joint) != 0)
            pushes[kept++] = pushes[i];
    state->count = kept * PUSH_NUMBERS;
}

/* `items` may get other texts. */
static int edit_scene(struct request *request, struct draft *next, struct edit_record *record,
                      yoke_override *items)
{
    struct scene *scene = &next->scene;
    const char *verb = items[VERB].path, *name = arena_text(&record->arena, items[NAME].path),
               *rest = NULL;
    struct scene_edit edit = {
        scene,          &request->batch->flags, items[TEXT].path,          items[FOLDER].path,
        &record->arena, &request->report,       .copy_arena = &next->arena};
    struct object_member member = {0};
    int status;
    edit.index = next->edit_count;
    edit.is_repeat = is_verb(request, "restore");
    record->creates = !strcmp(verb, "create");
    record->adds_joint = !strcmp(verb, "add_joint");
    if (!record->creates &&
        find_object(request, &scene->world, items[OWNER].path, &rest, &member.object) < 0)
        return -1;
    record->object =
        arena_text(&record->arena,
                   record->creates ? items[OWNER].path : scene->world.models[member.object].name);
    if (record->creates) {
        edit.expansion = *name ? name : NULL;
        status = scene_add_object(&edit, record->object);
        items[NAME].path = edit.expansion ? edit.expansion : "";
    } else if (!strcmp(verb, "add_shape")) {
        status =
            find_link(request, &scene->world, items[OWNER].path, &member, &(struct site){0}) < 0
                ? -1
                : scene_add_shape(&edit, record->object, rest);
    } else if (!strcmp(verb, "break_joint")) {
        if ((status = find_joint(request, &scene->world, items[OWNER].path, &member)) == 0)
            scene_break_joint(scene, member.object, member.index, &record->arena);
    } else if (rest) {
        return refuse(request, "'%s' is not an object", items[OWNER].path);
    } else if (record->adds_joint) {
        if ((status = scene_add_joint(&edit, record->object, name, &items[TEXT].path)) == 0)
            drop_efforts(next, member.object, name);
    } else if (!strcmp(verb, "add_link")) {
        status = scene_add_link(&edit, record->object, name);
    } else {
        status = strcmp(verb, "remove") ? refuse(request, "'%s' builds nothing", verb)
                                        : scene_remove_object(&edit, record->object);
    }
    record->files = edit.files;
    record->sources = edit.sources;
    if (status == 0 && !record->creates)
        next->owners[member.object].engine_state.count = 0;
    return status;
}

static int build(struct request *request, struct draft *next, const yoke_override *given)
{
    if (next->edit_count == MOST_EDITS)
        return refuse(
            request, "the world has been rebuilt %d times since the last reset, which is the limit",
            MOST_EDITS);
    struct arena first = {0};
    struct edit_record *record = ARENA_NEW(&first, struct edit_record, 1);
    record->arena = first;
    yoke_override items[BUILD_ITEMS];
    memcpy(items, given, sizeof items);
    size_t owners = owner_count(&next->scene);
    if (edit_scene(request, next, record, items) < 0) {
        arena_free(&(struct arena){record->arena.newest});
        return -1;
    }
    record->command = pack_items(items, BUILD_ITEMS, &record->arena, &record->size);
    request->sources = record->sources;
    next->topology = ++request->batch->topologies;
    draft_match_owners(next, owners);
    if (!strcmp(items[VERB].path, "remove") && forget_object(next, record->object))
        arena_free(&(struct arena){record->arena.newest});
    else
        *ARENA_APPEND(&next->arena, next->edits, next->edit_count) = record;
    return 0;
}

int edit_repeat(struct request *request, struct draft *next, const void *order, size_t size,
                const char *scene_was_in)
{
    yoke_override *items;
    size_t count;
    if (read_items(request, order, size, &items, &count) < 0)
        return -1;
    if (count != BUILD_ITEMS)
        return refuse(request, "the command is damaged");
    items[FOLDER].path = follow_folder(request, items[FOLDER].path, scene_was_in);
    return build(request, next, items);
}

int verb_build(struct request *request, struct draft *next)
{
    return build(request, next, request->items);
}

static void break_joint(struct batch *batch, struct instance *instance, size_t object, size_t joint)
{
    const struct model *model = &instance->scene->world.models[object];
    struct request request = {.batch = batch, .instance = instance};
    const char *path =
        arena_format(&request.arena, "%s/%s", model->name, model->joints[joint].name);
    request.items = (yoke_override[BUILD_ITEMS]){
        {.path = "break_joint"}, {.path = path}, {.path = ""}, {.path = ""}, {.path = "/"}};
    struct draft *next = present_draft(&request);
    if (commit_draft(&request, next, verb_build(&request, next)) < 0) {
        report_keep(&instance->fault, NOWHERE, "joint '%s' is overloaded, and cannot break: %s",
                    path, request.report.error);
        instance->faulted = true;
    }
    arena_free(&request.arena);
}

bool step_and_handle_events(struct batch *batch, struct instance *instance)
{
    if (instance->awaited || instance->may_have_tracks) {
        batch_catch_up(batch);
        if (!instance->faulted)
            end_overruled_tracks(batch, instance);
        if (instance->faulted)
            return false;
    }
    struct step_event event = instance_step(instance);
    if (event.kind == EVENT_JOINT_OVERLOADED)
        break_joint(batch, instance, event.object, event.joint);
    return !instance->faulted;
}

int verb_watch(struct request *request)
{
    const char *name = request->items[OWNER].path;
    size_t object;
    if (find_object(request, &request->batch->live->scene.world, name, NULL, &object) < 0)
        return -1;
    request->unrecorded = request->batch->live->scene.objects[object].watched;
    if (request->unrecorded)
        return 0;
    struct draft *next = present_draft(request);
    next->scene.objects[object].watched = true;
    keep_values(request->instance, next);
    if (commit_draft(request, next, 0) < 0)
        return -1;
    if (find_object(request, &request->batch->pristine->scene.world, name, NULL, &object) == 0)
        request->batch->pristine->scene.objects[object].watched = true;
    return 0;
}

int check_step(struct request *request, const struct draft *loaded)
{
    if (loaded->scene.world.step_size == request->batch->live->scene.world.step_size)
        return 0;
    const char *holder = request->requester.period_holder(request->requester.context);
    if (!holder)
        return 0;
    request->error = YOKE_ERROR_BUSY;
    return refuse(request, "%s has another clock.step, and the period of %s depends on this one",
                  loaded->scene.file, holder);
}

int verb_load(struct request *request)
{
    const struct scene *scene = &request->batch->live->scene;
    const char *file = request->items[OWNER].path;
    struct arena files = {0};
    struct scene_flags flags = request->batch->flags;
    flags.engine = arena_text(&files, scene->engine);
    flags.mode = yoke_clock_mode_name(scene->mode);
    flags.real_time_factor = scene->real_time_factor;
    flags.base = file[0] ? NULL : flags.base;
    flags.arguments.count = file[0] ? 0 : flags.arguments.count;
    file = !file[0]         ? arena_text(&files, scene->arguments.items[scene->arguments.count - 1])
           : file[0] == '/' ? arena_text(&files, file)
                            : arena_format(&files, "%s/%s", request->items[FOLDER].path, file);
    struct draft *loaded = batch_read_scene(request->batch, file, &flags, &files, &request->report);
    if (!loaded || check_step(request, loaded) < 0 ||
        scene_check_same_fmus(scene, &loaded->scene, &request->report) < 0) {
        draft_free(loaded);
        arena_free(&files);
        return -1;
    }
    if (batch_replace_scene(request->batch, loaded, &files, &request->report) < 0)
        return -1;
    request->batch->flags.base = flags.base;
    request->batch->flags.arguments = flags.arguments;
    return 0;
}

/* The object's devices take the place of its file's, which are among them. */
static void describe_devices(struct model *model, const struct object *object, struct arena *arena)
{
    model->device_count = 0;
    for (const struct device *d = object->devices; d < object->devices + object->device_count; d++)
        if ((d->type->kind != DEVICE_IMPLIED || d->type == &control_filter_device) &&
            strcmp(d->type->name, NATIVE_SENSOR) != 0 &&
            (d->axis == NONE || !scene_joint_broken(model, model->axes[d->axis].joint)))
            *ARENA_APPEND(arena, model->devices, model->device_count) = device_describe(d, arena);
}

int verb_save(struct request *request)
{
    struct draft *present = present_draft(request);
    const struct scene *scene = &present->scene;
    for (size_t i = 0; i < scene->world.model_count; i++)
        describe_devices(&scene->world.models[i], &scene->objects[i], &present->arena);
    struct saved_world saved =
        world_save(&scene->world, scene->has_origin ? &scene->origin : NULL, &scene->air,
                   scene->seed, request->items[1].path, &request->arena, &request->report);
    for (const struct saved_file *file = saved.files; file < saved.files + saved.file_count;
         file++) {
        size_t count = 1 + (file->size + sizeof(double) - 1) / sizeof(double);
        double *numbers = ARENA_NEW(&request->arena, double, count);
        numbers[0] = (double)file->size;
        memcpy(numbers + 1, file->bytes, file->size);
        *ARENA_APPEND(&request->arena, request->answer, request->answer_count) =
            (yoke_override){file->name ? file->name : "", numbers, count};
    }
    draft_free(present);
    return saved.file_count ? 0 : -1;
}
