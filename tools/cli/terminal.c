#include "tools/cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define GO_HOME "\033[H"
#define GO_TO_ROW "\033[%d;1H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"
#define SCROLL_DOWN_TO_ROW "\033[1;%dr"
#define SCROLL_ALL "\033[r"
#define LEAVE_LAST_ROW "\033D\033M"

bool terminal_can_draw(int descriptor)
{
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && !strcmp(kind, "dumb"));
}

static struct winsize size_of(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) < 0 || size.ws_row < 3 || size.ws_col < 2)
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

static bool begins_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

int terminal_width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += begins_character(*text);
    return width;
}

/* The last column stays empty, since terminals disagree on when it wraps. */
static int bytes_that_fit(const char *line, struct winsize size)
{
    int bytes = 0;
    for (int width = 0; line[bytes] && line[bytes] != '\n'; bytes++)
        if ((width += begins_character(line[bytes])) >= size.ws_col)
            break;
    return bytes;
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

void terminal_draw_page(const char *lines, bool first)
{
    struct winsize size = size_of(STDOUT_FILENO);
    for (int row = 1; first && row < size.ws_row; row++)
        putchar('\n');
    int count = 0;
    for (const char *line = lines; *line; line = next_line(line))
        count++;
    int room = size.ws_row - 2; /* less the cursor's row and the footer of `yoke run` */
    int shown = count > room ? room - 1 : count;
    fputs(GO_HOME, stdout);
    for (int row = 0; row < shown; row++, lines = next_line(lines))
        printf("%.*s" ERASE_LINE "\n", bytes_that_fit(lines, size), lines);
    if (shown < count)
        printf("(%d more lines; choose with --only)" ERASE_LINE "\n", count - shown);
    fputs(ERASE_BELOW, stdout);
}

void footer_draw(struct footer *footer, const char *text)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) {
        footer_remove(footer); /* the screen is the shell's, or a debugger's */
        return;
    }
    struct winsize size = size_of(STDERR_FILENO);
    fprintf(stderr, "%s" SAVE_CURSOR SCROLL_DOWN_TO_ROW GO_TO_ROW "%.*s" ERASE_LINE RESTORE_CURSOR,
            footer->row == size.ws_row ? "" : LEAVE_LAST_ROW, size.ws_row - 1, size.ws_row,
            bytes_that_fit(text, size), text);
    footer->row = size.ws_row;
}

void footer_remove(struct footer *footer)
{
    if (footer->row)
        fprintf(stderr, SAVE_CURSOR SCROLL_ALL GO_TO_ROW ERASE_LINE RESTORE_CURSOR, footer->row);
    footer->row = 0;
}
