/* The items of a snapshot. Each function both writes and reads, so the two cannot disagree. */
#ifndef YOKE_COMMANDS_SNAPSHOT_CODEC_H
#define YOKE_COMMANDS_SNAPSHOT_CODEC_H

#include "kernel/commands/request.h"
#include "kernel/devices/actuators/motors.h"
#include "shm/base/table.h"

/* Writes the draft into the answer, or reads it from the request. */
struct codec {
    struct request *request;
    struct draft *draft;
    bool reading, failed, same_engine;
    size_t version;
    const char *scene_was_in;
    size_t next_item;
    yoke_override item; /* being read or written */
    double *written;
    size_t at;
    struct table owners; /* by name, once the edits are made */
};

static inline bool same_pose(struct pose a, struct pose b)
{
    return memcmp((const void *)&a, (const void *)&b, sizeof a) == 0;
}

/* Both fail the restore, the second with `why` and the present item's name. Only the first error
 * counts. */
void codec_misfit(struct codec *codec, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void codec_fail(struct codec *codec, const char *why);
bool codec_comes_next(const struct codec *codec, const char *text);

/* An item is named "KIND of NAME", or with no name "KIND". Its numbers go between these two. */
void codec_begin(struct codec *codec, const char *kind, const char *name);
void codec_end(struct codec *codec);

/* For reading: begins the next item if it is of this kind, and returns its name. Else NULL. */
const char *codec_take(struct codec *codec, const char *kind);

/* An index of the draft's owners; or NONE, with the restore failed. */
size_t codec_find_owner(struct codec *codec, const char *name);

/* A whole item, taken as it is. */
void codec_opaque(struct codec *codec, const char *kind, const char *name, struct numbers *kept);

/* What is read must lie in the range. With NAN as the range, it may be anything but infinite. */
void codec_number(struct codec *codec, double *value, double lower, double upper);
void codec_numbers(struct codec *codec, void *values, size_t size);
size_t codec_whole(struct codec *codec, size_t value, size_t most);
void codec_large(struct codec *codec, uint64_t *value);
void codec_pose(struct codec *codec, struct pose *value);
#define NUMBERS(codec, value) codec_numbers((codec), &(value), sizeof(value))

/* The pieces of a model that every version has. codec_links makes a whole item. */
void codec_friction(struct codec *codec, struct shape *shape);
void codec_links(struct codec *codec, struct model *model);
void codec_base(struct codec *codec, struct model *model);
void codec_hidden_joints(struct codec *codec, struct model *model);
void codec_axis(struct codec *codec, struct axis *axis);
void codec_servo(struct codec *codec, struct axis *axis, struct motor *motor, struct servo *servo,
                 double *rotor_speed /* only in version 1, else NULL */);

/* Fails unless the state that was read is safe to run. */
void codec_check_object(struct codec *codec, size_t index);

/* snapshot_object.c. The rest of an object's or a channel's first item, and all its others. */
void codec_owner(struct codec *codec, size_t index);

/* snapshot_v1.c. `digest` is that of the properties which the scene had. */
void v1_take_step(struct codec *codec, double step_size);
void v1_read_world(struct codec *codec);
void v1_read_owners(struct codec *codec, const struct draft *pristine, uint64_t digest);

#endif
