/* Flies a quadrotor to a point above and beside its start, and hovers there.
 *
 *     yoke run fixtures/quad.yaml -- build/examples/hover [SECONDS]
 *     yoke run x500/model.sdf -- build/examples/hover
 *
 * It works on any X or + layout of four rotors, the first controls of the first object that has
 * any. Their places come from the frame; their senses and their thrust are found by trial. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <yoke.h>

#define GRAVITY 9.81
#define PERIOD 0.004       /* s */
#define TORQUE_RATIO 0.016 /* m, from a propeller's thrust to its drag torque; a guess will do */

enum { ROTORS = 4 };

/* Natural frequencies in rad/s, each well below that of the loop inside it. */
static const double POSITION_RATE = 1.8, TURN_RATES[3] = {9, 9, 2};
static const double GOAL[3] = {1, -0.5, 2};

struct quad {
    const yoke_object_info *object;
    yoke_signal pose, twist;
    double *speeds; /* in the segment */
    double inertia[3];
    double shares[ROTORS][3]; /* each rotor's thrust for a unit torque about each axis */
    double hover_speed;
};

static int check(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    return result;
}

static double clamp(double value, double bound)
{
    return fmin(fmax(value, -bound), bound);
}

/* A vector of the world in the body's axes, given the body's pose. */
static void into_body(const double pose[7], const double world[3], double body[3])
{
    const double *q = pose + 4;
    double twice[3];
    for (int i = 0; i < 3; i++)
        twice[i] = 2 * (world[(i + 1) % 3] * q[(i + 2) % 3] - world[(i + 2) % 3] * q[(i + 1) % 3]);
    for (int i = 0; i < 3; i++)
        body[i] = world[i] + pose[3] * twice[i] + twice[(i + 1) % 3] * q[(i + 2) % 3] -
                  twice[(i + 2) % 3] * q[(i + 1) % 3];
}

static yoke_signal find(yoke_client *sim, const char *object, const char *name)
{
    char path[256];
    yoke_signal signal;
    snprintf(path, sizeof path, "%s/%s", object, name);
    check(yoke_find(sim, path, &signal));
    return signal;
}

static void take_over(yoke_client *sim, struct quad *quad)
{
    for (size_t i = 0; (quad->object = yoke_object_at(sim, i)) && !quad->object->joint_count;)
        i++;
    if (!quad->object)
        errx(1, "no object has rotors");
    const yoke_link_info *body = yoke_link_at(sim, quad->object->root_link);
    yoke_signal control = find(sim, quad->object->name, "control");
    for (size_t i = 0; i < ROTORS; i++)
        if (i >= yoke_size(sim, control) || yoke_element_at(sim, control, i)->mode != YOKE_ROTOR)
            errx(1, "the first four controls of '%s' are not rotors", quad->object->name);
    quad->pose = body->pose;
    quad->twist = body->twist;
    for (int i = 0; i < 3; i++)
        quad->inertia[i] = body->inertia[i];
    check(yoke_claim(sim, quad->object->name, &quad->speeds, NULL));
}

/* Speeds the rotors up together until the body lifts off, which is a little above hovering. */
static void spin_up(yoke_client *sim, struct quad *quad, yoke_frame *frame)
{
    while (frame->time < 0.5 || yoke_values(frame, quad->twist)[2] < 0.02) {
        if (frame->time > 10)
            errx(1, "the rotors cannot lift '%s'", quad->object->name);
        quad->hover_speed += 300 * PERIOD;
        for (int i = 0; i < ROTORS; i++)
            quad->speeds[i] = quad->hover_speed;
        check(yoke_step(sim, frame));
    }
}

/* In a symmetric layout the three torques are independent, so each is shared out by leverage. */
static void read_airframe(yoke_client *sim, struct quad *quad, const yoke_frame *frame)
{
    const yoke_object_info *object = quad->object;
    const double *pose = yoke_values(frame, quad->pose);
    yoke_signal control = find(sim, object->name, "control");
    yoke_signal velocity = find(sim, object->name, "joints/velocity");
    double squares[3] = {0};
    for (size_t i = 0; i < ROTORS; i++) {
        size_t axis = (size_t)check(yoke_index(sim, velocity, yoke_label(sim, control, i)));
        const yoke_joint_info *joint;
        for (size_t j = object->first_joint;
             (joint = yoke_joint_at(sim, j))->first_axis != axis || !joint->axis_count;)
            j++;
        const double *hub = yoke_values(frame, yoke_link_at(sim, joint->child_link)->pose);
        double arm[3], *lever = quad->shares[i];
        into_body(pose, (double[]){hub[0] - pose[0], hub[1] - pose[1], hub[2] - pose[2]}, arm);
        lever[0] = arm[1];
        lever[1] = -arm[0];
        lever[2] = -copysign(TORQUE_RATIO, yoke_values(frame, velocity)[axis]);
        for (int k = 0; k < 3; k++)
            squares[k] += lever[k] * lever[k];
    }
    for (size_t i = 0; i < ROTORS; i++)
        for (int k = 0; k < 3; k++)
            quad->shares[i][k] /= squares[k];
}

/* Position gives an acceleration; the body turns its z axis to that, and its nose to the east. */
static void steer(struct quad *quad, const double goal[3], const yoke_frame *frame)
{
    const double *pose = yoke_values(frame, quad->pose), *twist = yoke_values(frame, quad->twist);
    double wanted[3], push[3], east[3], spin[3];
    for (int i = 0; i < 3; i++)
        wanted[i] = clamp(POSITION_RATE * (POSITION_RATE * (goal[i] - pose[i]) - 2 * twist[i]), 3);
    quad->hover_speed *= 1 + 0.03 * wanted[2] * PERIOD; /* the integral term */
    wanted[2] += GRAVITY;
    into_body(pose, wanted, push);
    into_body(pose, (double[]){1, 0, 0}, east);
    into_body(pose, twist + 3, spin);
    double turn[3] = {atan2(-push[1], push[2]), atan2(push[0], push[2]), atan2(east[1], east[0])};
    double mass = quad->object->mass;
    for (int i = 0; i < ROTORS; i++) {
        double thrust = mass * push[2] / ROTORS;
        for (int k = 0; k < 3; k++)
            thrust += quad->shares[i][k] * quad->inertia[k] * TURN_RATES[k] *
                      (TURN_RATES[k] * turn[k] - 2 * spin[k]);
        quad->speeds[i] = quad->hover_speed * sqrt(fmax(thrust, 0) * ROTORS / (mass * GRAVITY));
    }
}

int main(int count, char **words)
{
    double seconds = count > 1 ? strtod(words[1], NULL) : 20, goal[3];
    yoke_options options = yoke_default_options();
    options.period = PERIOD;
    yoke_client *sim;
    yoke_frame frame;
    struct quad quad = {0};
    check(yoke_attach(NULL, &options, &sim));
    take_over(sim, &quad);
    check(yoke_latest(sim, &frame));
    for (int i = 0; i < 3; i++)
        goal[i] = yoke_values(&frame, quad.pose)[i] + GOAL[i];
    spin_up(sim, &quad, &frame);
    read_airframe(sim, &quad, &frame);
    while (frame.time < seconds) {
        steer(&quad, goal, &frame);
        check(yoke_step(sim, &frame));
    }
    const double *pose = yoke_values(&frame, quad.pose);
    double error = hypot(hypot(pose[0] - goal[0], pose[1] - goal[1]), pose[2] - goal[2]);
    printf("%s hovers %.1f mm from its goal, with its rotors at %.1f rad/s\n", quad.object->name,
           error * 1000, quad.hover_speed);
    yoke_detach(sim);
    return error < 0.05 ? 0 : 1;
}
