/* Makers' meshes often reach into each other where parts join, as a finger's into its knuckle's. If
 * such a robot collides with itself, it jams. So two links that are near each other in the tree
 * never meet if they overlap while every joint is at 0, or as near 0 as it can be, and if either is
 * a mesh there or hangs from a mimic joint. */
#include "kernel/engine/collision/detector.h"

/* Between two links, not counting fixed ones. */
enum { MOST_JOINTS_BETWEEN = 3 };

static size_t joints_above(const struct model *model, size_t link, size_t *joints)
{
    size_t count = 0;
    for (size_t joint = model->links[link].joint; joint != NONE && count <= MOST_JOINTS_BETWEEN;
         joint = model->links[model->joints[joint].parent].joint)
        if (model->joints[joint].axis_count)
            joints[count++] = joint;
    if (count <= MOST_JOINTS_BETWEEN)
        joints[count++] = NONE; /* the root */
    return count;
}

static bool are_near_in_tree(const struct model *model, size_t one, size_t other)
{
    size_t ways[2][MOST_JOINTS_BETWEEN + 1];
    size_t counts[2] = {joints_above(model, one, ways[0]), joints_above(model, other, ways[1])};
    for (size_t i = 0; i < counts[0]; i++) {
        for (size_t k = 0; k < counts[1] && i + k <= MOST_JOINTS_BETWEEN; k++)
            if (ways[0][i] == ways[1][k])
                return true;
    }
    return false;
}

/* Places the geoms of a model with its joints at 0. Returns them as a list. */
static size_t *assemble(struct detector *detector, size_t index, size_t *count,
                        struct arena *scratch)
{
    struct model model = detector->world->models[index];
    model.pose = POSE_IDENTITY;
    model.axes = ARENA_COPY(scratch, model.axes, model.axis_count);
    FOR_EACH (axis, model.axes, model.axis_count)
        axis->position = clamp(0, axis->lower, axis->upper);
    model_follow_leaders(&model);
    struct pose *poses = ARENA_NEW(scratch, struct pose, model.link_count);
    model_link_poses(&model, poses);
    size_t *geoms = NULL;
    for (size_t i = 0; i < detector->geom_count; i++) {
        const struct geom *geom = &detector->geoms[i];
        if (geom->model != index)
            continue;
        detector->collider.links[geom->entry].state.pose = poses[geom->link];
        place_geom(detector, i);
        *ARENA_APPEND(scratch, geoms, *count) = i;
    }
    return geoms;
}

/* Such a link cannot move out of the way by itself. */
static bool follows_a_leader(const struct model *model, size_t link)
{
    size_t joints[MOST_JOINTS_BETWEEN + 1];
    joints_above(model, link, joints);
    return joints[0] != NONE && model->axes[model->joints[joints[0]].first_axis].leader != NONE;
}

static bool may_jam(const struct model *model, const struct geom *geom)
{
    return geom->shape->type == YOKE_MESH || follows_a_leader(model, geom->link);
}

static bool overlap(struct detector *detector, size_t a, size_t b)
{
    struct geom *one = &detector->geoms[a], *other = &detector->geoms[b];
    const struct model *model = &detector->world->models[one->model];
    if (!(may_jam(model, one) || may_jam(model, other)) ||
        !aabb_overlap(&detector->bounds[a], &detector->bounds[b]) ||
        !may_meet(detector, one, other) || !are_near_in_tree(model, one->link, other->link))
        return false;
    detector->candidates.count = detector->manifold_count = 0;
    add_manifolds(detector, one, other);
    for (size_t i = 0; i < detector->candidates.count; i++)
        if (detector->candidates.items[i].gap < -FLUSH)
            return true;
    return false;
}

/* A link that hangs from six axes is a loose part, and joined to nothing. */
static bool may_have_exclusions(const struct model *model)
{
    bool collides = model->self_collide;
    for (size_t i = 0; i < model->link_count; i++)
        collides |= model->links[i].self_collide;
    for (size_t i = 0; i < model->joint_count; i++)
        collides &= model->joints[i].axis_count < MOST_JOINT_AXES;
    return collides && model->axis_count > 1 && !model->native;
}

void find_exclusions(struct detector *detector)
{
    for (size_t index = 0; index < detector->world->model_count; index++) {
        if (!may_have_exclusions(&detector->world->models[index]))
            continue;
        struct arena scratch = {0};
        size_t count = 0, *geoms = assemble(detector, index, &count, &scratch);
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < i; k++) {
                if (!overlap(detector, geoms[k], geoms[i]))
                    continue;
                for (size_t each = 0; each < count; each++) {
                    struct geom *geom = &detector->geoms[geoms[each]];
                    if (geom->body == detector->geoms[geoms[i]].body)
                        *ARENA_APPEND(&detector->arena, geom->excluded, geom->excluded_count) =
                            detector->geoms[geoms[k]].body;
                }
            }
        }
        arena_free(&scratch);
    }
}
