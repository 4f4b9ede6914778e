/* /tf and /tf_static: every link under its parent, and every sensor under its link. A robot that
 * roams hangs from its odom frame. No frame gets two parents. */
#include <string.h>

#include "adapters/lib/ros/node.h"

/* A frame that is at `offset` in a pose, or in the world itself if it has no `signal`. */
struct anchor {
    const yoke_signal *signal;
    struct pose offset;
};

static const struct anchor IN_WORLD = {NULL, {.rotation = {1, 0, 0, 0}}};

struct edge {
    enum {
        RELATIVE,  /* the child in the parent */
        GIMBALLED, /* the child's offset is in the parent, and its signal has the angles from `roll`
                      on */
        DRIFT,     /* the odom frame in the world, from a base's true pose and its odometry */
    } kind;
    struct anchor parent, child;
    size_t roll;
};

struct tree {
    struct edge *edges;
    struct ros_transform_stamped *transforms;
    size_t count;
    bool changed;
};

struct trees {
    struct ros_node *node;
    struct tree *moving, *still;
    struct table placed; /* the frames that need no further parent */
};

static struct pose pose_of(struct anchor anchor, const yoke_frame *frame)
{
    return anchor.signal ? pose_compose(pose_at(yoke_values(frame, *anchor.signal)), anchor.offset)
                         : anchor.offset;
}

static struct pose transform_of(const struct edge *edge, const yoke_frame *frame)
{
    struct pose parent = pose_of(edge->parent, frame);
    if (edge->kind == RELATIVE)
        return pose_compose(pose_inverse(parent), pose_of(edge->child, frame));
    if (edge->kind == DRIFT)
        return pose_compose(pose_compose(parent, pose_inverse(pose_of(edge->child, frame))),
                            edge->child.offset);
    const double *angles = yoke_values(frame, *edge->child.signal) + edge->roll;
    return (struct pose){
        edge->child.offset.position,
        quat_multiply(quat_inverse(parent.rotation), quat_from_rpy(vec3_load(angles)))};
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
        struct pose pose = transform_of(&tree->edges[i], frame);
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

/* With no tree, the child is left for another node to place. */
static void add_edge(struct trees *trees, struct tree *tree, struct edge edge, const char *parent,
                     const char *child)
{
    struct arena *arena = &trees->node->arena;
    if (table_get(&trees->placed, child))
        return;
    table_put(&trees->placed, child, trees, arena);
    if (!tree)
        return;
    size_t count = tree->count;
    *ARENA_APPEND(arena, tree->edges, count) = edge;
    *ARENA_APPEND(arena, tree->transforms, tree->count) =
        (struct ros_transform_stamped){{.frame_id = parent}, child, POSE_IDENTITY};
}

static void add_constant(struct trees *trees, struct pose pose, const char *parent,
                         const char *child)
{
    add_edge(trees, trees->still, (struct edge){.parent = IN_WORLD, .child = {NULL, pose}}, parent,
             child);
}

static struct anchor anchor_of(struct ros_node *node, size_t link)
{
    if (!strcmp(ros_link_frame(node, link), WORLD_FRAME))
        return IN_WORLD;
    return (struct anchor){&yoke_link_at(node->client, link)->pose, node->names.frames[link]};
}

static void add_link(struct trees *trees, struct tree *tree, size_t parent, size_t child)
{
    struct ros_node *node = trees->node;
    add_edge(trees, tree,
             (struct edge){.parent = anchor_of(node, parent), .child = anchor_of(node, child)},
             ros_link_frame(node, parent), ros_link_frame(node, child));
}

/* For each link of the object, whether a fixed joint holds it to its parent. */
static bool *find_welded(struct ros_node *node, const yoke_object_info *object)
{
    bool *welded = ARENA_NEW(&node->arena, bool, object->link_count);
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(node->client, object->first_joint + i);
        size_t child = joint->child_link - object->first_link;
        if (child < object->link_count && !joint->axis_count && !joint->broken &&
            yoke_link_at(node->client, joint->child_link)->parent == joint->parent_link)
            welded[child] = true;
    }
    return welded;
}

static bool never_moves(const struct ros_node *node, const yoke_object_info *object)
{
    for (size_t i = 0; i < object->joint_count; i++)
        if (yoke_joint_at(node->client, object->first_joint + i)->axis_count)
            return false;
    return !strcmp(object->base, "fixed");
}

/* Without a drive, a robot's odometry is the truth, and its odom frame lies on the world's. */
static void add_odometry(struct trees *trees, const yoke_object_info *object, const char *odom,
                         const bool *welded)
{
    struct ros_node *node = trees->node;
    const yoke_sensor_info *drive = ros_drive_of(node, object);
    const char *above = node->settings->odom_parent ? node->settings->odom_parent
                        : node->names.as_launched   ? NULL
                                                    : WORLD_FRAME;
    bool leaves_out = node->settings->no_odom_tf || ros_base_is_managed(node, object) ||
                      (node->names.as_launched && ros_given_name(node, drive, "odom_tf"));
    struct tree *tree = leaves_out ? NULL : trees->moving;
    size_t base = drive ? drive->link : object->root_link;
    struct anchor truth = anchor_of(node, base);
    if (!drive) {
        if (above)
            add_constant(trees, POSE_IDENTITY, above, odom);
        add_edge(trees, tree, (struct edge){.parent = IN_WORLD, .child = truth}, odom,
                 ros_link_frame(node, base));
        return;
    }
    struct anchor estimate = {&yoke_signal_at(node->client, drive->first_signal)->signal,
                              truth.offset};
    if (above)
        add_edge(trees, trees->moving, (struct edge){DRIFT, truth, .child = estimate}, above, odom);
    add_edge(trees, tree, (struct edge){.parent = {NULL, truth.offset}, .child = estimate}, odom,
             ros_drive_frame(node, drive));
    add_constant(trees, POSE_IDENTITY, ros_drive_frame(node, drive), ros_link_frame(node, base));
    /* The base now has its parent, so the links that it is fixed to hang from it instead. */
    for (size_t link = base; welded[link - object->first_link];) {
        size_t parent = yoke_link_at(node->client, link)->parent;
        add_link(trees, trees->still, link, parent);
        link = parent;
    }
}

static void add_links(struct trees *trees, const yoke_object_info *object)
{
    struct ros_node *node = trees->node;
    const char *odom = ros_odom_frame(node, object);
    const bool *welded = find_welded(node, object);
    if (strcmp(odom, WORLD_FRAME) != 0)
        add_odometry(trees, object, odom, welded);
    bool all_still = never_moves(node, object);
    bool is_held = !strcmp(object->base, "fixed") || object->parent != YOKE_NO_LINK;
    for (size_t i = object->first_link; i < object->first_link + object->link_count; i++) {
        size_t parent = yoke_link_at(node->client, i)->parent;
        bool is_root = parent == YOKE_NO_LINK || parent == i;
        bool is_still = i == object->root_link ? is_held : welded[i - object->first_link];
        if (is_root)
            parent = i == object->root_link ? object->parent : YOKE_NO_LINK;
        add_link(trees,
                 all_still || (is_still && node->names.as_launched) ? trees->still : trees->moving,
                 parent, i);
    }
}

static void add_sensor(struct trees *trees, const yoke_sensor_info *sensor)
{
    struct ros_node *node = trees->node;
    /* In a recording, each capture comes with its sensor's exact pose instead. */
    if (node->transport->is_recording && sensor->optics)
        return;
    const char *frame = ros_sensor_frame(node, sensor),
               *parent = ros_link_frame(node, sensor->link);
    if (!strcmp(sensor->type, "camera"))
        add_constant(trees, (struct pose){.rotation = ROS_OPTICAL_ROTATION}, frame,
                     ros_optical_frame(node, sensor));
    struct pose mount =
        pose_compose(pose_inverse(node->names.frames[sensor->link]), pose_at(sensor->pose));
    struct edge edge = {.parent = anchor_of(node, sensor->link)};
    int roll = ros_gimbal(node, sensor);
    if (sensor->optics && sensor->optics->tracks) {
        edge.child = (struct anchor){&yoke_signal_at(node->client, sensor->first_signal)->signal,
                                     POSE_IDENTITY};
    } else if (roll >= 0) {
        const char *object = yoke_object_at(node->client, sensor->object)->name;
        edge = (struct edge){GIMBALLED,
                             edge.parent,
                             {&ros_signal(node, object, "control")->signal, mount},
                             (size_t)roll};
    } else {
        add_constant(trees, mount, parent, frame);
        return;
    }
    add_edge(trees, trees->moving, edge, parent, frame);
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    struct trees trees = {node, .moving = ARENA_NEW(&node->arena, struct tree, 2)};
    trees.still = node->transport->is_recording ? trees.moving : trees.moving + 1;
    table_put(&trees.placed, WORLD_FRAME, &trees, &node->arena);
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
        add_links(&trees, object);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        add_sensor(&trees, sensor);
    trees.still->changed = true;
    struct ros_topic topic = {&ros_tf_type, .produce = produce_tf};
    ros_add_topic(node, "/tf", topic, trees.moving);
    topic.flags = TOPIC_LATCHED | TOPIC_UNRECORDED;
    ros_add_topic(node, "/tf_static", topic, trees.still);
}

const struct ros_module ros_tf_module = {.advertise = advertise};
