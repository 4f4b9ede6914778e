/* Breaking a joint without changing the shape of any signal. */
#include <string.h>

#include "kernel/scene/edit.h"

/* The limit on efforts on a stub, which any real one would send spinning. */
#define STUB_EFFORT 1e-12

#define FREED_SUFFIX " (broken)"

static size_t weld_on(const struct model *model, size_t link)
{
    for (size_t i = 0; i < model->weld_count; i++)
        if (model->welds[i].link == link)
            return i;
    return NONE;
}

bool scene_joint_broken(const struct model *model, size_t joint)
{
    size_t child = model->joints[joint].child;
    return model->links[child].twin && weld_on(model, child) == NONE;
}

size_t scene_joint_child(const struct model *model, size_t joint)
{
    const char *name = model->joints[joint].name;
    size_t length = strlen(name), child = model_real_link(model, model->joints[joint].child);
    if (child == NONE || !model->links[child].twin)
        return child;
    for (const struct joint *one = model->joints; one < model->joints + model->joint_count; one++)
        if (one->hidden && !strncmp(one->name, name, length) &&
            !strcmp(one->name + length, FREED_SUFFIX))
            return one->child;
    return NONE;
}

/* Takes away all that would drive an axis, or be driven by it. */
static void idle_axis(struct model *model, struct object *object, size_t index)
{
    struct axis *axis = &model->axes[index];
    axis->velocity = axis->stiffness = 0;
    axis->max_effort = STUB_EFFORT;
    axis->leader = NONE;
    object->motors[index] = passive_motor(axis);
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].leader == index)
            model->axes[i].leader = NONE;
    struct rotor *rotor = rotor_on(model, index);
    if (rotor)
        *rotor = model->rotors[--model->rotor_count];
}

/* The floating joint's frames are those of its links, so only its state depends on the moment. */
static void set_free(struct model *model, struct object *object, size_t broken, struct arena *arena)
{
    static const char *const suffixes[MOST_JOINT_AXES] = {"x", "y", "z", "rx", "ry", "rz"};
    struct link_state *states = ARENA_NEW(arena, struct link_state, model->link_count);
    model_link_states(model, states);
    size_t child = model->joints[broken].child, root = model->order[0];
    struct joint floating = {
        .name = arena_format(arena, "%s" FREED_SUFFIX, model->joints[broken].name),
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
        drop_weld(model, weld_on(model, child));
    else
        set_free(model, &scene->objects[object], joint, arena);
    struct joint *broken = &model->joints[joint];
    broken->break_force = broken->break_torque = 0;
    for (size_t i = 0; i < broken->axis_count; i++)
        idle_axis(model, &scene->objects[object], broken->first_axis + i);
    for (size_t i = 0; i < model->link_count; i++) {
        size_t above = i;
        while (above != child && above != model->order[0])
            above = model->joints[model->links[above].joint].parent;
        if (above == child)
            set_concave(&model->links[i], false);
    }
    world_match_twins(&scene->world);
    model_mend_inertia(model, &(struct report){0});
}
