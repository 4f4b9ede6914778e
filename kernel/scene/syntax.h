/* Where libyaml falls short: input that it refuses or chokes on, and errors that hide the cause. */
#ifndef YOKE_SCENE_SYNTAX_H
#define YOKE_SCENE_SYNTAX_H

#include <yaml.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

struct source {
    const char *file;
    const char *bytes; /* with a NUL after them */
    size_t size;
};

/* JSON escapes a character beyond U+FFFF as two halves, which libyaml refuses. If the source is
 * JSON, this gives it YAML's one escape for each such pair. No line moves. */
void syntax_join_surrogates(struct source *source, struct arena *arena);

/* libyaml compares each %TAG directive with all before it, so a file full of them takes minutes. */
int syntax_check_directives(const struct source *source, struct report *report);

/* Reports why the parser failed, and returns -1. */
int syntax_error(const struct source *source, const yaml_parser_t *yaml, struct report *report);

#endif
