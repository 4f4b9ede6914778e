/* From input topics to controls. Each input topic feeds a stream, which is a queue of timed values
 * for some of one object's controls. */
#ifndef YOKE_LIB_ROS_INPUTS_H
#define YOKE_LIB_ROS_INPUTS_H

#include "adapters/lib/ros/node.h"

/* Seconds for which the loop may block on the kernel. */
#define COMMAND_TIMEOUT 5.0

/* The first three are interpolated; the others hold each value until the next. */
enum stream_kind { POSITION, ATTITUDE, GIMBAL, ACTUATORS, JOINTS, DRIVE, STREAM_KINDS };

enum { NO_ELEMENT = -1 };

struct sample {
    int64_t time_ns; /* simulated */
    bool jump;       /* the base is put there, not moved there */
    double values[]; /* NaN leaves a control as it is */
};

struct stream {
    struct object_controls *controls;
    enum stream_kind kind;
    const struct ros_topic *topic; /* NULL while it is not advertised */
    size_t width;
    int *elements;             /* of OBJ/control, for each value; or NO_ELEMENT */
    struct ros_buffer samples; /* in order of time, from `first` on */
    size_t first;
    bool active;      /* it has had a message since the last reset */
    bool left_behind; /* in `follow`: it lagged too long, and time no longer waits for it */
    int64_t stamp_ns, time_ns; /* of its last message: the sender's stamp, and simulated time */
};

/* The claims on one object. */
struct object_controls {
    struct object_controls *next;
    char object[NAME_BYTES];
    size_t count;    /* of the object's controls */
    double **drafts; /* for each, NULL until its group is claimed */
    yoke_client *client;
    bool permanent; /* its claims do not end when the last publisher leaves */
    uint64_t epoch;
    struct stream streams[STREAM_KINDS];
    /* Of a prescribed base. */
    int travel; /* the control for how long a move takes; -1 in it means a jump */
    int64_t move_end_ns, jump_end_ns;
    bool has_next_move;
};

/* ---- controls.c ---- */

/* The stream keeps its state if it was there before the world changed. The caller fills in
 * `elements`. */
struct stream *stream_connect(struct ros_node *node, const char *object, enum stream_kind kind,
                              size_t width, const struct ros_topic *topic);

/* Claims the group of this control, unless that has been done. */
int controls_claim(struct ros_node *node, struct object_controls *controls, int element,
                   struct report *report);

/* Applies one message's values, as the `time` setting says; on an error, none of them. */
int stream_submit(struct ros_node *node, struct stream *stream, struct ros_time stamp,
                  const double *values, struct report *report);

bool controls_are_moving(const struct ros_node *node);

/* ---- stream.c ---- */

size_t stream_count(const struct stream *stream);
struct sample *stream_sample(const struct stream *stream, size_t index);
void stream_push(struct stream *stream, int64_t time_ns, bool jump, const double *values);

/* Writes values into the drafts of the controls that are claimed. */
void stream_write(const struct stream *stream, const double *values);

/* Empties every stream, and makes it inactive. */
void controls_clear_streams(struct object_controls *controls);

/* Of an interpolated stream, between its first two samples or at its only one. */
enum { MAX_INTERPOLATED = 4 };
void stream_interpolate(const struct stream *stream, int64_t time_ns,
                        double values[MAX_INTERPOLATED]);

/* True if no vehicle could get from the last sample to these values in that time. Moving it there
 * could make the physics diverge, so it jumps. */
bool stream_is_too_far(const struct stream *stream, const double *values, int64_t interval_ns);

/* ---- smoothing.c: `sim` and `source` ---- */

/* Adds a new position or attitude, and returns when it will be reached. */
int64_t smoothing_add_sample(const struct ros_node *node, struct stream *stream, int64_t stamp_ns,
                             int64_t now_ns, const double *values);

/* Writes the next straight move into the drafts. */
void smoothing_write_move(const struct ros_node *node, struct object_controls *controls,
                          int64_t now_ns);

/* ---- follow.c ---- */

/* yoke_latest, which also notices a reset. */
int follow_latest(struct ros_node *node, yoke_frame *frame);
void follow_enqueue(struct ros_node *node, struct stream *stream, int64_t stamp_ns,
                    const double *values);

/* Steps towards the latest stamp, for at most 2 ms. Returns a yoke_result. */
int follow_poll(struct ros_node *node);

#endif
