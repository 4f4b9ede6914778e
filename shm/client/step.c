/* Committing controls and waiting for frames, in each of the four roles. */
#include <math.h>
#include <string.h>

#include "shm/client/client.h"

/* Lockstep does not start until every program that `yoke run` launched has done this. */
static void ask_for_first_step(yoke_client *client)
{
    if (client->started)
        return;
    client->started = true;
    STORE(&client->record->started, 1);
    send_mail(client);
}

void restart_draft_rows(yoke_client *client)
{
    const _Atomic uint64_t *epochs = region_item(client, REGION_COPY_EPOCHS, 0);
    for (size_t k = 0; client->draft_epochs && k < client->copies; k++) {
        uint64_t epoch = LOAD(&epochs[k]);
        if (epoch == client->draft_epochs[k])
            continue;
        client->draft_epochs[k] = epoch;
        for (const struct claim *claim = client->claims;
             claim < client->claims + client->claim_count; claim++)
            memcpy(claim->draft + k * claim->width, claim->initial + k * claim->width,
                   claim->width * sizeof(double));
    }
}

void enter_epoch(yoke_client *client, uint64_t epoch)
{
    client->epoch = epoch;
    restart_draft_rows(client);
    for (size_t i = 0; i < client->claim_count; i++) {
        const struct claim *claim = &client->claims[i];
        memcpy(claim->draft, claim->initial, claim->count * sizeof(double));
    }
}

static void time_request(yoke_client *client)
{
    if (client->stopwatch.delivered_ns && !client->stopwatch.requested_ns)
        client->stopwatch.requested_ns = clock_now();
}

/* Reading the clock would show in a fast loop, so most cycles after a fast one are not timed. */
static void time_delivery(yoke_client *client)
{
    enum { FAST_CYCLES_SKIPPED = 30, FAST_CYCLE_NS = 100 * MICROSECOND };
    struct stopwatch *watch = &client->stopwatch;
    if (watch->cycles_to_skip) {
        watch->cycles_to_skip--;
        return;
    }
    int64_t now = clock_now();
    bool fast = watch->requested_ns && now - watch->delivered_ns < FAST_CYCLE_NS;
    if (watch->requested_ns) {
        client->record->cycles[LOAD(&client->record->cycle_count) % CYCLES_KEPT] =
            (struct cycle_times){(float)(watch->requested_ns - watch->delivered_ns) / 1e9F,
                                 (float)(now - watch->requested_ns) / 1e9F};
        BUMP(&client->record->cycle_count);
    }
    *watch = fast ? (struct stopwatch){.cycles_to_skip = FAST_CYCLES_SKIPPED}
                  : (struct stopwatch){.delivered_ns = now};
}

static int deliver(yoke_client *client, const yoke_frame *frame)
{
    client->seen = frame->number;
    if (client->draft_epochs)
        restart_draft_rows(client);
    if (follows_own_epochs(client)) {
        bool was_reset = frame->epoch > client->copy_epoch;
        client->copy_epoch = was_reset ? frame->epoch : client->copy_epoch;
        client->epoch = LOAD(&client->run->epoch);
        return was_reset ? YOKE_RESET : YOKE_OK;
    }
    if (frame->epoch <= client->epoch)
        return YOKE_OK;
    enter_epoch(client, frame->epoch);
    return YOKE_RESET;
}

/* The waker's half of the handshake in sync.h: no system call unless the kernel sleeps. */
static void wake_kernel(yoke_client *client)
{
    handshake_fence();
    if (LOAD(&client->run->sleepers)) {
        atomic_fetch_add(&client->doorbell->futex, 1);
        futex_wake(&client->doorbell->futex);
    }
}

static const char *control_label(const yoke_client *client, const struct claim *claim, size_t index)
{
    for (size_t i = 0; i < table_count(client, TABLE_GROUPS); i++) {
        const yoke_group_info *group = &client->directory->groups[i];
        const struct group_entry *entry = table_entry(client, TABLE_GROUPS, i);
        if (entry->slot == claim->slot && index < group->count)
            return yoke_label(client, group->control, group->elements[index]);
    }
    return "?";
}

static int check_drafts(const yoke_client *client)
{
    for (size_t c = 0; c < client->claim_count; c++) {
        const struct claim *claim = &client->claims[c];
        for (size_t i = 0; i < claim->count; i++) {
            if (isfinite(claim->draft[i]))
                continue;
            const struct holder *holder = region_item(client, REGION_HOLDERS, claim->slot);
            char copy[40] = "";
            if (client->copies)
                text_append(copy, sizeof copy, " in copy %zu", i / claim->width);
            return fail(YOKE_ERROR_INVALID,
                        "control '%s' of '%s' is %s%s; controls must be finite, so nothing was "
                        "committed",
                        control_label(client, claim, i % claim->width), holder->name,
                        isnan(claim->draft[i]) ? "NaN" : "infinite", copy);
        }
    }
    return YOKE_OK;
}

static struct control_copy *copy_of(const struct claim *claim, uint64_t parity)
{
    return (void *)((char *)claim->draft + control_copy_offset(claim->count, parity));
}

/* The kernel's core has the cache lines of the next commit. Fetch them while the frame is read. */
static void prefetch_commit(const yoke_client *client)
{
    prefetch_for_writing(client->record);
    for (size_t i = 0; i < client->claim_count; i++)
        prefetch_for_writing(copy_of(&client->claims[i], (client->commits + 1) % 2));
}

/* Writes the copy that the previous commit did not use, which the kernel may still be reading. */
static void commit(yoke_client *client)
{
    struct record *record = client->record;
    uint64_t number = ++client->commits, parity = number % 2;
    seqlock_begin(&record->commit_locks[parity]);
    record->commit_epochs[parity] = client->epoch;
    for (size_t i = 0; i < client->claim_count; i++) {
        const struct claim *claim = &client->claims[i];
        struct control_copy *copy = copy_of(claim, parity);
        copy->claim = claim->generation;
        memcpy(copy->values, claim->draft, claim->count * sizeof(double));
    }
    seqlock_end(&record->commit_locks[parity], number);
    STORE(&record->commits, number);
    client->active = client->pending = client->options.role == YOKE_CONTROLLER;
    wake_kernel(client);
    client->waiter.unthrottled =
        client->pending && !client->run->needs_all_cores && LOAD(&client->run->unthrottled);
    time_request(client);
    ask_for_first_step(client);
}

static int commit_drafts(yoke_client *client)
{
    /* The kernel tells a controller of a reset in its answer. A writer has to look for itself. */
    uint64_t epoch = LOAD(&client->run->epoch);
    if (client->options.role == YOKE_WRITER && epoch > client->epoch) {
        enter_epoch(client, epoch);
        return YOKE_RESET;
    }
    int result = check_drafts(client);
    if (result == YOKE_OK)
        commit(client);
    return result;
}

int yoke_commit(yoke_client *client)
{
    int result = participant_check(client);
    if (result < 0 || (result = check_kernel(client, clock_now())) < 0)
        return result;
    if (client->options.role > YOKE_WRITER)
        return fail(YOKE_ERROR_INVALID, "only a controller or a writer can commit");
    if (client->pending)
        return fail(YOKE_ERROR_BUSY, "the last commit has no frame yet; call yoke_wait first");
    return commit_drafts(client);
}

static bool is_answered(const yoke_client *client)
{
    return LOAD(&client->slot->acked_commit) == client->commits;
}

static bool frame_is_ready(const yoke_client *client)
{
    if (client->options.role == YOKE_CONTROLLER)
        return client->pending && is_answered(client);
    return reference_number(LOAD(&client->slot->frame)) > client->seen;
}

static bool is_faulted(const yoke_client *client)
{
    return LOAD(&client->run->halt) == YOKE_ERROR_FAULTED;
}

static bool state_is_wanted(const yoke_client *client)
{
    return client->keeper.keeps &&
           LOAD(&client->slot->state_requests) != client->keeper.requests_served;
}

static bool answered_or_faulted(void *client)
{
    return is_answered(client) || is_faulted(client) || state_is_wanted(client);
}

static bool ready_or_faulted(void *client)
{
    return frame_is_ready(client) || is_faulted(client) || state_is_wanted(client);
}

/* Waits until `ready`; a fault, unless a reset has cleared it meanwhile, is an error. Meanwhile it
 * gives its state to any snapshot. */
static int await_frame(yoke_client *client, bool (*or_faulted)(void *),
                       bool (*ready)(const yoke_client *), double timeout)
{
    for (;;) {
        client->waiter.slow |= client->run->needs_all_cores; /* so it sleeps at once */
        int result = wait_for_kernel(client, or_faulted, timeout);
        if (result < 0 || ready(client))
            return result;
        /* Time stands from the request on, so look for a frame once more after reading that. */
        uint64_t request = LOAD(&client->slot->state_requests);
        if (request != client->keeper.requests_served && !ready(client))
            result = keeper_put_state(client, request);
        if (result < 0 || (result = check_kernel(client, clock_now())) < 0)
            return result;
        struct run_status run_status;
        read_run_status(client, &run_status);
        if (run_status.fault[0])
            return fail(YOKE_ERROR_FAULTED, "%s", run_status.fault);
    }
}

static int take_delivered_frame(yoke_client *client, yoke_frame *frame)
{
    prefetch_commit(client);
    /* Only a controller's frame is pinned. Another role's may be overwritten by now. */
    if (!frame_open(client, LOAD(&client->slot->frame), frame)) {
        int result = frame_open_newest(client, frame);
        if (result < 0)
            return result;
    }
    client->pending = false;
    time_delivery(client);
    return deliver(client, frame);
}

static void release(yoke_client *client)
{
    STORE(&client->record->released, client->seen);
    wake_kernel(client);
}

/* In realtime the ring does not wait for a follower, so the frames that it has lost are skipped. */
static bool take_next_due(yoke_client *client, yoke_frame *frame)
{
    uint64_t newest = reference_number(LOAD(&client->run->newest));
    uint64_t slots = region_count(client, REGION_FRAMES);
    uint64_t lost = newest - client->seen > slots ? newest - slots - client->seen : 0;
    client->seen += lost;
    yoke_count_drops(client, lost / client->period_steps);
    yoke_frame next;
    while (client->seen < newest) {
        if (yoke_recall(client, ++client->seen, &next) < 0) {
            yoke_count_drops(client, client->seen % client->period_steps == 0);
        } else if (yoke_batch_step(&next) % client->period_steps == 0) {
            *frame = next;
            return true;
        }
    }
    return false;
}

static int follow(yoke_client *client, double timeout, yoke_frame *frame)
{
    int64_t deadline_ns = clock_after(timeout);
    for (;;) {
        release(client);
        int result = await_frame(client, ready_or_faulted, frame_is_ready, timeout);
        if (result < 0)
            return result;
        if (take_next_due(client, frame)) {
            time_delivery(client);
            return deliver(client, frame);
        }
        if (deadline_ns != NEVER) {
            int64_t left_ns = deadline_ns - clock_now();
            timeout = left_ns > 0 ? (double)left_ns / 1e9 : 0;
        }
    }
}

static int wait_for_frame(yoke_client *client, double timeout, yoke_frame *frame)
{
    if (client->options.role == YOKE_FOLLOWER)
        return follow(client, timeout, frame);
    int result = await_frame(client, ready_or_faulted, frame_is_ready, timeout);
    return result < 0 ? result : take_delivered_frame(client, frame);
}

/* A follower releases its frame only in its next yoke_wait, which the kernel may be awaiting. */
static bool needs_wait_call(void *context)
{
    const yoke_client *client = context;
    return (client->options.role == YOKE_FOLLOWER &&
            LOAD(&client->record->released) != client->seen) ||
           frame_is_ready(client) || state_is_wanted(client) || client->kernel_dead ||
           LOAD(&client->run->halt) == YOKE_ERROR_STOPPED;
}

int yoke_descriptor(yoke_client *client)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    bool is_new = !client->notifier;
    result =
        notifier_open(&client->notifier, client, &client->slot->futex, &client->record->sleepers);
    if (result >= 0 && is_new) {
        if (client->options.role != YOKE_CONTROLLER)
            ask_for_first_step(client);
        notifier_rearm(client->notifier, needs_wait_call, client);
    }
    return result;
}

int yoke_wait(yoke_client *client, double timeout, yoke_frame *frame)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    /* An event loop may poll after any wake-up, so a time-out of 0 is not an error. */
    if (client->options.role == YOKE_CONTROLLER && !client->pending && timeout != 0)
        return fail(YOKE_ERROR_INVALID, "no frame is on its way; call yoke_commit first");
    if (client->options.role != YOKE_CONTROLLER) {
        ask_for_first_step(client);
        time_request(client);
    }
    result = wait_for_frame(client, timeout, frame);
    notifier_rearm(client->notifier, needs_wait_call, client);
    return result;
}

int yoke_step(yoke_client *client, yoke_frame *frame)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    if (client->options.role > YOKE_WRITER)
        return yoke_wait(client, client->options.timeout, frame);
    if (!client->pending && (result = commit_drafts(client)) < 0)
        return result;
    if (result == YOKE_RESET)
        return (result = yoke_latest(client, frame)) < 0 ? result : YOKE_RESET;
    result = await_frame(client, answered_or_faulted, is_answered, client->options.timeout);
    if (result == YOKE_OK)
        result = take_delivered_frame(client, frame);
    notifier_rearm(client->notifier, needs_wait_call, client);
    return result;
}

/* The kernel replaces a controller's pinned frame only in answer to a commit or a command. So after
 * someone else's reset, commit to get the new epoch's frame. */
static int latest_for_controller(yoke_client *client, yoke_frame *frame)
{
    yoke_frame pinned;
    if (client->pending || !frame_open(client, LOAD(&client->slot->frame), &pinned))
        return YOKE_OK;
    if (frame->epoch > pinned.epoch) {
        commit(client); /* of the old epoch, so it is dropped and answered at once */
        return yoke_step(client, frame);
    }
    if (client->directory->world.mode == YOKE_LOCKSTEP)
        *frame = pinned;
    return deliver(client, frame);
}

int yoke_latest(yoke_client *client, yoke_frame *frame)
{
    int result = client->slot ? participant_check(client) : YOKE_OK;
    if (result < 0 || (result = frame_open_newest(client, frame)) < 0)
        return result;
    /* A follower hears of a reset when it gets there. */
    if (client->slot && client->options.role == YOKE_FOLLOWER)
        return YOKE_OK;
    return client->active ? latest_for_controller(client, frame) : deliver(client, frame);
}
