/* Finds the signals and controls that ros2_control's interfaces stand for. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "connection.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The names that ros2_control's semantic components use, before ".x" and so on. */
static const struct quantity {
    const char *name, *sensor_type, *signal, *axes;
} QUANTITIES[] = {
    {"orientation", "imu", "rpy", "wxyz"},
    {"angular_velocity", "imu", "angular_velocity", "xyz"},
    {"linear_acceleration", "imu", "acceleration", "xyz"},
    {"force", "force_torque", "force", "xyz"},
    {"torque", "force_torque", "torque", "xyz"},
};

/* The element with this label in "OBJECT/REST", or a negative error. */
static int find_element(yoke_client *client, const char *object, const char *rest,
                        const char *label, yoke_signal *signal)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", object, rest);
    int result = yoke_find(client, path, signal);
    return result < 0 || !label ? result : yoke_index(client, *signal, label);
}

/* Finds the object that has this element, or with no label this signal. */
static int find_object(struct yoke_interface interface, const char *rest, const char *label,
                       const char **name)
{
    const yoke_object_info *object;
    size_t count = 0;
    for (size_t i = 0; (object = yoke_object_at(connection.client, i)); i++) {
        if (find_element(connection.client, object->name, rest, label, &(yoke_signal){0}) < 0)
            continue;
        *name = object->name;
        if (!strcmp(object->name, interface.object))
            return YOKE_OK;
        count++;
    }
    if (count > 1)
        return refuse(YOKE_ERROR_INVALID,
                      "several objects have '%s'; run the manager in the namespace of one, as in "
                      "/%s, or give the hardware the parameter 'object'",
                      interface.component, *name);
    return count ? YOKE_OK
                 : refuse(YOKE_ERROR_NOT_FOUND,
                          "the simulation has no joint '%s' with one axis; run it from the file "
                          "that robot_description comes from, with the same arguments",
                          interface.component);
}

static int unsimulated(struct yoke_interface interface, const char *why)
{
    return refuse(YOKE_ERROR_UNSUPPORTED, "%s/%s is not simulated: %s", interface.component,
                  interface.name, why);
}

static int add_state(struct state state)
{
    struct state *all = realloc(connection.states, (connection.state_count + 1) * sizeof state);
    if (!all)
        return refuse(YOKE_ERROR_SYSTEM, "out of memory");
    connection.states = all;
    all[connection.state_count] = state;
    return (int)connection.state_count++;
}

/* Finds the joint's object, and returns the interface's index in JOINT_INTERFACE. */
static int find_joint(struct yoke_interface interface, const char **object)
{
    int result = find_object(interface, "joints/position", interface.component, object);
    for (int i = 0; result >= 0 && i < JOINT_INTERFACES; i++)
        if (!strcmp(interface.name, JOINT_INTERFACE[i].name))
            return i;
    return result < 0 ? result
                      : unsimulated(interface, "joints have position, velocity and effort");
}

int yoke_hardware_add_joint_state(struct yoke_interface interface)
{
    const char *object = "";
    int result = find_joint(interface, &object);
    if (result < 0)
        return result;
    char rest[PATH_BYTES];
    snprintf(rest, sizeof rest, "joints/%s", interface.name);
    struct state state = {.kind = STATE_ELEMENT};
    result = find_element(connection.client, object, rest, interface.component, &state.signal);
    state.element = (size_t)result;
    return result < 0 ? checked(result) : add_state(state);
}

/* The index in `axes` of the letter after "QUANTITY.", or -1. */
static int axis_in(const char *name, const char *quantity, const char *axes)
{
    size_t length = strlen(quantity);
    if (strncmp(name, quantity, length) != 0 || name[length] != '.' || strlen(name) != length + 2)
        return -1;
    const char *axis = strchr(axes, name[length + 1]);
    return axis ? (int)(axis - axes) : -1;
}

/* The link whose name is the first `length` bytes of `start` and then `end`, or NULL. */
static const yoke_link_info *find_link(const char *object, const char *start, size_t length,
                                       const char *end)
{
    const yoke_link_info *link, *found = NULL;
    for (size_t i = 0; (link = yoke_link_at(connection.client, i)); i++)
        if (!strncmp(link->name, start, length) && !strcmp(link->name + length, end) &&
            (!found || !strcmp(yoke_object_at(connection.client, link->object)->name, object)))
            found = link;
    return found;
}

/* A pose is that of the link `frame_id` in the world. Without one it is an arm's tool, in
 * ROS-Industrial's frames: `tool0` in `base`, both with the prefix that the sensor's name has. */
static int add_pose_state(struct yoke_interface interface, size_t element)
{
    struct state state = {STATE_ELEMENT, .element = element};
    const yoke_link_info *link = find_link(interface.object, "", 0, interface.frame), *base = NULL;
    for (size_t length = strlen(interface.component); !*interface.frame && !base && length-- > 0;)
        if ((link = find_link(interface.object, interface.component, length, "tool0")))
            base = find_link(interface.object, interface.component, length, "base");
    if (!link || (!*interface.frame && !base))
        return unsimulated(interface, "give the sensor a parameter frame_id that names a link");
    state.signal = link->pose;
    if (base) {
        state.kind = STATE_RELATIVE_POSE;
        state.base = base->pose;
    }
    return add_state(state);
}

int yoke_hardware_add_sensor_state(struct yoke_interface interface)
{
    for (const struct quantity *each = QUANTITIES; each < QUANTITIES + COUNT_OF(QUANTITIES);
         each++) {
        int axis = axis_in(interface.name, each->name, each->axes);
        if (axis < 0)
            continue;
        char rest[PATH_BYTES];
        snprintf(rest, sizeof rest, "sensors/%s/%s", interface.component, each->signal);
        const char *object = "";
        int result = find_object(interface, rest, NULL, &object);
        bool is_orientation = each == QUANTITIES;
        if (result == YOKE_ERROR_NOT_FOUND)
            return is_orientation ? add_pose_state(interface, 3 + (size_t)axis)
                                  : unsimulated(interface, "the scene has no such sensor");
        struct state state = {is_orientation ? STATE_QUATERNION_OF_RPY : STATE_ELEMENT,
                              .element = (size_t)axis};
        find_element(connection.client, object, rest, NULL, &state.signal);
        return result < 0 ? result : add_state(state);
    }
    int axis = axis_in(interface.name, "position", "xyz");
    return axis < 0 ? unsimulated(interface, "sensors are IMUs, force sensors and poses")
                    : add_pose_state(interface, (size_t)axis);
}

static int claim_control(struct joint *joint)
{
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(connection.client, i)); i++) {
        for (size_t k = 0; k < group->count; k++) {
            if (memcmp(&group->control, &joint->control, sizeof joint->control) != 0 ||
                group->elements[k] != joint->element)
                continue;
            int result = checked(yoke_claim(connection.client, group->name, &joint->draft, NULL));
            joint->draft += result < 0 ? 0 : k;
            return result;
        }
    }
    return refuse(YOKE_ERROR_NOT_FOUND, "nobody can claim '%s'", joint->mode_path);
}

/* Returns its index. */
static int add_joint(struct joint joint)
{
    size_t count = connection.joint_count;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(connection.joints[i].mode_path, joint.mode_path))
            return (int)i;
    int result = claim_control(&joint);
    if (result < 0)
        return result;
    struct joint *joints = realloc(connection.joints, (count + 1) * sizeof joint);
    connection.joints = joints ? joints : connection.joints;
    yoke_override *switches = realloc(connection.switches, (count + 1) * sizeof *switches);
    connection.switches = switches ? switches : connection.switches;
    if (!joints || !switches)
        return refuse(YOKE_ERROR_SYSTEM, "out of memory");
    joints[count] = joint;
    yoke_latest(connection.client, &connection.frame); /* the one at which time now waits */
    return (int)connection.joint_count++;
}

static bool takes(const yoke_element_info *control, int interface)
{
    return is_switchable(control) || mode_of(control) == JOINT_INTERFACE[interface].mode;
}

int yoke_hardware_add_command(struct yoke_interface interface)
{
    yoke_client *client = connection.client;
    const char *object = "", *name = interface.component;
    int kind = find_joint(interface, &object);
    if (kind < 0)
        return kind;
    struct joint joint = {.commands = {NAN, NAN, NAN}};
    int element = find_element(client, object, "control", name, &joint.control);
    if (element < 0)
        return unsimulated(interface,
                           "it is a mimic joint, or the scene's `controls` leave it out");
    joint.element = (size_t)element;
    joint.axis = (size_t)find_element(client, object, "joints/position", name, &joint.positions);
    if (!takes(yoke_element_at(client, joint.control, joint.element), kind))
        return unsimulated(interface, "its control has another mode, which cannot be switched");
    snprintf(joint.mode_path, sizeof joint.mode_path, "%s/control/mode[%s]", object, name);
    int index = add_joint(joint);
    return index < 0 ? index : index * JOINT_INTERFACES + kind;
}

/* ---- A description, for a robot whose file has none */

static void open_tag(FILE *out, const char *tag, const char *name)
{
    fprintf(out, "<%s name=\"", tag);
    for (; *name; name++)
        fprintf(out, strchr("&<\"", *name) ? "&#%d;" : "%c", *name);
    fputs("\">", out);
}

static void describe_joint(FILE *out, yoke_client *client, const char *object, const char *joint)
{
    yoke_signal control;
    int element = find_element(client, object, "control", joint, &control);
    open_tag(out, "joint", joint);
    for (int i = 0; i < JOINT_INTERFACES; i++) {
        if (element >= 0 && takes(yoke_element_at(client, control, (size_t)element), i))
            fprintf(out, "<command_interface name=\"%s\"/>", JOINT_INTERFACE[i].name);
        fprintf(out, "<state_interface name=\"%s\"/>", JOINT_INTERFACE[i].name);
    }
    fputs("</joint>\n", out);
}

static void describe_sensor(FILE *out, const yoke_sensor_info *sensor)
{
    bool is_open = false;
    for (const struct quantity *each = QUANTITIES; each < QUANTITIES + COUNT_OF(QUANTITIES);
         each++) {
        if (strcmp(each->sensor_type, sensor->type) != 0)
            continue;
        if (!is_open)
            open_tag(out, "sensor", sensor->name);
        is_open = true;
        for (const char *axis = each->axes; *axis; axis++)
            fprintf(out, "<state_interface name=\"%s.%c\"/>", each->name, *axis);
    }
    fputs(is_open ? "</sensor>\n" : "", out);
}

static const yoke_object_info *find_robot(yoke_client *client, const char *name)
{
    const yoke_object_info *object, *found = NULL;
    size_t count = 0;
    for (size_t i = 0; (object = yoke_object_at(client, i)); i++) {
        if (!strcmp(object->name, name))
            return object;
        if (object->joint_count &&
            find_element(client, object->name, "control", NULL, &(yoke_signal){0}) >= 0) {
            found = object;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

char *yoke_hardware_describe(const char *name)
{
    yoke_client *client;
    if (checked(yoke_open(NULL, &client)) < 0)
        return NULL;
    const yoke_object_info *object = find_robot(client, name);
    char *text = NULL;
    size_t size;
    FILE *out = object ? open_memstream(&text, &size) : NULL;
    if (out) {
        fputs("<ros2_control name=\"yoke_hardware\" type=\"system\"><hardware/>\n", out);
        for (size_t i = 0; i < object->joint_count; i++) {
            const yoke_joint_info *joint = yoke_joint_at(client, object->first_joint + i);
            if (joint->axis_count == 1)
                describe_joint(out, client, object->name, joint->name);
        }
        const yoke_sensor_info *sensor;
        for (size_t i = 0; (sensor = yoke_sensor_at(client, i)); i++)
            if (yoke_object_at(client, sensor->object) == object)
                describe_sensor(out, sensor);
        fputs("</ros2_control>\n", out);
        fclose(out);
    } else {
        refuse(YOKE_ERROR_NOT_FOUND, "the simulation has no robot, or several; run the manager in "
                                     "the namespace of one");
    }
    yoke_detach(client);
    return text;
}
