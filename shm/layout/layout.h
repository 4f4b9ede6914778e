/* shm/layout/ is what the kernel and libyoke share: the segment's bytes, and the ways to lock it
 * and to wait on it. It may use only shm/base/ and the public headers.
 *
 * This file defines the segment, in fixed-width fields and offsets. Any change to the bytes needs a
 * new LAYOUT_VERSION. docs/architecture.md tells how the regions are used. */
#ifndef YOKE_LAYOUT_LAYOUT_H
#define YOKE_LAYOUT_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include "shm/layout/catalog.h"
#include "shm/layout/lateness.h"
#include "shm/yoke.h"

#define LAYOUT_MAGIC "YOKESEG"
#define SEGMENT_PREFIX "yoke."

enum {
    LAYOUT_VERSION = 5,
    CACHE_LINE = 64,
    NAME_BYTES = 128,
    LONGEST_SEGMENT_NAME = 100,
    MESSAGE_BYTES = 512,
    SPARE_PARTICIPANT_SLOTS =
        1,             /* beyond the scene's limit, so that `yoke ctl` can always attach */
    MOST_OPTICS = 256, /* cameras and lidars */
    /* With copies only the first seats are for controllers, since each needs a large slot. */
    CONTROLLERS_OF_COPIES = 8,
};

/* Bytes of the segment that are locked to show who is alive (lock.h). A kernel holds the first two.
 * Whoever removes a dead kernel's segment takes only LOCK_OWNER, so clients still see it dead. */
enum {
    LOCK_OWNER,
    LOCK_KERNEL,
    LOCK_FIRST_PARTICIPANT,
    LOCK_FIRST_OPTICS = 1 << 16,
    LOCK_FIRST_GEOMETRY = 1 << 24
};

/* id; name and writer, as yoke_region_at gives them; the least size of an item */
#define REGIONS(X)                                                                                 \
    X(RUN_INFO, "board", "kernel", sizeof(struct run_info))                                        \
    X(PARTICIPANTS, "seats", "kernel", sizeof(struct participant_slot))                            \
    X(DIRECTORY, "directory", "kernel", sizeof(struct catalog))                                    \
    X(GEOMETRY, "geometry", "kernel", 1)                                                           \
    X(HANDLES, "signal births", "kernel", sizeof(uint32_t))                                        \
    X(NANS, "values of no signal", "kernel", sizeof(double))                                       \
    X(HOLDERS, "group holders", "kernel", sizeof(struct holder))                                   \
    X(INITIAL_CONTROLS, "starting controls", "kernel", sizeof(double))                             \
    X(JOURNAL, "journal", "kernel", 1)                                                             \
    X(RING_INDEX, "ring index", "kernel", sizeof(uint32_t))                                        \
    X(FRAMES, "sensor slots", "kernel", sizeof(struct frame_slot))                                 \
    X(COPY_EPOCHS, "epochs of copies", "kernel", sizeof(uint64_t))                                 \
    X(COPY_FAULTS, "faults of copies", "kernel", sizeof(struct copy_fault))                        \
    X(DOORBELL, "bell", "any participant", sizeof(struct doorbell))                                \
    X(CONTROLS, "control slots", "the claimant", 1)                                                \
    X(OPTICS, "image and cloud slots", "the renderer", 1)                                          \
    X(RECORDS, "participant records", "the participant", sizeof(struct record))

enum region_id {
#define X(id, name, writer, size) REGION_##id,
    REGIONS(X)
#undef X
        REGION_COUNT
};

struct region {
    uint64_t offset, count, stride;
};

struct header {
    char magic[8];
    uint32_t version;
    _Atomic uint32_t ready; /* set last */
    uint64_t size;
    uint32_t mode;
    uint32_t history; /* how many frames back yoke_recall can reach */
    uint64_t copies;  /* 0 in a single run */
    struct region regions[REGION_COUNT];
};

/* ---- What the kernel writes as it runs. */

/* A frame's number and its slot, in one word so that they change together. */
static inline uint64_t frame_reference(uint64_t number, uint32_t slot)
{
    return number << 16 | slot;
}

static inline uint64_t reference_number(uint64_t reference)
{
    return reference >> 16;
}

static inline uint32_t reference_slot(uint64_t reference)
{
    return (uint32_t)(reference & 0xffff);
}

struct frame_slot {
    _Atomic uint64_t number; /* the seqlock */
    uint64_t step;
    double time;
    uint64_t epoch, generation, seed;
    double values[];
};

/* With copies, a slot has a row of equal size for each: a frame_slot, and at the row's end one of
 * these. The first row's seqlock is held while any row is written, so it guards them all. */
struct row_tail {
    uint64_t step, epoch; /* of the whole batch */
    bool faulted, repeats;
};

static inline struct row_tail *tail_of_row(const void *row, size_t row_bytes)
{
    return (struct row_tail *)((char *)row + row_bytes) - 1;
}

struct copy_fault {
    _Atomic uint64_t version; /* the seqlock; 0 also while the copy has no fault */
    char text[MESSAGE_BYTES];
};

/* Of each slot and each draft. */
static inline size_t row_count(size_t copies)
{
    return copies ? copies : 1;
}

/* The state is a yoke_state; the kernel stores YOKE_DEAD when it stops in good order. */
struct run_status {
    uint32_t state;
    int32_t pid;
    uint64_t seed;
    double real_time_factor;
    char fault[MESSAGE_BYTES];
    char waiting_for[3584]; /* names, each ending in NUL; an empty one ends the list */
};

/* Bytes in the segment's file, past its mapped part. The offset is 0 if there was no room for them.
 * A listing of files is such bytes: for each file one of these, then its path with a NUL. */
struct stored {
    uint64_t offset, size, hash; /* by hash_content */
};

/* As in yoke_timeline_info, when it was last published. Steps since then add to the position. */
struct timeline_span {
    double begin, dense_from, end, position, offset, wanted;
    uint64_t epoch;
    uint64_t first_mark, mark_end; /* mark n lies at n % YOKE_MOST_MARKS */
    uint8_t seeking, is_replay, at_end, awaits_viewer;
    char unavailable[108];
};

struct shared_mark {
    double position, time;
    uint32_t kind;
    char text[76];
};

struct shared_timeline {
    _Atomic uint64_t version; /* the seqlock */
    struct timeline_span span;
    struct shared_mark marks[YOKE_MOST_MARKS];
};

struct run_info {
    alignas(CACHE_LINE) _Atomic uint64_t newest; /* a frame reference */
    _Atomic uint64_t steps, overruns;
    /* Bytes ever written to the journal: with the entry that is being written, and without. */
    _Atomic uint64_t journal_reserved, journal_end;
    struct stored scene_files; /* a listing */

    /* Read at every step but seldom written, so this line stays in every cache. */
    alignas(CACHE_LINE) _Atomic uint64_t epoch; /* counts resets */
    _Atomic uint64_t generation;  /* of the directory, which is in copy generation % 2 */
    _Atomic uint32_t sleepers;    /* not 0: a commit or a release must ring the doorbell */
    _Atomic int32_t halt;         /* 0, YOKE_ERROR_FAULTED or YOKE_ERROR_STOPPED */
    _Atomic uint32_t unthrottled; /* not 0: there is no real-time factor */
    bool needs_all_cores;         /* for its steps, so a client that stayed awake would slow them */

    /* Double-buffered, so that one is whole if the kernel is killed while it writes the other. */
    alignas(CACHE_LINE) _Atomic uint64_t status_count;
    _Atomic uint64_t status_locks[2];
    struct run_status statuses[2];

    alignas(CACHE_LINE) struct lateness lateness;
    alignas(CACHE_LINE) _Atomic uint64_t pending_steps;
    alignas(CACHE_LINE) struct shared_timeline timeline;
};

/* What a client says about itself when it attaches. */
struct hello {
    char name[NAME_BYTES];
    uint64_t period_steps;
    uint32_t role;
    int32_t pid;
    uint32_t ticket;     /* its number among the programs that `yoke run` launched, or 0 */
    uint32_t has_period; /* so the step size must stay as it is */
};

/* Who has claimed one control slot. */
struct holder {
    _Atomic uint32_t slot; /* or LAYOUT_NONE */
    char name[NAME_BYTES];
};

/* Followed by the command, unless that has a hash. */
struct journal_head {
    uint64_t after;
    uint64_t copy; /* that it was given to, or YOKE_ALL_COPIES in a single run */
    struct stored command, files;
    char author[NAME_BYTES];
};

struct reply {
    int32_t result;
    uint32_t began_epoch;               /* this command began one, or was dropped because of one */
    uint64_t value;                     /* a claim's generation, or the size of an answer */
    uint64_t epoch, frame, journal_end; /* as they stood afterwards */
};

/* What the kernel tells one participant. The participant answers in its `struct record`. */
struct participant_slot {
    alignas(CACHE_LINE) _Atomic uint32_t futex; /* incremented after any news below */
    _Atomic uint32_t refused;                   /* commits that were not finite */
    _Atomic uint64_t frame;                     /* a reference to its newest due frame */
    _Atomic uint64_t acked_commit;              /* the commit that this frame was computed with */
    _Atomic uint64_t replied;                   /* the last command that has its reply below */
    _Atomic uint64_t state_requests; /* counts the times that a snapshot wanted its state */

    alignas(CACHE_LINE) _Atomic uint64_t nonce; /* echoes the hello; 0 while the slot is free */
    uint64_t first_frame;                       /* the newest frame's number when it came */
    uint64_t first_journal;
    _Atomic uint64_t misses;
    _Atomic uint32_t awaited, announced;
    struct reply reply;
    struct stored files; /* of its last physics command */
    struct hello hello;
    char address[2 * NAME_BYTES];
    char message[MESSAGE_BYTES];
};

/* ---- What participants write. The kernel believes none of it unchecked. */

/* The only page that all participants write. A stray write here can only wake the kernel for
 * nothing, or leave it asleep until its next poll. */
struct doorbell {
    alignas(CACHE_LINE) _Atomic uint32_t futex; /* the kernel sleeps on this */
    _Atomic uint32_t mail; /* incremented after a hello, a command, `started` or `leaving` */
};

/* A control slot holds the claimant's draft and then two of these, each on cache lines of its own.
 * Commit n lies in copy n % 2 of all its author's slots, under one seqlock in its record. */
struct control_copy {
    uint64_t claim; /* the generation of the claim under which it was written */
    double values[];
};

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static inline size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Stands before each mesh array and texture in REGION_GEOMETRY. A reader takes a shared lock on the
 * blob (lock_geometry) and then checks this head, since its directory may be old. The kernel erases
 * a blob only under a lock of its own, so what passed the check stays until the reader unlocks it.
 */
struct blob_head {
    uint64_t mark;       /* see blob_mark */
    uint64_t generation; /* no directory before this one names it */
};

/* Tells a head from whatever else may lie at that offset by now. */
static inline uint64_t blob_mark(uint64_t offset)
{
    return (offset + 1) * 0x9e3779b97f4a7c15;
}

/* The room that a blob of this size takes, with its head. */
static inline size_t blob_span(size_t size)
{
    return sizeof(struct blob_head) + round_up(size, sizeof(struct blob_head));
}

/* With `copy` = 2, the size of the whole slot. */
static inline size_t control_copy_offset(size_t count, uint64_t copy)
{
    return (copy + 1) * round_up(sizeof(struct control_copy) + count * sizeof(double), CACHE_LINE);
}

/* Arguments and answers that outgrow a record travel in chunks, with `number` as the offset. */
enum operation {
    OPERATION_NOTHING, /* withdraws the previous command */
    OPERATION_CLAIM,   /* number: control slot << 32 | size; the arguments name the group */
    OPERATION_ANNOUNCE,
    OPERATION_PAUSE,
    OPERATION_RESUME,
    OPERATION_ADVANCE, /* number: steps */
    OPERATION_STOP,
    OPERATION_PHYSICS, /* the arguments are a list of items: see shm/layout/order.h */
    OPERATION_SEND_CHUNK,
    OPERATION_FETCH_CHUNK,
    OPERATION_CLAIM_TIME,
};

struct command {
    uint32_t operation;
    uint32_t checksum; /* see command_checksum */
    uint64_t number;
    uint64_t epoch; /* the newest that its author has heard of */
    uint64_t size;  /* of the arguments */
};

/* Keeps a stray write of a small number from reading as a pause or a stop. It is a multiplicative
 * hash (by 2^64 over the golden ratio) with the top bit set, so it is never small itself. */
static inline uint32_t command_checksum(uint32_t operation, uint64_t command_count)
{
    return (uint32_t)((command_count << 8 ^ operation) * 0x9e3779b97f4a7c15 >> 32) | 1u << 31;
}

enum { CYCLES_KEPT = 128 };

/* One cycle of a client: from getting a frame to asking for the next, and then to getting that. */
struct cycle_times {
    float compute, wait; /* seconds */
};

/* What one participant tells the kernel. */
struct record {
    alignas(CACHE_LINE) _Atomic uint64_t commits;
    _Atomic uint64_t commit_locks[2];
    uint64_t commit_epochs[2];
    _Atomic uint64_t released; /* a follower's last finished frame */

    /* The kernel does not read these; other participants do. */
    alignas(CACHE_LINE) _Atomic uint64_t optics_used; /* the rest have always been 0 */
    _Atomic uint64_t optics[MOST_OPTICS];
    _Atomic uint64_t drops, cycle_count;
    struct cycle_times cycles[CYCLES_KEPT];

    alignas(CACHE_LINE) _Atomic uint32_t sleepers;
    _Atomic uint32_t started; /* it has asked for its first step */
    _Atomic uint32_t leaving; /* it has detached */
    _Atomic uint32_t chosen;  /* one more than the copy that it has chosen, or 0 */
    _Atomic uint64_t nonce;   /* the seqlock of the hello */
    struct hello hello;
    _Atomic uint64_t command_count; /* the seqlock of all below */
    struct command command;
    unsigned char arguments[]; /* half of what is left; the other half is for the kernel's answer */
};

static inline size_t record_half(size_t stride)
{
    return (stride - sizeof(struct record)) / 2;
}

PIN_SIZE(header, 40 + 24 * 17);
PIN_SIZE(frame_slot, 48);
PIN_SIZE(row_tail, 24);
PIN_SIZE(copy_fault, 520);
PIN_SIZE(holder, 132);
PIN_SIZE(journal_head, 192);
PIN_SIZE(run_info, 12672 + 192 + 96 * 256);
PIN_SIZE(participant_slot, 1088);
PIN_SIZE(doorbell, 64);
PIN_SIZE(record, 3456);
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "processes cannot share an atomic that needs a lock");

#endif
