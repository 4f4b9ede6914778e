/* The short forms of `controls`. */
#include "tests/kernel/scene/scenes.h"

/* Each control as LABEL=MODE, in order. */
static const char *listed(void)
{
    const char *text = "";
    for (size_t i = 0; i < scene.objects->control_count; i++)
        text = arena_format(&arena, "%s%s=%s ", text, scene.objects->controls[i].label,
                            yoke_control_mode_name(scene.objects->controls[i].mode));
    return text;
}

TEST(a_pattern_takes_the_joints_that_can_be_controlled_and_a_name_wins)
{
    LOAD(ARM "controls: {wrist: velocity, '*': position, 'e*': effort}");
    CHECK(same(listed(), "wrist=velocity shoulder=position elbow=effort left=position "));
    LOAD(ARM "controls: velocity\n    events: {grip: {active: {left: 0}, inactive: {left: 0.04}}}");
    CHECK(same(listed(), "shoulder=velocity elbow=velocity wrist=velocity grip=event "));
    CHECK_REFUSED(ARM "controls: {'knee*': position}", 4, "'knee*' matches nothing");
    CHECK_REFUSED(ARM "controls: modle", 4, "did you mean 'model'?");
}

TEST(the_files_drives_count_only_when_they_are_asked_for)
{
    const char *file = unit_write(
        "driven.urdf",
        arena_format(&arena,
                     "%.*s<ros2_control><joint name='elbow'><command_interface name='position'>"
                     "<param name='min'>-2</param></command_interface>"
                     "<state_interface name='position'><param name='initial_value'>-1</param>"
                     "</state_interface></joint><joint name='wrist'>"
                     "<command_interface name='velocity'><param name='max'>3</param>"
                     "</command_interface></joint></ros2_control></robot>",
                     (int)(strstr(ARM_URDF, "</robot>") - ARM_URDF), ARM_URDF));
    struct scene_flags flags = NO_FLAGS;
    REQUIRE(loads_file(file, flags));
    CHECK(same(listed(), "shoulder=effort elbow=effort wrist=effort left=effort "));
    CHECK(scene.world.models->axes[ELBOW].position == -0.5);

    flags.controls = "model";
    REQUIRE(loads_file(file, flags));
    const struct axis *axes = scene.world.models->axes;
    CHECK(same(listed(), "elbow=position wrist=velocity "));
    CHECK(axes[ELBOW].position == -1 && axes[ELBOW].lower == -2 && axes[WRIST].max_velocity == 3);
    CHECK(scene.objects->motors[SHOULDER].mode == YOKE_NOT_A_CONTROL);
    CHECK(same(scene.arguments.items[1], "--controls=model"));

    LOAD("objects: {arm: {model: driven.urdf, controls: model, initial: {elbow: -2.5},\n"
         "                joints: {elbow: {lower: -3}}}}");
    CHECK(scene.world.models->axes[ELBOW].position == -2.5);
    LOAD(ARM "controls: model");
    CHECK(same(listed(), "shoulder=effort elbow=effort wrist=effort left=effort "));
}
