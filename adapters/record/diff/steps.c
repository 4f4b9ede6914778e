#include "adapters/record/diff/steps.h"

#include <fnmatch.h>
#include <math.h>

#include "shm/base/text.h"

static bool path_matches(const char *path, const char *pattern)
{
    return !strcmp(pattern, path) || !fnmatch(pattern, path, FNM_LEADING_DIR);
}

bool column_matches(const struct column *column, const char *pattern)
{
    char signal[1024];
    text_copy(signal, sizeof signal, pattern);
    const char *label = text_cut_label(signal);
    return path_matches(column->path, pattern) ||
           (label && !strcmp(label, column->label) && path_matches(column->path, signal));
}

int columns_check_pattern(const struct columns *columns, const char *flag, const char *pattern,
                          struct report *report)
{
    for (size_t i = 0; i < columns->count; i++)
        if (column_matches(columns->items[i], pattern))
            return 0;
    struct hint hint = {.wrong = pattern};
    for (size_t i = 0; i < columns->paths.count; i++)
        hint_offer(&hint, columns->paths.items[i]);
    const char *advice = hint_text(&hint);
    if (hint.nearest && hint.distance == 0)
        advice = "`only` leaves it out";
    return report_error(report, NOWHERE, "%s: no signal matches '%s'; %s", flag, pattern, advice);
}

static struct column *add_column(struct columns *columns, const struct stored_signal *signal,
                                 size_t element, const char *name)
{
    struct arena *arena = &columns->arena;
    const char *path = table_get(&columns->by_name, signal->path);
    if (!path) {
        words_add(arena, &columns->paths, path = arena_text(arena, signal->path));
        table_put(&columns->by_name, path, (void *)path, arena);
    }
    struct column *column = ARENA_NEW(arena, struct column, 1);
    *column = (struct column){
        path, arena_text(arena, stored_label(signal, element)),
        arena_text(arena, ((const char *const *)signal->units.items)[element]), .index = SIZE_MAX};
    table_put(&columns->by_name, name, column, arena);
    bool is_chosen = columns->only.count == 0;
    for (size_t i = 0; i < columns->only.count; i++)
        is_chosen |= column_matches(column, columns->only.items[i]);
    if (is_chosen) {
        column->index = columns->count;
        *ARENA_APPEND(arena, columns->items, columns->count) = column;
    }
    return column;
}

/* Elements are known by their labels, so their order may change. Only those whose label the list
 * has used already are known by their place. */
static struct column *find_column(struct columns *columns, const struct stored_signal *signal,
                                  size_t element, struct arena *scratch)
{
    const char *name = arena_format(scratch, "%s\n%s", signal->path, stored_label(signal, element));
    struct column *column = table_get(&columns->by_name, name);
    if (column && column->listing == columns->listings) {
        name = arena_format(scratch, "%s\n%zu", name, element);
        column = table_get(&columns->by_name, name);
    }
    column = column ? column : add_column(columns, signal, element, name);
    column->listing = columns->listings;
    return column;
}

static void map_signals(struct steps *steps)
{
    const struct stored_signals *signals = &steps->playback.signals;
    arena_free(&steps->arena);
    steps->targets = ARENA_NEW(&steps->arena, size_t, signals->value_count);
    steps->columns->listings++;
    for (const struct stored_signal *each = signals->items; each < signals->items + signals->count;
         each++)
        for (size_t i = 0; i < each->labels.count; i++) {
            struct column *column = find_column(steps->columns, each, i, &steps->arena);
            column->holders |= steps->bit;
            steps->targets[each->first + i] = column->index;
        }
    steps->width = steps->columns->count;
    steps->values = ARENA_NEW(&steps->arena, double, steps->width);
    for (size_t i = 0; i < steps->width; i++)
        steps->values[i] = NAN;
    steps->has_new_signals = false;
}

static void take_frame(struct steps *steps)
{
    const struct stored_frame *frame = &steps->ahead.frame;
    if (steps->has_new_signals)
        map_signals(steps);
    for (size_t i = 0; i < frame->values.count; i++)
        if (steps->targets[i] != SIZE_MAX)
            memcpy(&steps->values[steps->targets[i]], stored_values(frame) + i, sizeof(double));
    steps->epoch = frame->epoch;
    steps->step = frame->step;
    steps->time = frame->seconds;
}

static int read_ahead(struct steps *steps, struct report *report)
{
    const struct event *event = &steps->ahead;
    int result;
    steps->ahead_is_restored = false;
    while ((result = playback_next(&steps->playback, &steps->ahead, report)) > 0 &&
           event->kind != TOPIC_FRAMES) {
        steps->has_new_signals |= event->kind == TOPIC_SIGNALS;
        steps->ahead_is_restored |=
            event->kind == TOPIC_COMMANDS && !strcmp(event->command.verb, "restore");
    }
    steps->has_ahead = result > 0;
    return result;
}

int steps_open(struct steps *steps, const char *path, struct columns *columns, unsigned bit,
               struct report *report)
{
    *steps = (struct steps){.columns = columns, .bit = bit};
    return playback_open(&steps->playback, path, report) < 0 || read_ahead(steps, report) < 0 ? -1
                                                                                              : 0;
}

int steps_next(struct steps *steps, struct report *report)
{
    const struct stored_frame *ahead = &steps->ahead.frame;
    double last_time = steps->time;
    while (steps->has_ahead) {
        bool is_restored = steps->ahead_is_restored;
        uint64_t lost_frames = steps->playback.lost_frames;
        do {
            take_frame(steps);
            if (read_ahead(steps, report) < 0)
                return -1;
        } while (steps->has_ahead && ahead->seconds == steps->time);
        bool goes_on = steps->has_ahead && ahead->epoch == steps->epoch;
        if (is_restored && steps->rows && (!goes_on || steps->time == last_time))
            continue;
        steps->run += steps->rows++ && steps->time < last_time;
        steps->after_gap = lost_frames != steps->lost_frames;
        steps->lost_frames = lost_frames;
        return 1;
    }
    return 0;
}

void steps_close(struct steps *steps)
{
    playback_close(&steps->playback);
    arena_free(&steps->arena);
}
