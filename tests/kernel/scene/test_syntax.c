/* YAML as people and programs write it. */
#include "shm/base/text.h"
#include "tests/kernel/scene/scenes.h"

TEST(json_is_a_scene)
{
    LOAD("{\n\t\"seed\":7,\n\t\"ground\": true,\n\t\"objects\": {\"ball\": {\"shape\": "
         "{\"sphere\": 1e-1}, \"sensors\": null}}\n}");
    CHECK(scene.seed == 7 && scene.world.has_ground);
    CHECK_NEAR(scene.world.models[0].links[0].collisions[0].size.x, 0.2, 0);
}

TEST(json_s_escapes_beyond_16_bits_are_one_character)
{
    LOAD("{\"engine\": \"\\ud83e\\udd16\\u00e9\\\\ud83e\\\\udd16\"}");
    CHECK(same(scene.engine, "\xf0\x9f\xa4\x96\xc3\xa9\\ud83e\\udd16"));
    CHECK_REFUSED("{\"engine\": \"\\ud83e\\u", 1, "escape");
}

TEST(windows_line_ends_and_a_byte_order_mark_change_nothing)
{
    LOAD("\xef\xbb\xbf"
         "engine: ode\r\nclock:\r\n  step: 0.002\r\n");
    CHECK(same(scene.engine, "ode"));
    CHECK_NEAR(scene.world.step_size, 0.002, 0);
    CHECK_REFUSED("seed: 1\r\n\r\nsead: 2\r\n", 3, "did you mean 'seed'?");
}

static bool loads_as_utf16(const char *text, bool big_endian, bool marked)
{
    unsigned char bytes[256] = {0};
    size_t size = marked ? 2 : 0;
    if (marked)
        bytes[big_endian] = 0xff, bytes[!big_endian] = 0xfe;
    for (; *text; text++, size += 2)
        bytes[size + big_endian] = (unsigned char)*text;
    return loads_file(unit_write_bytes("wide.yaml", bytes, size), NO_FLAGS);
}

TEST(utf16_is_read_in_either_order_if_it_has_a_byte_order_mark)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        CHECK(loads_as_utf16("seed: 42\r\nengine: caf\xe9\r\n", big_endian, true));
        CHECK(scene.seed == 42 && same(scene.engine, "caf\xc3\xa9"));
        CHECK(!loads_as_utf16("seed: 42\n\n# \x01\n", big_endian, true));
        CHECK_CONTAINS(report.error, "wide.yaml:3: ");
        CHECK(!loads_as_utf16("seed: 42\n", big_endian, false));
        CHECK_CONTAINS(report.error, "save the scene as UTF-8");
    }
}

TEST(another_encoding_is_refused_at_its_line)
{
    CHECK_REFUSED("seed: 1\n# caf\xe9 au lait\n", 2, "save the scene as UTF-8");
}

TEST(an_alias_gives_each_object_a_model_of_its_own)
{
    LOAD("objects:\n"
         "  one: &arm {model: arm.urdf}\n"
         "  two: {<<: *arm, joints: {wrist: {damping: 3}}}\n"
         "  three: *arm\n");
    REQUIRE(scene.world.model_count == 3);
    CHECK(same(scene.world.models[2].name, "three"));
    for (size_t i = 0; i < 3; i++)
        CHECK_NEAR(scene.world.models[i].axes[WRIST].damping, i == 1 ? 3 : 0, 0);
}

TEST(own_keys_beat_merged_ones_and_earlier_merges_beat_later_ones)
{
    LOAD("objects:\n"
         "  a: &a {shape: {sphere: 1}, mass: 2, friction: 0.2}\n"
         "  b: &b {shape: {sphere: 1}, mass: 3, position: [1, 2, 3]}\n"
         "  c: {friction: 0.7, <<: [*a, *b]}\n");
    const struct model *model = &scene.world.models[2];
    CHECK_NEAR(model_mass(model), 2, 0);
    CHECK_NEAR(model->links[0].collisions[0].friction, 0.7, 0);
    CHECK_VECTOR(model->pose.position, 1, 2, 3);
}

TEST(changing_a_merged_control_keeps_its_rank)
{
    LOAD(ARM "controls: &all {shoulder: effort, elbow: effort}\n"
             "  twin: {model: arm.urdf, controls: {<<: *all, wrist: effort, shoulder: position}}");
    const struct object *twin = &scene.objects[1];
    REQUIRE(twin->control_count == 3);
    CHECK(twin->controls[0].axis == SHOULDER && twin->controls[0].mode == YOKE_POSITION);
    CHECK(twin->controls[1].axis == ELBOW && twin->controls[2].axis == WRIST);
}

TEST(bad_aliases_and_merges_are_refused)
{
    CHECK_REFUSED("seed: 1\nclock: *nothing", 2, "'*nothing' refers to nothing");
    CHECK_REFUSED("clock: &self\n  <<: *self", 2, "'*self' refers to nothing");
    CHECK_REFUSED("clock:\n  <<: 3", 2, "not a map");
}

TEST(aliases_cannot_multiply_without_bound)
{
    char text[2048] = "paths: [&a0 [x]";
    for (int level = 1; level < 60; level++)
        text_append(text, sizeof text, ", &a%d [*a%d, *a%d]", level, level - 1, level - 1);
    text_append(text, sizeof text, "]");
    CHECK_REFUSED(text, 1, "too large");
}

TEST(nesting_is_bounded)
{
    static char text[100000];
    memset(text, '[', sizeof text - 1);
    CHECK_REFUSED(text, 1, "nested too deeply");
}

TEST(a_repeated_key_is_refused_with_both_lines)
{
    CHECK_REFUSED("seed: 1\nground: true\n'seed': 2", 3, "given twice, first on line 1");
}

TEST(a_scene_is_exactly_one_document)
{
    LOAD("%YAML 1.2\n---\nseed: 1\n...\n");
    CHECK_REFUSED("seed: 1\n---\nseed: 2", 2, "second document");
    CHECK_REFUSED("", 1, "empty");
    CHECK_REFUSED("# nothing yet\n---\n", 1, "empty");
    CHECK_REFUSED("- seed", 1, "expected a map");
}

TEST(slips_in_the_syntax_get_advice)
{
    CHECK_REFUSED("clock:\n\tstep: 1", 2, "indent with spaces");
    CHECK_REFUSED("gravity: [0, 0, 1\nseed: 1", 2, "starts on line 1");
    CHECK_REFUSED(ARM "joints:\n      *: {damping: 1}", 5, "quotes around a pattern");
    CHECK_REFUSED("clock: {step:0.1}", 1, "space after the colon");
    CHECK_REFUSED("{[a]: 1}", 1, "where a key belongs");
    CHECK_REFUSED("engine: \"a\\0b\"", 1, "NUL");
}

TEST(what_pasting_brings_along_is_refused)
{
    CHECK_REFUSED("```yaml\nseed: 1\n```", 1, "Markdown fence");
    CHECK_REFUSED("// mine\nclock\nseed: 1", 3, "start comments with '#'");
    CHECK_REFUSED("clock:\n  mode:\xc2\xa0lockstep\n  step: 1", 3, "no-break");
    CHECK_REFUSED("clock:\n\xc2\xa0\xc2\xa0step: 1", 2, "no-break space");
}

TEST(a_foreign_tag_is_not_passed_over)
{
    LOAD("seed: !!int 3");
    CHECK_REFUSED(ARM "initial: {wrist: !degrees 90}", 4, "'!degrees'");
}

TEST(a_decimal_comma_is_named_wherever_it_falls)
{
    CHECK_REFUSED("clock:\n  step: 0,002", 2, "decimal comma; write 0.002");
    CHECK_REFUSED("clock: {step: 0,002}", 1, "decimal comma; write 0.002");
    CHECK_REFUSED("gravity: [0, 0, -9,81]", 1, "decimal comma; write -9.81");
    CHECK_REFUSED("gravity: [0,0,-9,81]", 1, "decimal points");
    CHECK_REFUSED("gravity: [0,5, 1]", 1, "decimal comma; write 0.5");
    CHECK_REFUSED("ground: {color: [0,1, 0, 0]}", 1, "decimal comma; write 0.1");
    CHECK_REFUSED(ARM "links: {hand: {inertia: [1,5, 1,5, 1,5]}}", 4, "decimal comma; write 1.5");
}

TEST(commas_that_cannot_be_decimal_ones_need_no_space)
{
    static const char *const lists[] = {"0,0,-9", "0,0, -9.0", "0, 0,-9", "0,0,\n  -9", "0 ,0 ,-9"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        char text[64] = "";
        text_append(text, sizeof text, "gravity: [%s]", lists[i]);
        LOAD(text);
        CHECK_VECTOR(scene.world.gravity, 0, 0, -9);
    }
    LOAD("objects: {ball: {shape: {sphere: 1}, twist: [0,0,1, 0,0,2]}}");
}

TEST(only_finite_decimal_numbers_are_numbers)
{
    static const char *const wrong[] = {".nan", ".inf", "0x10", "1e999", "1e31", "2 kg",
                                        "pi/2", "''",   "null", "true",  "[1]"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        char text[64] = "";
        text_append(text, sizeof text, "gravity:\n- 0\n- %s\n- 0", wrong[i]);
        CHECK_REFUSED(text, 3, "number");
    }
}

TEST(a_scene_cut_off_anywhere_loads_or_is_refused_with_a_line)
{
    char text[] = "clock: {step: 0.01, wait_for: [arm/g]}\n" ARM "controls: &c\n"
                  "      wrist: {mode: position, group: g}\n"
                  "    events: {grip: {active: {left: 0}, inactive: {left: 0.04}}}\n"
                  "    sensors: {s: {type: joint, joint: \"wrist\", noise: {effort: 1}}}\n"
                  "channels: {c: {labels: [a], units: [V]}}\nadapters: {a: {b: [c]}}";
    LOAD(text);
    for (size_t size = sizeof text; size--;) {
        text[size] = '\0';
        if (!loads_with(text, NO_FLAGS))
            CHECK_CONTAINS(report.error, "scene.yaml:");
    }
}
