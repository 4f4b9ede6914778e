/* One ring of a lidar as a LaserScan. As REP 117 has it, a ray that meets nothing in range is +inf,
 * and one that meets something too near is -inf. */
#include "adapters/lib/ros/topics/topics.h"
#include "shm/base/sampling.h"

struct fan {
    double first, increment; /* of the azimuths, which rise */
    size_t count;
};

/* The lidar turns clockwise, so its last column has the least angle. But a full turn that is taken
 * at once can start anywhere, and starts where its file says. */
static struct fan fan_of(const yoke_optics_info *optics)
{
    bool is_whole = optics->fov >= 2 * M_PI;
    double gaps = (double)optics->width - !is_whole;
    struct fan fan = {optics->heading - (gaps > 0 ? optics->fov / 2 : 0),
                      gaps > 0 ? optics->fov / gaps : 0, optics->width};
    fan.first += fan.first < -1.5 * M_PI ? 2 * M_PI : 0;
    fan.first += is_whole && !optics->instant ? fan.increment : 0;
    return fan;
}

static size_t ray_at(struct fan fan, double azimuth)
{
    double turn = fmod(azimuth - fan.first + fan.increment / 2 + 6 * M_PI, 2 * M_PI);
    double index = fan.increment > 0 ? floor(turn / fan.increment) : 0;
    return index >= 0 && index < (double)fan.count ? (size_t)index : 0;
}

static uint16_t level_ring(const yoke_optics_info *optics)
{
    size_t best = 0;
    for (size_t i = 1; i < optics->height; i++)
        best = fabs(optics->elevations[i]) < fabs(optics->elevations[best]) ? i : best;
    return (uint16_t)best;
}

struct ros_laser_scan scan_of(const yoke_optics_info *optics, const yoke_capture *capture,
                              double step_size, struct ros_buffer *room, double *lag)
{
    double period_steps = sampling_steps(optics->period, step_size);
    uint64_t end = sampling_step(period_steps, sampling_count(period_steps, capture->step));
    double duration = (double)(end - capture->step) * step_size;
    struct fan fan = fan_of(optics);
    float *ranges = (void *)ros_buffer_extend(room, 2 * fan.count * sizeof(float));
    float *intensities = ranges + fan.count;
    for (size_t i = 0; i < fan.count; i++)
        ranges[i] = INFINITY, intensities[i] = 0;
    uint16_t ring = level_ring(optics);
    for (size_t i = 0; i < capture->point_count || yoke_ray_is_blocked(capture, i); i++) {
        yoke_point point = capture->points[i];
        bool is_blocked = i >= capture->point_count;
        float range = sqrtf(point.x * point.x + point.y * point.y + point.z * point.z);
        if (point.ring != ring || range == 0) /* noise may leave a point with no direction */
            continue;
        size_t ray = ray_at(fan, is_blocked ? point.time : atan2f(point.y, point.x));
        ranges[ray] = is_blocked ? -INFINITY : range;
        intensities[ray] = is_blocked ? 0 : point.intensity;
    }
    double between_rays = optics->instant ? 0 : duration / (double)fan.count;
    *lag = duration - between_rays;
    return (struct ros_laser_scan){
        .angle_min = (float)fan.first,
        .angle_max = (float)(fan.first + fan.increment * (double)(fan.count - 1)),
        .angle_increment = (float)fan.increment,
        .time_increment = (float)(0 - between_rays),
        .scan_time = (float)optics->period,
        .range_min = (float)optics->min_range,
        .range_max = (float)optics->max_range,
        .ranges = {ranges, fan.count},
        .intensities = {intensities, fan.count},
    };
}
