/* A camera's depth as a cloud with a point for each pixel, as RGB-D drivers publish it. */
#include "adapters/lib/ros/topics/topics.h"

/* In the optical frame. PCL reads the colour's four bytes as one float. */
struct colored_point {
    float x, y, z;
    uint8_t blue, green, red, alpha;
};

static struct colored_point point_at(const struct sensor_feed *feed, size_t column, size_t row)
{
    const yoke_optics_info *optics = feed->optics;
    size_t pixel = row * optics->width + column;
    float z = isfinite(feed->capture.depth[pixel]) ? feed->capture.depth[pixel] : NAN;
    double down = ((double)row - optics->cy) / optics->fy;
    double across = ((double)column - optics->cx - optics->skew * down) / optics->fx;
    if (feed->lens.rays)
        across = feed->lens.rays[pixel][0], down = feed->lens.rays[pixel][1];
    const uint8_t *rgb = feed->capture.rgb ? feed->capture.rgb + 3 * pixel : (uint8_t[3]){0};
    return (struct colored_point){
        (float)across * z, (float)down * z, z, rgb[2], rgb[1], rgb[0], 255};
}

struct ros_point_cloud depth_cloud_of(struct sensor_feed *feed, struct ros_buffer *room)
{
    enum { FLOAT32 = 7, STEP = sizeof(struct colored_point) };
    static const struct ros_point_field fields[] = {
        {"x", 0, FLOAT32, 1}, {"y", 4, FLOAT32, 1}, {"z", 8, FLOAT32, 1}, {"rgb", 12, FLOAT32, 1}};
    size_t width = feed->optics->width, height = feed->optics->height;
    struct colored_point *points = (void *)ros_buffer_extend(room, width * height * STEP);
    lens_fit(&feed->lens, feed->optics);
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++)
            points[row * width + column] = point_at(feed, column, row);
    return (struct ros_point_cloud){
        .height = (uint32_t)height,
        .width = (uint32_t)width,
        .fields = {fields, COUNT_OF(fields) - !feed->capture.rgb},
        .point_step = STEP,
        .row_step = (uint32_t)(width * STEP),
        .data = {points, width * height * STEP},
    };
}
