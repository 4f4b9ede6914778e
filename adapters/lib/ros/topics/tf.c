/* /tf and /tf_static: every link under its parent, and every sensor under its link. */
#include <string.h>

#include "adapters/lib/ros/node.h"

struct edge {
    /* What the transform comes from: a constant, a pose, two poses, or a pose and controls. */
    enum { MOUNTED, ROOT, JOINTED, GIMBALLED } kind;
    yoke_signal parent, child; /* poses; a gimbal's child is its object's controls */
    size_t roll;
};

struct tree {
    struct edge *edges;
    struct ros_transform_stamped *transforms;
    size_t count;
    bool changed;
};

static void add_edge(struct ros_node *node, struct tree *tree, struct edge edge, const char *parent,
                     const char *child, struct pose pose)
{
    size_t count = tree->count;
    *ARENA_APPEND(&node->arena, tree->edges, count) = edge;
    *ARENA_APPEND(&node->arena, tree->transforms, tree->count) =
        (struct ros_transform_stamped){{.frame_id = parent}, child, pose};
}

static struct pose transform_of(const struct edge *edge, struct pose mount, const yoke_frame *frame)
{
    if (edge->kind == MOUNTED)
        return mount;
    const double *child = yoke_values(frame, edge->child);
    if (edge->kind == ROOT)
        return pose_at(child);
    struct pose back = pose_inverse(pose_at(yoke_values(frame, edge->parent)));
    if (edge->kind == JOINTED)
        return pose_compose(back, pose_at(child));
    struct quat attitude = quat_from_rpy(vec3_load(child + edge->roll));
    return (struct pose){mount.position, quat_multiply(back.rotation, attitude)};
}

static bool poses_differ(struct pose a, struct pose b)
{
    return vec3_norm(vec3_sub(a.position, b.position)) > 1e-9 ||
           vec3_norm(quat_to_turn(quat_multiply(quat_inverse(a.rotation), b.rotation))) > 1e-9;
}

/* A command can move even a fixed object, and then /tf_static is sent again. */
static void produce_tf(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct tree *tree = topic->context;
    bool latched = topic->flags & TOPIC_LATCHED;
    for (size_t i = 0; i < tree->count; i++) {
        struct ros_transform_stamped *to = &tree->transforms[i];
        struct pose pose = transform_of(&tree->edges[i], to->transform, frame);
        tree->changed |= latched && poses_differ(pose, to->transform);
        to->header = ros_header(node, topic, to->header.frame_id);
        to->transform = pose;
    }
    if (latched && !tree->changed && !node->new_only)
        return;
    struct ros_tf message = {{tree->transforms, tree->count}};
    ros_publish(node, topic, &message, frame);
    tree->changed = (tree->changed && node->new_only) || !yoke_intact(frame);
}

static bool never_moves(const struct ros_node *node, const yoke_object_info *object)
{
    for (size_t i = 0; i < object->joint_count; i++)
        if (yoke_joint_at(node->client, object->first_joint + i)->axis_count)
            return false;
    return !strcmp(object->base, "fixed");
}

static void add_links(struct ros_node *node, struct tree *tree, const yoke_object_info *object)
{
    for (size_t i = object->first_link; i < object->first_link + object->link_count; i++) {
        const yoke_link_info *link = yoke_link_at(node->client, i);
        struct edge edge = {.kind = ROOT, .child = link->pose};
        const char *parent = WORLD_FRAME;
        if (link->parent != YOKE_NO_LINK && link->parent != i) {
            edge.kind = JOINTED;
            edge.parent = yoke_link_at(node->client, link->parent)->pose;
            parent = ros_link_frame(node, link->parent);
        }
        add_edge(node, tree, edge, parent, ros_link_frame(node, i), POSE_IDENTITY);
    }
}

static void add_sensor(struct ros_node *node, struct tree *moving, struct tree *still,
                       const yoke_sensor_info *sensor)
{
    const yoke_link_info *link = yoke_link_at(node->client, sensor->link);
    /* In a recording, each capture comes with its sensor's exact pose instead. */
    if (node->transport->is_recording ? sensor->optics != NULL : !link)
        return;
    const char *frame = ros_sensor_frame(node, sensor);
    struct edge edge = {.kind = MOUNTED};
    if (!strcmp(sensor->type, "camera"))
        add_edge(node, still, edge, frame, ros_optical_frame(node, sensor),
                 (struct pose){.rotation = ROS_OPTICAL_ROTATION});
    int roll = link ? ros_gimbal(node, sensor) : -1;
    if (roll >= 0) {
        const char *object = yoke_object_at(node->client, sensor->object)->name;
        edge = (struct edge){GIMBALLED, link->pose, ros_signal(node, object, "control")->signal,
                             (size_t)roll};
    }
    if (sensor->optics && sensor->optics->tracks)
        edge = (struct edge){JOINTED, link->pose,
                             .child = yoke_signal_at(node->client, sensor->first_signal)->signal};
    add_edge(node, edge.kind == MOUNTED ? still : moving, edge, ros_link_frame(node, sensor->link),
             frame, pose_at(sensor->pose));
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    struct tree *moving = ARENA_NEW(&node->arena, struct tree, 2);
    struct tree *still = node->transport->is_recording ? moving : moving + 1;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
        add_links(node, never_moves(node, object) ? still : moving, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        add_sensor(node, moving, still, sensor);
    still->changed = true;
    struct ros_topic topic = {&ros_tf_type, .produce = produce_tf};
    ros_add_topic(node, "/tf", topic, moving);
    topic.flags = TOPIC_LATCHED | TOPIC_UNRECORDED;
    ros_add_topic(node, "/tf_static", topic, still);
}

const struct ros_module ros_tf_module = {.advertise = advertise};
