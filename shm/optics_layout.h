/* The image and cloud slots. The kernel sets aside zeroed, page-aligned room for each camera and
 * lidar of the scene, and never looks into it. */
#ifndef YOKE_OPTICS_LAYOUT_H
#define YOKE_OPTICS_LAYOUT_H

#include "shm/yoke.h"

static inline size_t optics_room_size(const yoke_optics_info *optics)
{
    return 4096 + 3 * optics->width * optics->height * (optics->elevations ? 24 : 7);
}

#endif
