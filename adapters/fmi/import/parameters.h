/* The values that an FMU is given before it is initialised. */
#ifndef YOKE_FMI_PARAMETERS_H
#define YOKE_FMI_PARAMETERS_H

#include "adapters/fmi/import/instance.h"
#include "shm/base/options.h"

/* One --FLAG=VARIABLE=TEXT. */
struct assignment {
    const char *variable, *text;
    struct place place;
};

struct assignment assignment_of(const char *flag, const char *value, struct arena *arena);

/* Fills a variable's cells from text that has spaces between the values of an array; a lone value
 * stands for all. False unless each is of its type and within its limits. */
bool variable_parse(const struct variable *variable, const char *text, struct cell first,
                    struct arena *arena);

/* Call before any other variable is looked up, since these can change the size of arrays. */
int parameters_read(struct exchange *exchange, struct words parameters,
                    const struct description *description);

#endif
