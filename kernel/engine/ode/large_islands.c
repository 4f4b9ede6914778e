/* Solves an island that is too large for ODE's direct solver, or that it gave up on, with
 * solver/solver.h. ODE's own iterative solver would let piles creep and sink. Each body is a tree
 * of six dofs: the velocity of its centre of mass and its spin, in the world's axes. */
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
    solver_reserve(solver);
}

static void store_twist(double *numbers, struct screw twist)
{
    vec3_store(numbers, twist.linear);
    vec3_store(numbers + 3, twist.angular);
}

/* The first guess is that it keeps its twist. */
static void add_body(struct engine *engine, const struct solve *solve, const struct body *body,
                     struct vec3 spin)
{
    size_t index = (size_t)(body - engine->bodies);
    struct tensor t = tensor_rotate(raised_inertia(body), body->now.pose.rotation);
    double m = body->mass, step = engine->world->step_size;
    double masses[MASS_NUMBERS] = {m, m, m, t.xx, t.xy, t.yy, t.xz, t.yz, t.zz};
    memcpy(engine->masses + MASS_NUMBERS * index, masses, sizeof masses);
    struct screw force = starting_force(engine, solve, body, spin);
    struct screw gain = {vec3_scale(force.linear, step / m),
                         vec3_scale(tensor_apply(tensor_inverse(t), force.angular), step)};
    store_twist(engine->solver.free_velocity + 6 * index,
                screw_add(starting_twist(solve, body), gain, 1));
    store_twist(engine->solver.change + 6 * index, screw_add((struct screw){0}, gain, -1));
}

/* `offset` gets what the row's bias, and a body that is not dynamic, add to the relative twist. */
static struct jacobian find_jacobian(const struct engine *engine, const struct row *row,
                                     struct jacobian_column *items, struct screw *offset)
{
    static const size_t diagonal[] = {0, 1, 2, 3, 5, 8};
    struct jacobian jacobian = {.items = items};
    *offset = (struct screw){0};
    for (int side = 0; side < 2; side++) {
        size_t index = side ? row->body : row->other;
        const struct body *body = &engine->bodies[index];
        struct vec3 arm = vec3_sub(row->point, body->now.pose.position);
        const double *masses = engine->masses + MASS_NUMBERS * index;
        double sign = side ? 1 : -1;
        if (!body->dynamic)
            *offset = screw_add(
                *offset, (struct screw){twist_at(body->solved, arm), body->solved.angular}, sign);
        for (size_t i = 0; i < 6 && body->dynamic; i++) {
            struct vec3 axis = vec3_basis(i % 3);
            struct screw motion = i < 3 ? (struct screw){.linear = axis}
                                        : (struct screw){vec3_cross(axis, arm), axis};
            jacobian_add(&jacobian, 6 * index + i, motion, sign, 1 / masses[diagonal[i]]);
        }
    }
    struct vec3 *biased = row_turns(row) ? &offset->angular : &offset->linear;
    *biased = vec3_sub(*biased, bias_of(row));
    return jacobian;
}

/* A point is cached by the second of its two models, unless that one's body is not dynamic. */
static struct contact_cache *cache_of(const struct engine *engine, const struct row *row,
                                      size_t *link)
{
    const struct contact_point *point = &engine->collider->points[row->source];
    size_t side = engine->bodies[row->body].dynamic;
    *link = point->links[side];
    return &engine->objects[point->models[side]].cache;
}

static void add_contact(struct engine *engine, const struct row *row, struct contact_start start)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    struct screw twist = relative_twist(body, other, row->point, false);
    double step = engine->world->step_size;
    double travel = step * (vec3_norm(body->now.twist.linear) + vec3_norm(other->now.twist.linear));
    size_t link;
    const struct contact_cache *cache = cache_of(engine, row, &link);
    start.point = &engine->collider->points[row->source];
    start.cached = find_cached_contact(cache, link, start.point, travel);
    start.speed = vec3_dot(twist.linear, row->direction);
    start.target = row->target;
    start.rests = vec3_norm(twist.linear) < LIKELY_STUCK;
    start.together = start.rests && vec3_norm(twist.angular) < LIKELY_STUCK;
    add_contact_point(&engine->solver, &start, step);
}

static struct vec3 direction_of(const struct row *row, size_t i)
{
    return row->kind == ROW_POINT ? vec3_basis(i) : row->direction;
}

static void add_frictionless_rows(struct engine *engine, const struct row *row,
                                  const struct jacobian *jacobian, struct screw offset)
{
    double step = engine->world->step_size;
    double mass =
        1 / (row_turns(row) ? jacobian->angular_inverse_mass : jacobian->linear_inverse_mass);
    bool one_way = row->limit == ONE_WAY;
    for (size_t i = 0; i < (row->kind == ROW_POINT ? 3 : 1); i++) {
        struct vec3 direction = direction_of(row, i);
        struct solver_row given = {
            .target = row->kind == ROW_POINT ? vec3_dot(row->direction, direction) : row->target,
            .weight = row->compliance > 0 ? step / row->compliance : HARDNESS * mass,
            .lower = one_way ? 0 : -step * row->limit,
            .upper = one_way ? INFINITY : step * row->limit,
            .free_speed = vec3_dot(row_turns(row) ? offset.angular : offset.linear, direction),
            .rigid = row->compliance == 0,
            .mass = one_way ? mass : 0};
        add_jacobian_row(&engine->solver, jacobian, row_turns(row), direction, &given);
    }
}

/* A row here may have any number of bodies, so a gear needs no pinions. */
static void add_gear_row(struct engine *engine, const struct row *shaft)
{
    struct solver *solver = &engine->solver;
    size_t start = solver->entry_count;
    double free_speed = 0, inverse_mass = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct axis_dof *dof = shaft->gear.dofs[side];
        struct row row = axis_row(engine, dof, shaft->gear.slides[side], 1, (struct row){0});
        struct vec3 dual =
            vec3_scale(dof->dual, shaft->gear.factors[side] / shaft->gear.factors[0]);
        struct jacobian_column items[12];
        struct screw offset;
        size_t count = find_jacobian(engine, &row, items, &offset).count;
        free_speed += vec3_dot(dual, row_turns(&row) ? offset.angular : offset.linear);
        FOR_EACH (column, items, count) {
            double value =
                vec3_dot(dual, row_turns(&row) ? column->motion.angular : column->motion.linear);
            size_t at = start;
            while (at < solver->entry_count && solver->entries[at].dof != column->dof)
                at++;
            if (at == solver->entry_count)
                solver_add_entry(solver, column->dof, 0);
            solver->entries[at].value += value;
            inverse_mass += value * value * column->inverse_mass;
        }
    }
    solver_add_row(solver, start,
                   &(struct solver_row){.target = shaft->target / shaft->gear.factors[0],
                                        .weight = HARDNESS / inverse_mass,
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
    if (row->kind == ROW_ROLLING) {
        struct vec3 torque = engine->rows[row->friction.contact].reaction.wrench.angular;
        struct vec3 across = vec3_cross(row->direction, row->friction.tangent);
        row->force =
            vec3_add(vec3_scale(row->friction.tangent, vec3_dot(torque, row->friction.tangent)),
                     vec3_scale(across, row->friction.isotropic ? vec3_dot(torque, across) : 0));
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
    const struct island *island = solve->island;
    struct vec3 spin = chain_spin(solve->island);
    for (const struct body *body = solve->island->bodies; body; body = body->next_body)
        add_body(engine, solve, body, spin);
    solver->row_count = solver->entry_count = 0;
    for (struct row *row = island->rows; row; row = row->next) {
        if (solve->start == FROM_STATE && (row->limit == ONE_WAY || row->kind == ROW_ROLLING))
            row->inactive = false;
        if (row->gear.dofs[0])
            add_gear_row(engine, row);
        if (!is_in_solve(row, solve) || row->kind == ROW_ROLLING ||
            row->other >= engine->first_pinion)
            continue;
        struct jacobian_column items[12];
        struct screw offset;
        struct jacobian jacobian = find_jacobian(engine, row, items, &offset);
        row->reaction.first_row = solver->row_count;
        if (has_friction(row, solve))
            add_contact(engine, row,
                        (struct contact_start){.jacobian = &jacobian, .offset = offset});
        else
            add_frictionless_rows(engine, row, &jacobian, offset);
        row->reaction.row_count = solver->row_count - row->reaction.first_row;
    }
    solver_solve(solver, NULL);
    for (struct body *body = solve->island->bodies; body; body = body->next_body) {
        size_t first = 6 * (size_t)(body - engine->bodies);
        const double *free = solver->free_velocity + first, *change = solver->change + first;
        body->solved = (struct screw){vec3_add(vec3_load(free), vec3_load(change)),
                                      vec3_add(vec3_load(free + 3), vec3_load(change + 3))};
    }
    for (struct row *row = island->rows; row; row = row->next)
        if (is_in_solve(row, solve))
            read_force(engine, solve, row);
}

bool was_large(const struct engine *engine, struct island *island)
{
    for (const struct body *body = island->bodies; has_links(body); body = body->next_body)
        if (engine->objects[body->model].cache.count)
            return true;
    return false;
}

void cache_contacts(struct engine *engine)
{
    FOR_EACH (object, engine->objects, engine->world->model_count)
        object->cache.count = 0;
    for (size_t i = 0; i < engine->collider->point_count; i++) {
        const struct row *row = &engine->rows[engine->first_contact + i];
        size_t link;
        if (!row->reaction.row_count)
            continue;
        struct contact_cache *cache = cache_of(engine, row, &link);
        cache_contact(cache, &engine->arena, link, &engine->collider->points[i], &row->reaction,
                      engine->world->step_size);
    }
}
