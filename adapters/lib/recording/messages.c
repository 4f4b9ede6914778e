#define ROS_DEFINE_TABLES
#include "adapters/lib/recording/recording.h"

const struct topic_info TOPICS[TOPIC_COUNT] = {
    [TOPIC_SIGNALS] = {"/yoke/signals", &stored_directory_type},
    [TOPIC_FRAMES] = {"/yoke/frames", &stored_frame_type},
    [TOPIC_COMMANDS] = {"/yoke/commands", &stored_command_type},
    [TOPIC_SNAPSHOTS] = {"/yoke/snapshots", &stored_command_type},
    [TOPIC_GAPS] = {"/yoke/gaps", &stored_gap_type},
    [TOPIC_CHECKPOINTS] = {"/yoke/checkpoints", &stored_checkpoint_type},
    [TOPIC_FAULTS] = {"/yoke/faults", &stored_fault_type},
};
