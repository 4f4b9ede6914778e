/* One camera or lidar of the scene: turns the frames that go by into captures. */
#ifndef YOKE_OPTICS_SENSOR_H
#define YOKE_OPTICS_SENSOR_H

#include "adapters/optics/lidar.h"

/* What the sensors share. */
struct studio {
    yoke_client *home;     /* owns the slots, and is never waited for */
    yoke_client *follower; /* NULL while nobody subscribes */
    struct pool *pool;
    struct stage stage;
    bool is_built; /* the stage is that of the follower's directory */
};

struct sensor {
    const char *name;
    uint64_t identity; /* a hash of the name */
    yoke_renderer *renderer;
    yoke_optics_info optics;
    bool is_lidar;
    double steps;                /* in a period */
    bool has_shown;              /* since it was last not wanted */
    uint64_t shown_epoch, shown; /* the stamp of its last capture */
    struct lidar lidar;
    struct track path; /* its own poses in the sweep under way */
    uint64_t epoch;

    /* These go with one build of the stage. */
    uint64_t build;
    struct arena arena;
    struct view view;
    size_t carrier; /* YOKE_NO_LINK while its object is not in the world */
    yoke_signal pose;
    yoke_signal *link_poses;
    struct track links;
    struct pose *instants; /* of every link, for view_place */
};

/* "uav/camera" */
const char *sensor_name(const yoke_client *client, const yoke_sensor_info *info,
                        struct arena *arena);
yoke_signal sensor_pose_signal(const yoke_client *client, const yoke_sensor_info *info);

/* Returns a yoke_result. */
int sensor_open(struct sensor *sensor, yoke_client *home, const yoke_sensor_info *info,
                struct arena *arena);
void sensor_close(struct sensor *sensor);

/* For a frame that nobody wants it to see. */
void sensor_rest(struct sensor *sensor);

/* Does what the frame calls for, once however often it is shown it. YOKE_ERROR_TIMEOUT means that
 * a subscriber still holds the slot, so the frame must be shown again. */
int sensor_see(struct sensor *sensor, struct studio *studio, const yoke_frame *frame);

#endif
