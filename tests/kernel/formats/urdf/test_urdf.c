#include "tests/kernel/formats/loading.h"

/* clang-format off */
#define PAIR(type, body) ROBOT(LINK("a") LINK("b") JOINT("j", type, "a", "b", body))
#define TRIO(first, second)                                                                        \
    ROBOT(LINK("a") LINK("b") LINK("c")                                                            \
          JOINT("j", "prismatic", "a", "b", first) JOINT("k", "prismatic", "a", "c", second))
#define BODY(inside) "<link name='a'>" inside "</link>"
#define BALL "<sphere radius='1'/>"

TEST(a_welded_tool_frame_keeps_its_name_and_pose)
{
    struct model model = load(ROBOT(
        JOINT("weld", "fixed", "arm", "tool", "<origin xyz='0.5 0 0'/>")
        LINK("tool") LINK("arm") LINK("base")
        JOINT("arm", "continuous", "base", "arm", "<origin xyz='0 0 1'/><axis xyz='0 0 2'/>")));
    CHECK(model.base == BASE_FIXED && !strcmp(model.links[0].name, "tool"));
    CHECK(model.order[0] == 2 && model.order[1] == 1 && model.order[2] == 0);
    model.axes[0].position = M_PI / 2;
    CHECK_VECTOR(pose_of(&model, "tool").position, 0, 0.5, 1);
    CHECK(!*warnings);
}

TEST(an_origin_turns_by_roll_then_pitch_then_yaw_or_by_a_quaternion)
{
    struct model model = load(PAIR("fixed", "<origin rpy='1.5707963268 0 1.5707963268'/>"));
    CHECK_VECTOR(quat_rotate(pose_of(&model, "b").rotation, (struct vec3){1, 2, 3}), 3, 1, 2);
    model = load(PAIR("fixed", "<origin quat_xyzw='0 0 1 1'/>"));
    CHECK_VECTOR(quat_rotate(pose_of(&model, "b").rotation, (struct vec3){1, 2, 3}), -2, 1, 3);
}

TEST(limits_and_dynamics_reach_the_axis)
{
    struct axis axis = load(PAIR("revolute", "<limit lower='-3' upper='-0.5' effort='7' velocity='2'/>"
                                             "<dynamics damping='0.1' friction='0.2'/>")).axes[0];
    CHECK(axis.lower == -3 && axis.upper == -0.5 && axis.position == -0.5);
    CHECK(axis.max_effort == 7 && axis.max_velocity == 2);
    CHECK(axis.damping == 0.1 && axis.friction == 0.2 && axis.armature == 0 && !axis.slides);
    CHECK_VECTOR(axis.direction, 1, 0, 0);
}

TEST(every_way_to_say_no_limit_means_none)
{
    static const char *const files[] = {
        PAIR("continuous", "<limit lower='-1' upper='1' effort='0' velocity='-1'/>"),
        PAIR("revolute", "<limit lower='-1e16' upper='1.79e308' effort='inf'/>"),
        PAIR("revolute", "<limit lower='1' upper='-1'/>"),
        PAIR("prismatic", ""),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct axis axis = load(files[i]).axes[0];
        CHECK(axis.lower == -INFINITY && axis.upper == INFINITY && axis.position == 0);
        CHECK(axis.max_effort == INFINITY && axis.max_velocity == INFINITY);
    }
}

TEST(a_planar_joint_moves_across_its_axis_and_turns_about_it)
{
    struct model model = load(PAIR("planar", "<axis xyz='0 0 1'/>"));
    model.axes[model_find_axis(&model, "j:x", NOWHERE, &report)].position = 1;
    model.axes[model_find_axis(&model, "j:y", NOWHERE, &report)].position = 2;
    model.axes[model_find_axis(&model, "j:yaw", NOWHERE, &report)].position = M_PI / 2;
    CHECK_VECTOR(pose_apply(pose_of(&model, "b"), (struct vec3){1, 0, 0}), 1, 3, 0);
    CHECK(model_find_axis(&model, "j", NOWHERE, &report) == NONE);
    CHECK_CONTAINS(report.error, "such as 'j:x'");

    model = load(PAIR("planar", ""));
    CHECK_VECTOR(model.axes[0].direction, 0, 1, 0);
    CHECK_VECTOR(model.axes[1].direction, 0, 0, 1);
}

TEST(a_floating_joint_has_a_position_then_yaw_pitch_and_roll)
{
    struct model model = load(PAIR("floating", ""));
    REQUIRE(model.axis_count == 6);
    for (size_t i = 0; i < 6; i++)
        model.axes[i].position = 0.1 * (double)(i + 1);
    CHECK_VECTOR(pose_of(&model, "b").position, 0.1, 0.2, 0.3);
    CHECK_VECTOR(quat_to_rpy(pose_of(&model, "b").rotation), 0.6, 0.5, 0.4);
}

TEST(a_floating_joint_on_world_frees_the_base)
{
    struct model model = load(ROBOT(
        LINK("world") LINK("a") LINK("b") LINK("c")
        JOINT("free", "floating", "world", "a", "<origin xyz='0 0 2'/>")
        JOINT("j", "prismatic", "a", "b", "<limit lower='1' upper='2'/>")
        JOINT("k", "prismatic", "b", "c", "<mimic joint='j'/>")));
    CHECK(model.base == BASE_FREE && model.link_count == 3 && model.axis_count == 2);
    CHECK(model.axes[1].leader == 0 && model.axes[1].joint == 1);
    CHECK_VECTOR(pose_of(&model, "c").position, 2, 0, 2);
}

TEST(world_is_an_ordinary_link_and_need_not_be_declared)
{
    struct model model = load(ROBOT(LINK("a") JOINT("j", "fixed", "world", "a", "")));
    CHECK(model.base == BASE_FIXED && !strcmp(model.links[model.order[0]].name, "world"));
}

TEST(a_joint_in_a_transmission_is_no_joint)
{
    struct model model = load(ROBOT(LINK("a") "<transmission><joint name='j'/></transmission>"));
    CHECK(model.joint_count == 0);
    CHECK_CONTAINS(warnings, "this <joint> drives nothing");
}

TEST(a_chain_of_mimics_follows_its_head)
{
    struct model model = load(ROBOT(
        LINK("a") LINK("b") LINK("c") LINK("d")
        JOINT("last", "continuous", "a", "b", "<mimic joint='next' multiplier='2' offset='1'/>")
        JOINT("next", "continuous", "a", "c", "<mimic joint='head' multiplier='-1' offset='3'/>")
        JOINT("head", "continuous", "a", "d", "")));
    CHECK(model.axes[0].leader == 2 && model.axes[0].position == 7);
    model.axes[2].position = 0.02;
    model.axes[2].velocity = 1;
    model_follow_leaders(&model);
    CHECK_NEAR(model.axes[0].position, 2 * (3 - 0.02) + 1, 1e-12);
    CHECK(model.axes[0].velocity == -2);
}

TEST(a_follower_loses_a_range_that_would_jam_its_leader)
{
    struct model model = load(TRIO("<limit upper='1'/>", "<limit upper='1'/><mimic joint='j' multiplier='-1'/>"));
    CHECK(model.axes[1].lower == -INFINITY);
    CHECK_CONTAINS(warnings, "'k' cannot mimic 'j'");
    model = load(TRIO("<limit upper='1'/>", "<limit lower='-1'/><mimic joint='j' multiplier='-1'/>"));
    CHECK(model.axes[1].lower == -1 && !*warnings);
}

TEST(sizes_are_full_extents)
{
    struct link link = load(ROBOT(BODY(
        COLLISION("<box size='1 2 3'/>") COLLISION(BALL) COLLISION("<sphere radius='0'/>")
        COLLISION("<cylinder radius='1' length='5'/>")
        COLLISION("<capsule radius='1' length='5'/>")))).links[0];
    REQUIRE(link.collision_count == 4);
    CHECK_VECTOR(link.collisions[0].size, 1, 2, 3);
    CHECK_VECTOR(link.collisions[1].size, 2, 2, 2);
    CHECK_VECTOR(link.collisions[2].size, 2, 2, 5);
    CHECK_VECTOR(link.collisions[3].size, 2, 2, 7);
    CHECK_CONTAINS(warnings, "<sphere> has no volume");
}

TEST(colors_come_from_named_and_inline_materials)
{
    struct link link = load(ROBOT(
        BODY(VISUAL(BALL, "<material name='red'/>") VISUAL(BALL, "<material name='blue'/>")
             VISUAL(BALL, "<material name='blue'><color rgba='0 0 255 0.5'/></material>"))
        "<material name='red'><color rgba='1 0 0 1'/></material>")).links[0];
    CHECK(link.visuals[0].color[0] == 1 && link.visuals[0].color[2] == 0);
    for (int i = 1; i < 3; i++)
        CHECK(link.visuals[i].color[2] == 1 && link.visuals[i].color[3] == 0.5F);
}

TEST(extensions_give_friction_springs_and_self_collision)
{
    struct model model = load(ROBOT(
        "<gazebo reference='a'><mu1 value='0.3'/><selfCollide>true</selfCollide></gazebo>"
        "<gazebo reference='j'><springStiffness> 5 </springStiffness></gazebo>"
        BODY(COLLISION(BALL))
        "<link name='b'><contact><lateral_friction value='0.4'/></contact>" COLLISION(BALL) "</link>"
        JOINT("j", "continuous", "a", "b", "")));
    CHECK(model.links[0].collisions[0].friction == 0.3);
    CHECK(model.links[1].collisions[0].friction == 0.4);
    CHECK(!model.self_collide && model.links[0].self_collide && !model.links[1].self_collide);
    CHECK(model.axes[0].stiffness == 5 && !*warnings);
}

TEST(what_is_not_simulated_is_named_in_a_warning)
{
    static const char *const cases[][2] = {
        {ROBOT(BODY("\n<intertial/>")), ":2: warning: <intertial> in <link> is not simulated; did you mean 'inertial'?"},
        {ROBOT(BODY("<contact><stiffness value='1'/></contact>")), "<stiffness>"},
        {ROBOT(BODY(COLLISION("<cone/>"))), "<cone>"},
        {ROBOT(LINK("a") "<gazebo><plugin/></gazebo>"), "<plugin>"},
        {ROBOT(LINK("a") "<gazebo><gravity>0</gravity></gazebo>"), "<gravity>"},
        {ROBOT(LINK("a") "<gazebo reference='a'><mu1>1</mu1><kp>9</kp></gazebo>"), "<kp>"},
        {ROBOT(LINK("a") "<gazebo reference='z'/>"), "'z', which is no link or joint"},
        {PAIR("continuous", "<axis xzy='0 0 1'/>"), "did you mean 'xyz'?"},
        {PAIR("continuous", "<axis>0 1 0</axis>"), "the text in <axis> is ignored"},
        {PAIR("fixed", "<origin/><origin/>"), "another <origin>"},
        {PAIR("fixed", "<xacro:stray/>"), "run xacro"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load(cases[i][0]);
        CHECK_CONTAINS(warnings, cases[i][1]);
    }
}

TEST(a_faulty_robot_is_refused_with_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {ROBOT(""), "robot.urdf:1: 'r' has no links"},
        {ROBOT(LINK("a") "\n" LINK("a")), ":2: there is already a link 'a', on line 1"},
        {ROBOT(LINK("a") LINK("b")), "'a' and 'b' are both roots"},
        {ROBOT("<link/>"), "<link> has no name"},
        {ROBOT(LINK("a&#10;b")), "printable UTF-8"},
        {ROBOT(LINK("base") JOINT("j", "fixed", "base", "bsae", "")), "did you mean 'base'?"},
        {ROBOT(LINK("a") JOINT("j", "fixed", "a", "a", "")), "to itself"},
        {ROBOT(LINK("a") "<joint name='j' type='fixed'/>"), "has no <parent>"},
        {ROBOT(LINK("a") LINK("b") JOINT("j", "fixed", "a", "b", "") JOINT("k", "fixed", "b", "a", "")), "closes a loop"},
        {ROBOT(LINK("a") LINK("b") JOINT("j", "fixed", "a", "b", "") JOINT("k", "fixed", "a", "b", "")), "closes a loop"},
        {ROBOT(LINK("a") LINK("b") JOINT("j", "fixed", "a", "b", "") JOINT("j", "fixed", "b", "a", "")), "already a joint 'j'"},
        {PAIR("revolut", ""), "did you mean 'revolute'?"},
        {PAIR("revolute", "<axis xyz='0 0 0'/>"), "needs a direction"},
        {PAIR("fixed", "\n<origin\n xyz='0,5 0 0'\n/>"), ":2: <origin> xyz is '0,5 0 0'; expected 3"},
        {PAIR("fixed", "<origin xyz='1 2'/>"), "expected 3 numbers"},
        {PAIR("fixed", "<origin xyz='1.2.3 4'/>"), "expected 3 numbers"},
        {PAIR("fixed", "<origin xyz='nan 0 0'/>"), "expected 3 numbers"},
        {PAIR("fixed", "<origin xyz='1e300 0 0'/>"), "below 1e16"},
        {PAIR("fixed", "<origin xyz='${width} 0 0'/>"), "run xacro"},
        {PAIR("fixed", "<xacro:include filename='x'/>"), "run xacro"},
        {ROBOT(LINK("$(arg prefix)base")), "run xacro"},
        {ROBOT(BODY("<inertial><mass value='-1'/></inertial>")), "cannot be negative"},
        {ROBOT(BODY(COLLISION("<box size='1 -1 1'/>"))), "cannot be negative"},
        {TRIO("<mimic joint='k'/>", "<mimic joint='j'/>"), "mimics in a cycle"},
        {TRIO("<mimic joint='j'/>", ""), "mimics in a cycle"},
        {TRIO("<mimic joint='z'/>", ""), "no joint 'z'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CONTAINS(refusal(cases[i][0]), cases[i][1]);
}
/* clang-format on */

TEST(the_number_of_links_and_the_length_of_a_chain_are_limited)
{
    CHECK_CONTAINS(refusal(repeat("<robot>", LINK("#"), 5000, "</robot>")), "too many links");
    const char *step = LINK("@") JOINT("#", "fixed", "#", "@", "");
    CHECK_CONTAINS(refusal(repeat("<robot>" LINK("0"), step, 513, "</robot>")), "too many joints");
    CHECK(load(repeat("<robot>" LINK("0"), step, 512, "</robot>")).link_count == 513);
}

TEST(a_file_loaded_twice_warns_once_and_gives_separate_models)
{
    const char *path = unit_write("twice.urdf", PAIR("revolute", ""));
    start_afresh();
    load_file(path).axes[0].damping = 1;
    size_t length = strlen(warnings);
    CHECK(load_file(path).axes[0].damping == 0);
    CHECK(length > 0 && strlen(warnings) == length);
}
