/* A blow runs through elastic bodies one after another, as in Newton's cradle. So each round
 * resolves only the impacts that the last one led to (Smith et al., "Reflections on Simultaneous
 * Impact", 2012), and a last solve has all contacts. */
#include "kernel/engine/collision/contact_law.h"
#include "kernel/engine/solver/newton.h"

enum { MOST_BOUNCES = 32 };

/* True for all contacts but those that touch and never bounce, which support a body in every
 * round. */
static bool is_sequenced(const struct solver_row *row)
{
    return row->point && (row->point->restitution > 0 || row->gap > CONTACT_SLOP);
}

static bool any_bounces(const struct solver_island *island)
{
    for (size_t i = 0; i < island->row_count; i++)
        if (island->rows[i]->point && island->rows[i]->target > 0)
            return true;
    return false;
}

/* The others keep the impulses that they have. */
static void solve_those_that_bounce(struct solver *solver, struct solver_island *island)
{
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        if (is_sequenced(row)) {
            row->lower = row->impulse;
            row->upper = row->target > 0 ? INFINITY : row->impulse;
        }
    }
    solver_solve_island(solver, island);
}

void resolve_bounces(struct solver *solver, struct solver_island *island, const struct world *world)
{
    int round = 0;
    for (; round < MOST_BOUNCES && any_bounces(island); round++) {
        solve_those_that_bounce(solver, island);
        for (size_t i = 0; i < island->row_count; i++) {
            struct solver_row *row = island->rows[i];
            if (is_sequenced(row))
                row->target = least_contact_speed(row->point, row->target - row->residual, world);
        }
    }
    for (size_t i = 0; i < island->row_count && round > 0; i++) {
        struct solver_row *row = island->rows[i];
        if (is_sequenced(row)) {
            row->lower = row->impulse;
            row->upper = INFINITY;
            row->target = least_contact_speed(row->point, 0, world);
        }
    }
}
