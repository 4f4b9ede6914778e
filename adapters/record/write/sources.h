/* What the world was made from: its files, as attachments, and how they were loaded. */
#ifndef YOKE_RECORD_SOURCES_H
#define YOKE_RECORD_SOURCES_H

#include "adapters/record/write/tape.h"

enum { SOURCES_REMEMBERED = 8192 };

/* A file that has been forgotten is only stored once more. */
struct sources {
    struct {
        uint64_t path, version; /* hashes; 0: unused */
    } stored[SOURCES_REMEMBERED];
};

void sources_write_metadata(struct tape *tape);

/* Stores those that are new, or have changed. */
void sources_attach(struct sources *sources, struct tape *tape, const char *const *paths,
                    size_t count);

#endif
