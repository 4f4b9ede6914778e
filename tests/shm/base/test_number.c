#include <float.h>
#include <locale.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/base/json.h"
#include "shm/base/number.h"
#include "tests/support/unit.h"

static bool formats_as(double value, const char *expected)
{
    return !strcmp(number_format((char[NUMBER_BYTES]){0}, value), expected);
}

TEST(decimal_forms_are_read)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"0.5", 0.5}, {" -2\n", -2}, {"+.25", 0.25}, {"3.", 3}, {"1E-3", 1e-3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = NAN;
        CHECK(number_parse(cases[i].text, &value));
        CHECK_NEAR(value, cases[i].value, 0);
    }
}

TEST(what_is_not_one_finite_decimal_number_is_refused)
{
    static const char *const texts[] = {"",     " ",   "-",   ".",  "nan", "inf", "1e999",
                                        "0x10", "0,5", "1 2", "1e", "2m",  "--1"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK(!number_parse(texts[i], &(double){0}));
}

TEST(scanning_stops_where_the_number_ends)
{
    const char *text = " 1.5 -2";
    double value;
    CHECK(number_scan(text, &value) == text + 4 && value == 1.5);
    CHECK(number_scan(text + 4, &value) == text + 7 && value == -2);
    CHECK(!number_scan(text + 7, &value));
}

TEST(whole_numbers_are_exact_or_refused)
{
    uint64_t value;
    CHECK(number_parse_whole("18446744073709551615", &value) && value == UINT64_MAX);
    CHECK(number_parse_whole("1e6", &value) && value == 1000000);
    static const char *const refused[] = {"18446744073709551616", "-1", "1.5", "1e30", ""};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK(!number_parse_whole(refused[i], &value));
}

TEST(numbers_are_written_with_few_digits)
{
    CHECK(formats_as(0.1, "0.1"));
    CHECK(formats_as(0.1 + 0.2, "0.30000000000000004"));
    CHECK(formats_as(-DBL_MAX, "-1.7976931348623157e+308"));
    CHECK(formats_as(-INFINITY, "-inf"));
    CHECK(formats_as(-NAN, "nan"));
    CHECK(!strcmp(NUMBER(0.1 + 0.2), "0.3"));
}

TEST(any_finite_double_reads_back_to_the_same_bits)
{
    uint64_t bits = 1;
    size_t wrong = 0;
    for (int i = 0; i < 50000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        double value, back = NAN;
        memcpy(&value, &bits, sizeof value);
        number_parse(number_format((char[NUMBER_BYTES]){0}, value), &back);
        wrong += isfinite(value) && back != value;
    }
    CHECK(wrong == 0);
}

/* Machines seldom have a German locale, so this builds the part of one that matters. */
static bool set_decimal_comma_locale(void)
{
    char *source = (char *)unit_write("de_DE.source", "LC_NUMERIC\n"
                                                      "decimal_point \",\"\n"
                                                      "thousands_sep \".\"\n"
                                                      "grouping 3;3\n"
                                                      "END LC_NUMERIC\n");
    char *characters = (char *)unit_write("characters", "<code_set_name> ANSI_X3.4-1968\n"
                                                        "<escape_char> /\n"
                                                        "CHARMAP\n"
                                                        "<U0000>..<U007F> /x00\n"
                                                        "END CHARMAP\n");
    char folder[256], output[256];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(source, '/') - source), source);
    snprintf(output, sizeof output, "%s/de_DE", folder);
    char *command[] = {"localedef", "--quiet",  "--force", "-i", source,
                       "-f",        characters, output,    NULL};
    pid_t pid;
    if (posix_spawnp(&pid, command[0], NULL, NULL, command, environ) != 0)
        return false;
    waitpid(pid, NULL, 0); /* its status only tells that the other categories are missing */
    setenv("LOCPATH", folder, 1);
    return setlocale(LC_NUMERIC, "de_DE") != NULL;
}

TEST(a_decimal_comma_locale_changes_nothing)
{
    REQUIRE(set_decimal_comma_locale());
    char text[NUMBER_BYTES] = "";
    double value = 0;
    CHECK(number_parse("0.5", &value) && value == 0.5);
    CHECK(!number_parse("0,5", &value));
    CHECK(formats_as(1234.5, "1234.5"));

    FILE *out = fmemopen(text, sizeof text, "w");
    REQUIRE(out);
    json_numbers(&(struct json){.out = out}, NULL, (double[]){0.5, 1.5}, 2);
    fprintf(out, " %.1f", 0.5); /* the process's own locale is in force, and left so */
    fclose(out);
    CHECK(!strcmp(text, "[0.5,1.5] 0,5"));
    setlocale(LC_NUMERIC, "C");
}
