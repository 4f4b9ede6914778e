/* What the parts of the recorder share: the world, the file, and the clock of the file. */
#ifndef YOKE_RECORD_TAPE_H
#define YOKE_RECORD_TAPE_H

#include "adapters/record/write/mcap_writer.h"
#include "proto/ros/messages.h"
#include "shm/yoke.h"

#define WORLD_FRAME "world"

struct tape {
    yoke_client *client;
    struct mcap_writer file;
    struct ros_buffer message;
    struct arena described; /* freed when the directory changes */
    struct report *report;
    /* The file's clock is simulated time, except that it runs on through a reset. */
    uint64_t epoch, now_ns;
    double epoch_began; /* the time of its first frame: not 0 after a restore */
    int64_t shift_ns, last_epoch_shift_ns;
};

/* Moves the clock to a frame. */
void tape_wind(struct tape *tape, const yoke_frame *frame, bool is_first);

/* The clock's reading at a time in this epoch, or in the one before. */
uint64_t tape_time(const struct tape *tape, uint64_t epoch, double time);

/* The channel /OWNER/LEAF, with what ROS does not allow in a name replaced. */
uint16_t tape_channel(struct tape *tape, const char *owner, const char *leaf,
                      const struct ros_type *type);

void tape_write(struct tape *tape, uint16_t channel, uint64_t time_ns, const struct ros_type *type,
                const void *message);

static inline struct ros_header header_of(uint64_t time_ns, const char *frame)
{
    return (struct ros_header){.stamp = ros_time_of((int64_t)time_ns), .frame_id = frame};
}

static inline struct pose pose_of(const double *values)
{
    return (struct pose){vec3_load(values), quat_load(values + 3)};
}

#endif
