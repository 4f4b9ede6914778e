/* The one XML front end: libxml2 parses a file into a plain tree in an arena, whose values are then
 * read as numbers and switches. Nothing is ever fetched. This folder uses only shm/base/, and no
 * other folder includes libxml2. */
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

/* What one kind of file may hold. The limits bound the time and memory that parsing takes. */
struct xml_format {
    int most_depth, most_attributes; /* attributes of one element */
    int most_elements;
    bool counts_attributes; /* as elements, for that limit */
    bool refuses_doctype;   /* else a DOCTYPE may declare entities of a little plain text */
    const char *advice;     /* for a file that is not well-formed; may be NULL */
};

/* URDF, SDF and MJCF. */
extern const struct xml_format XML_MODEL_FORMAT;

/* libxml2 decodes the bytes by their byte-order mark or declaration. The tree's text is UTF-8, and
 * its places point to `file`. */
int xml_parse(const char *file, const char *bytes, size_t size, const struct xml_format *format,
              const struct xml **root, struct arena *arena, struct report *report);

/* Whether libxml2 finds markup at the start of the bytes, well-formed or not. */
bool xml_is_markup(const char *bytes, size_t size);

/* These take NULL for an element, and give false or NULL for what is absent. xml_child takes a name
 * or a path such as "limit/lower", and xml_next gives the next sibling of the same name. */
bool xml_is(const struct xml *element, const char *name);
const struct xml *xml_child(const struct xml *element, const char *path);
const struct xml *xml_first(const struct xml *element);
const struct xml *xml_next(const struct xml *element);
const char *xml_text(const struct xml *element, const char *path, const char *otherwise);
const char *xml_attribute(const struct xml *element, const char *name);
bool xml_attribute_is(const struct xml *element, const char *name, const char *value);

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

/* The attribute; NULL with an error if it is absent or empty, or holds an expression for xacro. */
const char *xml_require(const struct xml *element, const char *attribute, struct report *report);

/* Looks the element's `type` attribute up in a table whose rows each start with their name.
 * Returns the row, or NULL with an error. */
const void *xml_type(const struct xml *element, const void *rows, size_t count, size_t row_size,
                     struct report *report);

/* How every message about unexpanded xacro ends. */
#define XACRO_ADVICE "to run xacro on the file, name it *.xacro and give it as an object's model"

#endif
