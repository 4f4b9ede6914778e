#include "kernel/formats/common/tree.h"

#include <string.h>

#include "proto/xml/xml.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

enum { MOST_LINKS = 4096, MOST_DEPTH = 512 };

struct named {
    size_t index;
    int line;
};

int name_check(const char *name, const char *kind, struct place place, struct report *report)
{
    char printable[MOST_NAME_BYTES + 1];
    text_copy(printable, sizeof printable, name);
    text_make_printable(printable);
    if (*name && !strcmp(printable, name))
        return 0;
    return report_error(report, place,
                        "'%s' cannot name a %s; use 1 to %d bytes of printable UTF-8", printable,
                        kind, MOST_NAME_BYTES);
}

/* Returns the model's own copy of the name. */
static const char *register_name(struct tree *tree, struct table *names, const char *kind,
                                 const char *name, struct place place)
{
    struct loader *loader = tree->loader;
    const struct named *earlier = table_get(names, name), named = {names->count, place.line};
    if (earlier)
        report_keep(loader->report, place,
                    "there is already a %s '%s', on line %d; rename one of them", kind, name,
                    earlier->line);
    if (earlier || name_check(name, kind, place, loader->report) < 0)
        return NULL;
    table_put(names, name, ARENA_COPY(loader->arena, &named, 1), loader->arena);
    return arena_text(loader->arena, name);
}

static size_t index_of(const struct table *names, const char *name)
{
    const struct named *named = table_get(names, name);
    return named ? named->index : NONE;
}

size_t tree_link(const struct tree *tree, const char *name)
{
    return index_of(&tree->link_names, name);
}

size_t tree_joint(const struct tree *tree, const char *name)
{
    return index_of(&tree->joint_names, name);
}

struct link *tree_add_link(struct tree *tree, const char *name, struct place place)
{
    struct model *model = &tree->model;
    if (model->link_count == MOST_LINKS) {
        report_keep(tree->loader->report, place, "there are too many links; the limit is %d",
                    MOST_LINKS);
        return NULL;
    }
    if (!(name = register_name(tree, &tree->link_names, "link", name, place)))
        return NULL;
    struct link *link = ARENA_APPEND(tree->loader->arena, model->links, model->link_count);
    *link = (struct link){.name = name, .place = place, .joint = NONE};
    return link;
}

struct joint *tree_add_joint(struct tree *tree, const char *name, const char *type,
                             struct place place, size_t parent, size_t child)
{
    struct model *model = &tree->model;
    struct link *link = &model->links[child];
    if (!(name = register_name(tree, &tree->joint_names, "joint", name, place)))
        return NULL;
    if (parent == child) {
        report_keep(tree->loader->report, place,
                    "joint '%s' joins link '%s' to itself; name two different links", name,
                    link->name);
        return NULL;
    }
    if (link->joint != NONE) {
        report_keep(tree->loader->report, place,
                    "joint '%s' closes a loop: link '%s' is already the child of joint '%s'; "
                    "links must form a tree",
                    name, link->name, model->joints[link->joint].name);
        return NULL;
    }
    link->joint = model->joint_count;
    struct joint *joint = ARENA_APPEND(tree->loader->arena, model->joints, model->joint_count);
    *joint = (struct joint){.name = name,
                            .type = type,
                            .place = place,
                            .parent = parent,
                            .child = child,
                            .in_parent = POSE_IDENTITY,
                            .in_child = POSE_IDENTITY,
                            .first_axis = model->axis_count};
    return joint;
}

struct axis axis_default(const char *name, bool slides, struct vec3 direction)
{
    return (struct axis){.name = name,
                         .slides = slides,
                         .direction = direction,
                         .lower = -INFINITY,
                         .upper = INFINITY,
                         .max_effort = INFINITY,
                         .max_velocity = INFINITY,
                         .leader = NONE,
                         .multiplier = 1};
}

struct axis *tree_add_axis(struct tree *tree, const char *suffix, bool slides,
                           struct vec3 direction)
{
    struct model *model = &tree->model;
    struct arena *arena = tree->loader->arena;
    struct joint *joint = &model->joints[model->joint_count - 1];
    const char *name = suffix ? arena_format(arena, "%s:%s", joint->name, suffix) : joint->name;
    if (!(name = register_name(tree, &tree->axis_names, "joint axis", name, joint->place)))
        return NULL;
    joint->axis_count++;
    struct axis *axis = ARENA_APPEND(arena, model->axes, model->axis_count);
    *axis = axis_default(name, slides, direction);
    axis->joint = model->joint_count - 1;
    return axis;
}

/* Computed angles do pass a full turn, but as multiples of 45 degrees in radians. */
void warn_of_degrees(struct loader *loader, const struct xml *element, const double *angles,
                     size_t count)
{
    for (size_t i = 0; element && i < count; i++) {
        if (fabs(angles[i]) > 2 * M_PI + 0.1 && fabs(remainder(angles[i], M_PI / 4)) > 0.01) {
            loader_warn_once(loader, element->place,
                             "<%s> holds more than a full turn; angles are in radians, not degrees",
                             element->name);
            return;
        }
    }
}

/* Real joints turn several times, but their limits are then no round numbers of radians, except
 * where one stands for no limit. */
static bool is_range_in_degrees(const struct axis *axis)
{
    static const double ENDLESS[] = {20, 50, 99, 100, 200, 314, 500, 628};
    double most = fmax(fabs(axis->lower), fabs(axis->upper));
    for (size_t i = 0; i < COUNT_OF(ENDLESS); i++)
        if (axis->lower == -ENDLESS[i] && axis->upper == ENDLESS[i])
            return false;
    return !axis->slides && most >= 15 && most <= 720 && fmod(axis->lower, 0.5) == 0 &&
           fmod(axis->upper, 0.5) == 0;
}

/* URDF gives a value as an attribute, and SDF as a child. This expands to the `element` and
 * `attribute` arguments with which the functions of xml.h read either. */
#define FIELD(parent, name)                                                                        \
    in_attributes ? (parent) : xml_child((parent), (name)), in_attributes ? (name) : NULL

int axis_read_range(struct loader *loader, const struct xml *limit, bool in_attributes,
                    const char *joint, struct axis *axis)
{
    if (xml_limit(FIELD(limit, "lower"), &axis->lower, loader->report) < 0 ||
        xml_limit(FIELD(limit, "upper"), &axis->upper, loader->report) < 0)
        return -1;
    if (axis->lower > axis->upper || axis->lower == INFINITY || axis->upper == -INFINITY) {
        loader_warn_once(
            loader, limit->place,
            "joint '%s' has an empty range, from %s to %s; letting it move without end", joint,
            NUMBER(axis->lower), NUMBER(axis->upper));
        axis->lower = -INFINITY, axis->upper = INFINITY;
    }
    if (limit && is_range_in_degrees(axis))
        loader_warn_once(loader, limit->place,
                         "<limit> holds more than a full turn; angles are in radians, not degrees");
    return 0;
}

int axis_read_dynamics(const struct xml *element, bool in_attributes, struct axis *axis,
                       struct report *report)
{
    const struct xml *limit = xml_child(element, "limit");
    const struct xml *dynamics = xml_child(element, "dynamics");
    if (xml_limit(FIELD(limit, "effort"), &axis->max_effort, report) < 0 ||
        xml_limit(FIELD(limit, "velocity"), &axis->max_velocity, report) < 0 ||
        xml_amount(FIELD(dynamics, "damping"), &axis->damping, report) < 0 ||
        xml_amount(FIELD(dynamics, "friction"), &axis->friction, report) < 0)
        return -1;
    axis->max_effort = axis->max_effort > 0 ? axis->max_effort : INFINITY;
    axis->max_velocity = axis->max_velocity > 0 ? axis->max_velocity : INFINITY;
    return 0;
}

int inertia_read(const struct xml *inertia, bool in_attributes, struct tensor *tensor,
                 struct report *report)
{
    static const char *const names[] = {"ixx", "iyy", "izz", "ixy", "ixz", "iyz"};
    double *terms[] = {&tensor->xx, &tensor->yy, &tensor->zz,
                       &tensor->xy, &tensor->xz, &tensor->yz};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (xml_numbers(FIELD(inertia, names[i]), terms[i], 1, report) < 0)
            return -1;
    return 0;
}

/* A path towards the root that is longer than the number of links is a loop. */
static int check_ancestors(const struct model *model, size_t link, struct report *report)
{
    size_t top = link, depth = 0;
    for (; model_parent(model, top) != NONE && depth <= model->link_count; depth++)
        top = model_parent(model, top);
    if (depth > model->link_count) {
        const struct joint *joint = &model->joints[model->links[top].joint];
        return report_error(report, joint->place,
                            "joint '%s' closes a loop: link '%s' is its own ancestor; links must "
                            "form a tree",
                            joint->name, model->links[top].name);
    }
    if (depth > MOST_DEPTH)
        return report_error(report, model->links[link].place,
                            "link '%s' is too many joints from the root; the limit is %d",
                            model->links[link].name, MOST_DEPTH);
    return 0;
}

/* Keeps the file's order, except that a link's ancestors are moved in front of it. */
static void order_links(struct model *model, struct arena *arena)
{
    size_t *order = ARENA_NEW(arena, size_t, model->link_count), count = 0;
    bool *placed = ARENA_NEW(arena, bool, model->link_count);
    for (size_t i = 0; i < model->link_count; i++) {
        for (size_t link = i; link != NONE && !placed[link]; link = model_parent(model, link))
            count++;
        size_t at = count;
        for (size_t link = i; link != NONE && !placed[link]; link = model_parent(model, link)) {
            order[--at] = link;
            placed[link] = true;
        }
    }
    model->order = order;
}

static int flatten_chain(struct model *model, struct axis *axis, struct report *report)
{
    struct place place = model->joints[axis->joint].place;
    for (size_t hops = 0; model->axes[axis->leader].leader != NONE; hops++) {
        const struct axis next = model->axes[axis->leader];
        if (hops == model->axis_count)
            return report_error(report, place,
                                "joint '%s' mimics in a cycle; one joint of the chain must be "
                                "independent",
                                axis->name);
        axis->offset += axis->multiplier * next.offset;
        axis->multiplier *= next.multiplier;
        axis->leader = next.leader;
    }
    if (!(fabs(axis->multiplier) < 1e16 && fabs(axis->offset) < 1e16))
        return report_error(report, place,
                            "joint '%s' mimics with a huge multiplier or offset; along the chain "
                            "they must stay below 1e16",
                            axis->name);
    return 0;
}

/* Grippers are often published with a mimic joint's range on the wrong side of zero. That range
 * would lock the leader, so it is dropped. */
static void drop_conflicting_range(struct model *model, struct axis *axis, struct report *report)
{
    const struct axis *leader = &model->axes[axis->leader];
    double a = axis->offset, b = axis->offset;
    if (axis->multiplier != 0) {
        a += axis->multiplier * leader->lower;
        b += axis->multiplier * leader->upper;
    }
    double lower = fmin(a, b), upper = fmax(a, b), slack = 1e-6;
    double start = clamp(axis->position, lower, upper); /* once the leader is within its range */
    bool starts_outside = start < axis->lower - slack || start > axis->upper + slack;
    bool no_room =
        upper - lower > slack && fmin(upper, axis->upper) - fmax(lower, axis->lower) <= 0;
    if (!starts_outside && !no_room)
        return;
    report_warning(report, model->joints[axis->joint].place,
                   "joint '%s' cannot mimic '%s' within its range of %s to %s; dropping that range",
                   axis->name, leader->name, NUMBER(axis->lower), NUMBER(axis->upper));
    axis->lower = -INFINITY;
    axis->upper = INFINITY;
}

int tree_order(struct tree *tree)
{
    struct model *model = &tree->model;
    struct report *report = tree->loader->report;
    if (model->link_count == 0)
        return report_error(report, model->place, "'%s' has no links; a model needs at least one",
                            model->name);
    const struct link *root = NULL;
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        if (check_ancestors(model, i, report) < 0)
            return -1;
        if (link->joint != NONE)
            continue;
        if (root)
            return report_error(report, link->place,
                                "links '%s' and '%s' are both roots; join them with a joint",
                                root->name, link->name);
        root = link;
    }
    order_links(model, tree->loader->arena);
    *model = model_copy(model, tree->loader->arena); /* so that no array is NULL */
    return 0;
}

int tree_resolve_mimics(struct model *model, struct report *report)
{
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        if (axis->leader != NONE && flatten_chain(model, axis, report) < 0)
            return -1;
    model_follow_leaders(model);
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        if (axis->leader != NONE)
            drop_conflicting_range(model, axis, report);
    return 0;
}

int tree_finish(struct tree *tree)
{
    struct model *model = &tree->model;
    if (tree_order(tree) < 0)
        return -1;
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        axis->position = fmin(fmax(axis->position, axis->lower), axis->upper);
    return tree_resolve_mimics(model, tree->loader->report);
}

/* The new value of an index once `count` items from `first` on are removed. */
static size_t renumber(size_t index, size_t first, size_t count)
{
    if (index == NONE || index < first)
        return index;
    return index < first + count ? NONE : index - count;
}

#define REMOVE(items, total, first, count)                                                         \
    memmove((items) + (first), (items) + (first) + (count),                                        \
            (((total) -= (count)) - (first)) * sizeof *(items))

void tree_free_from_root(struct model *model, struct arena *arena)
{
    size_t root = model->order[0], index = model->links[model->order[1]].joint;
    const struct joint gone = model->joints[index];
    model->base = BASE_FREE;
    model->pose =
        pose_compose(model->pose, pose_compose(gone.in_parent, pose_inverse(gone.in_child)));
    REMOVE(model->links, model->link_count, root, 1);
    REMOVE(model->joints, model->joint_count, index, 1);
    REMOVE(model->axes, model->axis_count, gone.first_axis, gone.axis_count);
    for (struct link *link = model->links; link < model->links + model->link_count; link++) {
        link->joint = renumber(link->joint, index, 1);
        for (size_t i = 0; i < link->collision_count; i++) {
            struct traction *traction = &link->collisions[i].traction;
            if (traction->in_link && traction->link == root) /* back to the default direction */
                traction->in_link = false, traction->direction = (struct vec3){0};
            traction->link = traction->in_link ? renumber(traction->link, root, 1) : 0;
        }
    }
    for (size_t i = 0; i < model->joint_count; i++) {
        struct joint *joint = &model->joints[i];
        joint->parent = renumber(joint->parent, root, 1);
        joint->child = renumber(joint->child, root, 1);
        joint->first_axis -= i >= index ? gone.axis_count : 0;
    }
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        axis->joint = renumber(axis->joint, index, 1);
        axis->leader = renumber(axis->leader, gone.first_axis, gone.axis_count);
    }
    for (size_t i = 0; i < model->device_count; i++) {
        struct device_description *device = &model->devices[i];
        device->link = renumber(device->link, root, 1);
        device->axis = renumber(device->axis, gone.first_axis, gone.axis_count);
    }
    order_links(model, arena);
}
