#include "kernel/engine/solver/contacts.h"

#include <float.h>
#include <string.h>

/* In metres. A contact that would end the step nearer than this is first guessed to push. */
#define LIKELY_TOUCHING 1e-5

/* In metres: how far a point may be from where it was, beyond its bodies' travel. */
#define LONGEST_WANDER 1e-3

/* In metres. A point that is further apart is not worth remembering. */
#define WIDEST_GAP 1e-4

enum { MOST_ROWS = 6 };

/* What a row of a contact is for. */
struct role {
    bool turns, round;
    struct vec3 direction;
    double friction, slip;
};

/* The normal's comes first. Returns how many there are. */
static size_t find_roles(const struct contact_point *point, struct role *roles)
{
    struct vec3 across[2] = {point->tangent, vec3_cross(point->normal, point->tangent)};
    size_t count = 0;
    roles[count++] = (struct role){.direction = point->normal};
    for (size_t i = 0; i < 2; i++)
        if (point->friction[i] > 0)
            roles[count++] = (struct role){false, i == 0 && is_round_friction(point), across[i],
                                           point->friction[i], point->slip[i]};
    if (point->torsional > 0)
        roles[count++] = (struct role){true, false, point->normal, point->torsional, 0};
    for (size_t i = 0; i < 2 && point->rolling > 0; i++)
        roles[count++] = (struct role){true, i == 0, across[i], point->rolling, 0};
    return count;
}

void add_lever_row(struct solver *solver, const struct levers *levers, bool turns,
                   struct vec3 direction, const struct solver_row *row)
{
    size_t start = solver->entry_count;
    for (const struct lever *lever = levers->items; lever < levers->items + levers->count; lever++)
        solver_add_entry(solver, lever->freedom,
                         vec3_dot(turns ? lever->motion.angular : lever->motion.linear, direction));
    solver_add_row(solver, start, row);
}

static double part_of(struct screw screw, const struct role *role)
{
    return vec3_dot(role->turns ? screw.angular : screw.linear, role->direction);
}

static void add_friction(struct solver *solver, const struct levers *levers,
                         const struct role *role, struct solver_row *row,
                         const struct memory *memory, double step)
{
    const struct solver_row *normal = &solver->rows[row->normal];
    double ease = role->turns ? levers->turn_ease : levers->shift_ease;
    bool known = memory && normal->multiplier > 0 && ease > 0;
    row->mass = ease > 0 ? 1 / ease : 0;
    row->rigid = role->slip == 0;
    row->weight = HARDNESS * row->mass;
    if (!row->rigid)
        row->weight /= 1 + row->weight * role->slip / step;
    row->friction = role->friction;
    row->round = role->round;
    row->guessed = known || (row->sticks && normal->guess > 0);
    row->guess = known ? part_of(memory->trial, role) / row->weight : 0;
    row->multiplier = known ? part_of(memory->impulse, role) : 0;
    row->upper = known ? row->friction * normal->multiplier : row->guessed ? INFINITY : 0;
    row->lower = -row->upper;
    add_lever_row(solver, levers, role->turns, role->direction, row);
}

void add_contact_point(struct solver *solver, const struct contact_start *start, double step)
{
    const struct contact_point *point = start->point;
    const struct memory *memory = start->memory;
    struct solver_row row = {
        .target = start->target,
        .weight = STOP_HARDNESS / start->levers->shift_ease,
        .upper = INFINITY,
        .free_speed = vec3_dot(start->offset.linear, point->normal) - start->push_out,
        .rigid = true,
        .recovers = true,
        .gap = point->gap,
        .point = point,
        .mass = 1 / start->levers->shift_ease,
        .multiplier = memory ? fmax(vec3_dot(memory->impulse.linear, point->normal), 0) : 0};
    double ending = point->gap + step * start->speed;
    if (memory && (row.multiplier > 0 || ending > -LIKELY_TOUCHING)) {
        row.guessed = true;
        row.guess = row.multiplier / row.weight;
    } else if (ending < LIKELY_TOUCHING) {
        row.guessed = true;
        row.guess = DBL_EPSILON;
    }
    size_t normal = solver->row_count;
    add_lever_row(solver, start->levers, false, point->normal, &row);
    struct role roles[MOST_ROWS];
    size_t count = find_roles(point, roles);
    row.target = row.gap = 0;
    row.recovers = false;
    row.point = NULL;
    row.normal = normal;
    for (const struct role *role = roles + 1; role < roles + count; role++) {
        row.free_speed = part_of(start->offset, role);
        row.sticks = start->rests && (!role->turns || start->together);
        add_friction(solver, start->levers, role, &row, memory, step);
    }
}

static void add_part(struct screw *screw, const struct role *role, double size)
{
    struct vec3 *sum = role->turns ? &screw->angular : &screw->linear;
    *sum = vec3_add(*sum, vec3_scale(role->direction, size));
}

bool read_reaction(const struct solver *solver, const struct contact_point *point,
                   struct reaction *reaction, double step)
{
    reaction->wrench = reaction->trial = (struct screw){0};
    if (!reaction->row_count || !(solver->rows[reaction->first_row].impulse > 0))
        return false;
    struct role roles[MOST_ROWS];
    double rate = 1 / step;
    for (size_t k = find_roles(point, roles); k-- > 0;) {
        const struct solver_row *row = &solver->rows[reaction->first_row + k];
        add_part(&reaction->wrench, &roles[k], rate * row->impulse);
        if (k > 0)
            add_part(&reaction->trial, &roles[k], row->weight * row->guess);
    }
    return true;
}

const struct memory *recall_contact(const struct memories *memories, size_t link,
                                    struct vec3 position, double travel)
{
    const struct memory *all = memories->pool.items, *nearest = NULL;
    double least = (LONGEST_WANDER + travel) * (LONGEST_WANDER + travel);
    for (size_t i = 0; i < memories->count; i++) {
        struct vec3 way = vec3_sub(all[i].position, position);
        if (all[i].link == (double)link && vec3_dot(way, way) < least) {
            least = vec3_dot(way, way);
            nearest = &all[i];
        }
    }
    return nearest;
}

void remember_contact(struct memories *memories, struct arena *arena, size_t link,
                      const struct contact_point *point, const struct reaction *reaction,
                      double step)
{
    double push = vec3_dot(reaction->wrench.linear, point->normal);
    if (!reaction->row_count || (push <= 0 && point->gap > WIDEST_GAP))
        return;
    struct screw impulse = screw_add((struct screw){0}, reaction->wrench, step);
    struct memory *all = pool_reserve(&memories->pool, arena, ++memories->count, sizeof *all);
    all[memories->count - 1] =
        (struct memory){(double)link, point->position, impulse, reaction->trial};
}

size_t save_memories(const struct memories *memories, double *state)
{
    if (state && memories->count)
        memcpy(state, memories->pool.items, memories->count * sizeof(struct memory));
    return memories->count * MEMORY_NUMBERS;
}

void restore_memories(struct memories *memories, struct arena *arena, const double *state,
                      size_t count)
{
    memories->count = count / MEMORY_NUMBERS;
    if (count)
        memcpy(pool_reserve(&memories->pool, arena, memories->count, sizeof(struct memory)), state,
               count * sizeof *state);
}
