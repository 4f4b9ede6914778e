/* A consistent copy of what the kernel says about the run and its participants. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/text.h"
#include "shm/client/client.h"
#include "shm/layout/sync.h"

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
    char (*claim_names)[NAME_BYTES];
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
    status->claims = calloc(region_count(client, REGION_HOLDERS) + 1, sizeof *status->claims);
    status->claim_names = calloc(region_count(client, REGION_HOLDERS) + 1, NAME_BYTES);
    if (status->participants && status->pointers && status->claims && status->claim_names)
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
    free(status->claim_names);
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
        .period = (double)seat->hello.period_steps * client->directory->world.step_size,
        .awaited = LOAD(&seat->awaited),
        .misses = LOAD(&seat->misses),
        .refused = LOAD(&seat->refused),
    };
    return nonce && seqlock_held(&seat->nonce, nonce);
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void find_quantiles(float *times, size_t count, double *median, double *p99)
{
    qsort(times, count, sizeof *times, compare_floats);
    *median = count ? times[count / 2] : NAN;
    *p99 = count ? times[count * 99 / 100] : NAN;
}

/* These are the participant's own words, and only for display. */
static void read_record(const struct record *record, yoke_participant_info *info)
{
    float computes[TURNS_KEPT], waits[TURNS_KEPT];
    uint64_t count = LOAD(&record->turn_count);
    count = count < TURNS_KEPT ? count : TURNS_KEPT;
    for (size_t i = 0; i < count; i++) {
        struct turn_times turn = record->turns[i];
        computes[i] = turn.compute >= 0 ? turn.compute : 0;
        waits[i] = turn.wait >= 0 ? turn.wait : 0;
    }
    find_quantiles(computes, count, &info->compute_median, &info->compute_p99);
    find_quantiles(waits, count, &info->wait_median, &info->wait_p99);
    info->drops = LOAD(&record->drops);
}

static void read_participants(const yoke_client *client, struct status *status)
{
    size_t groups = region_count(client, REGION_HOLDERS), claims = 0;
    const struct holder *holders = region_item(client, REGION_HOLDERS, 0);
    for (size_t seat = 0; seat < region_count(client, REGION_SEATS); seat++) {
        struct participant *participant = &status->participants[seat];
        if (!read_seat(client, region_item(client, REGION_SEATS, seat), participant))
            continue;
        read_record(region_item(client, REGION_RECORDS, seat), &participant->info);
        participant->info.claims = status->claims + claims;
        /* A claim that changes hands meanwhile could be counted twice, hence the second bound. */
        for (size_t group = 0; group < groups && claims < groups; group++) {
            if (LOAD(&holders[group].seat) == seat) {
                memcpy(status->claim_names[claims], holders[group].name, NAME_BYTES - 1);
                status->claims[claims] = status->claim_names[claims];
                claims++;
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
        .steps = LOAD(&client->board->steps),
        .overruns = LOAD(&client->board->overruns),
        .lateness_median = lateness_quantile(&client->board->lateness, 0.5),
        .lateness_p99 = lateness_quantile(&client->board->lateness, 0.99),
        .lateness_max = lateness_quantile(&client->board->lateness, 1),
        .waiting_for = status->waiting_for,
        .participants = status->pointers,
    };
    for (const char *name = notice->waiting_for; *name; name += strlen(name) + 1)
        status->waiting_for[status->info.waiting_count++] = name;
    read_participants(client, status);
    return &status->info;
}
