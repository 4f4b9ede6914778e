/* Images that model files name. */
#ifndef YOKE_FORMATS_MESH_TEXTURE_H
#define YOKE_FORMATS_MESH_TEXTURE_H

#include "kernel/formats/uri/uri.h"

/* "png" or "jpg", by the content; NULL for anything else. */
const char *texture_extension(const void *bytes, size_t size);

/* NULL with an error that has no place. */
const struct texture *texture_find(struct loader *loader, const char *name, struct place wanted_at,
                                   enum uri_search leniency);

/* NULL with a warning: a missing texture never stops a model from loading. */
const struct texture *texture_find_or_warn(struct loader *loader, const char *name,
                                           struct place wanted_at);

#endif
