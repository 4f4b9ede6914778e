/* Adds links and joints to a finished model. A joint that closes a loop has as its child a twin: a
 * hidden copy of the real child, welded to it, with an equal share of its mass (see struct weld).
 * An array that grows is allocated anew, since copies of the model may share the old one. */
#include <string.h>

#include "kernel/model/inertia.h"
#include "kernel/model/model.h"

static void insert_axes(struct model *model, size_t at, const struct axis *axes, size_t count,
                        bool hidden, struct arena *arena)
{
    model->axes = arena_widen(arena, model->axes, model->axis_count, sizeof *axes, at, count);
    model->axis_count += count;
    for (size_t i = 0; i < count; i++) {
        model->axes[at + i] = axes[i];
        model->axes[at + i].joint = model->joint_count;
        model->axes[at + i].hidden |= hidden;
    }
    if (hidden)
        return; /* they are last, so no other has moved */
    for (struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        axis->leader += axis->leader != NONE && axis->leader >= at ? count : 0;
    for (size_t i = 0; i < model->joint_count; i++)
        model->joints[i].first_axis += model->joints[i].hidden ? count : 0;
}

size_t model_add_link(struct model *model, struct link link, struct joint joint,
                      const struct axis *axes, struct arena *arena)
{
    size_t index = model->link_count, at = model->axis_count;
    while (!joint.hidden && at > 0 && model->axes[at - 1].hidden)
        at--;
    insert_axes(model, at, axes, joint.axis_count, joint.hidden, arena);
    joint.first_axis = at;
    joint.child = index;
    link.joint = model->joint_count;

    size_t *order = ARENA_WIDEN(arena, model->order, index, 1);
    order[index] = index;
    model->order = order;
    model->links = ARENA_WIDEN(arena, model->links, index, 1);
    model->links[model->link_count++] = link;
    model->joints = ARENA_WIDEN(arena, model->joints, model->joint_count, 1);
    model->joints[model->joint_count++] = joint;
    return index;
}

static void set_twin_count(struct link *link, size_t count)
{
    double before = (double)(link->twin_count + 1), after = (double)(count + 1);
    link->mass = link->mass * before / after;
    link->inertia = tensor_scale(link->inertia, before / after);
    link->twin_count = count;
}

/* The twin of a massless link keeps the small mass that model_mend_inertia gave it, since it moves.
 */
static void match(struct link *twin, const struct link *real)
{
    twin->weightless = real->weightless || real->mass == 0;
    if (real->mass == 0)
        return;
    twin->mass = real->mass;
    twin->center = real->center;
    twin->inertia = real->inertia;
}

void model_match_twins(struct model *model)
{
    for (const struct weld *weld = model->welds; weld < model->welds + model->weld_count; weld++)
        if (weld->twins && !weld->other_model)
            match(&model->links[weld->link], &model->links[weld->other_link]);
}

void model_tie_twin(struct model *model, size_t twin, struct model *owner, size_t link)
{
    struct link *real = &owner->links[link];
    set_twin_count(real, real->twin_count + 1);
    match(&model->links[twin], real);
    model->welds[model->weld_count++] =
        (struct weld){twin, link, owner == model ? NULL : owner->name, POSE_IDENTITY, true};
    model_match_twins(owner);
}

size_t model_close_loop(struct model *model, struct joint joint, const struct axis *axes,
                        struct model *other, struct arena *arena)
{
    struct link twin = {.name = arena_format(arena, "__twin_%zu__", model->link_count),
                        .place = joint.place,
                        .hidden = true,
                        .twin = true};
    size_t index = model_add_link(model, twin, joint, axes, arena);
    model->welds = ARENA_WIDEN(arena, model->welds, model->weld_count, 1);
    model_tie_twin(model, index, other ? other : model, joint.child);
    return model->joint_count - 1;
}

static struct link *real_link(struct world *world, struct model *model, const struct weld *weld)
{
    if (!weld->twins)
        return NULL;
    if (!weld->other_model)
        return &model->links[weld->other_link];
    size_t other = world_find_model(world, weld->other_model, strlen(weld->other_model), NULL);
    return other == NONE ? NULL : &world->models[other].links[weld->other_link];
}

void world_match_twins(struct world *world)
{
    struct model *end = world->models + world->model_count;
    for (struct model *model = world->models; model < end; model++)
        for (size_t i = 0; i < model->link_count; i++)
            set_twin_count(&model->links[i], 0);
    for (int counted = 0; counted < 2; counted++) {
        for (struct model *model = world->models; model < end; model++) {
            for (size_t i = 0; i < model->weld_count; i++) {
                struct link *real = real_link(world, model, &model->welds[i]);
                if (real && counted)
                    match(&model->links[model->welds[i].link], real);
                else if (real)
                    set_twin_count(real, real->twin_count + 1);
            }
        }
    }
}

const struct weld *model_twin_weld(const struct model *model, size_t link)
{
    for (size_t i = 0; model->links[link].twin && i < model->weld_count; i++)
        if (model->welds[i].twins && model->welds[i].link == link)
            return &model->welds[i];
    return NULL;
}

size_t model_real_link(const struct model *model, size_t link)
{
    const struct weld *weld = model_twin_weld(model, link);
    return !weld ? link : weld->other_model ? NONE : weld->other_link;
}

struct link model_link_inertial(const struct model *model, size_t link)
{
    struct link whole = model->links[link];
    set_twin_count(&whole, 0);
    return whole;
}

void model_set_link_inertial(struct model *model, size_t link, double mass, struct vec3 center,
                             struct tensor inertia)
{
    struct link *real = &model->links[link];
    double shares = (double)(real->twin_count + 1);
    real->mass = mass / shares;
    real->center = center;
    real->inertia = tensor_scale(inertia, 1 / shares);
    model_match_twins(model);
}
