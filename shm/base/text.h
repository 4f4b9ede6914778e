/* Bounded strings and spelling hints. Allocates nothing, so libyoke uses it too. */
#ifndef YOKE_BASE_TEXT_H
#define YOKE_BASE_TEXT_H

#include <stddef.h>

/* Both cut what does not fit, always terminate, and return the resulting length. */
size_t text_copy(char *to, size_t size, const char *from);
size_t text_append(char *to, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Cuts "box/pose[z]" down to "box/pose", and returns "z". NULL, with no cut, if it has no label. */
char *text_cut_label(char *path);

/* Cuts "NAME=VALUE", or "NAME:=VALUE" as ROS writes it, down to the name, and returns the value.
 * NULL if it has none. */
char *text_cut_value(char *pair);

/* Cuts "arm.urdf", "arm.urdf.xacro" or "arm.xacro.urdf" down to "arm", and returns it. A leading
 * dot stays. */
char *text_cut_extension(char *name);

/* Bytes in the well-formed UTF-8 character at `text`, or 0 if there is none. */
size_t text_character_size(const char *text);

/* Replaces control characters and malformed UTF-8 with '?', so that a name from a file cannot
 * steer a terminal. */
void text_make_printable(char *text);

/* What to say about an unknown name. Start from {.wrong = name}, offer every valid name, then put
 * hint_text() after "; " in the message. The offered names must outlive the hint. */
struct hint {
    const char *wrong, *nearest;
    size_t distance, offered;
    char choices[200];
    char text[320];
};

void hint_offer(struct hint *hint, const char *valid);

/* "did you mean 'x'?" if one is close, else "expected one of: a, b", or "there are none". */
const char *hint_text(struct hint *hint);

#endif
