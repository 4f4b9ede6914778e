/* Coulomb's law from ODE's friction, which is a square instead of a circle, and whose size must be
 * known before the solve. Where a solution breaks the law, the squares are turned and sized by that
 * solution, and the island is solved again. */
#include "kernel/engine/ode/plugin.h"

/* Of the greatest friction between the same two bodies. */
#define TOLERANCE 0.01

/* In m/s or rad/s. A contact sticks if it is slower than the first; one that starts a step slower
 * than the second is expected to. */
#define LEAST_SLIP 1e-6
#define LIKELY_TO_STICK 1e-4

/* As a multiple of a row's mobility. More would cost the direct solver its digits. */
#define MOST_SIDE_GIVE 100.0

static struct vec3 along_surface(const struct row *row, struct vec3 v)
{
    return vec3_sub(v, vec3_scale(row->direction, vec3_dot(v, row->direction)));
}

static void aim(struct row *row, struct vec3 way)
{
    way = along_surface(row, way);
    if (row->friction.round && vec3_norm(way) > 1e-9)
        row->friction.tangent = vec3_unit(way);
}

/* ODE's own estimate is from the normal forces that there would be without friction. That would let
 * a ladder or a wedge slip, so a contact at rest is first solved as if nothing could make it. */
void guess_friction(const struct engine *engine, struct row *row)
{
    struct friction *friction = &row->friction;
    struct vec3 slip = along_surface(row, row_motion(engine, row, false));
    struct vec3 across = vec3_cross(row->direction, friction->tangent);
    for (int i = 0; i < 2; i++) {
        double speed = friction->round ? vec3_norm(slip)
                                       : fabs(vec3_dot(slip, i ? across : friction->tangent));
        bool sticks = speed < LIKELY_TO_STICK && row->gap <= CONTACT_SLOP;
        friction->bounds[i] = friction->coefficients[i] == 0 ? 0 : sticks ? INFINITY : NAN;
    }
    aim(row, slip);
}

/* By how much a force breaks the law, at a slip beyond what force-dependent slip explains. */
static double breach(struct vec3 force, struct vec3 slip, double bound)
{
    double speed = vec3_norm(slip);
    return speed > LEAST_SLIP ? vec3_norm(vec3_add(force, vec3_scale(slip, bound / speed)))
                              : vec3_norm(force) - bound;
}

static double refine_round(const struct engine *engine, struct row *row, struct vec3 motion)
{
    struct friction *friction = &row->friction;
    struct vec3 force = along_surface(row, row->force);
    struct vec3 slip = vec3_add(along_surface(row, motion), vec3_scale(force, friction->slips[0]));
    double speed = vec3_norm(slip), bound = friction->bounds[0];
    /* Across a slip, friction only follows the change of direction, as a damper would. */
    double yield = engine->world->step_size * row_mobility(engine, row);
    friction->side_give =
        speed > LEAST_SLIP && bound > 0 ? fmin(speed / bound, MOST_SIDE_GIVE * yield) : 0;
    aim(row, vec3_sub(slip, vec3_scale(force, yield)));
    return breach(force, slip, bound);
}

/* Returns by how much the last solution broke the law. */
static double refine(const struct engine *engine, struct row *row)
{
    struct friction *friction = &row->friction;
    const struct row *contact = &engine->rows[friction->contact];
    double load = fmax(vec3_dot(contact->force, contact->direction), 0);
    for (int i = 0; i < 2; i++)
        friction->bounds[i] = friction->coefficients[i] * load;
    struct vec3 creep = vec3_scale(vec3_sub(row->force, row->expected), row->least_give);
    struct vec3 motion = vec3_add(row_motion(engine, row, true), creep);
    if (friction->round)
        return refine_round(engine, row, motion);
    double miss = 0;
    for (int i = 0; i < 2; i++) {
        struct vec3 way = i ? vec3_cross(row->direction, friction->tangent) : friction->tangent;
        double force = vec3_dot(row->force, way);
        double slip = vec3_dot(motion, way) + friction->slips[i] * force;
        miss =
            fmax(miss, breach(vec3_scale(way, force), vec3_scale(way, slip), friction->bounds[i]));
    }
    return miss;
}

static bool are_alike(const struct row *row, const struct row *other)
{
    return row->body == other->body && row->other == other->other && row->kind == other->kind;
}

/* For the rows between two bodies, from `first` to before `end`. */
static bool refine_pair(struct engine *engine, size_t first, size_t end)
{
    double miss = 0, greatest = 0, force = 0, bound = 0;
    bool assumed_to_stick = false;
    for (size_t i = first; i != end; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (row->dormant && row->kind == ROW_CONTACT)
            continue;
        const double *bounds = row->friction.bounds;
        assumed_to_stick |= isinf(bounds[0]) || isinf(bounds[1]);
        miss = fmax(miss, refine(engine, row));
        greatest = fmax(greatest, fmax(bounds[0], bounds[1]));
        bound += row->friction.round ? bounds[0] : hypot(bounds[0], bounds[1]);
        force += vec3_norm(along_surface(row, row->force));
    }
    /* If they cannot stick, the normal forces of that solve may be far too great. */
    for (size_t i = first; i != end && assumed_to_stick && force > bound; i = engine->rows[i].next)
        for (size_t k = 0; k < 2; k++)
            engine->rows[i].friction.bounds[k] = NAN;
    return miss > TOLERANCE * greatest + 1e-12;
}

/* Returns true if the island should be solved again. */
bool refine_friction(struct engine *engine, size_t island)
{
    bool again = false;
    for (size_t first = engine->bodies[island].first_row, end; first != NONE; first = end) {
        const struct row *row = &engine->rows[first];
        end = row->next;
        while (end != NONE && are_alike(row, &engine->rows[end]))
            end = engine->rows[end].next;
        if (row->kind == ROW_CONTACT || row->kind == ROW_ROLL)
            again |= refine_pair(engine, first, end);
    }
    return again;
}
