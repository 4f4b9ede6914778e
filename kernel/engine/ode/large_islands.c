/* Solves an island that is too large for ODE's direct solver, or that it gave up on, with
 * solver/solver.h. ODE's own iterative solver would let piles creep and sink. Each body is a tree
 * of six degrees of freedom: the velocity of its centre of mass and its spin, in the world's axes.
 */
#include <string.h>

#include "kernel/engine/free_flight.h"
#include "kernel/engine/ode/plugin.h"

enum { MASS_NUMBERS = 9 };

static void open_solver(struct engine *engine)
{
    static const int sizes[] = {1, 1, 1, 1, 2, 3}, starts[] = {0, 1, 2, 3, 4, 6};
    static const int columns[MASS_NUMBERS] = {0, 1, 2, 3, 3, 4, 3, 4, 5};
    struct solver *solver = &engine->solver;
    size_t count = engine->body_room;
    engine->masses = ARENA_NEW(&engine->arena, double, MASS_NUMBERS *count);
    *solver = (struct solver){&engine->arena, 6 * count, count,
                              .trees = ARENA_NEW(&engine->arena, struct tree, count)};
    for (size_t i = 0; i < count; i++)
        solver->trees[i] = (struct tree){
            6 * i, 6, 6 * i, sizes, starts, columns, engine->masses + MASS_NUMBERS * i};
    solver_open(solver);
}

static void store_twist(double *numbers, struct screw twist)
{
    vec3_store(numbers, twist.linear);
    vec3_store(numbers + 3, twist.angular);
}

/* The first guess is that it keeps its twist. */
static void add_body(struct engine *engine, const struct solve *solve, size_t index,
                     struct vec3 spin)
{
    const struct body *body = &engine->bodies[index];
    struct tensor t = tensor_rotate(inertia_with_loan(body), body->now.pose.rotation);
    double m = body->mass, step = engine->world->step_size;
    double masses[MASS_NUMBERS] = {m, m, m, t.xx, t.xy, t.yy, t.xz, t.yz, t.zz};
    memcpy(engine->masses + MASS_NUMBERS * index, masses, sizeof masses);
    struct screw force = starting_force(engine, solve, body, spin);
    struct screw gain = {vec3_scale(force.linear, step / m),
                         vec3_scale(tensor_apply(inverse_inertia(t), force.angular), step)};
    store_twist(engine->solver.free_velocity + 6 * index,
                screw_add(starting_twist(solve, body), gain, 1));
    store_twist(engine->solver.change + 6 * index, screw_add((struct screw){0}, gain, -1));
}

/* Also gives what the row's drift, and a body that cannot be pushed, add to their twist. */
static struct levers find_levers(const struct engine *engine, const struct row *row,
                                 struct lever *items, struct screw *offset)
{
    struct levers levers = {.items = items};
    *offset = (struct screw){0};
    for (int side = 0; side < 2; side++) {
        size_t index = side ? row->body : row->other;
        const struct body *body = &engine->bodies[index];
        struct vec3 arm = vec3_sub(row->point, body->now.pose.position);
        const double *masses = engine->masses + MASS_NUMBERS * index;
        double sense = side ? 1 : -1;
        if (!body->pushed)
            *offset = screw_add(
                *offset, (struct screw){twist_at(body->solved, arm), body->solved.angular}, sense);
        for (size_t i = 0; i < 6 && body->pushed; i++) {
            struct vec3 axis = {i % 3 == 0, i % 3 == 1, i % 3 == 2};
            struct screw motion = i < 3 ? (struct screw){.linear = axis}
                                        : (struct screw){vec3_cross(axis, arm), axis};
            levers_add(&levers, 6 * index + i, motion, sense,
                       1 / masses[i < 4    ? i
                                  : i == 4 ? 5
                                           : 8]);
        }
    }
    struct vec3 *drifting = row_turns(row) ? &offset->angular : &offset->linear;
    *drifting = vec3_sub(*drifting, drift_of(row));
    return levers;
}

/* Which of its models remembers a point: the second, unless that cannot be pushed. */
static struct memories *keeper_of(const struct engine *engine, const struct row *row, size_t *link)
{
    const struct contact_point *point = &engine->collider->points[row->source];
    size_t side = engine->bodies[row->body].pushed;
    *link = point->links[side];
    return &engine->figures[point->models[side]].memories;
}

static void add_contact(struct engine *engine, const struct row *row, struct contact_start start)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    struct screw twist = relative_twist(body, other, row->point, false);
    double step = engine->world->step_size;
    double travel = step * (vec3_norm(body->now.twist.linear) + vec3_norm(other->now.twist.linear));
    size_t link;
    const struct memories *memories = keeper_of(engine, row, &link);
    start.point = &engine->collider->points[row->source];
    start.memory = recall_contact(memories, link, row->point, travel);
    start.speed = vec3_dot(twist.linear, row->direction);
    start.target = row->target;
    start.rests = vec3_norm(twist.linear) < LIKELY_STUCK;
    start.together = start.rests && vec3_norm(twist.angular) < LIKELY_STUCK;
    add_contact_point(&engine->solver, &start, step);
}

static struct vec3 direction_of(const struct row *row, size_t i)
{
    return row->kind == ROW_PIN ? (struct vec3){i == 0, i == 1, i == 2} : row->direction;
}

static void add_plain_rows(struct engine *engine, const struct row *row,
                           const struct levers *levers, struct screw offset)
{
    double step = engine->world->step_size;
    double mass = 1 / (row_turns(row) ? levers->turn_ease : levers->shift_ease);
    bool one_way = row->limit == ONE_WAY;
    for (size_t i = 0; i < (row->kind == ROW_PIN ? 3 : 1); i++) {
        struct vec3 direction = direction_of(row, i);
        struct solver_row given = {
            .target = row->kind == ROW_PIN ? vec3_dot(row->direction, direction) : row->target,
            .weight = row->give > 0 ? step / row->give : HARDNESS * mass,
            .lower = one_way ? 0 : -step * row->limit,
            .upper = one_way ? INFINITY : step * row->limit,
            .free_speed = vec3_dot(row_turns(row) ? offset.angular : offset.linear, direction),
            .rigid = row->give == 0,
            .mass = one_way ? mass : 0};
        add_lever_row(&engine->solver, levers, row_turns(row), direction, &given);
    }
}

/* A row here may have any number of bodies, so a gear needs no pinions. */
static void add_gear_row(struct engine *engine, const struct row *shaft)
{
    struct solver *solver = &engine->solver;
    size_t start = solver->entry_count;
    double free_speed = 0, ease = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct freedom *freedom = shaft->gear.freedoms[side];
        struct row row = axis_row(engine, freedom, shaft->gear.slides[side], 1, (struct row){0});
        struct vec3 gauge =
            vec3_scale(freedom->gauge, shaft->gear.factors[side] / shaft->gear.factors[0]);
        struct lever items[12];
        struct screw offset;
        size_t count = find_levers(engine, &row, items, &offset).count;
        free_speed += vec3_dot(gauge, row_turns(&row) ? offset.angular : offset.linear);
        for (const struct lever *lever = items; lever < items + count; lever++) {
            double value =
                vec3_dot(gauge, row_turns(&row) ? lever->motion.angular : lever->motion.linear);
            size_t at = start;
            while (at < solver->entry_count && solver->entries[at].freedom != lever->freedom)
                at++;
            if (at == solver->entry_count)
                solver_add_entry(solver, lever->freedom, 0);
            solver->entries[at].value += value;
            ease += value * value * lever->mobility;
        }
    }
    solver_add_row(solver, start,
                   &(struct solver_row){.target = shaft->target / shaft->gear.factors[0],
                                        .weight = HARDNESS / ease,
                                        .lower = -INFINITY,
                                        .upper = INFINITY,
                                        .free_speed = free_speed,
                                        .rigid = true});
}

static bool has_friction(const struct row *row, const struct solve *solve)
{
    return row->kind == ROW_CONTACT && solve->start == FROM_STATE;
}

static void read_force(const struct engine *engine, const struct solve *solve, struct row *row)
{
    double step = engine->world->step_size;
    if (row->kind == ROW_ROLL) {
        struct vec3 torque = engine->rows[row->friction.contact].reaction.wrench.angular;
        struct vec3 across = vec3_cross(row->direction, row->friction.tangent);
        row->force =
            vec3_add(vec3_scale(row->friction.tangent, vec3_dot(torque, row->friction.tangent)),
                     vec3_scale(across, row->friction.round ? vec3_dot(torque, across) : 0));
    } else if (has_friction(row, solve)) {
        read_reaction(&engine->solver, &engine->collider->points[row->source], &row->reaction,
                      step);
        row->force = row->reaction.wrench.linear;
    } else {
        row->force = solve->start == FROM_SOLVED ? row->force : (struct vec3){0};
        for (size_t i = 0; i < row->reaction.row_count; i++) {
            double impulse = engine->solver.rows[row->reaction.first_row + i].impulse;
            row->force = vec3_add(row->force, vec3_scale(direction_of(row, i), impulse / step));
        }
        row->reaction.row_count = 0;
    }
}

void solve_large_island(struct engine *engine, const struct solve *solve)
{
    struct solver *solver = &engine->solver;
    if (!solver->trees)
        open_solver(engine);
    struct body *bodies = engine->bodies;
    size_t first = bodies[solve->island].first_row;
    struct vec3 spin = chain_spin(engine, solve->island);
    for (size_t i = solve->island; i != NONE; i = bodies[i].next_body)
        add_body(engine, solve, i, spin);
    solver->row_count = solver->entry_count = 0;
    for (size_t i = first; i != NONE; i = engine->rows[i].next) {
        struct row *row = &engine->rows[i];
        if (solve->start == FROM_STATE && (row->limit == ONE_WAY || row->kind == ROW_ROLL))
            row->dormant = false;
        if (row->gear.freedoms[0])
            add_gear_row(engine, row);
        if (!takes_part(row, solve) || row->kind == ROW_ROLL || row->other >= engine->first_pinion)
            continue;
        struct lever items[12];
        struct screw offset;
        struct levers levers = find_levers(engine, row, items, &offset);
        row->reaction.first_row = solver->row_count;
        if (has_friction(row, solve))
            add_contact(engine, row, (struct contact_start){.levers = &levers, .offset = offset});
        else
            add_plain_rows(engine, row, &levers, offset);
        row->reaction.row_count = solver->row_count - row->reaction.first_row;
    }
    solver_solve(solver, NULL);
    for (size_t i = solve->island; i != NONE; i = bodies[i].next_body) {
        const double *free = solver->free_velocity + 6 * i, *change = solver->change + 6 * i;
        bodies[i].solved = (struct screw){vec3_add(vec3_load(free), vec3_load(change)),
                                          vec3_add(vec3_load(free + 3), vec3_load(change + 3))};
    }
    for (size_t i = first; i != NONE; i = engine->rows[i].next)
        if (takes_part(&engine->rows[i], solve))
            read_force(engine, solve, &engine->rows[i]);
}

bool was_large(const struct engine *engine, size_t island)
{
    for (size_t i = island; i < engine->first_pinion; i = engine->bodies[i].next_body)
        if (engine->figures[engine->bodies[i].model].memories.count)
            return true;
    return false;
}

void remember_contacts(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++)
        engine->figures[m].memories.count = 0;
    for (size_t i = 0; i < engine->collider->point_count; i++) {
        const struct row *row = &engine->rows[engine->first_contact + i];
        size_t link;
        if (!row->reaction.row_count)
            continue;
        struct memories *memories = keeper_of(engine, row, &link);
        remember_contact(memories, &engine->arena, link, &engine->collider->points[i],
                         &row->reaction, engine->world->step_size);
    }
}
