/* Steps the copies from one due frame to the next. Each takes its controls and writes its row of
 * the frame on the thread that steps it. */
#include "kernel/server/copies.h"

#include <string.h>

#include "kernel/server/exchange.h"
#include "shm/base/text.h"

/* Mail and signals wait while the copies step, so a longer period is cut into several runs. */
enum { MOST_STEPS_AT_ONCE = 256 };

void copies_init(struct server *server)
{
    server->copies = ARENA_NEW(server->arena, struct shown_copy, server->copy_count);
    server->instance = ARENA_NEW(server->arena, struct instance, 1);
    server->instance->state = ARENA_NEW(server->arena, struct state, 1);
    copies_follow_world(server);
}

void copies_follow_world(struct server *server)
{
    const struct draft *live = server->batch->live;
    server->instance->scene = &live->scene;
    server->instance->owners = live->owners;
    server->instance->state->seed = live->scene.seed;
}

/* What the threads share while they make one frame. */
struct run {
    struct server *server;
    bool steps;
    struct frame_slot *slot;
    uint64_t number;
};

static void take_controls(void *context, size_t copy, const struct owner *owners)
{
    const struct server *server = ((const struct run *)context)->server;
    for (const struct claim *claim = server->fresh_claims; claim; claim = claim->next_fresh) {
        const double *row = claim->committed + copy * claim->count;
        double *controls = owners[claim->group->owner].controls;
        for (size_t i = 0; i < claim->count; i++)
            claim_set_control(claim, controls, i, row[i]);
    }
}

static void forget_fresh_claims(struct server *server)
{
    for (struct claim *claim = server->fresh_claims; claim; claim = claim->next_fresh)
        claim->is_fresh = false;
    server->fresh_claims = NULL;
}

void copies_take_controls(struct server *server)
{
    if (server->fresh_claims)
        batch_run(server->batch, 0,
                  &(struct copy_hooks){take_controls, NULL, &(struct run){.server = server}});
    forget_fresh_claims(server);
}

void copies_read_controls(const struct server *server, const struct claim *claim, size_t copy,
                          double *row)
{
    const struct signal *signal = &server->batch->signals.signals[claim->group->signal];
    const double *applied = batch_state(server->batch, copy)->numbers + signal->first_value;
    for (size_t i = 0; i < claim->count; i++)
        row[i] = applied[claim->group->elements[i]];
}

static void publish_fault(struct server *server, size_t copy, const char *fault, uint64_t version)
{
    struct copy_fault *shown = segment_item(&server->segment, REGION_COPY_FAULTS, copy);
    server->copies[copy].faulted = fault;
    seqlock_begin(&shown->version);
    if (!fault)
        return;
    text_copy(shown->text, sizeof shown->text, fault);
    seqlock_end(&shown->version, version);
    if (!atomic_exchange(&server->a_copy_has_faulted, true))
        log_line("fault in copy %zu: %s (later faults of copies are not printed)", copy, fault);
}

static void publish_row(void *context, size_t copy, const struct state *state)
{
    const struct run *run = context;
    struct server *server = run->server;
    struct shown_copy *shown = &server->copies[copy];
    const char *fault = batch_fault(server->batch, copy);
    size_t row_bytes = server->segment.row_bytes;
    struct frame_slot *row = (void *)((char *)run->slot + copy * row_bytes);
    if (shown->changed || shown->faulted != (fault != NULL))
        publish_fault(server, copy, fault, run->number);
    if (copy > 0)
        seqlock_begin(&row->number);
    frames_fill(server, row, state, shown->epoch);
    *tail_of_row(row, row_bytes) =
        (struct row_tail){server->instance->state->step, server->epoch, fault,
                          .repeats = !shown->changed && (!run->steps || fault) && run->number > 1};
    if (copy > 0)
        seqlock_end(&row->number, run->number);
    if (shown->changed) /* only then, as its neighbours share the cache line */
        shown->changed = false;
}

static struct run begin_frame(struct server *server, bool steps)
{
    return (struct run){server, steps, frames_begin(server), reference_number(server->newest) + 1};
}

void copies_publish(struct server *server)
{
    struct run run = begin_frame(server, false);
    for (size_t copy = 0; copy < server->copy_count; copy++)
        publish_row(&run, copy, batch_state(server->batch, copy));
    frames_end(server, run.slot);
}

static uint64_t fewer(uint64_t steps, uint64_t other)
{
    return other < steps ? other : steps;
}

/* Observers take what comes. A run that follows the wall clock shows every step. */
static uint64_t steps_until_due(const struct server *server)
{
    uint64_t step = server->instance->state->step;
    uint64_t steps = fewer(MOST_STEPS_AT_ONCE, server->steps_left);
    const struct participant *advancing = first_with_command(server, OPERATION_ADVANCE);
    if (advancing)
        steps = fewer(steps, advancing->command.number);
    else if (server->instance->scene->real_time_factor > 0)
        return 1;
    FOR_EACH_PARTICIPANT (one, server)
        if (one->hello.role == YOKE_CONTROLLER ? one->phase != PHASE_IDLE
                                               : one->hello.role != YOKE_OBSERVER)
            steps = fewer(steps, one->hello.period_steps - step % one->hello.period_steps);
    for (size_t i = 0; server->vacant_claims && i < server->capacity.slots; i++)
        if (claim_has_valid_commit(server, &server->claims[i]))
            steps = fewer(steps, server->claims[i].commit_expires_step - step);
    return server->lockstep ? steps : 1;
}

uint64_t copies_step(struct server *server)
{
    uint64_t steps = steps_until_due(server);
    struct run run = begin_frame(server, true);
    server->instance->state->step += steps;
    batch_run(server->batch, steps, &(struct copy_hooks){take_controls, publish_row, &run});
    forget_fresh_claims(server);
    frames_end(server, run.slot);
    return steps;
}

void copies_note_changes(struct server *server, const size_t *copies, size_t count, bool restarted)
{
    const struct signals *signals = &server->batch->signals;
    for (size_t i = 0; i < count; i++) {
        struct shown_copy *shown = &server->copies[copies[i]];
        shown->changed = true;
        if (!restarted)
            continue;
        for (size_t g = 0; g < signals->group_count; g++) {
            const struct claim *claim = &server->claims[server->placement->group_slots[g]];
            copies_read_controls(server, claim, copies[i],
                                 segment_item(&server->segment, REGION_INITIAL_CONTROLS,
                                              claim->first_initial + copies[i] * claim->count));
        }
        _Atomic uint64_t *epoch = segment_item(&server->segment, REGION_COPY_EPOCHS, copies[i]);
        STORE(epoch, ++shown->epoch);
    }
}
