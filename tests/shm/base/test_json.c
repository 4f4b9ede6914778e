#include <math.h>
#include <string.h>

#include "shm/base/json.h"
#include "tests/support/unit.h"

static char written[512];

static struct json begin(void)
{
    struct json json = {.out = fmemopen(written, sizeof written, "w")};
    REQUIRE(json.out);
    return json;
}

static bool ends_as(struct json *json, const char *expected)
{
    fclose(json->out);
    CHECK_CONTAINS(written, expected);
    return strlen(written) == strlen(expected);
}

static bool text_becomes(const char *text, const char *expected)
{
    struct json json = begin();
    json_text(&json, NULL, text);
    return ends_as(&json, expected);
}

TEST(commas_go_between_members_at_every_depth)
{
    struct json json = begin();
    json_begin_object(&json, NULL);
    json_texts(&json, "none", NULL, 0);
    json_begin_array(&json, "list");
    json_begin_object(&json, NULL);
    json_end_object(&json);
    json_bool(&json, NULL, true);
    json_end_array(&json);
    json_whole(&json, "most", UINT64_MAX);
    json_end_object(&json);
    json_end_line(&json);
    json_bool(&json, NULL, false);
    CHECK(ends_as(&json, "{\"none\":[],\"list\":[{},true],\"most\":18446744073709551615}\nfalse"));
}

TEST(what_is_not_finite_is_null_and_zero_keeps_its_sign)
{
    struct json json = begin();
    json_numbers(&json, NULL, (double[]){NAN, INFINITY, -INFINITY, -0.0, 0, 1e-7}, 6);
    CHECK(ends_as(&json, "[null,null,null,-0.0,0,1e-07]"));
}

TEST(quotes_and_control_characters_are_escaped)
{
    CHECK(text_becomes("a\"b\\c", "\"a\\\"b\\\\c\""));
    CHECK(text_becomes("\n\033\177\302\233", "\"\\u000a\\u001b\\u007f\\u009b\""));
    CHECK(text_becomes(NULL, "null"));
}

TEST(utf8_passes_and_malformed_bytes_are_replaced)
{
    CHECK(text_becomes("m/s² 𝛑", "\"m/s² 𝛑\""));
    CHECK(text_becomes("\377x\342\202", "\"\\ufffdx\\ufffd\\ufffd\""));
}
