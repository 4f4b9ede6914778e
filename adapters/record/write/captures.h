/* Images and clouds, each with the transform of its sensor. */
#ifndef YOKE_RECORD_CAPTURES_H
#define YOKE_RECORD_CAPTURES_H

#include "adapters/record/write/tape.h"

enum { MOST_STREAMS = 16, STREAM_NAME_BYTES = 512 };

struct stream {
    yoke_subscription *subscription; /* NULL: this one is free */
    char path[STREAM_NAME_BYTES], frame[STREAM_NAME_BYTES], optical_frame[STREAM_NAME_BYTES];
    uint16_t tf_channel, data_channel, info_channel, depth_channel;
    double fov, period;
    double sweep;         /* from a capture's stamp until it is complete */
    yoke_capture capture; /* the last that was taken */
    double since;         /* the time of the newest frame when it was subscribed to */
    uint64_t since_epoch;
    bool unwritten, in_world, orphaned;
};

struct captures {
    bool depth;
    struct stream streams[MOST_STREAMS];
    size_t count;
    uint64_t lost;
};

/* Subscribes to the cameras and lidars that the directory has now, and to no others. */
void captures_describe(struct captures *captures, struct tape *tape);

/* Writes those that are ready. Never blocks. */
void captures_write(struct captures *captures, struct tape *tape);

/* Waits for the renderer to finish what is complete with the last frame, or for a signal. */
void captures_finish(struct captures *captures, struct tape *tape, double last_time);

#endif
