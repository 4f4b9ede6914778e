#include "proto/mavlink/stream.h"

#include <string.h>

/* The size of the frame that would start here: 0 if none can, and more than `size` if that cannot
 * be told yet. */
static size_t frame_size(const uint8_t *bytes, size_t size)
{
    if (bytes[0] != MAVLINK_STX && bytes[0] != MAVLINK_STX_MAVLINK1)
        return 0;
    if (size < 3)
        return MAVLINK_MAX_PACKET_LEN;
    size_t rest = 1U + bytes[1] + MAVLINK_NUM_CHECKSUM_BYTES;
    if (bytes[0] == MAVLINK_STX_MAVLINK1)
        return MAVLINK_CORE_HEADER_MAVLINK1_LEN + rest;
    return MAVLINK_CORE_HEADER_LEN + rest +
           (bytes[2] & MAVLINK_IFLAG_SIGNED ? MAVLINK_SIGNATURE_BLOCK_LEN : 0);
}

static bool decode(const uint8_t *bytes, size_t size, mavlink_message_t *message)
{
    mavlink_status_t status = {0};
    uint8_t result = MAVLINK_FRAMING_INCOMPLETE;
    for (size_t i = 0; i < size && result == MAVLINK_FRAMING_INCOMPLETE; i++)
        result = mavlink_frame_char_buffer(message, &status, bytes[i], NULL, NULL);
    return result == MAVLINK_FRAMING_OK;
}

/* The generated parser trusts a frame's length, so by itself it would take the good frame that
 * follows a stray start byte for the payload of a bad one. In lockstep nothing more is sent until
 * that frame is answered. So every start byte is tried, and a frame that is whole and good wins
 * over an earlier one that is not whole. */
static size_t take_frames(struct mavlink_reader *reader, mavlink_handler *handle, void *context)
{
    size_t drops = 0, used = 0, unfinished = reader->size;
    for (size_t at = 0; at < reader->size;) {
        mavlink_message_t message;
        size_t left = reader->size - at, size = frame_size(reader->bytes + at, left);
        if (size > left && unfinished == reader->size)
            unfinished = at;
        if (size == 0 || size > left || !decode(reader->bytes + at, size, &message)) {
            at++;
            continue;
        }
        drops += at > used && !reader->is_lost;
        reader->is_lost = false;
        handle(context, &message);
        used = at += size;
        unfinished = reader->size;
    }
    drops += unfinished > used && !reader->is_lost;
    reader->is_lost |= unfinished > used;
    reader->size -= unfinished;
    memmove(reader->bytes, reader->bytes + unfinished, reader->size);
    return drops;
}

size_t mavlink_read(struct mavlink_reader *reader, const uint8_t *bytes, size_t size,
                    mavlink_handler *handle, void *context)
{
    size_t drops = 0;
    while (size) {
        size_t room = sizeof reader->bytes - reader->size, taken = size < room ? size : room;
        memcpy(reader->bytes + reader->size, bytes, taken);
        reader->size += taken, bytes += taken, size -= taken;
        drops += take_frames(reader, handle, context);
    }
    return drops;
}
