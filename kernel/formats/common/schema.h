/* Names in a warning whatever a file holds that its reader would pass over. */
#ifndef YOKE_FORMATS_COMMON_SCHEMA_H
#define YOKE_FORMATS_COMMON_SCHEMA_H

#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* Lists are words between spaces; NULL allows anything. A child may come once, or with "*" after it
 * many times. "NAME=VALUE" is not simulated, but is harmless at that value, each of whose numbers
 * it must match. An element that has no entry is not looked into. */
struct term {
    const char *parent; /* NULL: any */
    const char *name, *attributes, *children;
};

struct vocabulary {
    const struct term *terms;
    size_t count;
    const char *skipped; /* children whose names hold this text are left alone */
    bool reads_text;     /* else an element without children has its values only in attributes */
};

void vocabulary_check(struct loader *loader, const struct vocabulary *vocabulary,
                      const struct xml *root);

bool vocabulary_lists(const char *list, const char *name);

#endif
