#include "tools/top/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "shm/base/text.h"

#undef columns /* term.h makes a macro of every capability */

/* No full block, which would run into the sparkline above. */
static const struct glyphs UNICODE = {
    "─", "·", "▸", "…", "µ", "×", {"▁", "▂", "▃", "▄", "▅", "▆", "▇"}};
static const struct glyphs ASCII = {
    "-", "|", ">", "~", "u", "x", {"_", ".", "-", "=", "+", "*", "#"}};

/* The terminal's own palette and background, so that light and dark themes both work. */
static const struct {
    short color;
    attr_t attributes;
} STYLES[STYLE_COUNT] = {
    [PLAIN] = {-1, A_NORMAL},       [STRONG] = {-1, A_BOLD},
    [FAINT] = {-1, A_DIM},          [ACCENT] = {COLOR_CYAN, A_NORMAL},
    [GOOD] = {COLOR_GREEN, A_BOLD}, [WARNING] = {COLOR_YELLOW, A_BOLD},
    [BAD] = {COLOR_RED, A_BOLD},
};

static bool can_move_cursor(void)
{
    int found;
    if (setupterm(NULL, STDOUT_FILENO, &found) != OK)
        return false;
    bool can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

bool screen_open(struct screen *screen)
{
    setlocale(LC_CTYPE, "");
    *screen = (struct screen){.unicode = !strcmp(nl_langinfo(CODESET), "UTF-8")};
    screen->glyphs = screen->unicode ? &UNICODE : &ASCII;
    if (!can_move_cursor() || !(screen->terminal = newterm(NULL, stdout, stdin)))
        return false;
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(50);
    curs_set(0);
    const char *no_color = getenv("NO_COLOR");
    screen->colored = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                      use_default_colors() == OK;
    for (int style = 1; screen->colored && style < STYLE_COUNT; style++)
        init_pair((short)style, STYLES[style].color, -1);
    return true;
}

void screen_close(struct screen *screen)
{
    endwin();
    delscreen(screen->terminal);
}

void screen_begin(struct screen *screen)
{
    erase();
    getmaxyx(stdscr, screen->rows, screen->columns);
}

void screen_show(void)
{
    refresh();
}

/* Moves past one character. Those without width, such as the marks that turn the direction of
 * writing, count as not printable. */
static wchar_t next_character(const struct screen *screen, const char **text)
{
    size_t size = text_character_size(*text);
    wchar_t character = L'?';
    if (size == 1 || (size && screen->unicode))
        mbrtowc(&character, *text, size, &(mbstate_t){0});
    *text += size ? size : 1;
    return wcwidth(character) > 0 ? character : L'?';
}

int screen_width_of(const struct screen *screen, const char *text)
{
    int width = 0;
    while (*text)
        width += wcwidth(next_character(screen, &text));
    return width;
}

struct pen pen_at(const struct screen *screen, int row)
{
    return (struct pen){screen, row, 1, screen->columns - 1};
}

static void put(struct pen *pen, enum style style, const char *text)
{
    attr_set(STYLES[style].attributes, (short)(pen->screen->colored ? style : PLAIN), NULL);
    while (*text) {
        wchar_t character = next_character(pen->screen, &text);
        if (pen->column + wcwidth(character) <= pen->end)
            mvaddnwstr(pen->row, pen->column, &character, 1);
        pen->column += wcwidth(character);
    }
}

void pen_write(struct pen *pen, enum style style, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(pen, style, text);
}

void pen_cell(struct pen *pen, enum style style, int width, bool to_right, const char *text)
{
    struct pen cell = *pen;
    cell.end = smaller(pen->end, pen->column + width);
    int spare = cell.end - cell.column - screen_width_of(pen->screen, text);
    if (spare >= 0) {
        cell.column += to_right ? spare : 0;
        put(&cell, style, text);
    } else if (cell.end > cell.column) {
        struct pen last = {pen->screen, pen->row, cell.end - 1, cell.end};
        cell.end--;
        put(&cell, style, text);
        put(&last, style, pen->screen->glyphs->ellipsis);
    }
    pen->column += width;
}

void pen_rule(struct pen *pen)
{
    while (pen->column < pen->end)
        put(pen, FAINT, pen->screen->glyphs->rule);
}
