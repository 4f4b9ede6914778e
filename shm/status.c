/* A consistent copy of what the kernel says about the run and its participants. */
#include <stdlib.h>
#include <string.h>

#include "shm/client.h"
#include "shm/sync.h"
#include "shm/util/text.h"

struct participant {
    yoke_participant_info info;
    char name[NAME_BYTES];
    char address[sizeof((struct seat *)0)->address];
};

struct status {
    yoke_status_info info;
    struct notice notice;
    const char *waiting_for[sizeof((struct notice *)0)->waiting_for / 2];
    struct participant *participants;
    const yoke_participant_info **pointers;
    const char **claims;
};

void read_notice(const yoke_client *client, struct notice *notice)
{
    const struct board *board = client->board;
    uint64_t count;
    do { /* a count that stands still belongs to a whole notice, unless the segment is damaged */
        count = LOAD(&board->notice_count);
        *notice = board->notices[count % 2];
    } while (!seqlock_held(&board->notice_locks[count % 2], count) &&
             LOAD(&board->notice_count) != count);
    notice->fault[sizeof notice->fault - 1] = '\0';
    memset(notice->waiting_for + sizeof notice->waiting_for - 2, 0, 2);
}

struct status *status_new(const yoke_client *client)
{
    struct status *status = calloc(1, sizeof *status);
    if (!status)
        return NULL;
    size_t seats = region_count(client, REGION_SEATS);
    status->participants = calloc(seats + 1, sizeof *status->participants);
    status->pointers = calloc(seats + 1, sizeof *status->pointers);
    status->claims = calloc(region_count(client, REGION_GROUPS) + 1, sizeof *status->claims);
    if (status->participants && status->pointers && status->claims)
        return status;
    status_free(status);
    return NULL;
}

void status_free(struct status *status)
{
    if (!status)
        return;
    free(status->participants);
    free(status->pointers);
    free(status->claims);
    free(status);
}

static bool read_seat(const yoke_client *client, const struct seat *seat, struct participant *to)
{
    uint64_t nonce = LOAD(&seat->nonce);
    bool announced = LOAD(&seat->announced);
    text_copy(to->name, sizeof to->name, seat->hello.name);
    text_copy(to->address, sizeof to->address, seat->address);
    to->info = (yoke_participant_info){
        .name = to->name,
        .address = announced ? to->address : NULL,
        .pid = seat->hello.pid,
        .ticket = (int)seat->hello.ticket,
        .role = (yoke_role)seat->hello.role,
        .period = (double)seat->hello.period_steps * client->directory.world.step_size,
        .awaited = LOAD(&seat->awaited),
        .misses = LOAD(&seat->misses),
        .refused = LOAD(&seat->refused),
    };
    return nonce && seqlock_held(&seat->nonce, nonce);
}

static void read_participants(const yoke_client *client, struct status *status)
{
    size_t groups = region_count(client, REGION_GROUPS), claims = 0;
    const _Atomic uint32_t *holders = region_item(client, REGION_HOLDERS, 0);
    for (size_t seat = 0; seat < region_count(client, REGION_SEATS); seat++) {
        struct participant *participant = &status->participants[seat];
        if (!read_seat(client, region_item(client, REGION_SEATS, seat), participant))
            continue;
        participant->info.claims = status->claims + claims;
        /* A claim that changes hands meanwhile could be counted twice, hence the second bound. */
        for (size_t group = 0; group < groups && claims < groups; group++) {
            if (LOAD(&holders[group]) == seat) {
                status->claims[claims++] = yoke_group_at(client, group)->name;
                participant->info.claim_count++;
            }
        }
        status->pointers[status->info.participant_count++] = &participant->info;
    }
}

const yoke_status_info *yoke_status(yoke_client *client)
{
    struct status *status = client->status;
    struct notice *notice = &status->notice;
    read_notice(client, notice);
    status->info = (yoke_status_info){
        .state = kernel_lives(client) ? (yoke_state)notice->state : YOKE_DEAD,
        .fault = notice->fault,
        .pid = notice->pid,
        .seed = notice->seed,
        .real_time_factor = notice->real_time_factor,
        .overruns = LOAD(&client->board->overruns),
        .waiting_for = status->waiting_for,
        .participants = status->pointers,
    };
    for (const char *name = notice->waiting_for; *name; name += strlen(name) + 1)
        status->waiting_for[status->info.waiting_count++] = name;
    read_participants(client, status);
    return &status->info;
}
