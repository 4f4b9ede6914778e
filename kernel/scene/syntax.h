/* Gives libyaml a scene's bytes, and turns its errors into messages with a line and advice. */
#ifndef YOKE_SCENE_SYNTAX_H
#define YOKE_SCENE_SYNTAX_H

#include <yaml.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Start from one with the first three members set. It must not move after syntax_start. */
struct yaml_input {
    const char *file;
    const char *bytes; /* with a NUL after them */
    size_t size;
    yaml_parser_t yaml; /* for yaml_parser_parse, and in the end yaml_parser_delete */
};

void syntax_start(struct yaml_input *input, struct arena *arena);

/* Reports why the parser failed, and returns -1. */
int syntax_error(const struct yaml_input *input, struct report *report);

#endif
