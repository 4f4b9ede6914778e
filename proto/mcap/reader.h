/* Reads the records of an MCAP file in order, looking inside chunks. It uses no index, so a file
 * that was cut short reads like any other. */
#ifndef YOKE_PROTO_MCAP_READER_H
#define YOKE_PROTO_MCAP_READER_H

#include "proto/mcap/mcap.h"
#include "shm/base/report.h"

/* Start from {.in, .place}. */
struct mcap_reader {
    FILE *in;
    struct place place;
    uint64_t offset, record_offset; /* in the file: of the next byte, and of the last record */
    bool cut_short;
    bool skips_chunks; /* for a quick look at the attachments of a plain file */
    struct ros_buffer record, chunk;
    struct span unread; /* of the chunk */
};

/* Returns 1 with a record that lives until the next call, 0 at the end of the data, or -1. */
int mcap_next(struct mcap_reader *reader, enum mcap_opcode *opcode, struct span *content,
              struct report *report);

/* Reports that the last record is malformed, and returns -1. */
int mcap_damaged(const struct mcap_reader *reader, const char *what, struct report *report);

/* Leaves `in` open. */
void mcap_reader_free(struct mcap_reader *reader);

#endif
