/* A move is a goal for some of one object's joints. The kernel follows its paths step by step
 * (yoke_move_joints), so how they are tracked owes nothing to this process's timing. The adapter
 * only watches the frames, for the tolerances and the feedback. */
#ifndef YOKE_LIB_ROS_MOVES_H
#define YOKE_LIB_ROS_MOVES_H

#include "adapters/lib/ros/controllers.h"
#include "proto/ros/control_messages.h"
#include "shm/base/spline.h"

enum { POSITIONS, VELOCITIES, ACCELERATIONS, DERIVATIVES };

struct moved_joint {
    const char *name;
    size_t axis;
    int control;  /* the element of OBJECT/control that has its name, or -1 */
    double input; /* which the kernel has set that to */
    struct waypoint start, *points;
    double actual[DERIVATIVES], effort; /* in the frame that is being watched */
    double path_tolerance[DERIVATIVES], goal_tolerance[DERIVATIVES]; /* 0 or less: none */
};

struct move {
    struct move *next;
    struct arena arena; /* holds the move itself */
    struct controller controller;
    struct ros_goal *goal; /* NULL if it came by a topic */
    /* Looks at `time` and the joints, gives feedback if that is due, and may end the move. */
    void (*watch)(struct ros_node *node, struct move *move, bool feedback_is_due);
    /* Ends the goal. `code` and `reason` are for a result that has room for them. */
    void (*end)(struct ros_node *node, struct move *move, enum ros_goal_state state, int code,
                const char *reason);
    size_t count, point_count;
    struct moved_joint *joints;
    double start;        /* the simulated time from which its points count; NaN: when it comes */
    double time;         /* of the frame that is being watched */
    double patience;     /* how long after the last point the goal tolerances may be missed */
    double moving_until; /* for a gripper: when it was last seen to move */
    yoke_signal position, velocity, effort, control;
    uint64_t epoch, frame, fed_back_step;
};

/* A move without joints. Whatever comes of it, hand it to move_start. */
struct move *move_new(const struct controller *controller, struct ros_goal *goal);

/* The joint has `point_count` points to be filled in. NULL with an error if the controller has no
 * such joint. */
struct moved_joint *move_add_joint(struct ros_node *node, struct move *move, const char *name,
                                   struct report *report);

/* Unless `status` is -1, gives the paths to the kernel and pre-empts the moves that share a joint
 * with this one. Returns 0, or -1 with the move freed. */
int move_start(struct ros_node *node, struct move *move, double max_effort, int status,
               struct report *report);

/* Ends its goal. With `halts`, its joints stay where they are. */
void move_end(struct ros_node *node, struct move *move, bool halts, enum ros_goal_state state,
              int code, const char *reason);

/* topics/trajectories.c and topics/grippers.c. Each offers a controller of its kind. */
void trajectories_offer(struct ros_node *node, struct controller *controller, const char *action);
void grippers_offer(struct ros_node *node, struct controller *controller, const char *action);

#endif
