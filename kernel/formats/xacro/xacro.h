/* Expands xacro, the macro language of ROS, with the real xacro in a child process. That evaluates
 * Python, so whatever may come from anyone (a recording, a snapshot) brings the expanded text, and
 * never gets here. This folder uses only uri/ and common/. */
#ifndef YOKE_FORMATS_XACRO_XACRO_H
#define YOKE_FORMATS_XACRO_XACRO_H

#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* True if the file is named *.xacro, or if it holds xacro's elements or expressions. */
bool xacro_is_needed(const struct xml *root);

/* Expands the bytes of the file at `path`, with loader->arguments. Returns NULL with an error, or
 * an expansion in the loader's arena. That is XML, which users store in recordings and snapshots:
 *
 *     <expansion><robot yoke:from="0:2">...</robot><file>/the/first%20file</file>...</expansion>
 *
 * Each element's `yoke:from` gives the index of the file that it was written in, and its line. */
const char *xacro_expand(struct loader *loader, const char *path, const char *bytes, size_t size);

/* Parses an expansion into `arena`. Each element's place is where it was written. `path` is where
 * the first file now is, or NULL if that is not known. */
int xacro_parse(struct loader *loader, const char *expansion, const char *path,
                const struct xml **root, struct arena *arena);

#endif
