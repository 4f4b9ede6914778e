#include "kernel/commands/snapshot_codec.h"

#include "kernel/devices/filters/filters.h"
#include <stdarg.h>

void codec_misfit(struct codec *codec, const char *format, ...)
{
    char why[sizeof codec->request->report.error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    if (!codec->failed)
        report_keep(&codec->request->report, NOWHERE, "the snapshot does not fit this scene: %s",
                    why);
    codec->failed = true;
}

void codec_fail(struct codec *codec, const char *why)
{
    codec_misfit(codec, "%s '%s'", why, codec->item.path);
}

bool codec_comes_next(const struct codec *codec, const char *text)
{
    const struct request *request = codec->request;
    return !codec->failed && codec->next_item < request->count &&
           !strcmp(request->items[codec->next_item].path, text);
}

void codec_begin(struct codec *codec, const char *kind, const char *name)
{
    const char *text = name ? arena_format(&codec->request->arena, "%s of %s", kind, name) : kind;
    codec->item = (yoke_override){.path = text};
    codec->written = NULL;
    codec->at = 0;
    if (codec->reading && codec_comes_next(codec, text))
        codec->item = codec->request->items[codec->next_item++];
    else if (codec->reading)
        codec_fail(codec, "it lacks");
}

const char *codec_take(struct codec *codec, const char *kind)
{
    const struct request *request = codec->request;
    if (codec->failed || codec->next_item == request->count)
        return NULL;
    const char *text = request->items[codec->next_item].path;
    size_t length = strlen(kind);
    if (strncmp(text, kind, length) != 0 || strncmp(text + length, " of ", 4) != 0)
        return NULL;
    codec->item = request->items[codec->next_item++];
    codec->at = 0;
    return text + length + 4;
}

size_t codec_find_owner(struct codec *codec, const char *name)
{
    struct draft *draft = codec->draft;
    for (size_t i = codec->owners.count; i < owner_count(&draft->scene); i++)
        table_put(&codec->owners, draft->owners[i].name, &draft->owners[i], &codec->request->arena);
    const struct owner *owner = table_get(&codec->owners, name);
    if (!owner)
        codec_misfit(codec, "the scene no longer has '%s'", name);
    return owner ? (size_t)(owner - draft->owners) : NONE;
}

void codec_end(struct codec *codec)
{
    if (!codec->reading)
        answer_with(codec->request, codec->item.path, codec->written, codec->at);
    else if (codec->at != codec->item.count)
        codec_fail(codec, "it has more");
}

void codec_number(struct codec *codec, double *value, double lower, double upper)
{
    if (!codec->reading) {
        *ARENA_APPEND(&codec->request->arena, codec->written, codec->at) = *value;
    } else if (codec->at == codec->item.count) {
        codec_fail(codec, "it has less");
    } else {
        double read = codec->item.values[codec->at++];
        if (isnan(lower) ? isinf(read) : !(read >= lower && read <= upper))
            codec_fail(codec, "a value is out of range in");
        else
            *value = read;
    }
}

void codec_numbers(struct codec *codec, void *values, size_t size)
{
    for (size_t i = 0; i < size / sizeof(double); i++)
        codec_number(codec, (double *)values + i, -DBL_MAX, DBL_MAX);
}

size_t codec_whole(struct codec *codec, size_t value, size_t most)
{
    double as_number = (double)value;
    codec_number(codec, &as_number, 0, (double)most);
    return (size_t)as_number;
}

void codec_large(struct codec *codec, uint64_t *value)
{
    uint64_t high = codec_whole(codec, (size_t)(*value >> 32), UINT32_MAX);
    *value = high << 32 | codec_whole(codec, (size_t)(*value & UINT32_MAX), UINT32_MAX);
}

void codec_pose(struct codec *codec, struct pose *value)
{
    NUMBERS(codec, *value);
    if (fabs(quat_norm(value->rotation) - 1) > 1e-6)
        codec_fail(codec, "a quaternion is not of length 1 in");
}

void codec_opaque(struct codec *codec, const char *kind, const char *name, struct numbers *kept)
{
    codec_begin(codec, kind, name);
    if (!codec->reading)
        answer_with(codec->request, codec->item.path, kept->values, kept->count);
    else
        *kept = (struct numbers){codec->item.values, codec->item.count};
}

static bool same_tensor(struct tensor a, struct tensor b)
{
    return a.xx == b.xx && a.yy == b.yy && a.zz == b.zz && a.xy == b.xy && a.xz == b.xz &&
           a.yz == b.yz;
}

/* Version 1 has one coefficient. One that is not the scene's was set, and so holds every way. */
void codec_friction(struct codec *codec, struct shape *shape)
{
    double value = shape->friction;
    codec_number(codec, &value, 0, DBL_MAX);
    if (value != shape->friction)
        shape_set_friction(shape, value);
    if (codec->version == 1)
        return;
    value = shape_friction2(shape);
    codec_number(codec, &value, 0, DBL_MAX);
    shape_set_friction2(shape, value);
}

/* 0.1.0 left out the shapes of an SDF model whose collide_bitmask is 0, whatever their category. */
static bool lacks_masked_shapes(const struct codec *codec, const struct model *model)
{
    enum { NUMBERS_PER_LINK = 10 };
    size_t count = 0;
    for (size_t i = 0; i < model->link_count; i++)
        count += NUMBERS_PER_LINK + model->links[i].collision_count;
    return codec->version == 1 && codec->item.count < count;
}

void codec_links(struct codec *codec, struct model *model)
{
    codec_begin(codec, "links", model->name);
    bool skips = lacks_masked_shapes(codec, model);
    for (struct link *link = model->links; link < model->links + model->link_count; link++) {
        bool had_mass = link->mass > 0;
        struct tensor before = link->inertia;
        codec_number(codec, &link->mass, had_mass ? DBL_MIN : 0, DBL_MAX);
        NUMBERS(codec, link->center);
        NUMBERS(codec, link->inertia);
        bool changed = had_mass != (link->mass > 0) || !same_tensor(link->inertia, before);
        if (changed && !inertia_is_possible(link->inertia))
            codec_fail(codec, "an inertia is impossible in");
        for (size_t i = 0; i < link->collision_count; i++)
            if (!skips || !link->collisions[i].masks.given || link->collisions[i].masks.collide)
                codec_friction(codec, &link->collisions[i]);
    }
    codec_end(codec);
}

void codec_base(struct codec *codec, struct model *model)
{
    codec_pose(codec, &model->pose);
    for (size_t i = 0; i < sizeof model->twist / sizeof(double); i++)
        codec_number(codec, (double *)&model->twist + i, -LARGEST_STATE, LARGEST_STATE);
}

void codec_hidden_joints(struct codec *codec, struct model *model)
{
    for (size_t i = 0; i < model->joint_count; i++)
        if (model->joints[i].hidden)
            codec_pose(codec, &model->joints[i].in_parent);
}

void codec_axis(struct codec *codec, struct axis *axis)
{
    codec_number(codec, &axis->position, -DBL_MAX, DBL_MAX);
    codec_number(codec, &axis->velocity, -LARGEST_STATE, LARGEST_STATE);
    codec_number(codec, &axis->damping, 0, DBL_MAX);
    codec_number(codec, &axis->friction, 0, DBL_MAX);
}

void codec_servo(struct codec *codec, struct axis *axis, struct motor *motor, struct servo *servo,
                 double *rotor_speed)
{
    NUMBERS(codec, servo->stiffness);
    NUMBERS(codec, servo->damping);
    NUMBERS(codec, servo->velocity_gain);
    if (rotor_speed)
        NUMBERS(codec, *rotor_speed);
    codec_number(codec, &axis->max_effort, 0, INFINITY);
    codec_number(codec, &motor->max_effort, 0, INFINITY);
    codec_number(codec, &servo->braking, 0, INFINITY);
    NUMBERS(codec, servo->held);
    codec_number(codec, &servo->commanded, NAN, NAN);
}

static bool are_finite(const double *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

/* An object's values are those of its joints, its controls, its devices and then its links. Only
 * the readings of a sensor that is lost, or out of its range, need not be finite. */
static bool values_are_valid(const struct model *model, const struct object *object,
                             struct numbers values)
{
    size_t checked = 0, at = 3 * model->axis_count + object->control_count;
    bool valid = true;
    for (const struct device *d = object->devices; d < object->devices + object->device_count;
         d++) {
        size_t end = at + sensor_filter_width(d, model);
        if (end <= values.count && (filters_of(d)->lost != 0 || output_has_range(d->outputs))) {
            valid &= are_finite(values.values + checked, at - checked);
            checked = end;
        }
        at = end;
    }
    return valid && (!values.count || are_finite(values.values + checked, values.count - checked));
}

void codec_check_object(struct codec *codec, size_t index)
{
    struct draft *draft = codec->draft;
    const struct owner *owner = &draft->owners[index];
    bool valid = values_are_valid(&draft->scene.world.models[index], &draft->scene.objects[index],
                                  owner->values) &&
                 are_finite(owner->engine_state.values, owner->engine_state.count);
    for (size_t i = 0; i < owner->device_count && valid && !codec->failed; i++) {
        struct device_context context = device_context_of(&draft->scene, draft->owners, index, i);
        const struct device_type *type = context.device->type;
        valid = type->is_valid ? type->is_valid(&context)
                               : are_finite(context.state->numbers, context.state->count);
    }
    if (!valid)
        codec_misfit(codec, "a value is out of range in the state of '%s'", owner->name);
}
