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

enum { LANES = 16 };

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

/* A packet of any width is the same list of members, each an array of 4-byte lanes. */
#define MEMBER(name) (offsetof(struct RTCRayHit16, name) / sizeof(float[LANES]))

/* How many of the rays Embree traces at once on this processor: 8 or 4. */
int packet_width(RTCDevice device);

/* Lanes whose `valid` is -1 take part. It must be aligned to 64 bytes. */
void packet_intersect(RTCScene scene, int width, const int *valid, struct RTCRayHit16 *rays);

/* Sets tfar to minus infinity where something is in the way. */
void packet_occlude(RTCScene scene, int width, const int *valid, struct RTCRay16 *rays);

#endif
