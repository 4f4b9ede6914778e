/* What the files of a batch share about its copies.
 *
 * A copy is mostly no more than a saved state, which a thread loads into its own instance to step
 * it. So the model and the engine's working memory stay in the cache, however many copies there
 * are. Only a copy whose parameters differ from the live draft's has an instance to itself. */
#ifndef YOKE_SIM_COPIES_H
#define YOKE_SIM_COPIES_H

#include "kernel/sim/batch.h"

/* An instance that owns the draft that it started from. */
struct variant {
    struct instance instance;
    struct draft *draft;
};

struct world_copy {
    struct variant *own; /* or NULL, and then it is these two: */
    struct saved_state saved;
    char *fault; /* NULL if it has none. Else only the fixed block of `saved` counts */
};

struct copy_set {
    struct world_copy *copies;
    size_t opened; /* the copy that is in the batch's instance rather than in `saved`, or NONE */
    struct arena arena; /* of these: */
    double *rows;       /* the room that each `saved` starts with, one after the other */
    size_t row_size;
    struct thread_pool *pool;
    struct instance **workers; /* of each thread; the first is the batch's */
    struct variant *starter;   /* finds the first state of a copy that then needs no variant */
    struct saved_state start;  /* of the pristine draft, before its sensors' filters; or empty */
};

static inline bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

/* copies.c */
int copies_create(struct batch *batch, struct report *report);
void copies_destroy(struct batch *batch);

/* Starts every copy as the batch's instance has just been started. */
void copies_start(struct batch *batch, const struct loose_link *loose);

/* Makes a copy the instance's state, and frees its variant if it has one. */
void copy_take(struct batch *batch, size_t index, const struct instance *instance);

/* With a fault, which may be NULL, the instance gets that and only the fixed block. */
void copy_load(struct instance *instance, const struct saved_state *saved, const char *fault);

/* The instance that holds a copy now, or NULL if it is only saved. */
struct instance *copy_holder(const struct batch *batch, size_t index);

/* variants.c. The first fails if the draft has what copies cannot. */
int check_fit_for_copies(const struct draft *next, struct report *report);
void variant_free(struct variant *variant);

/* Starts an instance from a draft, on its engine if that fits, or else on a new one. If the engine
 * refuses the draft, nothing has changed. */
int start_instance(const struct batch *batch, struct instance *instance, const struct draft *draft,
                   const struct loose_link *loose, struct report *report);

#endif
