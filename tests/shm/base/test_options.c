#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/options.h"
#include "tests/support/unit.h"

static struct values {
    bool json, no_color;
    const char *name;
    double rate;
    uint64_t most_steps;
    struct words paths;
} values;

static const struct usage USAGE = {
    "tool",
    "\n",
    (const struct flag[]){
        {"json", FLAG_SWITCH, offsetof(struct values, json), NULL, ""},
        {"name", FLAG_TEXT, offsetof(struct values, name), "NAME", ""},
        {"rate", FLAG_NUMBER, offsetof(struct values, rate), "HZ", ""},
        {"most-steps", FLAG_WHOLE, offsetof(struct values, most_steps), "K", ""},
        {"path", FLAG_LIST, offsetof(struct values, paths), "DIR", ""},
        {"no-color", FLAG_SWITCH, offsetof(struct values, no_color), NULL, ""},
        {"n", FLAG_TEXT, offsetof(struct values, name), "NAME", NULL},
        {0},
    },
};

static struct arena arena;
static struct report report;
static struct arguments found;

static int parse(char **words)
{
    values = (struct values){.rate = 7};
    return options_parse(&USAGE, words, &values, &found, &arena, &report);
}

#define PARSE(...) parse((char *[]){__VA_ARGS__, NULL})

TEST(a_value_follows_its_flag_or_an_equals_sign)
{
    REQUIRE(PARSE("--json", "--name=a=b", "--most_steps", "1e3", "--path", "x", "--path=y") == 0);
    CHECK(values.json && !strcmp(values.name, "a=b") && values.most_steps == 1000);
    CHECK(values.paths.count == 2 && !strcmp(values.paths.items[1], "y"));
    CHECK(values.rate == 7 && found.operands.count == 0 && !found.rest);
    CHECK(PARSE("--json", "--json=false") == 0 && !values.json);
}

TEST(a_switch_is_turned_off_in_the_same_two_ways_however_it_is_named)
{
    CHECK(PARSE("--json", "--no-json") == 0 && !values.json);
    CHECK(PARSE("--no-color") == 0 && values.no_color);
    CHECK(PARSE("--color=false") == 0 && values.no_color);
    CHECK(PARSE("--no-color", "--color") == 0 && !values.no_color);
}

TEST(one_dash_does_for_a_name_of_one_letter)
{
    CHECK(PARSE("-n", "x") == 0 && !strcmp(values.name, "x"));
}

TEST(operands_mix_with_flags_and_two_dashes_end_both)
{
    char *words[] = {"file", "--json", "-0.5", "-", "--", "--name", NULL};
    REQUIRE(parse(words) == 0);
    CHECK(found.operands.count == 3 && !strcmp(found.operands.items[1], "-0.5"));
    CHECK(found.rest == &words[5] && !values.name);
}

TEST(a_bad_flag_is_named_with_what_would_be_right)
{
    static const struct {
        char *word;
        const char *error;
    } cases[] = {
        {"--jsno", "unknown flag 'jsno'; did you mean 'json'?"},
        {"-json", "-json has one dash; write --json"},
        {"---json", "unknown flag '-json'"},
        {"--no-rate", "unknown flag 'no-rate'"},
        {"--names=x", "did you mean 'name'?"},
        {"--name", "--name needs a value; write --name NAME"},
        {"--json=yes", "--json is 'yes'; expected true or false"},
        {"--rate=-1", "expected a number, 0 or more"},
        {"--rate=nan", "expected a number, 0 or more"},
        {"--most-steps=1.5", "expected a whole number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(PARSE(cases[i].word) == -1);
        CHECK_CONTAINS(report.error, cases[i].error);
    }
}

TEST(a_setting_from_a_scene_is_blamed_on_its_line)
{
    static const char *const variables[][2] = {
        {"YOKE_PLACE_0", "scene.yaml:4"}, {"YOKE_SETTING_1", "--path=a"},
        {"YOKE_PLACE_1", "scene.yaml:5"}, {"YOKE_SETTING_2", "--path=b"},
        {"YOKE_PLACE_2", "scene.yaml:6"}, {"YOKE_SETTING_3", "--rat=2"},
        {"YOKE_PLACE_3", "scene.yaml:7"},
    };
    CHECK(!options_place("path", NULL).file);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
    CHECK(PARSE("--rat=2") == -1);
    CHECK_CONTAINS(report.error, "scene.yaml:7: unknown key 'rat'; did you mean 'rate'?");
    CHECK_CONTAINS(options_place("path", NULL).file, "scene.yaml:5");
    CHECK_CONTAINS(options_place("path", "b").file, "scene.yaml:6");
    CHECK_CONTAINS(options_place("name", NULL).file, "scene.yaml:4");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        unsetenv(variables[i][0]);
}
