#include "adapters/optics/packet.h"

#include <string.h>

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
static struct RTCIntersectContext *coherent(struct RTCIntersectContext *context)
{
    rtcInitIntersectContext(context);
    context->flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
    return context;
}

#define CONTEXT coherent(&(struct RTCIntersectContext){0})
#define INTERSECT(width, valid, scene, rays) rtcIntersect##width(valid, scene, CONTEXT, rays)
#define OCCLUDE(width, valid, scene, rays) rtcOccluded##width(valid, scene, CONTEXT, rays)
#endif

union narrow {
    struct RTCRayHit8 eight;
    struct RTCRayHit4 four;
};

int packet_width(RTCDevice device)
{
    if (rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED))
        return 16;
    return rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_NATIVE_RAY8_SUPPORTED) ? 8 : 4;
}

/* A packet of any width is the same list of members, each an array of 4-byte lanes. */
static void copy_lanes(float *to, size_t to_width, const float *from, size_t from_width,
                       size_t members)
{
    for (size_t i = 0; i < members; i++) {
        if (to_width == 4 || from_width == 4)
            memcpy(to + i * to_width, from + i * from_width, 4 * sizeof(float));
        else
            memcpy(to + i * to_width, from + i * from_width, 8 * sizeof(float));
    }
}

void packet_intersect(RTCScene scene, int width, const int *valid, struct RTCRayHit16 *rays)
{
    if (width == LANES) {
        INTERSECT(16, valid, scene, rays);
        return;
    }
    size_t members = sizeof *rays / sizeof rays->ray.tfar;
    for (int first = 0; first < LANES; first += width) {
        union narrow part;
        copy_lanes((float *)&part, (size_t)width, (float *)rays + first, LANES, members);
        if (width == 8)
            INTERSECT(8, valid + first, scene, &part.eight);
        else
            INTERSECT(4, valid + first, scene, &part.four);
        copy_lanes((float *)rays + first, LANES, (float *)&part, (size_t)width, members);
    }
}

void packet_occlude(RTCScene scene, int width, const int *valid, struct RTCRay16 *rays)
{
    if (width == LANES) {
        OCCLUDE(16, valid, scene, rays);
        return;
    }
    size_t members = sizeof *rays / sizeof rays->tfar;
    for (int first = 0; first < LANES; first += width) {
        union narrow part;
        copy_lanes((float *)&part, (size_t)width, (float *)rays + first, LANES, members);
        if (width == 8)
            OCCLUDE(8, valid + first, scene, &part.eight.ray);
        else
            OCCLUDE(4, valid + first, scene, &part.four.ray);
        copy_lanes((float *)rays + first, LANES, (float *)&part, (size_t)width, members);
    }
}
