#include "adapters/record/diff/diff.h"

#include <math.h>

#include "shm/base/number.h"

static double tolerance_of(const struct comparison *comparison, const struct column *column)
{
    double general = 0, own = NAN;
    for (size_t i = 0; i < comparison->tolerance_count; i++) {
        struct tolerance each = comparison->tolerances[i];
        if (!each.pattern)
            general = each.size;
        else if (column_matches(column, each.pattern))
            own = each.size;
    }
    return isnan(own) ? general : own;
}

static void compare_rows(struct comparison *comparison, const struct steps sides[2],
                         struct moment now)
{
    struct columns *columns = &comparison->columns;
    while (comparison->difference_count < columns->count) {
        const struct column *column = columns->items[comparison->difference_count];
        *ARENA_APPEND(&columns->arena, comparison->differences, comparison->difference_count) =
            (struct difference){column, .tolerance = tolerance_of(comparison, column)};
    }
    for (size_t i = 0; i < columns->count; i++) {
        double a = i < sides[0].width ? sides[0].values[i] : NAN;
        double b = i < sides[1].width ? sides[1].values[i] : NAN;
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        struct difference *difference = &comparison->differences[i];
        double size = isnan(a - b) ? INFINITY : fabs(a - b);
        if (size > difference->largest) {
            difference->largest = size;
            difference->largest_at = now;
        }
        if (size > difference->tolerance && !difference->first_at.order) {
            difference->first_at = now;
            difference->first_values[0] = a;
            difference->first_values[1] = b;
        }
    }
    comparison->compared++;
}

/* Times are products of a count and a step size, so equal ones can differ by rounding. */
static bool is_same_time(double a, double b)
{
    return fabs(a - b) <= 1e-13 * fmax(fabs(a), fabs(b));
}

/* Whether a recording's steps fall on this time at all: the other's may be shorter. */
static bool could_have(const struct steps *side, double time)
{
    double step_size;
    return !number_parse(side->playback.metadata.step_size, &step_size) || !(step_size > 0) ||
           is_same_time(time, round(time / step_size) * step_size);
}

/* Which side's row comes first: 0, 1, or 2 if they are of the same moment. */
static int earlier_side(const struct steps sides[2], const int more[2])
{
    if (!more[0] || !more[1])
        return more[1];
    if (sides[0].run != sides[1].run)
        return sides[1].run < sides[0].run;
    return is_same_time(sides[0].time, sides[1].time) ? 2 : sides[1].time < sides[0].time;
}

static int merge(struct comparison *comparison, struct steps sides[2], struct report *report)
{
    int more[2] = {1, 1}, side = 2;
    for (uint64_t order = 1;; order++) {
        for (int each = 0; each < 2; each++)
            if (side != 1 - each && (more[each] = steps_next(&sides[each], report)) < 0)
                return -1;
        if (!more[0] && !more[1])
            return 0;
        side = earlier_side(sides, more);
        const struct steps *row = &sides[side % 2], *other = &sides[1 - side % 2];
        struct moment now = {order, row->run, row->step, row->time};
        if (side == 2)
            compare_rows(comparison, sides, now);
        else if (!could_have(other, row->time))
            continue;
        else if (more[1 - side] && other->after_gap)
            comparison->lost++;
        else if (comparison->alone[side]++ == 0)
            comparison->first_alone[side] = now;
    }
}

int compare(struct comparison *comparison, struct report *report)
{
    struct steps sides[2] = {0};
    int result = 0;
    for (unsigned each = 0; each < 2 && result == 0; each++)
        result = steps_open(&sides[each], comparison->files[each], &comparison->columns, 1U << each,
                            report);
    if (result == 0)
        result = merge(comparison, sides, report);
    steps_close(&sides[0]);
    steps_close(&sides[1]);
    return result;
}
