/* The inside of a yoke_client, shared by the files of libyoke. */
#ifndef YOKE_CLIENT_H
#define YOKE_CLIENT_H

#include "shm/layout.h"
#include "shm/util/clock.h"
#include "shm/wait.h"
#include "shm/yoke.h"

/* How often a waiting client makes sure that the kernel lives. */
#define KERNEL_PROBE_NS (100 * MILLISECOND)

/* The segment's directory, checked and turned into the public structs. Names stay in place. */
struct directory {
    yoke_world_info world;
    yoke_object_info *objects;
    yoke_link_info *links;
    yoke_joint_info *joints;
    yoke_sensor_info *sensors;
    yoke_signal_info *signals;
    size_t *first_elements; /* of each signal */
    yoke_element_info *elements;
    yoke_group_info *groups;
    yoke_shape_info *shapes;
    yoke_region_info regions[REGION_COUNT];
};

struct claim {
    const yoke_group_info *group;
    size_t count;
    uint64_t generation;
    double *draft;
    const double *start;
};

struct yoke_client {
    int descriptor;
    bool is_copy; /* of a segment, so no kernel stands behind it */
    unsigned char *base;
    size_t size;
    struct region regions[REGION_COUNT]; /* checked against `size` */
    const struct board *board;
    struct directory directory;
    struct status *status; /* what yoke_status last returned */
    uint64_t epoch;        /* the newest that the caller has been told of */

    /* The rest is a participant's; `seat` is NULL after yoke_open. */
    const struct seat *seat;
    struct record *record;
    struct bell *bell;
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
    bool asked;    /* for its first step */
    bool kernel_dead;
    int64_t next_probe_ns;
    struct habits habits;
    struct notifier *notifier;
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

/* directory.c */
int directory_read(yoke_client *client);
void directory_free(struct directory *directory);

/* participant.c */
int participant_check(const yoke_client *client);
void participant_leave(yoke_client *client);
void send_mail(yoke_client *client);

/* Returns 0, or why waiting is pointless: the kernel has stopped or died. */
int check_kernel(yoke_client *client, int64_t now_ns);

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

/* status.c */
void read_notice(const yoke_client *client, struct notice *notice);
struct status *status_new(const yoke_client *client);
void status_free(struct status *status);

#endif
