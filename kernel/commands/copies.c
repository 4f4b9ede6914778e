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

/* The copies that are to be reset. Each override has a row of values for each. */
struct restarts {
    size_t rows, override_count;
    size_t *copies;
    uint64_t *seeds;
    const yoke_override *overrides;
};

static int set_row(struct request *request, struct draft *next, const struct restarts *restarts,
                   size_t row)
{
    yoke_override *own = ARENA_COPY(&request->arena, restarts->overrides, restarts->override_count);
    for (yoke_override *one = own; one < own + restarts->override_count; one++) {
        if (one->count % restarts->rows)
            return refuse(request, "'%s' has %zu values; expected a row for each of %zu copies",
                          one->path, one->count, restarts->rows);
        one->count /= restarts->rows;
        one->values += row * one->count;
    }
    next->scene.seed = restarts->seeds[row];
    if (properties_set_at_reset(request, next, own, restarts->override_count) == 0)
        return 0;
    return refuse(request, "copy %zu: %s", restarts->copies[row],
                  arena_text(&request->arena, request->report.error));
}

/* Tries all rows on one draft, so that a bad value is found before any copy has changed. */
static int check_rows(struct request *request, const struct restarts *restarts)
{
    if (restarts->override_count == 0 || restarts->rows == 1)
        return 0;
    struct draft *trial = batch_fresh_draft(request->batch);
    int status = 0;
    for (size_t row = 0; status == 0 && row < restarts->rows; row++)
        status = set_row(request, trial, restarts, row);
    draft_free(trial);
    return status;
}

static int restart_copies(struct request *request, const struct restarts *restarts)
{
    if (check_rows(request, restarts) < 0)
        return -1;
    request->restarted = true;
    for (size_t row = 0; row < restarts->rows; row++) {
        request->copy = restarts->copies[row];
        struct draft *next = restarts->override_count ? batch_fresh_draft(request->batch) : NULL;
        if (!next)
            batch_reset_copy(request->batch, request->copy, restarts->seeds[row]);
        else if (commit_draft(request, next, set_row(request, next, restarts, row)) < 0)
            return -1;
        note_changed(request, request->copy);
    }
    return 0;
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
    struct restarts restarts = {rows, request->count - 2, ARENA_NEW(&request->arena, size_t, rows),
                                ARENA_NEW(&request->arena, uint64_t, rows), seeds + 1};
    bool *taken = ARENA_NEW(&request->arena, bool, batch->count);
    for (size_t row = 0; row < rows; row++) {
        size_t copy = row;
        if (listed->count && read_whole_number(request, "the copy", listed->values[row],
                                               (double)batch->count, &copy) < 0)
            return -1;
        if (taken[copy])
            return refuse(request, "copy %zu is listed twice", copy);
        taken[copy] = true;
        restarts.copies[row] = copy;
        restarts.seeds[row] = batch->pristine->scene.seed + copy;
        if (seeds->count && read_halves(request, seeds->values + 2 * row, &restarts.seeds[row]) < 0)
            return -1;
    }
    request->begins_epoch = listed->count == 0;
    return restart_copies(request, &restarts);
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
    size_t copy = request->copy;
    uint64_t seed = request->batch->pristine->scene.seed + copy;
    if (request->items[0].count == 2 && read_halves(request, request->items[0].values, &seed) < 0)
        return -1;
    return restart_copies(
        request, &(struct restarts){1, request->count - 1, &copy, &seed, request->items + 1});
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
        if (verb->kind != VERB_ASKS && !request->is_trial)
            note_changed(request, copy);
        done++;
    }
    return 0;
}

/* Whether a link or a joint can be placed depends on each copy's state, as with inverse kinematics.
 * So that is tried on all of them before any is changed. */
static int try_on_each(struct request *request, const struct verb *verb)
{
    if (request->copy != NONE || verb->kind != VERB_CHANGES || is_verb(request, "set"))
        return 0;
    request->is_trial = true;
    int status = give_to_each(request, verb);
    request->is_trial = false;
    if (status < 0)
        return refuse(request, "copy %zu: %s", request->copy,
                      arena_text(&request->arena, request->report.error));
    request->copy = NONE;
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
    if (verb->on_copies == ONCE)
        return verb->carry_out(request);
    return try_on_each(request, verb) < 0 ? -1 : give_to_each(request, verb);
}
