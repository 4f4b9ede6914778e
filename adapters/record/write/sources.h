/* What the world was made from: its files, as attachments, and how they were loaded. */
#ifndef YOKE_RECORD_SOURCES_H
#define YOKE_RECORD_SOURCES_H

#include "proto/mcap/writer.h"
#include "shm/yoke.h"

enum { SOURCES_REMEMBERED = 8192 };

/* The files stored so far. If the table overflows, a file is merely stored again. */
struct sources {
    struct {
        uint64_t path, version; /* hashes; 0: unused */
    } stored[SOURCES_REMEMBERED];
};

void sources_write_metadata(struct mcap_writer *writer, const yoke_world_info *world);

/* Stores those that are new, or have changed. */
void sources_attach(struct sources *sources, struct mcap_writer *writer, const char *const *paths,
                    size_t count, struct report *report);

#endif
