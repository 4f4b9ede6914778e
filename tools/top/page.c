#include "tools/top/page.h"

#include <curses.h>
#include <string.h>

enum {
    ESCAPE = 27,
    DELETE = 127,
    CONTROL_U = 21,
    MOST_KEYS = 256,
    FAR = 1 << 28,
    ROWS_FOR_GAPS = 20
};

static void edit_filter(struct page *page, int key)
{
    size_t length = strlen(page->filter);
    if (key == ESCAPE || key == CONTROL_U) {
        length = 0;
    } else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (length && (page->filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key < KEY_CODE_YES && length + 1 < sizeof page->filter) {
        page->filter[length++] = (char)key;
    }
    page->filter[length] = '\0';
    page->scroll.first = 0;
    if (key == ESCAPE || key == '\n' || key == KEY_ENTER)
        page->mode = BROWSING;
}

static void scroll_by_key(struct scroll *scroll, int key)
{
    const struct {
        int key, letter, rows;
    } moves[] = {
        {KEY_DOWN, 'j', 1},
        {KEY_UP, 'k', -1},
        {KEY_NPAGE, 'f', scroll->page},
        {KEY_PPAGE, 'b', -scroll->page},
        {KEY_END, 'G', FAR},
        {KEY_HOME, 'g', -FAR},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key || key == moves[i].letter)
            scroll->first = larger(smaller(scroll->first + moves[i].rows, FAR), 0);
}

static void browse(struct page *page, int key)
{
    if (key == 'q')
        page->closed = true;
    else if (key == ' ' || key == 'p')
        commands_add(&page->commands, COMMAND_PAUSE);
    else if (key == 's')
        commands_add(&page->commands, COMMAND_STEP);
    else if (key == 'r')
        page->mode = CONFIRMING_RESET;
    else if (key == '/')
        page->mode = FILTERING;
    else if (key == ESCAPE)
        edit_filter(page, key);
    else
        scroll_by_key(&page->scroll, key);
}

bool page_read_keys(struct page *page)
{
    int count = 0;
    for (int key; count < MOST_KEYS && (key = getch()) != ERR; count++) {
        if (key == KEY_RESIZE)
            continue;
        if (page->mode == BROWSING) {
            browse(page, key);
        } else if (page->mode == FILTERING) {
            edit_filter(page, key);
        } else {
            page->mode = BROWSING;
            if (key == 'y')
                commands_add(&page->commands, COMMAND_RESET);
        }
    }
    return count > 0;
}

static void draw_key(struct pen *pen, const char *key, const char *meaning)
{
    if (pen->column + (int)(strlen(key) + 1 + strlen(meaning)) > pen->end)
        return;
    pen_write(pen, STRONG, "%s", key);
    pen_write(pen, FAINT, " %s   ", meaning);
}

static void draw_footer(struct pen pen, const struct page *page, yoke_state state)
{
    if (page->mode == FILTERING) {
        pen_write(&pen, ACCENT, "/%s_   ", page->filter);
        draw_key(&pen, "enter", "keep");
        draw_key(&pen, "esc", "clear");
    } else if (page->mode == CONFIRMING_RESET) {
        pen_write(&pen, WARNING, "reset the world?   ");
        draw_key(&pen, "y", "yes");
        draw_key(&pen, "n", "no");
    } else if (page->commands.message[0]) {
        pen_cell(&pen, WARNING, pen.end - pen.column, false, page->commands.message);
    } else {
        draw_key(&pen, "q", "quit");
        if (state != YOKE_DEAD) {
            draw_key(&pen, "space", state == YOKE_PAUSED ? "resume" : "pause");
            draw_key(&pen, "s", "step");
            draw_key(&pen, "r", "reset");
        }
        draw_key(&pen, "/", "filter");
        draw_key(&pen, "j k", "scroll");
    }
}

void page_draw(struct page *page, struct screen *screen, const struct sampler *sampler)
{
    screen_begin(screen);
    draw_summary(screen, sampler);
    int gap = screen->rows >= ROWS_FOR_GAPS, top = SUMMARY_ROWS + gap, bottom = screen->rows - 1;
    int share = smaller(larger((bottom - top) / 2, 3), bottom - top);
    int next = draw_participants(screen, sampler, (struct band){top, top + share});
    draw_signals(screen, sampler, (struct band){next > top ? next + gap : top, bottom - gap},
                 page->filter, &page->scroll);
    if (bottom >= SUMMARY_ROWS)
        draw_footer(pen_at(screen, bottom), page, sampler->status->state);
    screen_show();
}
