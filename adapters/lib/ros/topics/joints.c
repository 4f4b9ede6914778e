/* /OBJECT/joint_states out, and /OBJECT/joint_commands in. */
#include <string.h>

#include "adapters/lib/ros/inputs.h"
#include "shm/base/text.h"

enum { BY_POSITION, BY_VELOCITY, BY_EFFORT, COLUMNS };
static const char *const COLUMN_NAMES[] = {"position", "velocity", "effort"};

struct states {
    struct ros_array names;
    yoke_signal signals[COLUMNS];
};

struct commands {
    struct stream *stream;
    const yoke_element_info **controls; /* for each of the stream's values */
    double *values;
};

static void produce_states(struct ros_node *node, struct ros_topic *topic, const yoke_frame *frame)
{
    const struct states *states = topic->context;
    size_t count = states->names.count;
    struct ros_joint_state message = {
        .header = ros_header(node, topic, ""),
        .name = states->names,
        .position = {yoke_values(frame, states->signals[BY_POSITION]), count},
        .velocity = {yoke_values(frame, states->signals[BY_VELOCITY]), count},
        .effort = {yoke_values(frame, states->signals[BY_EFFORT]), count},
    };
    ros_publish(node, topic, &message, frame);
}

static void add_states(struct ros_node *node, const char *object)
{
    struct states *states = ARENA_NEW(&node->arena, struct states, 1);
    for (size_t i = 0; i < COLUMNS; i++) {
        const yoke_signal_info *info =
            ros_signal(node, object, arena_format(&node->arena, "joints/%s", COLUMN_NAMES[i]));
        if (!info || !info->size)
            return;
        states->signals[i] = info->signal;
        states->names.count = info->size;
    }
    const char **names = ARENA_NEW(&node->arena, const char *, states->names.count);
    for (size_t i = 0; i < states->names.count; i++)
        names[i] = yoke_label(node->client, states->signals[BY_POSITION], i);
    states->names.items = names;
    ros_add_topic(node, ros_topic_name(node, object, "joint_states"),
                  (struct ros_topic){&ros_joint_state_type, .produce = produce_states}, states);
}

static size_t column_of(yoke_control_mode mode)
{
    if (mode == YOKE_EFFORT || mode == YOKE_ACTUATOR)
        return BY_EFFORT;
    return mode == YOKE_VELOCITY || mode == YOKE_ROTOR ? BY_VELOCITY : BY_POSITION;
}

static int receive_command(const struct commands *commands, const char *name,
                           const struct ros_array columns[COLUMNS], size_t row,
                           struct report *report)
{
    size_t width = commands->stream->width;
    for (size_t i = 0; i < width; i++) {
        const yoke_element_info *control = commands->controls[i];
        if (strcmp(control->label, name) != 0)
            continue;
        /* An MJCF actuator takes what it sets, or failing that its own input as `effort`. */
        bool scaled =
            control->sets && (columns[column_of(control->sets)].count || !columns[BY_EFFORT].count);
        yoke_control_mode mode = scaled ? control->sets : control->mode;
        size_t column = column_of(mode);
        double value = columns[column].count ? ((const double *)columns[column].items)[row] : NAN;
        value /= scaled ? control->scale : 1;
        if (!isfinite(value))
            return report_error(report, NOWHERE, "'%s' is a %s control; give it a finite %s", name,
                                yoke_control_mode_name(mode), COLUMN_NAMES[column]);
        commands->values[i] = value;
        return 0;
    }
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < width; i++)
        hint_offer(&hint, commands->controls[i]->label);
    return report_error(report, NOWHERE, "there is no control '%.80s'; %s", name, hint_text(&hint));
}

static int receive_commands(struct ros_node *node, struct ros_topic *topic, const void *message,
                            struct report *report)
{
    const struct commands *commands = topic->context;
    const struct ros_joint_state *state = message;
    const struct ros_array columns[] = {state->position, state->velocity, state->effort};
    const char *const *names = state->name.items;
    for (size_t i = 0; i < COLUMNS; i++)
        if (columns[i].count && columns[i].count != state->name.count)
            return report_error(report, NOWHERE,
                                "%s has %zu items; expected none, or %zu like name",
                                COLUMN_NAMES[i], columns[i].count, state->name.count);
    for (size_t i = 0; i < commands->stream->width; i++)
        commands->values[i] = NAN;
    for (size_t row = 0; row < state->name.count; row++)
        if (receive_command(commands, names[row], columns, row, report) < 0)
            return -1;
    return stream_submit(node, commands->stream, state->header.stamp, commands->values, report);
}

/* A claim that another client holds is skipped here; a command for it gets the error. */
static void claim_joints(struct ros_node *node, struct ros_topic *topic)
{
    const struct stream *stream = ((const struct commands *)topic->context)->stream;
    for (size_t i = 0; topic->has_peers && i < stream->width; i++)
        controls_claim(node, stream->controls, stream->elements[i], &(struct report){0});
}

/* A base's pose and a gimbal are prescribed too, but are not joints. Nor are a drive's speeds. */
static bool is_for_joints(struct ros_node *node, const yoke_object_info *object,
                          const yoke_element_info *control)
{
    const yoke_sensor_info *drive =
        control->mode == YOKE_VELOCITY ? ros_drive_of(node, object) : NULL;
    if (drive && !strncmp(control->label, drive->name, strlen(drive->name)) &&
        control->label[strlen(drive->name)] == ':')
        return false;
    for (size_t i = 0; control->mode == YOKE_PRESCRIBED && i < object->joint_count; i++)
        if (!strcmp(yoke_joint_at(node->client, object->first_joint + i)->name, control->label))
            return true;
    return control->mode != YOKE_PRESCRIBED;
}

static void add_commands(struct ros_node *node, const yoke_object_info *object)
{
    const struct ros_topic topic = {&ros_joint_state_type, .receive = receive_commands,
                                    .peers_changed = claim_joints};
    const yoke_signal_info *info = ros_signal(node, object->name, "control");
    if (!info || !node->transport->subscribe)
        return;
    struct commands *commands = ARENA_NEW(&node->arena, struct commands, 1);
    commands->controls = ARENA_NEW(&node->arena, const yoke_element_info *, info->size);
    commands->values = ARENA_NEW(&node->arena, double, info->size);
    int *elements = ARENA_NEW(&node->arena, int, info->size);
    size_t width = 0;
    for (size_t i = 0; i < info->size; i++) {
        const yoke_element_info *control = yoke_element_at(node->client, info->signal, i);
        commands->controls[width] = control;
        elements[width] = (int)i;
        width += is_for_joints(node, object, control);
    }
    if (!width)
        return;
    const char *name = ros_topic_name(node, object->name, "joint_commands");
    commands->stream = stream_connect(node, object->name, JOINTS, width,
                                      ros_add_topic(node, name, topic, commands));
    commands->stream->elements = elements;
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        if (object->joint_count && !ros_is_managed(node, object)) {
            add_states(node, object->name);
            add_commands(node, object);
        }
    }
}

const struct ros_module ros_joints_module = {.advertise = advertise};
