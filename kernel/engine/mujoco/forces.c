/* Applies all that is not a constraint: weight, springs, dampers, efforts, actuators and loads. */
#include "kernel/engine/mujoco/mechanism.h"

/* Adds what a wrench about `point` does to each degree of freedom of the neutral system. */
static void add_wrench(const struct system *system, size_t body, struct screw wrench,
                       struct vec3 point, double *force)
{
    const mjModel *m = system->model;
    struct vec3 torque = torque_about(wrench, vec3_sub(center_of(m, system->data, body), point));
    for (int i = last_dof(m, body); i >= 0; i = m->dof_parentid[i]) {
        struct screw motion = screw_of(system->data->cdof, (size_t)i);
        force[i] += vec3_dot(motion.linear, wrench.linear) + vec3_dot(motion.angular, torque);
    }
}

static void find_spin_accelerations(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mj_solveM(m, d, engine->spin_accelerations, d->qfrc_bias, 1);
    for (size_t i = 0; i < (size_t)m->nv; i++)
        engine->spin_accelerations[i] *= mechanism_of(engine, i)->rigid ? -1 : 0;
}

/* A lone rigid body gets no gyroscopic torque here, since free_body.h integrates that. */
void find_passive_forces(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mj_makeM(m, d);
    mj_factorM(m, d);
    if (add_inertia(engine)) {
        mj_comPos(m, d);
        mj_makeM(m, d);
        mj_factorM(m, d);
    }
    mj_rne(m, d, 0, d->qfrc_bias);
    if (engine->springy)
        mj_passive(m, d);
    for (size_t i = 0; i < (size_t)m->nv; i++) {
        const mjtNum *carried = d->crb + 10 * (size_t)m->dof_bodyid[i];
        struct screw motion = screw_of(d->cdof, i);
        struct vec3 shift = vec3_add(vec3_scale(motion.linear, carried[9]),
                                     vec3_cross(motion.angular, vec3_load(carried + 6)));
        engine->passive_force[i] = vec3_dot(shift, engine->world->gravity) + d->qfrc_passive[i] -
                                   (mechanism_of(engine, i)->rigid ? 0 : d->qfrc_bias[i]);
    }
    if (engine->has_rigid)
        find_spin_accelerations(engine);
    for (size_t body = 0; m->flg_gravcomp && body < (size_t)m->nbody; body++) {
        struct screw lift = {.linear = vec3_scale(engine->world->gravity, -m->body_mass[body])};
        if (m->body_gravcomp[body] != 0)
            add_wrench(engine->neutral, body, lift, vec3_load(d->xipos + 3 * body),
                       engine->passive_force);
    }
}

void load_body(struct body body, struct screw wrench, struct vec3 point)
{
    mjData *d = body.system->data;
    mjtNum *sum = d->xfrc_applied + 6 * body.index;
    struct vec3 center = vec3_sub(vec3_load(d->xipos + 3 * body.index), point);
    vec3_store(sum, vec3_add(vec3_load(sum), wrench.linear));
    vec3_store(sum + 3, vec3_add(vec3_load(sum + 3), torque_about(wrench, center)));
    body.system->loaded = true;
}

static void apply_loads(struct engine *engine)
{
    const struct exchange *exchange = engine->setup.exchange;
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (s->loaded)
            mju_zero(s->data->xfrc_applied, (int)(6 * s->model->nbody));
        s->loaded = false;
    }
    FOR_EACH (load, exchange->loads, exchange->load_count) {
        struct body body = link_body(engine, load->model, load->link);
        struct vec3 origin = vec3_load(body.system->data->xpos + 3 * body.index);
        load_body(body, load->wrench, origin);
        if (!body.system->native)
            add_wrench(body.system, body.index, load->wrench, origin, engine->force);
    }
}

/* The velocities that a prescribed base has at the end of the step. */
static void prescribed_velocity(const struct engine *engine, const struct prescribed_base *base,
                                double *velocity)
{
    const struct guide *guide = &engine->setup.exchange->guides[base->model];
    const mjData *d = engine->neutral->data;
    struct quat rotation = quat_load(d->qpos + base->coordinate + 3);
    vec3_store(velocity, guide->twist.linear);
    vec3_store(velocity + 3, quat_unrotate(rotation, guide->twist.angular));
    if (guide->jumps)
        mju_copy(velocity, d->qvel + base->dof, 6);
}

/* A prescribed base has an armature that dwarfs everything else, so this force gives it very nearly
 * the acceleration that it needs, for its children to feel. */
static void force_prescribed_base(struct engine *engine, const struct prescribed_base *base)
{
    double velocity[6];
    prescribed_velocity(engine, base, velocity);
    for (size_t i = 0, dof = base->dof; i < 6; i++, dof++)
        engine->force[dof] = engine->neutral->model->dof_armature[dof] *
                             (velocity[i] - engine->neutral->data->qvel[dof]) / step_of(engine);
}

/* The solver's first guess is that the accelerations stay as in the last step. */
static void find_free_velocities(struct engine *engine)
{
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    struct solver *solver = &engine->solver;
    double step = step_of(engine);
    FOR_EACH (base, engine->prescribed_bases, engine->prescribed_count)
        force_prescribed_base(engine, base);
    mj_solveM(m, d, d->qacc_smooth, engine->force, 1);
    for (mjtSize i = 0; i < m->nv; i++) {
        solver->free_velocity[i] = d->qvel[i] + step * d->qacc_smooth[i];
        engine->first_change[i] = step * (d->qacc_warmstart[i] - d->qacc_smooth[i]);
    }
    FOR_EACH (base, engine->prescribed_bases, engine->prescribed_count) {
        size_t dof = base->dof;
        prescribed_velocity(engine, base, solver->free_velocity + dof);
        mju_zero(engine->first_change + dof, 6);
    }
}

void apply_forces(struct engine *engine)
{
    if (engine->neutral)
        mju_copy(engine->force, engine->passive_force, (int)engine->neutral->model->nv);
    for (size_t i = 0; i < engine->axis_count; i++) {
        struct drive *drive = &engine->setup.exchange->drives[i];
        struct axis_dof *dof = &engine->axis_dofs[i];
        mjData *d = dof->system->data;
        dof->near_lower = dof->near_upper = dof->near_top_speed = false;
        drive->applied = drive->damping > 0 ? 0 : drive->effort;
        double force = drive->applied - dof->damping * d->qvel[dof->index];
        if (dof->system->native)
            d->qfrc_applied[dof->index] = force;
        else
            engine->force[dof->index] += force;
    }
    FOR_EACH (s, engine->systems, engine->system_count)
        for (size_t i = 0; s->native && i < s->model_count; i++)
            feed_native(engine, s->models[i]);
    apply_loads(engine);
    if (engine->neutral)
        find_free_velocities(engine);
}
