/* The actions GripperCommand and ParallelGripperCommand. As in ros2_control, the position is that
 * of the gripper's one driven joint, and a gripper that stops short of it has stalled. */
#include "adapters/lib/ros/moves.h"

static bool is_parallel(const struct move *move)
{
    return move->controller.type == &ros_parallel_action;
}

static struct ros_joint_state state_of(const struct ros_node *node, const struct move *move)
{
    const struct moved_joint *joint = move->joints;
    return (struct ros_joint_state){.header.stamp =
                                        ros_time_of(ros_stamp_ns(node, move->epoch, move->time)),
                                    .name = {&joint->name, 1},
                                    .position = {&joint->actual[POSITIONS], 1},
                                    .velocity = {&joint->actual[VELOCITIES], 1},
                                    .effort = {&joint->effort, 1}};
}

enum { GRIP_REACHED = 1, GRIP_STALLED }; /* as the `code` that ends a move */

static void end(struct ros_node *node, struct move *move, enum ros_goal_state state, int code,
                const char *reason)
{
    (void)reason;
    bool stalled = code == GRIP_STALLED, reached = code == GRIP_REACHED;
    struct ros_parallel_result parallel = {state_of(node, move), stalled, reached};
    struct ros_grip_result plain = {move->joints->actual[POSITIONS], move->joints->effort, stalled,
                                    reached};
    ros_goal_end(node, move->goal, state, is_parallel(move) ? (void *)&parallel : &plain);
}

/* A gripper that has stalled keeps pushing, since that is how it holds on. */
static void watch(struct ros_node *node, struct move *move, bool feedback_is_due)
{
    const struct controller *controller = &move->controller;
    const struct moved_joint *joint = move->joints;
    struct ros_parallel_feedback parallel = {state_of(node, move)};
    struct ros_grip_feedback plain = {joint->actual[POSITIONS], .effort = joint->effort};
    if (feedback_is_due)
        ros_goal_feedback(node, move->goal, is_parallel(move) ? (void *)&parallel : &plain);
    if (fabs(joint->actual[VELOCITIES]) > joint->goal_tolerance[VELOCITIES])
        move->moving_until = move->time;
    bool is_there =
        fabs(joint->points->position - joint->actual[POSITIONS]) < joint->goal_tolerance[POSITIONS];
    /* ros2_control's default is not to allow it, but then no grasp would succeed. */
    bool may_stall = controller_number(controller, "allow_stalling", 1) != 0;
    if (is_there && move->moving_until < move->time)
        move_end(node, move, false, GOAL_SUCCEEDED, GRIP_REACHED, "");
    else if (move->time > move->moving_until + move->patience)
        move_end(node, move, false, may_stall ? GOAL_SUCCEEDED : GOAL_ABORTED, GRIP_STALLED, "");
}

static double first_or(struct ros_array list, double otherwise)
{
    return list.count ? *(const double *)list.items : otherwise;
}

static int start(struct ros_node *node, const struct ros_action *action, struct ros_goal *goal,
                 const void *message, struct report *report)
{
    const struct controller *controller = action->context;
    struct move *move = move_new(controller, goal);
    move->watch = watch;
    move->end = end;
    move->point_count = 1;
    move->patience = controller_number(controller, "stall_timeout", 1);
    const struct ros_joint_state *state = message; /* if it is parallel */
    struct ros_gripper_command command =
        is_parallel(move) ? (struct ros_gripper_command){first_or(state->position, NAN),
                                                         first_or(state->effort, 0)}
                          : *(const struct ros_gripper_command *)message;
    const char *name = controller->joints.items[0];
    for (size_t i = 1; i < controller->joints.count; i++) { /* MoveIt lists the followers too */
        const yoke_joint_info *info = ros_joint(node, controller->object, name);
        name = info && *info->leader ? controller->joints.items[i] : name;
    }
    struct moved_joint *joint = move_add_joint(node, move, name, report);
    if (joint) {
        double speed = is_parallel(move) ? first_or(state->velocity, 0) : 0;
        double time = speed > 0 ? fabs(command.position - joint->actual[POSITIONS]) / speed : 0;
        *joint->points = (struct waypoint){time, command.position, NAN, NAN};
        joint->goal_tolerance[POSITIONS] = controller_number(controller, "goal_tolerance", 0.01);
        joint->goal_tolerance[VELOCITIES] =
            controller_number(controller, "stall_velocity_threshold", 0.001);
    }
    double max_effort = command.max_effort > 0 ? command.max_effort
                                               : controller_number(controller, "max_effort", 0);
    return move_start(node, move, max_effort, joint ? 0 : -1, report);
}

void grippers_offer(struct ros_node *node, struct controller *controller, const char *action)
{
    ros_add_action(node,
                   (struct ros_action){action, controller->type, start, .context = controller});
}
