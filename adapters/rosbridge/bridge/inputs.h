/* From messages to controls. A hand holds one object's claims; each of its input topics is a stream
 * of timed values for some of its controls. */
#ifndef YOKE_ROSBRIDGE_INPUTS_H
#define YOKE_ROSBRIDGE_INPUTS_H

#include "adapters/rosbridge/bridge/bridge.h"

/* Seconds for which the loop may block on the kernel. */
#define COMMAND_TIMEOUT 5.0

/* The first three are interpolated; the values of the others hold until the next come. */
enum stream_kind { POSITION, ATTITUDE, GIMBAL, ACTUATORS, JOINTS, STREAM_KINDS };

enum { NO_ELEMENT = -1 };

struct sample {
    int64_t time_ns; /* of the world */
    bool jump;       /* it is not reached by moving there */
    double values[]; /* NaN leaves a control as it is */
};

struct stream {
    struct hand *hand;
    enum stream_kind kind;
    const struct topic *topic; /* NULL while it is not offered */
    size_t width;
    int *elements;             /* of OBJ/control, for each value; or NO_ELEMENT */
    struct ros_buffer samples; /* in order of time, from `first` on */
    size_t first;
    bool heard, silent;
    int64_t stamp_ns, time_ns; /* of its last message: the sender's, and the world's */
};

struct hand {
    struct hand *next;
    char object[NAME_BYTES];
    size_t count;    /* of the object's controls */
    double **drafts; /* for each, NULL until its group is claimed */
    yoke_client *client;
    bool kept; /* its claims do not end when the last publisher leaves */
    uint64_t epoch;
    struct stream streams[STREAM_KINDS];
    /* Of a prescribed base. */
    int travel;
    int64_t leg_end_ns, jump_end_ns;
    bool gliding; /* another leg follows this one */
};

/* ---- hands.c ---- */

/* The stream keeps its state if it was there before the world changed. Fill in its elements. */
struct stream *stream_offer(struct bridge *bridge, const char *object, enum stream_kind kind,
                            size_t width, const struct topic *topic);

/* Claims the group of this control, unless the hand has it. */
int hand_claim(struct bridge *bridge, struct hand *hand, int element, struct report *report);

/* Applies one message's values, as the `time` setting says; on an error, none of them. */
int stream_submit(struct bridge *bridge, struct stream *stream, struct ros_time stamp,
                  const double *values, struct report *report);

/* Into the drafts. */
void stream_write(const struct stream *stream, const double *values);

void hands_withdraw(struct bridge *bridge);
void hands_tend(struct bridge *bridge);
bool hands_are_gliding(const struct bridge *bridge);
void hands_close(struct bridge *bridge);

/* ---- samples.c ---- */

size_t stream_count(const struct stream *stream);
struct sample *stream_sample(const struct stream *stream, size_t index);
void stream_push(struct stream *stream, int64_t time_ns, bool jump, const double *values);
void stream_pop(struct stream *stream);

/* Also forgets that it was ever heard. */
void hand_forget(struct hand *hand);

/* Of an interpolated stream, between its first two samples or at its only one. */
enum { MAX_BLENDED = 4 };
void stream_blend(const struct stream *stream, int64_t time_ns, double values[MAX_BLENDED]);

/* True if no vehicle could get from the last sample to these values in that time. Dragging it there
 * could make the physics diverge, so it is put there. */
bool stream_is_too_far(const struct stream *stream, const double *values, int64_t interval_ns);

/* ---- glide.c: `sim` and `source` ---- */

/* Plans the way to a new position or attitude, and returns when it will be reached. */
int64_t glide_plan(const struct bridge *bridge, struct stream *stream, int64_t stamp_ns,
                   int64_t now_ns, const double *values);

/* Writes the next straight leg into the drafts. */
void glide_steer(const struct bridge *bridge, struct hand *hand, int64_t now_ns);

/* ---- follow.c ---- */

int follow_latest(struct bridge *bridge, yoke_frame *frame);
void follow_enqueue(struct bridge *bridge, struct stream *stream, int64_t stamp_ns,
                    const double *values);

/* Steps towards the latest stamp, for a moment. Returns a yoke_result. */
int follow_tend(struct bridge *bridge);

#endif
