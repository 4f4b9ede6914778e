/* Coulomb's law from ODE's friction.
 *
 * The law says that the friction f is at most mu N, for the coefficient mu and the normal force N,
 * and that a contact which slips at the velocity u has f = -mu N u / |u|. ODE bounds f in two
 * directions separately, which is a square instead of a circle, and must be given the bounds before
 * it knows N. So where a solution breaks the law, each square is sized by that solution's N and
 * turned to face its slip, and the island is solved again.
 *
 * A surface with force-dependent slip s moves at -s f even while it sticks. ODE has that as a
 * compliance of the friction rows, and u here is what is left beyond it. */
#include "kernel/engine/ode/plugin.h"

/* By which the law may be broken, as a share of the greatest bound between the same two bodies. */
#define TOLERANCE 0.01

/* In m/s or rad/s. A contact sticks if it is slower than the first; one that starts a step slower
 * than the second is expected to. */
#define LEAST_SLIP 1e-6
#define LIKELY_TO_STICK 1e-4

/* As a multiple of the step times a row's inverse mass. More would cost the direct solver its
 * digits. */
#define MOST_SIDE_COMPLIANCE 100.0

static struct vec3 along_surface(const struct row *row, struct vec3 v)
{
    return vec3_sub(v, vec3_scale(row->direction, vec3_dot(v, row->direction)));
}

static void align_tangent(struct row *row, struct vec3 way)
{
    way = along_surface(row, way);
    if (row->friction.isotropic && vec3_norm(way) > 1e-9)
        row->friction.tangent = vec3_unit(way);
}

/* Sets the bounds for the first solve. ODE's own estimate is from the normal forces that there
 * would be without friction. That would let a ladder or a wedge slip, so a contact at rest starts
 * with no bound. */
void guess_friction(const struct engine *engine, struct row *row)
{
    struct friction *friction = &row->friction;
    struct vec3 slip = along_surface(row, row_motion(engine, row, false));
    struct vec3 across = vec3_cross(row->direction, friction->tangent);
    for (int i = 0; i < 2; i++) {
        double speed = friction->isotropic ? vec3_norm(slip)
                                           : fabs(vec3_dot(slip, i ? across : friction->tangent));
        bool sticks = speed < LIKELY_TO_STICK && row->gap <= CONTACT_SLOP;
        friction->bounds[i] = friction->coefficients[i] == 0 ? 0 : sticks ? INFINITY : NAN;
    }
    align_tangent(row, slip);
}

/* By how much a force breaks the law, at a slip beyond what force-dependent slip explains. */
static double law_violation(struct vec3 force, struct vec3 slip, double bound)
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
    /* A small velocity w across the slip turns the friction by w / |u|, which adds a force of -w mu
     * N / |u|. So the second direction acts as a damper, with the compliance |u| / (mu N). */
    double response = engine->world->step_size * row_inverse_mass(engine, row);
    friction->side_compliance =
        speed > LEAST_SLIP && bound > 0 ? fmin(speed / bound, MOST_SIDE_COMPLIANCE * response) : 0;
    align_tangent(row, vec3_sub(slip, vec3_scale(force, response)));
    return law_violation(force, slip, bound);
}

/* Sets the bounds and the tangent from the last solution. Returns by how much that broke the
 * law. */
static double refine(const struct engine *engine, struct row *row)
{
    struct friction *friction = &row->friction;
    const struct row *contact = &engine->rows[friction->contact];
    double load = fmax(vec3_dot(contact->force, contact->direction), 0);
    for (int i = 0; i < 2; i++)
        friction->bounds[i] = friction->coefficients[i] * load;
    struct vec3 creep = vec3_scale(vec3_sub(row->force, row->expected_force), row->regularization);
    struct vec3 motion = vec3_add(row_motion(engine, row, true), creep);
    if (friction->isotropic)
        return refine_round(engine, row, motion);
    double violation = 0;
    for (int i = 0; i < 2; i++) {
        struct vec3 way = i ? vec3_cross(row->direction, friction->tangent) : friction->tangent;
        double force = vec3_dot(row->force, way);
        double slip = vec3_dot(motion, way) + friction->slips[i] * force;
        violation = fmax(violation, law_violation(vec3_scale(way, force), vec3_scale(way, slip),
                                                  friction->bounds[i]));
    }
    return violation;
}

static bool are_alike(const struct row *row, const struct row *other)
{
    return row->body == other->body && row->other == other->other && row->kind == other->kind;
}

/* For the rows between two bodies, from `first` to before `end`. */
static bool refine_pair(struct engine *engine, struct row *first, const struct row *end)
{
    double violation = 0, greatest = 0, force = 0, bound = 0;
    bool assumed_to_stick = false;
    for (struct row *row = first; row != end; row = row->next) {
        if (row->inactive && row->kind == ROW_CONTACT)
            continue;
        const double *bounds = row->friction.bounds;
        assumed_to_stick |= isinf(bounds[0]) || isinf(bounds[1]);
        violation = fmax(violation, refine(engine, row));
        greatest = fmax(greatest, fmax(bounds[0], bounds[1]));
        bound += row->friction.isotropic ? bounds[0] : hypot(bounds[0], bounds[1]);
        force += vec3_norm(along_surface(row, row->force));
    }
    /* If they cannot stick, the normal forces of that solve may be far too great. */
    for (struct row *row = first; row != end && assumed_to_stick && force > bound; row = row->next)
        row->friction.bounds[0] = row->friction.bounds[1] = NAN;
    return violation > TOLERANCE * greatest + 1e-12;
}

/* Returns true if the island should be solved again. */
bool refine_friction(struct engine *engine, struct island *island)
{
    bool again = false;
    for (struct row *row = island->rows, *end; row; row = end) {
        end = row->next;
        while (end && are_alike(row, end))
            end = end->next;
        if (row->kind == ROW_CONTACT || row->kind == ROW_ROLLING)
            again |= refine_pair(engine, row, end);
    }
    return again;
}
