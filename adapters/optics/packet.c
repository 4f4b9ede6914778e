#include "adapters/optics/packet.h"

#include <math.h>
#include <string.h>

union narrow {
    struct RTCRayHit8 eight;
    struct RTCRayHit4 four;
};

int packet_width(RTCDevice device)
{
    return rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_NATIVE_RAY8_SUPPORTED) ? 8 : 4;
}

INLINE void copy_members(float *to, size_t to_width, const float *from, size_t from_width,
                         size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        memcpy(to + i * to_width, from + i * from_width,
               (to_width < from_width ? to_width : from_width) * sizeof(float));
}

INLINE void intersect(RTCScene scene, size_t width, const int *valid, float *rays)
{
    union narrow part;
    copy_members((float *)&part, width, rays, LANES, 0, MEMBER(hit.instID) + 1);
    if (width == 8)
        INTERSECT(8, valid, scene, &part.eight);
    else
        INTERSECT(4, valid, scene, &part.four);
    copy_members(rays, LANES, (float *)&part, width, MEMBER(ray.tfar), MEMBER(ray.tfar) + 1);
    copy_members(rays, LANES, (float *)&part, width, MEMBER(hit), MEMBER(hit.instID) + 1);
}

INLINE void occlude(RTCScene scene, size_t width, const int *valid, float *rays)
{
    union narrow part;
    copy_members((float *)&part, width, rays, LANES, 0, MEMBER(hit));
    if (width == 8)
        OCCLUDE(8, valid, scene, &part.eight.ray);
    else
        OCCLUDE(4, valid, scene, &part.four.ray);
    copy_members(rays, LANES, (float *)&part, width, MEMBER(ray.tfar), MEMBER(ray.tfar) + 1);
}

/* Embree sorts a packet by the signs of its directions, but takes a component of under 1e-18 to be
 * positive when it divides by it. One that is tiny and negative, as on a robot that drives straight
 * along an axis, then makes it miss surfaces for the whole packet. */
INLINE void flush_directions(struct RTCRay16 *rays)
{
    const float tiny = 1e-12f;
    FOR_LANES (i) {
        rays->dir_x[i] = pick(-(fabsf(rays->dir_x[i]) < tiny), tiny, rays->dir_x[i]);
        rays->dir_y[i] = pick(-(fabsf(rays->dir_y[i]) < tiny), tiny, rays->dir_y[i]);
        rays->dir_z[i] = pick(-(fabsf(rays->dir_z[i]) < tiny), tiny, rays->dir_z[i]);
    }
}

/* Each width is spelt out, so that the copies are of a known size. */
VECTORISED void packet_intersect(RTCScene scene, int width, const int *valid,
                                 struct RTCRayHit16 *rays)
{
    flush_directions(&rays->ray);
    for (int first = 0; first < LANES; first += width) {
        if (width == 8)
            intersect(scene, 8, valid + first, (float *)rays + first);
        else
            intersect(scene, 4, valid + first, (float *)rays + first);
    }
}

VECTORISED void packet_occlude(RTCScene scene, int width, const int *valid, struct RTCRay16 *rays)
{
    flush_directions(rays);
    for (int first = 0; first < LANES; first += width) {
        if (width == 8)
            occlude(scene, 8, valid + first, (float *)rays + first);
        else
            occlude(scene, 4, valid + first, (float *)rays + first);
    }
}
