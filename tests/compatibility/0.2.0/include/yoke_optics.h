/* Images and point clouds, from cameras and lidars.
 *
 * One image or one sweep is called a capture. Captures are not part of frames: each camera and
 * lidar has a short ring buffer of its own in the segment. A renderer, normally `yoke optics`,
 * fills it for as long as someone subscribes, and subscribers read it in place.
 *
 * Capture n of an epoch is stamped with the first step at or after n of the sensor's periods. An
 * image shows the first frame of that step, and is complete with that frame. A lidar's sweep starts
 * at its stamp, and is complete with the step that stamps the next sweep. If the sensor has a
 * delay, each capture is complete that much later, but keeps its stamp. In lockstep every capture
 * that has a subscriber is rendered, and time waits for that. In realtime a renderer that falls
 * behind leaves some out.
 *
 * With copies, these steps and epochs are those of the batch, and one capture shows every copy. If
 * a copy is reset at the step of an image, another image with the same stamp follows, and goes with
 * the frames from then on. A client that has chosen a copy gets only that copy's part, with that
 * copy's step. */
#ifndef YOKE_OPTICS_H
#define YOKE_OPTICS_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How many captures each sensor's ring buffer holds, besides those that a delay needs. */
#define YOKE_CAPTURE_SLOTS 4

/* One point of a lidar's cloud. It has the 22 bytes of the Velodyne driver's PointCloud2, so a
 * cloud can be sent to ROS without conversion. */
typedef struct __attribute__((packed)) yoke_point {
    float x, y, z;   /* in the sensor's frame as it was at `time` */
    float intensity; /* 0 to 255 */
    uint16_t ring;   /* an index into the sensor's elevations */
    float time;      /* seconds since the capture's stamp */
} yoke_point;

/* What one pixel of a segmentation image shows. `object` is the `id` of a yoke_object_info, and
 * `link` counts from that object's `first_link`. */
typedef struct yoke_segment {
    uint16_t object, link;
} yoke_segment;

/* The `object` of a pixel that shows nothing. */
#define YOKE_SEGMENT_NOTHING 0

/* The `object` of a pixel that shows the ground. */
#define YOKE_SEGMENT_GROUND 0xffff

/* Returns the value of the pixels that show this link, or with YOKE_NO_LINK the ground. */
yoke_segment yoke_segment_of(const yoke_client *client, size_t link);

/* Returns the index of the link that a pixel shows. It is YOKE_NO_LINK for nothing, for the ground
 * and for a link that has left the world. */
size_t yoke_segment_link(const yoke_client *client, yoke_segment segment);

/* The stamp, the number of points and the sensor's pose for one copy, in a capture that shows all
 * copies. */
typedef struct yoke_capture_part {
    uint64_t epoch, step; /* the copy's own stamp */
    uint64_t point_count;
    double pose[7];
} yoke_capture_part;

/* An image or a cloud. The struct is small and can be copied, since the pixels and points stay in
 * shared memory. */
typedef struct yoke_capture {
    uint64_t number;      /* counts the sensor's captures from 1, through resets */
    uint64_t epoch, step; /* the stamp */
    double time;
    double pose[7];       /* of the sensor in the world, at the stamp */
    size_t width, height; /* as in yoke_optics_info */
    /* A camera's pixels, or NULL for a lidar. Rows run from the top, with no padding, and
     * yoke_optics_info says which way each pixel looks. A pixel on which no ray lands is
     * black, with a depth of NaN. The colours are sRGB, 3 bytes a pixel, and NULL if the camera is
     * `depth_only`. */
    const uint8_t *rgb;
    const float *depth; /* along the x axis; +inf where nothing is in range, -inf if too near */
    /* A lidar's points, or NULL for a camera. They are in the order of time, and then of ring. Rays
     * that hit nothing are left out. */
    const yoke_point *points;
    size_t point_count;
    const void *slot; /* private */
    union {
        __extension__ struct {
            const yoke_segment *segments; /* of a camera with `segmentation`, else NULL */
            /* If the capture shows all copies, their number and a part for each; otherwise 0 and
             * NULL. The members above are then those of the first copy. In each array, the data of
             * copy k begin k * width * height pixels or points further on. */
            size_t copies;
            const yoke_capture_part *parts;
        };
        uint64_t reserved[4]; /* the rest is 0; room for a later version */
    };
} yoke_capture;

/* Returns true if `points[index]` is a ray that hit something nearer than the lidar's least range.
 * Such rays follow the cloud's points, so count `index` up from `point_count` for as long as this
 * is true. Each has its `ring`, and has its azimuth in `time`. */
static inline bool yoke_ray_is_blocked(const yoke_capture *capture, size_t index)
{
    return index < capture->width * capture->height && capture->points[index].intensity < 0;
}

/* ---- Subscribing ----------------------------------------------------------------------------- */

/* A client's subscription to one camera or lidar, from yoke_subscribe. Its members are private. */
typedef struct yoke_subscription yoke_subscription;

/* Whether a subscriber may miss captures. */
typedef enum yoke_delivery {
    /* Nobody waits for you to read a capture. This is all that a lockstep controller needs, since
     * no capture can get ahead of the frame that it holds. */
    YOKE_NEWEST,
    /* In lockstep, the renderer does not overwrite the capture that you were last given, or a later
     * one. It waits, and so in the end does time. You must therefore keep taking captures from all
     * such subscriptions: with yoke_capture_for at each frame, or with yoke_capture_next when the
     * descriptor is readable. Do not block on anything that needs more than two of the sensor's
     * periods to pass. */
    YOKE_EVERY
} yoke_delivery;

/* Subscribes to a sensor such as "uav/camera", from the newest frame on. A client can have 256
 * subscriptions, and they end with yoke_detach.
 *
 * In lockstep, this blocks until the renderer has seen the subscription, if the client is a
 * controller or a follower or asks for YOKE_EVERY. It does not wait for a renderer that has not
 * started, unless the sensor was added during the run and `yoke run` is about to start one for
 * it. */
int yoke_subscribe(yoke_client *client, const char *sensor, yoke_delivery delivery,
                   yoke_subscription **subscription);

/* Ends a subscription. NULL is allowed. The memory of its captures can be read until yoke_detach,
 * and yoke_capture_intact says whether it still holds them. */
void yoke_unsubscribe(yoke_subscription *subscription);

/* Gets the newest capture, however old it is, without blocking. Returns YOKE_ERROR_NOT_FOUND if
 * there has been none. */
int yoke_capture_latest(yoke_subscription *subscription, yoke_capture *capture);

/* Waits for a capture that you have not had yet: the newest, or with YOKE_EVERY the oldest.
 * `timeout` is as for yoke_wait. A gap in the captures' numbers shows that you have missed some. */
int yoke_capture_next(yoke_subscription *subscription, double timeout, yoke_capture *capture);

/* Waits for the last capture that is complete with this frame's step, in this frame's epoch.
 * `timeout` is as for yoke_wait. It never needs a later frame, so a lockstep controller can call
 * it, and gets the same bits on every run. At a step that completes no capture, it gives the same
 * one as at the step before.
 *
 * YOKE_ERROR_NOT_FOUND means that the capture will never come. Either no sweep has ended yet, or
 * the capture is stamped before the subscription or a restore, or it was left out or has been
 * overwritten. */
int yoke_capture_for(yoke_subscription *subscription, const yoke_frame *frame, double timeout,
                     yoke_capture *capture);

/* Returns true if the capture has not been overwritten. Call it after reading, and discard what you
 * read if it returns false. */
bool yoke_capture_intact(const yoke_capture *capture);

/* Returns a file descriptor for an event loop, or a negative error. It becomes readable when
 * yoke_capture_next may have a capture to give, or when yoke_capture_for may give another result
 * than last time; call either with a time-out of 0 then. Do not read or close it. The first call
 * starts one thread, in which all Unix signals are blocked. */
int yoke_capture_descriptor(yoke_subscription *subscription);

/* ---- Rendering ---------------------------------------------------------------------------------
 * These calls are for writing a renderer of your own. A renderer attaches as a follower. At each
 * frame, it does the following for each of its sensors. It does so again for the same frame
 * whenever it has waited about 20 ms for the next.
 *
 *     if (yoke_render_wanted(renderer)) {
 *         if (yoke_render_begin(renderer, &frame, -1, &canvas) == YOKE_OK) {
 *             draw(&canvas);
 *             yoke_render_publish(renderer, &canvas);
 *         }
 *         yoke_render_pass(renderer, &frame);
 *     } */

/* The right to render one sensor, from yoke_render_open. Its members are private. */
typedef struct yoke_renderer yoke_renderer;

/* The memory of a capture that a renderer is to fill. Its arrays are laid out as in
 * yoke_capture. */
typedef struct yoke_canvas {
    uint64_t step; /* the stamp; for a lidar, a period before the frame */
    uint8_t *rgb;
    float *depth;
    yoke_point *points; /* room for width times height */
    size_t point_count; /* yours to set */
    double pose[7];     /* yours to set */
    union {
        __extension__ struct {
            yoke_segment *segments;
            /* With copies, set these in place of `point_count` and `pose`. A part that already has
             * its copy's present epoch and step has been drawn. */
            yoke_capture_part *parts;
        };
        uint64_t reserved[4]; /* the rest is 0; room for a later version */
    };
} yoke_canvas;

/* Makes this client the sensor's only renderer, until yoke_render_close or yoke_detach. Returns
 * YOKE_ERROR_BUSY if the sensor has one already. */
int yoke_render_open(yoke_client *client, const char *sensor, yoke_renderer **renderer);

/* Stops being the sensor's renderer. NULL is allowed. The memory of a sensor that has left the
 * world is used again only when it has neither a renderer nor a subscriber. */
void yoke_render_close(yoke_renderer *renderer);

/* Returns true if anyone subscribes to the sensor. */
bool yoke_render_wanted(yoke_renderer *renderer);

/* Waits for up to `timeout` seconds until one of this client's sensors has a subscriber. Otherwise
 * it returns YOKE_ERROR_TIMEOUT, or the error that says how the simulation ended. */
int yoke_render_await(yoke_client *client, double timeout);

/* Returns true if a capture is stamped with this step. Such a step also ends a lidar's previous
 * sweep. */
bool yoke_render_due(const yoke_renderer *renderer, uint64_t step);

/* Gets the canvas of the capture that is complete with this frame, not counting the sensor's delay.
 * Returns YOKE_ERROR_NOT_FOUND if there is no such capture, or if yoke_render_pass has gone past
 * it. It waits for up to `timeout` seconds for subscribers with YOKE_EVERY to make room. */
int yoke_render_begin(yoke_renderer *renderer, const yoke_frame *frame, double timeout,
                      yoke_canvas *canvas);

/* Publishes the canvas that yoke_render_begin last gave. If the sensor has a delay,
 * yoke_render_pass makes it visible when that is over. Without this call, the same canvas is given
 * again next time. */
void yoke_render_publish(yoke_renderer *renderer, const yoke_canvas *canvas);

/* Tells the subscribers that each capture that is complete with this frame has been published or
 * never will be, and that the renderer will serve later frames. */
void yoke_render_pass(yoke_renderer *renderer, const yoke_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
