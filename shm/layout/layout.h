/* The segment, as the kernel and libyoke both see it: fixed-width fields and offsets only.
 * Any change here needs a new LAYOUT_VERSION. docs/architecture.md tells how the parts are used. */
#ifndef YOKE_LAYOUT_LAYOUT_H
#define YOKE_LAYOUT_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "shm/layout/catalog.h"
#include "shm/layout/lateness.h"

#define LAYOUT_MAGIC "YOKESEG"
#define SEGMENT_PREFIX "yoke."

enum {
    LAYOUT_VERSION = 1,
    CACHE_LINE = 64,
    NAME_BYTES = 128,
    LONGEST_SEGMENT_NAME = 100,
    MESSAGE_BYTES = 512,
    SPARE_SEATS = 1,   /* the last, beyond the scene's limit: a full house can still be stopped */
    MOST_OPTICS = 256, /* cameras and lidars */
};

/* Bytes of the segment that are locked to show who is alive. Whoever clears away a dead kernel's
 * segment takes only the first, so that its clients never see it come back to life. */
enum { LOCK_OWNER, LOCK_KERNEL, LOCK_FIRST_SEAT, LOCK_FIRST_OPTICS = 1 << 16 };

/* id, name, writer, size of an item (the least, where the header gives a larger stride) */
#define REGIONS(X)                                                                                 \
    X(BOARD, "board", "kernel", sizeof(struct board))                                              \
    X(SEATS, "seats", "kernel", sizeof(struct seat))                                               \
    X(DIRECTORY, "directory", "kernel", sizeof(struct catalog))                                    \
    X(GEOMETRY, "geometry", "kernel", 1)                                                           \
    X(BIRTHS, "signal births", "kernel", sizeof(uint32_t))                                         \
    X(VOID, "values of no signal", "kernel", sizeof(double))                                       \
    X(HOLDERS, "group holders", "kernel", sizeof(struct holder))                                   \
    X(STARTS, "starting controls", "kernel", sizeof(double))                                       \
    X(JOURNAL, "journal", "kernel", 1)                                                             \
    X(RING_INDEX, "ring index", "kernel", sizeof(uint32_t))                                        \
    X(FRAMES, "sensor slots", "kernel", sizeof(struct frame_slot))                                 \
    X(BELL, "bell", "any participant", sizeof(struct bell))                                        \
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
    uint32_t history;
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

/* The state is a yoke_state; the kernel stores YOKE_DEAD when it stops in good order. */
struct notice {
    uint32_t state;
    int32_t pid;
    uint64_t seed;
    double real_time_factor;
    char fault[MESSAGE_BYTES];
    char waiting_for[3584]; /* names, each ending in NUL; an empty one ends the list */
};

struct board {
    alignas(CACHE_LINE) _Atomic uint64_t newest; /* a frame reference */
    _Atomic uint64_t steps, overruns;
    /* Bytes ever written to the journal: with the entry that is being written, and without. */
    _Atomic uint64_t journal_reserved, journal_end;

    /* Read at every step but seldom written, so this line stays in every cache. */
    alignas(CACHE_LINE) _Atomic uint64_t epoch;
    _Atomic uint64_t generation; /* of the directory, which is in copy generation % 2 */
    _Atomic uint32_t sleepers;   /* not 0: a commit or a release must ring the bell */
    _Atomic int32_t halt;        /* 0, YOKE_ERROR_FAULTED or YOKE_ERROR_STOPPED */
    _Atomic uint32_t hurried;    /* not 0: lockstep with no real-time factor */

    /* Two in turn, so that one is whole if the kernel is killed while it writes the other. */
    alignas(CACHE_LINE) _Atomic uint64_t notice_count;
    _Atomic uint64_t notice_locks[2];
    struct notice notices[2];

    alignas(CACHE_LINE) struct lateness lateness;
};

struct hello {
    char name[NAME_BYTES];
    uint64_t period_steps;
    uint32_t role;
    int32_t pid;
    uint32_t ticket;
    uint32_t has_period; /* so the step size must stay as it is */
};

/* Of one control slot. */
struct holder {
    _Atomic uint32_t seat; /* or LAYOUT_NONE */
    char name[NAME_BYTES];
};

/* Followed by the command, then by the names of the files read for it, each ending in NUL. */
struct journal_head {
    uint64_t after, command_size, files_size;
    char author[NAME_BYTES];
};

struct reply {
    int32_t result;
    uint32_t began_epoch; /* or the command was dropped: either way its author now knows of it */
    uint64_t value;       /* a claim's generation, or the size of an answer */
    uint64_t epoch, frame, journal_end; /* as they stood afterwards */
};

/* What the kernel tells one participant. */
struct seat {
    alignas(CACHE_LINE) _Atomic uint32_t news; /* the futex; changes after the others here do */
    _Atomic uint32_t refused;
    _Atomic uint64_t frame;    /* a reference to its newest due frame */
    _Atomic uint64_t answered; /* the commit that this frame was computed with */
    _Atomic uint64_t replied;  /* the last command that has its reply below */

    alignas(CACHE_LINE) _Atomic uint64_t nonce; /* of its hello; 0 while the seat is free */
    uint64_t first_frame;                       /* the newest frame's number when it came */
    uint64_t first_journal;
    _Atomic uint64_t misses;
    _Atomic uint32_t awaited, announced;
    struct reply reply;
    struct hello hello;
    char address[2 * NAME_BYTES];
    char message[MESSAGE_BYTES];
};

/* ---- What participants write. The kernel believes none of it unchecked. */

/* The only page that participants share. Noise here wakes the kernel for nothing, or leaves it
 * asleep until its next probe. */
struct bell {
    alignas(CACHE_LINE) _Atomic uint32_t rings; /* the futex */
    _Atomic uint32_t mail;                      /* changes when a record has more than a commit */
};

/* A control slot is the draft, then two of these, each on cache lines of its own. Commit n lies in
 * copy n % 2 of all its author's slots, under the one seqlock in the author's record. */
struct control_copy {
    uint64_t claim; /* as granted */
    double values[];
};

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* With a copy of 2, the size of the slot. */
static inline size_t control_copy_offset(size_t count, uint64_t copy)
{
    return (copy + 1) * round_up(sizeof(struct control_copy) + count * sizeof(double), CACHE_LINE);
}

/* Arguments and answers that outgrow a record travel in parts, with `number` as the offset. */
enum operation {
    OPERATION_NOTHING, /* withdraws the command before */
    OPERATION_CLAIM,   /* the arguments name the group */
    OPERATION_ANNOUNCE,
    OPERATION_PAUSE,
    OPERATION_RESUME,
    OPERATION_ADVANCE, /* number: steps */
    OPERATION_STOP,
    OPERATION_PHYSICS, /* the arguments are an order: see shm/layout/order.h */
    OPERATION_SEND_PART,
    OPERATION_FETCH_PART,
};

struct command {
    uint32_t operation;
    uint32_t seal; /* see command_seal */
    uint64_t number;
    uint64_t epoch; /* that its author believed in */
    uint64_t size;  /* of the arguments */
};

/* Stray writes of small numbers would soon spell a pause or a stop, but not with this beside it. */
static inline uint32_t command_seal(uint32_t operation, uint64_t command_count)
{
    return (uint32_t)((command_count << 8 ^ operation) * 0x9e3779b97f4a7c15 >> 32) | 1u << 31;
}

enum { TURNS_KEPT = 128 };

struct turn_times {
    float compute, wait; /* seconds */
};

struct record {
    alignas(CACHE_LINE) _Atomic uint64_t commits;
    _Atomic uint64_t commit_locks[2];
    uint64_t commit_epochs[2];
    _Atomic uint64_t released; /* a follower's last finished frame */

    /* The kernel does not read these; other participants do. */
    alignas(CACHE_LINE) _Atomic uint64_t optics[16];
    _Atomic uint64_t drops, turn_count;
    struct turn_times turns[TURNS_KEPT];

    alignas(CACHE_LINE) _Atomic uint32_t sleepers;
    _Atomic uint32_t asked;   /* for its first step */
    _Atomic uint32_t leaving; /* it has detached */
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

PIN_SIZE(header, 32 + 24 * 15);
PIN_SIZE(frame_slot, 48);
PIN_SIZE(holder, 132);
PIN_SIZE(journal_head, 152);
PIN_SIZE(board, 12608);
PIN_SIZE(seat, 1088);
PIN_SIZE(bell, 64);
PIN_SIZE(record, 1536);
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "processes cannot share an atomic that needs a lock");

#endif
