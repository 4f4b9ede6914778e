#include "adapters/record/messages.h"

#include "proto/ros/table.h"

/* clang-format off */
static const struct ros_type one_signal = {TYPE(yoke_msgs, Signal, struct stored_signal), FIELDS(
    {AT(stored_signal, path), IS(STRING)},
    {AT(stored_signal, labels), IS(STRING), MANY},
    {AT(stored_signal, units), IS(STRING), MANY})};

static const struct ros_type signals = {TYPE(yoke_msgs, Signals, struct ros_array), FIELDS(
    {.name = "signals", OF(one_signal), MANY})};

static const struct ros_type frame = {TYPE(yoke_msgs, Frame, struct stored_frame), FIELDS(
    {AT(stored_frame, number), IS(UINT64)},
    {AT(stored_frame, epoch), IS(UINT64)},
    {AT(stored_frame, step), IS(UINT64)},
    {AS("seconds", stored_frame, time), IS(FLOAT64)},
    {AT(stored_frame, values), IS(FLOAT64), MANY})};

static const struct ros_type command = {TYPE(yoke_msgs, Command, struct stored_command), FIELDS(
    {AT(stored_command, after), IS(UINT64)},
    {AT(stored_command, author), IS(STRING)},
    {AT(stored_command, verb), IS(STRING)},
    {AT(stored_command, data), IS(UINT8), MANY})};

static const struct ros_type gap = {TYPE(yoke_msgs, Gap, struct stored_gap), FIELDS(
    {AT(stored_gap, first), IS(UINT64)},
    {AT(stored_gap, count), IS(UINT64)})};
/* clang-format on */

const struct topic_info TOPICS[TOPIC_COUNT] = {
    [TOPIC_SIGNALS] = {"/yoke/signals", &signals},
    [TOPIC_FRAMES] = {"/yoke/frames", &frame},
    [TOPIC_COMMANDS] = {"/yoke/commands", &command},
    [TOPIC_SNAPSHOTS] = {"/yoke/snapshots", &command},
    [TOPIC_GAPS] = {"/yoke/gaps", &gap},
};
