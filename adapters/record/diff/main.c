#include "adapters/record/diff/diff.h"

#include <errno.h>

#include "shm/base/number.h"

struct settings {
    struct words only, tolerances;
    bool json, table;
};

#define AT(member) offsetof(struct settings, member)
static const struct usage USAGE = {
    "yoke diff A.mcap B.mcap [FLAGS]",
    "Compares the signals of two recordings, step by step. Exits with 0 if they agree. Otherwise "
    "it\n"
    "names the first step and signal that differ and the largest difference of each, and exits\n"
    "with 1.\n",
    (const struct flag[]){
        {"only", FLAG_LIST, AT(only), "GLOB", "compare only the signals that match; repeatable"},
        {"tolerance", FLAG_LIST, AT(tolerances), "[GLOB=]X",
         "the absolute difference to allow, in all signals or those that match; repeatable"},
        {"json", FLAG_SWITCH, AT(json), NULL, "print the result as JSON"},
        {"table", FLAG_SWITCH, AT(table), NULL, NULL},
        {0},
    },
};

static int read_tolerances(struct comparison *comparison, struct words given, struct report *report)
{
    struct arena *arena = &comparison->columns.arena;
    for (size_t i = 0; i < given.count; i++) {
        struct tolerance *tolerance =
            ARENA_APPEND(arena, comparison->tolerances, comparison->tolerance_count);
        char *size = arena_text(arena, given.items[i]), *equals = strrchr(size, '=');
        if (equals) {
            tolerance->pattern = size;
            *equals = '\0';
            size = equals + 1;
        }
        if (!number_parse(size, &tolerance->size) || tolerance->size < 0)
            return report_error(report, NOWHERE,
                                "--tolerance is '%s'; expected a number that is not negative, in "
                                "the signals' own units, such as 1e-6 or 'arm/joints=1e-3'",
                                given.items[i]);
    }
    return 0;
}

static int check_patterns(const struct comparison *comparison, struct report *report)
{
    const struct columns *columns = &comparison->columns;
    for (size_t i = 0; i < columns->only.count; i++)
        if (columns_check_pattern(columns, "only", columns->only.items[i], report) < 0)
            return -1;
    for (size_t i = 0; i < comparison->tolerance_count; i++) {
        const char *pattern = comparison->tolerances[i].pattern;
        if (pattern && columns_check_pattern(columns, "tolerance", pattern, report) < 0)
            return -1;
    }
    return 0;
}

static int run(char **words, struct comparison *comparison, struct report *report)
{
    struct settings settings = {0};
    struct arguments found;
    int result =
        options_parse(&USAGE, words, &settings, &found, &comparison->columns.arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (found.operands.count != (settings.table ? 1 : 2) || found.rest)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "usage: %s", USAGE.synopsis);
    memcpy(comparison->files, found.operands.items, found.operands.count * sizeof(char *));
    comparison->columns.only = settings.only;
    if (read_tolerances(comparison, settings.tolerances, report) < 0)
        return EXIT_BAD_INPUT;
    result = settings.table ? write_table(comparison->files[0], &comparison->columns, report)
                            : compare(comparison, report);
    if (result < 0 || (result == 0 && check_patterns(comparison, report) < 0))
        return EXIT_BAD_INPUT;
    bool agree = settings.table || print_verdict(comparison, settings.json);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "yoke diff: cannot write: %s",
                           strerror(errno));
    return agree ? 0 : 1;
}

int main(int count, char **words)
{
    struct comparison comparison = {0};
    struct report report = {.warnings = stderr};
    int status = run(count ? words + 1 : words, &comparison, &report);
    if (*report.error)
        log_line("%s", report.error);
    arena_free(&comparison.columns.arena);
    return status;
}
