/* Solves one island at a time.
 *
 * While the bounds of friction stand still, the equation of solver.h is the minimum of a convex
 * cost, y' M y / 2 plus a term for each row, and Newton's method with an exact line search finds it
 * (as in Castro, Permenter and Han, "An Unconstrained Convex Formulation of Compliant Contact",
 * 2022). Then each bound is set from its normal impulse, and the island is solved again, until
 * Coulomb's law holds. Even if that is cut short, nothing sinks in and friction only takes energy.
 */
#include <string.h>

#include "kernel/engine/mujoco/solver.h"

enum { MOST_NEWTON_STEPS = 60, MOST_SEARCH_STEPS = 40, MOST_FRICTION_PASSES = 24 };

/* Of the unbalanced impulses, against those that act. */
#define TOLERANCE 1e-6

/* A bound of friction may be off by this share, or by what changes a speed this much in m/s. */
#define FRICTION_TOLERANCE 1e-3
#define NEGLIGIBLE_SPEED 1e-7

/* A rigid row yields at impulse / weight. Where that is over this, in m/s or rad/s, the island's
 * rigid rows are made harder, but by no more than this factor. */
#define FASTEST_CREEP 3e-7
#define MOST_HARDENING 1e5

struct newton {
    const struct entry *entries;
    const struct island *island;
    struct row *all_rows;
    /* At each place: y, M y, the cost's gradient, the step s, M s, and 1 / diagonal of M. */
    double *change, *momentum, *gradient, *step, *step_momentum, *mobility;
};

/* A row's impulse, and how steeply it falls as the speed rises. For round friction there are two of
 * each, and `coupling` is the mixed derivative. */
struct response {
    double impulse[2], stiffness[2], coupling;
};

/* At `length` times the step, in which a row's speed rises by its `slope`. */
static inline struct response respond(const struct row *row, double length)
{
    double lack = row->lack - length * row->slope, weight = row->weight;
    if (row->round) {
        double across = row[1].lack - length * row[1].slope, square = lack * lack + across * across;
        if (weight * weight * square < row->upper * row->upper)
            return (struct response){{weight * lack, weight * across}, {weight, weight}, 0};
        if (row->upper == 0)
            return (struct response){0};
        /* Sliding: the size is fixed, and only the direction follows the speed. */
        double gain = row->upper / sqrt(square), turn = gain / square;
        return (struct response){{gain * lack, gain * across},
                                 {turn * across * across, turn * lack * lack},
                                 -turn * lack * across};
    }
    double impulse = weight * lack, speed = row->target - lack;
    if (row->top_speed > 0 && fabs(speed) > row->top_speed) {
        impulse -= row->top_weight * (speed - copysign(row->top_speed, speed));
        weight += row->top_weight;
    }
    bool bounded = impulse <= row->lower || impulse >= row->upper;
    return (struct response){{clamp(impulse, row->lower, row->upper)}, {bounded ? 0 : weight}, 0};
}

static inline double row_times(const struct entry *entries, const struct row *row,
                               const double *vector)
{
    double sum = 0;
    for (const struct entry *e = entries + row->start; e < entries + row->start + row->count; e++)
        sum += e->value * vector[e->place];
    return sum;
}

static void mass_times(const struct island *island, const double *vector, double *product)
{
    memset(product, 0, island->size * sizeof *product);
    for (const struct mass_entry *m = island->masses; m < island->masses + island->mass_count;
         m++) {
        product[m->row] += m->value * vector[m->column];
        if (m->row != m->column)
            product[m->column] += m->value * vector[m->row];
    }
}

/* Sets the impulses, the stiffnesses and the gradient. Returns whether they balance. */
static bool evaluate(const struct newton *newton)
{
    const struct island *island = newton->island;
    memcpy(newton->gradient, newton->momentum, island->size * sizeof(double));
    for (size_t i = 0; i < island->row_count;) {
        struct row *row = island->rows[i];
        struct response response = respond(row, 0);
        row->coupling = response.coupling;
        for (size_t k = 0; k <= row->round; k++, i++) {
            row[k].impulse = response.impulse[k];
            row[k].stiffness = response.stiffness[k];
            const struct entry *entries = newton->entries + row[k].start;
            for (size_t e = 0; response.impulse[k] != 0 && e < row[k].count; e++)
                newton->gradient[entries[e].place] -= entries[e].value * response.impulse[k];
        }
    }
    double unbalanced = 0, acting = 0;
    for (size_t i = 0; i < island->size; i++) {
        unbalanced += newton->gradient[i] * newton->gradient[i] * newton->mobility[i];
        acting += newton->momentum[i] * newton->momentum[i] * newton->mobility[i];
    }
    return !(unbalanced > TOLERANCE * TOLERANCE * acting);
}

/* Adds J' stiffness J. The two rows of round friction have the same places. */
static void add_stiffness(const struct entry *entries, const struct island *island,
                          const struct row *row)
{
    const struct entry *one = entries + row->start, *two = entries + row[row->round].start;
    double second = row->round ? row[1].stiffness : 0;
    for (size_t i = 0; i < row->count; i++) {
        double a = row->stiffness * one[i].value + row->coupling * two[i].value;
        double b = row->coupling * one[i].value + second * two[i].value;
        size_t place = one[i].place, origin = island->origins[place];
        for (size_t k = 0; k < row->count; k++)
            if (one[k].place <= place)
                island->factor[origin + one[k].place] += a * one[k].value + b * two[k].value;
    }
}

static inline double dot(const double *a, const double *b, size_t count)
{
    double even = 0, odd = 0;
    size_t i = 0;
    for (; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (i < count ? a[i] * b[i] : 0);
}

/* Cholesky's factor of the Hessian M + J' stiffness J, with the inverse of its diagonal. */
static void factor(const struct entry *entries, const struct island *island)
{
    const size_t *firsts = island->firsts, *origins = island->origins;
    double *f = island->factor;
    size_t last = island->size - 1;
    memset(f + origins[0], 0, (origins[last] + last + 1 - origins[0]) * sizeof *f);
    for (const struct mass_entry *m = island->masses; m < island->masses + island->mass_count; m++)
        f[origins[m->row] + m->column] = m->value;
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
        const struct row *row = island->rows[i];
        if (row->stiffness > 0 || row[row->round].stiffness > 0)
            add_stiffness(entries, island, row);
    }
    for (size_t i = 0; i < island->size; i++) {
        for (size_t k = firsts[i]; k < i; k++) {
            size_t from = firsts[i] > firsts[k] ? firsts[i] : firsts[k];
            double sum = dot(&f[origins[i] + from], &f[origins[k] + from], k - from);
            f[origins[i] + k] = (f[origins[i] + k] - sum) * f[origins[k] + k];
        }
        const double *row = &f[origins[i] + firsts[i]];
        double *diagonal = &f[origins[i] + i], rest = *diagonal - dot(row, row, i - firsts[i]);
        *diagonal = 1 / sqrt(rest > 1e-15 * *diagonal ? rest : 1e-15 * *diagonal);
    }
}

static void divide(const struct island *island, double *vector)
{
    const size_t *firsts = island->firsts, *origins = island->origins;
    const double *f = island->factor;
    for (size_t i = 0; i < island->size; i++) {
        double sum = dot(&f[origins[i] + firsts[i]], vector + firsts[i], i - firsts[i]);
        vector[i] = (vector[i] - sum) * f[origins[i] + i];
    }
    for (size_t i = island->size; i-- > 0;) {
        double solved = vector[i] *= f[origins[i] + i];
        for (size_t k = firsts[i]; k < i; k++)
            vector[k] -= f[origins[i] + k] * solved;
    }
}

/* Of the lengths between these two at which some row passes its target, the one nearest their
 * middle; or else the middle. The cost bends sharply there, and its minimum often lies in a bend.
 */
static double bend_between(const struct island *island, double low, double high)
{
    double middle = (low + high) / 2, best = middle, reach = (high - low) / 2 * (1 - 1e-9);
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
        const struct row *row = island->rows[i];
        double along = row->lack * row->slope, square = row->slope * row->slope;
        if (row->round) {
            along += row[1].lack * row[1].slope;
            square += row[1].slope * row[1].slope;
        }
        if (row->upper > row->lower && fabs(along - middle * square) < reach * square) {
            best = along / square;
            reach = fabs(best - middle);
        }
    }
    return best;
}

/* The length of the step at which the cost is least: Newton's method again, within a bracket. */
static double search_line(const struct newton *newton, double descent)
{
    const struct island *island = newton->island;
    double start = dot(newton->step, newton->momentum, island->size);
    double bend = dot(newton->step, newton->step_momentum, island->size);
    double low = 0, high = INFINITY, length = 1;
    for (int round = 0; round < MOST_SEARCH_STEPS; round++) {
        double rise = start + length * bend, curvature = bend;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
            const struct row *row = island->rows[i];
            struct response r = respond(row, length);
            double one = row->slope, two = row[row->round].slope;
            rise -= r.impulse[0] * one + r.impulse[1] * two;
            curvature +=
                (r.stiffness[0] * one + 2 * r.coupling * two) * one + r.stiffness[1] * two * two;
        }
        if (fabs(rise) <= 1e-4 * descent)
            return length;
        *(rise < 0 ? &low : &high) = length;
        length -= rise / curvature;
        if (!(length > low && length < high))
            length = bend_between(island, low, high);
    }
    return low;
}

static void minimize(const struct newton *newton)
{
    const struct island *island = newton->island;
    for (int round = 0; !evaluate(newton) && round < MOST_NEWTON_STEPS; round++) {
        factor(newton->entries, island);
        for (size_t i = 0; i < island->size; i++)
            newton->step[i] = -newton->gradient[i];
        divide(island, newton->step);
        double descent = -dot(newton->step, newton->gradient, island->size);
        if (!(descent > 1e-28 * dot(newton->change, newton->momentum, island->size)))
            return; /* only rounding is left */
        mass_times(island, newton->step, newton->step_momentum);
        for (size_t i = 0; i < island->row_count; i++)
            island->rows[i]->slope = row_times(newton->entries, island->rows[i], newton->step);
        double length = search_line(newton, descent);
        if (!(length > 0))
            return;
        for (size_t i = 0; i < island->size; i++) {
            newton->change[i] += length * newton->step[i];
            newton->momentum[i] += length * newton->step_momentum[i];
        }
        for (size_t i = 0; i < island->row_count; i++)
            island->rows[i]->lack -= length * island->rows[i]->slope;
    }
}

/* Moves a bound towards what Coulomb's law asks. Returns whether the law was broken. Friction that
 * takes load off its own normal makes the bound swing; then it moves only to where the secant
 * through the last two misses is 0. */
static bool update_bound(const struct newton *newton, struct row *row)
{
    double wanted = row->friction * fmax(newton->all_rows[row->normal].impulse, 0);
    double used = row->round ? sqrt(row->impulse * row->impulse + row[1].impulse * row[1].impulse)
                             : fabs(row->impulse);
    bool slides = used >= row->upper * (1 - 1e-9);
    double miss = slides || wanted < used ? wanted - used : 0;
    double allowed = FRICTION_TOLERANCE * wanted + NEGLIGIBLE_SPEED * row->weight / HARDNESS;
    if (miss * row->miss < 0)
        row->relaxation *= row->miss / (row->miss - miss);
    else
        row->relaxation = fmin(1.5 * row->relaxation, 1);
    row->miss = miss;
    row->upper = miss == 0 ? wanted : used + row->relaxation * miss;
    row->lower = -row->upper;
    return fabs(miss) > allowed;
}

static void solve_with_friction(const struct newton *newton)
{
    const struct island *island = newton->island;
    for (size_t i = 0; i < island->row_count; i++) {
        island->rows[i]->miss = 0;
        island->rows[i]->relaxation = 1;
    }
    bool broken = true;
    for (int pass = 0; broken && pass < MOST_FRICTION_PASSES; pass++) {
        minimize(newton);
        broken = false;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round)
            if (island->rows[i]->friction > 0)
                broken |= update_bound(newton, island->rows[i]);
    }
}

static double fastest_creep(const struct island *island)
{
    double fastest = 0;
    for (size_t i = 0; i < island->row_count; i++) {
        const struct row *row = island->rows[i];
        if (row->rigid && row->stiffness == row->weight && fabs(row->lack) > fastest)
            fastest = fabs(row->lack);
    }
    return fastest;
}

static void harden(const struct island *island, double factor)
{
    for (size_t i = 0; i < island->row_count; i++)
        if (island->rows[i]->rigid)
            island->rows[i]->weight *= factor;
}

static void start_from_change(const struct newton *newton, const double *change)
{
    const struct island *island = newton->island;
    for (size_t i = 0; i < island->size; i++)
        newton->change[i] = change[island->freedoms[i]];
    mass_times(island, newton->change, newton->momentum);
    for (size_t i = 0; i < island->row_count; i++) {
        struct row *row = island->rows[i];
        row->lack = row->target - row->free_speed - row_times(newton->entries, row, newton->change);
    }
}

static void keep_change(const struct newton *newton, double *change)
{
    for (size_t i = 0; i < newton->island->size; i++)
        change[newton->island->freedoms[i]] = newton->change[i];
}

static void solve_island(struct solver *solver, struct island *island)
{
    lay_out_island(solver, island, 0);
    double *v = solver->vectors;
    size_t n = island->size;
    struct newton newton = {solver->entries, island,    solver->rows, v,        v + n,
                            v + 2 * n,       v + 3 * n, v + 4 * n,    v + 5 * n};
    for (const struct mass_entry *m = island->masses; m < island->masses + island->mass_count; m++)
        if (m->row == m->column)
            newton.mobility[m->row] = 1 / m->value;
    start_from_change(&newton, solver->change);
    solve_with_friction(&newton);
    keep_change(&newton, solver->change);
    double creep = fastest_creep(island);
    if (!(creep > FASTEST_CREEP))
        return;
    double hardening = fmin(3 * creep / FASTEST_CREEP, MOST_HARDENING);
    harden(island, hardening);
    solve_with_friction(&newton);
    if (fastest_creep(island) < 0.9 * creep) {
        keep_change(&newton, solver->change);
        return;
    }
    /* The rows contradict each other, as when a prescribed base crushes something. */
    harden(island, 1 / hardening);
    start_from_change(&newton, solver->change);
    solve_with_friction(&newton);
    keep_change(&newton, solver->change);
}

/* Whether any row acts if nothing changes. Friction does not by itself. */
static bool is_needed(const struct island *island)
{
    bool needed = false;
    for (size_t i = 0; i < island->row_count; i++) {
        struct row *row = island->rows[i];
        row->lack = row->target - row->free_speed;
        row->impulse = row->slope = row->stiffness = 0;
        if (row->friction == 0 && !needed) {
            struct response response = respond(row, 0);
            needed = response.impulse[0] != 0 || response.stiffness[0] > 0;
        }
    }
    return needed;
}

void solver_solve(struct solver *solver)
{
    find_islands(solver);
    for (size_t i = 0; i < solver->island_count; i++) {
        struct island *island = &solver->islands[i];
        if (is_needed(island))
            solve_island(solver, island);
        else
            for (size_t k = 0; k < island->size; k++)
                solver->change[island->freedoms[k]] = 0;
    }
    for (size_t i = 0; i < solver->tree_count; i++)
        if (!solver_has_rows(solver, i))
            memset(solver->change + solver->trees[i].first, 0,
                   solver->trees[i].count * sizeof *solver->change);
}

void solver_hold_joints(struct solver *solver)
{
    struct row *end = solver->rows + solver->row_count;
    for (struct row *row = solver->rows; row < end; row++)
        row->off = row->count == 0 || !row->of_joints || row->stiffness == 0;
    find_islands(solver);
    for (size_t i = 0, at = 0; i < solver->island_count; i++) {
        at = lay_out_island(solver, &solver->islands[i], at);
        factor(solver->entries, &solver->islands[i]);
    }
    for (size_t i = 0; i < solver->island_count; i++) /* the pool may have moved */
        solver->islands[i].factor = solver->factor_pool.items;
    for (struct row *row = solver->rows; row < end; row++)
        row->off = row->count == 0;
}

void solver_divide(const struct solver *solver, const double *vector, double *answer)
{
    for (size_t i = 0; i < solver->island_count; i++) {
        const struct island *island = &solver->islands[i];
        for (size_t k = 0; k < island->size; k++)
            solver->vectors[k] = vector[island->freedoms[k]];
        divide(island, solver->vectors);
        for (size_t k = 0; k < island->size; k++)
            answer[island->freedoms[k]] = solver->vectors[k];
    }
}
