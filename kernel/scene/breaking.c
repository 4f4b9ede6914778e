/* Breaking a joint without changing the shape of any signal. */
#include <string.h>

#include "kernel/scene/editor.h"

/* The limit on efforts on a stub, which any real one would send spinning. */
#define STUB_EFFORT 1e-12

static size_t find_weld(const struct weld *welds, size_t count, size_t link)
{
    for (size_t i = 0; i < count; i++)
        if (welds[i].link == link)
            return i;
    return NONE;
}

/* What ties a hidden link to the one that it stands for, or NULL. */
static const struct weld *weld_of(const struct model *model, size_t link)
{
    size_t index = find_weld(model->welds, model->weld_count, link);
    if (index != NONE)
        return &model->welds[index];
    index = find_weld(model->frozen, model->frozen_count, link);
    return index == NONE ? NULL : &model->frozen[index];
}

bool scene_joint_broken(const struct model *model, size_t joint)
{
    size_t child = model->joints[joint].child;
    return model->links[child].twin && !weld_of(model, child);
}

struct world_link scene_joint_child(const struct world *world, size_t object, size_t joint)
{
    const struct model *model = &world->models[object];
    size_t link = model->joints[joint].child;
    if (!model->links[link].hidden)
        return (struct world_link){object, link};
    const struct weld *weld = weld_of(model, link);
    if (weld && !weld->other_model)
        return (struct world_link){object, weld->other_link};
    size_t other =
        weld ? world_find_model(world, weld->other_model, strlen(weld->other_model), NULL) : NONE;
    if (other != NONE)
        return (struct world_link){other, weld->other_link};
    for (size_t next = 0; next < model->joint_count; next++)
        if (model->joints[next].parent == link)
            return scene_joint_child(world, object, next);
    return (struct world_link){object, NONE};
}

static void open_loop(struct model *model, size_t twin, struct arena *arena)
{
    size_t index = find_weld(model->frozen, model->frozen_count, twin);
    if (index == NONE) {
        drop_weld(model, find_weld(model->welds, model->weld_count, twin));
        return;
    }
    struct weld *frozen = ARENA_COPY(arena, model->frozen, model->frozen_count);
    frozen[index] = frozen[--model->frozen_count];
    model->frozen = frozen;
}

/* Takes away all that would drive an axis, or be driven by it. */
static void disconnect_axis(struct model *model, struct object *object, size_t index)
{
    struct axis *axis = &model->axes[index];
    axis->velocity = axis->stiffness = 0;
    axis->max_effort = STUB_EFFORT;
    axis->leader = NONE;
    object->motors[index] = passive_motor(axis);
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].leader == index)
            model->axes[i].leader = NONE;
}

/* The floating joint's frames are those of its links, so only its state depends on the moment. */
static void set_free(struct model *model, struct object *object, size_t broken, struct arena *arena)
{
    static const char *const suffixes[MOST_JOINT_AXES] = {"x", "y", "z", "rx", "ry", "rz"};
    struct link_state *states = ARENA_NEW(arena, struct link_state, model->link_count);
    model_link_states(model, states);
    size_t child = model->joints[broken].child, root = model->order[0];
    struct joint floating = {
        .name = arena_format(arena, "%s (broken)", model->joints[broken].name),
        .type = "floating",
        .place = model->joints[broken].place,
        .parent = root,
        .in_parent = POSE_IDENTITY,
        .in_child = POSE_IDENTITY,
        .axis_count = MOST_JOINT_AXES,
        .ball = true,
        .hidden = true,
    };
    struct axis axes[MOST_JOINT_AXES];
    for (size_t i = 0; i < MOST_JOINT_AXES; i++)
        axes[i] = free_axis(floating.name, suffixes[i], i < 3,
                            (struct vec3){i % 3 == 0, i % 3 == 1, i % 3 == 2}, arena);
    struct link stub = {.name = arena_format(arena, "%s (stub)", floating.name),
                        .place = floating.place};
    make_stub(&stub);
    size_t added = model_add_link(model, stub, floating, axes, arena);
    add_motors(model, object, arena);

    size_t last = model->joint_count - 1;
    model->joints[broken].child = added;
    model->links[added].joint = broken;
    model->joints[last].child = child;
    model->links[child].joint = last;
    fit_joint(model, &model->joints[last], states[root], states[child]);
}

void scene_break_joint(struct scene *scene, size_t object, size_t joint, struct arena *arena)
{
    struct model *model = &scene->world.models[object];
    if (scene_joint_broken(model, joint))
        return;
    size_t child = model->joints[joint].child;
    if (model->links[child].twin)
        open_loop(model, child, arena);
    else
        set_free(model, &scene->objects[object], joint, arena);
    struct joint *broken = &model->joints[joint];
    broken->break_force = broken->break_torque = 0;
    for (size_t i = 0; i < broken->axis_count; i++)
        disconnect_axis(model, &scene->objects[object], broken->first_axis + i);
    world_match_twins(&scene->world);
    model_mend_inertia(model, &(struct report){0});
}
