/* Hands a robot's sensors, plugins and drives to the readers that SDF shares. */
#include <string.h>

#include "kernel/formats/gazebo/gazebo.h"
#include "kernel/formats/urdf/urdf.h"
#include "shm/base/number.h"

#define LUMP "_fixed_joint_lump__"
#define COLLISION "_collision"

static struct model_part find_part(const struct tag_holder *holder, const char *name, bool is_joint)
{
    struct tree *tree = holder->reader;
    size_t joint = is_joint ? tree_joint(tree, name) : NONE;
    size_t link = joint != NONE ? tree->model.joints[joint].child
                  : is_joint    ? NONE
                                : tree_link(tree, name);
    return (struct model_part){link == NONE ? NULL : &tree->model, link, .joint = joint};
}

/* Gazebo calls a <collision> NAME_collision, and adds _RANK to all but a link's first. If NAME does
 * not begin with the link's name, LINK_fixed_joint_lump__ goes in front. It merges links across
 * fixed joints first, so LINK may be one further up, whose own collisions then count in the rank.
 */
static bool names_shape(const struct tag_holder *holder, const char *given, size_t shape)
{
    const struct urdf *urdf = holder->scope;
    const struct link *link = &holder->part.model->links[holder->part.link];
    const struct shape_origin *origins = table_get(&urdf->origins, link->name);
    const char *lump = strstr(given, LUMP), *name = lump ? lump + strlen(LUMP) : given;
    size_t length = strlen(origins[shape].name);
    if (strncmp(name, origins[shape].name, length) != 0)
        return false;
    if (!name[length]) /* as the URDF itself has it */
        return true;
    if (strncmp(name + length, COLLISION, strlen(COLLISION)) != 0)
        return false;
    const char *suffix = name + length + strlen(COLLISION);
    uint64_t rank = 0;
    if (*suffix && (*suffix != '_' || !number_parse_whole(suffix + 1, &rank)))
        return false;
    bool has_namesake = false;
    for (size_t i = 0; i < link->collision_count && !has_namesake; i++)
        has_namesake =
            origins[i].rank != origins[shape].rank && !strcmp(origins[i].name, origins[shape].name);
    size_t top = lump ? (size_t)(lump - given) : 0;
    bool is_merged = lump && (strlen(link->name) != top || strncmp(given, link->name, top) != 0);
    if (has_namesake && is_merged && rank > 0) {
        loader_warn_once(urdf->loader, link->place,
                         "'%.200s' may be any of several <collision>s of link '%s'; letting the "
                         "sensor feel them all. Give each a name of its own",
                         given, link->name);
        return true;
    }
    return !has_namesake || rank == origins[shape].rank;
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
    struct tag_holder holder = {
        urdf->loader, {model, NONE, .joint = NONE}, model->name,   "",
        find_part,    .reader = &urdf->tree,        .scope = urdf, .names_shape = names_shape};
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
