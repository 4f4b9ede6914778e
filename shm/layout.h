/* The segment, as the kernel and libyoke both see it: fixed-width fields and offsets only.
 * Any change here needs a new LAYOUT_VERSION. docs/architecture.md tells how the parts are used. */
#ifndef YOKE_LAYOUT_H
#define YOKE_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define LAYOUT_MAGIC "YOKESEG"
#define SEGMENT_PREFIX "yoke."

enum {
    LAYOUT_VERSION = 1,
    CACHE_LINE = 64,
    NAME_BYTES = 128,
    LONGEST_SEGMENT_NAME = 100,
    MESSAGE_BYTES = 512,
};

#define LAYOUT_NONE UINT32_MAX

/* Bytes of the segment that are locked to show who is alive. Whoever clears away a dead kernel's
 * segment takes only the first, so that its clients never see it come back to life. */
enum { LOCK_OWNER, LOCK_KERNEL, LOCK_FIRST_SEAT };

/* id, name, writer, size of an item (the least, where the header gives a larger stride) */
#define REGIONS(X)                                                                                 \
    X(BOARD, "board", "kernel", sizeof(struct board))                                              \
    X(SEATS, "seats", "kernel", sizeof(struct seat))                                               \
    X(STRINGS, "strings", "kernel", 1)                                                             \
    X(OBJECTS, "objects", "kernel", sizeof(struct object_entry))                                   \
    X(LINKS, "links", "kernel", sizeof(struct link_entry))                                         \
    X(JOINTS, "joints", "kernel", sizeof(struct joint_entry))                                      \
    X(SENSORS, "sensors", "kernel", sizeof(struct sensor_entry))                                   \
    X(SIGNALS, "signals", "kernel", sizeof(struct signal_entry))                                   \
    X(ELEMENTS, "elements", "kernel", sizeof(struct element_entry))                                \
    X(GROUPS, "groups", "kernel", sizeof(struct group_entry))                                      \
    X(MEMBERS, "group members", "kernel", sizeof(uint32_t))                                        \
    X(SHAPES, "shapes", "kernel", sizeof(struct shape_entry))                                      \
    X(VERTICES, "vertices", "kernel", 3 * sizeof(float))                                           \
    X(TRIANGLES, "triangles", "kernel", 3 * sizeof(uint32_t))                                      \
    X(HOLDERS, "group holders", "kernel", sizeof(uint32_t))                                        \
    X(STARTS, "starting controls", "kernel", sizeof(double))                                       \
    X(RING_INDEX, "ring index", "kernel", sizeof(uint32_t))                                        \
    X(FRAMES, "sensor slots", "kernel", sizeof(struct frame_slot))                                 \
    X(BELL, "bell", "any participant", sizeof(struct bell))                                        \
    X(CONTROLS, "control slots", "the claimant", 1)                                                \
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

/* Members that hold text elsewhere are offsets into REGION_STRINGS. */
struct header {
    char magic[8];
    uint32_t version;
    _Atomic uint32_t ready; /* set last */
    uint64_t size;
    double step_size;
    uint32_t name, engine, file;
    uint32_t mode;
    uint32_t history;
    uint32_t generation; /* of the directory */
    struct region regions[REGION_COUNT];
};

/* ---- The directory: constant once the header is ready. */

struct object_entry {
    double mass;
    uint32_t name, first_link, link_count, first_joint, joint_count, reserved;
};

struct link_entry {
    uint32_t name, object, pose_signal, twist_signal;
};

struct joint_entry {
    uint32_t name, type, parent_link, child_link, first_axis, axis_count;
};

struct sensor_entry {
    double pose[7];
    uint32_t name, type, object, link, first_signal, signal_count;
};

/* Signals may share elements, and values. */
struct signal_entry {
    uint32_t path, first_value, size, first_element;
};

struct element_entry {
    double lower, upper;
    uint32_t label, unit, mode, reserved;
};

struct group_entry {
    uint64_t slot_offset; /* in REGION_CONTROLS, on a page boundary */
    uint32_t name, control_signal;
    uint32_t first_member, count; /* in REGION_MEMBERS and REGION_STARTS alike */
    uint32_t required, reserved;
};

struct shape_entry {
    double pose[7], size[3];
    float color[4];
    uint32_t link, type, visual, first_vertex, vertex_count, first_triangle, triangle_count;
    uint32_t reserved;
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
    uint64_t epoch;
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
    _Atomic uint64_t overruns;

    /* Read at every step but seldom written, so this line stays in every cache. */
    alignas(CACHE_LINE) _Atomic uint64_t epoch;
    _Atomic uint32_t sleepers; /* not 0: a commit or a release must ring the bell */
    _Atomic int32_t halt;      /* 0, YOKE_ERROR_FAULTED or YOKE_ERROR_STOPPED */

    /* Two in turn, so that one is whole if the kernel is killed while it writes the other. */
    alignas(CACHE_LINE) _Atomic uint64_t notice_count;
    _Atomic uint64_t notice_locks[2];
    struct notice notices[2];
};

struct hello {
    char name[NAME_BYTES];
    uint64_t period_steps;
    uint32_t role;
    int32_t pid;
    uint32_t ticket, reserved;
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
    _Atomic uint64_t misses;
    _Atomic uint32_t awaited, announced;
    uint64_t reply_value;
    int32_t result, reserved;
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

enum operation {
    OPERATION_NOTHING, /* withdraws the command before */
    OPERATION_CLAIM,   /* number: the group. Replies with the claim's generation */
    OPERATION_ANNOUNCE,
    OPERATION_PAUSE,
    OPERATION_RESUME,
    OPERATION_ADVANCE, /* number: steps */
    OPERATION_RESET,   /* number: the seed, if flagged. The arguments are the overrides */
    OPERATION_STOP,
};

struct command {
    uint32_t operation, flag;
    uint64_t number;
    uint64_t epoch; /* that its author believed in */
    uint64_t size;  /* of the arguments */
};

/* Arguments follow each other: this, `count` doubles, and a NUL-padded name. */
struct argument {
    uint32_t count, name_size; /* a multiple of 8 */
};

struct record {
    alignas(CACHE_LINE) _Atomic uint64_t commits;
    _Atomic uint64_t commit_locks[2];
    uint64_t commit_epochs[2];
    _Atomic uint64_t released; /* a follower's last finished frame */

    alignas(CACHE_LINE) _Atomic uint32_t sleepers;
    _Atomic uint32_t asked;   /* for its first step */
    _Atomic uint32_t leaving; /* it has detached */
    _Atomic uint64_t nonce;   /* the seqlock of the hello */
    struct hello hello;
    _Atomic uint64_t command_count; /* the seqlock of all below */
    struct command command;
    unsigned char arguments[]; /* to the end of the record */
};

#define PIN_SIZE(type, size) _Static_assert(sizeof(struct type) == (size), "layout of " #type)
PIN_SIZE(header, 56 + 24 * 21);
PIN_SIZE(object_entry, 32);
PIN_SIZE(link_entry, 16);
PIN_SIZE(joint_entry, 24);
PIN_SIZE(sensor_entry, 80);
PIN_SIZE(signal_entry, 16);
PIN_SIZE(element_entry, 32);
PIN_SIZE(group_entry, 32);
PIN_SIZE(shape_entry, 128);
PIN_SIZE(frame_slot, 32);
PIN_SIZE(board, 8448);
PIN_SIZE(seat, 1088);
PIN_SIZE(bell, 64);
PIN_SIZE(record, 320);
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "processes cannot share an atomic that needs a lock");

#endif
