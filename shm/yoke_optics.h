/* Images and clouds, in slots of their own. Include yoke.h.
 *
 * Each camera and lidar has a short ring of captures in the segment. A renderer, normally
 * yoke-optics, fills it for as long as someone subscribes, and subscribers read it in place.
 *
 * Capture n of an epoch is stamped with the first step at or after n periods. An image shows that
 * step's first frame, and is complete with it. A lidar's sweep starts at its stamp, and is complete
 * with the step that stamps the next one. A sensor's delay makes each complete that much later,
 * and leaves its stamp. In lockstep every capture that is subscribed to is
 * rendered, and time waits for that; in realtime a renderer that falls behind leaves some out.
 *
 * With copies, the steps and epochs above are the batch's, and one capture shows every copy. If a
 * copy is reset at the step of an image, another image with that stamp follows, and goes with the
 * frames from then on. A client that has chosen a copy gets only that copy's part, with its step.
 */
#ifndef YOKE_OPTICS_H
#define YOKE_OPTICS_H

#include "yoke.h"

#ifdef __cplusplus
extern "C" {
#endif

#define YOKE_CAPTURE_SLOTS 4 /* of each sensor, besides those for a delay */

/* 22 bytes, as in the Velodyne driver's PointCloud2, so a cloud can be sent unconverted. */
typedef struct __attribute__((packed)) yoke_point {
    float x, y, z;   /* in the sensor's frame as it was at `time` */
    float intensity; /* 0 to 255 */
    uint16_t ring;   /* an index into the sensor's elevations */
    float time;      /* since the stamp */
} yoke_point;

/* What one pixel shows: the object with this `id`, and its link at `first_link` plus `link`. */
typedef struct yoke_segment {
    uint16_t object, link;
} yoke_segment;

#define YOKE_SEGMENT_NOTHING 0 /* as `object` */
#define YOKE_SEGMENT_GROUND 0xffff

/* What a link, or with YOKE_NO_LINK the ground, looks like in `segments`. */
yoke_segment yoke_segment_of(const yoke_client *client, size_t link);

/* The other way: the link's index, or YOKE_NO_LINK for nothing, the ground, and what is gone. */
size_t yoke_segment_link(const yoke_client *client, yoke_segment segment);

/* What differs between the copies in one capture. */
typedef struct yoke_capture_part {
    uint64_t epoch, step; /* the copy's own stamp */
    uint64_t point_count;
    double pose[7];
} yoke_capture_part;

/* An image or a cloud: a small value that points into the segment. */
typedef struct yoke_capture {
    uint64_t number;      /* counts the sensor's captures from 1, through resets */
    uint64_t epoch, step; /* the stamp */
    double time;
    double pose[7];       /* of the sensor in the world, at the stamp */
    size_t width, height; /* as in yoke_optics_info */
    /* A camera's, else NULL. Rows run from the top, with no padding. yoke_optics_info says
     * which way each pixel looks. One at which no ray lands is black, with a depth of NaN. */
    const uint8_t *rgb; /* sRGB, 3 bytes a pixel; NULL too if it is `depth_only` */
    const float *depth; /* along the x axis; +inf where nothing is in range, -inf if too near */
    /* A lidar's, else NULL: by time, then by ring. Rays that hit nothing are left out. */
    const yoke_point *points;
    size_t point_count;
    const void *slot; /* private */
    union {
        __extension__ struct {
            const yoke_segment *segments; /* of a camera with `segmentation`, else NULL */
            /* If it shows all copies, else 0 and NULL. The members above are then the first's, and
             * in each array copy k's begin k times width times height pixels or points further on.
             */
            size_t copies;
            const yoke_capture_part *parts;
        };
        uint64_t reserved[4]; /* the rest is 0; room for a later version */
    };
} yoke_capture;

/* After a cloud's points come the rays that met something nearer than the least range, each with
 * its `ring`, and with its azimuth in `time`. Count `index` up from `point_count` while this is
 * true. */
static inline bool yoke_ray_is_blocked(const yoke_capture *capture, size_t index)
{
    return index < capture->width * capture->height && capture->points[index].intensity < 0;
}

/* ---- Subscribing ----------------------------------------------------------------------------- */

typedef struct yoke_subscription yoke_subscription;

typedef enum yoke_delivery {
    /* Nobody waits for you to read. That is all a lockstep controller needs, since no capture can
     * get ahead of the frame that it holds. */
    YOKE_NEWEST,
    /* In lockstep the renderer, and so in the end time, waits rather than overwrite the capture
     * that you were last given or a later one. So keep taking them, from all such subscriptions:
     * with yoke_capture_for at each frame, or with yoke_capture_next when the descriptor says so.
     * Do not block on anything that needs time to pass more than two of the sensor's periods. */
    YOKE_EVERY
} yoke_delivery;

/* Subscribes to a sensor such as "uav/camera", from the newest frame on. A client can have 256
 * subscriptions, which end with yoke_detach. In lockstep a controller, a follower, and whoever asks
 * for YOKE_EVERY, blocks until the renderer, if there is one yet, has seen the subscription. For
 * a sensor that was added at run time, that includes a renderer that `yoke run` has yet to start.
 */
int yoke_subscribe(yoke_client *client, const char *sensor, yoke_delivery delivery,
                   yoke_subscription **subscription);

/* NULL is allowed. Its captures stay readable until yoke_detach; see yoke_capture_intact. */
void yoke_unsubscribe(yoke_subscription *subscription);

/* The newest capture, however old, or YOKE_ERROR_NOT_FOUND if there has been none. Never blocks. */
int yoke_capture_latest(yoke_subscription *subscription, yoke_capture *capture);

/* Blocks for up to `timeout` seconds (0: not at all; negative: no limit) for a capture that you
 * have not had: the newest, or with YOKE_EVERY the oldest. A gap in the numbers shows a loss. */
int yoke_capture_next(yoke_subscription *subscription, double timeout, yoke_capture *capture);

/* Blocks likewise for the last capture that is complete with this frame's step, in its epoch. It
 * never needs a later frame, so a lockstep controller can call it, and gets the same bits on every
 * run. At a step that completes nothing it gives the same capture as at the step before.
 * YOKE_ERROR_NOT_FOUND means that it will never come: no sweep has ended yet, or it is stamped
 * before the subscription or a restore, or it was left out or overwritten. */
int yoke_capture_for(yoke_subscription *subscription, const yoke_frame *frame, double timeout,
                     yoke_capture *capture);

/* True if the capture has not been overwritten. Ask after reading. */
bool yoke_capture_intact(const yoke_capture *capture);

/* A descriptor for poll, readable when yoke_capture_next may have a capture to give, or
 * yoke_capture_for may give another result than last time. Then call either with a time-out of 0;
 * do not read or close it. The first call starts one thread, with all signals blocked. Returns the
 * descriptor or a negative error. */
int yoke_capture_descriptor(yoke_subscription *subscription);

/* ---- Rendering -------------------------------------------------------------------------------
 * A renderer follows the frames. For each, and again for the same one whenever it has waited some
 * 20 ms for the next, it does this for each of its sensors:
 *
 *     if (yoke_render_wanted(renderer)) {
 *         if (yoke_render_begin(renderer, &frame, -1, &canvas) == YOKE_OK)
 *             draw(&canvas), yoke_render_publish(renderer, &canvas);
 *         yoke_render_pass(renderer, &frame);
 *     } */

typedef struct yoke_renderer yoke_renderer;

/* A slot to fill, laid out as in yoke_capture. */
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
            /* With copies, yours to set for each in place of the two above. One that has the copy's
             * present epoch and step is drawn already. */
            yoke_capture_part *parts;
        };
        uint64_t reserved[4]; /* the rest is 0; room for a later version */
    };
} yoke_canvas;

/* Becomes the sensor's one renderer until yoke_detach, or returns YOKE_ERROR_BUSY. */
int yoke_render_open(yoke_client *client, const char *sensor, yoke_renderer **renderer);

/* Gives that up earlier. The room of a sensor that has left the world is used again only once it
 * has neither a renderer nor a subscriber. NULL is allowed. */
void yoke_render_close(yoke_renderer *renderer);

/* True if anyone subscribes. */
bool yoke_render_wanted(yoke_renderer *renderer);

/* Blocks for up to `timeout` seconds until one of this client's renderers is wanted; else returns
 * YOKE_ERROR_TIMEOUT, or how the simulation ended. */
int yoke_render_await(yoke_client *client, double timeout);

/* True if this step stamps a capture, and so also ends a lidar's sweep. */
bool yoke_render_due(const yoke_renderer *renderer, uint64_t step);

/* Opens a slot for the capture that is complete with this frame, but for any delay.
 * YOKE_ERROR_NOT_FOUND if there is none, or it has been passed. Blocks for up to `timeout` seconds
 * for YOKE_EVERY subscribers. */
int yoke_render_begin(yoke_renderer *renderer, const yoke_frame *frame, double timeout,
                      yoke_canvas *canvas);

/* Publishes the slot that was last opened, or leaves that to yoke_render_pass if the sensor has a
 * delay. Without this call, it is opened again next time. */
void yoke_render_publish(yoke_renderer *renderer, const yoke_canvas *canvas);

/* Tells the subscribers that each capture that is complete with this frame has been published or
 * never will be, and that the renderer will serve later frames. */
void yoke_render_pass(yoke_renderer *renderer, const yoke_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
