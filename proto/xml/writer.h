/* Writes indented XML in UTF-8 to memory, with libxml2. Like an arena, it aborts if memory runs
 * out. Text that XML cannot hold is reported once, at the end. */
#ifndef YOKE_PROTO_XML_WRITER_H
#define YOKE_PROTO_XML_WRITER_H

#include "shm/base/arena.h"
#include "shm/base/report.h"

struct xml_writer *xml_writer_start(struct arena *arena);

/* Closes the elements that are still open, and returns the document as a string in the arena.
 * If XML cannot hold one of its values, returns NULL with an error that names the first. */
const char *xml_writer_finish(struct xml_writer *writer, struct report *report);

/* The attributes are names and values in turn, and end with NULL. One whose value is NULL is left
 * out. xml_open leaves the element open for children, and xml_leaf closes it after `text`, which
 * may be NULL. `element` may be a path such as "limit/lower": consecutive paths share the parents
 * that they have in common, and those close by themselves. */
void xml_open(struct xml_writer *writer, const char *element, ...) __attribute__((sentinel));
void xml_leaf(struct xml_writer *writer, const char *element, const char *text, ...)
    __attribute__((sentinel));
void xml_close(struct xml_writer *writer);

/* These add to the element that was just opened; the text comes last. */
void xml_add_text(struct xml_writer *writer, const char *text);
void xml_add_attribute(struct xml_writer *writer, const char *name, const char *value);

#endif
