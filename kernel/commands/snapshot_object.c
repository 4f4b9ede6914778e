/* An object's items in a snapshot. Its state comes first, by name, and fits any scene that still
 * has those names. Then come the exact numbers, by position, for a scene that has not changed it.
 */
#include "kernel/commands/snapshot_codec.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/devices/forces/pushes.h"
#include "kernel/sim/digest.h"
#include "kernel/sim/inverse_kinematics.h"
#include "shm/base/hash.h"
#include "shm/base/number.h"

/* How much further beyond a limit a joint may be than it was, since limits yield a little. */
#define LIMIT_SLACK 0.01

static const char *const BASES[] = {"fixed", "free", "prescribed"};

/* The object or channel that is being written or read. A channel has no model and no object. */
struct subject {
    struct codec *codec;
    struct owner *owner;
    struct model *model;
    struct object *object;
    const struct control *controls;
};

/* Searches structs whose first member is their name. It begins after the one that it found last, so
 * that an unchanged list takes one look each. NONE, with the restore failed, if there is none. */
static size_t find_named(const struct subject *subject, const char *kind, const char *name,
                         const void *items, size_t stride, size_t count, size_t *next)
{
    for (size_t tried = 0; tried < count; tried++) {
        size_t i = (*next)++ % count;
        if (!strcmp(*(const char *const *)((const char *)items + i * stride), name))
            return i;
    }
    codec_misfit(subject->codec, "'%s' no longer has the %s '%s'", subject->owner->name, kind,
                 name);
    return NONE;
}

#define FIND(subject, kind, name, items, count, next)                                              \
    find_named((subject), (kind), (name), (items), sizeof *(items), (count), (next))

/* ---- The base. One that is fixed is where the scene says, unless a command has moved it. */

static void base(const struct subject *subject)
{
    struct codec *codec = subject->codec;
    struct model *model = subject->model;
    const char *now = model->mounting.parent ? "mounted" : BASES[model->base], *then = now;
    bool is_state =
        !model->mounting.parent &&
        (model->base != BASE_FIXED || !same_pose(model->pose, subject->owner->written_pose));
    if (codec->reading ? !(then = codec_take(codec, "base")) : !is_state)
        return;
    if (!codec->reading)
        codec_begin(codec, "base", now);
    else if (strcmp(then, now) != 0)
        codec_misfit(codec, "the base of '%s' was %s, and is now %s", model->name, then, now);
    codec_base(codec, model);
    codec_end(codec);
}

/* ---- Joints */

struct stored_axis {
    double slides, position, velocity;
    double excess;      /* by which it was beyond a limit */
    double holds, held; /* its servo has no control, and this target */
    double commanded;
};

static struct stored_axis axis_to_store(const struct subject *subject, size_t index)
{
    const struct axis *axis = &subject->model->axes[index];
    const struct motor *motor = &subject->object->motors[index];
    const struct servo *servo = &servos_in(&subject->owner->devices[MOTORS_DEVICE])[index];
    return (struct stored_axis){
        axis->slides,
        axis->position,
        axis->velocity,
        fabs(axis->position - clamp(axis->position, axis->lower, axis->upper)),
        motor->control == NONE && motor->mode != YOKE_NOT_A_CONTROL,
        servo->held,
        servo->commanded};
}

static void axis_numbers(struct codec *codec, struct stored_axis *axis)
{
    codec_numbers(codec, axis, offsetof(struct stored_axis, commanded));
    codec_number(codec, &axis->commanded, NAN, NAN);
    codec_end(codec);
    if (codec->reading && !(fabs(axis->velocity) <= LARGEST_STATE))
        codec_fail(codec, "a value is out of range in");
}

static void write_axes(const struct subject *subject)
{
    for (size_t i = 0; i < subject->model->axis_count; i++) {
        struct stored_axis stored = axis_to_store(subject, i);
        codec_begin(subject->codec, "joint", subject->model->axes[i].name);
        axis_numbers(subject->codec, &stored);
    }
}

/* Whatever the snapshot does not give then starts from these positions, as it would at a reset. */
static void read_axes(const struct subject *subject, size_t index)
{
    struct codec *codec = subject->codec;
    struct model *model = subject->model;
    struct stored_axis *all =
        ARENA_NEW(&codec->request->arena, struct stored_axis, model->axis_count);
    struct servo *servos = servos_in(&subject->owner->devices[MOTORS_DEVICE]);
    size_t next = 0;
    for (const char *name; (name = codec_take(codec, "joint"));) {
        size_t i = FIND(subject, "joint", name, model->axes, model->axis_count, &next);
        if (i == NONE)
            return;
        axis_numbers(codec, &all[i]);
        model->axes[i].position = all[i].position;
        model->axes[i].velocity = all[i].velocity;
        servos[i].commanded = all[i].commanded;
        struct stored_axis now = axis_to_store(subject, i);
        all[i].holds *= now.holds;
        if (now.slides != all[i].slides)
            codec_misfit(codec, "the joint '%s/%s' %s", model->name, name,
                         now.slides ? "turned, and now slides" : "slid, and now turns");
        else if (now.excess > all[i].excess + LIMIT_SLACK)
            codec_misfit(codec, "the joint '%s/%s' was at %s, and its range is now %s to %s",
                         model->name, name, NUMBER(now.position), NUMBER(model->axes[i].lower),
                         NUMBER(model->axes[i].upper));
    }
    draft_start_object(codec->draft, index);
    for (size_t i = 0; i < model->axis_count; i++)
        servos[i].held = all[i].holds ? all[i].held : servos[i].held;
}

/* ---- Controls. A value is given back only to a control that takes it to mean the same. */

struct stored_control {
    double mode;
    double kind; /* from what an MJCF actuator's input sets, or from a unit; else 0 */
    double next, applied;
};

static struct stored_control control_to_store(const struct subject *subject, size_t index)
{
    const struct control *control = &subject->controls[index];
    double kind = 0;
    if (subject->model && control->mode == YOKE_ACTUATOR)
        kind = 1 + subject->model->native->actuators[control->axis].sets;
    else if (control->unit && *control->unit)
        kind = 1 + (double)(uint32_t)hash_text(HASH_START, control->unit);
    return (struct stored_control){control->mode, kind, subject->owner->controls[index],
                                   subject->owner->applied[index]};
}

static void write_controls(const struct subject *subject)
{
    for (size_t i = 0; i < subject->owner->control_count; i++) {
        struct stored_control stored = control_to_store(subject, i);
        codec_begin(subject->codec, "control", subject->controls[i].label);
        NUMBERS(subject->codec, stored);
        codec_end(subject->codec);
    }
}

static void read_controls(const struct subject *subject)
{
    struct codec *codec = subject->codec;
    struct owner *owner = subject->owner;
    size_t next = 0;
    for (const char *label; (label = codec_take(codec, "control"));) {
        size_t i = FIND(subject, "control", label, subject->controls, owner->control_count, &next);
        if (i == NONE)
            return;
        struct stored_control stored = {0}, now = control_to_store(subject, i);
        NUMBERS(codec, stored);
        codec_end(codec);
        if (stored.mode != now.mode)
            codec_misfit(codec, "the control '%s' of '%s' had the mode %s, and now has the mode %s",
                         label, owner->name,
                         yoke_control_mode_name((yoke_control_mode)clamp(stored.mode, 0, 100)),
                         yoke_control_mode_name(subject->controls[i].mode));
        else if (stored.kind && now.kind && stored.kind != now.kind)
            codec_misfit(codec, "the control '%s' of '%s' now has another unit", label,
                         owner->name);
        owner->controls[i] = stored.next;
        owner->applied[i] = stored.applied;
    }
}

/* ---- Devices. Pushes refer to links and axes by index, so each is stored under that one's name.
 */

static void push_numbers(struct codec *codec, struct push *push)
{
    NUMBERS(codec, push->reference);
    NUMBERS(codec, push->point);
    NUMBERS(codec, push->wrench);
    codec_number(codec, &push->steps_left, 1, INFINITY);
    codec_end(codec);
}

static void write_pushes(const struct subject *subject)
{
    const struct device_state *state = &subject->owner->devices[PUSHES_DEVICE];
    for (size_t i = 0; i < state->count / PUSH_NUMBERS; i++) {
        struct push *push = &pushes_in(state)[i];
        if (push->link < 0)
            codec_begin(subject->codec, "effort", subject->model->axes[(size_t)push->axis].name);
        else
            codec_begin(subject->codec, "push", subject->model->links[(size_t)push->link].name);
        push_numbers(subject->codec, push);
    }
}

static void read_pushes(const struct subject *subject)
{
    struct codec *codec = subject->codec;
    const struct model *model = subject->model;
    struct device_state *state = &subject->owner->devices[PUSHES_DEVICE];
    for (;;) {
        const char *link = codec_take(codec, "push"),
                   *axis = link ? NULL : codec_take(codec, "effort");
        size_t next = 0,
               i = link   ? FIND(subject, "link", link, model->links, model->link_count, &next)
                   : axis ? FIND(subject, "joint", axis, model->axes, model->axis_count, &next)
                          : NONE;
        if (i == NONE)
            return;
        struct push push = {.link = link ? (double)i : -1, .axis = link ? -1 : (double)i};
        push_numbers(codec, &push);
        device_state_resize(state, state->count + PUSH_NUMBERS, &codec->draft->arena);
        pushes_in(state)[state->count / PUSH_NUMBERS - 1] = push;
    }
}

/* "TYPE/NAME" of each. */
static const char **device_names(const struct subject *subject)
{
    struct arena *arena = &subject->codec->request->arena;
    const struct device *devices = subject->object->devices;
    const char **names = ARENA_NEW(arena, const char *, subject->owner->device_count);
    for (size_t i = 0; i < subject->owner->device_count; i++)
        names[i] = i > PUSHES_DEVICE
                       ? arena_format(arena, "%s/%s", devices[i].type->name, devices[i].name)
                       : "/";
    return names;
}

static void write_devices(const struct subject *subject)
{
    const char **names = device_names(subject);
    for (size_t i = PUSHES_DEVICE + 1; i < subject->owner->device_count; i++) {
        const struct device_state *state = &subject->owner->devices[i];
        if (state->count)
            codec_opaque(subject->codec, "device", names[i],
                         &(struct numbers){state->numbers, state->count});
    }
}

static void read_devices(const struct subject *subject)
{
    struct codec *codec = subject->codec;
    struct owner *owner = subject->owner;
    const char **names = device_names(subject);
    size_t next = 0;
    for (const char *name; (name = codec_take(codec, "device"));) {
        size_t i = FIND(subject, "device", name, names, owner->device_count, &next);
        size_t count = codec->item.count;
        if (i == NONE)
            return;
        const struct device *device = &subject->object->devices[i];
        bool fits = device->type->grows || owner->devices[i].count == count;
        if (!fits && device->type == &sensor_filter_device)
            codec_misfit(
                codec,
                "the sensor '%s/%s' now has another delay, rate, drift or number of readings",
                owner->name, device->name);
        else if (!fits && device->type == &control_filter_device)
            codec_misfit(codec, "the control '%s' of '%s' now has another delay", device->name,
                         owner->name);
        else if (!fits)
            codec_misfit(codec, "the device '%s' of '%s' now has a state of another size", name,
                         owner->name);
        else
            owner->devices[i] = (struct device_state){
                ARENA_COPY(&codec->draft->arena, codec->item.values, count), count, count};
    }
}

/* ---- The inner state of a native model */

static void write_inner_state(const struct subject *subject)
{
    const struct model *model = subject->model;
    for (size_t i = 0; model->inner_state && i < model->native->inner_part_count; i++) {
        const struct inner_part *part = &model->native->inner_parts[i];
        codec_opaque(subject->codec, "inner state", part->name,
                     &(struct numbers){model->inner_state + part->first, part->count});
    }
}

static void read_inner_state(const struct subject *subject)
{
    static const struct native none;
    struct codec *codec = subject->codec;
    struct model *model = subject->model;
    const struct native *native = model->native ? model->native : &none;
    double *state = NULL;
    size_t next = 0;
    for (const char *name; (name = codec_take(codec, "inner state"));) {
        size_t i =
            FIND(subject, "state", name, native->inner_parts, native->inner_part_count, &next);
        if (i == NONE)
            return;
        const struct inner_part *part = &native->inner_parts[i];
        if (codec->item.count != part->count)
            codec_misfit(codec, "the state '%s' of '%s' now has another size", name, model->name);
        if (!state)
            model->inner_state = state =
                model->inner_state
                    ? ARENA_COPY(&codec->draft->arena, model->inner_state, native->inner_state_size)
                    : ARENA_NEW(&codec->draft->arena, double, native->inner_state_size);
        codec_numbers(codec, state + part->first, part->count * sizeof *state);
        codec_end(codec);
    }
}

/* ---- The exact numbers */

/* Rounding, and the order of commands, leave their marks in these. */
static void exact_properties(const struct subject *subject)
{
    struct codec *codec = subject->codec;
    struct model *model = subject->model;
    codec_links(codec, model);
    codec_begin(codec, "joints", model->name);
    codec_hidden_joints(codec, model);
    for (size_t i = 0; i < model->axis_count; i++) {
        codec_axis(codec, &model->axes[i]);
        codec_servo(codec, &model->axes[i], &subject->object->motors[i],
                    &servos_in(&subject->owner->devices[MOTORS_DEVICE])[i], NULL);
    }
    codec_end(codec);
}

/* The scene may have other couplings and link lengths, which the positions must now obey. */
static void fit_to_model(const struct subject *subject, size_t index)
{
    model_follow_leaders(subject->model);
    if (!ik_close_loops_at_start(&subject->codec->draft->scene.world, index))
        codec_misfit(subject->codec, "the loops of '%s' can no longer be closed where they were",
                     subject->model->name);
}

/* An engine that cannot use its stored state starts from the poses and velocities alone. That of an
 * MJCF model is in joint coordinates, so it outlasts most edits. */
static void exact_numbers(const struct subject *subject, size_t index)
{
    struct codec *codec = subject->codec;
    struct owner *owner = subject->owner;
    const struct model *model = subject->model;
    uint64_t now[] = {owner->digest, native_digest(model)}, then[COUNT_OF(now)];
    if (model->base == BASE_FIXED && !model->mounting.parent)
        now[0] = hash_bytes(now[0], &model->pose, sizeof model->pose);
    memcpy(then, now, sizeof now);
    codec_begin(codec, "digests", model->name);
    codec_large(codec, &then[0]);
    codec_large(codec, &then[1]);
    codec_end(codec);
    bool unchanged = then[0] == now[0], same_native = model->native && then[1] == now[1];
    if (unchanged)
        exact_properties(subject);
    else if (codec_take(codec, "links") && codec_take(codec, "joints"))
        fit_to_model(subject, index);
    codec_opaque(codec, "engine's state", model->name, &owner->engine_state);
    codec_opaque(codec, "signals", model->name, &owner->values);
    if (!codec->same_engine || !(unchanged || same_native))
        owner->engine_state.count = 0;
    if (!codec->same_engine || !unchanged)
        owner->values.count = 0;
}

/* A created object took the lowest id that was free, perhaps of one whose edits are forgotten. */
static void id(const struct subject *subject)
{
    struct draft *draft = subject->codec->draft;
    size_t stored = codec_whole(subject->codec, subject->owner->id, UINT16_MAX);
    if (stored == subject->owner->id || stored == 0 || draft->edit_count == 0)
        return;
    for (size_t i = 0; i < draft->scene.world.model_count; i++)
        if (draft->owners[i].id == stored)
            draft->owners[i].id = subject->owner->id;
    subject->owner->id = stored;
}

void codec_owner(struct codec *codec, size_t index)
{
    struct scene *scene = &codec->draft->scene;
    struct subject subject = {codec, .owner = &codec->draft->owners[index]};
    if (index >= scene->world.model_count) {
        subject.controls = scene->channels[index - scene->world.model_count].controls;
        codec_end(codec);
        (codec->reading ? read_controls : write_controls)(&subject);
        return;
    }
    subject.model = &scene->world.models[index];
    subject.object = &scene->objects[index];
    subject.controls = subject.object->controls;
    subject.object->watched |= (bool)codec_whole(codec, subject.object->watched, 1);
    id(&subject);
    codec_end(codec);
    base(&subject);
    if (codec->reading)
        read_axes(&subject, index);
    else
        write_axes(&subject);
    (codec->reading ? read_controls : write_controls)(&subject);
    (codec->reading ? read_pushes : write_pushes)(&subject);
    (codec->reading ? read_devices : write_devices)(&subject);
    (codec->reading ? read_inner_state : write_inner_state)(&subject);
    exact_numbers(&subject, index);
    if (codec->reading)
        codec_check_object(codec, index);
}
