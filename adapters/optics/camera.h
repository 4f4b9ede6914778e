/* A pinhole camera under a sun and a sky. */
#ifndef YOKE_OPTICS_CAMERA_H
#define YOKE_OPTICS_CAMERA_H

#include "adapters/optics/pool.h"
#include "adapters/optics/view.h"

struct camera_capture {
    const struct view *view;
    const yoke_optics_info *optics;
    struct pose pose;
    uint8_t *rgb;
    float *depth;
};

void camera_render(const struct camera_capture *capture, struct pool *pool);

#endif
