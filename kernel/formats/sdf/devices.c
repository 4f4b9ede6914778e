/* Hands the sensors, plugins and drives of each frame to the readers that URDF shares. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"

static struct model_part part_of(const struct sdf *sdf, const struct frame *frame)
{
    struct model_part part = {.link = NONE, .joint = NONE};
    if (!frame || frame->kind == FRAME_WORLD)
        return part;
    part.model = sdf_model_of(sdf, frame->kind == FRAME_MODEL && frame->outermost ? frame->outermost
                                                                                  : frame);
    if (part.model && frame->kind == FRAME_LINK)
        part.link = frame->index;
    if (part.model && frame->kind == FRAME_JOINT) {
        const struct joint *joint = &part.model->joints[part.joint = frame->index];
        part.link = joint->child;
        part.reversed = frame->joint->reversed;
        part.axes_reversed = sdf_axis_index(part.model, frame->joint, 0) != joint->first_axis;
    }
    return part;
}

/* Gazebo Classic also finds a part under its scoped name, which starts with the model's own. */
static struct model_part find_part(const struct tag_holder *holder, const char *name, bool is_joint)
{
    const struct frame *frame = holder->scope, *scope = frame->prefix ? frame : frame->owner;
    enum frame_kind kind = is_joint ? FRAME_JOINT : FRAME_LINK;
    const struct frame *found = sdf_look_up(holder->reader, scope, kind, name);
    const char *own = xml_attribute(scope->element, "name");
    size_t length = own ? strlen(own) : 0;
    if (!found && own && name && !strncmp(name, own, length) && !strncmp(name + length, "::", 2))
        found = sdf_look_up(holder->reader, scope, kind, name + length + 2);
    return part_of(holder->reader, found);
}

static int read_mount(const struct tag_holder *holder, const struct xml *sensor, struct pose *pose)
{
    return sdf_read_mount(holder->reader, holder->scope, sensor, pose);
}

static bool names_shape(const struct tag_holder *holder, const char *name, size_t shape)
{
    const struct frame *frame = holder->scope;
    const struct words *names = &(frame->joint ? frame->joint->child : frame)->shape_names;
    return shape < names->count && !strcmp(names->items[shape], name);
}

static int read_each(const struct tag_holder *holder, const struct xml *parent, const char *names,
                     int (*read)(const struct tag_holder *, const struct xml *))
{
    for (const struct xml *child = xml_first(parent); child; child = child->next)
        if (schema_lists(names, child->name) && read(holder, child) < 0)
            return -1;
    return 0;
}

static int read_frame(struct sdf *sdf, struct frame *frame)
{
    bool is_nested = frame->outermost && frame->outermost != frame;
    struct tag_holder holder = {sdf->loader,
                                part_of(sdf, frame),
                                frame->label,
                                is_nested ? (frame->prefix ? frame : frame->owner)->prefix +
                                                strlen(frame->outermost->prefix)
                                          : "",
                                find_part,
                                read_mount,
                                sdf,
                                .scope = frame};
    /* A saved world lists a sensor's shapes in its settings, and none if it feels them all. */
    holder.names_shape = sdf->is_saved_world ? NULL : names_shape;
    if (!frame->prefix)
        return read_each(&holder, frame->element, "sensor yoke:device", gazebo_read_sensor);
    const struct xml *own = xml_is(frame->element, "robot") ? NULL : frame->element;
    if (read_each(&holder, own, "ros2_control", gazebo_read_ros2_control) < 0 ||
        read_each(&holder, own, "plugin", gazebo_read_plugin) < 0)
        return -1;
    return read_each(&holder, frame->include, "plugin", gazebo_read_plugin);
}

/* Links and joints come first, since a model's tags may name their sensors. */
int sdf_read_devices(struct sdf *sdf)
{
    for (int models = 0; models < 2; models++)
        for (size_t i = 0; i < sdf->frame_count; i++)
            if (sdf->frames[i]->kind != FRAME_EXPLICIT &&
                (sdf->frames[i]->kind == FRAME_MODEL) == models &&
                read_frame(sdf, sdf->frames[i]) < 0)
                return -1;
    return read_frame(sdf, sdf->world);
}
