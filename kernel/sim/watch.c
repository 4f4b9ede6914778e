#include "kernel/sim/watch.h"

#include <string.h>

#include "kernel/model/dynamics.h"

enum force_kind { APPLIED, GRAVITY, CORIOLIS, CONTACT, FRICTION, FORCE_KINDS };

struct watch {
    struct dynamics *dynamics;
    struct model_state before; /* the step */
    struct screw *wrenches;    /* one for each link */
    double *forces[FORCE_KINDS];
};

struct watch *watch_new(const struct model *model, struct arena *arena)
{
    struct watch *watch = ARENA_NEW(arena, struct watch, 1);
    watch->dynamics = dynamics_new(model, arena);
    watch->before = (struct model_state){ARENA_NEW(arena, double, model->axis_count),
                                         ARENA_NEW(arena, double, model->axis_count),
                                         ARENA_NEW(arena, struct link_state, model->link_count)};
    watch->wrenches = ARENA_NEW(arena, struct screw, model->link_count);
    for (size_t i = 0; i < FORCE_KINDS; i++)
        watch->forces[i] = ARENA_NEW(arena, double, dynamics_dofs(model));
    return watch;
}

void watch_remember(struct watch *watch, const struct model *model, const struct model_state *state)
{
    memcpy(watch->before.positions, state->positions, model->axis_count * sizeof(double));
    memcpy(watch->before.velocities, state->velocities, model->axis_count * sizeof(double));
    memcpy(watch->before.links, state->links, model->link_count * sizeof *state->links);
}

static double *put(double *values, struct screw screw)
{
    return mempcpy(values, &screw, sizeof screw);
}

/* What joints do by themselves is whatever the other forces leave unexplained. */
static void find_forces(struct watch *watch, const struct watched *watched)
{
    const struct model *model = watched->model;
    size_t count = dynamics_dofs(model), base = count - model->axis_count;
    double **forces = watch->forces;
    dynamics_set(watch->dynamics, model, &watch->before);
    for (size_t i = 0; i < model->link_count; i++)
        watch->wrenches[i] = link_net_wrench(&model->links[i], watched->probes[i].state,
                                             watched->probes[i].acceleration);
    dynamics_project(watch->dynamics, watch->wrenches, forces[FRICTION]);
    for (size_t i = 0; i < model->link_count; i++)
        watch->wrenches[i] = watched->probes[i].contacts;
    dynamics_project(watch->dynamics, watch->wrenches, forces[CONTACT]);
    memset(watch->wrenches, 0, model->link_count * sizeof *watch->wrenches);
    for (size_t i = 0; i < watched->exchange->load_count; i++)
        if (watched->exchange->loads[i].model == watched->index)
            watch->wrenches[watched->exchange->loads[i].link] = watched->exchange->loads[i].wrench;
    dynamics_project(watch->dynamics, watch->wrenches, forces[APPLIED]);
    dynamics_bias(watch->dynamics, watched->world->gravity, false, forces[GRAVITY]);
    dynamics_bias(watch->dynamics, (struct vec3){0}, true, forces[CORIOLIS]);
    for (size_t i = 0; i < model->axis_count; i++) {
        double gained = watched->state->velocities[i] - watch->before.velocities[i];
        forces[APPLIED][base + i] += watched->drives[i].applied;
        forces[FRICTION][base + i] += model->axes[i].armature * gained / watched->world->step_size;
    }
    for (size_t i = 0; i < count; i++) {
        forces[GRAVITY][i] = 0 - forces[GRAVITY][i];
        forces[CORIOLIS][i] = 0 - forces[CORIOLIS][i];
        forces[FRICTION][i] -= forces[APPLIED][i] + forces[GRAVITY][i] + forces[CONTACT][i];
    }
}

void watch_read(struct watch *watch, const struct watched *watched, double *values)
{
    const struct model *model = watched->model;
    for (size_t i = 0; i < model->link_count; i++) {
        const struct probe *probe = &watched->probes[i];
        if (model->links[i].hidden)
            continue;
        struct link whole = model_link_inertial(model, i);
        values = put(values, probe->acceleration);
        values = put(values, link_net_wrench(&whole, probe->state, probe->acceleration));
    }
    for (size_t i = 0; i < model->joint_count; i++)
        if (!model->joints[i].hidden)
            values = put(values, watched->probes[model->joints[i].child].wrench);
    find_forces(watch, watched);
    for (size_t i = 0; i < FORCE_KINDS; i++)
        values = mempcpy(values, watch->forces[i], watched->shown_dofs * sizeof(double));
}
