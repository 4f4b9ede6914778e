#include "kernel/sim/watch.h"

#include <string.h>

#include "kernel/model/dynamics.h"

enum force_kind { APPLIED, GRAVITY, CORIOLIS, CONTACT, FRICTION, FORCE_KINDS };

/* A link of the watched model, or of one that is mounted on it. */
struct counted_link {
    const struct link *link;
    const struct probe *probe;
    size_t carrier; /* the watched model's link that it moves with */
};

struct watch {
    size_t counted_count;
    struct counted_link *counted;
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

void watch_include(struct watch *watch, const struct world *world, size_t model, size_t carrier,
                   const struct probe *probes, struct arena *arena)
{
    for (size_t i = 0; i < world->models[model].link_count; i++)
        *ARENA_APPEND(arena, watch->counted, watch->counted_count) = (struct counted_link){
            &world->models[model].links[i], &probes[i], carrier == NONE ? i : carrier};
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

/* About the link's origin. For FRICTION it is the net wrench, from which the others are taken. */
static struct screw wrench_on(const struct counted_link *counted, enum force_kind kind,
                              const struct exchange *exchange)
{
    const struct probe *probe = counted->probe;
    if (kind == CONTACT)
        return probe->contacts;
    if (kind == FRICTION)
        return link_net_wrench(counted->link, probe->state, probe->acceleration);
    for (size_t i = 0; i < exchange->load_count; i++)
        if (exchange->loads[i].model == probe->model && exchange->loads[i].link == probe->link)
            return exchange->loads[i].wrench;
    return (struct screw){0};
}

static void project(struct watch *watch, const struct watched *watched, enum force_kind kind)
{
    memset(watch->wrenches, 0, watched->model->link_count * sizeof *watch->wrenches);
    for (size_t i = 0; i < watch->counted_count; i++) {
        const struct counted_link *counted = &watch->counted[i];
        struct screw wrench = wrench_on(counted, kind, watched->exchange);
        struct screw *sum = &watch->wrenches[counted->carrier];
        wrench.angular =
            torque_about(wrench, vec3_sub(watched->probes[counted->carrier].state.pose.position,
                                          counted->probe->state.pose.position));
        *sum = screw_add(*sum, wrench, 1);
    }
    dynamics_project(watch->dynamics, watch->wrenches, watch->forces[kind]);
}

/* What joints do by themselves is whatever the other forces leave unexplained. */
static void find_forces(struct watch *watch, const struct watched *watched)
{
    const struct model *model = watched->model;
    size_t count = dynamics_dofs(model), base = count - model->axis_count;
    double **forces = watch->forces;
    dynamics_set(watch->dynamics, model, &watch->before);
    for (size_t i = 0; i < watch->counted_count; i++) {
        const struct counted_link *counted = &watch->counted[i];
        if (counted->probe->model != watched->index)
            dynamics_carry(watch->dynamics, counted->carrier, counted->link,
                           counted->probe->state.pose);
    }
    project(watch, watched, FRICTION);
    project(watch, watched, CONTACT);
    project(watch, watched, APPLIED);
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
