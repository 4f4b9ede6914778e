/* XML as a plain tree in an arena, and its values as numbers. Nothing is ever fetched. */
#ifndef YOKE_PROTO_XML_XML_H
#define YOKE_PROTO_XML_XML_H

#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

struct xml {
    const char *name; /* with its prefix, declared or not */
    const char *text; /* without the white space around it; "" if there is none */
    struct place place;
    size_t attribute_count;
    struct xml_attribute {
        const char *name, *value;
    } *attributes;
    const struct xml *first_child, *next;
};

/* Forgives what robots' files get away with elsewhere: see xml_text.h. `bytes` has a NUL after it,
 * and is changed. The tree's places point to `file`. */
int xml_parse(const char *file, char *bytes, size_t size, const struct xml **root,
              struct arena *arena, struct report *report);

/* These take NULL for an element, and give false or NULL for what is absent. */
bool xml_is(const struct xml *element, const char *name);
const struct xml *xml_child(const struct xml *element, const char *name);
const char *xml_attribute(const struct xml *element, const char *name);

/* The rest read an attribute or, given NULL for its name, the element's text. If the element or the
 * attribute is absent they return 0 and leave the value alone. */

/* Exactly `count` numbers, none so large that products of a few could overflow. */
int xml_numbers(const struct xml *element, const char *attribute, double *values, size_t count,
                struct report *report);

/* One number that is not negative. */
int xml_amount(const struct xml *element, const char *attribute, double *value,
               struct report *report);

/* One number; "inf", and 1e16 or more, are infinite. */
int xml_limit(const struct xml *element, const char *attribute, double *value,
              struct report *report);

int xml_bool(const struct xml *element, const char *attribute, bool *value, struct report *report);

/* An error if the attribute is absent or empty, or holds an expression left for xacro. */
int xml_require(const struct xml *element, const char *attribute, struct report *report);

/* The row of a table that the element's `type` names; each row starts with its name. NULL with an
 * error. */
const void *xml_type(const struct xml *element, const void *rows, size_t count, size_t row_size,
                     struct report *report);

/* The advice that ends every complaint about xacro. */
#define XACRO_ADVICE "run xacro on the file first: xacro robot.urdf.xacro > robot.urdf"

#endif
