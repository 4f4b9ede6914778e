/* modelDescription.xml of FMI 2.0 and 3.0. Only the variables that a scene names are read in full,
 * so a flaw in one of the thousands of others does no harm. */
#ifndef YOKE_FMI_DESCRIPTION_H
#define YOKE_FMI_DESCRIPTION_H

#include "adapters/fmi/import/values.h"
#include "adapters/fmi/units.h"
#include "proto/xml/xml.h"
#include "shm/base/table.h"

struct description {
    int version; /* 2 or 3 */
    const char *identifier, *token;
    bool once_per_process;
    bool serialises;  /* it can give its state as bytes, and take that back */
    double tolerance; /* 0 if none is given */
    const struct xml *root;
    struct table by_name, by_reference; /* the elements of the variables */
    struct table types, units;          /* by name */
    struct arena *arena;
    struct report *report;
};

struct variable {
    const char *name, *causality;
    const struct type *type;
    uint32_t reference;
    const char *start; /* NULL if it has none */
    bool settable;     /* before initialisation */
    bool is_array;
    size_t count;   /* of its values */
    size_t element; /* from 1, if it was asked for as NAME[n]; else 0 */
    double lower, upper;
    struct unit unit;
    const struct xml *node;
};

/* Everything lives in the arena. */
int description_parse(struct description *description, const char *file, const char *bytes,
                      size_t size, struct arena *arena, struct report *report);

/* `causality` is that of the names to suggest if this one is unknown. */
int description_find(const struct description *description, const char *name, const char *causality,
                     struct place wanted_at, struct variable *variable);

/* Gives a structural parameter another value, so that the arrays it sizes follow. The value is
 * not copied. */
void description_set_start(const struct variable *variable, const char *value);

#endif
