/* Sixteen neighbouring rays at a time, and what differs between Embree 3 and 4. */
#ifndef YOKE_OPTICS_PACKET_H
#define YOKE_OPTICS_PACKET_H

#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if RTC_VERSION_MAJOR >= 4
#define INTERSECT(width, valid, scene, rays)                                                       \
    rtcIntersect##width(valid, scene, rays,                                                        \
                        &(struct RTCIntersectArguments){.flags = RTC_RAY_QUERY_FLAG_COHERENT,      \
                                                        .feature_mask = RTC_FEATURE_FLAG_ALL})
#define OCCLUDE(width, valid, scene, rays)                                                         \
    rtcOccluded##width(valid, scene, rays,                                                         \
                       &(struct RTCOccludedArguments){.flags = RTC_RAY_QUERY_FLAG_COHERENT,        \
                                                      .feature_mask = RTC_FEATURE_FLAG_ALL})
#else
static inline struct RTCIntersectContext *coherent(struct RTCIntersectContext *context)
{
    rtcInitIntersectContext(context);
    context->flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
    return context;
}

#define COHERENT coherent(&(struct RTCIntersectContext){0})
#define INTERSECT(width, valid, scene, rays) rtcIntersect##width(valid, scene, COHERENT, rays)
#define OCCLUDE(width, valid, scene, rays) rtcOccluded##width(valid, scene, COHERENT, rays)
#endif

enum { LANES = 16, ALL_LANES = (1 << LANES) - 1 };

#define FOR_LANES(i) for (int(i) = 0; (i) < LANES; (i)++)

/* For a function whose lane loops are worth compiling for each width of register. The versions all
 * give the same bits, since multiplications and additions are never fused. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

/* For the helpers of such a function, which must be compiled into each version. */
#define INLINE static inline __attribute__((always_inline))

/* Unlike fminf and fmaxf these become one instruction. With a NaN they give `b`. */
static inline float smaller(float a, float b)
{
    return a < b ? a : b;
}

static inline float larger(float a, float b)
{
    return a > b ? a : b;
}

/* `a` where the mask is -1, and `b` where it is 0. With `?:` the compiler may choose a masked
 * store, which is very slow on AMD's processors. */
static inline int32_t pick_whole(int32_t mask, int32_t a, int32_t b)
{
    return (a & mask) | (b & ~mask);
}

static inline float pick(int32_t mask, float a, float b)
{
    union {
        float real;
        int32_t bits;
    } first = {a}, second = {b};
    first.bits = pick_whole(mask, first.bits, second.bits);
    return first.real;
}

/* A set of lanes has a bit for each. */
static inline uint32_t lane_bit(int lane)
{
    return 1u << lane;
}

INLINE uint32_t lanes_equal(const int32_t *values, int32_t value)
{
    uint32_t lanes = 0;
    FOR_LANES (i)
        lanes |= lane_bit(i) & (uint32_t)-(values[i] == value);
    return lanes;
}

/* A packet of any width is the same list of members, each an array of 4-byte lanes. */
#define MEMBER(name) (offsetof(struct RTCRayHit16, name) / sizeof(float[LANES]))

/* How many of the rays Embree traces at once on this processor: 8 or 4. */
int packet_width(RTCDevice device);

/* Lanes whose `valid` is -1 take part. It must be aligned to 64 bytes. */
void packet_intersect(RTCScene scene, int width, const int *valid, struct RTCRayHit16 *rays);

/* Sets tfar to minus infinity where something is in the way. */
void packet_occlude(RTCScene scene, int width, const int *valid, struct RTCRay16 *rays);

#endif
