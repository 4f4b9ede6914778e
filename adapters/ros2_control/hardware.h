/* A simulation as ros2_control's hardware: its state and command interfaces, and its cycle. This is
 * all of the logic, and needs only libyoke. system.cc and node.cc fit it to ROS's classes.
 *
 * A description may have several <ros2_control> blocks for one robot, and time must move once for
 * all of them. So a process has one connection, which its components share. Only one thread may use
 * it at a time. A function that returns int gives a yoke_result unless it says otherwise, and after
 * an error yoke_hardware_error() has the reason. */
#ifndef YOKE_ROS2_CONTROL_HARDWARE_H
#define YOKE_ROS2_CONTROL_HARDWARE_H

#include <yoke.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *yoke_hardware_error(void);

/* Says, before any component opens, that the program's own loop calls yoke_hardware_step. The
 * simulation then paces the controller manager, and not the other way round. */
void yoke_hardware_set_paced(void);
bool yoke_hardware_is_paced(void);

/* Each component opens once and closes once. The first gives the seconds between cycles. */
int yoke_hardware_open(double period);
void yoke_hardware_close(void);

/* These need the connection to be open. The time is that of the states. */
bool yoke_hardware_is_lockstep(void);
double yoke_hardware_time(void);

/* An interface, such as the "position" of "elbow", or the "force.x" of "wrist_sensor". */
struct yoke_interface {
    const char *object;    /* decides if several objects have the component; may be "" */
    const char *component; /* a joint or a sensor */
    const char *name;
    const char *frame; /* the sensor's parameter `frame_id`, or "" */
};

/* Each returns the interface's index; or YOKE_ERROR_UNSUPPORTED if it is not simulated, which the
 * rest of the robot can do without; or another error. Adding a command claims its control. */
int yoke_hardware_add_joint_state(struct yoke_interface interface);
int yoke_hardware_add_sensor_state(struct yoke_interface interface);
int yoke_hardware_add_command(struct yoke_interface interface);

/* Reads the frame in place. */
double yoke_hardware_state(int index);

/* It holds until it is set again. NaN is no command. Of a joint's commands, the first of position,
 * velocity and effort counts, and switches its motor to that mode. With none, it is held still. */
void yoke_hardware_command(int index, double value);

/* Applies the commands, and waits for the states of one period later. Returns YOKE_RESET with the
 * new epoch's states. After YOKE_ERROR_TIMEOUT or _FAULTED, call it again to go on waiting. */
int yoke_hardware_step(void);

/* For a component to call before it reads its states, and after it has set its commands. They do
 * nothing if the manager is paced. Otherwise they step a lockstep simulation once for each cycle,
 * and keep up with one in realtime. */
int yoke_hardware_before_read(void);
int yoke_hardware_after_write(void);

/* A <ros2_control> block with the joints and sensors of the object `name`, or else of the only one
 * with controls. It needs no open connection. Free the text; it is NULL after an error. */
char *yoke_hardware_describe(const char *name);

#ifdef __cplusplus
}
#endif

#endif
