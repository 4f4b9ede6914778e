/* Finds the messages of a topic by time. The index is built from the MessageIndex records that
 * follow each chunk, and not from the summary, so a file that was cut short has one too. A topic's
 * messages must be in the order of their times. */
#ifndef YOKE_PROTO_MCAP_INDEX_H
#define YOKE_PROTO_MCAP_INDEX_H

#include "proto/mcap/mcap.h"

/* The chunks that hold messages of one topic. */
struct mcap_topic {
    uint16_t channel;
    size_t count;
    struct mcap_extent {
        uint64_t offset, first_ns, last_ns;
    } *extents;
};

struct mcap_index {
    struct mcap_reader reader;
    struct arena arena;
    struct table topics;
    uint64_t chunk_offset; /* of the chunk that was last unpacked, or 0 */
    struct span chunk;     /* its records */
};

/* The bytes live until the index is next used. */
struct mcap_message {
    uint64_t time_ns;
    struct span bytes;
    size_t extent, end; /* which of the topic's chunks it is in, and where it ends there */
};

/* `path` must outlive the index. Even after a failure, call mcap_index_close. */
int mcap_index_open(struct mcap_index *index, const char *path, struct report *report);
void mcap_index_close(struct mcap_index *index);

/* NULL if the file has no message of that topic. */
const struct mcap_topic *mcap_index_topic(const struct mcap_index *index, const char *name);

/* The topic's last message at or before this time. Returns 1, 0 if there is none, or -1. */
int mcap_find(struct mcap_index *index, const struct mcap_topic *topic, uint64_t time_ns,
              struct mcap_message *message, struct report *report);

/* Replaces a message by the topic's next one, and a zeroed one by its first. Returns likewise. */
int mcap_following(struct mcap_index *index, const struct mcap_topic *topic,
                   struct mcap_message *message, struct report *report);

#endif
