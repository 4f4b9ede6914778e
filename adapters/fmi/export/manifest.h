/* What an exported FMU tells the Yoke that runs it. After "format 2", each line is a key, a space
 * and a value, with backslashes and line ends escaped. Variables go by name, so they survive a
 * change of layout. */
#ifndef YOKE_FMI_MANIFEST_H
#define YOKE_FMI_MANIFEST_H

#include "shm/base/options.h"

/* In an FMU's resources. The folder holds the scene's files at their absolute paths. */
#define MANIFEST_FILE "manifest.txt"
#define FILES_FOLDER "files"

struct manifest {
    struct words guid;            /* one */
    struct words arguments;       /* for `yoke run` */
    struct words inputs, outputs; /* PATH[LABEL], in the order of their value references */
};

void manifest_write(const struct manifest *manifest, FILE *out);

/* The text is changed, and the manifest points into it. */
int manifest_parse(struct manifest *manifest, const char *file, char *text, struct arena *arena,
                   struct report *report);
int manifest_read(struct manifest *manifest, const char *resources, struct arena *arena,
                  struct report *report);

#endif
