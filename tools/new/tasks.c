/* Fits the controller's task to the robot, by experiments in the scene that is to be written. */
#include <math.h>
#include <string.h>

#include "tools/new/project.h"

/* The motion of the templates' controller, and less than their test allows. */
#define MOVE_SECONDS 2.0
#define SETTLE_SECONDS 1.0
#define JOINT_TOLERANCE 0.005
#define LEAST_UPRIGHT 0.95 /* the cosine of the body's tilt */

#define TURN 0.3   /* rad, by which a joint of a fixed robot is moved */
#define SLIDE 0.05 /* m, likewise */

/* ---- Joints ---- */

/* A fixed robot moves each joint towards the middle of its range. A free one holds its pose, since
 * it takes more than a starter's controller to move and not fall. */
static double choose_goal(const yoke_element_info *joint, double start, bool is_free)
{
    double way = fmin(strcmp(joint->unit, "m") ? TURN : SLIDE, (joint->upper - joint->lower) / 4);
    if (start - joint->lower > joint->upper - start)
        way = -way;
    return round((is_free ? start : start + way) * 1000) / 1000 + 0.0; /* the sum is never -0 */
}

/* Moves the joints that have a goal as the controller will. A goal of NaN is none. */
static void move_joints(struct trial *trial, double *targets, const double *goals, size_t count,
                        struct arena *arena)
{
    yoke_reset(trial->sim, NULL, NULL, 0);
    yoke_latest(trial->sim, &trial->frame);
    const double *start = ARENA_COPY(arena, targets, count);
    do {
        double progress = (1 - cos(M_PI * fmin(trial->frame.time / MOVE_SECONDS, 1))) / 2;
        for (size_t i = 0; i < count; i++)
            if (!isnan(goals[i]))
                targets[i] = start[i] + progress * (goals[i] - start[i]);
        trial_step(trial, 0);
    } while (!trial->failed && trial->frame.time < MOVE_SECONDS + SETTLE_SECONDS);
}

/* A finger's whole move can be shorter than the tolerance, so it must also get half way. */
static bool has_arrived(double start, double goal, double position, bool is_free)
{
    double error = fabs(position - goal);
    return error < JOINT_TOLERANCE && (is_free || error <= fabs(goal - start) / 2);
}

/* Joints that do not get to their goals, for a weak motor or a collision, are left out, and the
 * rest are tried again without them. */
static void choose_goals(struct project *project, struct trial *trial)
{
    struct arena *arena = &project->arena;
    const yoke_group_info *group;
    yoke_signal positions;
    double *targets = trial_claim(trial, ROBOT, &group);
    if (!targets || yoke_find(trial->sim, ROBOT "/joints/position", &positions) < 0)
        return;
    double *goals = ARENA_NEW(arena, double, group->count);
    const double *start = ARENA_COPY(arena, targets, group->count);
    int *axes = ARENA_NEW(arena, int, group->count);
    for (size_t i = 0; i < group->count; i++) {
        const yoke_element_info *control = trial_control(trial, group, i);
        axes[i] = yoke_index(trial->sim, positions, control->label);
        bool is_servo = control->mode == YOKE_POSITION && axes[i] >= 0;
        goals[i] = is_servo ? choose_goal(control, targets[i], project->is_free) : NAN;
    }
    for (size_t known = SIZE_MAX; known != project->stuck.count;) {
        known = project->stuck.count;
        move_joints(trial, targets, goals, group->count, arena);
        const double *reached = yoke_values(&trial->frame, positions);
        for (size_t i = 0; i < group->count && !trial->failed; i++) {
            if (isnan(goals[i]) ||
                has_arrived(start[i], goals[i], reached[axes[i]], project->is_free))
                continue;
            goals[i] = NAN;
            words_add(arena, &project->stuck,
                      arena_text(arena, trial_control(trial, group, i)->label));
        }
    }
    for (size_t i = 0; i < group->count; i++)
        if (!isnan(goals[i]))
            *ARENA_APPEND(arena, project->goals, project->goal_count) =
                (struct goal){arena_text(arena, trial_control(trial, group, i)->label), goals[i]};
    const double *pose = trial_pose(trial);
    project->stands =
        project->is_free && 1 - 2 * (pose[4] * pose[4] + pose[5] * pose[5]) > LEAST_UPRIGHT;
}

/* ---- Rotors ---- */

/* The acceleration of the body, linear and then angular in its own axes, that one control gives it
 * alone, high up and without gravity. */
static void measure_effect(struct trial *trial, double *control, double value, double effect[6])
{
    static const double ZERO[6] = {0}, HIGH[7] = {0, 0, 100, 1, 0, 0, 0};
    const yoke_override afloat[] = {{"gravity", ZERO, 3}, {ROBOT "/pose", HIGH, 7}};
    yoke_reset(trial->sim, NULL, afloat, COUNT_OF(afloat));
    yoke_latest(trial->sim, &trial->frame);
    *control = value;
    trial_step(trial, 0.3); /* for the rotor to reach its speed */
    yoke_set(trial->sim, &(yoke_override){ROBOT "/twist", ZERO, 6}, 1);
    double began = trial->frame.time;
    trial_step(trial, 0.01);
    yoke_get_twist(trial->sim, &trial->frame, ROBOT, YOKE_IN_LINK, NULL, effect);
    for (size_t i = 0; i < 6; i++)
        effect[i] /= trial->frame.time - began;
}

/* Given a row of effects E for each control, replaces them by E (E'E)^-1: the least controls that
 * give each acceleration alone. E'E is symmetric and positive, so Gauss-Jordan needs no pivoting.
 * Returns false if the controls cannot lift, roll and pitch the body. Yaw is done without if it
 * cannot be had apart from those. */
static bool invert_effects(double (*rows)[MIXER_COLUMNS], size_t count)
{
    double square[MIXER_COLUMNS][MIXER_COLUMNS] = {{0}}, size[MIXER_COLUMNS];
    for (size_t a = 0; a < MIXER_COLUMNS; a++) {
        for (size_t b = 0; b < MIXER_COLUMNS; b++)
            for (size_t i = 0; i < count; i++)
                square[a][b] += rows[i][a] * rows[i][b];
        size[a] = square[a][a];
    }
    /* The column operations that turn E'E into the identity turn E into the result. */
    for (size_t a = 0; a < MIXER_COLUMNS; a++) {
        double pivot = square[a][a], factors[MIXER_COLUMNS];
        bool is_independent = pivot > 0.01 * size[a];
        if (!is_independent && a < MIXER_COLUMNS - 1)
            return false;
        memcpy(factors, square[a], sizeof factors);
        for (size_t i = 0; i < count + MIXER_COLUMNS; i++) {
            double *row = i < count ? rows[i] : square[i - count];
            row[a] = is_independent ? row[a] / pivot : 0;
            for (size_t b = 0; b < MIXER_COLUMNS; b++)
                row[b] -= b == a ? 0 : factors[b] * row[a];
        }
    }
    return true;
}

/* Returns false for a vehicle that cannot hover, such as an aeroplane. */
static bool measure_mixer(struct project *project, struct trial *trial)
{
    const yoke_group_info *group;
    double *controls = trial_claim(trial, ROBOT, &group);
    if (!controls)
        return false;
    project->sets_speeds = !project->is_mjcf;
    project->mixer_rows = group->count;
    project->mixer = arena_alloc(&project->arena, group->count, sizeof *project->mixer);
    for (size_t i = 0; i < group->count; i++) {
        const yoke_element_info *control = trial_control(trial, group, i);
        if (control->mode != YOKE_ROTOR && control->mode != YOKE_ACTUATOR)
            continue;
        double usual = project->sets_speeds ? 1000 : 1, effect[6] = {0};
        double value = (isfinite(control->upper) ? control->upper : usual) / 5;
        measure_effect(trial, &controls[i], value, effect);
        if (project->sets_speeds && fabs(effect[0]) > fabs(effect[2]))
            continue; /* it pushes the vehicle ahead */
        for (size_t k = 0; k < MIXER_COLUMNS; k++)
            project->mixer[i][k] = effect[2 + k] / (project->sets_speeds ? value * value : value);
    }
    return !trial->failed && invert_effects(project->mixer, group->count);
}

/* ---- All robots ---- */

/* The bare model stood on the ground at `height`. A scene's `position` adds to the height at which
 * the file itself places the root, which only a first try shows. */
static int start_on_ground(struct project *project, struct trial *trial)
{
    double standing = project->height;
    int status = trial_of_scene(project, trial);
    if (status != 0 || project->is_mjcf || !project->is_free)
        return status;
    double excess = trial_pose(trial)[2] - standing;
    if (fabs(excess) < 1e-3)
        return 0;
    project->height -= excess;
    trial_end(trial);
    return trial_of_scene(project, trial);
}

int choose_task(struct project *project)
{
    struct trial trial;
    int status = start_on_ground(project, &trial);
    if (status == 0 && project->kind == ROBOT_ROTORS && !measure_mixer(project, &trial)) {
        project->kind = ROBOT_JOINTS;
        trial_end(&trial);
        status = trial_of_scene(project, &trial);
    }
    if (status != 0)
        return status;
    if (project->kind == ROBOT_JOINTS)
        choose_goals(project, &trial);
    if (trial.failed)
        status = report_exit(EXIT_RUN_FAILED, &project->report,
                             (struct place){.file = project->model}, "%s", yoke_error());
    else if (project->kind == ROBOT_JOINTS && project->goal_count == 0)
        status =
            report_exit(EXIT_BAD_INPUT, &project->report, (struct place){.file = project->model},
                        "this can neither drive nor hover, and no joint of it follows a "
                        "position servo; `yoke check` lists its controls, for a controller "
                        "of your own");
    trial_end(&trial);
    return status;
}
