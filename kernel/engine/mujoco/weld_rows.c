/* The rows of welds, which close loops and hold objects together. A weld has six, in the axes of
 * its first body: three linear, and three angular. */
#include "kernel/engine/mujoco/plugin.h"

static double component_of(struct screw screw, size_t row)
{
    return vec3_dot(row < 3 ? screw.linear : screw.angular, vec3_basis(row % 3));
}

/* The acceleration of the second body against the first, in the first's axes, if the joints have
 * `acceleration`, or none. `neutral` stands for the data of the neutral system, which is the first
 * if there is one. */
static struct screw relative_acceleration(const struct body_weld *weld, const mjData *neutral,
                                          const double *acceleration)
{
    const mjData *data[2];
    for (size_t side = 0; side < 2; side++)
        data[side] = weld->bodies[side].system->native ? weld->bodies[side].system->data : neutral;
    struct vec3 point = pose_of(data[1], weld->bodies[1].index).position;
    struct screw total = {0};
    for (size_t side = 0; side < 2; side++) {
        const mjModel *m = weld->bodies[side].system->model;
        const mjData *d = data[side];
        size_t body = weld->bodies[side].index;
        struct screw sum = {0};
        for (int i = last_dof(m, body); i >= 0; i = m->dof_parentid[i]) {
            sum = screw_add(sum, screw_of(d->cdof_dot, (size_t)i), d->qvel[i]);
            sum = screw_add(sum, screw_of(d->cdof, (size_t)i), acceleration ? acceleration[i] : 0);
        }
        sum.linear = twist_at(sum, vec3_sub(point, center_of(m, d, body)));
        total = screw_add(total, sum, side ? 1 : -1);
    }
    return screw_rotate(quat_inverse(pose_of(data[0], weld->bodies[0].index).rotation), total);
}

static bool is_neutral(const struct body_weld *weld)
{
    return !weld->bodies[0].system->native && !weld->bodies[1].system->native;
}

static void add_dead_row(struct engine *engine, const struct jacobian *jacobian)
{
    size_t start = engine->solver.entry_count;
    double inverse_mass = 0;
    for (size_t i = 0; i < jacobian->count; i++) {
        solver_add_entry(&engine->solver, jacobian->items[i].dof, engine->loop_rows[i]);
        inverse_mass +=
            engine->loop_rows[i] * engine->loop_rows[i] * jacobian->items[i].inverse_mass;
    }
    struct solver_row row = two_way_row(0, inverse_mass, step_of(engine));
    solver_add_row(&engine->solver, start, &row)->is_joint = true;
}

/* The rows ask that the bodies move as one at the end of the step, when the Jacobian has turned. */
void add_weld_rows(struct engine *engine)
{
    double step = step_of(engine);
    FOR_EACH (weld, engine->welds, engine->weld_count) {
        struct pose first = pose_of(weld->bodies[0].system->data, weld->bodies[0].index);
        struct pose second = pose_of(weld->bodies[1].system->data, weld->bodies[1].index);
        struct pose is = pose_compose(pose_inverse(first), second);
        struct screw gap = {
            vec3_sub(is.position, weld->pose.position),
            quat_to_turn(quat_multiply(is.rotation, quat_inverse(weld->pose.rotation)))};
        struct screw bias = relative_acceleration(weld, engine->systems->data, NULL);
        struct jacobian jacobian = find_jacobian(engine, weld->bodies, second.position);
        weld->first_row = engine->solver.row_count;
        weld->dead_row =
            is_neutral(weld) && !weld->holds_rider ? find_dead_row(engine, weld, &jacobian) : NONE;
        for (size_t i = 0; i < WELD_ROWS; i++) {
            if (i == weld->dead_row) {
                add_dead_row(engine, &jacobian);
                continue;
            }
            struct solver_row row = two_way_row(
                component_of(gap, i),
                i < 3 ? jacobian.linear_inverse_mass : jacobian.angular_inverse_mass, step);
            row.free_speed = step * component_of(bias, i);
            row.is_joint = is_neutral(weld);
            add_jacobian_row(&engine->solver, &jacobian, i >= 3,
                             quat_rotate(first.rotation, vec3_basis(i % 3)), &row);
        }
    }
}

/* solver_apply_inverse resists J a with each row's weight w. Adding J' w (J a - r) makes it resist
 * the true relative acceleration r instead. */
void add_weld_forces(struct engine *engine, const mjData *d, const double *acceleration,
                     double *force)
{
    FOR_EACH (weld, engine->welds, engine->weld_count) {
        struct screw apart =
            is_neutral(weld) ? relative_acceleration(weld, d, acceleration) : (struct screw){0};
        for (size_t i = 0; i < WELD_ROWS && is_neutral(weld); i++) {
            const struct solver_row *row = &engine->solver.rows[weld->first_row + i];
            const struct jacobian_entry *entries = engine->solver.entries + row->start;
            double pull = -component_of(apart, i);
            for (size_t k = 0; k < row->count; k++)
                pull += entries[k].value * acceleration[entries[k].dof];
            for (size_t k = 0; k < row->count && i != weld->dead_row; k++)
                force[entries[k].dof] += entries[k].value * row->stiffness * pull;
        }
    }
}

void collect_weld_wrenches(struct engine *engine)
{
    FOR_EACH (weld, engine->welds, engine->weld_count) {
        double forces[WELD_ROWS];
        for (size_t i = 0; i < WELD_ROWS; i++)
            forces[i] = engine->solver.rows[weld->first_row + i].impulse / step_of(engine);
        if (weld->dead_row != NONE)
            forces[weld->dead_row] = 0;
        weld->wrench =
            screw_rotate(pose_of(weld->bodies[0].system->data, weld->bodies[0].index).rotation,
                         (struct screw){vec3_load(forces), vec3_load(forces + 3)});
        note_push(weld->bodies[0]);
        note_push(weld->bodies[1]);
    }
}
