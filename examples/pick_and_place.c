/* Picks up the box and sets it down elsewhere, under Cartesian impedance control.
 *
 *     yoke run fixtures/arm.yaml -- build/examples/pick_and_place
 *
 * A spring and a damper pull the tool along a path; the Jacobian turns their wrench into torques.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yoke.h>

enum { JOINTS = 7, GRIPPER = JOINTS /* the event follows the torques among the controls */ };

#define HOVER 0.2           /* m above the box */
#define POSTURE_DAMPING 0.3 /* Nm s/rad, which calms the elbow that the tool leaves free */
static const double stiffness[6] = {3000, 3000, 3000, 60, 60, 20}; /* N/m, Nm/rad */
static const double damping[6] = {220, 220, 220, 1.5, 1.5, 0.3};

struct robot {
    yoke_client *sim;
    yoke_frame frame;
    yoke_signal velocity, bias, jacobian, tool_pose, tool_twist, box_pose;
    double *controls;
    double target[3];
};

static void check(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    if (result == YOKE_RESET)
        errx(1, "someone reset the world");
}

/* The small turn that points the tool down, with its fingers along y: to the quaternion 0 0 1 0. */
static void turn_to_downward(const double *quaternion, double *turn)
{
    double w = quaternion[0], x = quaternion[1], y = quaternion[2], z = quaternion[3];
    double twice = y < 0 ? -2 : 2;
    turn[0] = -twice * z;
    turn[1] = twice * w;
    turn[2] = twice * x;
}

static void step(struct robot *robot, const double *target_velocity)
{
    const yoke_frame *frame = &robot->frame;
    const double *pose = yoke_values(frame, robot->tool_pose);
    const double *twist = yoke_values(frame, robot->tool_twist);
    const double *jacobian = yoke_values(frame, robot->jacobian);
    size_t columns = yoke_size(robot->sim, robot->velocity);
    double error[6], wrench[6];
    for (size_t i = 0; i < 3; i++)
        error[i] = robot->target[i] - pose[i];
    turn_to_downward(pose + 3, error + 3);
    for (size_t i = 0; i < 6; i++)
        wrench[i] =
            stiffness[i] * error[i] + damping[i] * ((i < 3 ? target_velocity[i] : 0) - twist[i]);
    for (size_t joint = 0; joint < JOINTS; joint++) {
        double torque = yoke_values(frame, robot->bias)[joint] -
                        POSTURE_DAMPING * yoke_values(frame, robot->velocity)[joint];
        for (size_t i = 0; i < 6; i++)
            torque += jacobian[i * columns + joint] * wrench[i];
        robot->controls[joint] = torque;
    }
    check(yoke_step(robot->sim, &robot->frame));
}

/* Along a straight line, starting and ending at rest. */
static void move(struct robot *robot, double x, double y, double z, double seconds)
{
    double from[3], to[3] = {x, y, z}, velocity[3], began = robot->frame.time;
    memcpy(from, robot->target, sizeof from);
    while (robot->frame.time < began + seconds) {
        double phase = M_PI * (robot->frame.time - began) / seconds;
        for (size_t i = 0; i < 3; i++) {
            robot->target[i] = from[i] + (to[i] - from[i]) * (1 - cos(phase)) / 2;
            velocity[i] = (to[i] - from[i]) * sin(phase) * M_PI / seconds / 2;
        }
        step(robot, velocity);
    }
}

static void grip(struct robot *robot, bool closed)
{
    robot->controls[GRIPPER] = closed;
    move(robot, robot->target[0], robot->target[1], robot->target[2], 0.5);
}

static void say_where_the_box_is(const struct robot *robot, const char *when)
{
    const double *box = yoke_values(&robot->frame, robot->box_pose);
    printf("%-7s t = %.1f s, box at %.3f %.3f %.3f\n", when, robot->frame.time, box[0], box[1],
           box[2]);
}

int main(void)
{
    struct robot robot = {0};
    check(yoke_attach(NULL, NULL, &robot.sim));
    check(yoke_find(robot.sim, "arm/joints/velocity", &robot.velocity));
    check(yoke_find(robot.sim, "arm/sensors/model/bias", &robot.bias));
    check(yoke_find(robot.sim, "arm/sensors/tool/jacobian", &robot.jacobian));
    check(yoke_find(robot.sim, "arm/links/tool/pose", &robot.tool_pose));
    check(yoke_find(robot.sim, "arm/links/tool/twist", &robot.tool_twist));
    check(yoke_find(robot.sim, "box/pose", &robot.box_pose));
    check(yoke_claim(robot.sim, "arm", &robot.controls, NULL));
    check(yoke_latest(robot.sim, &robot.frame));
    memcpy(robot.target, yoke_values(&robot.frame, robot.tool_pose), sizeof robot.target);

    const double *box = yoke_values(&robot.frame, robot.box_pose);
    double x = box[0], y = box[1], z = box[2] + 0.005; /* the fingertips clear the ground */
    say_where_the_box_is(&robot, "found");
    move(&robot, x, y, z + HOVER, 1);
    move(&robot, x, y, z, 1);
    grip(&robot, true);
    move(&robot, x, y, z + HOVER, 1);
    say_where_the_box_is(&robot, "lifted");
    move(&robot, x, -y, z + HOVER, 1.5);
    move(&robot, x, -y, z, 1);
    grip(&robot, false);
    move(&robot, x, -y, z + HOVER, 1);
    say_where_the_box_is(&robot, "placed");
    yoke_detach(robot.sim);
    return 0;
}
