/* A light link that carries a great force vibrates across it, as a string does. A force f between
 * two joints that are l apart gives it a stiffness f l against turning, and a step h follows that
 * only if its moment of inertia is a few times h^2 f l. A link with too little is lent more for the
 * step (Andrews, Teichmann and Kry, "Geometric Stiffness for Real-time Constrained Multibody
 * Dynamics", 2017). Beside the inertia of what pulls on it, that is slight. What energy the loan
 * held as the step began is taken back with it, so that loans which come and go add none. Such
 * loans can still pump the vibration up, so it is damped, in two ways that leave a slow swing
 * alone. */
#include "kernel/engine/mujoco/flight.h"

/* In m/s^2. Forces are found only if a link would be too light with its load pulling this hard. */
#define HARDEST_PULL 3000.0

/* Of h^2 f l: the inertia about a joint below which its link is lent some, and what it then has. */
#define LEAST_INERTIA 32.0
#define LENT_INERTIA 4.0

/* The shares of a loan's momentum that each step takes away: of that which comes from a change of
 * acceleration, and of that by which the link's spin differs from its chain's. */
#define JERK_DAMPING 0.5
#define KINK_DAMPING 0.3

/* A joint that turns freely, and another on the link that it turns. A loop holds its links still.
 */
void lay_out_strings(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    bool *loose = ARENA_NEW(&engine->arena, bool, (size_t)m->nv);
    for (size_t i = 0; i < engine->drive_count; i++)
        if (engine->driven[i].system == engine->neutral)
            loose[engine->driven[i].freedom] = engine->setup.exchange->drives[i].damping == 0;
    for (size_t joint = 0; joint < (size_t)m->njnt; joint++) {
        int top = m->body_weldid[m->body_parentid[m->jnt_bodyid[joint]]];
        for (int k = 0; k < m->body_dofnum[top]; k++) {
            size_t freedom = (size_t)m->body_dofadr[top] + (size_t)k;
            if (loose[freedom] && !engine->slides[freedom] && !flight_of(engine, freedom)->welded)
                *ARENA_APPEND(&engine->arena, engine->strings, engine->string_count) =
                    (struct string){freedom, joint, .lent_to = NONE};
        }
    }
}

/* h^2 l, for the part of l that lies across the axis. Squared, which spares a root. */
static double squared_reach(const mjModel *m, const mjData *d, const struct string *string)
{
    struct vec3 span = vec3_sub(vec3_load(d->xanchor + 3 * string->joint),
                                vec3_load(d->xanchor + 3 * (size_t)m->dof_jntid[string->freedom]));
    struct vec3 across = vec3_scale(vec3_cross(span, screw_of(d->cdof, string->freedom).angular),
                                    m->opt.timestep * m->opt.timestep);
    return vec3_dot(across, across);
}

static bool is_too_light(const mjModel *m, const mjData *d, const struct string *string,
                         double force)
{
    double ease = LEAST_INERTIA * force * d->qLDiagInv[string->freedom];
    return ease * ease * squared_reach(m, d, string) > 1;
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

bool lend_inertia(struct engine *engine)
{
    mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    struct string *end = engine->strings + engine->string_count;
    bool suspect = false;
    for (const struct string *s = engine->strings; s < end && !suspect; s++)
        suspect = is_too_light(m, d, s,
                               HARDEST_PULL / LEAST_INERTIA *
                                   d->crb[10 * (size_t)m->jnt_bodyid[s->joint] + 9]);
    if (!suspect)
        return false;
    find_joint_forces(engine);
    for (struct string *s = engine->strings; s < end; s++) {
        /* A slack chain may snap tight within this step, so the weight of its load is the least. */
        size_t load = (size_t)m->jnt_bodyid[s->joint];
        double force = fmax(vec3_norm(screw_of(d->cfrc_int, load).linear),
                            d->crb[10 * load + 9] * vec3_norm(engine->world->gravity));
        if (!is_too_light(m, d, s, force))
            continue;
        s->lent_to = (size_t)m->dof_bodyid[s->freedom];
        mjtNum *moments = m->body_inertia + 3 * s->lent_to;
        s->own_moments = vec3_load(moments);
        for (size_t i = 0; i < 3; i++)
            moments[i] = fmax(moments[i], LENT_INERTIA * force * sqrt(squared_reach(m, d, s)));
        struct vec3 loan = vec3_sub(vec3_load(moments), s->own_moments);
        s->loan = fmin(loan.x, fmin(loan.y, loan.z));
        engine->lent = true;
    }
    return engine->lent;
}

static struct vec3 spin_of(const struct system *system, size_t body, const double *velocity)
{
    struct vec3 spin = {0};
    for (int i = last_freedom(system->model, body); i >= 0; i = system->model->dof_parentid[i])
        spin = vec3_add(spin,
                        vec3_scale(screw_of(system->data->cdof, (size_t)i).angular, velocity[i]));
    return spin;
}

static void sum_loans(struct engine *engine)
{
    for (struct flight *f = engine->flights; f < engine->flights + engine->flight_count; f++)
        f->loan = 0, f->loan_momentum = (struct vec3){0};
    for (struct string *s = engine->strings; s < engine->strings + engine->string_count; s++) {
        if (s->lent_to == NONE)
            continue;
        struct flight *flight = flight_of(engine, s->freedom);
        struct vec3 spin = spin_of(engine->neutral, s->lent_to, engine->next->qvel);
        flight->loan += s->loan;
        flight->loan_momentum = vec3_add(flight->loan_momentum, vec3_scale(spin, s->loan));
    }
}

void damp_strings(struct engine *engine)
{
    if (!engine->lent)
        return;
    struct system *neutral = engine->neutral;
    const mjModel *m = neutral->model;
    double *impulse = engine->flight_vectors, *change = impulse + m->nv;
    double *velocity = engine->next->qvel;
    sum_loans(engine);
    mju_zero(impulse, (int)m->nv);
    for (mjtSize i = 0; i < m->nv; i++)
        change[i] = JERK_DAMPING * m->opt.timestep *
                        (neutral->accelerations[i] - neutral->data->qacc_warmstart[i]) -
                    KINK_DAMPING * velocity[i];
    for (struct string *s = engine->strings; s < engine->strings + engine->string_count; s++) {
        if (s->lent_to == NONE || s->loan == 0)
            continue;
        const struct flight *flight = flight_of(engine, s->freedom);
        struct vec3 spin = vec3_add(spin_of(neutral, s->lent_to, change),
                                    vec3_scale(flight->loan_momentum, KINK_DAMPING / flight->loan));
        for (int i = last_freedom(m, s->lent_to); i >= 0; i = m->dof_parentid[i])
            impulse[i] +=
                s->loan * vec3_dot(spin, screw_of(neutral->data->cdof, (size_t)i).angular);
    }
    mj_solveM(m, neutral->data, change, impulse, 1);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        if (engine->solver.tree_of[i] != NONE)
            velocity[i] += change[i];
}

void take_back_inertia(struct engine *engine)
{
    for (size_t i = engine->string_count; engine->lent && i-- > 0;) {
        struct string *s = &engine->strings[i];
        if (s->lent_to == NONE)
            continue;
        const mjData *d = engine->neutral->data;
        mjtNum *moments = engine->neutral->model->body_inertia + 3 * s->lent_to, spin[3], lent[3];
        mju_mulMatTVec3(spin, d->ximat + 9 * s->lent_to, d->cvel + 6 * s->lent_to);
        vec3_store(lent, vec3_sub(vec3_load(moments), s->own_moments));
        for (size_t k = 0; k < 3; k++)
            flight_of(engine, s->freedom)->lent_energy += lent[k] * spin[k] * spin[k] / 2;
        vec3_store(moments, s->own_moments);
        s->lent_to = NONE;
    }
    engine->lent = false;
}
