/* A ring of captures for each camera and lidar. The kernel reserves zeroed pages for it and never
 * reads them. Only the sensor's renderer writes there; subscribers answer in their own records. Any
 * change to the bytes needs a new LAYOUT_VERSION. */
#ifndef YOKE_LAYOUT_OPTICS_LAYOUT_H
#define YOKE_LAYOUT_OPTICS_LAYOUT_H

#include "shm/layout/layout.h"
#include "shm/yoke.h"

enum { MOST_CAPTURE_SLOTS = YOKE_CAPTURE_SLOTS + 63 };

/* Capture n lies in slot n % optics->slots. One that a delay holds back is whole in its slot, with
 * a number above the ring's `newest`. */
struct capture_slot {
    alignas(CACHE_LINE) _Atomic uint64_t number; /* the seqlock, of the contents too */
    uint64_t epoch, step, point_count;
    uint64_t frame; /* the number of the one that completed it */
    double pose[7];
};

/* After this come the contents of each slot: depths, any segments and any colours; or points. With
 * copies, each of those has a row for each copy, and a yoke_capture_part for each comes first. */
struct capture_ring {
    alignas(CACHE_LINE) _Atomic uint32_t futex; /* incremented after any change below */
    _Atomic uint32_t serving;                   /* the renderer knows that it has subscribers */
    _Atomic uint64_t newest;                    /* the number of a capture */
    _Atomic uint64_t watermark; /* a timestamp: no earlier capture is still to come */
    _Atomic uint64_t passed;    /* the number of the last frame that the renderer has dealt with */
    struct capture_slot slots[MOST_CAPTURE_SLOTS];
};

/* One of a record's `optics` words; 0 if unused. The cursor is the low half of the number of the
 * oldest capture that its subscriber still needs, and is the futex that the renderer waits on. */
union subscription_word {
    uint64_t whole;
    struct {
        uint32_t cursor;
        uint16_t sensor; /* its ring_index, plus one */
        uint16_t holds;  /* HOLDS_SLOTS: the renderer must not overtake the cursor */
    };
};

/* This can hold up time, so it is a value that a stray write is unlikely to leave. */
enum { HOLDS_SLOTS = 0xa65c };

_Static_assert(sizeof(struct capture_ring) == 64 + 67 * 128, "layout of capture_ring");
_Static_assert(sizeof(yoke_point) == 22, "layout of yoke_point");

static inline size_t optics_contents_size(const yoke_optics_info *optics)
{
    size_t each =
        optics->elevations ? sizeof(yoke_point) : sizeof(float) + (optics->depth_only ? 0 : 3);
    each += optics->segmentation ? sizeof(yoke_segment) : 0;
    return round_up(optics->copies * sizeof(yoke_capture_part) +
                        row_count(optics->copies) * optics->width * optics->height * each,
                    CACHE_LINE);
}

static inline size_t capture_ring_size(const yoke_optics_info *optics)
{
    return sizeof(struct capture_ring) + optics->slots * optics_contents_size(optics);
}

#endif
