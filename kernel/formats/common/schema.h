/* Warns of every element and attribute that a reader would ignore, so that nothing in a model is
 * dropped unseen. Each reader lists what it knows in a table of rules. */
#ifndef YOKE_FORMATS_COMMON_SCHEMA_H
#define YOKE_FORMATS_COMMON_SCHEMA_H

#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* What one element may hold. `attributes` and `children` are names between spaces, or NULL to allow
 * anything. A child "NAME" may come once, and "NAME*" many times. "NAME=VALUE" is not simulated,
 * but needs no warning if its text, or every number in it, is VALUE. The contents of an element
 * that has no rule are not checked. */
struct schema_rule {
    const char *parent; /* NULL: any */
    const char *name, *attributes, *children;
};

struct schema {
    const struct schema_rule *rules;
    size_t count;
    const char *skipped; /* children whose names contain this are not checked */
    bool reads_text;     /* else text in an element that takes no children gets a warning */
};

void schema_check(struct loader *loader, const struct schema *schema, const struct xml *root);

/* Whether a list of the form above allows the name. */
bool schema_lists(const char *list, const char *name);

#endif
