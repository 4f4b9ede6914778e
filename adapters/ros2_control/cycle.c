/* The connection, and what it does in each cycle. A cycle allocates nothing. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "connection.h"

/* Wall seconds. A step is waited for only briefly, so that the manager can shut down meanwhile. */
#define COMMAND_TIMEOUT 5.0
#define STEP_TIMEOUT 0.1

struct connection connection;
static bool is_paced;
static char error[PATH_BYTES];

const struct joint_interface JOINT_INTERFACE[] = {
    {"position", YOKE_POSITION}, {"velocity", YOKE_VELOCITY}, {"effort", YOKE_EFFORT}};

int refuse(int result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error, sizeof error, format, arguments);
    va_end(arguments);
    return result;
}

int checked(int result)
{
    return result < 0 ? refuse(result, "%s", yoke_error()) : result;
}

const char *yoke_hardware_error(void)
{
    return error;
}

void yoke_hardware_set_paced(void)
{
    is_paced = true;
}

bool yoke_hardware_is_paced(void)
{
    return is_paced;
}

/* The role depends on the clock's mode, so an observer looks at that first. */
static int attach(double period)
{
    yoke_options options = yoke_default_options();
    options.name = "ros2_control"; /* by which `yoke ros2` knows which robots to leave alone */
    options.role = YOKE_OBSERVER;
    options.timeout = COMMAND_TIMEOUT;
    yoke_client *observer;
    int result = checked(yoke_attach(NULL, &options, &observer));
    if (result < 0)
        return result;
    const yoke_world_info *world = yoke_world(observer);
    connection.is_writer = world->mode == YOKE_REALTIME && !is_paced;
    options.role = connection.is_writer ? YOKE_WRITER : YOKE_CONTROLLER;
    options.period = connection.is_writer ? 0 : period;
    if (yoke_copies(observer))
        result = refuse(YOKE_ERROR_INVALID, "ros2_control drives one world; run it without copies");
    else if ((result = checked(yoke_attach(world->name, &options, &connection.client))) ==
             YOKE_ERROR_INVALID)
        refuse(result, "%s; change the manager's update_rate, or the scene's step", yoke_error());
    yoke_detach(observer);
    return result;
}

int yoke_hardware_open(double period)
{
    int result = connection.users ? YOKE_OK : attach(period);
    if (result < 0)
        return result;
    connection.users++;
    yoke_latest(connection.client, &connection.frame);
    return YOKE_OK;
}

void yoke_hardware_close(void)
{
    if (--connection.users)
        return;
    yoke_detach(connection.client);
    free(connection.states);
    free(connection.joints);
    free(connection.switches);
    connection = (struct connection){0};
}

bool yoke_hardware_is_lockstep(void)
{
    return yoke_world(connection.client)->mode == YOKE_LOCKSTEP;
}

double yoke_hardware_time(void)
{
    return connection.frame.time;
}

/* ---- States. Quaternions are w x y z. */

static void multiply(const double a[4], const double b[4], double product[4])
{
    product[0] = a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3];
    product[1] = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2];
    product[2] = a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1];
    product[3] = a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0];
}

/* Rz(yaw) Ry(pitch) Rx(roll) */
static void quaternion_of(const double rpy[3], double quaternion[4])
{
    double turns[3][4] = {{0}}, both[4];
    for (size_t i = 0; i < 3; i++) {
        turns[i][0] = cos(rpy[i] / 2);
        turns[i][1 + i] = sin(rpy[i] / 2);
    }
    multiply(turns[2], turns[1], both);
    multiply(both, turns[0], quaternion);
}

static void relative_pose(const double base[7], const double pose[7], double relative[7])
{
    double inverse[4] = {base[3], -base[4], -base[5], -base[6]}, half[4], turned[4];
    double offset[4] = {0, pose[0] - base[0], pose[1] - base[1], pose[2] - base[2]};
    multiply(inverse, offset, half);
    multiply(half, base + 3, turned);
    for (size_t i = 0; i < 3; i++)
        relative[i] = turned[1 + i];
    multiply(inverse, pose + 3, relative + 3);
}

double yoke_hardware_state(int index)
{
    const struct state *state = &connection.states[index];
    const double *values = yoke_values(&connection.frame, state->signal);
    double computed[7];
    if (state->kind == STATE_ELEMENT)
        return values[state->element];
    if (state->kind == STATE_QUATERNION_OF_RPY)
        quaternion_of(values, computed);
    else
        relative_pose(yoke_values(&connection.frame, state->base), values, computed);
    return computed[state->element];
}

/* ---- Commands */

yoke_control_mode mode_of(const yoke_element_info *control)
{
    if (control->mode == YOKE_PRESCRIBED)
        return YOKE_POSITION;
    if (control->mode == YOKE_ROTOR)
        return YOKE_VELOCITY;
    return control->mode == YOKE_ACTUATOR ? control->sets : control->mode;
}

bool is_switchable(const yoke_element_info *control)
{
    return control->mode == YOKE_EFFORT || control->mode == YOKE_VELOCITY ||
           control->mode == YOKE_POSITION;
}

void yoke_hardware_command(int index, double value)
{
    connection.joints[index / JOINT_INTERFACES].commands[index % JOINT_INTERFACES] = value;
}

/* Writes the draft, and returns the mode that it is for. Without a command, a position servo keeps
 * its target and a velocity servo stops. An effort motor would let go, so it becomes a servo. */
static yoke_control_mode write_draft(const struct joint *joint, const yoke_element_info *control)
{
    for (size_t i = 0; i < JOINT_INTERFACES; i++) {
        if (isfinite(joint->commands[i])) {
            *joint->draft = joint->commands[i] / (control->sets ? control->scale : 1);
            return JOINT_INTERFACE[i].mode;
        }
    }
    if (control->mode == YOKE_EFFORT) {
        *joint->draft = yoke_values(&connection.frame, joint->positions)[joint->axis];
        return YOKE_POSITION;
    }
    if (mode_of(control) != YOKE_POSITION)
        *joint->draft = 0;
    return mode_of(control);
}

/* The directory has the motors' present modes, also after a reset has put back the scene's. */
static int commit(void)
{
    size_t count = 0;
    if (connection.frame.generation != yoke_world(connection.client)->generation)
        yoke_refresh(connection.client);
    for (size_t i = 0; i < connection.joint_count; i++) {
        struct joint *joint = &connection.joints[i];
        const yoke_element_info *control =
            yoke_element_at(connection.client, joint->control, joint->element);
        if (control && (joint->next_mode = write_draft(joint, control)) != mode_of(control))
            connection.switches[count++] = (yoke_override){joint->mode_path, &joint->next_mode, 1};
    }
    int result = count ? yoke_set(connection.client, connection.switches, count) : YOKE_OK;
    if (count)
        yoke_refresh(connection.client);
    return result == YOKE_OK ? yoke_commit(connection.client) : result;
}

int yoke_hardware_step(void)
{
    int result = connection.is_pending ? YOKE_OK : commit();
    if (result < 0)
        return checked(result);
    if (result == YOKE_RESET) /* a switch met it, and nothing was committed */
        return (result = yoke_latest(connection.client, &connection.frame)) < 0 ? checked(result)
                                                                                : YOKE_RESET;
    result = yoke_wait(connection.client, STEP_TIMEOUT, &connection.frame);
    connection.is_pending = result < 0;
    return checked(result);
}

/* While time stands, the manager goes on with the states that it has. */
int yoke_hardware_before_read(void)
{
    if (connection.is_writer)
        return checked(yoke_latest(connection.client, &connection.frame));
    if (is_paced || !connection.has_written)
        return YOKE_OK;
    connection.has_written = false;
    int result = yoke_hardware_step();
    return result == YOKE_ERROR_TIMEOUT ? YOKE_OK : result;
}

int yoke_hardware_after_write(void)
{
    connection.has_written = true;
    return connection.is_writer ? checked(commit()) : YOKE_OK;
}
