/* The terminal: styles, and text that is clipped and cannot hold escape sequences. Only screen.c
 * draws with curses. */
#ifndef YOKE_TOP_SCREEN_H
#define YOKE_TOP_SCREEN_H

#include <stdbool.h>

enum style { PLAIN, STRONG, FAINT, ACCENT, GOOD, WARNING, BAD, STYLE_COUNT };

enum { LEVEL_COUNT = 7, TEXT_BYTES = 1024 };

struct glyphs {
    const char *rule, *dot, *pointer, *ellipsis, *micro, *times;
    const char *levels[LEVEL_COUNT];
};

struct screen {
    void *terminal;
    const struct glyphs *glyphs;
    int rows, columns;
    bool unicode, colored;
};

/* A place to write at, which moves right. Nothing is drawn from column `end` on. */
struct pen {
    const struct screen *screen;
    int row, column, end;
};

/* False if the terminal is of an unknown kind, or cannot move its cursor. */
bool screen_open(struct screen *screen);
void screen_close(struct screen *screen);

/* Begins an empty page of the terminal's present size, and shows it. */
void screen_begin(struct screen *screen);
void screen_show(void);

/* In columns. */
int screen_width_of(const struct screen *screen, const char *text);

/* At the start of a row, within the margins. */
struct pen pen_at(const struct screen *screen, int row);

/* Characters that are not printable on this terminal become '?'. */
void pen_write(struct pen *pen, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes exactly `width` columns; text that is cut ends in an ellipsis. */
void pen_cell(struct pen *pen, enum style style, int width, bool to_right, const char *text);

/* Fills the rest of the row with a line. */
void pen_rule(struct pen *pen);

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline int larger(int a, int b)
{
    return a > b ? a : b;
}

#endif
