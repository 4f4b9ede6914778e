/* What Yoke adds to MuJoCo's own dynamics: drives, loads, prescribed bases and restitution. */
#include <string.h>

#include "kernel/engine/mujoco/plugin.h"

/* Slower than this, in m/s, nothing bounces. */
#define SLOWEST_BOUNCE 0.05

/* An impact is this many times harder than a lasting contact. */
#define IMPACT_HARDNESS 100

/* Slower than this, in m/s, a contact only creeps. */
#define SLOWEST_SLIP 1e-4

/* Beyond this friction, the last step says too little about how a contact slips in this one. */
#define ROUGHEST_SLIDE 1.5

/* A servo is MuJoCo's dry friction about a moving target: see apply_forces. The solver does not see
 * implicit damping, so a light joint with much of it would obey sluggishly: the same damping is had
 * from armature and a force. */
static void make_servo(struct engine *engine, struct driven *driven, struct drive *drive)
{
    mjModel *m = engine->model;
    engine->servos[driven->freedom] = drive;
    driven->own_damping = m->dof_damping[driven->freedom];
    m->dof_frictionloss[driven->freedom] = fmin(drive->limit, ENDLESS);
    m->dof_armature[driven->freedom] += m->opt.timestep * driven->own_damping;
    m->dof_damping[driven->freedom] = 0;
}

void connect_drives(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    const mjModel *m = engine->model;
    engine->servos = ARENA_NEW(&engine->arena, struct drive *, (size_t)m->nv);
    engine->driven = ARENA_NEW(&engine->arena, struct driven, (size_t)m->nv);
    for (size_t index = 0; index < world->model_count; index++) {
        const struct mapping *mapping = &engine->mappings[index];
        for (size_t i = 0; i < world->models[index].axis_count; i++) {
            struct drive *drive = &engine->setup.exchange->drives[engine->drive_count];
            struct driven *driven = &engine->driven[engine->drive_count++];
            *driven = (struct driven){.freedom = mapping->freedoms[i]};
            if (drive->damping > 0)
                make_servo(engine, driven, drive);
        }
        if (world->models[index].base == BASE_PRESCRIBED)
            *ARENA_APPEND(&engine->arena, engine->guided, engine->guided_count) =
                (struct guided){.model = index,
                                .freedom = (size_t)m->jnt_dofadr[mapping->base],
                                .coordinate = (size_t)m->jnt_qposadr[mapping->base]};
    }
}

static const struct drive *servo_of_row(const struct engine *engine, int row)
{
    const mjData *d = engine->data;
    return d->efc_type[row] == mjCNSTR_FRICTION_DOF ? engine->servos[d->efc_id[row]] : NULL;
}

/* A pyramid's rows lie in pairs about the normal; a cone's first row is the normal. */
static int normal_rows(const mjModel *m, const mjContact *contact)
{
    return mj_isPyramidal(m) && contact->dim > 1 ? 2 * (contact->dim - 1) : 1;
}

static double normal_part(const mjModel *m, const mjContact *contact, const mjtNum *rows)
{
    int count = normal_rows(m, contact);
    return mju_sum(rows + contact->efc_address, count) / count;
}

/* The change of normal speed that makes a contact bounce, or 0. */
static double rebound(const struct engine *engine, const mjContact *contact)
{
    const mjModel *m = engine->model;
    if (contact->efc_address < 0 || contact->geom[0] < 0 || contact->geom[1] < 0)
        return 0;
    double restitution = fmax(engine->owners[contact->geom[0]].restitution,
                              engine->owners[contact->geom[1]].restitution);
    double speed = -normal_part(m, contact, engine->data->efc_vel);
    double slowest = fmax(SLOWEST_BOUNCE, 3 * m->opt.timestep * mju_norm3(m->opt.gravity));
    return restitution > 0 && speed > slowest ? (1 + restitution) * speed : 0;
}

static void harden_impacts(struct engine *engine)
{
    mjData *d = engine->data;
    mj_mulJacVec(engine->model, d, d->efc_vel, d->qvel);
    for (int row = d->ne + d->nf + d->nl; row < d->nefc; row++) {
        if (rebound(engine, &d->contact[d->efc_id[row]]) > 0) {
            d->efc_D[row] *= IMPACT_HARDNESS;
            d->efc_R[row] = 1 / d->efc_D[row];
        }
    }
}

/* The others follow the rules of MJCF. */
static bool is_ours(const struct engine *engine, const mjContact *contact)
{
    return contact->geom[0] >= 0 && contact->geom[1] >= 0 &&
           !(engine->owners[contact->geom[0]].native && engine->owners[contact->geom[1]].native);
}

/* Under an MJCF file's options, a contact with any other shape still takes the smaller friction. */
void mix_frictions(struct engine *engine)
{
    const mjtNum *frictions = engine->model->geom_friction;
    const mjData *d = engine->data;
    for (mjContact *contact = d->contact; contact < d->contact + d->ncon; contact++) {
        size_t a = (size_t)contact->geom[0], b = (size_t)contact->geom[1];
        if (is_ours(engine, contact))
            contact->friction[0] = contact->friction[1] =
                fmax(mjMINMU, fmin(frictions[3 * a], frictions[3 * b]));
    }
}

/* A row of dry friction pushes with D * (aref - acceleration), cut to the friction loss. With this
 * D and the aref of apply_forces, that is the law of struct drive, solved with the contacts. */
void weigh_rows(struct engine *engine)
{
    mjData *d = engine->data;
    for (int row = d->ne; row < d->ne + d->nf; row++) {
        const struct drive *servo = servo_of_row(engine, row);
        if (servo) {
            d->efc_D[row] = engine->model->opt.timestep * servo->damping;
            d->efc_R[row] = 1 / d->efc_D[row];
        }
    }
    if (engine->bouncy && d->ncon)
        harden_impacts(engine);
}

/* MuJoCo's convex cone pushes a sliding contact apart, by its friction times the acceleration that
 * it lacks to stick, so that things hop and yaw as they slide. That much is taken off what the
 * normal aims at (de Saxce's correction), with the last step's accelerations as the estimate. */
void level_slides(struct engine *engine)
{
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    mjtNum *last = NULL;
    for (const mjContact *contact = d->contact; contact < d->contact + d->ncon; contact++) {
        int row = contact->efc_address;
        if (row < 0 || d->efc_type[row] != mjCNSTR_CONTACT_ELLIPTIC ||
            mju_norm(d->efc_vel + row + 1, 2) < SLOWEST_SLIP || !is_ours(engine, contact))
            continue;
        if (!last) /* efc_b is free until the solver runs */
            mj_mulJacVec(m, d, last = d->efc_b, d->qacc_warmstart);
        mjtNum lacking[2];
        mju_sub(lacking, d->efc_aref + row + 1, last + row + 1, 2);
        d->efc_aref[row] -= fmin(contact->friction[0], ROUGHEST_SLIDE) * mju_norm(lacking, 2);
    }
}

void aim_impacts(struct engine *engine)
{
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    for (const mjContact *contact = d->contact; contact < d->contact + d->ncon; contact++) {
        double change = rebound(engine, contact);
        if (change == 0)
            continue;
        double missing = change / m->opt.timestep - normal_part(m, contact, d->efc_aref);
        for (int i = 0; i < normal_rows(m, contact); i++)
            d->efc_aref[contact->efc_address + i] += missing;
    }
}

static void apply_loads(struct engine *engine)
{
    const struct exchange *exchange = engine->setup.exchange;
    mjData *d = engine->data;
    mju_zero(d->xfrc_applied, (int)(6 * engine->model->nbody));
    for (const struct load *load = exchange->loads; load < exchange->loads + exchange->load_count;
         load++) {
        size_t body = engine->mappings[load->model].bodies[load->link];
        struct vec3 center =
            vec3_sub(vec3_load(d->xipos + 3 * body), vec3_load(d->xpos + 3 * body));
        mjtNum *sum = d->xfrc_applied + 6 * body;
        vec3_store(sum, vec3_add(vec3_load(sum), load->wrench.linear));
        vec3_store(sum + 3, vec3_add(vec3_load(sum + 3), torque_about(load->wrench, center)));
    }
    engine->loaded = exchange->load_count > 0;
}

/* A prescribed base has an armature that dwarfs everything else, so this force gives it nearly the
 * acceleration that it needs, for its children and contacts to feel. hold_guided does the rest. */
static void push_guided(struct engine *engine, struct guided *guided)
{
    const struct guide *guide = &engine->setup.exchange->guides[guided->model];
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    memcpy(guided->pose, d->qpos + guided->coordinate, sizeof guided->pose);
    vec3_store(guided->velocity, guide->twist.linear);
    vec3_store(guided->velocity + 3,
               quat_unrotate(quat_load(guided->pose + 3), guide->twist.angular));
    for (size_t i = 0, freedom = guided->freedom; i < 6; i++, freedom++) {
        if (guide->jumps)
            guided->velocity[i] = d->qvel[freedom];
        guided->acceleration[i] = (guided->velocity[i] - d->qvel[freedom]) / m->opt.timestep;
        d->qfrc_applied[freedom] =
            m->dof_armature[freedom] * guided->acceleration[i] + d->qfrc_bias[freedom];
        guided->warm_start[i] = d->qacc_warmstart[freedom];
        d->qacc_warmstart[freedom] = guided->acceleration[i];
    }
}

static void feed_native(struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct mapping *mapping = &engine->mappings[index];
    const struct guide *guides = engine->setup.exchange->guides;
    mjData *d = engine->data;
    if (mapping->actuator_count && guides && guides[index].actuators)
        mju_copy(d->ctrl + engine->model->actuator_ctrladr[mapping->first_actuator],
                 guides[index].actuators, (int)model->native->actuator_count);
    for (size_t i = 0; i < mapping->float_count; i++) {
        mjtNum *force =
            d->qfrc_applied + mapping->freedoms[model->joints[mapping->floats[i]].first_axis];
        vec3_store(force, quat_rotate(model->pose.rotation, vec3_load(force)));
    }
}

void apply_forces(struct engine *engine)
{
    mjData *d = engine->data;
    for (size_t i = 0; i < engine->drive_count; i++) {
        struct drive *drive = &engine->setup.exchange->drives[i];
        const struct driven *driven = &engine->driven[i];
        drive->applied = drive->damping > 0 ? 0 : drive->effort;
        d->qfrc_applied[driven->freedom] =
            drive->applied - driven->own_damping * d->qvel[driven->freedom];
    }
    for (int row = d->ne; row < d->ne + d->nf; row++) {
        const struct drive *servo = servo_of_row(engine, row);
        if (servo)
            d->efc_aref[row] =
                (servo->effort - servo->damping * d->qvel[d->efc_id[row]]) * d->efc_R[row];
    }
    for (size_t i = 0; engine->has_native && i < engine->setup.world->model_count; i++)
        if (engine->setup.world->models[i].native)
            feed_native(engine, i);
    if (engine->loaded || engine->setup.exchange->load_count)
        apply_loads(engine);
    for (size_t i = 0; i < engine->guided_count; i++)
        push_guided(engine, &engine->guided[i]);
}

void collect_efforts(struct engine *engine)
{
    const mjData *d = engine->data;
    for (int row = d->ne; row < d->ne + d->nf; row++)
        if (servo_of_row(engine, row))
            engine->servos[d->efc_id[row]]->applied = d->efc_force[row];
}

void hold_guided(struct engine *engine, bool stepped)
{
    mjData *d = engine->data;
    mjtNum step = engine->model->opt.timestep;
    for (const struct guided *guided = engine->guided;
         guided < engine->guided + engine->guided_count; guided++) {
        memcpy(d->qacc + guided->freedom, guided->acceleration, sizeof guided->acceleration);
        if (!stepped) {
            mju_copy(d->qacc_warmstart + guided->freedom, guided->warm_start, 6);
            continue;
        }
        mjtNum *pose = d->qpos + guided->coordinate;
        memcpy(d->qvel + guided->freedom, guided->velocity, sizeof guided->velocity);
        memcpy(pose, guided->pose, sizeof guided->pose);
        mju_addToScl3(pose, guided->velocity, step);
        mju_quatIntegrate(pose + 3, guided->velocity + 3, step);
    }
}

void jump_guided(struct engine *engine)
{
    for (const struct guided *guided = engine->guided;
         guided < engine->guided + engine->guided_count; guided++) {
        const struct guide *guide = &engine->setup.exchange->guides[guided->model];
        if (guide->jumps) {
            memcpy(engine->data->qpos + guided->coordinate, &guide->pose, sizeof guide->pose);
            mju_zero(engine->data->qvel + guided->freedom, 6);
        }
    }
}
