/* The list of signals: a row for each element, with its value, unit and recent past. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "shm/base/spatial.h"
#include "shm/base/text.h"
#include "tools/top/panels.h"

enum { INDENT = 2, GAP = 2, VALUE_WIDTH = 11, RANGE_WIDTH = 2 * VALUE_WIDTH + 2 };
enum { WIDEST_LABEL = 20, WIDEST_UNIT = 8, SHORTEST_LINE = 6, WIDE_LINE = 30 };

/* The last digit that is shown. Smaller changes are drawn flat, to hide rounding noise. */
#define RESOLUTION 1e-4

struct layout {
    int path, label, unit, line, range;
};

static bool matches(const struct trace *trace, const char *filter)
{
    if (!*filter)
        return true;
    char name[TEXT_BYTES], words[TEXT_BYTES], *rest = words;
    snprintf(name, sizeof name, "%s[%s]", trace->signal->path, trace->element->label);
    text_copy(words, sizeof words, filter);
    for (const char *word; (word = strsep(&rest, " "));)
        if (!strcasestr(name, word))
            return false;
    return true;
}

struct value {
    char text[32];
};

static struct value format_value(double number)
{
    struct value value = {"nan"};
    if (fabs(number) >= 99999)
        snprintf(value.text, sizeof value.text, "%.3e", number);
    else if (!isnan(number))
        snprintf(value.text, sizeof value.text, "%.4f", fabs(number) < RESOLUTION / 2 ? 0 : number);
    return value;
}

static void draw_sparkline(struct pen pen, const struct layout *layout,
                           const struct sampler *sampler, size_t trace)
{
    double low = INFINITY, high = -INFINITY;
    for (int age = 0; age < layout->line; age++) {
        double value = sampler_value(sampler, trace, (size_t)age);
        low = isfinite(value) ? fmin(low, value) : low;
        high = isfinite(value) ? fmax(high, value) : high;
    }
    bool moves = high - low >= RESOLUTION && isfinite(high - low);
    for (int age = layout->line - 1; age >= 0; age--) {
        double value = sampler_value(sampler, trace, (size_t)age);
        if (!isfinite(value)) {
            pen.column++;
            continue;
        }
        double level = moves ? (value - low) / (high - low) * LEVEL_COUNT : 0;
        pen_write(&pen, moves ? ACCENT : FAINT, "%s",
                  pen.screen->glyphs->levels[(int)clamp(level, 0, LEVEL_COUNT - 1)]);
    }
    if (!moves || !layout->range)
        return;
    pen_cell(&pen, FAINT, VALUE_WIDTH + 1, true, format_value(low).text);
    pen_cell(&pen, FAINT, VALUE_WIDTH + 1, true, format_value(high).text);
}

static void draw_trace(struct pen pen, const struct layout *layout, const struct sampler *sampler,
                       size_t index, bool with_path)
{
    const struct trace *trace = &sampler->traces[index];
    pen.column += INDENT;
    pen_cell(&pen, PLAIN, layout->path, false, with_path ? trace->signal->path : "");
    pen.column += GAP;
    pen_cell(&pen, PLAIN, layout->label, false, trace->element->label);
    pen.column++;
    pen_cell(&pen, PLAIN, VALUE_WIDTH, true, format_value(sampler_value(sampler, index, 0)).text);
    pen.column++;
    pen_cell(&pen, FAINT, layout->unit, false, trace->element->unit);
    pen.column += GAP;
    draw_sparkline(pen, layout, sampler, index);
}

/* Shrinks the columns from the widths that their texts need to those that the row has room for. */
static void fit(struct layout *layout, struct pen pen)
{
    layout->label = smaller(layout->label, WIDEST_LABEL);
    layout->unit = smaller(layout->unit, WIDEST_UNIT);
    int room = pen.end - pen.column - INDENT - GAP - VALUE_WIDTH - 2 - layout->unit;
    layout->label = smaller(layout->label, larger(room / 3, 1));
    room -= layout->label;
    layout->path = smaller(layout->path, larger(room, 1));
    room -= layout->path + GAP;
    layout->range = room >= WIDE_LINE + RANGE_WIDTH ? RANGE_WIDTH : 0;
    layout->line = room < SHORTEST_LINE ? 0 : smaller(room - layout->range, MOST_SAMPLES);
}

static void draw_heading(struct pen pen, const char *filter, const struct scroll *scroll, int count)
{
    pen_write(&pen, STRONG, "Signals ");
    if (*filter)
        pen_write(&pen, ACCENT, "/%s ", filter);
    if (count == 0)
        pen_write(&pen, FAINT, "%s ", *filter ? "none match" : "none");
    else
        pen_write(&pen, FAINT, "%d-%d of %d ", scroll->first + 1,
                  smaller(scroll->first + scroll->page, count), count);
    pen_rule(&pen);
}

void draw_signals(const struct screen *screen, const struct sampler *sampler, struct band band,
                  const char *filter, struct scroll *scroll)
{
    scroll->page = larger(band.bottom - band.top - 1, 0);
    if (scroll->page == 0)
        return;
    struct layout layout = {0};
    int count = 0;
    for (size_t i = 0; i < sampler->trace_count; i++) {
        const struct trace *trace = &sampler->traces[i];
        if (!matches(trace, filter))
            continue;
        count++;
        /* Rows below the page do not count, or one long name there would narrow every line. */
        if (count > larger(scroll->first, 0) + scroll->page)
            continue;
        layout.path = larger(layout.path, screen_width_of(screen, trace->signal->path));
        layout.label = larger(layout.label, screen_width_of(screen, trace->element->label));
        layout.unit = larger(layout.unit, screen_width_of(screen, trace->element->unit));
    }
    fit(&layout, pen_at(screen, 0));
    scroll->first = larger(smaller(scroll->first, count - scroll->page), 0);
    draw_heading(pen_at(screen, band.top), filter, scroll, count);
    const yoke_signal_info *above = NULL;
    int skip = scroll->first, row = band.top + 1;
    for (size_t i = 0; i < sampler->trace_count && row < band.bottom; i++) {
        if (!matches(&sampler->traces[i], filter) || skip-- > 0)
            continue;
        draw_trace(pen_at(screen, row++), &layout, sampler, i, sampler->traces[i].signal != above);
        above = sampler->traces[i].signal;
    }
}
