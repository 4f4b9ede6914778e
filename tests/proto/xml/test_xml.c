#include <sys/stat.h>
#include <unistd.h>

#include "tests/kernel/formats/loading.h"

#define CAFE "caf\xc3\xa9"

TEST(what_lenient_readers_accept_is_accepted)
{
    static const char *const files[] = {
        "\xef\xbb\xbf<?xml version='1.0'?>" ROBOT(LINK(CAFE)),
        "\n  <!-- licence -->\n<?xml version='0.0'?>" ROBOT(LINK(CAFE)),
        ROBOT("<!---- a -- b <link name='z'/> ---->" LINK(CAFE) "<!-- c -->"),
        ROBOT(LINK(CAFE) "<sensor:camera a:b='c'/>"),
        ROBOT(LINK(CAFE) "<gazebo><![CDATA[ <!-- ]]></gazebo>"),
        "<robot xmlns='http://example.org'>" LINK("caf&#233;") "</robot>",
        "<?xml version='1.0' encoding='ISO-8859-1'?>" ROBOT(LINK("caf\xe9")),
        "<!DOCTYPE robot SYSTEM 'absent.dtd' [<!ENTITY n '" CAFE "'>]>" ROBOT(LINK("&n;")),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CHECK(loader_is_model(files[i], strlen(files[i])));
        CHECK(!strcmp(load(files[i]).links[0].name, CAFE));
    }
}

TEST(utf16_is_read_in_either_byte_order)
{
    static const char latin[] = ROBOT(LINK("caf\xe9"));
    for (size_t big = 0; big < 2; big++) {
        char bytes[2 * sizeof latin] = {0};
        bytes[big] = '\xff';
        bytes[!big] = '\xfe';
        for (size_t i = 0; latin[i]; i++)
            bytes[2 * (i + 1) + big] = latin[i];
        start_afresh();
        CHECK(loader_is_model(bytes, sizeof bytes));
        CHECK(
            !strcmp(load_file(unit_write_bytes("wide", bytes, sizeof bytes)).links[0].name, CAFE));
    }
}

TEST(a_scene_is_not_taken_for_a_model)
{
    CHECK(!loader_is_model("objects: {}", 11) && !loader_is_model("<<: {}", 6));
    CHECK(!loader_is_model("", 0));
}

TEST(what_is_not_urdf_is_refused_with_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"", "not well-formed XML: Document is empty"},
        {"objects: {}", "Start tag expected, '<' not found"},
        {"<!-- only this -->", "not well-formed"},
        {"<robot>\r\n<!--\r\n-->\r\n<link></robot>", "robot.urdf:4: this is not well-formed XML"},
        {"<robot>\n<!-- ", ":2: this is not well-formed XML: Comment not terminated"},
        {"\n" ROBOT(LINK("\xff")), ":2: this is not well-formed XML: Input is not proper UTF-8"},
        {ROBOT("<!-- caf\xe9 -->"), "save the file as UTF-8"},
        {"<?xml version='1.0' encoding='UTF-16'?>" ROBOT(""), "labelled UTF-16 but has UTF-8"},
        {"<?xml version='1.0' encoding='odd'?>" ROBOT(""), "Unsupported encoding odd"},
        {ROBOT("\n<!-- a --->\n" LINK("a") "\n<!-- b -->" LINK("b")),
         ":2: this comment ends in '--->'"},
        {"<sdf version='1.9'/>", "needs a <model> or a <world>"},
        {"<mujoco/>", "this is MJCF"},
        {"<html/>", "the top element is <html>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CONTAINS(refusal(cases[i][0]), cases[i][1]);
}

TEST(an_entity_can_neither_read_a_file_nor_nest)
{
    unit_write("other.xml", LINK("a"));
    CHECK_CONTAINS(refusal("<!DOCTYPE r [<!ENTITY e SYSTEM 'other.xml'>]>" ROBOT("&e;")),
                   "entity 'e' is external");
    CHECK_CONTAINS(refusal("<!DOCTYPE r [<!ENTITY % e SYSTEM 'other.xml'>%e;]>" ROBOT("")),
                   "entity 'e' is external");
    CHECK_CONTAINS(refusal("<!DOCTYPE r [<!ENTITY a 'x'><!ENTITY b '&a;&a;'>]>" ROBOT("&b;")),
                   "entity 'b'");
}

TEST(expansion_depth_and_counts_are_limited)
{
    const char *start = repeat("<!DOCTYPE r [<!ENTITY e '", "x", 200, "'>]><robot>");
    CHECK_CONTAINS(refusal(repeat(start, "<a b='&e;'>&e;</a>", 5000, "</robot>")), "too much text");
    CHECK_CONTAINS(refusal(repeat("<robot>", "<a>", 1000, "")), "nested too deeply");
    CHECK_CONTAINS(refusal(repeat("<robot>", "<a/>", 500000, "</robot>")), "too many elements");
    CHECK_CONTAINS(refusal(repeat("<robot", " a#=''", 2000, "/>")), "too many attributes");
}

TEST(lines_are_counted_beyond_sixteen_bits)
{
    CHECK_CONTAINS(refusal(repeat("<robot>", "\n", 70000, "<link/></robot>")), ":70001: ");
}

TEST(only_a_regular_file_of_modest_size_is_read)
{
    const char *path = unit_write("large.urdf", "");
    REQUIRE(truncate(path, 33 << 20) == 0);
    CHECK_CONTAINS(refusal_of_file(path), "too large");
    REQUIRE(unlink(path) == 0);
    CHECK_CONTAINS(refusal_of_file(path), "cannot find");
    REQUIRE(mkfifo(path, 0600) == 0);
    CHECK_CONTAINS(refusal_of_file(path), "pipe or device");
    CHECK_CONTAINS(refusal_of_file("."), "it is a folder");
}
