/* A snapshot is the command "restore", with all that a run needs to go on: the edits of its world,
 * the properties that commands can set, and the state of the engine and of each device. */
#include "kernel/commands/snapshot_codec.h"
#include "kernel/devices/actuators/motors.h"
#include "shm/base/number.h"
#include "shm/base/table.h"

#define EDIT_ITEM "deed"

static void properties(struct codec *codec, struct model *model, struct object *object)
{
    codec_begin(codec, "base", model->name);
    codec_base(codec, model);
    object->watched |= (bool)codec_whole(codec, object->watched, 1); /* never taken back */
    codec_end(codec);
    codec_links(codec, model);
    codec_begin(codec, "joints", model->name);
    codec_hidden_joints(codec, model);
    for (size_t i = 0; i < model->axis_count; i++) {
        codec_axis(codec, &model->axes[i]);
        codec_number(codec, &model->axes[i].max_effort, 0, INFINITY);
        codec_number(codec, &object->motors[i].max_effort, 0, INFINITY);
    }
    codec_end(codec);
}

/* A device's state is the item "OBJECT/TYPE/NAME". One with no numbers has none. */
static const char *item_of(struct codec *codec, size_t object, size_t device)
{
    const struct device *own = &codec->draft->scene.objects[object].devices[device];
    return arena_format(&codec->request->arena, "%s/%s/%s", codec->draft->owners[object].name,
                        own->type->name, own->name);
}

static void write_devices(struct codec *codec, size_t object)
{
    const struct owner *owner = &codec->draft->owners[object];
    for (size_t i = 0; i < owner->device_count; i++)
        if (owner->devices[i].count)
            answer_with(codec->request, item_of(codec, object, i), owner->devices[i].numbers,
                        owner->devices[i].count);
}

/* A device that the snapshot lacks starts afresh. */
static void read_devices(struct codec *codec, size_t object)
{
    const struct request *request = codec->request;
    struct owner *owner = &codec->draft->owners[object];
    const struct device *devices = codec->draft->scene.objects[object].devices;
    struct table states = {0};
    for (size_t i = 0; i < owner->device_count; i++)
        if (owner->devices[i].count || devices[i].type->grows)
            table_put(&states, item_of(codec, object, i), &owner->devices[i],
                      &codec->request->arena);
    size_t length = strlen(owner->name);
    while (!codec->failed && codec->next_item < request->count &&
           !strncmp(request->items[codec->next_item].path, owner->name, length) &&
           request->items[codec->next_item].path[length] == '/') {
        codec->item = request->items[codec->next_item++];
        struct device_state *state = table_get(&states, codec->item.path);
        if (!state)
            codec_fail(codec, "the scene has no device");
        else if (!devices[state - owner->devices].type->grows && state->count != codec->item.count)
            codec_fail(codec, "the size differs of");
        else
            *state = (struct device_state){
                ARENA_COPY(&codec->draft->arena, codec->item.values, codec->item.count),
                codec->item.count, codec->item.count};
    }
}

static bool are_finite(const double *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static void check_devices(struct codec *codec, size_t object)
{
    for (size_t i = 0; i < codec->draft->owners[object].device_count && !codec->failed; i++) {
        struct device_context context =
            device_context_of(&codec->draft->scene, codec->draft->owners, object, i);
        const struct device_type *type = context.device->type;
        if (type->is_valid ? type->is_valid(&context)
                           : are_finite(context.state->numbers, context.state->count))
            continue;
        codec->item.path = item_of(codec, object, i);
        codec_fail(codec, "a value is out of range in");
    }
}

/* Another engine, or another version of it, starts from the poses and velocities alone. */
static void object(struct codec *codec, size_t index, bool same_engine)
{
    struct scene *scene = &codec->draft->scene;
    struct owner *owner = &codec->draft->owners[index];
    if (codec->version == 1) {
        read_v1_object(codec, index);
    } else {
        properties(codec, &scene->world.models[index], &scene->objects[index]);
        (codec->reading ? read_devices : write_devices)(codec, index);
    }
    codec_opaque(codec, "engine's state", owner->name, &owner->engine_state);
    codec_opaque(codec, "signals", owner->name, &owner->values);
    if (!codec->reading)
        return;
    if (!are_finite(owner->values.values, owner->values.count) ||
        !are_finite(owner->engine_state.values, owner->engine_state.count))
        codec_fail(codec, "a value is not finite in");
    check_devices(codec, index);
    if (!same_engine)
        owner->engine_state.count = owner->values.count = 0;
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
        if (edit_repeat(request, draft, item->values, item->count * sizeof(double),
                        codec->scene_was_in) < 0) {
            report_keep(&request->report, NOWHERE,
                        "the snapshot holds a change that cannot be made again: %s",
                        request->report.error);
            codec->failed = true;
        } else if (codec->next_item % EDITS_BETWEEN_COPIES == 0) {
            codec->draft = draft_copy(draft, draft->owners);
            draft_free(draft, codec->draft);
        }
    }
}

/* Where resets put each object of the scene. */
static void initial_poses(struct codec *codec, struct draft *pristine)
{
    codec_begin(codec, "initial poses", NULL);
    for (size_t i = 0; i < pristine->scene.world.model_count; i++)
        codec_pose(codec, &pristine->scene.world.models[i].pose);
    codec_end(codec);
}

static void provenance(struct codec *codec, const struct scene *scene)
{
    struct request *request = codec->request;
    uint64_t now = properties_digest(scene, codec->version > 1), then = now;
    codec_begin(codec, "scene", NULL);
    codec_large(codec, &then);
    codec_end(codec);
    codec->scene_is_edited = then != now;
    if (!codec->reading)
        answer_with(request, scene_folder(scene, &request->arena), NULL, 0);
    else if (codec->next_item < request->count)
        codec->scene_was_in = request->items[codec->next_item++].path;
}

/* 0.1.0 ran a scene at the default step even if an MJCF file in it set another. A snapshot of such
 * a run brings its step back, as loading a scene would. */
static void take_default_step(struct codec *codec, struct draft *pristine)
{
    struct request *request = codec->request;
    struct scene *scene = &codec->draft->scene;
    if (scene->step_is_native && scene->world.step_size != DEFAULT_STEP_SIZE &&
        codec->item.count == 1 && codec->item.values[0] == DEFAULT_STEP_SIZE &&
        !request->requester.period_holder(request->requester.context)) {
        scene->world.step_size = pristine->scene.world.step_size = DEFAULT_STEP_SIZE;
        codec->draft->topology = pristine->topology = ++request->batch->topologies;
    }
}

static void everything(struct codec *codec, struct draft *pristine)
{
    struct draft *draft = codec->draft;
    struct scene *scene = &draft->scene;
    const char *engine = arena_format(&codec->request->arena, "%s %s", scene->engine,
                                      codec->request->batch->interface->library_version());
    bool same_engine = !codec->reading || codec_comes_next(codec, engine);
    if (codec->reading)
        codec->next_item += codec->next_item < codec->request->count;
    else
        answer_with(codec->request, engine, NULL, 0);
    codec_begin(codec, "clock.step", NULL);
    if (codec->reading)
        take_default_step(codec, pristine);
    codec_number(codec, &scene->world.step_size, scene->world.step_size, scene->world.step_size);
    codec_end(codec);
    provenance(codec, &pristine->scene);
    codec_begin(codec, "world", NULL);
    codec_large(codec, &draft->step);
    codec_large(codec, &scene->seed);
    NUMBERS(codec, scene->world.gravity);
    codec_friction(codec, &scene->world.ground);
    codec_end(codec);
    edits(codec);
    draft = codec->draft;
    for (size_t i = 0; i < owner_count(&draft->scene) && !codec->failed; i++) {
        struct owner *owner = &draft->owners[i];
        codec_begin(codec, "controls", owner->name);
        codec_numbers(codec, owner->controls, owner->control_count * sizeof(double));
        codec_numbers(codec, owner->applied, owner->control_count * sizeof(double));
        codec_end(codec);
        if (i < draft->scene.world.model_count)
            object(codec, i, same_engine);
    }
    initial_poses(codec, pristine);
}

int verb_snapshot(struct request *request)
{
    struct codec codec = {.request = request, .draft = present_draft(request)};
    keep_values(request->instance, codec.draft);
    codec.version = SNAPSHOT_VERSION;
    answer_with(request, "restore", &(double){SNAPSHOT_VERSION}, 1);
    everything(&codec, request->batch->pristine);
    draft_free(codec.draft, request->batch->live);
    return 0;
}

int verb_restore(struct request *request)
{
    double version = setting(request, 0); /* version 1 does not give it */
    if (version != 0 && version != SNAPSHOT_VERSION)
        return refuse(request, "the snapshot is of version %s; this Yoke reads up to version %d",
                      NUMBER(version), SNAPSHOT_VERSION);
    struct draft *pristine = batch_fresh_draft(request->batch);
    struct codec codec = {request, draft_copy(pristine, pristine->owners), .reading = true,
                          .next_item = 1};
    codec.version = version == SNAPSHOT_VERSION ? SNAPSHOT_VERSION : 1;
    everything(&codec, pristine);
    if (commit_draft(request, codec.draft, codec.failed ? -1 : 0) < 0) {
        draft_free(pristine, NULL);
        return -1;
    }
    const struct scene *now = &request->batch->live->scene;
    if (codec.scene_is_edited)
        report_warning(&request->report, (struct place){now->file, 0},
                       "the snapshot was taken when the scene had other masses, frictions, gains "
                       "or gravity; the snapshot's hold until a reset");
    struct table watched = {0};
    for (size_t i = 0; i < now->world.model_count; i++)
        if (now->objects[i].watched)
            table_put(&watched, now->world.models[i].name, &now->objects[i], &request->arena);
    for (size_t i = 0; i < pristine->scene.world.model_count; i++) {
        draft_start_object(pristine, i);
        pristine->scene.objects[i].watched |= table_get(&watched, pristine->owners[i].name) != NULL;
    }
    draft_free(request->batch->pristine, NULL);
    request->batch->pristine = pristine;
    return 0;
}
