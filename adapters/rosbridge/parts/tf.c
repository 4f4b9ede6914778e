/* /tf and /tf_static: every link under its parent, and every sensor under its link. */
#include <string.h>

#include "adapters/rosbridge/bridge/bridge.h"

struct edge {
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

static void add_edge(struct bridge *bridge, struct tree *tree, struct edge edge, const char *parent,
                     const char *child, struct pose pose)
{
    size_t count = tree->count;
    *ARENA_APPEND(&bridge->offered, tree->edges, count) = edge;
    *ARENA_APPEND(&bridge->offered, tree->transforms, tree->count) =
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

/* Even what is fixed can be put elsewhere, and then /tf_static is sent again. */
static void produce_tf(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    struct tree *tree = topic->context;
    bool latched = topic->offer.latched;
    for (size_t i = 0; i < tree->count; i++) {
        struct ros_transform_stamped *to = &tree->transforms[i];
        struct pose pose = transform_of(&tree->edges[i], to->transform, frame);
        tree->changed |= latched && poses_differ(pose, to->transform);
        to->header = bridge_header(bridge, topic, frame->time, to->header.frame_id);
        to->transform = pose;
    }
    if (latched && !tree->changed && !bridge->hub.greeting)
        return;
    struct ros_tf message = {{tree->transforms, tree->count}};
    topic_publish(&bridge->hub, topic, &message, (struct origin){.frame = frame});
    tree->changed = (tree->changed && bridge->hub.greeting) || !yoke_intact(frame);
}

static bool never_moves(const struct bridge *bridge, const yoke_object_info *object)
{
    for (size_t i = 0; i < object->joint_count; i++)
        if (yoke_joint_at(bridge->client, object->first_joint + i)->axis_count)
            return false;
    return !strcmp(object->base, "fixed");
}

static void add_links(struct bridge *bridge, struct tree *tree, const yoke_object_info *object)
{
    for (size_t i = object->first_link; i < object->first_link + object->link_count; i++) {
        const yoke_link_info *link = yoke_link_at(bridge->client, i);
        struct edge edge = {.kind = ROOT, .child = link->pose};
        const char *parent = WORLD_FRAME;
        if (link->parent != YOKE_NO_LINK && link->parent != i) {
            edge.kind = JOINTED;
            edge.parent = yoke_link_at(bridge->client, link->parent)->pose;
            parent = bridge_link_frame(bridge, link->parent);
        }
        add_edge(bridge, tree, edge, parent, bridge_link_frame(bridge, i), POSE_IDENTITY);
    }
}

static void add_sensor(struct bridge *bridge, struct tree *moving, struct tree *still,
                       const yoke_sensor_info *sensor)
{
    const yoke_link_info *link = yoke_link_at(bridge->client, sensor->link);
    if (!link)
        return;
    const char *frame = bridge_sensor_frame(bridge, sensor);
    struct edge edge = {.kind = MOUNTED};
    if (!strcmp(sensor->type, "camera"))
        add_edge(bridge, still, edge, frame, bridge_optical_frame(bridge, sensor),
                 (struct pose){.rotation = ROS_OPTICAL_ROTATION});
    int roll = bridge_gimbal(bridge, sensor);
    if (roll >= 0) {
        const char *object = yoke_object_at(bridge->client, sensor->object)->name;
        edge = (struct edge){GIMBALLED, link->pose,
                             bridge_signal(bridge, object, "control")->signal, (size_t)roll};
    }
    add_edge(bridge, roll >= 0 ? moving : still, edge, bridge_link_frame(bridge, sensor->link),
             frame, pose_at(sensor->pose));
}

static int offer_tf(struct bridge *bridge, void *state, struct report *report)
{
    (void)state, (void)report;
    struct tree *moving = ARENA_NEW(&bridge->offered, struct tree, 2), *still = moving + 1;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(bridge->client, i)); i++)
        add_links(bridge, never_moves(bridge, object) ? still : moving, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(bridge->client, i)); i++)
        add_sensor(bridge, moving, still, sensor);
    still->changed = true;
    struct offer offer = {&ros_tf_type, .produce = produce_tf};
    bridge_offer(bridge, "/tf", &offer, moving);
    offer.latched = true;
    bridge_offer(bridge, "/tf_static", &offer, still);
    return 0;
}

const struct part tf_part = {.offer = offer_tf};
