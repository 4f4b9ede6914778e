/* The one way in which Yoke writes a file that the user names. It needs no arena, so libyoke uses
 * it too.
 *
 * A file is written beside its target and renamed once it is whole, so a failure leaves what was
 * there. It replaces only an unchanged file of the same kind that Yoke wrote, or with `overwrite`
 * any regular file; but never one that the world was read from, nor a recording that is in use.
 * Symbolic links and permissions stay.
 *
 * The functions return YOKE_OK, YOKE_ERROR_INVALID for a refusal, or YOKE_ERROR_SYSTEM. */
#ifndef YOKE_BASE_OUTPUT_H
#define YOKE_BASE_OUTPUT_H

#include <limits.h>

#include "shm/base/report.h"
#include "shm/yoke.h"

#define SNAPSHOT_MAGIC "YOKESNAP"

enum output_kind {
    OUTPUT_SNAPSHOT,
    OUTPUT_WORLD,
    OUTPUT_ASSET,     /* a mesh or texture of a saved world; left alone if it is the same */
    OUTPUT_RECORDING, /* cannot be made again, so it is only replaced with `overwrite` */
    OUTPUT_PNG,
    OUTPUT_JPEG,
    OUTPUT_FMU, /* a zip archive with no comment */
};

struct output_rules {
    const yoke_world_info *world; /* its files are never replaced; may be NULL */
    bool overwrite;
    struct report *report;
};

/* ---- Files that are whole in memory ---- */

struct output_file {
    const char *name;
    enum output_kind kind;
    const void *bytes;
    size_t size;
};

/* What output_save would say of a file that is there now, to ask before its bytes are made. */
int output_check(const char *name, enum output_kind kind, struct output_rules rules);

/* Replaces none of them until all are on the disk. */
int output_save(const struct output_file *files, size_t count, struct output_rules rules);

/* ---- A file that grows ---- */

struct output {
    const char *name;
    enum output_kind kind;
    struct output_rules rules;
    char target[PATH_MAX];    /* the name, with symbolic links followed */
    char temporary[PATH_MAX]; /* "" once it is kept, or for a pipe */
};

/* Returns a descriptor, which the caller closes, or an error. */
int output_open(struct output *output, const char *name, enum output_kind kind,
                struct output_rules rules);

/* Gives it its name, if it does not have that yet. Writing may go on. */
int output_keep(struct output *output);

/* Removes it unless it was kept, and returns whether it did. */
bool output_discard(struct output *output);

/* Keeps every Yoke process from replacing this file until the descriptor is closed. */
void output_protect(int descriptor);

#endif
