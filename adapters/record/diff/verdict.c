#include "adapters/record/diff/diff.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "shm/base/json.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

/* How one signal differs: the elements that left their tolerance first, and went furthest. */
struct finding {
    const struct difference *first, *largest;
};

static uint64_t first_order(const struct difference *difference)
{
    return difference->first_at.order ? difference->first_at.order : UINT64_MAX;
}

static bool is_control(const struct difference *difference)
{
    const char *name = strrchr(difference->column->path, '/');
    return name && !strcmp(name, "/control");
}

/* In the order in which they began. A frame holds the controls and what they caused, so within a
 * step the controls come first. */
static int by_onset(const void *one, const void *another)
{
    const struct difference *a = ((const struct finding *)one)->first;
    const struct difference *b = ((const struct finding *)another)->first;
    if (first_order(a) != first_order(b))
        return first_order(a) < first_order(b) ? -1 : 1;
    if (is_control(a) != is_control(b))
        return is_control(a) ? -1 : 1;
    return (a > b) - (a < b);
}

/* An element beyond its tolerance counts for more than any within theirs. */
static bool is_larger(const struct difference *a, const struct difference *b)
{
    bool a_fails = a->first_at.order, b_fails = b->first_at.order;
    return a_fails != b_fails ? a_fails : a->largest > b->largest;
}

static size_t gather(struct comparison *comparison, struct finding **found)
{
    struct arena *arena = &comparison->columns.arena;
    struct finding *findings = ARENA_NEW(arena, struct finding, comparison->difference_count);
    struct table by_path = {0};
    size_t count = 0;
    for (size_t i = 0; i < comparison->difference_count; i++) {
        const struct difference *each = &comparison->differences[i];
        if (each->largest == 0)
            continue;
        struct finding *finding = table_get(&by_path, each->column->path);
        if (!finding) {
            *(finding = &findings[count++]) = (struct finding){each, each};
            table_put(&by_path, each->column->path, finding, arena);
        }
        finding->first = first_order(each) < first_order(finding->first) ? each : finding->first;
        finding->largest = is_larger(each, finding->largest) ? each : finding->largest;
    }
    qsort(findings, count, sizeof *findings, by_onset);
    *found = findings;
    return count;
}

/* The file that alone has this column, or NULL. */
static const char *only_in(const struct comparison *comparison, const struct column *column)
{
    return column->holders == 3 ? NULL : comparison->files[column->holders - 1];
}

/* ---- As text */

static void print_line(char *line)
{
    text_make_printable(line);
    puts(line);
}

static const char *when(struct moment moment, struct arena *arena)
{
    return arena_format(arena, "step %" PRIu64 " (%s s%s)", moment.step, NUMBER(moment.time),
                        moment.run ? arena_format(arena, " of run %" PRIu64, moment.run + 1) : "");
}

static const char *element_name(const struct column *column, struct arena *arena)
{
    return *column->label ? arena_format(arena, "%s[%s]", column->path, column->label)
                          : column->path;
}

static void print_first(const struct comparison *comparison, const struct difference *first,
                        struct arena *arena)
{
    const char *values[2];
    for (int side = 0; side < 2; side++)
        values[side] =
            isnan(first->first_values[side])
                ? "missing"
                : number_format(arena_alloc(arena, NUMBER_BYTES, 1), first->first_values[side]);
    print_line(arena_format(arena, "They first differ at %s: %s is %s in %s, and %s in %s.",
                            when(first->first_at, arena), element_name(first->column, arena),
                            values[0], comparison->files[0], values[1], comparison->files[1]));
}

static void print_findings(const struct comparison *comparison, const struct finding *findings,
                           size_t count, struct arena *arena)
{
    int width = (int)strlen("signal");
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(element_name(findings[i].largest->column, arena));
        width = length > (size_t)width && length < 100 ? (int)length : width;
    }
    printf("\n%-*s  %-20s  %-10s  %s\n", width, "signal", "largest difference", "at (s)",
           "differs from (s)");
    for (const struct finding *each = findings; each < findings + count; each++) {
        const struct difference *largest = each->largest;
        const char *file = only_in(comparison, largest->column);
        const char *size =
            file ? arena_format(arena, "only in %s", file)
                 : arena_format(arena, "%.3g %s", largest->largest, largest->column->unit);
        print_line(arena_format(
            arena, "%-*s  %-20s  %-10s  %s", width, element_name(largest->column, arena), size,
            NUMBER(largest->largest_at.time),
            each->first->first_at.order ? NUMBER(each->first->first_at.time) : "within tolerance"));
    }
}

static void print_text(struct comparison *comparison, const struct finding *findings, size_t count,
                       bool agree)
{
    struct arena *arena = &comparison->columns.arena;
    print_line(arena_format(arena, "%s and %s %s: compared %zu value%s in %" PRIu64 " step%s.",
                            comparison->files[0], comparison->files[1],
                            !agree  ? "differ"
                            : count ? "agree within the tolerance"
                                    : "agree",
                            comparison->columns.count, comparison->columns.count == 1 ? "" : "s",
                            comparison->compared, comparison->compared == 1 ? "" : "s"));
    if (count && findings->first->first_at.order)
        print_first(comparison, findings->first, arena);
    for (int side = 0; side < 2; side++)
        if (comparison->alone[side])
            print_line(arena_format(arena, "%s has %" PRIu64 " steps that %s lacks, from %s on.",
                                    comparison->files[side], comparison->alone[side],
                                    comparison->files[1 - side],
                                    when(comparison->first_alone[side], arena)));
    if (comparison->lost)
        printf("%" PRIu64 " steps were not compared, since a recorder had lost them.\n",
               comparison->lost);
    if (count)
        print_findings(comparison, findings, count, arena);
}

/* ---- As JSON */

static void put_moment(struct json *json, struct moment moment)
{
    json_whole(json, "run", moment.run + 1);
    json_whole(json, "step", moment.step);
    json_number(json, "time", moment.time);
}

static void put_first(struct json *json, const struct difference *first)
{
    if (!first || !first->first_at.order) {
        json_text(json, "first", NULL);
        return;
    }
    json_begin_object(json, "first");
    put_moment(json, first->first_at);
    json_text(json, "path", first->column->path);
    json_text(json, "label", first->column->label);
    json_numbers(json, "values", first->first_values, 2);
    json_end_object(json);
}

static void print_json(const struct comparison *comparison, const struct finding *findings,
                       size_t count, bool agree)
{
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    json_bool(&json, "agree", agree);
    json_whole(&json, "steps", comparison->compared);
    json_whole(&json, "lost", comparison->lost);
    put_first(&json, count ? findings->first : NULL);
    json_begin_array(&json, "extra");
    for (int side = 0; side < 2; side++) {
        if (!comparison->alone[side])
            continue;
        json_begin_object(&json, NULL);
        json_text(&json, "file", comparison->files[side]);
        json_whole(&json, "steps", comparison->alone[side]);
        put_moment(&json, comparison->first_alone[side]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_object(&json, "signals");
    for (const struct finding *each = findings; each < findings + count; each++) {
        const struct difference *largest = each->largest;
        json_begin_object(&json, largest->column->path);
        json_number(&json, "largest", largest->largest);
        json_text(&json, "label", largest->column->label);
        json_text(&json, "unit", largest->column->unit);
        put_moment(&json, largest->largest_at);
        json_number(&json, "tolerance", largest->tolerance);
        json_text(&json, "only_in", only_in(comparison, largest->column));
        put_first(&json, each->first);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}

bool print_verdict(struct comparison *comparison, bool as_json)
{
    struct finding *findings;
    size_t count = gather(comparison, &findings);
    bool agree = comparison->compared && !comparison->alone[0] && !comparison->alone[1] &&
                 !(count && findings->first->first_at.order);
    if (as_json)
        print_json(comparison, findings, count, agree);
    else
        print_text(comparison, findings, count, agree);
    return agree;
}
