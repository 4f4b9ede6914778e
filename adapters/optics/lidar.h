/* A spinning lidar: each column of rays leaves from where the sensor is at that column's time. */
#ifndef YOKE_OPTICS_LIDAR_H
#define YOKE_OPTICS_LIDAR_H

#include "adapters/optics/trajectory.h"
#include "adapters/optics/view.h"

struct cos_sin {
    float cosine, sine;
};

struct returns {
    float range[LANES], intensity[LANES];
};

/* One sensor's pattern of rays, and room to work in. A sector is a packet's width of columns. */
struct lidar {
    yoke_optics_info optics;
    struct cos_sin *azimuths, *elevations; /* the first goes on to a whole number of sectors */
    struct returns *returns;               /* for each sector and ring */
    size_t *counts;                        /* of points in each sector */
    bool *blocked; /* whether a sector has a ray that met something too near */
};

struct sweep {
    const struct lidar *lidar;
    const struct view *view;
    const struct trajectory *path; /* of the sensor */
    double duration;
    uint64_t noise_key; /* tells this sweep's noise from every other's */
    yoke_point *points;
    size_t copy;   /* which pose of the path's samples */
    size_t filled; /* set by lidar_sweep: the points, and the blocked rays that follow them */
};

struct lidar lidar_new(const yoke_optics_info *optics, struct arena *arena);

/* Returns the number of points. */
size_t lidar_sweep(struct sweep *sweep, struct thread_pool *pool);

#endif
