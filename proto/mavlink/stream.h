/* MAVLink frames in a stream of bytes. The messages and their checksums are the C code that mavgen
 * generates from MAVLink's common dialect when Yoke is built. */
#ifndef YOKE_PROTO_MAVLINK_STREAM_H
#define YOKE_PROTO_MAVLINK_STREAM_H

#include <common/mavlink.h>

/* Starts as zeros. */
struct mavlink_reader {
    uint8_t bytes[2 * MAVLINK_MAX_PACKET_LEN]; /* those of a frame that is not yet whole */
    size_t size;
    bool is_lost; /* it is in a stretch that is no frame, and has counted that */
};

typedef void mavlink_handler(void *context, const mavlink_message_t *message);

/* Calls `handle` for each good frame of MAVLink 1 or 2, and returns how many stretches of other
 * bytes it has dropped. Those never cost a good frame that follows them. */
size_t mavlink_read(struct mavlink_reader *reader, const uint8_t *bytes, size_t size,
                    mavlink_handler *handle, void *context);

#endif
