/* The items of a snapshot. Each function both writes and reads, so the two cannot disagree. */
#ifndef YOKE_COMMANDS_SNAPSHOT_CODEC_H
#define YOKE_COMMANDS_SNAPSHOT_CODEC_H

#include "kernel/commands/request.h"

/* Writes the draft into the answer, or reads it from the request. */
struct codec {
    struct request *request;
    struct draft *draft;
    bool reading, failed, scene_is_edited;
    size_t version;
    const char *scene_was_in;
    size_t next_item;
    yoke_override item; /* being read or written */
    double *written;
    size_t at;
};

/* The error is `why` and the present item's name. Only the first one counts. */
void codec_fail(struct codec *codec, const char *why);
bool codec_comes_next(const struct codec *codec, const char *text);

/* An item is named "KIND of NAME", or with no name "KIND". Its numbers go between these two. */
void codec_begin(struct codec *codec, const char *kind, const char *name);
void codec_end(struct codec *codec);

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

/* snapshot_v1.c */
void read_v1_object(struct codec *codec, size_t index);

#endif
