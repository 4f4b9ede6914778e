/* A lidar's sweep lasts longer than the ring holds frames. So in lockstep its samples also go to a
 * file that `yoke run` keeps, from which a renderer that is started again finishes the sweep. */
#ifndef YOKE_OPTICS_SWEEP_LOG_H
#define YOKE_OPTICS_SWEEP_LOG_H

#include "adapters/optics/trajectory.h"
#include "shm/yoke.h"

struct sweep_id {
    uint64_t epoch, generation, first_step;
};

/* One lidar's part of the file. */
struct sweep_log {
    int file;     /* 0: there is none */
    size_t index; /* of the part */
    bool is_read;
    struct sweep_id sweep;
    size_t written[2]; /* samples of that sweep, for each trajectory */
};

struct sweep_log sweep_log_open(const yoke_client *client, size_t index, bool is_read);

/* Writes the samples that are new. */
void sweep_log_write(struct sweep_log *log, const struct trajectory *path,
                     const struct trajectory *links, const yoke_frame *frame);

/* Fills empty trajectories with what earlier frames added to the sweep that this frame is in. */
void sweep_log_read(struct sweep_log *log, struct trajectory *path, struct trajectory *links,
                    const yoke_frame *frame, double sweep_steps);

#endif
