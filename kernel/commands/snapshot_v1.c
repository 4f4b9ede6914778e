/* Reads snapshots of version 1. They name objects, but hold joints and controls by position. They
 * have every property, changed or not, and a digest of those that the scene then had. */
#include "kernel/commands/properties.h"
#include "kernel/commands/snapshot_codec.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/actuators/native_actuators.h"
#include "kernel/devices/actuators/prescribed_base.h"
#include "kernel/devices/forces/pushes.h"
#include "shm/base/hash.h"
#include "shm/base/number.h"

/* 0.1.0 ran a scene at the default step even if an MJCF file in it set another. A snapshot of such
 * a run brings its step back, until a reset. */
void v1_take_step(struct codec *codec, double step_size)
{
    struct request *request = codec->request;
    struct scene *scene = &codec->draft->scene;
    if (!scene->step_is_native || scene->world.step_size == DEFAULT_STEP_SIZE ||
        step_size != DEFAULT_STEP_SIZE)
        return;
    scene->world.step_size = DEFAULT_STEP_SIZE;
    codec->draft->topology = ++request->batch->topologies;
    for (size_t i = 0; i < scene->world.model_count; i++)
        motors_tune(&scene->world, i, &scene->objects[i], 0,
                    servos_in(&codec->draft->owners[i].devices[MOTORS_DEVICE]));
}

void v1_read_world(struct codec *codec)
{
    struct scene *scene = &codec->draft->scene;
    codec_begin(codec, "world", NULL);
    codec_large(codec, &codec->draft->step);
    codec_large(codec, &scene->seed);
    NUMBERS(codec, scene->world.gravity);
    codec_friction(codec, &scene->world.ground);
    codec_end(codec);
}

/* The gains are the scene's. The stored ones only show whether a motor had another mode. */
static void read_axes(struct codec *codec, struct model *model, struct object *object,
                      struct owner *owner)
{
    double *rotor_speeds = ARENA_NEW(&codec->request->arena, double, model->axis_count);
    codec_begin(codec, "joints", model->name);
    codec_hidden_joints(codec, model);
    for (size_t i = 0; i < model->axis_count; i++) {
        struct servo *servo = &servos_in(&owner->devices[MOTORS_DEVICE])[i], stored = *servo;
        codec_axis(codec, &model->axes[i]);
        double limits[] = {model->axes[i].max_effort, object->motors[i].max_effort};
        codec_servo(codec, &model->axes[i], &object->motors[i], &stored, &rotor_speeds[i]);
        if (model->native && isinf(object->motors[i].max_effort)) /* 0.1.0 read none from MJCF */
            model->axes[i].max_effort = limits[0], object->motors[i].max_effort = limits[1];
        bool same_mode = (stored.stiffness > 0) == (servo->stiffness > 0) &&
                         (stored.damping > 0) == (servo->damping > 0);
        if (!same_mode && !scene_joint_broken(model, model->axes[i].joint))
            codec_misfit(codec, "the joint '%s/%s' is now controlled in another mode", model->name,
                         model->axes[i].name);
        servo->held = stored.held;
        servo->commanded = stored.commanded;
    }
    codec_end(codec);
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type == device_type_named("rotor"))
            owner->devices[i].numbers[0] = rotor_speeds[object->devices[i].axis];
}

/* A push has the same numbers as now, but for links and axes that count from 1. */
static void read_pushes(struct codec *codec, struct owner *owner)
{
    struct device_state *state = &owner->devices[PUSHES_DEVICE];
    codec_begin(codec, "forces", owner->name);
    size_t count = codec_whole(codec, 0, codec->item.count / PUSH_NUMBERS);
    device_state_resize(state, count * PUSH_NUMBERS, &codec->draft->arena);
    for (size_t i = 0; i < count; i++) {
        struct push *push = &pushes_in(state)[i];
        codec_numbers(codec, push, offsetof(struct push, steps_left));
        codec_number(codec, &push->steps_left, 1, INFINITY);
        push->link--, push->axis--;
    }
    codec_end(codec);
}

/* The last item lists where resets put each object. A fixed one that stands there was not moved. */
static bool is_an_initial_pose(const struct request *request, struct pose pose)
{
    const yoke_override *last = &request->items[request->count - 1];
    const struct pose *poses = (const struct pose *)last->values;
    for (size_t i = 0; i < last->count * sizeof(double) / sizeof *poses; i++)
        if (same_pose(poses[i], pose))
            return true;
    return false;
}

static void read_object(struct codec *codec, size_t index)
{
    struct model *model = &codec->draft->scene.world.models[index];
    struct object *object = &codec->draft->scene.objects[index];
    struct owner *owner = &codec->draft->owners[index];
    struct base_move unused;
    codec_begin(codec, "base", model->name);
    codec_base(codec, model);
    if (model->base == BASE_FIXED && is_an_initial_pose(codec->request, model->pose))
        model->pose = owner->written_pose;
    codec_numbers(codec,
                  model->base == BASE_PRESCRIBED ? owner->devices[BASE_DEVICE].numbers
                                                 : unused.controls,
                  sizeof unused);
    object->watched |= (bool)codec_whole(codec, 0, 1);
    codec_end(codec);
    codec_links(codec, model);
    read_axes(codec, model, object, owner);
    read_pushes(codec, owner);
    codec_opaque(codec, "engine's state", owner->name, &owner->engine_state);
    codec_opaque(codec, "signals", owner->name, &owner->values);
    codec_check_object(codec, index);
}

/* The stored signals and engine's state are of no use unless they have each link where it now is.
 */
static void drop_stale_numbers(struct codec *codec)
{
    struct arena *arena = &codec->request->arena;
    const struct scene *scene = &codec->draft->scene;
    struct signals signals = signals_of_scene(scene, arena);
    for (size_t m = 0; m < scene->world.model_count; m++) {
        const struct model *model = &scene->world.models[m];
        struct owner *owner = &codec->draft->owners[m];
        struct link_state *links = ARENA_NEW(arena, struct link_state, model->link_count);
        size_t at = signals.objects[m].links - signals.objects[m].first_value;
        size_t end = at + model->link_count * sizeof *links / sizeof(double);
        bool fits = end <= owner->values.count;
        model_link_states(model, links);
        for (size_t i = 0; fits && i < model->link_count; i++) {
            const struct link_state *stored =
                (const struct link_state *)(owner->values.values + at);
            struct pose gap = pose_compose(pose_inverse(stored[i].pose), links[i].pose);
            fits = vec3_norm(gap.position) + vec3_norm(quat_to_turn(gap.rotation)) < 1e-9;
        }
        if (!codec->same_engine || !fits)
            owner->values.count = 0;
        else if (model->site_count) /* they have no values there, and what follows has moved */
            owner->values.count = end;
        if (!codec->same_engine || (!fits && !model->native))
            owner->engine_state.count = 0;
    }
}

/* ---- Telling the run's changes from the scene's.
 *
 * Where the snapshot and the scene differ in a property, either the run set it or the scene has
 * been edited. Putting the stored values of just the edited ones into the scene gives the scene as
 * it was, and so the stored digest. That set is found by trying. */

/* In single precision and with tiny values as 0, since another build may round otherwise. */
static void mix(uint64_t *sum, const void *numbers, size_t size)
{
    for (size_t i = 0; i < size / sizeof(double); i++) {
        double number = ((const double *)numbers)[i];
        float rounded = fabs(number) < 1e-14 ? 0 : (float)number;
        *sum = hash_bytes(*sum, &rounded, sizeof rounded);
    }
}

#define MIX(sum, value) mix((sum), &(value), sizeof(value))

static uint64_t properties_digest(const struct scene *scene)
{
    uint64_t sum = HASH_START;
    MIX(&sum, scene->world.gravity);
    MIX(&sum, scene->world.ground.friction);
    for (size_t object = 0; object < scene->world.model_count; object++) {
        const struct model *model = &scene->world.models[object];
        for (const struct link *link = model->links; link < model->links + model->link_count;
             link++) {
            MIX(&sum, link->mass);
            MIX(&sum, link->center);
            MIX(&sum, link->inertia);
            for (size_t i = 0; i < link->collision_count; i++)
                MIX(&sum, link->collisions[i].friction);
        }
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis *axis = &model->axes[i];
            const struct motor *motor = &scene->objects[object].motors[i];
            bool of_file =
                model->native && motor->max_effort == interval_reach(model->native->efforts[i]);
            double numbers[] = {axis->damping, axis->friction,
                                of_file ? INFINITY : motor->max_effort, fmax(motor->kp, -1),
                                fmax(motor->kd, -1)};
            MIX(&sum, numbers);
        }
    }
    return sum;
}

struct comparison {
    struct arena *arena;
    struct owner *owner; /* being compared; NULL for the world */
    size_t count;
    struct difference {
        struct owner *owner;
        const char *path;
        void *stored, *trial; /* in the restored draft, and in a copy of the scene */
        const void *written;
        size_t size;
    } *differences;
};

static void compare(struct comparison *comparison, void *stored, void *trial, size_t size,
                    const char *path)
{
    struct arena *arena = comparison->arena;
    if (memcmp(stored, trial, size) != 0)
        *ARENA_APPEND(arena, comparison->differences, comparison->count) = (struct difference){
            comparison->owner, path, stored, trial, arena_copy(arena, trial, size, 1), size};
}

static void compare_object(struct comparison *c, struct scene *stored, size_t index,
                           struct model *trial, struct motor *trial_motors)
{
    enum { INERTIAL = sizeof(double) + sizeof(struct vec3) + sizeof(struct tensor) };
    _Static_assert(offsetof(struct link, inertia) + sizeof(struct tensor) ==
                       offsetof(struct link, mass) + INERTIAL,
                   "these three are compared as one");
    struct model *model = &stored->world.models[index];
    for (size_t i = 0; i < trial->link_count && i < model->link_count; i++) {
        struct link *link = &model->links[i], *other = &trial->links[i];
        const char *path = arena_format(c->arena, "%s/links/%s", model->name, link->name);
        compare(c, (char *)link + offsetof(struct link, mass),
                (char *)other + offsetof(struct link, mass), INERTIAL,
                arena_format(c->arena, "%s/mass", path));
        for (size_t k = 0; k < link->collision_count && k < other->collision_count; k++)
            if (link->collisions[k].friction != other->collisions[k].friction)
                compare(c, &link->collisions[k], &other->collisions[k], sizeof(struct shape),
                        arena_format(c->arena, "%s/friction", path));
    }
    for (size_t i = 0; i < shown_axis_count(trial) && i < model->axis_count; i++) {
        static const char *const names[] = {"damping", "friction", "max_effort"};
        double *ours[] = {&model->axes[i].damping, &model->axes[i].friction,
                          &stored->objects[index].motors[i].max_effort};
        double *theirs[] = {&trial->axes[i].damping, &trial->axes[i].friction,
                            &trial_motors[i].max_effort};
        for (size_t k = 0; k < COUNT_OF(names); k++)
            compare(c, ours[k], theirs[k], sizeof(double),
                    arena_format(c->arena, "%s/joints/%s[%s]", model->name, names[k],
                                 model->axes[i].name));
    }
}

/* The guess has a bit for each of the first differences, and one that inverts all. So it tries both
 * few edits among many changes, and the reverse. */
static bool is_edit(size_t guess, size_t index)
{
    return (guess & 1) != (index < 32 && guess >> (index + 1) & 1);
}

/* NONE if no guess gives the digest. */
static size_t guess_edits(const struct comparison *comparison, const struct scene *trial,
                          uint64_t digest)
{
    enum { MOST_BITS = 10 };
    size_t count = comparison->count;
    for (size_t guess = 0; guess < 2u << (count < MOST_BITS ? count : MOST_BITS); guess++) {
        for (size_t i = 0; i < count; i++) {
            const struct difference *d = &comparison->differences[i];
            memcpy(d->trial, is_edit(guess, i) ? d->stored : d->written, d->size);
        }
        if (properties_digest(trial) == digest)
            return guess;
    }
    return NONE;
}

static void take_scene_edits(struct codec *codec, const struct draft *pristine, uint64_t digest)
{
    struct draft *draft = codec->draft;
    struct world *world = &draft->scene.world;
    struct comparison c = {.arena = &codec->request->arena};
    struct scene trial = scene_copy(&pristine->scene, c.arena);
    compare(&c, &world->gravity, &trial.world.gravity, sizeof world->gravity, "gravity");
    if (world->ground.friction != trial.world.ground.friction)
        compare(&c, &world->ground, &trial.world.ground, sizeof world->ground, "ground/friction");
    size_t *indices = ARENA_NEW(c.arena, size_t, trial.world.model_count);
    for (size_t i = 0; i < trial.world.model_count; i++) {
        const char *name = trial.world.models[i].name;
        if ((indices[i] = world_find_model(world, name, strlen(name), NULL)) == NONE)
            continue;
        c.owner = &draft->owners[indices[i]];
        compare_object(&c, &draft->scene, indices[i], &trial.world.models[i],
                       trial.objects[i].motors);
    }
    size_t guess = c.count ? guess_edits(&c, &trial, digest) : 0;
    for (size_t i = 0; i < c.count; i++) {
        const struct difference *d = &c.differences[i];
        if (guess != NONE && is_edit(guess, i))
            memcpy(d->stored, d->written, d->size);
        else
            changes_note(draft, d->owner, d->path);
    }
    /* A joint's own limit is not in the digest, and goes with its motor's. */
    for (size_t i = 0; i < trial.world.model_count; i++) {
        const struct model *written = &pristine->scene.world.models[i];
        for (size_t k = 0; indices[i] != NONE && k < shown_axis_count(written) &&
                           k < world->models[indices[i]].axis_count;
             k++)
            if (draft->scene.objects[indices[i]].motors[k].max_effort ==
                pristine->scene.objects[i].motors[k].max_effort)
                world->models[indices[i]].axes[k].max_effort = written->axes[k].max_effort;
    }
    if (guess == NONE)
        report_warning(&codec->request->report, (struct place){trial.file, 0},
                       "this snapshot of version 1 does not say whether its run or an edit of the "
                       "scene changed '%s' (the first of %zu); the snapshot's hold until a reset",
                       c.differences->path, c.count);
}

/* Nothing in the snapshot tells which control a value was for: the digest leaves their order out,
 * and a servo holds no copy of its target. Only the scene's files in a replay cannot have changed.
 */
static void warn_of_control_order(const struct codec *codec)
{
    struct request *request = codec->request;
    const struct scene *scene = &codec->draft->scene;
    for (size_t i = 0; !request->batch->flags.root && i < owner_count(scene); i++) {
        const struct owner *owner = &codec->draft->owners[i];
        size_t objects = scene->world.model_count, other = 1;
        size_t count = i < objects ? first_mocap_control(&scene->objects[i]) : owner->control_count;
        const struct control *controls =
            i < objects ? scene->objects[i].controls : scene->channels[i - objects].controls;
        while (other < count && owner->controls[other] == owner->controls[0])
            other++;
        if (other < count)
            report_warning(&request->report, (struct place){scene->file, 0},
                           "a snapshot of version 1 holds controls by position, so those of '%s' "
                           "must be in the order that they then had: '%s' gets %s, and '%s' %s",
                           owner->name, controls[0].label, NUMBER(owner->controls[0]),
                           controls[other].label, NUMBER(owner->controls[other]));
    }
}

void v1_read_owners(struct codec *codec, const struct draft *pristine, uint64_t digest)
{
    for (const char *name; (name = codec_take(codec, "controls"));) {
        size_t index = codec_find_owner(codec, name);
        if (index == NONE)
            return;
        struct owner *owner = &codec->draft->owners[index];
        const struct scene *scene = &codec->draft->scene;
        bool is_object = index < scene->world.model_count;
        size_t count =
            is_object ? first_mocap_control(&scene->objects[index]) : owner->control_count;
        codec_numbers(codec, owner->controls, count * sizeof(double));
        codec_numbers(codec, owner->applied, count * sizeof(double));
        codec_end(codec);
        if (is_object)
            read_object(codec, index);
        if (count < owner->control_count) { /* 0.1.0 had none for mocap bodies */
            mocap_hold(&scene->world.models[index], owner->controls + count);
            mocap_hold(&scene->world.models[index], owner->applied + count);
        }
    }
    codec_begin(codec, "initial poses", NULL);
    if (codec->failed)
        return;
    take_scene_edits(codec, pristine, digest);
    drop_stale_numbers(codec);
    warn_of_control_order(codec);
}
