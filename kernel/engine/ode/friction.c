/* Coulomb's law from ODE's friction, which is a square instead of a circle, and takes its size from
 * the normal forces that there would be without it. Where a solution breaks the law, the squares
 * are turned and sized by that solution, and the island is solved again. */
#include "kernel/engine/ode/plugin.h"

/* Of the greatest friction between the same two bodies. */
#define TOLERANCE 0.01

/* Slower than this, in m/s, a contact sticks. */
#define LEAST_SLIP 1e-5

static struct vec3 along_surface(const struct row *row, struct vec3 v)
{
    return vec3_sub(v, vec3_scale(row->direction, vec3_dot(v, row->direction)));
}

static struct vec3 slip_of(const struct engine *engine, const struct row *row, bool solved)
{
    const struct body *a = &engine->bodies[row->body], *b = &engine->bodies[row->other];
    struct link_state body = {a->now.pose, solved ? a->next.twist : a->now.twist};
    struct link_state other = {b->now.pose, solved ? b->next.twist : b->now.twist};
    return along_surface(row,
                         vec3_sub(velocity_at(&body, row->point), velocity_at(&other, row->point)));
}

static void aim(struct row *row, struct vec3 way)
{
    row->tangent = vec3_norm(way) > 1e-9 ? vec3_unit(way) : vec3_across(row->direction);
}

void guess_friction(const struct engine *engine, struct row *row)
{
    aim(row, slip_of(engine, row, false));
    row->grip = NAN;
    row->side_give = 0;
}

/* Returns by how much the last solution broke the law. */
static double refine(const struct engine *engine, struct row *row)
{
    struct vec3 slip = slip_of(engine, row, true), force = along_surface(row, row->force);
    double speed = vec3_norm(slip);
    bool slips = speed > LEAST_SLIP;
    row->grip = row->friction * fmax(vec3_dot(row->force, row->direction), 0);
    /* Across a slip, friction only follows the change of direction, as a damper would. */
    row->side_give = slips && row->grip > 0 ? fmin(speed / row->grip, LARGEST_STATE) : 0;
    aim(row,
        vec3_sub(slip, vec3_scale(force, engine->world->step_size * row_mobility(engine, row))));
    return slips ? vec3_norm(vec3_add(force, vec3_scale(slip, row->grip / speed)))
                 : vec3_norm(force) - row->grip;
}

/* Returns true if the island should be solved again. */
bool refine_friction(struct engine *engine, size_t first_row)
{
    bool again = false;
    double miss = 0, grip = 0;
    for (size_t i = first_row; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (row->kind != ROW_CONTACT)
            continue;
        miss = fmax(miss, refine(engine, row));
        grip = fmax(grip, row->grip);
        const struct row *next = row->next == NONE ? NULL : &engine->rows[row->next];
        if (!next || next->body != row->body || next->other != row->other) {
            again |= miss > TOLERANCE * grip + 1e-12;
            miss = grip = 0;
        }
    }
    return again;
}
