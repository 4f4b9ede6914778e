/* A consistent copy of what the kernel says about the run and its participants. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/client/client.h"

struct participant {
    yoke_participant_info info;
    char name[NAME_BYTES];
    char address[sizeof((struct participant_slot *)0)->address];
};

struct status {
    yoke_status_info info;
    struct run_status run_status;
    const char *waiting_for[sizeof((struct run_status *)0)->waiting_for / 2];
    struct participant *participants;
    const yoke_participant_info **pointers;
    const char **claims;
    char (*claim_names)[NAME_BYTES];
};

void read_run_status(const yoke_client *client, struct run_status *run_status)
{
    const struct run_info *run = client->run;
    uint64_t count;
    do { /* retry only if the count has moved, so that a damaged segment cannot hang this */
        count = LOAD(&run->status_count);
        *run_status = run->statuses[count % 2];
    } while (!seqlock_held(&run->status_locks[count % 2], count) &&
             LOAD(&run->status_count) != count);
    run_status->fault[sizeof run_status->fault - 1] = '\0';
    memset(run_status->waiting_for + sizeof run_status->waiting_for - 2, 0, 2);
}

/* The pid is of the kernel's own PID namespace, so the process's name must fit too. */
int suspended_kernel(const yoke_client *client)
{
    int pid = client->run->statuses[LOAD(&client->run->status_count) % 2].pid;
    char path[32], line[64] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    bool stopped = read(file, line, sizeof line - 1) > 0 && strcasestr(line, " (yoke-kernel) T ");
    close(file);
    return stopped ? pid : 0;
}

struct status *status_new(const yoke_client *client)
{
    size_t slots = region_count(client, REGION_PARTICIPANTS);
    size_t groups = region_count(client, REGION_HOLDERS);
    struct status *status =
        calloc(1, sizeof *status + slots * (sizeof(struct participant) + sizeof(void *)) +
                      groups * (sizeof(char *) + NAME_BYTES));
    if (status) {
        status->participants = (void *)(status + 1);
        status->pointers = (void *)(status->participants + slots);
        status->claims = (void *)(status->pointers + slots);
        status->claim_names = (void *)(status->claims + groups);
    }
    return status;
}

static bool read_slot(const yoke_client *client, const struct participant_slot *slot,
                      struct participant *to)
{
    uint64_t nonce = LOAD(&slot->nonce);
    bool announced = LOAD(&slot->announced);
    text_copy(to->name, sizeof to->name, slot->hello.name);
    text_copy(to->address, sizeof to->address, slot->address);
    to->info = (yoke_participant_info){
        .name = to->name,
        .address = announced ? to->address : NULL,
        .pid = slot->hello.pid,
        .ticket = (int)slot->hello.ticket,
        .role = (yoke_role)slot->hello.role,
        .period = (double)slot->hello.period_steps * client->directory->world.step_size,
        .awaited = LOAD(&slot->awaited),
        .misses = LOAD(&slot->misses),
        .refused = LOAD(&slot->refused),
    };
    return nonce && seqlock_held(&slot->nonce, nonce);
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

/* The participant writes these itself, so they may be garbage; they are only for display. */
static void read_record(const struct record *record, yoke_participant_info *info)
{
    float computes[CYCLES_KEPT], waits[CYCLES_KEPT];
    uint64_t count = LOAD(&record->cycle_count);
    count = count < CYCLES_KEPT ? count : CYCLES_KEPT;
    for (size_t i = 0; i < count; i++) {
        struct cycle_times cycle = record->cycles[i];
        computes[i] = cycle.compute >= 0 ? cycle.compute : 0;
        waits[i] = cycle.wait >= 0 ? cycle.wait : 0;
    }
    find_quantiles(computes, count, &info->compute_median, &info->compute_p99);
    find_quantiles(waits, count, &info->wait_median, &info->wait_p99);
    info->drops = LOAD(&record->drops);
}

static void read_participants(const yoke_client *client, struct status *status)
{
    size_t groups = region_count(client, REGION_HOLDERS), claims = 0;
    const struct holder *holders = region_item(client, REGION_HOLDERS, 0);
    for (size_t slot = 0; slot < region_count(client, REGION_PARTICIPANTS); slot++) {
        struct participant *participant = &status->participants[slot];
        if (!read_slot(client, region_item(client, REGION_PARTICIPANTS, slot), participant))
            continue;
        read_record(region_item(client, REGION_RECORDS, slot), &participant->info);
        participant->info.claims = status->claims + claims;
        /* A claim that changes hands meanwhile could be counted twice, hence the second bound. */
        for (size_t group = 0; group < groups && claims < groups; group++) {
            if (LOAD(&holders[group].slot) == slot) {
                memcpy(status->claim_names[claims], holders[group].name, NAME_BYTES - 1);
                status->claims[claims] = status->claim_names[claims];
                claims++;
                participant->info.claim_count++;
            }
        }
        status->pointers[status->info.participant_count++] = &participant->info;
    }
}

static void show_chosen_copy(const yoke_client *client, struct run_status *run_status)
{
    yoke_frame newest;
    if (frame_open(client, LOAD(&client->run->newest), &newest))
        run_status->seed = newest.seed;
    if (!run_status->fault[0])
        read_copy_fault(client, client->copy, run_status->fault);
    if (run_status->fault[0] && run_status->state != YOKE_DEAD)
        run_status->state = YOKE_FAULTED;
}

const yoke_status_info *yoke_status(yoke_client *client)
{
    struct status *status = client->status;
    struct run_status *run_status = &status->run_status;
    read_run_status(client, run_status);
    if (client->copy != YOKE_ALL_COPIES)
        show_chosen_copy(client, run_status);
    status->info = (yoke_status_info){
        .state = !kernel_lives(client) || run_status->state == YOKE_DEAD ? YOKE_DEAD
                 : suspended_kernel(client) ? YOKE_SUSPENDED
                                            : (yoke_state)run_status->state,
        .fault = run_status->fault,
        .pid = run_status->pid,
        .seed = run_status->seed,
        .real_time_factor = run_status->real_time_factor,
        .steps = LOAD(&client->run->steps),
        .overruns = LOAD(&client->run->overruns),
        .lateness_median = lateness_quantile(&client->run->lateness, 0.5),
        .lateness_p99 = lateness_quantile(&client->run->lateness, 0.99),
        .lateness_max = lateness_quantile(&client->run->lateness, 1),
        .waiting_for = status->waiting_for,
        .participants = status->pointers,
        .pending_steps = LOAD(&client->run->pending_steps),
    };
    for (const char *name = run_status->waiting_for; *name; name += strlen(name) + 1)
        status->waiting_for[status->info.waiting_count++] = name;
    read_participants(client, status);
    return &status->info;
}
