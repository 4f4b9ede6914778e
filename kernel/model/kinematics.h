/* Forward kinematics and the Newton-Euler equations of a neutral model, whatever the engine. */
#ifndef YOKE_MODEL_KINEMATICS_H
#define YOKE_MODEL_KINEMATICS_H

#include "kernel/model/model.h"

/* Laid out as a link's pose and twist signals are. */
struct link_state {
    struct pose pose;
    struct screw twist;
};

/* One model at one instant. */
struct model_state {
    double *positions, *velocities; /* of each axis */
    struct link_state *links;
};

/* For a twist and a wrench, this is the power. */
static inline double screw_dot(struct screw a, struct screw b)
{
    return vec3_dot(a.linear, b.linear) + vec3_dot(a.angular, b.angular);
}

/* Of a frame that is fixed at `pose` in the link. */
static inline struct link_state link_state_at(struct link_state link, struct pose pose)
{
    link.twist.linear = twist_at(link.twist, quat_rotate(link.pose.rotation, pose.position));
    link.pose = pose_compose(link.pose, pose);
    return link;
}

/* The world pose of every link at the model's starting state. */
void model_link_poses(const struct model *model, struct pose *poses);

/* Likewise their poses and twists, from the root's and the axes' positions and velocities. */
void model_link_states(const struct model *model, struct link_state *states);

/* Gives each joint that closes a loop, and starts at rest, the relative velocity of its two links.
 */
void model_follow_loops(struct model *model);

/* The frame that results when an axis at this position moves `frame`. */
struct pose axis_move(const struct axis *axis, double position, struct pose frame);

/* The child's pose, with the joint's axes at `positions`. Unless it is NULL, `motions` gets the
 * twist that each axis gives at unit speed, in world axes and about the point `about`. */
struct pose joint_move(const struct model *model, const struct joint *joint,
                       const double *positions, struct pose parent, struct vec3 about,
                       struct screw *motions);

/* Adds to the axes' velocities the least-squares solution v of sum(v_i motions_i) = twist, with a
 * radian counting as a metre. It makes Gauss-Seidel sweeps; one is exact for orthogonal axes. */
void axes_fit_twist(struct axis *axes, size_t count, const struct screw *motions,
                    struct screw twist, size_t sweeps);

/* A link's inertia about its centre of mass, times a vector; both in world axes. */
struct vec3 link_inertia_times(const struct link *link, struct quat rotation, struct vec3 vector);

/* The force and torque, about its origin, that give a link this acceleration; all in world axes. */
struct screw link_net_wrench(const struct link *link, struct link_state state,
                             struct screw acceleration);

/* The axes that are not hidden, which come first. */
size_t shown_axis_count(const struct model *model);

/* The nearest link towards the root that is not hidden, or NONE. */
size_t model_shown_parent(const struct model *model, size_t link);

#endif
