/* /OBJECT/joint_states out, and /OBJECT/joint_commands in. */
#include <string.h>

#include "adapters/rosbridge/bridge/inputs.h"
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

static void produce_states(struct bridge *bridge, struct topic *topic, const yoke_frame *frame)
{
    const struct states *states = topic->context;
    size_t count = states->names.count;
    struct ros_joint_state message = {
        .header = bridge_header(bridge, topic, frame->time, ""),
        .name = states->names,
        .position = {yoke_values(frame, states->signals[BY_POSITION]), count},
        .velocity = {yoke_values(frame, states->signals[BY_VELOCITY]), count},
        .effort = {yoke_values(frame, states->signals[BY_EFFORT]), count},
    };
    topic_publish(&bridge->hub, topic, &message, (struct origin){.frame = frame});
}

static void offer_states(struct bridge *bridge, const char *object)
{
    static const struct offer offer = {&ros_joint_state_type, .produce = produce_states};
    struct states *states = ARENA_NEW(&bridge->offered, struct states, 1);
    for (size_t i = 0; i < COLUMNS; i++) {
        const yoke_signal_info *info = bridge_signal(
            bridge, object, arena_format(&bridge->offered, "joints/%s", COLUMN_NAMES[i]));
        if (!info || !info->size)
            return;
        states->signals[i] = info->signal;
        states->names.count = info->size;
    }
    const char **names = ARENA_NEW(&bridge->offered, const char *, states->names.count);
    for (size_t i = 0; i < states->names.count; i++)
        names[i] = yoke_label(bridge->client, states->signals[BY_POSITION], i);
    states->names.items = names;
    bridge_offer(bridge, bridge_topic_name(bridge, object, "joint_states"), &offer, states);
}

static size_t column_of(yoke_control_mode mode)
{
    if (mode == YOKE_EFFORT || mode == YOKE_ACTUATOR)
        return BY_EFFORT;
    return mode == YOKE_VELOCITY || mode == YOKE_ROTOR ? BY_VELOCITY : BY_POSITION;
}

static int take_command(const struct commands *commands, const char *name,
                        const struct ros_array columns[COLUMNS], size_t row, struct report *report)
{
    size_t width = commands->stream->width;
    for (size_t i = 0; i < width; i++) {
        const yoke_element_info *control = commands->controls[i];
        if (strcmp(control->label, name) != 0)
            continue;
        size_t column = column_of(control->mode);
        double value = columns[column].count ? ((const double *)columns[column].items)[row] : NAN;
        if (!isfinite(value))
            return report_error(report, NOWHERE, "'%s' is a %s control; give it a finite %s", name,
                                yoke_control_mode_name(control->mode), COLUMN_NAMES[column]);
        commands->values[i] = value;
        return 0;
    }
    struct hint hint = {.wrong = name};
    for (size_t i = 0; i < width; i++)
        hint_offer(&hint, commands->controls[i]->label);
    return report_error(report, NOWHERE, "there is no control '%.80s'; %s", name, hint_text(&hint));
}

static int take_commands(struct bridge *bridge, struct topic *topic, const void *message,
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
        if (take_command(commands, names[row], columns, row, report) < 0)
            return -1;
    return stream_submit(bridge, commands->stream, state->header.stamp, commands->values, report);
}

/* What others hold is left to them; a command for it will be told so. */
static void attend_commands(struct bridge *bridge, struct topic *topic)
{
    const struct stream *stream = ((const struct commands *)topic->context)->stream;
    for (size_t i = 0; topic->publishers && i < stream->width; i++)
        hand_claim(bridge, stream->hand, stream->elements[i], &(struct report){0});
}

/* A base's pose and a gimbal are prescribed too, but are no joints. */
static bool is_for_joints(struct bridge *bridge, const yoke_object_info *object,
                          const yoke_element_info *control)
{
    for (size_t i = 0; control->mode == YOKE_PRESCRIBED && i < object->joint_count; i++)
        if (!strcmp(yoke_joint_at(bridge->client, object->first_joint + i)->name, control->label))
            return true;
    return control->mode != YOKE_PRESCRIBED;
}

static void offer_commands(struct bridge *bridge, const yoke_object_info *object)
{
    static const struct offer offer = {&ros_joint_state_type, .consume = take_commands,
                                       .attend = attend_commands};
    const yoke_signal_info *info = bridge_signal(bridge, object->name, "control");
    if (!info)
        return;
    struct commands *commands = ARENA_NEW(&bridge->offered, struct commands, 1);
    commands->controls = ARENA_NEW(&bridge->offered, const yoke_element_info *, info->size);
    commands->values = ARENA_NEW(&bridge->offered, double, info->size);
    int *elements = ARENA_NEW(&bridge->offered, int, info->size);
    size_t width = 0;
    for (size_t i = 0; i < info->size; i++) {
        const yoke_element_info *control = yoke_element_at(bridge->client, info->signal, i);
        commands->controls[width] = control;
        elements[width] = (int)i;
        width += is_for_joints(bridge, object, control);
    }
    if (!width)
        return;
    const char *name = bridge_topic_name(bridge, object->name, "joint_commands");
    commands->stream = stream_offer(bridge, object->name, JOINTS, width,
                                    bridge_offer(bridge, name, &offer, commands));
    commands->stream->elements = elements;
}

static int offer_joints(struct bridge *bridge, void *state, struct report *report)
{
    (void)state, (void)report;
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(bridge->client, i)); i++) {
        if (object->joint_count) {
            offer_states(bridge, object->name);
            offer_commands(bridge, object);
        }
    }
    return 0;
}

const struct part joints_part = {.offer = offer_joints};
