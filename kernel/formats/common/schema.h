/* Warns of every element and attribute that a reader would ignore, so that nothing in a model is
 * dropped unseen. Each reader lists what it knows in a table of rules. */
#ifndef YOKE_FORMATS_COMMON_SCHEMA_H
#define YOKE_FORMATS_COMMON_SCHEMA_H

#include "kernel/formats/common/loader.h"
#include "proto/xml/xml.h"

/* What one element may hold. Each list has names between spaces, or is NULL for none. An element
 * that has no rule may hold only text.
 *
 * A child "NAME" may come once, and "NAME*" many times. "NAME=A|B" is not simulated, but needs no
 * warning if its text, or every number in it, is A or B. */
struct schema_rule {
    const char *parent; /* NULL: any */
    const char *name, *attributes, *children;
    /* Shell patterns for the children that are not looked into, and the attributes: those that
     * cannot change any signal, and those that have a check of their own. */
    const char *passed;
};

struct schema {
    const struct schema_rule *rules;
    size_t count;
    const char *passed;   /* as in a rule, for every element */
    bool reads_text;      /* else text in an element that takes only attributes gets a warning */
    const char *lighting; /* the elements that change nothing but what a camera sees */
};

/* Checks an element, which a rule for any parent describes, and all that is in it. */
void schema_check(struct loader *loader, const struct schema *schema, const struct xml *root);

/* One warning for all the lighting that checks have met, if one of the models has a camera. */
void schema_warn_of_lighting(struct loader *loader, const struct model *models, size_t count);

/* Whether a list of the form above has the name. Here NULL stands for all names. */
bool schema_lists(const char *list, const char *name);

#endif
