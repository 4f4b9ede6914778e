/* The free motion of integrate.c changes neither kinetic energy nor, with a free base, momentum and
 * angular momentum. The midpoint rule keeps them only nearly: a small error in speed carries the
 * centre of mass far in time, and with too long a step the energy runs away. So its result is
 * projected onto them (Hairer, Lubich and Wanner, "Geometric Numerical Integration", IV.4). */
#include "kernel/engine/mujoco/mechanism.h"
#include "kernel/model/inertia.h"

/* Motion within a free tree that has less than this share of its energy is hardly rescaled. */
#define LEAST_INNER_SHARE 0.01

/* A free mechanism as one rigid body, whose volume stands for its mass. */
static struct solid composite_of(const mjModel *m, const mjData *d,
                                 const struct mechanism *mechanism)
{
    struct solid sum = {0};
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        size_t root = root_of(m, mechanism->trees[k]);
        sum = solid_add(
            sum, (struct solid){d->crb[10 * root + 9], center_of(m, d, root), inertia_of(d, root)},
            1);
    }
    return sum;
}

static struct screw momentum_about(const mjModel *m, const mjData *d,
                                   const struct mechanism *mechanism, const double *velocity,
                                   struct vec3 point)
{
    struct screw total = {0};
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        struct range range = dofs_of(m, mechanism->trees[k]);
        struct screw sum = {0};
        for (size_t i = range.first; i < range.end; i++)
            sum = screw_add(
                sum, momentum_of(d->crb + 10 * (size_t)m->dof_bodyid[i], screw_of(d->cdof, i)),
                velocity[i]);
        sum.angular =
            torque_about(sum, vec3_sub(point, center_of(m, d, root_of(m, mechanism->trees[k]))));
        total = screw_add(total, sum, 1);
    }
    return total;
}

static double kinetic_energy(const mjModel *m, const mjData *d, const struct mechanism *mechanism,
                             const double *velocity)
{
    double energy = 0;
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        struct range range = dofs_of(m, mechanism->trees[k]);
        for (size_t i = range.first; i < range.end; i++) {
            int diagonal = m->M_rowadr[i] + m->M_rownnz[i] - 1;
            double sum = d->M[diagonal] * velocity[i] / 2;
            for (int entry = m->M_rowadr[i]; entry < diagonal; entry++)
                sum += d->M[entry] * velocity[m->M_colind[entry]];
            energy += sum * velocity[i];
        }
    }
    return energy;
}

static double target_energy(const struct engine *engine, const struct mechanism *mechanism)
{
    const struct system *neutral = engine->neutral;
    return kinetic_energy(neutral->model, neutral->data, mechanism, engine->kicked) -
           mechanism->added_energy;
}

static struct screw twist_of(const struct solid *composite, struct screw momentum)
{
    return (struct screw){vec3_scale(momentum.linear, 1 / composite->volume),
                          tensor_apply(tensor_inverse(composite->inertia), momentum.angular)};
}

static void set_momentum(const mjModel *m, mjData *d, const struct mechanism *mechanism,
                         const struct solid *composite, struct screw momentum)
{
    struct screw has = momentum_about(m, d, mechanism, d->qvel, composite->center);
    struct screw change = twist_of(composite, screw_add(momentum, has, -1));
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        size_t root = root_of(m, mechanism->trees[k]);
        mjtNum *velocity = d->qvel + dofs_of(m, mechanism->trees[k]).first;
        struct vec3 arm = vec3_sub(vec3_load(d->xpos + 3 * root), composite->center);
        struct vec3 spin = quat_unrotate(quat_load(d->xquat + 4 * root), change.angular);
        vec3_store(velocity, vec3_add(vec3_load(velocity), twist_at(change, arm)));
        vec3_store(velocity + 3, vec3_add(vec3_load(velocity + 3), spin));
    }
}

static void scale_energy(const mjModel *m, mjData *d, const struct mechanism *mechanism,
                         double factor)
{
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        struct range range = dofs_of(m, mechanism->trees[k]);
        for (size_t i = range.first; i < range.end; i++)
            d->qvel[i] *= sqrt(clamp(factor, 0, 2));
    }
}

/* The momenta fix the energy of the motion as a whole, so only the motion within is rescaled. */
static void keep_while_free(struct engine *engine, const struct mechanism *mechanism,
                            const double *shift)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    mjData *next = engine->next;
    struct vec3 start = composite_of(m, d, mechanism).center;
    struct solid composite = composite_of(m, next, mechanism);
    struct screw momentum = momentum_about(m, d, mechanism, engine->kicked, start);
    struct vec3 moving = momentum.linear;
    if (shift)
        moving = vec3_add(moving, momentum_about(m, d, mechanism, shift, start).linear);
    struct vec3 target = vec3_add(start, vec3_scale(moving, m->opt.timestep / composite.volume));
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        mjtNum *pose = base_pose(m, next, dofs_of(m, mechanism->trees[k]).first);
        vec3_store(pose, vec3_add(vec3_load(pose), vec3_sub(target, composite.center)));
    }
    set_momentum(m, next, mechanism, &composite, momentum);
    struct screw twist = twist_of(&composite, momentum);
    double spin_energy = vec3_dot(twist.angular, momentum.angular) / 2;
    double energy = kinetic_energy(m, next, mechanism, next->qvel);
    double inner = energy - spin_energy - vec3_dot(twist.linear, momentum.linear) / 2;
    if (mechanism->powered || !(inner > 1e-9 * energy))
        return;
    double lost = target_energy(engine, mechanism) - energy;
    double least = LEAST_INNER_SHARE * spin_energy;
    scale_energy(m, next, mechanism, 1 + lost * inner / (inner * inner + least * least));
    set_momentum(m, next, mechanism, &composite, momentum);
}

/* Mass times the centre of mass. */
static struct vec3 first_moment(const mjModel *m, const mjData *d,
                                const struct mechanism *mechanism)
{
    struct vec3 sum = {0};
    for (size_t k = 0; k < mechanism->tree_count; k++) {
        size_t root = root_of(m, mechanism->trees[k]);
        const mjtNum *inertia = d->crb + 10 * root;
        sum = vec3_add(
            sum, vec3_add(vec3_scale(center_of(m, d, root), inertia[9]), vec3_load(inertia + 6)));
    }
    return sum;
}

/* The kicks before and after count the work of gravity g as h g . (p + p') / 2, from the momenta at
 * the two ends of the motion. The motion makes up for what that misses of the true loss of height.
 * So the velocities are scaled by the s for which s^2 energy + s h g . p' / 2 = target. */
static void keep_while_held(struct engine *engine, const struct mechanism *mechanism,
                            const double *shift)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    mjData *next = engine->next;
    double energy = kinetic_energy(m, next, mechanism, next->qvel), half = m->opt.timestep / 2;
    if (!(energy > 0))
        return;
    struct vec3 gravity = mechanism->weightless ? (struct vec3){0} : engine->world->gravity,
                at = {0};
    struct vec3 fall = vec3_sub(first_moment(m, next, mechanism), first_moment(m, d, mechanism));
    if (shift)
        fall =
            vec3_sub(fall, vec3_scale(momentum_about(m, d, mechanism, shift, at).linear, 2 * half));
    struct vec3 before = momentum_about(m, d, mechanism, engine->kicked, at).linear;
    struct vec3 after = momentum_about(m, next, mechanism, next->qvel, at).linear;
    double target = target_energy(engine, mechanism) +
                    vec3_dot(gravity, vec3_sub(fall, vec3_scale(before, half)));
    double b = half * vec3_dot(gravity, after) / (2 * energy);
    double scale = fmax(sqrt(fmax(b * b + target / energy, 0)) - b, 0);
    scale_energy(m, next, mechanism, scale * scale);
}

void keep_invariants(struct engine *engine, const double *shift)
{
    const mjModel *m = engine->neutral->model;
    mjData *next = engine->next;
    bool placed = false;
    damp_light_links(engine);
    remove_added_inertia(engine);
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count) {
        if (!mechanism->uses_midpoint || (mechanism->powered && !mechanism->free))
            continue;
        if (!placed) {
            mj_kinematics(m, next);
            mj_comPos(m, next);
            mj_makeM(m, next);
            placed = true;
        }
        if (mechanism->free)
            keep_while_free(engine, mechanism, shift);
        else
            keep_while_held(engine, mechanism, shift);
    }
}
