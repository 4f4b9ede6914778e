/* The method of light_links.h in joint coordinates. The inertia is added in `prepare`, and removed
 * at the end of the step together with the energy that it held as the step began. */
#include "kernel/engine/light_links.h"
#include "kernel/engine/mujoco/mechanism.h"

/* In m/s^2. Joint forces are found only if a link would be too light at so hard a pull. */
#define HARDEST_PULL 3000.0

/* Each step also takes away this share of the momentum that the added inertia gets from a change of
 * acceleration. Like the kink, that is nearly 0 in a slow swing. */
#define JERK_DAMPING 0.5

struct light_link {
    size_t dof, joint;  /* that turns it, and that pulls on it */
    size_t raised_body; /* its body, while that has more inertia than these moments; or NONE */
    struct vec3 own_moments;
    double added; /* the least that any of them was raised by */
};

/* Lists each joint that turns with no servo, with each joint on the link that it turns. The links
 * of a loop need nothing, since it holds them still. */
void lay_out_light_links(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    bool *unservoed = ARENA_NEW(&engine->arena, bool, (size_t)m->nv);
    for (size_t i = 0; i < engine->axis_count; i++)
        if (engine->axis_dofs[i].system == engine->neutral)
            unservoed[engine->axis_dofs[i].index] = engine->setup.exchange->drives[i].damping == 0;
    for (size_t joint = 0; joint < (size_t)m->njnt; joint++) {
        int top = m->body_weldid[m->body_parentid[m->jnt_bodyid[joint]]];
        for (int k = 0; k < m->body_dofnum[top]; k++) {
            size_t dof = (size_t)m->body_dofadr[top] + (size_t)k;
            if (unservoed[dof] && !engine->slides[dof] && !mechanism_of(engine, dof)->welded)
                *ARENA_APPEND(&engine->arena, engine->light_links, engine->light_link_count) =
                    (struct light_link){dof, joint, .raised_body = NONE};
        }
    }
}

/* h^2 r, for the part of the lever r that lies across the axis. Squared, which spares a root. */
static double squared_reach(const mjModel *m, const mjData *d, const struct light_link *light)
{
    struct vec3 span = vec3_sub(vec3_load(d->xanchor + 3 * light->joint),
                                vec3_load(d->xanchor + 3 * (size_t)m->dof_jntid[light->dof]));
    struct vec3 across = vec3_scale(vec3_cross(span, screw_of(d->cdof, light->dof).angular),
                                    m->opt.timestep * m->opt.timestep);
    return vec3_dot(across, across);
}

static bool is_too_light(const mjModel *m, const mjData *d, const struct light_link *light,
                         double force)
{
    double ratio = JOINT_TUNING.least * force * d->qLDiagInv[light->dof];
    return ratio * ratio * squared_reach(m, d, light) > 1;
}

/* With the accelerations of the last step. */
static void find_joint_forces(struct engine *engine)
{
    mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mju_zero(d->xfrc_applied, (int)(6 * m->nbody));
    mju_copy(d->qacc, d->qacc_warmstart, (int)m->nv);
    vec3_store(m->opt.gravity, engine->world->gravity);
    mj_rnePostConstraint(m, d);
    mju_zero3(m->opt.gravity);
}

bool add_inertia(struct engine *engine)
{
    mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    struct light_link *end = engine->light_links + engine->light_link_count;
    bool possible = false;
    for (const struct light_link *light = engine->light_links; light < end && !possible; light++)
        possible = is_too_light(m, d, light,
                                HARDEST_PULL / JOINT_TUNING.least *
                                    d->crb[10 * (size_t)m->jnt_bodyid[light->joint] + 9]);
    if (!possible)
        return false;
    find_joint_forces(engine);
    for (struct light_link *light = engine->light_links; light < end; light++) {
        /* A slack chain may snap tight within this step, so the weight of its load is the least. */
        size_t load = (size_t)m->jnt_bodyid[light->joint];
        double force = fmax(vec3_norm(screw_of(d->cfrc_int, load).linear),
                            d->crb[10 * load + 9] * vec3_norm(engine->world->gravity));
        if (!is_too_light(m, d, light, force))
            continue;
        light->raised_body = (size_t)m->dof_bodyid[light->dof];
        mjtNum *moments = m->body_inertia + 3 * light->raised_body;
        light->own_moments = vec3_load(moments);
        for (size_t i = 0; i < 3; i++)
            moments[i] =
                fmax(moments[i], JOINT_TUNING.raised * force * sqrt(squared_reach(m, d, light)));
        struct vec3 added = vec3_sub(vec3_load(moments), light->own_moments);
        light->added = fmin(added.x, fmin(added.y, added.z));
        engine->has_added_inertia = true;
    }
    return engine->has_added_inertia;
}

static struct vec3 spin_of(const struct system *system, size_t body, const double *velocity)
{
    struct vec3 spin = {0};
    for (int i = last_dof(system->model, body); i >= 0; i = system->model->dof_parentid[i])
        spin = vec3_add(spin,
                        vec3_scale(screw_of(system->data->cdof, (size_t)i).angular, velocity[i]));
    return spin;
}

static void sum_added_inertia(struct engine *engine)
{
    FOR_EACH (mechanism, engine->mechanisms, engine->mechanism_count)
        mechanism->added = 0, mechanism->added_momentum = (struct vec3){0};
    FOR_EACH (light, engine->light_links, engine->light_link_count) {
        if (light->raised_body == NONE)
            continue;
        struct mechanism *mechanism = mechanism_of(engine, light->dof);
        struct vec3 spin = spin_of(engine->neutral, light->raised_body, engine->next->qvel);
        mechanism->added += light->added;
        mechanism->added_momentum =
            vec3_add(mechanism->added_momentum, vec3_scale(spin, light->added));
    }
}

void damp_light_links(struct engine *engine)
{
    if (!engine->has_added_inertia)
        return;
    struct system *neutral = engine->neutral;
    const mjModel *m = neutral->model;
    double *impulse = engine->scratch, *change = impulse + m->nv;
    double *velocity = engine->next->qvel;
    sum_added_inertia(engine);
    mju_zero(impulse, (int)m->nv);
    for (mjtSize i = 0; i < m->nv; i++)
        change[i] = JERK_DAMPING * m->opt.timestep *
                        (neutral->accelerations[i] - neutral->data->qacc_warmstart[i]) -
                    JOINT_TUNING.kink_damping * velocity[i];
    FOR_EACH (light, engine->light_links, engine->light_link_count) {
        if (light->raised_body == NONE || light->added == 0)
            continue;
        const struct mechanism *mechanism = mechanism_of(engine, light->dof);
        struct vec3 spin = vec3_add(
            spin_of(neutral, light->raised_body, change),
            vec3_scale(mechanism->added_momentum, JOINT_TUNING.kink_damping / mechanism->added));
        for (int i = last_dof(m, light->raised_body); i >= 0; i = m->dof_parentid[i])
            impulse[i] +=
                light->added * vec3_dot(spin, screw_of(neutral->data->cdof, (size_t)i).angular);
    }
    mj_solveM(m, neutral->data, change, impulse, 1);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        if (engine->solver.tree_of[i] != NONE)
            velocity[i] += change[i];
}

void remove_added_inertia(struct engine *engine)
{
    for (size_t i = engine->light_link_count; engine->has_added_inertia && i-- > 0;) {
        struct light_link *light = &engine->light_links[i];
        if (light->raised_body == NONE)
            continue;
        const mjData *d = engine->neutral->data;
        mjtNum *moments = engine->neutral->model->body_inertia + 3 * light->raised_body, spin[3],
               added[3];
        mju_mulMatTVec3(spin, d->ximat + 9 * light->raised_body, d->cvel + 6 * light->raised_body);
        vec3_store(added, vec3_sub(vec3_load(moments), light->own_moments));
        for (size_t k = 0; k < 3; k++)
            mechanism_of(engine, light->dof)->added_energy += added[k] * spin[k] * spin[k] / 2;
        vec3_store(moments, light->own_moments);
        light->raised_body = NONE;
    }
    engine->has_added_inertia = false;
}
