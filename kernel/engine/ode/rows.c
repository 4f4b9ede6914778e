/* The rows of a step, and what either solver needs to know of them. */
#include "kernel/engine/light_links.h"
#include "kernel/engine/ode/plugin.h"

size_t add_row(struct engine *engine, struct row row)
{
    if (engine->row_count == engine->row_room) {
        size_t room = engine->row_room;
        (void)ARENA_APPEND(&engine->arena, engine->feedbacks, room);
        (void)ARENA_APPEND(&engine->arena, engine->rows, engine->row_room);
    }
    engine->rows[engine->row_count] = row;
    return engine->row_count++;
}

/* Takes `row` in the axis's own units, and with a `sign` of -1 backwards. */
struct row axis_row(const struct engine *engine, const struct axis_dof *dof, bool slides,
                    double sign, struct row row)
{
    const struct constraint *c = &engine->constraints[dof->constraint];
    double scale = vec3_norm(dof->dual);
    row.kind = slides ? ROW_LINEAR : ROW_ANGULAR;
    row.body = c->child;
    row.other = c->parent;
    row.point = c->frame.point;
    row.constraint = c;
    row.direction = vec3_scale(dof->dual, sign / scale);
    row.target /= scale;
    row.gap /= scale;
    row.compliance /= scale * scale;
    row.limit = row.limit == ONE_WAY ? ONE_WAY : row.limit * scale;
    return row;
}

size_t add_axis_row(struct engine *engine, const struct axis_dof *dof, bool slides, double sign,
                    struct row row)
{
    return add_row(engine, axis_row(engine, dof, slides, sign, row));
}

static double body_inverse_mass(const struct body *body, const struct row *row)
{
    if (!body->dynamic)
        return 0;
    if (row_turns(row))
        return 1 / mean_moment(body);
    struct vec3 arm = vec3_sub(row->point, body->now.pose.position);
    return 1 / body->mass + vec3_dot(arm, arm) / mean_moment(body);
}

/* Roughly the acceleration that a unit force in the row would give its two bodies alone. */
double row_inverse_mass(const struct engine *engine, const struct row *row)
{
    return body_inverse_mass(&engine->bodies[row->body], row) +
           body_inverse_mass(&engine->bodies[row->other], row);
}

struct vec3 bias_of(const struct row *row)
{
    const struct constraint *c = row->constraint;
    if (!c)
        return row->bias;
    return row_turns(row) ? c->bias.angular
                          : twist_at(c->bias, vec3_sub(row->point, c->frame.point));
}

/* The relative velocity or spin that the row's target is about: after the last solve, or before the
 * step. Before it, the twists are those of the last step's chord, so the bias has the other
 * sign. */
struct vec3 row_motion(const struct engine *engine, const struct row *row, bool solved)
{
    struct screw twist =
        relative_twist(&engine->bodies[row->body], &engine->bodies[row->other], row->point, solved);
    return vec3_add(row_turns(row) ? twist.angular : twist.linear,
                    vec3_scale(bias_of(row), solved ? -1 : 1));
}

/* The same along the row's direction. */
double row_speed(const struct engine *engine, const struct row *row, bool solved)
{
    return vec3_dot(row->direction, row_motion(engine, row, solved));
}

/* Whether a gap that opens at this speed is likely to be shut by the end of the step. */
bool may_close(const struct engine *engine, double gap, double speed)
{
    double step = engine->world->step_size;
    return gap + step * speed < CONTACT_SLOP + step * step * vec3_norm(engine->world->gravity);
}

void clear_target(struct row *row)
{
    row->target = 0;
    row->expected_force = (struct vec3){0};
    if (row->kind == ROW_POINT)
        row->direction = (struct vec3){0};
}

struct screw starting_twist(const struct solve *solve, const struct body *body)
{
    return solve->start == FROM_STATE    ? body->now.twist
           : solve->start == FROM_SOLVED ? body->solved
                                         : (struct screw){0};
}

struct screw starting_force(const struct engine *engine, const struct solve *solve,
                            const struct body *body, struct vec3 chain_spin)
{
    if (solve->start != FROM_STATE)
        return solve->start == FROM_FORCES ? body->force : (struct screw){0};
    /* See light_links.h. This sums to 0 over a chain, and is 0 while that swings straight. */
    struct vec3 damping =
        vec3_scale(vec3_sub(chain_spin, body->now.twist.angular),
                   BODY_TUNING.kink_damping * body->added_moment / engine->world->step_size);
    return (struct screw){body->force.linear, vec3_add(body->force.angular, damping)};
}

bool is_in_solve(const struct row *row, const struct solve *solve)
{
    return !row->inactive && (solve->start != FROM_SOLVED || row->locks || row->limit == ONE_WAY);
}
