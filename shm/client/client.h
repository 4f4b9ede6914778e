/* The inside of a yoke_client, shared by the files of libyoke. */
#ifndef YOKE_CLIENT_CLIENT_H
#define YOKE_CLIENT_CLIENT_H

#include "shm/base/clock.h"
#include "shm/layout/layout.h"
#include "shm/layout/order.h"
#include "shm/layout/wait.h"
#include "shm/yoke.h"

/* How often a waiting client makes sure that the kernel lives. */
#define KERNEL_PROBE_NS (100 * MILLISECOND)

/* What the public structs leave out. */
struct link_extra {
    const yoke_signal_info *acceleration, *wrench; /* NULL unless its object is watched */
};

/* A copy of the segment's directory, checked and turned into the public structs. */
struct directory {
    struct catalog *catalog;
    struct directory *older; /* kept for the pointers that it has lent */
    bool lent;
    yoke_world_info world;
    const char **words;
    yoke_object_info *objects;
    yoke_link_info *links;
    struct link_extra *link_extras;
    yoke_joint_info *joints;
    const yoke_signal_info **joint_wrenches;
    yoke_sensor_info *sensors;
    yoke_optics_info *optics; /* one for each sensor */
    yoke_signal_info *signals;
    const yoke_signal_info **by_handle;
    yoke_element_info *elements;
    yoke_group_info *groups;
    yoke_shape_info *shapes;
};

struct claim {
    size_t slot, count;
    uint64_t generation;
    double *draft;
    const double *start;
};

/* Grows as needed. A zeroed one is empty. */
struct buffer {
    unsigned char *bytes;
    size_t size, room;
};

/* Only one fast turn in several is timed. */
struct stopwatch {
    unsigned turns_to_skip;
    int64_t got_ns, asked_ns; /* 0 until it has happened */
};

struct yoke_client {
    int descriptor;
    bool is_copy; /* of a segment, so no kernel stands behind it */
    unsigned char *base;
    size_t size;
    struct region regions[REGION_COUNT]; /* checked against `size` */
    const struct run_info *run;
    yoke_region_info region_infos[REGION_COUNT];
    struct directory *directory;
    uint64_t refreshed;    /* the generation at the last yoke_refresh */
    struct status *status; /* what yoke_status last returned */
    uint64_t epoch;        /* the newest that the caller has been told of */

    /* The rest is a participant's; `seat` is NULL after yoke_open. */
    const struct participant_slot *slot;
    struct record *record;
    struct doorbell *doorbell;
    void *lock_page; /* keeps the seat's lock, and is not inherited by a fork */
    bool *is_parent; /* on a page that reads as zero in a forked child */
    yoke_options options;
    uint64_t period_steps;
    size_t claim_count;
    struct claim *claims;
    uint64_t commits, commands;
    uint64_t seen; /* the number of the last frame that the caller was given */
    bool engaged;  /* a controller that the kernel hands frames to */
    bool pending;  /* a controller that has committed and not had its frame yet */
    bool started;  /* for its first step */
    bool kernel_dead;
    int64_t next_probe_ns;
    struct waiter waiter;
    struct notifier *notifier;
    struct optics_end *optics; /* its subscriptions and renderers */
    struct stopwatch stopwatch;
    struct buffer request, answer; /* of the last command */
    struct journal *journal;
    uint64_t journal_position;
};

static inline size_t region_count(const yoke_client *client, enum region_id id)
{
    return client->regions[id].count;
}

static inline void *region_item(const yoke_client *client, enum region_id id, size_t index)
{
    return client->base + client->regions[id].offset + index * client->regions[id].stride;
}

/* error.c */
void error_keep(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fail(result, ...) (error_keep(__VA_ARGS__), (int)(result))
int fail_system(const char *what);

/* segment.c. Maps read-only, from a descriptor that can write if `to_attach`. */
int segment_open(const char *name, bool to_attach, int64_t deadline_ns, yoke_client **client);
int segment_make_writable(void *start, size_t size);
bool kernel_lives(const yoke_client *client);

/* directory.c. directory_update replaces the client's copy if it is out of date. */
int directory_update(yoke_client *client);
void directory_free(struct directory *directory);

static inline size_t table_count(const yoke_client *client, enum table_id id)
{
    return client->directory->catalog->tables[id].count;
}

static inline const void *table_entry(const yoke_client *client, enum table_id id, size_t index)
{
    return catalog_entry(client->directory->catalog, id, index);
}

/* lookup.c. The sensor must be a camera or a lidar of the client's present directory. */
void *optics_room(const yoke_client *client, const yoke_sensor_info *sensor);
size_t optics_index(const yoke_client *client, const yoke_sensor_info *sensor);

/* command.c. All return a yoke_result. The answer to an order is left in client->answer. */
int buffer_resize(struct buffer *buffer, size_t size);
int give_order(yoke_client *client, const yoke_override *first, const yoke_override *rest,
               size_t count);
int give_packed_order(yoke_client *client, const void *bytes, size_t size);

/* journal.c */
void journal_free(struct journal *journal);

/* participant.c */
int participant_check(const yoke_client *client);
void participant_leave(yoke_client *client);
void send_mail(yoke_client *client);

/* Returns 0, or why waiting is pointless: the kernel has stopped or died. */
int check_kernel(yoke_client *client, int64_t now_ns);

/* Returns 0, or YOKE_ERROR_INTERRUPTED if the options make this the end of a wait. */
int check_interruption(const yoke_client *client, enum wait_result sleep);

/* Returns a descriptor to take locks through and then close, or an error. They last until `keeper`
 * is unmapped, which is the caller's to do unless it is NULL, whatever the outcome. */
int open_for_locking(const yoke_client *client, void **keeper);

/* Waits on the seat until `holds(client)`, the time-out or the kernel's end. */
int await(yoke_client *client, bool (*holds)(void *client), double timeout);

/* frame.c */
bool frame_open(const yoke_client *client, uint64_t reference, yoke_frame *frame);
int frame_open_newest(const yoke_client *client, yoke_frame *frame);

/* step.c */
void ask_for_first_step(yoke_client *client);
void enter_epoch(yoke_client *client, uint64_t epoch);
bool frame_is_ready(const yoke_client *client);

/* notifier.c. Both do nothing for a client that has no descriptor. */
void notifier_rearm(yoke_client *client);
void notifier_free(yoke_client *client);

/* optics.c */
void optics_leave(yoke_client *client);

/* status.c */
void read_run_status(const yoke_client *client, struct run_status *run_status);
struct status *status_new(const yoke_client *client);
void status_free(struct status *status);

#endif
