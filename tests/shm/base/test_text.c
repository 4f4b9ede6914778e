#include <string.h>

#include "shm/base/report.h"
#include "shm/base/text.h"
#include "tests/support/unit.h"

TEST(copies_and_appends_are_cut_to_fit)
{
    char text[6];
    CHECK(text_copy(text, sizeof text, "abcdefgh") == 5 && !strcmp(text, "abcde"));
    CHECK(text_copy(text, sizeof text, "ab") == 2);
    CHECK(text_append(text, sizeof text, "%d", 12345) == 5 && !strcmp(text, "ab123"));
    CHECK(text_append(text, sizeof text, "more") == 5);
}

TEST(only_the_forms_of_rfc_3629_are_characters)
{
    CHECK(text_character_size("a") == 1);
    CHECK(text_character_size("\302\200") == 2);
    CHECK(text_character_size("\357\277\277") == 3);
    CHECK(text_character_size("\364\217\277\277") == 4);
    CHECK(text_character_size("\300\257") == 0);         /* overlong */
    CHECK(text_character_size("\355\240\200") == 0);     /* a surrogate */
    CHECK(text_character_size("\364\220\200\200") == 0); /* past U+10FFFF */
    CHECK(text_character_size("\342\202") == 0);         /* cut short */
    CHECK(text_character_size("\200") == 0);
}

TEST(printable_text_cannot_steer_a_terminal)
{
    char text[] = "é\033[2J\n\302\233\377";
    text_make_printable(text);
    CHECK(!strcmp(text, "é?[2J????"));
}

static bool hints(const char *wrong, const char *expected)
{
    struct hint hint = {.wrong = wrong};
    hint_offer(&hint, "position");
    hint_offer(&hint, "velocity");
    hint_offer(&hint, "rpy");
    return !strcmp(hint_text(&hint), expected);
}

TEST(a_near_miss_is_corrected_and_a_far_one_gets_the_choices)
{
    CHECK(hints("velocty", "did you mean 'velocity'?"));
    CHECK(hints("POSITION", "did you mean 'position'?"));
    CHECK(hints("ryp", "did you mean 'rpy'?"));
    CHECK(hints("colour", "expected one of: position, velocity, rpy"));
    CHECK(!strcmp(hint_text(&(struct hint){.wrong = "x"}), "there are none"));
}

TEST(hints_stay_bounded_for_long_names_and_long_lists)
{
    char wrong[1000] = "";
    memset(wrong, 'x', sizeof wrong - 1);
    struct hint hint = {.wrong = wrong};
    for (int i = 0; i < 100; i++)
        hint_offer(&hint, "joint");
    CHECK(!strcmp(hint_text(&hint), "did you mean 'joint'?"));
}

TEST(an_error_begins_with_its_place_and_may_quote_the_last_one)
{
    struct report report = {0};
    CHECK(report_error(&report, NOWHERE, "bad\n%d", 7) == -1);
    report_keep(&report, (struct place){"arm.urdf", 0}, "%s", report.error);
    report_keep(&report, (struct place){"scene.yaml", 3}, "%s", report.error);
    CHECK(!strcmp(report.error, "scene.yaml:3: arm.urdf: bad?7"));
}

TEST(a_warning_is_printed_at_once_and_is_no_error)
{
    char text[64];
    struct report report = {.warnings = fmemopen(text, sizeof text, "w")};
    REQUIRE(report.warnings);
    report_warning(&report, (struct place){"arm.urdf", 9}, "no mass");
    fclose(report.warnings);
    CHECK(!strcmp(text, "arm.urdf:9: warning: no mass\n") && !report.error[0]);
}
