/* Takes commits: copies them out of their author's pages, checks the copy, and applies it. */
#include <string.h>

#include "kernel/server/exchange.h"

static size_t size_of(const struct server *server, const struct claim *claim)
{
    return claim->count * row_count(server->copy_count);
}

static const struct control_copy *copy_of(const struct server *server, const struct claim *claim,
                                          uint64_t parity)
{
    return segment_item(&server->segment, REGION_CONTROLS,
                        claim->offset + control_copy_offset(size_of(server, claim), parity));
}

/* If the commit was made before this claim was granted, the claim's controls stay as they are. */
static void copy_values(const struct server *server, struct claim *claim, uint64_t parity)
{
    const struct control_copy *copy = copy_of(server, claim, parity);
    if ((claim->is_in_commit = copy->claim == claim->generation))
        memcpy(claim->incoming, copy->values, size_of(server, claim) * sizeof(double));
}

/* False if the seqlock shows that the author was writing meanwhile, or has corrupted it. */
static bool copy_commit(const struct server *server, const struct participant *participant,
                        uint64_t number, uint64_t *epoch)
{
    const struct record *record = participant->record;
    uint64_t parity = number % 2;
    if (number == 0 || LOAD(&record->commit_locks[parity]) != number)
        return false;
    *epoch = record->commit_epochs[parity];
    for (size_t i = 1; i < participant->claim_count; i++)
        __builtin_prefetch(copy_of(server, participant->claims[i], parity));
    for (size_t i = 0; i < participant->claim_count; i++)
        copy_values(server, participant->claims[i], parity);
    return seqlock_held(&record->commit_locks[parity], number);
}

static bool is_finite(const struct server *server, const struct participant *participant)
{
    bool finite = true;
    for (size_t c = 0; c < participant->claim_count; c++) {
        const struct claim *claim = participant->claims[c];
        for (size_t i = 0, size = claim->is_in_commit ? size_of(server, claim) : 0; i < size; i++)
            finite &= (bool)isfinite(claim->incoming[i]);
    }
    return finite;
}

/* Copies take their rows as they step. */
static void apply(struct server *server, struct claim *claim)
{
    double *values = claim->incoming;
    if (!claim->group || !claim->is_in_commit)
        return;
    if (server->copy_count) {
        claim->incoming = claim->committed;
        claim->committed = values;
        claim_mark_fresh(server, claim);
        return;
    }
    for (size_t i = 0; i < claim->count; i++)
        claim_set_control(claim, claim->controls, i, values[i]);
}

void commit_take(struct server *server, struct participant *participant)
{
    /* The commit's number and its values lie in another core's cache; fetch both at once. */
    if (participant->claim_count)
        __builtin_prefetch(copy_of(server, participant->claims[0], ~participant->commit_taken % 2));
    uint64_t number = LOAD(&participant->record->commits), epoch;
    if (number == participant->commit_seen || participant->hello.role > YOKE_WRITER)
        return;
    participant->commit_seen = number;
    if (!copy_commit(server, participant, number, &epoch))
        return;
    participant->commit_taken = number;
    if (epoch == server->epoch && !is_finite(server, participant))
        BUMP(&participant->slot->refused);
    else if (epoch == server->epoch)
        for (size_t i = 0; i < participant->claim_count; i++)
            apply(server, participant->claims[i]);
    if (participant->hello.role != YOKE_CONTROLLER)
        return;
    participant->phase = PHASE_COMMITTED;
    /* A commit from before a reset is dropped, and answered at once with the current frame. */
    if (epoch != server->epoch) {
        frames_deliver_pinned(server, participant);
        notify_flush(server);
    }
}
