/* What the readers of Gazebo's tags share. Private to this folder. */
#ifndef YOKE_FORMATS_GAZEBO_READERS_H
#define YOKE_FORMATS_GAZEBO_READERS_H

#include "kernel/formats/gazebo/gazebo.h"

/* A reader returns 0, -1 with an error, or this after a warning. */
enum { LEFT_OUT = 1 };

/* A <sensor> or a <plugin>, while it is read. */
struct reading {
    const struct tag_holder *holder;
    struct loader *loader;
    struct report *report;
    const struct xml *element;
    const struct xml *block; /* of a sensor, the child with its settings, such as <imu>; or NULL */
    struct model_part part;  /* that it is on */
    struct device_description *device; /* that it describes or adds to; or NULL */
};

/* values.c */
void reading_set(const struct reading *reading, const char *key, const double *values,
                 size_t count);

/* Sets a key of the form KEY_JOINTS to the joints that are named by those children of `parent`
 * whose tags are in the list. One that the model lacks, or that has several axes, is left out. */
void reading_set_joints(const struct reading *reading, const char *key, const struct xml *parent,
                        const char *tags);

/* These read the text at `path` in `parent`, and leave the values alone if there is none. */
int reading_numbers(const struct reading *reading, const struct xml *parent, const char *path,
                    double *values, size_t count);
int reading_switch(const struct reading *reading, const struct xml *parent, const char *path,
                   bool *value);

/* The index of the child's text among the words, which end with NULL; 0 if it has none. */
int reading_choice(const struct reading *reading, const char *path, const char *const *words);

/* The first child that has one of these names, which stand between spaces; or NULL. */
const struct xml *child_among(const struct xml *parent, const char *names);

/* That child's text, unless it has none. */
const char *text_among(const struct xml *parent, const char *names, const char *otherwise);

/* Sets a quantity's noise, bias, drift and resolution from 1 or 3 <noise>, which may be NULL. */
int read_noise(const struct reading *reading, const char *quantity, const struct xml *const *noises,
               size_t count);

/* sensor.c. Gives the device a name that is free in its model, and adds it there. */
int add_device(const struct reading *reading, const char *name);

/* autopilot.c. The last is for any plugin: it notes the number of a motor or a servo. */
int read_ardupilot_plugin(struct reading *reading);
int read_mavlink_interface(struct reading *reading);
void read_actuator_number(const struct reading *reading);

/* optics.c */
int read_camera(struct reading *reading);
int read_lidar(struct reading *reading);

/* plugins.c: those in a <sensor>, which add to its description. */
int read_sensor_plugins(const struct reading *sensor);

/* drives.c. The drive of the joint that `element` names, to change; NULL after a warning. It gets
 * this mode unless it has one. */
struct file_drive *drive_of(const struct tag_holder *holder, const struct xml *element,
                            const char *joint, yoke_control_mode mode);
int read_speed_controller(struct reading *reading);
int read_position_controller(struct reading *reading);
int read_trajectory_controller(struct reading *reading);

/* wheels.c */
#define WHEEL_TAGS                                                                                 \
    "left_joint right_joint leftJoint rightJoint leftFrontJoint rightFrontJoint "                  \
    "leftRearJoint rightRearJoint front_left_joint front_right_joint back_left_joint "             \
    "back_right_joint"
#define STEERING_TAGS "left_steering_joint right_steering_joint"
#define WHEEL_TORQUE_TAGS "max_wheel_torque wheelTorque torque"
int read_wheel_drive(struct reading *reading);
int read_planar_move(struct reading *reading);
int read_controller_files(struct reading *reading);

/* ros_names.c. The first gives the device a ROS name, unless that is NULL or none that ROS could
 * take; of several with one key, the last counts. The second does so for a topic, after the
 * remappings and the namespace of the plugin that is being read. */
void reading_name(const struct reading *reading, const char *key, const char *name);
void reading_topic(const struct reading *reading, const char *key, const char *topic);
void read_sensor_names(const struct reading *reading);
void read_plugin_names(const struct reading *reading); /* of a plugin for a sensor */

#endif
