/* libyoke, the library behind the public headers. It may use shm/layout/, and of shm/base/ only
 * what shm/build.mk lists and inline code; it needs nothing but libc. Each file calls only those
 * listed before it below. After them come copies.c, journal.c, physics_*.c, optics*.c and last
 * attach.c. */
#ifndef YOKE_CLIENT_CLIENT_H
#define YOKE_CLIENT_CLIENT_H

#include "shm/base/clock.h"
#include "shm/base/text.h"
#include "shm/layout/lock.h"
#include "shm/layout/order.h"
#include "shm/layout/sync.h"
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
    struct directory *older; /* kept while the caller may have pointers into it */
    bool lent;               /* pointers into it have been handed out */
    yoke_world_info world;
    const char **words;
    yoke_object_info *objects;
    yoke_link_info *links;
    struct link_extra *link_extras;
    yoke_joint_info *joints;
    const yoke_signal_info **joint_wrenches;
    yoke_sensor_info *sensors, *devices;
    yoke_optics_info *optics; /* one for each sensor */
    yoke_signal_info *signals;
    size_t handle_count;
    const yoke_signal_info **by_handle;
    yoke_element_info *elements;
    yoke_group_info *groups;
    yoke_shape_info *shapes;
    bool *shapes_held; /* for each, whether its geometry is locked against being freed */
};

struct claim {
    size_t slot, width, count; /* of a row, and of all rows */
    uint64_t generation;
    double *draft;
    const double *initial; /* what the draft starts from */
};

/* Grows as needed. A zeroed one is empty. */
struct buffer {
    unsigned char *bytes;
    size_t size, capacity;
};

/* Times cycles for the status. */
struct stopwatch {
    unsigned cycles_to_skip;
    int64_t delivered_ns, requested_ns; /* 0 until it has happened */
};

/* What yoke_keep_state was given. */
struct keeper {
    bool keeps;
    yoke_state_saver *save;
    void *context;
    double identity[2];
    uint64_t requests_served;
};

struct yoke_client {
    int descriptor;
    bool is_copy; /* a file copied from a segment, so there is no kernel */
    unsigned char *base;
    size_t size;
    struct region regions[REGION_COUNT]; /* checked against `size` */
    const struct run_info *run;
    yoke_region_info region_infos[REGION_COUNT];
    struct directory *directory;
    uint64_t refreshed;        /* the generation at the last yoke_refresh */
    struct status *status;     /* what yoke_status last returned */
    struct timeline *timeline; /* and yoke_timeline */
    uint64_t epoch;            /* the newest that the caller has been told of */
    size_t copies, row_bytes;
    size_t copy;         /* the chosen one, or YOKE_ALL_COPIES */
    uint64_t copy_epoch; /* as `epoch`, of that copy */
    char copy_fault[MESSAGE_BYTES];

    /* The rest is for participants; `slot` is NULL after yoke_open. */
    const struct participant_slot *slot;
    struct record *record;
    struct doorbell *doorbell;
    void *lock_page; /* keeps the slot's lock alive; see open_for_locking */
    bool *is_parent; /* on a page that reads as zero in a forked child */
    yoke_options options;
    uint64_t period_steps;
    size_t claim_count;
    struct claim *claims;
    uint64_t *draft_epochs; /* for each copy, the epoch that its rows of the drafts are of */
    uint64_t commits, commands;
    uint64_t seen; /* the number of the last frame that the caller was given */
    bool active;   /* a controller that the kernel delivers frames to */
    bool pending;  /* a controller that has committed and not had its frame yet */
    bool started;  /* it has asked for its first step */
    bool kernel_dead;
    int64_t next_probe_ns;
    struct waiter waiter;
    struct notifier *notifier;
    struct endpoint *optics; /* its subscriptions and renderers */
    struct stopwatch stopwatch;
    struct buffer request, answer; /* of the last command */
    struct keeper keeper;
    char warning[MESSAGE_BYTES]; /* of the last snapshot */
    struct {
        uint64_t position;
        yoke_journal_entry entry; /* the one last returned, which points into the rest */
        struct journal_head head;
        struct buffer bytes, listing, files;
    } journal;
    struct {
        struct buffer bytes; /* empty unless one is unread */
        struct journal_head head;
        uint64_t position; /* in the journal */
    } checkpoint;
};

static inline size_t region_count(const yoke_client *client, enum region_id id)
{
    return client->regions[id].count;
}

static inline void *region_item(const yoke_client *client, enum region_id id, size_t index)
{
    return client->base + client->regions[id].offset + index * client->regions[id].stride;
}

static inline size_t table_count(const yoke_client *client, enum table_id id)
{
    return client->directory->catalog->tables[id].count;
}

static inline const void *table_entry(const yoke_client *client, enum table_id id, size_t index)
{
    return catalog_entry(client->directory->catalog, id, index);
}

/* Controllers and writers keep to the epochs of the whole batch, as their commits do. */
static inline bool follows_own_epochs(const yoke_client *client)
{
    return client->copy != YOKE_ALL_COPIES && (!client->slot || client->options.role > YOKE_WRITER);
}

static inline bool kernel_lives(const yoke_client *client)
{
    return !client->is_copy && lock_is_held(client->descriptor, LOCK_KERNEL);
}

/* error.c */
void error_keep(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fail(result, ...) (error_keep(__VA_ARGS__), (int)(result))
int fail_system(const char *what);

/* directory.c. directory_update replaces the client's copy if it is out of date. */
int directory_update(yoke_client *client);
void directory_free(struct directory *directory);

/* lookup.c. Searches structs whose first member is their name for hint->wrong. Returns the index,
 * or -1 with the hint filled in. */
int find_by_name(const void *items, size_t stride, size_t count, struct hint *hint);

/* frame.c */
bool frame_open(const yoke_client *client, uint64_t reference, yoke_frame *frame);
int frame_open_newest(const yoke_client *client, yoke_frame *frame);
int check_copy(const yoke_client *client, size_t copy);
void read_copy_fault(const yoke_client *client, size_t copy, char text[MESSAGE_BYTES]);

/* status.c. free() frees what status_new returns. */
void read_run_status(const yoke_client *client, struct run_status *run_status);

/* The kernel's pid if that process is stopped, else 0. SUSPENDED takes the name and the pid. */
int suspended_kernel(const yoke_client *client);
#define SUSPENDED "the kernel of simulation '%s' is suspended; `kill -CONT %d` lets it go on"
struct status *status_new(const yoke_client *client);

/* segment.c. segment_open maps read-only, from a descriptor that can write if `to_attach`. */
int segment_open(const char *name, bool to_attach, int64_t deadline_ns, yoke_client **client);
void segment_close(yoke_client *client);
int segment_make_writable(void *start, size_t size);

/* Returns a descriptor to take locks through and then close, or an error. The locks last until
 * `keeper` is unmapped, which the caller must do unless it is NULL, whatever the outcome. */
int open_for_locking(const yoke_client *client, void **keeper);

/* wait.c. check_kernel returns an error if the kernel has stopped or died. */
int participant_check(const yoke_client *client);
int check_kernel(yoke_client *client, int64_t now_ns);
void send_mail(yoke_client *client);

/* Sleeps until the condition holds, the time-out passes or the kernel ends. `waiter` may be NULL. A
 * time-out reads "no WHAT 'NAME' within ...". */
int sleep_until(yoke_client *client, struct waiter *waiter, struct condition condition,
                double timeout, const char *what, const char *name);

/* The same for what the kernel writes in the client's slot, spinning and yielding first. */
int wait_for_kernel(yoke_client *client, bool (*holds)(void *client), double timeout);

/* notifier.c. Returns a descriptor that becomes readable when the futex changes or the kernel dies,
 * making the notifier if it is NULL. `sleepers` is as in struct condition. */
int notifier_open(struct notifier **notifier, const yoke_client *client,
                  const _Atomic uint32_t *futex, _Atomic uint32_t *sleepers);

/* Leaves the descriptor readable if `is_ready`, which may be NULL, and otherwise quiet until the
 * next change. These two do nothing for a NULL notifier. */
void notifier_rearm(struct notifier *notifier, bool (*is_ready)(void *context), void *context);
void notifier_free(struct notifier *notifier);

/* step.c */
void enter_epoch(yoke_client *client, uint64_t epoch);
void restart_draft_rows(yoke_client *client); /* of the copies that have been reset */

/* command.c. The answer to a physics command is left in client->answer. */
int buffer_resize(struct buffer *buffer, size_t size);
int send_items(yoke_client *client, const yoke_override *first, const yoke_override *rest,
               size_t count);

/* keeper.c. Sends the client's own state, as the answer to the kernel's request of that number. */
int keeper_put_state(yoke_client *client, uint64_t request);

/* timeline.c. free() frees it. */
struct timeline *timeline_new(void);

/* physics_files.c. Reads the command "restore" that a snapshot file holds. */
int snapshot_read(const char *path, struct buffer *command);

#endif
