/* What every CUnit program shares. TEST(name) { ... } defines and registers a test; main runs them
 * all, or those named on the command line, from the project's root. */
#ifndef YOKE_TESTS_UNIT_H
#define YOKE_TESTS_UNIT_H

#include <CUnit/CUnit.h>
#include <stdbool.h>

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

/* CHECK goes on after a failure; REQUIRE ends the test. */
#define CHECK(condition) unit_check((condition), #condition, __FILE__, __LINE__)
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)CHECK(true) : unit_abort(#condition, __FILE__, __LINE__))
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    unit_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) unit_contains((text), (part), __FILE__, __LINE__)

void unit_register(const char *name, void (*test)(void));
void unit_check(bool holds, const char *what, const char *file, int line);
_Noreturn void unit_abort(const char *what, const char *file, int line);
void unit_near(double actual, double expected, double tolerance, const char *what, const char *file,
               int line);
void unit_contains(const char *text, const char *part, const char *file, int line);

/* Writes a file, and any folders before it, in a scratch folder that goes when the program ends.
 * Returns its path. */
const char *unit_write(const char *name, const char *text);
const char *unit_write_bytes(const char *name, const void *bytes, size_t size);

#endif
