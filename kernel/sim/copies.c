/* Keeps the copies' states, and steps them on a pool of threads. */
#include "kernel/sim/copies.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "shm/base/number.h"
#include "shm/base/text.h"
#include "shm/base/thread_pool.h"

enum { LINE_NUMBERS = 8, MOST_PREFETCHED = 32 * LINE_NUMBERS }; /* a cache line has 64 bytes */

struct instance *copy_holder(const struct batch *batch, size_t index)
{
    struct variant *own = batch->set->copies[index].own;
    return own ? &own->instance : index == batch->set->opened ? batch->instance : NULL;
}

const struct state *batch_state(const struct batch *batch, size_t index)
{
    const struct instance *holder = copy_holder(batch, index);
    return holder ? holder->state : saved_fixed_block(&batch->set->copies[index].saved);
}

const char *batch_fault(const struct batch *batch, size_t index)
{
    const struct instance *holder = copy_holder(batch, index);
    return holder ? instance_fault(holder) : batch->set->copies[index].fault;
}

static void save_copy(struct world_copy *copy, const struct instance *instance)
{
    instance_save(instance, &copy->saved);
    if (!copy->fault && !instance->faulted)
        return;
    free(copy->fault);
    copy->fault = instance->faulted ? strdup(instance->fault.error) : NULL;
    if (instance->faulted && !copy->fault)
        out_of_memory();
}

void copy_take(struct batch *batch, size_t index, const struct instance *instance)
{
    struct copy_set *set = batch->set;
    save_copy(&set->copies[index], instance);
    variant_free(set->copies[index].own);
    set->copies[index].own = NULL;
    set->opened = set->opened == index ? NONE : set->opened;
}

/* A single copy is open for good. */
static void close_copy(struct batch *batch)
{
    if (batch->set->opened != NONE && batch->count > 1)
        copy_take(batch, batch->set->opened, batch->instance);
}

void copy_load(struct instance *instance, const struct saved_state *saved, const char *fault)
{
    if (!fault) {
        instance_load(instance, saved);
        return;
    }
    memcpy(instance->state, saved_fixed_block(saved), instance->state_bytes);
    text_copy(instance->fault.error, sizeof instance->fault.error, fault);
    instance->faulted = true;
}

struct instance *batch_open(struct batch *batch, size_t index)
{
    struct world_copy *copy = &batch->set->copies[index];
    struct instance *instance = copy->own ? &copy->own->instance : batch->instance;
    if (!copy->own && batch->set->opened != index) {
        close_copy(batch);
        copy_load(instance, &copy->saved, copy->fault);
        batch->set->opened = index;
    }
    if (!instance->awaited)
        instance_prepare(instance);
    return instance;
}

struct run {
    struct batch *batch;
    uint64_t steps;
    struct copy_hooks hooks;
    _Atomic size_t faulted;
};

static void step_instance(const struct run *run, size_t index, struct instance *instance)
{
    if (run->hooks.before && !instance->faulted)
        run->hooks.before(run->hooks.context, index, instance->owners);
    for (uint64_t i = 0; i < run->steps && !instance->faulted; i++) {
        instance_prepare(instance);
        instance_step(instance);
    }
}

/* A thread mostly takes the next copy next, and that one's state has left the cache. */
static void prefetch_row(const struct copy_set *set, size_t index)
{
    for (size_t at = 0; at < set->row_size && at < MOST_PREFETCHED; at += LINE_NUMBERS)
        __builtin_prefetch(set->rows + index * set->row_size + at, true);
}

static void run_copy(void *context, size_t thread, size_t index)
{
    struct run *run = context;
    const struct batch *batch = run->batch;
    struct world_copy *copy = &batch->set->copies[index];
    struct instance *instance = copy_holder(batch, index);
    if (instance) {
        step_instance(run, index, instance);
    } else if (!copy->fault) {
        instance = batch->set->workers[thread];
        prefetch_row(batch->set, index + 1);
        instance_resume(instance, &copy->saved);
        step_instance(run, index, instance);
        save_copy(copy, instance);
    }
    if (!instance || instance->faulted)
        run->faulted++;
    if (run->hooks.after)
        run->hooks.after(run->hooks.context, index, batch_state(batch, index));
}

size_t batch_run(struct batch *batch, uint64_t steps, const struct copy_hooks *hooks)
{
    struct run run = {batch, steps, .hooks = hooks ? *hooks : (struct copy_hooks){0}};
    close_copy(batch);
    if (batch->count > 1)
        thread_pool_run(batch->set->pool, run_copy, &run, batch->count);
    else
        run_copy(&run, 0, 0);
    return run.faulted;
}

/* There is one row more, for prefetch_row. */
static void make_rows(struct batch *batch)
{
    struct copy_set *set = batch->set;
    instance_save(batch->instance, &set->start);
    set->row_size = set->start.block.count + LINE_NUMBERS;
    arena_free(&set->arena);
    set->rows = ARENA_NEW(&set->arena, double, (batch->count + 1) * set->row_size);
    for (size_t i = 0; i < batch->count; i++) {
        struct saved_state *saved = &set->copies[i].saved;
        arena_free(&saved->arena);
        saved->block = (struct device_state){set->rows + i * set->row_size, .room = set->row_size};
    }
}

/* Only sensors' filters draw random numbers, so without any the first states differ in no more than
 * their seeds. */
void copies_start(struct batch *batch, const struct loose_link *loose)
{
    struct copy_set *set = batch->set;
    struct instance *instance = batch->instance;
    struct report unused = {0}; /* the engine has taken this draft already */
    uint64_t seed = batch->live->scene.seed;
    make_rows(batch);
    batch_forget_start(batch);
    variant_free(set->starter);
    set->starter = NULL;
    for (size_t i = 1; i < batch->thread_count; i++)
        start_instance(batch, set->workers[i], batch->live, NULL, &unused);
    for (size_t i = 0; i < batch->count; i++) {
        batch->live->scene.seed = instance->state->seed = seed + i;
        if (i > 0 && instance->filter_count)
            start_instance(batch, instance, batch->live, loose, &unused);
        copy_take(batch, i, instance);
    }
    batch->live->scene.seed = seed;
}

int copies_create(struct batch *batch, struct report *report)
{
    struct copy_set *set = batch->set = ARENA_NEW(&batch->arena, struct copy_set, 1);
    set->copies = ARENA_NEW(&batch->arena, struct world_copy, batch->count);
    batch->thread_count = 1;
    if (batch->count == 1)
        return 0;
    const char *asked = getenv("YOKE_THREADS");
    uint64_t threads = usable_cores();
    if (asked && *asked &&
        !(number_parse_whole(asked, &threads) && threads >= 1 && threads <= MOST_THREADS))
        return report_error(report, NOWHERE,
                            "YOKE_THREADS is '%s'; expected a whole number from 1 to %d", asked,
                            MOST_THREADS);
    batch->thread_count = threads < batch->count ? threads : batch->count;
    set->opened = NONE;
    set->workers = ARENA_NEW(&batch->arena, struct instance *, batch->thread_count);
    for (size_t i = 0; i < batch->thread_count; i++)
        set->workers[i] = i ? ARENA_NEW(&batch->arena, struct instance, 1) : batch->instance;
    set->pool = thread_pool_start(batch->thread_count);
    return 0;
}

void copies_destroy(struct batch *batch)
{
    struct copy_set *set = batch->set;
    if (!set)
        return;
    thread_pool_stop(set->pool);
    for (size_t i = 1; i < batch->thread_count; i++)
        instance_free(set->workers[i]);
    for (struct world_copy *copy = set->copies; copy < set->copies + batch->count; copy++) {
        variant_free(copy->own);
        arena_free(&copy->saved.arena);
        free(copy->fault);
    }
    variant_free(set->starter);
    arena_free(&set->start.arena);
    arena_free(&set->arena);
}
