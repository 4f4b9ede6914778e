/* The top level of a scene, the flags, and bare models. */
#include <stdlib.h>

#include "shm/base/text.h"
#include "tests/kernel/scene/scenes.h"

TEST(defaults_are_those_of_the_manual)
{
    LOAD("{}");
    CHECK(same(scene.engine, "mujoco") && scene.mode == YOKE_LOCKSTEP);
    CHECK(scene.real_time_factor == 0 && scene.seed == 0 && scene.most_participants == 64);
    CHECK(!scene.world.has_ground && !scene.world.model_count && !scene.wait_for.count);
    CHECK_NEAR(scene.world.step_size, 0.001, 0);
    CHECK_VECTOR(scene.world.gravity, 0, 0, -9.81);
}

TEST(top_level_keys_are_stored)
{
    LOAD("version: 1\nengine: other\nclock: {step: 0.01, mode: realtime, real_time_factor: 2}\n"
         "gravity: [1, 2, 3]\nground: {friction: 0.25, color: [0, 1, 0, 0.5]}\n"
         "seed: 18446744073709551615\nlimits: {participants: 1024}");
    CHECK(same(scene.engine, "other") && scene.engine_place.line == 2);
    CHECK(scene.mode == YOKE_REALTIME && scene.real_time_factor == 2);
    CHECK(scene.seed == UINT64_MAX && scene.most_participants == 1024);
    CHECK_VECTOR(scene.world.gravity, 1, 2, 3);
    const struct shape *ground = &scene.world.ground;
    CHECK(scene.world.has_ground && ground->type == YOKE_PLANE && ground->friction == 0.25);
    CHECK(ground->color[1] == 1 && ground->color[3] == 0.5F);
}

TEST(top_level_values_out_of_range_are_refused)
{
    CHECK_REFUSED("clock: {step: 0}", 1, "seconds");
    CHECK_REFUSED("clock: {mode: real_time}", 1, "did you mean 'realtime'?");
    CHECK_REFUSED("clock: {real_time_factor: -1}", 1, "unthrottled");
    CHECK_REFUSED("clock: 0.001", 1, "step, mode, real_time_factor, wait_for");
    CHECK_REFUSED("gravity: -9.81", 1, "[x, y, z]");
    CHECK_REFUSED("ground:", 1, "true, false, or a map");
    CHECK_REFUSED("ground: {color: [255, 0, 0]}", 1, "from 0 to 1");
    CHECK_REFUSED("seed: -1", 1, "whole number");
    CHECK_REFUSED("limits: {participants: 1}", 1, "from 2 to 1024");
    CHECK_REFUSED("limits: {participants: 1025}", 1, "from 2 to 1024");
}

TEST(a_newer_version_is_reported_before_its_unknown_keys)
{
    CHECK_REFUSED("weather: rain\nversion: 2", 2, "use a newer Yoke");
    CHECK_REFUSED("version: 0", 1, "such as 1");
}

TEST(flags_win_and_the_default_factor_follows_the_final_mode)
{
    struct scene_flags flags = {.engine = "flagged", .mode = "realtime", .real_time_factor = NAN};
    LOAD_WITH("engine: written\nclock: {mode: lockstep}", flags);
    CHECK(same(scene.engine, "flagged") && !scene.engine_place.file);
    CHECK(scene.mode == YOKE_REALTIME && scene.real_time_factor == 1);
    flags.mode = "lockstep";
    LOAD_WITH("clock: {mode: realtime}", flags);
    CHECK(scene.mode == YOKE_LOCKSTEP && scene.real_time_factor == 0);
    flags.real_time_factor = 0.1;
    LOAD_WITH("clock: {real_time_factor: 3}", flags);
    CHECK(scene.real_time_factor == 0.1);
    flags.mode = "lockstop";
    CHECK(!loads_with("{}", flags));
    CHECK_CONTAINS(report.error, "'--mode' cannot be 'lockstop'; did you mean 'lockstep'?");
}

TEST(realtime_cannot_be_unthrottled)
{
    CHECK_REFUSED("clock:\n  mode: realtime\n  real_time_factor: 0", 3, "cannot be 0");
    CHECK(!loads_with("clock: {mode: realtime}", (struct scene_flags){.real_time_factor = 0}));
    CHECK_CONTAINS(report.error, "cannot be 0");
}

TEST(paths_are_relative_to_the_scene_and_come_after_the_flags)
{
    const char *text = "objects: {it: {model: 'package://kit/it.urdf'}}\npaths: [written]";
    unit_write("written/kit/it.urdf", "<robot name='r'>" LINK("written") "</robot>");
    const char *other = unit_write("flag/kit/it.urdf", "<robot name='r'>" LINK("flag") "</robot>");
    LOAD(text);
    CHECK(same(scene.world.models[0].links[0].name, "written"));

    char folder[256];
    text_copy(folder, strlen(other) - strlen("/kit/it.urdf") + 1, other);
    struct scene_flags flags = NO_FLAGS;
    flags.paths = (struct words){(const char *[]){folder}, 1};
    LOAD_WITH(text, flags);
    CHECK(same(scene.world.models[0].links[0].name, "flag"));
}

TEST(likely_slips_are_warned_of)
{
    char *warnings;
    size_t size;
    report.warnings = open_memstream(&warnings, &size);
    REQUIRE(report.warnings);
    CHECK(loads_with(ARM "rpy: [0, 0, 90]\npaths: [absent]", NO_FLAGS));
    fclose(report.warnings);
    report.warnings = NULL;
    CHECK_CONTAINS(warnings, "scene.yaml:4: warning: 'rpy' holds more than a full turn");
    CHECK_CONTAINS(warnings, "absent' is not a folder");
    free(warnings);
}

TEST(a_channel_has_a_control_for_each_label)
{
    LOAD("channels:\n  drive: {labels: [u, w], initial: [1, 2], units: [V, rad/s]}\n"
         "  plain: {labels: x}");
    REQUIRE(scene.channel_count == 2 && scene.channels[0].control_count == 2);
    const struct control *second = &scene.channels[0].controls[1];
    CHECK(same(second->label, "w") && same(second->claim, "drive") && second->initial == 2);
    CHECK(second->mode == YOKE_CHANNEL && second->axis == NONE);
    CHECK(same(scene.channels[0].controls[1].unit, "rad/s"));
    CHECK(scene.channels[1].controls[0].initial == 0 &&
          same(scene.channels[1].controls[0].unit, ""));
}

TEST(bad_channels_are_refused)
{
    CHECK_REFUSED("channels: {c: {initial: [0]}}", 1, "no 'labels'");
    CHECK_REFUSED("channels: {c: {labels: []}}", 1, "at least one");
    CHECK_REFUSED("channels: {c: {labels: [a, a]}}", 1, "twice");
    CHECK_REFUSED("channels: {c: {labels: [a, b], initial: 0}}", 1, "a list of 2");
    CHECK_REFUSED("channels: {c: {labels: [a], units: [V, A]}}", 1, "a list of 1");
    CHECK_REFUSED(ARM "\nchannels: {arm: {labels: [a]}}", 5, "name of an object");
}

TEST(an_adapter_keeps_one_setting_for_each_value_with_its_line)
{
    LOAD("adapters:\n  mine:\n    period: 0.010\n    axes:\n    - a\n    - ~\n  plain:");
    REQUIRE(scene.adapter_count == 2 && scene.adapters[0].setting_count == 3);
    const struct setting *settings = scene.adapters[0].settings;
    CHECK(same(scene.adapters[0].name, "mine") && scene.adapters[0].place.line == 2);
    CHECK(same(settings[0].key, "period") && same(settings[0].value, "0.010"));
    CHECK(same(settings[2].key, "axes") && same(settings[2].value, "null"));
    CHECK(settings[2].place.line == 6 && scene.adapters[1].setting_count == 0);
    CHECK_REFUSED("adapters: {mine: {topics: {a: b}}}", 1, "a list of values");
    CHECK_REFUSED("adapters: {mine: {period: }}", 1, "is empty");
    CHECK_REFUSED("adapters: {tools/mine: {}}", 1, "adapter name");
}

static const char *awaited(void)
{
    const char *names = "";
    for (size_t i = 0; i < scene.wait_for.count; i++)
        names = arena_format(&arena, "%s%s%s", names, i ? " " : "", scene.wait_for.items[i]);
    return names;
}

#define CLAIMS                                                                                     \
    ARM "controls: {shoulder: effort, elbow: effort, wrist: {mode: effort, group: end}}\n"         \
        "  default: {model: arm.urdf}\n"                                                           \
        "  idle: {model: arm.urdf, controls: {wrist: passive}}\n"                                  \
        "channels: {drive: {labels: [u]}}\n"

TEST(written_controls_and_channels_are_waited_for_by_default)
{
    LOAD(CLAIMS);
    CHECK(same(awaited(), "arm arm/end drive"));
}

TEST(a_written_wait_for_replaces_the_default_and_names_claims)
{
    LOAD(CLAIMS "clock: {wait_for: [arm/end, default, default]}");
    CHECK(same(awaited(), "arm/end default"));
    LOAD(CLAIMS "clock: {wait_for: []}");
    CHECK(same(awaited(), ""));
    CHECK_REFUSED(CLAIMS "clock: {wait_for: [arm/ned]}", 8, "did you mean 'arm/end'?");
    CHECK_REFUSED(CLAIMS "clock: {wait_for: idle}", 8, "'idle' is not");
}

TEST(a_bare_model_is_fixed_and_named_after_its_file)
{
    REQUIRE(loads_file(unit_write("kit/my[1].robot.xml", ARM_URDF), NO_FLAGS));
    REQUIRE(scene.world.model_count == 1 && scene.objects[0].control_count == 4);
    CHECK(same(scene.world.models[0].name, "my_1_.robot"));
    CHECK(same(scene.objects[0].controls[0].claim, "my_1_.robot"));
    CHECK(scene.world.models[0].base == BASE_FIXED);
    CHECK(!scene.world.has_ground && !scene.wait_for.count);
}

TEST(a_freed_model_starts_a_millimetre_above_the_ground)
{
    const double c = cos(0.5), s = sin(0.5);
    const struct {
        const char *geometry;
        double depth; /* below its origin, when rolled by 0.5 rad */
    } cases[] = {
        {"<box size='1 2 4'/>", 1 * s + 2 * c},
        {"<sphere radius='0.3'/>", 0.3},
        {"<cylinder radius='0.3' length='2'/>", 0.3 * s + 1 * c},
        {"<capsule radius='0.3' length='2'/>", 0.3 + 1 * c},
        {"<mesh filename='spike.obj'/>", 2 * c},
    };
    struct scene_flags flags = {.base = "free", .real_time_factor = NAN};
    unit_write("spike.obj", "v 0 0 -2\nv 1 0 0\nv 0 1 0\nv 0 0 0\n"
                            "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[1024] = "";
        text_append(text, sizeof text,
                    "<robot name='r'><link name='body'/><link name='foot'><collision>"
                    "<origin xyz='0 0 -1' rpy='0.5 0 0'/><geometry>%s</geometry></collision>"
                    "</link>%s</robot>",
                    cases[i].geometry,
                    JOINT("leg", "fixed", "body", "foot", "<origin xyz='0 0 -3'/>"));
        REQUIRE(loads_file(unit_write("ground.urdf", text), flags));
        CHECK(scene.world.has_ground && scene.world.models[0].base == BASE_FREE);
        CHECK(same(scene.world.models[0].name, "model"));
        CHECK_NEAR(scene.world.models[0].pose.position.z, 3 + 1 + cases[i].depth + 0.001, 1e-6);
    }
}

TEST(the_base_flag_is_only_for_a_bare_model)
{
    struct scene_flags flags = {.base = "free", .real_time_factor = NAN};
    CHECK(!loads_with(ARM, flags));
    CHECK_CONTAINS(report.error, "--base is for a bare model");
    flags.base = "fre";
    CHECK(!loads_file(unit_write("arm.urdf", ARM_URDF), flags));
    CHECK_CONTAINS(report.error, "did you mean 'free'?");
}
