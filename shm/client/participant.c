/* Taking a seat, waiting on it, and giving it up. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "shm/base/number.h"
#include "shm/base/text.h"
#include "shm/client/client.h"
#include "shm/layout/lock.h"
#include "shm/layout/sync.h"

/* The kernel frees the seats of the dead only when it next probes. */
#define SEAT_PATIENCE_NS (300 * MILLISECOND)

/* In seconds. A hurried wait stays awake for 2 ms, whatever its time-out. */
#define SHORTEST_HURRIED_TIMEOUT 0.02

int participant_check(const yoke_client *client)
{
    if (!client->slot)
        return fail(YOKE_ERROR_INVALID, "this client is read-only; use yoke_attach");
    if (!*client->is_parent)
        return fail(YOKE_ERROR_INVALID, "this client belongs to the parent process; attach anew");
    return YOKE_OK;
}

void send_mail(yoke_client *client)
{
    atomic_fetch_add(&client->doorbell->mail, 1);
    atomic_fetch_add(&client->doorbell->futex, 1);
    futex_wake(&client->doorbell->futex);
}

int check_kernel(yoke_client *client, int64_t now_ns)
{
    if (now_ns >= client->next_probe_ns) {
        client->kernel_dead = !kernel_lives(client);
        client->next_probe_ns = now_ns + KERNEL_PROBE_NS;
    }
    const char *name = client->directory->world.name;
    if (LOAD(&client->run->halt) == YOKE_ERROR_STOPPED)
        return fail(YOKE_ERROR_STOPPED, "simulation '%s' has stopped", name);
    if (client->kernel_dead)
        return fail(YOKE_ERROR_DEAD, "the kernel of simulation '%s' has died", name);
    return YOKE_OK;
}

int check_interruption(const yoke_client *client, enum wait_result sleep)
{
    const yoke_options *options = &client->options;
    if (sleep == WAIT_INTERRUPTED && options->interruptible)
        return fail(YOKE_ERROR_INTERRUPTED, "interrupted by a signal");
    if (sleep != WAIT_DONE && options->cancelled && options->cancelled(options->cancel_context))
        return fail(YOKE_ERROR_INTERRUPTED, "the wait was cancelled");
    return YOKE_OK;
}

struct awaited {
    yoke_client *client;
    bool (*holds)(void *client);
};

static bool holds_or_stopped(void *context)
{
    const struct awaited *awaited = context;
    return awaited->holds(awaited->client) ||
           LOAD(&awaited->client->run->halt) == YOKE_ERROR_STOPPED;
}

int await(yoke_client *client, bool (*holds)(void *client), double timeout)
{
    struct condition condition = {holds, client, &client->slot->futex, &client->record->sleepers};
    if (timeout > 0 && timeout < SHORTEST_HURRIED_TIMEOUT)
        client->waiter.unthrottled = false;
    if (timeout == 0 ? holds(client) : wait_awake(&client->waiter, &condition))
        return YOKE_OK;
    condition.holds = holds_or_stopped;
    condition.context = &(struct awaited){client, holds};
    int64_t deadline_ns = clock_after(timeout);
    for (;;) {
        int64_t now = clock_now();
        int gone = check_kernel(client, now);
        if (holds(client)) /* after that check, so that a kernel's last word is not lost */
            return YOKE_OK;
        if (gone)
            return gone;
        if (now >= deadline_ns)
            return fail(YOKE_ERROR_TIMEOUT, "no answer from simulation '%s' within %s s",
                        client->directory->world.name, NUMBER(timeout));
        int64_t until = clock_earlier(deadline_ns, client->next_probe_ns);
        int result = check_interruption(client, wait_asleep(&client->waiter, &condition, until));
        if (result < 0)
            return result;
    }
}

/* The caller's struct may be from an earlier yoke.h, or a later one. */
static int read_options(const yoke_options *given, yoke_options *options)
{
    enum {
        FIRST_SIZE = offsetof(yoke_options, cancel_context) + sizeof(void *),
        LARGEST_SIZE = 4096
    };
    *options = yoke_default_options();
    if (!given)
        return YOKE_OK;
    if (given->size < FIRST_SIZE || given->size > LARGEST_SIZE)
        return fail(YOKE_ERROR_INVALID, "options.size is wrong; start from yoke_default_options()");
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const char *)given)[i])
            return fail(YOKE_ERROR_UNSUPPORTED,
                        "an option is set that libyoke %s does not know; use the library that came "
                        "with the program's yoke.h",
                        YOKE_VERSION);
    memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    if ((unsigned)options->role > YOKE_OBSERVER)
        return fail(YOKE_ERROR_INVALID, "options.role is %d; expected a yoke_role", options->role);
    return YOKE_OK;
}

/* The ticket that `yoke run` gave this program, which is good for its own simulation only. */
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

static bool is_seated(void *context)
{
    return LOAD(&((yoke_client *)context)->slot->nonce) != 0;
}

/* With the seat's lock in hand. YOKE_ERROR_BUSY if the kernel gives it to an earlier hello, whose
 * author died before it was read. */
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
    result = await(client, is_seated, client->options.timeout);
    if (result == YOKE_OK && LOAD(&client->slot->nonce) != nonce)
        result = YOKE_ERROR_BUSY;
    if (result < 0)
        mprotect(client->record, client->regions[REGION_RECORDS].stride, PROT_READ);
    return result;
}

static int take_seat(yoke_client *client, int lock, const struct hello *hello)
{
    size_t seats = region_count(client, REGION_PARTICIPANTS),
           limit = seats ? seats - SPARE_PARTICIPANT_SLOTS : 0;
    size_t count = client->options.spare_seat ? seats : limit;
    for (int64_t until = clock_now() + SEAT_PATIENCE_NS; clock_now() < until;) {
        for (size_t i = 0; i < count; i++) {
            /* Locking a taken seat, even for a moment, could hide its holder's death. */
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
    return fail(YOKE_ERROR_BUSY,
                "simulation '%s' already has its %zu participants; raise limits.participants in "
                "the scene",
                client->directory->world.name, limit);
}

/* A lock lasts as long as any descriptor or mapping of its description, in any process. So it is
 * taken through a description of its own, which only one page that forks do not inherit keeps. */
int open_for_locking(const yoke_client *client, void **keeper)
{
    char path[NAME_BYTES];
    segment_path(path, client->directory->world.name);
    int lock = shm_open(path, O_RDWR | O_NONBLOCK, 0);
    if (lock < 0 && errno != ENOENT)
        return fail_system(path);
    int result = lock;
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, lock, 0);
    *keeper = page == MAP_FAILED ? NULL : page;
    if (!same_file(lock, client->descriptor))
        result =
            fail(YOKE_ERROR_STOPPED, "simulation '%s' has stopped", client->directory->world.name);
    else if (!*keeper || madvise(page, 1, MADV_DONTFORK) < 0)
        result = fail_system("cannot map the participant's lock");
    if (result < 0 && lock >= 0)
        close(lock);
    return result;
}

static int join(yoke_client *client, const struct hello *hello)
{
    int lock = open_for_locking(client, &client->lock_page);
    if (lock < 0)
        return lock;
    int result = take_seat(client, lock, hello);
    close(lock);
    return result;
}

static int prepare(yoke_client *client)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return fail_system("cannot map a page");
    client->is_parent = page;
    *client->is_parent = true;
    client->claims = calloc(region_count(client, REGION_HOLDERS) + 1, sizeof *client->claims);
    if (!client->claims || madvise(page, 1, MADV_WIPEONFORK) < 0)
        return fail_system("cannot set up the client");
    client->doorbell = region_item(client, REGION_DOORBELL, 0);
    return segment_make_writable(client->doorbell, sizeof *client->doorbell);
}

int yoke_attach(const char *name, const yoke_options *options, yoke_client **client)
{
    *client = NULL;
    yoke_options checked;
    yoke_client *joining;
    int result = read_options(options, &checked);
    if (result < 0 ||
        (result = segment_open(name, true, clock_after(checked.attach_timeout), &joining)) < 0)
        return result;
    joining->options = checked;
    struct hello hello;
    if ((result = make_hello(joining, &hello)) < 0 || (result = prepare(joining)) < 0 ||
        (result = join(joining, &hello)) < 0) {
        joining->slot = NULL;
        yoke_detach(joining);
        return result;
    }
    joining->seen = joining->slot->first_frame - 1;
    joining->journal_position = joining->slot->first_journal;
    *client = joining;
    return YOKE_OK;
}

void yoke_count_drops(yoke_client *client, uint64_t count)
{
    if (client->slot && *client->is_parent)
        STORE(&client->record->drops, LOAD(&client->record->drops) + count);
}

void participant_leave(yoke_client *client)
{
    if (!client->is_parent)
        return;
    notifier_free(client);
    optics_leave(client);
    if (*client->is_parent) {
        if (client->slot)
            STORE(&client->record->leaving, 1);
        if (client->lock_page)
            munmap(client->lock_page, 1);
        if (client->slot)
            send_mail(client);
    }
    munmap(client->is_parent, 1);
    free(client->claims);
}
