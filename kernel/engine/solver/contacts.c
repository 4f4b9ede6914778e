#include "kernel/engine/solver/contacts.h"

#include <float.h>
#include <string.h>

/* In metres. A contact that would end the step nearer than this is first guessed to push. */
#define LIKELY_TOUCHING 1e-5

/* In metres: how far a point may be from where it was, beyond its bodies' travel. */
#define CACHE_RADIUS 1e-3

/* In metres. A point that is further apart is not worth caching. */
#define WIDEST_GAP 1e-4

enum { MOST_ROWS = 6 };

/* What one row of a contact acts along, or about. */
struct row_axis {
    bool turns, isotropic;
    struct vec3 direction;
    double friction, slip;
};

/* The normal, two directions of sliding, torsion and two of rolling, as far as each has friction.
 * Returns how many there are. */
static size_t find_axes(const struct contact_point *point, struct row_axis *axes)
{
    struct vec3 across[2] = {point->tangent, vec3_cross(point->normal, point->tangent)};
    size_t count = 0;
    axes[count++] = (struct row_axis){.direction = point->normal};
    for (size_t i = 0; i < 2; i++)
        if (point->friction[i] > 0)
            axes[count++] = (struct row_axis){false, i == 0 && has_isotropic_friction(point),
                                              across[i], point->friction[i], point->slip[i]};
    if (point->torsional > 0)
        axes[count++] = (struct row_axis){true, false, point->normal, point->torsional, 0};
    for (size_t i = 0; i < 2 && point->rolling > 0; i++)
        axes[count++] = (struct row_axis){true, i == 0, across[i], point->rolling, 0};
    return count;
}

void add_jacobian_row(struct solver *solver, const struct jacobian *jacobian, bool turns,
                      struct vec3 direction, const struct solver_row *row)
{
    size_t start = solver->entry_count;
    FOR_EACH (column, jacobian->items, jacobian->count)
        solver_add_entry(
            solver, column->dof,
            vec3_dot(turns ? column->motion.angular : column->motion.linear, direction));
    solver_add_row(solver, start, row);
}

static double component_of(struct screw screw, const struct row_axis *axis)
{
    return vec3_dot(axis->turns ? screw.angular : screw.linear, axis->direction);
}

static void add_friction(struct solver *solver, const struct jacobian *jacobian,
                         const struct row_axis *axis, struct solver_row *row,
                         const struct cached_contact *cached, double step)
{
    const struct solver_row *normal = &solver->rows[row->normal];
    double inverse_mass =
        axis->turns ? jacobian->angular_inverse_mass : jacobian->linear_inverse_mass;
    bool known = cached && normal->multiplier > 0 && inverse_mass > 0;
    row->mass = inverse_mass > 0 ? 1 / inverse_mass : 0;
    row->rigid = axis->slip == 0;
    row->weight = HARDNESS * row->mass;
    /* Force-dependent slip s lets the point move at s f under the force f. That is a compliance s /
     * h for an impulse, in series with the row's own 1 / weight. */
    if (!row->rigid)
        row->weight /= 1 + row->weight * axis->slip / step;
    row->friction = axis->friction;
    row->isotropic = axis->isotropic;
    row->guessed = known || (row->sticks && normal->guess > 0);
    row->guess = known ? component_of(cached->trial, axis) / row->weight : 0;
    row->multiplier = known ? component_of(cached->impulse, axis) : 0;
    row->upper = known ? row->friction * normal->multiplier : row->guessed ? INFINITY : 0;
    row->lower = -row->upper;
    add_jacobian_row(solver, jacobian, axis->turns, axis->direction, row);
}

void add_contact_point(struct solver *solver, const struct contact_start *start, double step)
{
    const struct contact_point *point = start->point;
    const struct cached_contact *cached = start->cached;
    struct solver_row row = {
        .target = start->target,
        .weight = STOP_HARDNESS / start->jacobian->linear_inverse_mass,
        .upper = INFINITY,
        .free_speed = vec3_dot(start->offset.linear, point->normal) - start->push_out,
        .rigid = true,
        .recovers = true,
        .gap = point->gap,
        .point = point,
        .mass = 1 / start->jacobian->linear_inverse_mass,
        .multiplier = cached ? fmax(vec3_dot(cached->impulse.linear, point->normal), 0) : 0};
    double ending = point->gap + step * start->speed;
    if (cached && (row.multiplier > 0 || ending > -LIKELY_TOUCHING)) {
        row.guessed = true;
        row.guess = row.multiplier / row.weight;
    } else if (ending < LIKELY_TOUCHING) {
        row.guessed = true;
        row.guess = DBL_EPSILON;
    }
    size_t normal = solver->row_count;
    add_jacobian_row(solver, start->jacobian, false, point->normal, &row);
    struct row_axis axes[MOST_ROWS];
    size_t count = find_axes(point, axes);
    row.target = row.gap = 0;
    row.recovers = false;
    row.point = NULL;
    row.normal = normal;
    for (const struct row_axis *axis = axes + 1; axis < axes + count; axis++) {
        row.free_speed = component_of(start->offset, axis);
        row.sticks = start->rests && (!axis->turns || start->together);
        add_friction(solver, start->jacobian, axis, &row, cached, step);
    }
}

static void add_component(struct screw *screw, const struct row_axis *axis, double size)
{
    struct vec3 *sum = axis->turns ? &screw->angular : &screw->linear;
    *sum = vec3_add(*sum, vec3_scale(axis->direction, size));
}

bool read_reaction(const struct solver *solver, const struct contact_point *point,
                   struct reaction *reaction, double step)
{
    reaction->wrench = reaction->trial = (struct screw){0};
    if (!reaction->row_count || !(solver->rows[reaction->first_row].impulse > 0))
        return false;
    struct row_axis axes[MOST_ROWS];
    double rate = 1 / step;
    for (size_t k = find_axes(point, axes); k-- > 0;) {
        const struct solver_row *row = &solver->rows[reaction->first_row + k];
        add_component(&reaction->wrench, &axes[k], rate * row->impulse);
        if (k > 0)
            add_component(&reaction->trial, &axes[k], row->weight * row->guess);
    }
    return true;
}

/* Where several shapes meet, as at the corners of stacked boxes, their points lie in one place. So
 * it looks first for the pair of shapes that is most alike, and then for that pair's nearest point.
 */
const struct cached_contact *find_cached_contact(const struct contact_cache *cache, size_t link,
                                                 const struct contact_point *point, double travel)
{
    const struct cached_contact *all = cache->pool.items, *nearest = NULL;
    double reach = (CACHE_RADIUS + travel) * (CACHE_RADIUS + travel);
    double least = INFINITY, least_shift = INFINITY;
    for (size_t i = 0; i < cache->count; i++) {
        double distance = vec3_square(vec3_sub(all[i].position, point->position));
        if (all[i].link != (double)link || !(distance < reach))
            continue;
        double shift = vec3_square(vec3_sub(all[i].offset, point->offset));
        if (shift < least_shift || (shift == least_shift && distance < least)) {
            least_shift = shift;
            least = distance;
            nearest = &all[i];
        }
    }
    return nearest;
}

void cache_contact(struct contact_cache *cache, struct arena *arena, size_t link,
                   const struct contact_point *point, const struct reaction *reaction, double step)
{
    double push = vec3_dot(reaction->wrench.linear, point->normal);
    if (!reaction->row_count || (push <= 0 && point->gap > WIDEST_GAP))
        return;
    struct screw impulse = screw_add((struct screw){0}, reaction->wrench, step);
    struct cached_contact *all = pool_reserve(&cache->pool, arena, ++cache->count, sizeof *all);
    all[cache->count - 1] = (struct cached_contact){(double)link, point->position, point->offset,
                                                    impulse, reaction->trial};
}

size_t save_cache(const struct contact_cache *cache, double *state)
{
    if (state && cache->count)
        memcpy(state, cache->pool.items, cache->count * sizeof(struct cached_contact));
    return cache->count * CACHED_NUMBERS;
}

void restore_cache(struct contact_cache *cache, struct arena *arena, const double *state,
                   size_t count)
{
    cache->count = count / CACHED_NUMBERS;
    if (count)
        memcpy(pool_reserve(&cache->pool, arena, cache->count, sizeof(struct cached_contact)),
               state, count * sizeof *state);
}
