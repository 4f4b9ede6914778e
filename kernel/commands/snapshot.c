/* A snapshot is the command "restore". It holds what the run did to its scene: the edits of its
 * shape, the properties that were set, and the state of each object and channel. Restoring does all
 * that to the scene as it now is. Items are named "KIND of NAME", and come in the order below. */
#include "kernel/commands/properties.h"
#include "kernel/commands/snapshot_codec.h"
#include "kernel/model/mounting.h"
#include "shm/base/number.h"

#define EDIT_ITEM "deed"

/* The scene has done what this edit would. */
static bool removes_what_is_gone(const struct codec *codec, const yoke_override *edit)
{
    const unsigned char *bytes = (const void *)edit->values;
    size_t size = edit->count * sizeof(double), at = 0;
    yoke_override verb, object;
    return item_read(bytes, size, &at, &verb) && item_read(bytes, size, &at, &object) &&
           !strcmp(verb.path, "remove") &&
           world_find_model(&codec->draft->scene.world, object.path, strlen(object.path), NULL) ==
               NONE;
}

/* Each edit leaves the arrays that it replaced in the draft, so that is copied now and then. */
static void edits(struct codec *codec)
{
    enum { EDITS_BETWEEN_COPIES = 32 };
    struct request *request = codec->request;
    for (size_t i = 0; !codec->reading && i < codec->draft->edit_count; i++)
        answer_with(request, EDIT_ITEM, codec->draft->edits[i]->command,
                    codec->draft->edits[i]->size / sizeof(double));
    while (codec->reading && codec_comes_next(codec, EDIT_ITEM)) {
        struct draft *draft = codec->draft;
        const yoke_override *item = &request->items[codec->next_item++];
        if (removes_what_is_gone(codec, item))
            continue;
        if (edit_repeat(request, draft, item->values, item->count * sizeof(double),
                        codec->scene_was_in) < 0) {
            codec_misfit(codec, "a change cannot be made again: %s", request->report.error);
        } else if (codec->next_item % EDITS_BETWEEN_COPIES == 0) {
            codec->draft = draft_copy(draft, draft->owners);
            draft_free(draft);
        }
    }
}

/* Setting a mass scales the inertia, and setting a control's mode chooses its gains. */
static bool sets_others(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (slash && !strcmp(slash, "/mass")) || strstr(path, "/control/mode[");
}

/* Those that set others come first. A path may have lost its meaning, as that of a joint whose
 * place another has taken. */
static void write_changes(struct codec *codec, const char *lines)
{
    struct request *request = codec->request;
    for (int first = 1; lines && first >= 0; first--) {
        char *rest = arena_text(&request->arena, lines);
        for (const char *path; *(path = strsep(&rest, "\n"));) {
            struct numbers values;
            if (first == sets_others(path) &&
                property_get_settable(request, codec->draft, path, &values))
                codec_opaque(codec, "change", path, &values);
        }
    }
}

static void changes(struct codec *codec)
{
    struct request *request = codec->request;
    if (!codec->reading) {
        write_changes(codec, codec->draft->changes);
        for (size_t i = 0; i < owner_count(&codec->draft->scene); i++)
            write_changes(codec, codec->draft->owners[i].changes);
        return;
    }
    yoke_override *all = NULL;
    size_t count = 0;
    for (const char *path; (path = codec_take(codec, "change"));)
        *ARENA_APPEND(&request->arena, all, count) =
            (yoke_override){path, codec->item.values, codec->item.count};
    if (count && properties_set(request, codec->draft, all, count, true) < 0)
        codec_misfit(codec, "a property cannot be set again: %s", request->report.error);
}

static void owners(struct codec *codec)
{
    const struct draft *draft = codec->draft;
    size_t objects = draft->scene.world.model_count;
    for (size_t i = 0; !codec->reading && i < owner_count(&draft->scene); i++) {
        codec_begin(codec, i < objects ? "object" : "channel", draft->owners[i].name);
        codec_owner(codec, i);
    }
    while (codec->reading) {
        const char *object = codec_take(codec, "object");
        const char *name = object ? object : codec_take(codec, "channel");
        size_t index = name ? codec_find_owner(codec, name) : NONE;
        if (index != NONE && (index < objects) != (object != NULL))
            codec_misfit(codec, "'%s' is no longer %s", name, object ? "an object" : "a channel");
        if (index == NONE || codec->failed)
            return;
        codec_owner(codec, index);
    }
}

/* What is mounted on an object that the scene has changed may not be where it was. */
static void forget_where_mounted_were(struct draft *draft)
{
    const struct world *world = &draft->scene.world;
    for (size_t i = 0; i < world->model_count; i++)
        for (size_t above = i; (above = world_parent_of(world, above)) != NONE;)
            if (!draft->owners[above].values.count)
                draft->owners[i].values.count = draft->owners[i].engine_state.count = 0;
}

/* Those that a command has set, for resets to go to. */
static void initial_poses(struct codec *codec, struct draft *pristine)
{
    struct world *world = &pristine->scene.world;
    for (size_t i = 0; !codec->reading && i < world->model_count; i++) {
        if (same_pose(world->models[i].pose, pristine->owners[i].written_pose))
            continue;
        codec_begin(codec, "initial pose", world->models[i].name);
        codec_pose(codec, &world->models[i].pose);
        codec_end(codec);
    }
    for (const char *name; codec->reading && (name = codec_take(codec, "initial pose"));) {
        size_t i = world_find_model(world, name, strlen(name), NULL);
        if (i == NONE) {
            codec_misfit(codec, "the scene no longer has '%s'", name);
            return;
        }
        codec_pose(codec, &world->models[i].pose);
        codec_end(codec);
        draft_start_object(pristine, i);
    }
}

static void engine_and_clock(struct codec *codec)
{
    struct request *request = codec->request;
    const struct scene *scene = &codec->draft->scene;
    const char *engine = arena_format(&request->arena, "%s %s", scene->engine,
                                      request->batch->interface->library_version());
    codec->same_engine = !codec->reading || codec_comes_next(codec, engine);
    if (codec->reading)
        codec->next_item += codec->next_item < request->count;
    else
        answer_with(request, engine, NULL, 0);
    double step_size = scene->world.step_size;
    codec_begin(codec, "clock.step", NULL);
    NUMBERS(codec, step_size);
    codec_end(codec);
    if (codec->version == 1)
        v1_take_step(codec, step_size);
    if (step_size != scene->world.step_size)
        codec_misfit(codec, "clock.step was %s, and is now %s", NUMBER(step_size),
                     NUMBER(scene->world.step_size));
}

static void folder(struct codec *codec)
{
    struct request *request = codec->request;
    if (!codec->reading)
        answer_with(request, scene_folder(&codec->draft->scene, &request->arena), NULL, 0);
    else if (codec->next_item < request->count)
        codec->scene_was_in = request->items[codec->next_item++].path;
}

static void everything(struct codec *codec, struct draft *pristine)
{
    struct scene *scene = &codec->draft->scene;
    engine_and_clock(codec);
    folder(codec);
    codec_begin(codec, "step", NULL);
    codec_large(codec, &codec->draft->step);
    codec_end(codec);
    if (codec->reading ? codec_comes_next(codec, "seed") : scene->seed != pristine->scene.seed) {
        codec_begin(codec, "seed", NULL);
        codec_large(codec, &scene->seed);
        codec_end(codec);
    }
    edits(codec);
    changes(codec);
    owners(codec);
    if (codec->reading)
        forget_where_mounted_were(codec->draft);
    initial_poses(codec, pristine);
    codec_begin(codec, "end", NULL);
    codec_end(codec);
}

static void read_v1(struct codec *codec, struct draft *pristine)
{
    uint64_t digest = 0;
    engine_and_clock(codec);
    codec_begin(codec, "scene", NULL);
    codec_large(codec, &digest);
    codec_end(codec);
    folder(codec);
    v1_read_world(codec);
    edits(codec);
    v1_read_owners(codec, pristine, digest);
}

int verb_snapshot(struct request *request)
{
    struct codec codec = {.request = request, .draft = present_draft(request)};
    keep_values(request->instance, codec.draft);
    codec.version = SNAPSHOT_VERSION;
    answer_with(request, "restore", &(double){SNAPSHOT_VERSION}, 1);
    everything(&codec, request->batch->pristine);
    draft_free(codec.draft);
    return 0;
}

/* The pristine draft, without the initial poses that this run has set. */
static struct draft *scene_as_written(const struct batch *batch)
{
    struct draft *draft = batch_fresh_draft(batch);
    for (size_t i = 0; i < draft->scene.world.model_count; i++) {
        draft->scene.world.models[i].pose = draft->owners[i].written_pose;
        draft_start_object(draft, i);
    }
    return draft;
}

/* Watching lasts through resets. */
static void keep_watching(struct draft *pristine, const struct scene *now, struct arena *arena)
{
    struct table watched = {0};
    for (size_t i = 0; i < now->world.model_count; i++)
        if (now->objects[i].watched)
            table_put(&watched, now->world.models[i].name, &now->objects[i], arena);
    for (size_t i = 0; i < pristine->scene.world.model_count; i++)
        pristine->scene.objects[i].watched |= table_get(&watched, pristine->owners[i].name) != NULL;
}

int verb_restore(struct request *request)
{
    double version = setting(request, 0); /* version 1 does not give it */
    if (version != 0 && version != SNAPSHOT_VERSION)
        return refuse(request, "the snapshot is of version %s; this Yoke reads up to version %d",
                      NUMBER(version), SNAPSHOT_VERSION);
    struct draft *pristine = scene_as_written(request->batch);
    struct codec codec = {request, draft_copy(pristine, pristine->owners), .reading = true,
                          .next_item = 1};
    codec.version = version == SNAPSHOT_VERSION ? SNAPSHOT_VERSION : 1;
    (codec.version == 1 ? read_v1 : everything)(&codec, pristine);
    request->error = YOKE_ERROR_INVALID;
    if (commit_draft(request, codec.draft, codec.failed ? -1 : check_step(request, codec.draft)) <
        0) {
        draft_free(pristine);
        return -1;
    }
    if (request->batch->live->scene.copies) { /* whose initial poses are always the scene's */
        draft_free(pristine);
        return 0;
    }
    keep_watching(pristine, &request->batch->live->scene, &request->arena);
    draft_free(request->batch->pristine);
    request->batch->pristine = pristine;
    return 0;
}
