/* Committing controls and waiting for frames, in each of the four roles. */
#include <math.h>
#include <string.h>

#include "shm/client/client.h"
#include "shm/layout/sync.h"

void ask_for_first_step(yoke_client *client)
{
    if (client->started)
        return;
    client->started = true;
    STORE(&client->record->started, 1);
    send_mail(client);
}

void enter_epoch(yoke_client *client, uint64_t epoch)
{
    client->epoch = epoch;
    for (size_t i = 0; i < client->claim_count; i++) {
        const struct claim *claim = &client->claims[i];
        memcpy(claim->draft, claim->start, claim->count * sizeof(double));
    }
}

static void time_asking(yoke_client *client)
{
    if (client->stopwatch.got_ns && !client->stopwatch.asked_ns)
        client->stopwatch.asked_ns = clock_now();
}

static void time_getting(yoke_client *client)
{
    enum { FAST_TURNS_SKIPPED = 30, FAST_TURN_NS = 100 * MICROSECOND };
    struct stopwatch *watch = &client->stopwatch;
    if (watch->turns_to_skip) {
        watch->turns_to_skip--;
        return;
    }
    int64_t now = clock_now();
    bool fast = watch->asked_ns && now - watch->got_ns < FAST_TURN_NS;
    if (watch->asked_ns) {
        client->record->turns[LOAD(&client->record->turn_count) % TURNS_KEPT] = (struct turn_times){
            (float)(watch->asked_ns - watch->got_ns) / 1e9F, (float)(now - watch->asked_ns) / 1e9F};
        BUMP(&client->record->turn_count);
    }
    *watch = fast ? (struct stopwatch){.turns_to_skip = FAST_TURNS_SKIPPED}
                  : (struct stopwatch){.got_ns = now};
}

static int deliver(yoke_client *client, const yoke_frame *frame)
{
    client->seen = frame->number;
    if (frame->epoch <= client->epoch)
        return YOKE_OK;
    enter_epoch(client, frame->epoch);
    return YOKE_RESET;
}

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
            return fail(YOKE_ERROR_INVALID,
                        "control '%s' of '%s' is %s; controls must be finite, so nothing was "
                        "committed",
                        control_label(client, claim, i), holder->name,
                        isnan(claim->draft[i]) ? "NaN" : "infinite");
        }
    }
    return YOKE_OK;
}

static struct control_copy *copy_of(const struct claim *claim, uint64_t side)
{
    return (void *)((char *)claim->draft + control_copy_offset(claim->count, side));
}

/* The kernel's core has these lines. They come over while the frame does. */
static void expect_commit(const yoke_client *client)
{
    prefetch_for_writing(client->record);
    for (size_t i = 0; i < client->claim_count; i++)
        prefetch_for_writing(copy_of(&client->claims[i], (client->commits + 1) % 2));
}

static void commit(yoke_client *client)
{
    struct record *record = client->record;
    uint64_t number = ++client->commits, side = number % 2;
    seqlock_begin(&record->commit_locks[side]);
    record->commit_epochs[side] = client->epoch;
    for (size_t i = 0; i < client->claim_count; i++) {
        const struct claim *claim = &client->claims[i];
        struct control_copy *copy = copy_of(claim, side);
        copy->claim = claim->generation;
        memcpy(copy->values, claim->draft, claim->count * sizeof(double));
    }
    seqlock_end(&record->commit_locks[side], number);
    STORE(&record->commits, number);
    client->engaged = client->pending = client->options.role == YOKE_CONTROLLER;
    wake_kernel(client);
    client->waiter.unthrottled = client->pending && LOAD(&client->run->unthrottled);
    time_asking(client);
    ask_for_first_step(client);
}

static int commit_drafts(yoke_client *client)
{
    /* The kernel answers a controller's stale commit with a frame; nobody would tell a writer. */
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

bool frame_is_ready(const yoke_client *client)
{
    if (client->options.role == YOKE_CONTROLLER)
        return client->pending && is_answered(client);
    return reference_number(LOAD(&client->slot->frame)) > client->seen;
}

static bool is_faulted(const yoke_client *client)
{
    return LOAD(&client->run->halt) == YOKE_ERROR_FAULTED;
}

static bool answered_or_faulted(void *client)
{
    return is_answered(client) || is_faulted(client);
}

static bool ready_or_faulted(void *client)
{
    return frame_is_ready(client) || is_faulted(client);
}

/* Waits until `ready`; a fault, unless a reset has cleared it meanwhile, is an error. */
static int await_frame(yoke_client *client, bool (*or_faulted)(void *),
                       bool (*ready)(const yoke_client *), double timeout)
{
    for (;;) {
        int result = await(client, or_faulted, timeout);
        if (result < 0 || ready(client))
            return result;
        if ((result = check_kernel(client, clock_now())) < 0)
            return result;
        struct run_status run_status;
        read_run_status(client, &run_status);
        if (run_status.fault[0])
            return fail(YOKE_ERROR_FAULTED, "%s", run_status.fault);
    }
}

static int take_from_seat(yoke_client *client, yoke_frame *frame)
{
    expect_commit(client);
    /* Only a controller's frame is kept for it; the others may have come too late for theirs. */
    if (!frame_open(client, LOAD(&client->slot->frame), frame)) {
        int result = frame_open_newest(client, frame);
        if (result < 0)
            return result;
    }
    client->pending = false;
    time_getting(client);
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
        } else if (next.step % client->period_steps == 0) {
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
            time_getting(client);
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
    return result < 0 ? result : take_from_seat(client, frame);
}

int yoke_wait(yoke_client *client, double timeout, yoke_frame *frame)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    /* A poll after the descriptor woke an event loop must not be an error, so 0 is let through. */
    if (client->options.role == YOKE_CONTROLLER && !client->pending && timeout != 0)
        return fail(YOKE_ERROR_INVALID, "no frame is on its way; call yoke_commit first");
    if (client->options.role != YOKE_CONTROLLER) {
        ask_for_first_step(client);
        time_asking(client);
    }
    result = wait_for_frame(client, timeout, frame);
    notifier_rearm(client);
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
        result = take_from_seat(client, frame);
    notifier_rearm(client);
    return result;
}

/* The kernel changes a controller's frame only in answer to a call of its own. */
static int latest_for_controller(yoke_client *client, yoke_frame *frame)
{
    yoke_frame handed;
    if (client->pending || !frame_open(client, LOAD(&client->slot->frame), &handed))
        return YOKE_OK;
    if (frame->epoch > handed.epoch) {
        commit(client); /* stale, so it is dropped and answered at once */
        return yoke_step(client, frame);
    }
    if (client->directory->world.mode == YOKE_LOCKSTEP)
        *frame = handed;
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
    return client->engaged ? latest_for_controller(client, frame) : deliver(client, frame);
}
