#include "adapters/record/write/tape.h"

#include <ctype.h>

void tape_wind(struct tape *tape, const yoke_frame *frame, bool is_first)
{
    if (!is_first && frame->epoch != tape->epoch) {
        double step_size = yoke_world(tape->client)->step_size;
        tape->last_epoch_shift_ns = tape->shift_ns;
        tape->shift_ns = (int64_t)tape->now_ns + llround((step_size - frame->time) * 1e9);
    }
    if (is_first || frame->epoch != tape->epoch)
        tape->epoch_began = frame->time;
    tape->epoch = frame->epoch;
    tape->now_ns = tape_time(tape, frame->epoch, frame->time);
}

uint64_t tape_time(const struct tape *tape, uint64_t epoch, double time)
{
    int64_t time_ns =
        llround(time * 1e9) + (epoch == tape->epoch ? tape->shift_ns : tape->last_epoch_shift_ns);
    return time_ns > 0 ? (uint64_t)time_ns : 0;
}

uint16_t tape_channel(struct tape *tape, const char *owner, const char *leaf,
                      const struct ros_type *type)
{
    const char *topic = "";
    char *parts = arena_format(&tape->described, "%s/%s", owner, leaf);
    for (char *part; (part = strsep(&parts, "/"));) {
        for (char *letter = part; *letter; letter++)
            if (!isalnum((unsigned char)*letter))
                *letter = '_';
        topic = arena_format(&tape->described, "%s/%s%s", topic,
                             isdigit((unsigned char)*part) ? "_" : "", part);
    }
    return mcap_ros_channel(&tape->file, topic, type);
}

void tape_write(struct tape *tape, uint16_t channel, uint64_t time_ns, const struct ros_type *type,
                const void *message)
{
    tape->message.size = 0;
    ros_write_binary(&tape->message, type, message, ROS_2);
    mcap_message(&tape->file, channel, time_ns, &tape->message);
}
