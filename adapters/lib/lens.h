/* Which way each pixel of a distorting lens looks. */
#ifndef YOKE_LENS_H
#define YOKE_LENS_H

#include "shm/base/arena.h"
#include "shm/yoke.h"

/* Starts zeroed. */
struct lens {
    struct arena arena;
    double shape[12]; /* the size and the intrinsics that it was made for */
    float (*rays)[2]; /* x/z and y/z of each pixel, or NaN if no ray lands there; NULL if ideal */
};

/* Makes it that of this camera, unless it is already. */
void lens_fit(struct lens *lens, const yoke_optics_info *optics);

#endif
