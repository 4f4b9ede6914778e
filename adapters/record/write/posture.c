#include "adapters/record/write/posture.h"

struct jointed {
    uint16_t channel;
    struct ros_joint_state state;
};

struct posture {
    double *values; /* of the whole frame */
    size_t signal_count, value_count;
    size_t cursor, cursor_value;              /* the signal that was last found, and its values */
    const double **poses;                     /* of each link, among the values */
    struct ros_transform_stamped *transforms; /* the links, then the sensors */
    size_t link_count, transform_count;
    uint16_t tf_channel;
    struct jointed *objects;
    size_t object_count;
};

/* Signals are asked for in nearly their order, so the search goes on from the last one. */
static struct ros_array values_of(struct posture *posture, const yoke_client *client,
                                  const char *path)
{
    for (size_t tried = 0; tried < posture->signal_count; tried++) {
        const yoke_signal_info *info = yoke_signal_at(client, posture->cursor);
        if (!strcmp(info->path, path))
            return (struct ros_array){posture->values + posture->cursor_value, info->size};
        posture->cursor = (posture->cursor + 1) % posture->signal_count;
        posture->cursor_value = posture->cursor ? posture->cursor_value + info->size : 0;
    }
    return (struct ros_array){0};
}

static void describe_joints(struct posture *posture, struct tape *tape, const char *object)
{
    struct arena *arena = &tape->described;
    const yoke_client *client = tape->client;
    struct ros_joint_state state = {
        .position = values_of(posture, client, arena_format(arena, "%s/joints/position", object))};
    if (state.position.count == 0)
        return;
    const yoke_signal_info *info = yoke_signal_at(client, posture->cursor);
    state.velocity = values_of(posture, client, arena_format(arena, "%s/joints/velocity", object));
    state.effort = values_of(posture, client, arena_format(arena, "%s/joints/effort", object));
    const char **names = ARENA_NEW(arena, const char *, info->size);
    for (size_t i = 0; i < info->size; i++)
        names[i] = yoke_label(client, info->signal, i);
    state.name = (struct ros_array){names, info->size};
    *ARENA_APPEND(arena, posture->objects, posture->object_count) =
        (struct jointed){tape_channel(tape, object, "joint_states", &ros_joint_state_type), state};
}

static const char *frame_of_link(struct tape *tape, size_t index)
{
    const yoke_link_info *link = yoke_link_at(tape->client, index);
    return link ? arena_format(&tape->described, "%s/%s",
                               yoke_object_at(tape->client, link->object)->name, link->name)
                : WORLD_FRAME;
}

static size_t parent_of(const yoke_client *client, size_t link)
{
    size_t parent = yoke_link_at(client, link)->parent;
    return parent == link ? YOKE_NO_LINK : parent;
}

static void describe_transforms(struct posture *posture, struct tape *tape)
{
    struct arena *arena = &tape->described;
    const yoke_client *client = tape->client;
    const yoke_link_info *link;
    for (size_t i = 0; (link = yoke_link_at(client, i)); i++) {
        const char *object = yoke_object_at(client, link->object)->name;
        const char *path = arena_format(arena, "%s/links/%s/pose", object, link->name);
        *ARENA_APPEND(arena, posture->poses, posture->link_count) =
            values_of(posture, client, path).items;
        *ARENA_APPEND(arena, posture->transforms, posture->transform_count) =
            (struct ros_transform_stamped){{.frame_id = frame_of_link(tape, parent_of(client, i))},
                                           frame_of_link(tape, i),
                                           POSE_IDENTITY};
    }
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(client, i)); i++) {
        if (sensor->optics) /* each capture brings its own pose */
            continue;
        const char *object = yoke_object_at(client, sensor->object)->name;
        *ARENA_APPEND(arena, posture->transforms, posture->transform_count) =
            (struct ros_transform_stamped){
                {.frame_id = frame_of_link(tape, sensor->link)},
                arena_format(arena, "%s/sensors/%s", object, sensor->name),
                pose_of(sensor->pose)};
    }
}

struct posture *posture_describe(struct tape *tape)
{
    struct posture *posture = ARENA_NEW(&tape->described, struct posture, 1);
    while (yoke_signal_at(tape->client, posture->signal_count))
        posture->value_count += yoke_signal_at(tape->client, posture->signal_count++)->size;
    posture->values = ARENA_NEW(&tape->described, double, posture->value_count);
    posture->tf_channel = mcap_ros_channel(&tape->file, "/tf", &ros_tf_type);
    describe_transforms(posture, tape);
    for (size_t i = 0; yoke_object_at(tape->client, i); i++)
        if (yoke_object_at(tape->client, i)->joint_count)
            describe_joints(posture, tape, yoke_object_at(tape->client, i)->name);
    return posture;
}

static struct pose pose_of_link(const struct posture *posture, size_t link)
{
    return link < posture->link_count && posture->poses[link] ? pose_of(posture->poses[link])
                                                              : POSE_IDENTITY;
}

void posture_write(struct posture *posture, struct tape *tape, const struct stored_frame *frame)
{
    memcpy(posture->values, frame->values.bytes, frame->values.size);
    for (size_t i = 0; i < posture->transform_count; i++) {
        struct ros_transform_stamped *to = &posture->transforms[i];
        to->header = header_of(tape->now_ns, to->header.frame_id);
        if (i < posture->link_count)
            to->transform =
                pose_compose(pose_inverse(pose_of_link(posture, parent_of(tape->client, i))),
                             pose_of_link(posture, i));
    }
    tape_write(tape, posture->tf_channel, tape->now_ns, &ros_tf_type,
               &(struct ros_tf){{posture->transforms, posture->transform_count}});
    for (size_t i = 0; i < posture->object_count; i++) {
        struct jointed *object = &posture->objects[i];
        object->state.header = header_of(tape->now_ns, "");
        tape_write(tape, object->channel, tape->now_ns, &ros_joint_state_type, &object->state);
    }
}
