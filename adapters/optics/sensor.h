/* One camera or lidar of the scene: turns the frames that go by into captures. */
#ifndef YOKE_OPTICS_SENSOR_H
#define YOKE_OPTICS_SENSOR_H

#include "adapters/lib/lens.h"
#include "adapters/optics/lidar.h"
#include "adapters/optics/sweep_log.h"

/* What the sensors share. */
struct render_context {
    yoke_client *observer; /* owns the slots, and is never waited for */
    yoke_client *follower; /* NULL while nobody subscribes */
    struct thread_pool *pool;
    size_t threads;
    struct render_world world;
    bool is_built; /* `world` matches the follower's directory */
};

/* What one thread needs to draw a copy of the world. */
struct workplace {
    struct view view;
    struct lidar lidar;
    struct pose *instants; /* of every link through a sweep, for view_place */
};

/* A sample of `path` has a pose for each copy, and one of `links` has each copy's links in turn. A
 * single run has one of each. A camera keeps no samples, and draws the next. */
struct sensor {
    struct sensor *next;
    struct arena lasting; /* holds the sensor itself */
    const char *name;
    const char *kind;  /* from sensor_kind */
    uint64_t identity; /* a hash of the name */
    yoke_renderer *renderer;
    yoke_optics_info optics;
    bool is_lidar;
    size_t rows;                              /* the copies, or 1 */
    double steps;                             /* in a period */
    bool has_published;                       /* since it was last idle */
    uint64_t published_epoch, published_step; /* of its last capture */
    struct lens lens;
    struct trajectory path; /* its own poses in the sweep under way */
    struct sweep_log log;
    uint64_t epoch;

    /* These belong to one build of the render_world. */
    uint64_t build;
    struct arena arena;
    struct workplace *workplaces;
    size_t workplace_count;
    size_t parent; /* YOKE_NO_LINK while its object is not in the world */
    yoke_signal pose;
    yoke_signal *link_poses;
    struct trajectory links;
    yoke_frame *frames; /* of each copy, as last read */
};

/* "uav/camera" */
const char *sensor_name(const yoke_client *client, const yoke_sensor_info *info,
                        struct arena *arena);
yoke_signal sensor_pose_signal(const yoke_client *client, const yoke_sensor_info *info);

/* A sensor for `rows` copies that has no renderer yet. */
struct sensor sensor_new(const yoke_client *client, const yoke_sensor_info *info, size_t rows,
                         struct arena *arena);

/* Its name and the shape of its captures, which together say which ring it has. */
const char *sensor_kind(const yoke_client *client, const yoke_sensor_info *info,
                        struct arena *arena);

/* NULL on an error, for which see yoke_error. */
struct sensor *sensor_open(yoke_client *observer, const yoke_sensor_info *info);
void sensor_close(struct sensor *sensor);

/* Drops the sweep under way. Call it for a frame during which the sensor has no subscriber. */
void sensor_idle(struct sensor *sensor);

/* Captures or samples the frame, if it is due; repeating the call does no harm. YOKE_ERROR_TIMEOUT
 * means that a subscriber still holds the slot, so it must be called again. */
int sensor_process(struct sensor *sensor, struct render_context *context, const yoke_frame *frame);

/* Draws the frame as it is, with no slot and no renderer: a lidar's whole sweep takes no time. With
 * copies it draws the one that the context's clients have chosen. False if the sensor is gone. */
bool sensor_draw_still(struct sensor *sensor, struct render_context *context,
                       const yoke_frame *frame, yoke_canvas *canvas);

/* In still.c. Writes such a capture of the newest frame to standard output: the sensor's pose as 7
 * doubles, then a camera's colours or else its depths, or a lidar's points. Returns an exit status.
 */
int write_still(const char *simulation, const char *name, uint64_t copy, struct report *report);

/* In draw.c. Fills the canvas from the samples; a sweep has lasted `steps`. */
void sensor_draw(struct sensor *sensor, struct render_context *context, uint64_t steps,
                 yoke_canvas *canvas);

#endif
