/* FMI's value types, and storage for values. The variables of one type form a batch, which one call
 * such as fmi2GetReal transfers. */
#ifndef YOKE_FMI_VALUES_H
#define YOKE_FMI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "shm/base/arena.h"

enum value_kind { KIND_REAL, KIND_SIGNED, KIND_UNSIGNED, KIND_BOOLEAN, KIND_STRING, KIND_OTHER };

struct type {
    int version; /* of FMI */
    enum value_kind kind;
    const char *name;     /* of its element in the model description */
    const char *accessor; /* what follows "fmi2Get" */
    size_t size;
};

/* NULL if that version has no such type. */
const struct type *type_named(int version, const char *name);

struct batch {
    const struct type *type;
    uint32_t *references;
    size_t reference_count, value_count;
    void *values;
    struct batch *next;
    void (*accessor)(void); /* in the library that is loaded now */
};

/* One value in a batch. */
struct cell {
    struct batch *batch;
    size_t index;
};

/* Adds a variable of `count` values to a list of batches, and returns the first of them. */
struct cell batches_add(struct batch **list, const struct type *type, uint32_t reference,
                        size_t count, struct arena *arena);

/* Neither is for a string. Storing rounds for an integer, and is false if the type has no room. */
double cell_load(struct cell cell);
bool cell_store(struct cell cell, double value);

/* Keeps every digit of a 64-bit integer, and a string by its address. False if it does not fit. */
bool cell_parse(struct cell cell, const char *text);

#endif
