/* Commands in a world with copies. Most are given to one copy after another. */
#include "kernel/commands/properties.h"

static void note_changed(struct request *request, size_t copy)
{
    *ARENA_APPEND(&request->arena, request->changed, request->changed_count) = copy;
}

static void note_all_restarted(struct request *request)
{
    for (size_t copy = 0; copy < request->batch->count; copy++)
        note_changed(request, copy);
    request->restarted = true;
}

/* One copy that is to be reset. */
struct restart {
    size_t copy;
    uint64_t seed;
    struct draft *draft; /* NULL if it has no overrides */
};

/* Row `row` of each override's `rows`. */
static int draft_restart(struct request *request, struct restart *restart,
                         const yoke_override *overrides, size_t count, size_t row, size_t rows)
{
    if (count == 0)
        return 0;
    yoke_override *own = ARENA_COPY(&request->arena, overrides, count);
    for (size_t i = 0; i < count; i++) {
        if (own[i].count % rows)
            return refuse(request, "'%s' has %zu values; expected a row for each of %zu copies",
                          own[i].path, own[i].count, rows);
        own[i].count /= rows;
        own[i].values += row * own[i].count;
    }
    restart->draft = batch_fresh_draft(request->batch);
    restart->draft->scene.seed = restart->seed;
    return properties_set_at_reset(request, restart->draft, own, count);
}

/* Every row is checked before any copy is changed. */
static int restart_copies(struct request *request, struct restart *restarts, size_t rows,
                          const yoke_override *overrides, size_t count)
{
    struct batch *batch = request->batch;
    int status = 0;
    for (size_t row = 0; status == 0 && row < rows; row++)
        if ((status = draft_restart(request, &restarts[row], overrides, count, row, rows)) < 0)
            report_keep(&request->report, NOWHERE, "copy %zu: %s", restarts[row].copy,
                        arena_text(&request->arena, request->report.error));
    for (const struct restart *one = restarts; one < restarts + rows; one++) {
        request->copy = one->copy;
        if (one->draft)
            status = commit_draft(request, one->draft, status);
        else if (status == 0)
            batch_reset_copy(batch, one->copy, one->seed);
        if (status == 0)
            note_changed(request, one->copy);
    }
    request->restarted = true;
    return status;
}

static int check_has_copies(struct request *request)
{
    return request->batch->live->scene.copies ? 0 : refuse(request, "this world has no copies");
}

/* The verb's numbers are the copies, or none for all. Then come the seeds, and the overrides. */
int verb_reset_copies(struct request *request)
{
    const struct batch *batch = request->batch;
    const yoke_override *listed = &request->items[0], *seeds = listed + 1;
    size_t rows = listed->count ? listed->count : batch->count;
    if (check_has_copies(request) < 0)
        return -1;
    if (request->count < 2 || rows > batch->count || (seeds->count && seeds->count != 2 * rows))
        return refuse(request, "the command '%s' is damaged", listed->path);
    struct restart *restarts = ARENA_NEW(&request->arena, struct restart, rows);
    bool *taken = ARENA_NEW(&request->arena, bool, batch->count);
    for (size_t row = 0; row < rows; row++) {
        struct restart *one = &restarts[row];
        one->copy = row;
        if (listed->count && read_whole_number(request, "the copy", listed->values[row],
                                               (double)batch->count, &one->copy) < 0)
            return -1;
        if (taken[one->copy])
            return refuse(request, "copy %zu is listed twice", one->copy);
        taken[one->copy] = true;
        one->seed = batch->pristine->scene.seed + one->copy;
        if (seeds->count && read_halves(request, seeds->values + 2 * row, &one->seed) < 0)
            return -1;
    }
    request->begins_epoch = listed->count == 0;
    return restart_copies(request, restarts, rows, seeds + 1, request->count - 2);
}

int verb_spread(struct request *request)
{
    size_t from;
    if (check_has_copies(request) < 0 ||
        read_whole_number(request, "the copy", setting(request, 0), (double)request->batch->count,
                          &from) < 0)
        return -1;
    const char *fault = batch_fault(request->batch, from);
    if (fault) {
        request->error = YOKE_ERROR_FAULTED;
        return refuse(request, "copy %zu is faulted: %s", from, fault);
    }
    batch_spread(request->batch, from);
    note_all_restarted(request);
    return 0;
}

static int reset(struct request *request)
{
    if (request->copy == NONE) {
        request->begins_epoch = true;
        if (verb_reset(request) < 0)
            return -1;
        note_all_restarted(request);
        return 0;
    }
    struct restart one = {request->copy, request->batch->pristine->scene.seed + request->copy,
                          NULL};
    if (request->items[0].count == 2 &&
        read_halves(request, request->items[0].values, &one.seed) < 0)
        return -1;
    return restart_copies(request, &one, 1, request->items + 1, request->count - 1);
}

/* A faulted copy is passed over, unless that leaves none. */
static int give_to_each(struct request *request, const struct verb *verb)
{
    struct batch *batch = request->batch;
    size_t first = request->copy == NONE ? 0 : request->copy, done = 0;
    size_t end = request->copy == NONE ? batch->count : first + 1;
    request->restarted = verb->kind == VERB_BEGINS;
    for (size_t copy = first; copy < end && !(done && verb->kind == VERB_ASKS); copy++) {
        if (batch_fault(batch, copy) && !request->restarted && (done || copy + 1 < end))
            continue;
        request->copy = copy;
        request->instance = batch_open(batch, copy);
        if (verb_carry_out(request, verb) < 0)
            return -1;
        if (verb->kind != VERB_ASKS)
            note_changed(request, copy);
        done++;
    }
    return 0;
}

int carry_out_on_copies(struct request *request, const struct verb *verb)
{
    request->begins_epoch = false;
    if (verb->on_copies == REFUSED) {
        request->error = YOKE_ERROR_UNSUPPORTED;
        return refuse(request, "'%s' does not work with copies; %s", verb->name,
                      verb->kind == VERB_SHOWS ? "give the object `watch: true` in the scene"
                                               : "change the scene, and start it again");
    }
    if (is_verb(request, "reset"))
        return reset(request);
    return verb->on_copies == ONCE ? verb->carry_out(request) : give_to_each(request, verb);
}
