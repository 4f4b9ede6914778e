/* The table of participants, which gives up gaps, letters and then columns as the width shrinks. */
#include <inttypes.h>
#include <stdio.h>

#include "shm/base/text.h"
#include "tools/top/panels.h"

enum column {
    NAME,
    ROLE,
    CLAIMS,
    PERIOD,
    COMPUTE,
    COMPUTE_P99,
    WAIT,
    WAIT_P99,
    MISSES,
    DROPS,
    COLUMN_COUNT
};

enum { WIDEST = 32, NARROWEST_NAME = 11, POINTER_WIDTH = 2 };

/* Times have the width of their longest form, so that the table stands still. */
static const struct {
    const char *title;
    int width;
} COLUMNS[COLUMN_COUNT] = {
    {"participant", 11}, {"role", 4}, {"claims", 6}, {"period", 6}, {"compute", 7},
    {"p99", 5},          {"wait", 5}, {"p99", 5},    {"misses", 6}, {"drops", 5},
};

static const enum column DROP_ORDER[] = {WAIT_P99, PERIOD, ROLE,   COMPUTE_P99, WAIT,
                                         DROPS,    MISSES, CLAIMS, COMPUTE};

struct cells {
    char text[COLUMN_COUNT][160];
};

struct layout {
    int widths[COLUMN_COUNT]; /* 0: left out */
    int gap;
};

static struct cells describe(const struct screen *screen, const yoke_participant_info *one)
{
    struct cells cells = {0};
    const size_t size = sizeof cells.text[0];
    text_copy(cells.text[NAME], size, one->name);
    text_copy(cells.text[ROLE], size, yoke_role_name(one->role));
    for (size_t i = 0; i < one->claim_count; i++)
        text_append(cells.text[CLAIMS], size, "%s%s", i ? ", " : "", one->claims[i]);
    const double times[] = {one->period, one->compute_median, one->compute_p99, one->wait_median,
                            one->wait_p99};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        text_copy(cells.text[PERIOD + i], size, format_duration(screen, times[i]).text);
    text_append(cells.text[MISSES], size, "%" PRIu64, one->misses);
    text_append(cells.text[DROPS], size, "%" PRIu64, one->drops);
    return cells;
}

static int excess(const struct screen *screen, const struct layout *layout)
{
    struct pen pen = pen_at(screen, 0);
    int width = POINTER_WIDTH - layout->gap;
    for (int c = 0; c < COLUMN_COUNT; c++)
        width += layout->widths[c] ? layout->widths[c] + layout->gap : 0;
    return pen.column + width - pen.end;
}

static struct layout lay_out(const struct screen *screen, const yoke_status_info *status)
{
    struct layout layout = {.gap = 3};
    int *widths = layout.widths;
    for (int c = 0; c < COLUMN_COUNT; c++)
        widths[c] = COLUMNS[c].width;
    for (size_t p = 0; p < status->participant_count; p++) {
        struct cells cells = describe(screen, status->participants[p]);
        for (int c = 0; c < COLUMN_COUNT; c++)
            widths[c] = larger(widths[c], smaller(screen_width_of(screen, cells.text[c]), WIDEST));
    }
    while (layout.gap > 1 && excess(screen, &layout) > 0)
        layout.gap--;
    int name_width = widths[NAME];
    while (widths[CLAIMS] > COLUMNS[CLAIMS].width && excess(screen, &layout) > 0)
        widths[CLAIMS]--;
    widths[NAME] = NARROWEST_NAME;
    for (size_t i = 0; i < COUNT_OF(DROP_ORDER) && excess(screen, &layout) > 0; i++)
        widths[DROP_ORDER[i]] = 0;
    widths[NAME] = smaller(name_width, widths[NAME] - excess(screen, &layout));
    return layout;
}

static enum style style_of(const yoke_participant_info *one, enum column column)
{
    if (!one)
        return FAINT;
    if (one->awaited || (column == MISSES && one->misses) || (column == DROPS && one->drops))
        return WARNING;
    return column >= MISSES ? FAINT : PLAIN;
}

/* The titles, for NULL. */
static void draw_row(struct pen pen, const struct layout *layout, const yoke_participant_info *one)
{
    struct cells cells = one ? describe(pen.screen, one) : (struct cells){0};
    pen_cell(&pen, WARNING, POINTER_WIDTH, false,
             one && one->awaited ? pen.screen->glyphs->pointer : "");
    for (enum column c = 0; c < COLUMN_COUNT; c++) {
        if (layout->widths[c] <= 0)
            continue;
        pen_cell(&pen, style_of(one, c), layout->widths[c], c >= PERIOD,
                 one ? cells.text[c] : COLUMNS[c].title);
        pen.column += layout->gap;
    }
}

int draw_participants(const struct screen *screen, const struct sampler *sampler, struct band band)
{
    const yoke_status_info *status = sampler->status;
    int count = (int)status->participant_count, room = band.bottom - band.top - 2, row = band.top;
    if (count == 0 || room < 1)
        return row;
    struct pen pen = pen_at(screen, row++);
    pen_write(&pen, STRONG, "Participants ");
    if (count > room)
        pen_write(&pen, FAINT, "%d of %d ", room, count);
    pen_rule(&pen);
    struct layout layout = lay_out(screen, status);
    draw_row(pen_at(screen, row++), &layout, NULL);
    for (int awaited = 1; awaited >= 0; awaited--)
        for (int p = 0; p < count && row < band.bottom; p++)
            if (status->participants[p]->awaited == awaited)
                draw_row(pen_at(screen, row++), &layout, status->participants[p]);
    return row;
}
