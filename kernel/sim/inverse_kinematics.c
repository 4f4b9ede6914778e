/* Inverse kinematics by damped least squares: each round solves (J'J + damping) step = J' error for
 * the Jacobian J of the goal and of the loops, and moves the joints by that step. */
#include "kernel/sim/inverse_kinematics.h"

#include <string.h>

#include "kernel/devices/filters/filters.h"
#include "kernel/model/dynamics.h"

#define TOLERANCE 1e-9
#define LONGEST_STEP 0.3 /* rad or m */

/* The weight of keeping the links beyond the goal's link where they were. The goal's is 1. */
#define OUTER_LINK_WEIGHT 1e-2

enum { MOST_ROUNDS = 100, MOST_ATTEMPTS = 20 };

struct solver {
    struct arena arena;
    const struct world *world;
    struct model *model;
    const struct ik_problem *problem;
    struct dynamics *dynamics;
    struct model_state state;
    struct link_state *start; /* of every link */
    bool *beyond;             /* the goal's link */
    size_t base, count;       /* of dofs */
    bool *fixed;
    size_t rows;
    double *matrix, *wanted, *jacobian, *step;
};

/* Cholesky's method, on the normal equations. */
void least_squares(size_t rows, size_t columns, const double *matrix, const double *wanted,
                   double damping, double *x)
{
    struct arena scratch = {0};
    double *square = ARENA_NEW(&scratch, double, columns *columns), largest = 0;
    memset(x, 0, columns * sizeof *x);
    for (const double *row = matrix; row < matrix + rows * columns; row += columns, wanted++) {
        for (size_t i = 0; i < columns; i++) {
            x[i] += row[i] * *wanted;
            for (size_t j = 0; j <= i && row[i] != 0; j++)
                square[i * columns + j] += row[i] * row[j];
            largest = fmax(largest, square[i * columns + i]);
        }
    }
    for (size_t i = 0; i < columns; i++) {
        double *row = square + i * columns, least = damping * largest + 1e-300;
        for (size_t j = 0; j <= i; j++) {
            for (size_t k = 0; k < j; k++)
                row[j] -= row[k] * square[j * columns + k];
            row[j] = j < i ? row[j] / square[j * columns + j] : sqrt(fmax(row[j] + least, least));
            x[i] = j < i ? x[i] - row[j] * x[j] : x[i] / row[i];
        }
    }
    for (size_t i = columns; i-- > 0;) {
        for (size_t j = i + 1; j < columns; j++)
            x[i] -= square[j * columns + i] * x[j];
        x[i] /= square[i * columns + i];
    }
    arena_free(&scratch);
}

static struct link_state state_at(struct link_state link, struct pose within)
{
    struct pose pose = pose_compose(link.pose, within);
    return (struct link_state){
        pose,
        {twist_at(link.twist, vec3_sub(pose.position, link.pose.position)), link.twist.angular}};
}

/* Adds what the dofs do to a point of a link, to the last six rows. Followers count for their
 * leaders. */
static void add_jacobian(struct solver *solver, size_t link, struct vec3 point, double linear,
                         double angular)
{
    dynamics_jacobian(solver->dynamics, link, point, solver->jacobian);
    for (size_t row = 0; row < 6; row++) {
        double *to = solver->matrix + (solver->rows - 6 + row) * solver->count;
        for (size_t i = 0; i < solver->count; i++) {
            const struct axis *axis =
                i < solver->base ? NULL : &solver->model->axes[i - solver->base];
            bool follows = axis && axis->leader != NONE;
            size_t column = follows ? solver->base + axis->leader : i;
            if (!solver->fixed[column])
                to[column] += (row < 3 ? linear : angular) * (follows ? axis->multiplier : 1) *
                              solver->jacobian[row * solver->count + i];
        }
    }
}

/* Six rows that ask a frame on a link to be as `goal`. Returns how far it is from that. */
static double add_task(struct solver *solver, size_t link, struct pose within,
                       struct link_state goal, double linear, double angular)
{
    struct link_state now = state_at(solver->state.links[link], within);
    struct screw gap = screw_add(goal.twist, now.twist, -1);
    if (!solver->problem->velocities)
        gap = (struct screw){
            vec3_sub(goal.pose.position, now.pose.position),
            quat_to_turn(quat_multiply(goal.pose.rotation, quat_inverse(now.pose.rotation)))};
    gap = (struct screw){vec3_scale(gap.linear, linear), vec3_scale(gap.angular, angular)};
    memcpy(solver->wanted + solver->rows, &gap, sizeof gap);
    memset(solver->matrix + solver->rows * solver->count, 0, 6 * solver->count * sizeof(double));
    solver->rows += 6;
    add_jacobian(solver, link, now.pose.position, linear, angular);
    return hypot(vec3_norm(gap.linear), vec3_norm(gap.angular));
}

/* Another object's link stays where it is. */
static double add_weld(struct solver *solver, const struct weld *weld)
{
    const struct link_state *links = solver->state.links;
    for (size_t i = 0; weld->other_model && i < solver->world->model_count; i++) {
        const struct model *other = &solver->world->models[i];
        if (strcmp(other->name, weld->other_model) != 0)
            continue;
        struct arena scratch = {0};
        struct link_state *theirs = ARENA_NEW(&scratch, struct link_state, other->link_count);
        model_link_states(other, theirs);
        double gap = add_task(solver, weld->link, weld->pose, theirs[weld->other_link], 1, 1);
        arena_free(&scratch);
        return gap;
    }
    double gap = add_task(solver, weld->link, weld->pose, links[weld->other_link], 1, 1);
    add_jacobian(solver, weld->other_link, links[weld->other_link].pose.position, -1, -1);
    return gap;
}

/* Returns how far the goal and the loops are from being met. */
static double pose_equations(struct solver *solver, bool hold_outer_links)
{
    const struct model *model = solver->model;
    const struct ik_problem *problem = solver->problem;
    model_link_states(model, solver->state.links);
    for (size_t i = 0; i < model->axis_count; i++)
        solver->state.positions[i] = model->axes[i].position;
    dynamics_set(solver->dynamics, model, &solver->state);
    solver->rows = 0;
    double gap = 0;
    if (problem->link != NONE)
        gap = add_task(solver, problem->link, (struct pose){problem->point, QUAT_IDENTITY},
                       problem->goal, problem->linear, problem->angular);
    for (size_t i = 0; i < model->weld_count; i++)
        gap += add_weld(solver, &model->welds[i]);
    for (size_t i = 0; hold_outer_links && i < model->link_count; i++)
        if (solver->beyond[i])
            add_task(solver, i, POSE_IDENTITY, solver->start[i], OUTER_LINK_WEIGHT,
                     OUTER_LINK_WEIGHT);
    return gap;
}

static void move_joint(struct solver *solver, const struct joint *joint, const double *step)
{
    struct axis *axes = solver->model->axes + joint->first_axis;
    size_t plain = joint->axis_count - (joint->ball && !solver->problem->velocities ? 3 : 0);
    for (size_t i = 0; i < plain; i++) {
        if (solver->problem->velocities)
            axes[i].velocity += step[i];
        else if (step[i] != 0)
            axes[i].position = clamp(axes[i].position + step[i], axes[i].lower, axes[i].upper);
    }
    if (plain == joint->axis_count)
        return;
    struct axis *ball = axes + plain;
    struct quat turned = quat_multiply(
        quat_from_turn((struct vec3){ball[0].position, ball[1].position, ball[2].position}),
        quat_from_turn(vec3_load(step + plain)));
    struct vec3 turn = quat_to_turn(turned);
    ball[0].position = turn.x, ball[1].position = turn.y, ball[2].position = turn.z;
}

static void move(struct solver *solver)
{
    struct model *model = solver->model;
    const double *step = solver->step;
    if (solver->base && solver->problem->velocities) {
        model->twist =
            screw_add(model->twist, (struct screw){vec3_load(step), vec3_load(step + 3)}, 1);
    } else if (solver->base) {
        model->pose.position = vec3_add(model->pose.position, vec3_load(step));
        model->pose.rotation = quat_normalize(
            quat_multiply(quat_from_turn(vec3_load(step + 3)), model->pose.rotation));
    }
    for (size_t i = 0; i < model->joint_count; i++)
        move_joint(solver, &model->joints[i], step + solver->base + model->joints[i].first_axis);
    model_follow_leaders(model);
}

/* An axis that would push into its limit is taken out, so that the others make up for it. */
static void find_step(struct solver *solver, double damping)
{
    for (bool again = true; again;) {
        least_squares(solver->rows, solver->count, solver->matrix, solver->wanted, damping,
                      solver->step);
        again = false;
        for (size_t i = solver->base; i < solver->count && !solver->problem->velocities; i++) {
            const struct axis *axis = &solver->model->axes[i - solver->base];
            if ((solver->step[i] > 0 && axis->position >= axis->upper) ||
                (solver->step[i] < 0 && axis->position <= axis->lower)) {
                for (size_t row = 0; row < solver->rows; row++)
                    solver->matrix[row * solver->count + i] = 0;
                again = true;
            }
        }
    }
    double longest = 0;
    for (size_t i = 0; i < solver->count; i++)
        if (i < solver->base ? i >= 3 : !solver->model->axes[i - solver->base].slides)
            longest = fmax(longest, fabs(solver->step[i]));
    for (size_t i = 0; i < solver->count && longest > LONGEST_STEP && !solver->problem->velocities;
         i++)
        solver->step[i] *= LONGEST_STEP / longest;
}

/* First the outer links are kept near their places too; then the goal alone is met exactly. */
static bool descend(struct solver *solver)
{
    for (int round = 0; round < 2 * MOST_ROUNDS; round++) {
        bool holding = round < MOST_ROUNDS;
        double gap = pose_equations(solver, holding), moved = 0;
        if (!holding && gap < TOLERANCE)
            return true;
        find_step(solver,
                  solver->problem->velocities ? 1e-10 : clamp(1e-2 * gap * gap, 1e-10, 1e-3));
        move(solver);
        for (size_t i = 0; i < solver->count; i++)
            moved += fabs(solver->step[i]);
        if (moved < TOLERANCE / 100 && !holding)
            break;
        if (moved < TOLERANCE && holding)
            round = MOST_ROUNDS - 1;
    }
    return pose_equations(solver, false) < 100 * TOLERANCE;
}

/* Leaves a singular pose or a local minimum, by a seeded random turn that grows with each attempt.
 */
static void perturb(struct solver *solver, int attempt)
{
    memset(solver->step, 0, solver->count * sizeof(double));
    for (size_t i = solver->base; i < solver->count; i++)
        if (!solver->fixed[i] && !solver->model->axes[i - solver->base].slides)
            solver->step[i] = noise_at(i, 0, (uint64_t)attempt, 0.1 * attempt);
    move(solver);
}

static void fix_dofs(struct solver *solver)
{
    const struct model *model = solver->model;
    const struct ik_problem *problem = solver->problem;
    for (size_t i = 0; i < solver->base; i++)
        solver->fixed[i] =
            problem->still_link != NONE || (problem->velocities && model->base != BASE_FREE);
    for (size_t i = 0; i < model->axis_count; i++)
        solver->fixed[solver->base + i] = problem->locked && problem->locked[i];
    for (size_t link = problem->still_link; link != NONE && model->links[link].joint != NONE;) {
        const struct joint *joint = &model->joints[model->links[link].joint];
        for (size_t i = 0; i < joint->axis_count; i++)
            solver->fixed[solver->base + joint->first_axis + i] = true;
        link = joint->parent;
    }
    for (size_t rank = 1; rank < model->link_count; rank++) {
        const struct joint *joint = &model->joints[model->links[model->order[rank]].joint];
        solver->beyond[joint->child] =
            joint->parent == problem->link || solver->beyond[joint->parent];
    }
}

static void prepare(struct solver *solver)
{
    struct arena *arena = &solver->arena;
    const struct model *model = solver->model;
    size_t rows = 6 * (1 + model->weld_count + model->link_count);
    solver->count = dynamics_dofs(model);
    solver->base = solver->count - model->axis_count;
    solver->dynamics = dynamics_new(model, arena);
    solver->state.positions = ARENA_NEW(arena, double, model->axis_count);
    solver->state.links = ARENA_NEW(arena, struct link_state, model->link_count);
    solver->start = ARENA_NEW(arena, struct link_state, model->link_count);
    solver->beyond = ARENA_NEW(arena, bool, model->link_count);
    solver->fixed = ARENA_NEW(arena, bool, solver->count);
    solver->matrix = ARENA_NEW(arena, double, rows * solver->count);
    solver->wanted = ARENA_NEW(arena, double, rows);
    solver->jacobian = ARENA_NEW(arena, double, 6 * solver->count);
    solver->step = ARENA_NEW(arena, double, solver->count);
    model_link_states(model, solver->start);
    fix_dofs(solver);
}

bool ik_solve(const struct world *world, size_t model, const struct ik_problem *problem)
{
    struct solver solver = {.world = world, .model = &world->models[model], .problem = problem};
    prepare(&solver);
    bool solved = descend(&solver);
    for (int attempt = 1; !solved && !problem->velocities && attempt < MOST_ATTEMPTS; attempt++) {
        perturb(&solver, attempt);
        solved = descend(&solver);
    }
    arena_free(&solver.arena);
    return solved;
}

bool ik_close_loops_at_start(const struct world *world, size_t index)
{
    struct model *model = &world->models[index];
    if (model->weld_count == 0)
        return true;
    struct ik_problem problem = {.link = NONE, .still_link = model->order[0]};
    struct solver solver = {.world = world, .model = model, .problem = &problem};
    prepare(&solver);
    bool closed = pose_equations(&solver, false) < 1e-6;
    bool *locked = ARENA_NEW(&solver.arena, bool, model->axis_count);
    struct axis *before = arena_copy(&solver.arena, model->axes, model->axis_count, sizeof *before);
    for (size_t i = 0; i < model->axis_count; i++)
        locked[i] = model->axes[i].position != 0;
    for (int attempt = 0; attempt < 2 && !closed; attempt++) {
        problem.locked = attempt ? NULL : locked;
        closed = ik_solve(world, index, &problem);
        if (!closed)
            memcpy(model->axes, before, model->axis_count * sizeof *before);
    }
    arena_free(&solver.arena);
    return closed;
}
