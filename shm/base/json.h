/* A streaming JSON writer. Whatever it is given, the output is valid UTF-8 on one line, and numbers
 * read back to the same double. Start from {.out = file}; ask ferror(file) about write errors. */
#ifndef YOKE_BASE_JSON_H
#define YOKE_BASE_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    bool after_value; /* so the next key or element needs a comma */
};

/* Every value takes its key: a member's name inside an object, and NULL anywhere else. */
void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL is written as null, and each byte of malformed UTF-8 as U+FFFD. */
void json_text(struct json *json, const char *key, const char *text);

/* What is not finite is written as null. */
void json_number(struct json *json, const char *key, double value);

void json_whole(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);

/* Whole arrays. */
void json_numbers(struct json *json, const char *key, const double *values, size_t count);
void json_texts(struct json *json, const char *key, const char *const *texts, size_t count);

/* Ends a document with a newline; another may follow. */
void json_end_line(struct json *json);

#endif
