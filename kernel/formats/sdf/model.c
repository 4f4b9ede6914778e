/* Makes a spanning tree of an outermost model. SDF's joints form any graph: they may point towards
 * the root, close loops, or leave links unconnected. A joint outside the tree gets a twin as its
 * child (see struct weld), and an unconnected link a hidden joint to the root. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"

enum { MOST_JOINTS = 8192 };

/* A link, while the tree grows. */
struct node {
    struct frame *frame;
    struct sdf_joint *preferred; /* the first joint whose child it is */
    bool placed, unconnected;    /* it is in the tree; by a hidden joint to the root */
};

struct builder {
    struct sdf *sdf;
    struct frame *outermost;
    struct tree tree;
    struct node *nodes;
    size_t node_count, root, world;
};

static struct node *node_of(const struct builder *builder, const struct frame *end)
{
    return &builder->nodes[end->kind == FRAME_WORLD ? builder->world : end->index];
}

/* A saved world fixes a base by a joint to the world, for other programs, and marks that joint with
 * yoke:base. Returns "fixed", "prescribed", or NULL for an ordinary joint. */
static const char *base_mark(const struct sdf_joint *joint)
{
    bool on_world = joint->parent->kind == FRAME_WORLD;
    return on_world ? xml_attribute(joint->frame->element, "yoke:base") : NULL;
}

static int add_links(struct builder *builder)
{
    struct sdf *sdf = builder->sdf;
    struct frame *outermost = builder->outermost,
                 *named = sdf_look_up(sdf, outermost, FRAME_LINK, "world");
    bool on_world = false;
    for (size_t i = 0; i < outermost->joint_count; i++)
        on_world |= outermost->joints[i]->parent == sdf->world &&
                    !base_mark(outermost->joints[i]) &&
                    outermost->joints[i]->role != JOINT_LEFT_OUT;
    builder->nodes = ARENA_NEW(&sdf->scratch, struct node, outermost->end - outermost->first + 1);
    builder->world = NONE;
    if (on_world) {
        const char *name = named ? "__world__" : "world";
        if (!tree_add_link(&builder->tree, name, outermost->element->place))
            return -1;
        builder->nodes[builder->world = builder->node_count++].frame = sdf->world;
    }
    if (named)
        named->is_static = true;
    /* All are numbered first, since a surface may name a link that comes later. */
    for (size_t i = outermost->first; i < outermost->end; i++)
        if (sdf->frames[i]->kind == FRAME_LINK)
            builder->nodes[sdf->frames[i]->index = builder->node_count++].frame = sdf->frames[i];
    for (size_t i = on_world; i < builder->node_count; i++)
        if (sdf_read_link(sdf, &builder->tree, builder->nodes[i].frame) < 0)
            return -1;
    return 0;
}

static int prefer_joints(struct builder *builder)
{
    for (size_t i = 0; i < builder->outermost->joint_count; i++) {
        struct sdf_joint *joint = builder->outermost->joints[i];
        bool must_close = false;
        if (sdf_switch(builder->sdf, joint->frame->element, "physics/simbody/must_be_loop_joint",
                       &must_close) < 0)
            return -1;
        if (joint->role == JOINT_UNASSIGNED && must_close && !base_mark(joint))
            joint->role = JOINT_CLOSES_LOOP;
        if (joint->role == JOINT_UNASSIGNED && !base_mark(joint) &&
            !node_of(builder, joint->child)->preferred)
            node_of(builder, joint->child)->preferred = joint;
    }
    return 0;
}

/* The topmost ancestor that is not in the tree yet. In a loop there is none, and it is the link
 * itself. */
static size_t topmost_unplaced(const struct builder *builder, size_t link)
{
    const struct node *at = &builder->nodes[link];
    for (size_t hops = 0; hops < builder->node_count; hops++) {
        if (!at->preferred || node_of(builder, at->preferred->parent)->placed)
            return (size_t)(at - builder->nodes);
        at = node_of(builder, at->preferred->parent);
    }
    return link;
}

static int choose_root(struct builder *builder)
{
    struct model *model = &builder->tree.model;
    struct frame *outermost = builder->outermost,
                 *canonical = sdf_attachment(builder->sdf, outermost);
    if (!canonical)
        return -1;
    builder->root = builder->world;
    for (size_t i = 0; i < outermost->joint_count; i++) {
        const char *mark = base_mark(outermost->joints[i]);
        if (!mark)
            continue;
        outermost->joints[i]->role = JOINT_LEFT_OUT;
        builder->root =
            builder->world != NONE ? builder->world : outermost->joints[i]->child->index;
        model->base = strcmp(mark, "prescribed") ? BASE_FIXED : BASE_PRESCRIBED;
    }
    for (size_t i = 0; builder->root == NONE && !outermost->is_static && i < builder->node_count;
         i++)
        builder->root = builder->nodes[i].frame->is_static ? i : NONE;
    if (builder->root == NONE) {
        builder->root =
            topmost_unplaced(builder, canonical->outermost == outermost ? canonical->index : 0);
        model->base = outermost->is_static ? BASE_FIXED : BASE_FREE;
    }
    builder->nodes[builder->root].placed = true;
    return 0;
}

/* In a model that moves, static links are welded to the root, so joints between them do nothing. */
static void anchor_static_links(struct builder *builder)
{
    if (builder->outermost->is_static)
        return;
    for (size_t i = 0; i < builder->node_count; i++)
        if (builder->nodes[i].frame->is_static && i != builder->root)
            builder->nodes[i].placed = builder->nodes[i].unconnected = true;
    for (size_t i = 0; i < builder->outermost->joint_count; i++) {
        struct sdf_joint *joint = builder->outermost->joints[i];
        if (joint->child->is_static && (joint->parent->is_static || !joint->parent->outermost))
            joint->role = JOINT_LEFT_OUT;
    }
}

enum joint_kind { PREFERRED_JOINTS, ANY_FORWARDS, ANY_BACKWARDS };

/* Adds joints that have exactly one end in the tree: all preferred ones, or a single one of another
 * kind, after which the preferred ones are tried again. False if there was none. */
static bool grow(struct builder *builder, enum joint_kind allowed)
{
    bool grown = false;
    for (size_t i = 0; i < builder->outermost->joint_count; i++) {
        struct sdf_joint *joint = builder->outermost->joints[i];
        if (joint->role != JOINT_UNASSIGNED)
            continue;
        struct node *parent = node_of(builder, joint->parent);
        struct node *child = node_of(builder, joint->child);
        enum joint_kind kind = child->placed               ? ANY_BACKWARDS
                               : child->preferred == joint ? PREFERRED_JOINTS
                                                           : ANY_FORWARDS;
        if (parent->placed == child->placed || kind > allowed)
            continue;
        if (child->placed)
            sdf_reverse_joint(joint);
        joint->role = JOINT_IN_TREE;
        parent->placed = child->placed = grown = true;
        if (allowed != PREFERRED_JOINTS)
            break;
    }
    return grown;
}

static void build_spanning_tree(struct builder *builder)
{
    for (size_t next = 0; next < builder->node_count;) {
        if (grow(builder, PREFERRED_JOINTS) || grow(builder, ANY_FORWARDS) ||
            grow(builder, ANY_BACKWARDS))
            continue;
        while (next < builder->node_count && builder->nodes[next].placed)
            next++;
        if (next < builder->node_count) {
            struct node *head = &builder->nodes[topmost_unplaced(builder, next)];
            head->placed = head->unconnected = true;
        }
    }
}

static int add_twin(struct builder *builder, struct sdf_joint *joint, size_t *twin)
{
    struct model *model = &builder->tree.model;
    char name[64];
    snprintf(name, sizeof name, "__twin_%zu__", model->link_count);
    struct link *link = tree_add_link(&builder->tree, name, joint->frame->element->place);
    if (!link)
        return -1;
    link->hidden = link->twin = true;
    joint->role = JOINT_CLOSES_LOOP;
    *twin = model->link_count - 1;
    builder->outermost->frames_by_link[*twin] = joint->child;
    return 0;
}

static int add_joint(struct builder *builder, struct sdf_joint *given)
{
    struct model *model = &builder->tree.model;
    size_t parent = (size_t)(node_of(builder, given->parent) - builder->nodes);
    size_t child = given->child->index;
    if (given->role != JOINT_IN_TREE && add_twin(builder, given, &child) < 0)
        return -1;
    struct joint *joint = tree_add_joint(&builder->tree, given->frame->label, given->joint.type,
                                         given->frame->element->place, parent, child);
    if (!joint)
        return -1;
    given->frame->index = model->joint_count - 1;
    joint->in_parent = given->joint.in_parent;
    joint->in_child = given->joint.in_child;
    joint->ball = given->joint.ball;
    joint->break_force = given->joint.break_force;
    joint->break_torque = given->joint.break_torque;
    for (size_t i = 0; i < given->joint.axis_count; i++) {
        struct axis described = given->axes[sdf_axis_index(model, given, i) - joint->first_axis];
        struct axis *axis =
            tree_add_axis(&builder->tree, described.name, described.slides, described.direction);
        if (!axis)
            return -1;
        described.name = axis->name;
        described.joint = axis->joint;
        *axis = described;
    }
    return 0;
}

/* The world's link lies at the model's frame. */
static struct frame *root_frame(const struct builder *builder)
{
    return builder->root == builder->world ? builder->outermost
                                           : builder->nodes[builder->root].frame;
}

static int add_unconnected_link(struct builder *builder, size_t link)
{
    static const char *const suffixes[] = {"x", "y", "z", "rx", "ry", "rz"};
    struct frame *frame = builder->nodes[link].frame;
    char name[64];
    snprintf(name, sizeof name, "__loose_%zu__", link);
    struct joint *joint =
        tree_add_joint(&builder->tree, name, frame->is_static ? "fixed" : "floating",
                       frame->element->place, builder->root, link);
    if (!joint || sdf_frame_in(builder->sdf, frame, root_frame(builder), &joint->in_parent) < 0)
        return -1;
    joint->hidden = true;
    joint->ball = !frame->is_static;
    for (size_t i = 0; joint->ball && i < COUNT_OF(suffixes); i++) {
        struct axis *axis = tree_add_axis(&builder->tree, suffixes[i], i < 3, vec3_basis(i % 3));
        if (!axis)
            return -1;
        axis->hidden = true;
    }
    return 0;
}

static int add_joints(struct builder *builder)
{
    struct frame *outermost = builder->outermost;
    outermost->frames_by_link = ARENA_NEW(&builder->sdf->scratch, struct frame *,
                                          builder->node_count + outermost->joint_count);
    for (size_t i = 0; i < builder->node_count; i++)
        outermost->frames_by_link[i] = builder->nodes[i].frame;
    for (size_t i = 0; i < outermost->joint_count; i++)
        if (outermost->joints[i]->role != JOINT_LEFT_OUT &&
            add_joint(builder, outermost->joints[i]) < 0)
            return -1;
    for (size_t i = 0; i < builder->node_count; i++)
        if (builder->nodes[i].unconnected && add_unconnected_link(builder, i) < 0)
            return -1;
    return 0;
}

/* Engines support an infinite plane only on a link that cannot move. */
static void make_planes_finite(struct sdf *sdf, struct link *link)
{
    static const double SLAB_THICKNESS = 0.01;
    for (size_t i = 0; i < link->collision_count; i++) {
        struct shape *shape = &link->collisions[i];
        if (shape->type != YOKE_PLANE)
            continue;
        loader_warn_once(sdf->loader, link->place,
                         "link '%s' moves, so its <plane> is a slab of its <size>, 1 cm thick",
                         link->name);
        shape->type = YOKE_BOX;
        shape->size.z = SLAB_THICKNESS;
        shape->pose.position = pose_apply(shape->pose, (struct vec3){0, 0, -SLAB_THICKNESS / 2});
    }
    for (size_t i = 0; i < link->visual_count; i++) {
        struct shape *shape = &link->visuals[i];
        if (shape->type != YOKE_PLANE)
            continue;
        shape->type = YOKE_MESH;
        shape->mesh = mesh_of_rectangle(shape->size.x, shape->size.y, sdf->loader->arena);
        shape->size = (struct vec3){0};
    }
}

/* A link that does not say has the setting of the nearest model around it that does. */
static int read_self_collide(struct sdf *sdf, const struct frame *outermost, struct model *model)
{
    static const char tag[] = "self_collide";
    if (sdf_switch(sdf, outermost->element, tag, &model->self_collide) < 0)
        return -1;
    for (size_t i = outermost->first; i < outermost->end; i++) {
        const struct frame *link = sdf->frames[i], *holder = link;
        bool collides = false;
        if (link->kind != FRAME_LINK)
            continue;
        while (holder != outermost && !xml_child(holder->element, tag))
            holder = holder->owner;
        if (sdf_switch(sdf, holder->element, tag, &collides) < 0)
            return -1;
        model_set_self_collide(model, link->index, collides);
    }
    return 0;
}

/* Each <frame> that moves with a link of this model becomes a site. */
static int read_sites(struct sdf *sdf, struct frame *outermost, struct model *model)
{
    struct site *sites = NULL;
    size_t count = 0;
    for (size_t i = outermost->first; i < outermost->end; i++) {
        struct frame *frame = sdf->frames[i];
        if (frame->kind != FRAME_EXPLICIT)
            continue;
        struct frame *link = sdf_attachment(sdf, frame);
        struct pose pose;
        if (!link || sdf_frame_in(sdf, frame, link, &pose) < 0)
            return -1;
        if (link->kind == FRAME_LINK && link->outermost == outermost)
            *ARENA_APPEND(sdf->loader->arena, sites, count) =
                (struct site){arena_text(sdf->loader->arena, frame->label), link->index, pose};
    }
    model_set_sites(model, sites, count, sdf->loader->arena);
    return 0;
}

int sdf_build_model(struct sdf *sdf, struct frame *outermost, struct model *model)
{
    struct builder builder = {.sdf = sdf, .outermost = outermost, .tree.loader = sdf->loader};
    builder.tree.model = (struct model){.name = arena_text(sdf->loader->arena, outermost->label),
                                        .place = outermost->place,
                                        .held = outermost->is_static};
    if (outermost->joint_count > MOST_JOINTS)
        return report_error(sdf->report, outermost->element->place,
                            "there are too many joints; the limit is %d", MOST_JOINTS);
    if (add_links(&builder) < 0)
        return -1;
    if (builder.node_count > 0) {
        if (prefer_joints(&builder) < 0 || choose_root(&builder) < 0)
            return -1;
        anchor_static_links(&builder);
        build_spanning_tree(&builder);
    }
    if (add_joints(&builder) < 0 || tree_order(&builder.tree) < 0)
        return -1;
    *model = builder.tree.model;
    for (size_t i = 0; i < model->link_count; i++)
        if (model->base != BASE_FIXED || model_body_of(model, i) != model->order[0])
            make_planes_finite(sdf, &model->links[i]);
    if (sdf_frame_in(sdf, root_frame(&builder), sdf->world, &model->pose) < 0 ||
        read_self_collide(sdf, outermost, model) < 0 || read_sites(sdf, outermost, model) < 0 ||
        sdf_couple_axes(sdf, outermost, model) < 0)
        return -1;
    return tree_resolve_mimics(model, sdf->report);
}

struct model *sdf_model_of(const struct sdf *sdf, const struct frame *frame)
{
    const struct frame *outermost = frame->joint ? frame->joint->outermost : frame->outermost;
    return frame->index == NONE ? NULL : &sdf->models[outermost->index];
}
