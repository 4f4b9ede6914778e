/* Tables of keys, and the readers of plain values that their rows name. To add a key to the scene,
 * add a row to the table of the map that it belongs in. The manual's reference and the JSON Schema
 * are made from the same rows: see reference.h. */
#ifndef YOKE_SCENE_KEYS_H
#define YOKE_SCENE_KEYS_H

#include "kernel/formats/load.h"
#include "kernel/scene/document.h"

/* So that "OBJECT/GROUP" fits in the 127 bytes of a claim's name. */
enum { LONGEST_NAME = 63 };

/* What would be misread in a signal's path, or in a pattern for one. */
#define NOT_IN_NAMES "/[]*?\\"

/* Checks an entry's value and stores it at `to`. Returns 0, or -1 with an error in the report. */
typedef int value_reader(struct loader *loader, const struct entry *entry, void *to);

struct key {
    const char *name;
    value_reader *read; /* NULL: the table's owner reads it, by entry_find */
    size_t offset;      /* of `to` in the struct that the table fills; 0 also gives all of it */
    bool required;
    struct {
        const char *type;  /* in the words that tools/schema/key_types.py describes */
        const char *usual; /* what holds without the key, or "" */
        const char *help;
    } doc;
};

#define DOC(type, usual, help) .doc = {type, usual, help}

/* Refuses unknown and missing keys. The table ends with a NULL name. */
int check_keys(struct loader *loader, const struct entry *map, const struct key *keys);

/* Checks the keys, then reads them in the table's order, so a row may rely on those above it. */
int read_keys(struct loader *loader, const struct entry *map, const struct key *keys, void *to);

/* Reads those of the keys that the map has, and lets it have others. */
int read_known_keys(struct loader *loader, const struct entry *map, const struct key *keys,
                    void *to);

/* One table with the rows of two. */
const struct key *join_keys(const struct key *first, const struct key *second, struct arena *arena);

/* Reads a flag's text as if it were a key's value, unless it is NULL. */
int read_flag(struct loader *loader, const char *flag, const char *text, value_reader *read,
              void *to);

/* Each of these is an error unless the entry is of that form. A key with no value is an empty map
 * or list, and a lone value is a list of one. */
int expect_map(struct loader *loader, const struct entry *entry);
int expect_list(struct loader *loader, const struct entry *entry, size_t *count);

/* An item of what expect_list accepted, under the list's key. */
struct entry list_item(const struct entry *list, size_t index);

/* An error if the map has both keys. */
int refuse_both(struct loader *loader, const struct entry *map, const char *one, const char *other);

/* Reports "'KEY' is VALUE; expected ...". Always returns -1. */
int wrong_value(struct loader *loader, const struct entry *entry, const char *expected);

/* An error unless it can be part of a signal's path. `kind` is "object", "sensor" and so on. */
int check_name(struct loader *loader, const char *kind, const char *name, struct place place);

/* A name from a file, changed just enough for check_name to accept it; `fallback` if it is empty.
 */
const char *make_name(const char *given, const char *fallback, struct arena *arena);

/* True if it may match other names than itself. */
bool is_pattern(const char *text);

/* True if a name is this shell pattern, or matches it. */
bool pattern_matches(const char *pattern, const char *name);

/* False unless the text is one of YAML's words for true or false. */
bool parse_switch(const char *text, bool *on);

/* A whole number from `least` to `most`. */
int read_count(struct loader *loader, const struct entry *entry, size_t least, size_t most,
               size_t *count);

/* A number from `least` to `most`. `expected` says so, with the unit. */
int read_between(struct loader *loader, const struct entry *entry, double least, double most,
                 const char *expected, double *number);

/* Finds the value among `count` words. */
int read_choice(struct loader *loader, const struct entry *entry, const char *const *words,
                size_t count, size_t *index);

/* An error unless it is a list of exactly `count` values. `form` shows one: "[x, y, z]". */
int expect_numbers(struct loader *loader, const struct entry *entry, size_t count,
                   const char *form);

/* Also reads them, with a reader of doubles. */
int read_numbers(struct loader *loader, const struct entry *entry, value_reader *read, size_t count,
                 const char *form, double *to);

/* Reads a quantity with `read`. If its SI unit, which may be NULL, is "rad" or a rate of that, it
 * may be written as in "45 deg" or "90 deg/s". */
int read_in_unit(struct loader *loader, const struct entry *entry, const char *unit,
                 value_reader *read, void *to);

/* The same in "rad", with a warning if a plain number is so large that degrees were likely meant.
 */
int read_angle(struct loader *loader, const struct entry *entry, value_reader *read, double *to);

value_reader read_text;           /* const char *, not empty */
value_reader read_name;           /* const char *, as check_name wants it */
value_reader read_switch;         /* bool */
value_reader read_whole;          /* uint64_t */
value_reader read_number;         /* double, finite */
value_reader read_positive;       /* the same, above 0 */
value_reader read_not_negative;   /* the same, 0 or more */
value_reader read_fraction;       /* the same, from 0 to 1 */
value_reader read_limit;          /* double; also .inf and -.inf */
value_reader read_positive_limit; /* double above 0; also .inf */
value_reader read_vector;         /* struct vec3 */
value_reader read_direction;      /* the same, not zero, normalised */
value_reader read_rpy;            /* struct quat */
value_reader read_orientation;    /* struct quat, normalised */
value_reader read_color;          /* float[4], opaque unless a fourth number is given */

#endif
