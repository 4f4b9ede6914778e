#include "tests/support/unit.h"

#include <CUnit/Basic.h>
#include <err.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/base/clock.h"

static struct arena arena;
static char *scratch;
static size_t test_count;
static struct {
    const char *name;
    void (*run)(void);
} *tests;

void unit_register(const char *name, void (*test)(void))
{
    ARENA_APPEND(&arena, tests, test_count)->name = name;
    tests[test_count - 1].run = test;
}

void unit_check(bool holds, const char *what, const char *file, int line)
{
    CU_assertImplementation(holds, (unsigned)line, what, file, "", CU_FALSE);
}

void unit_abort(const char *what, const char *file, int line)
{
    CU_assertImplementation(CU_FALSE, (unsigned)line, what, file, "", CU_TRUE);
    abort();
}

void unit_near(double actual, double expected, double tolerance, const char *what, const char *file,
               int line)
{
    char text[256];
    snprintf(text, sizeof text, "%s is %.17g, not %.17g", what, actual, expected);
    unit_check(actual == expected || fabs(actual - expected) <= tolerance, text, file, line);
}

void unit_contains(const char *text, const char *part, const char *file, int line)
{
    unit_check(strstr(text, part), arena_format(&arena, "\"%s\" lacks \"%s\"", text, part), file,
               line);
}

const char *unit_write_bytes(const char *name, const void *bytes, size_t size)
{
    char *path = arena_format(&arena, "%s/%s", scratch, name);
    for (char *slash = path + strlen(scratch); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        err(1, "%s", path);
    return path;
}

const char *unit_write(const char *name, const char *text)
{
    return unit_write_bytes(name, text, strlen(text));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    scratch = arena_format(&arena, "/tmp/yoke-test-%d-%llx", getpid(), (long long)clock_now());
    if (mkdir(scratch, 0700) < 0 || CU_initialize_registry() != CUE_SUCCESS)
        err(1, "setting up");
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);
    for (size_t i = 0; i < test_count; i++) {
        bool wanted = argc == 1;
        for (int j = 1; j < argc; j++)
            wanted |= !strcmp(argv[j], tests[i].name);
        if (argc == 2 && !strcmp(argv[1], "--list"))
            puts(tests[i].name);
        else if (wanted)
            CU_add_test(suite, tests[i].name, tests[i].run);
    }
    bool passed = argc == 2 && !strcmp(argv[1], "--list");
    if (!passed) {
        CU_basic_run_tests();
        passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;
    }
    CU_cleanup_registry();
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&arena);
    return passed ? 0 : 1;
}
