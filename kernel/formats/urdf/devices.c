/* Hands a robot's sensors, plugins and drives to the readers that SDF shares. */
#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/urdf/urdf.h"

static struct model_part find_part(const struct tag_holder *holder, const char *name, bool is_joint)
{
    struct tree *tree = holder->reader;
    size_t joint = is_joint ? tree_joint(tree, name) : NONE;
    size_t link = joint != NONE ? tree->model.joints[joint].child
                  : is_joint    ? NONE
                                : tree_link(tree, name);
    return (struct model_part){link == NONE ? NULL : &tree->model, link, .joint = joint};
}

/* A link and a joint may share a name. Only a force sensor is then the joint's. */
static int read_sensor(struct tag_holder holder, const char *reference, const struct xml *sensor)
{
    holder.name = reference ? reference : "";
    bool prefers_joint = xml_attribute_is(sensor, "type", "force_torque");
    holder.part = find_part(&holder, holder.name, prefers_joint);
    if (!holder.part.model)
        holder.part = find_part(&holder, holder.name, !prefers_joint);
    const char *frame = xml_attribute(xml_child(sensor, "pose"), "relative_to");
    if (frame && *frame && !xml_attribute_is(xml_child(sensor, "pose"), "relative_to", holder.name))
        loader_warn_once(holder.loader, sensor->place,
                         "relative_to in <pose> is not simulated in URDF; the pose is in the link "
                         "or joint that <gazebo> refers to");
    return gazebo_read_sensor(&holder, sensor);
}

/* The order gives <ros2_control> the first say in a joint's mode, and <transmission> the last. */
int urdf_read_devices(struct urdf *urdf, const struct xml *robot)
{
    struct model *model = &urdf->tree.model;
    struct tag_holder holder = {urdf->loader, {model, NONE, .joint = NONE}, model->name, "",
                                find_part,    .reader = &urdf->tree};
    const struct xml *first = xml_child(robot, "gazebo"), *gazebo, *child;
    for (gazebo = first; gazebo; gazebo = xml_next(gazebo))
        for (child = xml_child(gazebo, "sensor"); child; child = xml_next(child))
            if (read_sensor(holder, xml_attribute(gazebo, "reference"), child) < 0)
                return -1;
    for (child = xml_child(robot, "ros2_control"); child; child = xml_next(child))
        if (gazebo_read_ros2_control(&holder, child) < 0)
            return -1;
    for (gazebo = first; gazebo; gazebo = xml_next(gazebo))
        for (child = xml_child(gazebo, "plugin"); child; child = xml_next(child))
            if (gazebo_read_plugin(&holder, child) < 0)
                return -1;
    for (child = xml_child(robot, "transmission"); child; child = xml_next(child))
        gazebo_read_transmission(&holder, child);
    return 0;
}
