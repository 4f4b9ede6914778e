/* A camera under a sun and a sky. */
#ifndef YOKE_OPTICS_CAMERA_H
#define YOKE_OPTICS_CAMERA_H

#include "adapters/lib/lens.h"
#include "adapters/optics/view.h"

struct camera_capture {
    struct view *view;
    const yoke_optics_info *optics;
    struct pose pose;
    uint8_t *rgb; /* or NULL */
    float *depth;
    yoke_segment *segments;  /* or NULL */
    const struct lens *lens; /* NULL for an ideal one */
    uint64_t noise_key;      /* tells this image's noise from every other's */
};

void camera_render(const struct camera_capture *capture, struct thread_pool *pool);

#endif
