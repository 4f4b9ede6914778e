/* robot_description: a robot's own URDF file, or one that is written for it. */
#include <string.h>

#include "adapters/lib/ros/topics/urdf.h"

struct descriptions {
    struct scratch meshes;
    /* RViz loads a robot anew for each message. So one is sent again only if the robot has changed,
     * and not whenever anything else in the world has. */
    struct table sent; /* by name, of the last generation: struct description */
    struct arena arena;
};

struct description {
    struct descriptions *all;
    const yoke_object_info *object; /* valid only in its own generation */
    size_t parts[3];                /* the object's id, and how many links and joints it has */
    bool is_sent;
    const char *text; /* NULL until it is wanted */
};

static void produce(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    struct description *own = topic->context;
    const yoke_object_info *object = own->object;
    if (own->is_sent && !node->new_only)
        return;
    if (!own->text && object->urdf)
        own->text = arena_format(&node->arena, "%.*s", (int)object->urdf_bytes, object->urdf);
    if (!own->text)
        own->text = urdf_of_object(node, object, frame, &own->all->meshes, &node->arena);
    if (!own->text)
        return;
    bool new_only = node->new_only;
    node->new_only &= own->is_sent; /* the first time it goes to everyone, and so only once */
    own->is_sent = true;
    ros_publish(node, topic, &(struct ros_string){own->text}, NULL);
    node->new_only = new_only;
}

static void advertise(struct ros_node *node, void *state)
{
    struct descriptions *all = state, next = {.meshes = all->meshes};
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        if (!node->names.is_robot[i] && !ros_signal(node, object->name, "joints/position") &&
            object->parent == YOKE_NO_LINK)
            continue;
        struct description *own = ARENA_NEW(&next.arena, struct description, 1);
        *own = (struct description){all, object,
                                    .parts = {object->id, object->link_count, object->joint_count}};
        const struct description *before = table_get(&all->sent, object->name);
        own->is_sent =
            before && before->is_sent && !memcmp(before->parts, own->parts, sizeof own->parts);
        table_put(&next.sent, object->name, own, &next.arena);
        unsigned flags = TOPIC_LATCHED | TOPIC_UNRECORDED | (own->is_sent ? TOPIC_UNCHANGED : 0);
        ros_add_topic(node, ros_topic_name(node, object->name, "robot_description"),
                      (struct ros_topic){&ros_string_type, flags, .produce = produce}, own);
    }
    arena_free(&all->arena);
    *all = next;
}

static void close_descriptions(struct ros_node *node, void *state)
{
    (void)node;
    struct descriptions *all = state;
    scratch_remove(&all->meshes);
    arena_free(&all->arena);
}

const struct ros_module ros_description_module = {sizeof(struct descriptions), advertise,
                                                  .close = close_descriptions};
