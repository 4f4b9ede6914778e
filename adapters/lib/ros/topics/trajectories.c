/* The action FollowJointTrajectory and the topic joint_trajectory, by the rules of ros2_control's
 * joint_trajectory_controller. */
#include <string.h>

#include "adapters/lib/ros/moves.h"
#include "shm/base/number.h"

/* A stamp that is more than this many seconds ahead is on the wall clock. */
#define LONGEST_WAIT 1e6

enum { MAX_NUMBERS = 1 << 20 };

static const char *const QUANTITIES[] = {"position", "velocity", "acceleration"};

static double seconds_of(struct ros_time time)
{
    return (double)ros_nanoseconds(time) / 1e9;
}

static int check_shape(const struct ros_trajectory *trajectory, struct report *report)
{
    const struct ros_trajectory_point *points = trajectory->points.items;
    size_t width = trajectory->joint_names.count, count = trajectory->points.count;
    if (!width || !count || width * count > MAX_NUMBERS)
        return report_error(report, NOWHERE,
                            "the trajectory has %zu joints and %zu points; expected at least one "
                            "of each, and at most %d positions",
                            width, count, MAX_NUMBERS);
    for (size_t i = 0; i < count; i++) {
        const struct ros_array lists[] = {points[i].positions, points[i].velocities,
                                          points[i].accelerations};
        for (size_t k = 0; k < DERIVATIVES; k++)
            if (lists[k].count != width && (lists[k].count || k == POSITIONS))
                return report_error(report, NOWHERE,
                                    "point %zu has %zu values of %s; expected %zu like joint_names",
                                    i, lists[k].count, QUANTITIES[k], width);
    }
    return 0;
}

static double item_or_nan(struct ros_array list, size_t index)
{
    return list.count ? ((const double *)list.items)[index] : NAN;
}

/* A joint that turns without end takes the short way to the first point. */
static int add_column(struct ros_node *node, struct move *move,
                      const struct ros_trajectory *trajectory, size_t column, struct report *report)
{
    struct words names = {(const char **)trajectory->joint_names.items,
                          trajectory->joint_names.count};
    const yoke_joint_info *info = ros_joint(node, move->controller.object, names.items[column]);
    if (info && *info->leader && words_contain(names, info->leader))
        return 0; /* it follows by itself */
    struct moved_joint *joint = move_add_joint(node, move, names.items[column], report);
    if (!joint)
        return -1;
    const struct ros_trajectory_point *point = trajectory->points.items;
    double turns = (joint->actual[POSITIONS] - item_or_nan(point->positions, column)) / (2 * M_PI);
    double shift = info && !strcmp(info->type, "continuous") ? 2 * M_PI * nearbyint(turns) : 0;
    for (size_t i = 0; i < move->point_count; i++, point++)
        joint->points[i] = (struct waypoint){
            seconds_of(point->time_from_start), item_or_nan(point->positions, column) + shift,
            item_or_nan(point->velocities, column), item_or_nan(point->accelerations, column)};
    return 0;
}

static int read_trajectory(struct ros_node *node, struct move *move,
                           const struct ros_trajectory *trajectory, struct report *report)
{
    if (check_shape(trajectory, report) < 0)
        return -1;
    move->point_count = trajectory->points.count;
    for (size_t i = 0; i < trajectory->joint_names.count; i++)
        if (add_column(node, move, trajectory, i, report) < 0)
            return -1;
    int64_t stamp_ns = ros_nanoseconds(trajectory->header.stamp);
    if (!stamp_ns)
        return 0;
    move->start = (double)(stamp_ns - node->offset_ns) / 1e9;
    double left = move->start + move->joints->points[move->point_count - 1].time - move->time;
    if (left < 0 || move->start > move->time + LONGEST_WAIT)
        return report_error(report, NOWHERE,
                            "by its stamp, the trajectory ends %s s from now; stamp it with the "
                            "simulated time (use_sim_time), or with 0 for now",
                            NUMBER(left));
    return 0;
}

/* In a goal, 0 leaves the controller's own tolerance, and -1 lifts it. */
static int read_tolerances(struct move *move, struct ros_array list, bool of_goal,
                           struct report *report)
{
    const struct ros_joint_tolerance *given = list.items;
    for (size_t i = 0; i < list.count; i++, given++) {
        struct moved_joint *joint = move->joints;
        while (joint < move->joints + move->count &&
               strcmp(joint->name, given->name ? given->name : "") != 0)
            joint++;
        if (joint == move->joints + move->count)
            return report_error(
                report, NOWHERE,
                "there is a tolerance for '%.80s', which the trajectory does not move",
                given->name ? given->name : "");
        const double values[] = {given->position, given->velocity, given->acceleration};
        for (size_t k = 0; k < DERIVATIVES; k++)
            if (values[k] != 0)
                (of_goal ? joint->goal_tolerance : joint->path_tolerance)[k] = values[k];
    }
    return 0;
}

static int read_goal(struct ros_node *node, struct move *move, const struct ros_follow_goal *goal,
                     struct report *report)
{
    const struct controller *controller = &move->controller;
    if (goal->multi_dof_trajectory.points.count)
        return report_error(report, NOWHERE,
                            "a multi_dof_trajectory cannot be followed; leave it empty");
    if (read_trajectory(node, move, &goal->trajectory, report) < 0)
        return -1;
    for (struct moved_joint *joint = move->joints; joint < move->joints + move->count; joint++) {
        const char *own = arena_format(&move->arena, "constraints.%s", joint->name);
        joint->path_tolerance[POSITIONS] =
            controller_number(controller, arena_format(&move->arena, "%s.trajectory", own), 0);
        joint->goal_tolerance[POSITIONS] =
            controller_number(controller, arena_format(&move->arena, "%s.goal", own), 0);
        joint->goal_tolerance[VELOCITIES] =
            controller_number(controller, "constraints.stopped_velocity_tolerance", 0.01);
    }
    move->patience = seconds_of(goal->goal_time_tolerance);
    if (move->patience == 0)
        move->patience = controller_number(controller, "constraints.goal_time", 0);
    return read_tolerances(move, goal->path_tolerance, false, report) < 0
               ? -1
               : read_tolerances(move, goal->goal_tolerance, true, report);
}

static void desired_of(const struct move *move, const struct moved_joint *joint,
                       double desired[DERIVATIVES])
{
    struct waypoint point = spline_at(joint->start, joint->points, move->point_count, move->time);
    memcpy(desired, (double[]){point.position, point.velocity, point.acceleration},
           DERIVATIVES * sizeof *desired);
}

static void give_feedback(struct ros_node *node, const struct move *move)
{
    enum { DESIRED, ACTUAL, ERROR, POINTS };
    struct arena arena = {0};
    size_t count = move->count;
    const char **names = ARENA_NEW(&arena, const char *, count);
    double *lists[POINTS][DERIVATIVES];
    struct ros_trajectory_point points[POINTS];
    for (size_t p = 0; p < POINTS; p++) {
        for (size_t k = 0; k < DERIVATIVES; k++)
            lists[p][k] = ARENA_NEW(&arena, double, count);
        points[p] = (struct ros_trajectory_point){
            {lists[p][POSITIONS], count},
            {lists[p][VELOCITIES], count},
            {lists[p][ACCELERATIONS], count},
            .time_from_start = ros_time_of(nanoseconds_of(fmax(move->time - move->start, 0)))};
    }
    for (size_t i = 0; i < count; i++) {
        double desired[DERIVATIVES];
        desired_of(move, &move->joints[i], desired);
        names[i] = move->joints[i].name;
        for (size_t k = 0; k < DERIVATIVES; k++) {
            lists[DESIRED][k][i] = desired[k];
            lists[ACTUAL][k][i] = move->joints[i].actual[k];
            lists[ERROR][k][i] = desired[k] - move->joints[i].actual[k];
        }
    }
    struct ros_follow_feedback feedback = {
        .header.stamp = ros_time_of(ros_stamp_ns(node, move->epoch, move->time)),
        .joint_names = {names, count},
        .desired = points[DESIRED],
        .actual = points[ACTUAL],
        .error = points[ERROR]};
    ros_goal_feedback(node, move->goal, &feedback);
    arena_free(&arena);
}

/* Says in `report` which tolerance is missed, if any is. */
static bool is_within(const struct move *move, bool of_goal, struct report *report)
{
    for (const struct moved_joint *joint = move->joints; joint < move->joints + move->count;
         joint++) {
        const double *limits = of_goal ? joint->goal_tolerance : joint->path_tolerance;
        double desired[DERIVATIVES];
        desired_of(move, joint, desired);
        for (size_t k = 0; k < DERIVATIVES; k++) {
            double error = fabs(desired[k] - joint->actual[k]);
            if (limits[k] > 0 && error > limits[k]) {
                report_keep(
                    report, NOWHERE, "the %s of '%s' is off by %.3g, and its %s tolerance is %g",
                    QUANTITIES[k], joint->name, error, of_goal ? "goal" : "path", limits[k]);
                return false;
            }
        }
    }
    return true;
}

static void watch(struct ros_node *node, struct move *move, bool feedback_is_due)
{
    struct report report;
    double late = move->time - move->joints->points[move->point_count - 1].time;
    if (feedback_is_due)
        give_feedback(node, move);
    bool is_good = is_within(move, late >= 0, &report);
    if (is_good && late >= 0)
        move_end(node, move, false, GOAL_SUCCEEDED, 0, "");
    else if (!is_good && (late < 0 || (move->patience > 0 && late > move->patience)))
        move_end(node, move, true, GOAL_ABORTED, late < 0 ? ROS_PATH_VIOLATED : ROS_GOAL_VIOLATED,
                 report.error);
}

static void end(struct ros_node *node, struct move *move, enum ros_goal_state state, int code,
                const char *reason)
{
    ros_goal_end(node, move->goal, state, &(struct ros_follow_result){code, reason});
}

static int start(struct ros_node *node, const struct ros_action *action, struct ros_goal *goal,
                 const void *message, struct report *report)
{
    struct move *move = move_new(action->context, goal);
    move->watch = watch;
    move->end = end;
    return move_start(node, move, 0, read_goal(node, move, message, report), report);
}

static int receive(struct ros_node *node, struct ros_topic *topic, const void *message,
                   struct report *report)
{
    struct move *move = move_new(topic->context, NULL);
    return move_start(node, move, 0, read_trajectory(node, move, message, report), report);
}

void trajectories_offer(struct ros_node *node, struct controller *controller, const char *action)
{
    const char *topic = arena_format(&node->arena, "%s/joint_trajectory", controller->name);
    /* Both ros2_control's file and MoveIt's may list it. */
    if (ros_add_action(node,
                       (struct ros_action){action, controller->type, start, .context = controller}))
        ros_add_topic(node, ros_topic_name(node, controller->object, topic),
                      (struct ros_topic){&ros_trajectory_type, .receive = receive}, controller);
}
