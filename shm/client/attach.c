/* Attaching and detaching. To attach, a client locks a free participant slot, writes a hello with a
 * random nonce into that slot's record, and waits for the kernel to echo the nonce. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "shm/base/number.h"
#include "shm/client/optics.h"

/* How long to wait for a free slot. The kernel frees those of dead clients only every 50 ms. */
#define FREE_SLOT_WAIT_NS (300 * MILLISECOND)

/* The number that `yoke run` gave this program, which is valid only in that simulation. */
static uint32_t find_ticket(const char *simulation)
{
    const char *name = getenv("YOKE_NAME"), *text = getenv("YOKE_TICKET");
    uint64_t ticket;
    if (!name || !text || strcmp(name, simulation) != 0 || !number_parse_whole(text, &ticket))
        return 0;
    return (uint32_t)ticket;
}

static int make_hello(yoke_client *client, struct hello *hello)
{
    const yoke_options *options = &client->options;
    double step_size = client->directory->world.step_size, steps = options->period / step_size;
    uint64_t whole = steps > 0 && steps < 1e12 ? (uint64_t)(steps + 0.5) : 0;
    double excess = steps - (double)whole;
    if (options->period != 0 && !(whole && excess * excess < 1e-12))
        return fail(YOKE_ERROR_INVALID, "the period is %s s; expected a whole number of %s s steps",
                    NUMBER(options->period), NUMBER(step_size));
    client->period_steps = whole ? whole : 1;
    *hello = (struct hello){
        .period_steps = client->period_steps,
        .role = options->role,
        .pid = getpid(),
        .has_period = whole > 0,
        .ticket = options->ticket ? options->ticket : find_ticket(client->directory->world.name),
    };
    text_copy(hello->name, sizeof hello->name,
              options->name ? options->name : program_invocation_short_name);
    return YOKE_OK;
}

static bool is_admitted(void *context)
{
    return LOAD(&((yoke_client *)context)->slot->nonce) != 0;
}

/* Call with the slot's lock held. YOKE_ERROR_BUSY if the kernel has given the slot to an earlier
 * hello, whose author died before it was read. */
static int say_hello(yoke_client *client, size_t index, const struct hello *hello)
{
    client->slot = region_item(client, REGION_PARTICIPANTS, index);
    client->record = region_item(client, REGION_RECORDS, index);
    uint64_t nonce = 0;
    while (nonce == 0)
        if (getrandom(&nonce, sizeof nonce, 0) < 0 && errno != EINTR)
            return fail_system("getrandom");
    int result = segment_make_writable(client->record, client->regions[REGION_RECORDS].stride);
    if (result < 0)
        return result;
    seqlock_begin(&client->record->nonce);
    client->record->hello = *hello;
    seqlock_end(&client->record->nonce, nonce);
    send_mail(client);
    result = wait_for_kernel(client, is_admitted, client->options.timeout);
    if (result == YOKE_OK && LOAD(&client->slot->nonce) != nonce)
        result = YOKE_ERROR_BUSY;
    if (result < 0)
        mprotect(client->record, client->regions[REGION_RECORDS].stride, PROT_READ);
    return result;
}

static int take_slot(yoke_client *client, int lock, const struct hello *hello)
{
    size_t slots = region_count(client, REGION_PARTICIPANTS),
           limit = slots ? slots - SPARE_PARTICIPANT_SLOTS : 0;
    size_t count = client->options.spare_seat ? slots : limit;
    bool controls_copies = client->copies && hello->role == YOKE_CONTROLLER;
    bool has_few_seats = controls_copies && count > CONTROLLERS_OF_COPIES;
    count = has_few_seats ? CONTROLLERS_OF_COPIES : count;
    for (int64_t until = clock_now() + FREE_SLOT_WAIT_NS; clock_now() < until;) {
        for (size_t tried = 0; tried < count; tried++) {
            size_t i =
                client->copies && !controls_copies && tried < limit ? limit - 1 - tried : tried;
            /* Locking an occupied slot, even for a moment, could hide its holder's death. */
            const struct participant_slot *slot = region_item(client, REGION_PARTICIPANTS, i);
            if (LOAD(&slot->nonce) || !lock_take(lock, LOCK_FIRST_PARTICIPANT + i))
                continue;
            int result = LOAD(&slot->nonce) ? YOKE_ERROR_BUSY : say_hello(client, i, hello);
            if (result != YOKE_ERROR_BUSY)
                return result;
            lock_drop(lock, LOCK_FIRST_PARTICIPANT + i);
        }
        clock_sleep_until(clock_now() + 10 * MILLISECOND);
    }
    if (has_few_seats)
        return fail(YOKE_ERROR_BUSY,
                    "simulation '%s' already has %d controllers, the most that copies can have, "
                    "whatever limits.participants says",
                    client->directory->world.name, CONTROLLERS_OF_COPIES);
    return fail(YOKE_ERROR_BUSY,
                "simulation '%s' already has its %zu participants; raise limits.participants in "
                "the scene",
                client->directory->world.name, limit);
}

/* A program that `yoke run` launched waits without this limit, since that says why time stands. */
static int await_suspended(const yoke_client *client, const struct hello *hello,
                           int64_t deadline_ns)
{
    int64_t earliest_ns = clock_now() + KERNEL_PROBE_NS; /* a tracer stops it for moments */
    for (int pid; !hello->ticket && (pid = suspended_kernel(client));) {
        if (clock_now() >= deadline_ns && clock_now() >= earliest_ns)
            return fail(YOKE_ERROR_BUSY, SUSPENDED, client->directory->world.name, pid);
        if (client->options.cancelled && client->options.cancelled(client->options.cancel_context))
            return fail(YOKE_ERROR_INTERRUPTED, "the wait was cancelled");
        clock_sleep_until(clock_now() + 10 * MILLISECOND);
    }
    return YOKE_OK;
}

/* MADV_WIPEONFORK zeroes `is_parent` in a forked child, so checking it takes no system call. */
static int prepare(yoke_client *client)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return fail_system("cannot map a page");
    client->is_parent = page;
    *client->is_parent = true;
    client->claims = calloc(region_count(client, REGION_HOLDERS) + 1, sizeof *client->claims);
    bool drafts_copies = client->copies && client->options.role <= YOKE_WRITER;
    client->draft_epochs = drafts_copies ? calloc(client->copies, sizeof(uint64_t)) : NULL;
    if (!client->claims || (drafts_copies && !client->draft_epochs) ||
        madvise(page, 1, MADV_WIPEONFORK) < 0)
        return fail_system("cannot set up the client");
    client->doorbell = region_item(client, REGION_DOORBELL, 0);
    return segment_make_writable(client->doorbell, sizeof *client->doorbell);
}

int yoke_attach(const char *name, const yoke_options *options, yoke_client **client)
{
    *client = NULL;
    if (options && options->size != sizeof *options)
        return fail(YOKE_ERROR_INVALID, "options.size is wrong; start from yoke_default_options(), "
                                        "in the yoke.h of libyoke " YOKE_VERSION);
    yoke_options checked = options ? *options : yoke_default_options();
    if ((unsigned)checked.role > YOKE_OBSERVER)
        return fail(YOKE_ERROR_INVALID, "options.role is %d; expected a yoke_role", checked.role);
    yoke_client *joining;
    int64_t deadline_ns = clock_after(checked.attach_timeout);
    int result = segment_open(name, true, deadline_ns, &joining);
    if (result < 0)
        return result;
    joining->options = checked;
    struct hello hello;
    int lock;
    if ((result = make_hello(joining, &hello)) >= 0 &&
        (result = await_suspended(joining, &hello, deadline_ns)) >= 0 &&
        (result = prepare(joining)) >= 0 &&
        (result = lock = open_for_locking(joining, &joining->lock_page)) >= 0) {
        result = take_slot(joining, lock, &hello);
        close(lock);
    }
    if (result < 0) {
        joining->slot = NULL;
        yoke_detach(joining);
        return result;
    }
    joining->seen = joining->slot->first_frame - 1;
    joining->journal.position = joining->slot->first_journal;
    *client = joining;
    return YOKE_OK;
}

void yoke_count_drops(yoke_client *client, uint64_t count)
{
    if (client->slot && *client->is_parent)
        STORE(&client->record->drops, LOAD(&client->record->drops) + count);
}

void yoke_detach(yoke_client *client)
{
    if (!client)
        return;
    notifier_free(client->notifier);
    while (client->optics)
        endpoint_free(client->optics);
    if (client->is_parent && *client->is_parent) {
        /* The kernel evicts a client that is `leaving` as soon as it finds the lock gone. */
        if (client->slot)
            STORE(&client->record->leaving, 1);
        if (client->lock_page)
            munmap(client->lock_page, 1);
        if (client->slot)
            send_mail(client);
    } else if (client->is_parent) {
        client->base =
            NULL; /* a forked child has holes in the mapping, which may be reused by now */
    }
    if (client->is_parent)
        munmap(client->is_parent, 1);
    free(client->claims);
    free(client->draft_epochs);
    free(client->request.bytes);
    free(client->answer.bytes);
    free(client->journal.bytes.bytes);
    free(client->journal.listing.bytes);
    free(client->journal.files.bytes);
    segment_close(client);
}
