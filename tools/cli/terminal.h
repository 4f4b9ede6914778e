/* The little that `yoke` draws on a terminal. The cursor stays visible and input is left alone. */
#ifndef YOKE_CLI_TERMINAL_H
#define YOKE_CLI_TERMINAL_H

#include <stdbool.h>

/* True for a terminal that understands escape sequences. */
bool terminal_can_draw(int descriptor);

/* In characters. */
int terminal_width_of(const char *text);

/* Replaces the screen on standard output with as much of these lines as fits. The first page
 * scrolls what was there out of the way. */
void terminal_draw_page(const char *lines, bool first);

/* The last row of the terminal on standard error, kept out of the scrolling so that what other
 * processes print never runs into it. Start from zero. */
struct footer {
    int row; /* 0 while it is not shown */
};

void footer_draw(struct footer *footer, const char *text);
void footer_remove(struct footer *footer);

#endif
