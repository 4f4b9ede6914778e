/* Joints, and the tree that is made of them. */
#include "tests/kernel/formats/sdf_text.h"

#define HINGE(name, parent, child) JOIN(name, "revolute", parent, child, AXIS("0 0 1", ""))
#define PAIR LINK("a") BODY("b", "1 0 0 0 0 0", "")

TEST(limits_of_1e16_and_those_of_a_continuous_joint_are_none)
{
    struct model model = load(SDF_MODEL(
        PAIR LINK("c") JOIN("j", "revolute", "a", "b",
                            AXIS("0 0 1", TAG("limit", TAG("lower", "-1e16") TAG("upper", "-1")
                                                           TAG("effort", "-1"))))
            JOIN("k", "continuous", "a", "c",
                 AXIS("0 0 1", TAG("limit", TAG("upper", "0") TAG("effort", "3"))))));
    const struct axis *j = axis_of(&model, "j"), *k = axis_of(&model, "k");
    CHECK(j->lower == -INFINITY && j->upper == -1 && j->max_effort == INFINITY && j->position == 0);
    CHECK(k->upper == INFINITY && k->max_effort == 3);
}

TEST(a_joint_to_the_world_fixes_the_base_at_the_models_frame)
{
    struct model model = load(
        SDF_MODEL(TAG("pose", "0 0 2 0 0 0") PAIR HINGE("j", "a", "b") HINGE("b", "world", "a")));
    CHECK(model.base == BASE_FIXED && !model.held && model.link_count == 3);
    CHECK_VECTOR(pose_of(&model, "world").position, 0, 0, 2);
    CHECK_VECTOR(pose_of(&model, "b").position, 1, 0, 2);
}

TEST(a_reversed_joint_keeps_the_meaning_of_its_angles)
{
#define CROSS JOIN("u", "universal", "a", "b", AXIS("0 0 1", "") TAG("axis2", TAG("xyz", "0 1 0")))
    const char *texts[] = {SDF_MODEL(PAIR CROSS),
                           SDF_MODEL(PAIR CROSS JOIN("w", "fixed", "world", "b", ""))};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct model model = load(texts[i]);
        axis_of(&model, "u:axis")->position = 0.3;
        axis_of(&model, "u:axis2")->position = 0.7;
        struct pose apart = pose_compose(pose_inverse(pose_of(&model, "a")), pose_of(&model, "b"));
        CHECK(model.weld_count == 0);
        CHECK_VECTOR(apart.position, 1, 0, 0);
        CHECK_VECTOR(quat_to_rpy(apart.rotation), 0, 0.7, 0.3);
    }
}

TEST(a_ring_of_joints_is_closed_by_a_hidden_twin_that_shares_the_mass)
{
    struct model model = load(SDF_MODEL(PAIR BODY("c", "1 1 0 0 0 0", "") HINGE("i", "a", "b")
                                            HINGE("j", "b", "c") HINGE("k", "c", "a")));
    struct pose poses[4];
    REQUIRE(model.link_count == 4 && model.weld_count == 1 && model.axis_count == 3);
    model_link_poses(&model, poses);
    CHECK(model.welds->twins && model.welds->link == 3 && model_real_link(&model, 3) == 0);
    CHECK_VECTOR(poses[3].position, 0, 0, 0);
    CHECK(model_mass(&model) == 3 && model.links[0].mass == 0.5 &&
          model.links[3].inertia.xx == 0.5);
    CHECK(model_find_link(&model, model.links[3].name, NOWHERE, &report) == NONE);

    model_set_link_inertial(&model, 0, 6, (struct vec3){1, 0, 0},
                            (struct tensor){2, 2, 2, 0, 0, 0});
    CHECK(model_link_inertial(&model, 0).mass == 6 && model.links[3].mass == 3 &&
          model.links[3].center.x == 1);
    link_set_mass(&model.links[0], 4);
    model_mend_inertia(&model, &report);
    CHECK(model_mass(&model) == 6 && model.links[3].mass == 2);
    model_set_mass(&model, 12);
    CHECK(model.links[0].mass == 4 && model.links[3].mass == 4 && model.links[1].mass == 2);
}

TEST(a_joint_between_models_lends_mass_until_its_model_is_gone)
{
    struct model_file file = load_world(SDF_WORLD(MODEL("p", LINK("a")) MODEL(
        "q", TAG("pose", "1 0 0 0 0 0") LINK("a")) HINGE("j", "q::a", "p")));
    REQUIRE(file.models[1].weld_count == 1);
    CHECK(!strcmp(file.models[1].welds->other_model, "p") && file.models[1].links[1].mass == 0.5);
    CHECK_VECTOR(file.models[1].joints->in_parent.position, -1, 0, 0);
    CHECK(model_mass(&file.models[0]) == 1 && model_mass(&file.models[1]) == 1);
    world_match_twins(&(struct world){.model_count = 1, .models = file.models});
    CHECK(file.models[0].links->mass == 1);
}

TEST(unconnected_links_float_on_hidden_axes_that_stay_last)
{
    struct model model = load(SDF_MODEL(PAIR LINK("c") HINGE("j", "b", "c")));
    REQUIRE(model.axis_count == 7 && model.joints[1].hidden && model.joints[1].ball);
    CHECK_VECTOR(pose_of(&model, "b").position, 1, 0, 0);
    struct joint joint = model.joints[0];
    struct axis axis = model.axes[0];
    joint.name = axis.name = "added";
    joint.parent = 0;
    model_close_loop(&model, joint, &axis, NULL, &arena);
    CHECK(axis_of(&model, "added") == &model.axes[1] && model.axes[1].joint == 2);
    CHECK(model.joints[1].first_axis == 2 && model.axes[2].hidden && model.axes[7].joint == 1);
}

TEST(a_static_model_is_held_and_a_static_part_stays_put)
{
    struct model model = load(SDF_MODEL(TAG("static", "1") PAIR LINK("c") HINGE("j", "a", "b")));
    CHECK(model.held && model.base == BASE_FIXED && model.axis_count == 1);
    model = load(SDF_MODEL(PAIR MODEL("n", TAG("static", "1") LINK("a")) HINGE("j", "a", "n::a")));
    CHECK(!model.held && model.base == BASE_FIXED && model.order[0] == 2 && model.axis_count == 7);
}

TEST(a_screw_advances_by_its_pitch)
{
    struct model model =
        load(SDF_MODEL(PAIR JOIN("s", "screw", "a", "b", TAG("screw_thread_pitch", "0.5"))));
    axis_of(&model, "s")->position = 4 * M_PI;
    model_follow_leaders(&model);
    CHECK_VECTOR(pose_of(&model, "b").position, 1, 0, 1);
    model = load(SDF_MODEL(PAIR JOIN("s", "screw", "a", "b", TAG("thread_pitch", "4"))));
    CHECK(axis_of(&model, "s:slide")->multiplier == -0.25);
}

TEST(mimics_and_gearboxes_become_leaders)
{
    struct model model = load(SDF_MODEL(
        PAIR LINK("c") LINK("d") HINGE("i", "a", "b")
            JOIN("j", "revolute", "a", "c", AXIS("0 0 -1", ""))
                JOIN("k", "prismatic", "a", "d",
                     AXIS("1 0 0", "<mimic joint='i'>" TAG("multiplier", "2") TAG("offset", "1")
                                       TAG("reference", "3") "</mimic>"))
                    JOIN("g", "gearbox", "b", "c",
                         TAG("gearbox_reference_body", "a") TAG("gearbox_ratio", "5"))));
    CHECK(model.joint_count == 3 && !*warnings);
    CHECK(axis_of(&model, "j")->leader == 0 && axis_of(&model, "j")->multiplier == 5);
    CHECK(axis_of(&model, "k")->leader == 0 && axis_of(&model, "k")->position == 2 * (0 - 3) + 1);
}

TEST(a_state_of_links_alone_gives_the_joints_theirs)
{
    struct model_file file = load_world(SDF_WORLD(
        MODEL("m", PAIR JOIN("j", "revolute", "a", "b", TAG("pose", "-1 0 0 0 0 0")))
            TAG("state", MODEL("m", TAG("pose", "0 0 3 0 0 0")
                                        BODY("a", "0 0 3 0 0 0", TAG("velocity", "0 0 1 0 0 1"))
                                            BODY("b", "0 1 3 0 0 1.5707963267949",
                                                 TAG("velocity", "-5 0 1 0 0 5"))))));
    CHECK_VECTOR(pose_of(file.models, "b").position, 0, 1, 3);
    CHECK_VECTOR(file.models->twist.linear, 0, 0, 1);
    CHECK_NEAR(file.models->axes->position, M_PI / 2, 1e-9);
    CHECK_NEAR(file.models->axes->velocity, 4, 1e-9);
}
