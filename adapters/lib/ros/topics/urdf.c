#include "adapters/lib/ros/topics/urdf.h"

#include <errno.h>
#include <string.h>

#include "proto/xml/writer.h"

/* URDF has no word for "no limit". */
#define NO_LIMIT 1e6

struct writer {
    struct ros_node *node;
    const yoke_object_info *object;
    const yoke_frame *frame;
    struct scratch *folder;
    struct arena *arena;
    struct xml_writer *xml;
    int error; /* of a mesh that could not be written */
};

/* Rounded, so that the noise of the poses that it may come from does not show. */
static const char *number(struct writer *writer, double value)
{
    return arena_format(writer->arena, "%.12g",
                        round(clamp(value, -NO_LIMIT, NO_LIMIT) * 1e12) / 1e12 + 0.0);
}

static const char *vector(struct writer *writer, struct vec3 v)
{
    return arena_format(writer->arena, "%s %s %s", number(writer, v.x), number(writer, v.y),
                        number(writer, v.z));
}

static void write_origin(struct writer *writer, struct pose pose)
{
    xml_leaf(writer->xml, "origin", NULL, "xyz", vector(writer, pose.position), "rpy",
             vector(writer, quat_to_rpy(pose.rotation)), NULL);
}

static const char *write_mesh(struct writer *writer, const yoke_shape_info *shape)
{
    bool has_folder = writer->folder->path ||
                      scratch_make(writer->folder, "yoke-meshes", &writer->node->lasting) == 0;
    const char *path =
        has_folder ? mesh_file_write(shape, writer->folder->path, writer->arena) : NULL;
    writer->error = path ? writer->error : errno;
    return path ? arena_format(writer->arena, "file://%s", path) : NULL;
}

/* `pose` is in the link's frame. */
static void write_shape(struct writer *writer, const yoke_shape_info *shape, struct pose pose)
{
    struct xml_writer *xml = writer->xml;
    bool is_mesh = shape->type == YOKE_MESH || shape->type == YOKE_ELLIPSOID;
    const char *radius = number(writer, shape->size[0] / 2),
               *uri = is_mesh ? write_mesh(writer, shape) : NULL;
    if (shape->type == YOKE_PLANE || (is_mesh && !uri))
        return;
    xml_open(xml, shape->visual ? "visual" : "collision", NULL);
    write_origin(writer, pose);
    if (is_mesh)
        xml_leaf(xml, "geometry/mesh", NULL, "filename", uri, NULL);
    else if (shape->type == YOKE_BOX)
        xml_leaf(xml, "geometry/box", NULL, "size", vector(writer, vec3_load(shape->size)), NULL);
    else if (shape->type == YOKE_SPHERE)
        xml_leaf(xml, "geometry/sphere", NULL, "radius", radius, NULL);
    else
        xml_leaf(xml, "geometry/cylinder", NULL, "radius", radius, "length",
                 number(writer, shape->size[2]), NULL);
    /* A material's name stands for one colour throughout the file. */
    const float *color = shape->color;
    const char *rgba =
        arena_format(writer->arena, "%.3g %.3g %.3g %.3g", color[0], color[1], color[2], color[3]);
    if (shape->visual) {
        xml_open(xml, "material", "name", rgba, NULL);
        xml_leaf(xml, "color", NULL, "rgba", rgba, NULL);
        xml_close(xml);
    }
    xml_close(xml);
}

/* URDF has no capsule, so that becomes a cylinder and two balls. */
static void write_capsule(struct writer *writer, yoke_shape_info shape, struct pose pose)
{
    shape.size[2] -= shape.size[0];
    shape.type = YOKE_CYLINDER;
    write_shape(writer, &shape, pose);
    shape.type = YOKE_SPHERE;
    for (int side = -1; side <= 1; side += 2)
        write_shape(writer, &shape,
                    (struct pose){pose_apply(pose, (struct vec3){0, 0, side * shape.size[2] / 2}),
                                  pose.rotation});
}

static void write_link(struct writer *writer, size_t index)
{
    const yoke_link_info *link = yoke_link_at(writer->node->client, index);
    struct pose back = pose_inverse(writer->node->names.frames[index]);
    xml_open(writer->xml, "link", "name", link->name, NULL);
    if (link->mass > 0) {
        static const char *const names[] = {"ixx", "iyy", "izz", "ixy", "ixz", "iyz"};
        xml_open(writer->xml, "inertial", NULL);
        write_origin(writer,
                     pose_compose(back, (struct pose){vec3_load(link->center), QUAT_IDENTITY}));
        xml_leaf(writer->xml, "mass", NULL, "value", number(writer, link->mass), NULL);
        xml_open(writer->xml, "inertia", NULL);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            xml_add_attribute(writer->xml, names[i], number(writer, link->inertia[i]));
        xml_close(writer->xml);
        xml_close(writer->xml);
    }
    const yoke_shape_info *shape;
    for (size_t i = 0; (shape = yoke_shape_at(writer->node->client, i)); i++) {
        if (shape->link == index && shape->type == YOKE_CAPSULE)
            write_capsule(writer, *shape, pose_compose(back, pose_at(shape->pose)));
        else if (shape->link == index)
            write_shape(writer, shape, pose_compose(back, pose_at(shape->pose)));
    }
    xml_close(writer->xml);
}

static void open_joint(struct writer *writer, const char *name, const char *type,
                       const char *parent, const char *child, struct pose origin)
{
    xml_open(writer->xml, "joint", "name", name, "type", type, NULL);
    xml_leaf(writer->xml, "parent", NULL, "link", parent, NULL);
    xml_leaf(writer->xml, "child", NULL, "link", child, NULL);
    write_origin(writer, origin);
}

static const yoke_element_info *axis_element(const struct writer *writer,
                                             const yoke_joint_info *joint, const char *signal)
{
    return yoke_element_at(writer->node->client,
                           ros_signal(writer->node, writer->object->name, signal)->signal,
                           joint->first_axis);
}

/* `now` is the child's frame in its parent's. URDF turns a link about its own origin, so if the
 * joint lies elsewhere, a link is put there. */
static void write_moving_joint(struct writer *writer, const yoke_joint_info *joint,
                               const char *parent, const char *child, struct pose now)
{
    const yoke_element_info *range = axis_element(writer, joint, "joints/position");
    yoke_signal positions =
        ros_signal(writer->node, writer->object->name, "joints/position")->signal;
    double position = yoke_values(writer->frame, positions)[joint->first_axis];
    bool slides = !strcmp(range->unit, "m"),
         is_endless = !slides && isinf(range->lower) && isinf(range->upper);
    struct vec3 axis = vec3_load(joint->direction);
    struct pose undone = {vec3_scale(axis, slides ? -position : 0),
                          quat_about(axis, slides ? 0 : -position)};
    struct pose pivot = pose_compose(pose_inverse(writer->node->names.frames[joint->child_link]),
                                     pose_at(joint->pose));
    if (vec3_norm(pivot.position) + vec3_norm(quat_to_turn(pivot.rotation)) > 1e-9) {
        const char *name = arena_format(writer->arena, "%s/pivot", child);
        xml_leaf(writer->xml, "link", NULL, "name", name, NULL);
        open_joint(writer, name, "fixed", name, child, pose_inverse(pivot));
        xml_close(writer->xml);
        child = name;
    }
    open_joint(writer, joint->name,
               slides       ? "prismatic"
               : is_endless ? "continuous"
                            : "revolute",
               parent, child, pose_compose(pose_compose(now, pivot), undone));
    xml_leaf(writer->xml, "axis", NULL, "xyz", vector(writer, axis), NULL);
    xml_leaf(writer->xml, "limit", NULL, "lower", is_endless ? NULL : number(writer, range->lower),
             "upper", is_endless ? NULL : number(writer, range->upper), "effort",
             number(writer, axis_element(writer, joint, "joints/effort")->upper), "velocity",
             number(writer, axis_element(writer, joint, "joints/velocity")->upper), NULL);
    xml_close(writer->xml);
}

static struct pose frame_in_world(const struct writer *writer, size_t link)
{
    return pose_compose(
        pose_at(yoke_values(writer->frame, yoke_link_at(writer->node->client, link)->pose)),
        writer->node->names.frames[link]);
}

/* URDF is a tree, so a joint that closes a loop is left out. A link with no joint to its parent, or
 * with one of several axes, floats; /tf still says where it is. */
static void write_joint_of(struct writer *writer, size_t index)
{
    const yoke_client *client = writer->node->client;
    const yoke_object_info *object = writer->object;
    const yoke_link_info *link = yoke_link_at(client, index);
    size_t parent =
        link->parent == YOKE_NO_LINK || link->parent == index ? object->root_link : link->parent;
    const yoke_joint_info *joint = NULL;
    for (size_t i = 0; !joint && i < object->joint_count; i++) {
        joint = yoke_joint_at(client, object->first_joint + i);
        joint = joint->child_link == index && joint->parent_link == parent ? joint : NULL;
    }
    const char *parent_name = yoke_link_at(client, parent)->name;
    struct pose now =
        pose_compose(pose_inverse(frame_in_world(writer, parent)), frame_in_world(writer, index));
    if (joint && joint->axis_count == 1) {
        write_moving_joint(writer, joint, parent_name, link->name, now);
        return;
    }
    open_joint(writer, joint ? joint->name : arena_format(writer->arena, "%s/free", link->name),
               joint && !joint->axis_count ? "fixed" : "floating", parent_name, link->name, now);
    xml_close(writer->xml);
}

const char *urdf_of_object(struct ros_node *node, const yoke_object_info *object,
                           const yoke_frame *frame, struct scratch *folder, struct arena *arena)
{
    struct writer writer = {node, object, frame, folder, arena, .xml = xml_writer_start(arena)};
    xml_open(writer.xml, "robot", "name", object->name, NULL);
    /* The joints come first, since meshes take so long that the frame may be overwritten. */
    for (size_t i = object->first_link; i < object->first_link + object->link_count; i++)
        if (i != object->root_link)
            write_joint_of(&writer, i);
    bool is_intact = yoke_intact(frame);
    for (size_t i = object->first_link; is_intact && i < object->first_link + object->link_count;
         i++)
        write_link(&writer, i);
    struct report report = {0};
    const char *text = xml_writer_finish(writer.xml, &report);
    if (writer.error)
        ros_warn(node, "the description of '%s' lacks meshes, which cannot be written in %s: %s",
                 object->name, scratch_parent(), strerror(writer.error));
    if (!text)
        ros_warn(node, "'%s' can have no description: %s", object->name, report.error);
    return !is_intact ? NULL : text ? text : "";
}
